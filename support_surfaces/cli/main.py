"""Picks the command, and turns bad input into one line and an exit status."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from support_surfaces import __version__
from support_surfaces.core.errors import InputError

# Each is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "demo": "find the surfaces in a shipped frame, and draw them",
    "predict": "find the surfaces in a frame folder, a depth image or a bag",
    "label": "label what a photo, a folder of photos or a bag shows and hides",
    "map": "fuse a posed frame folder, or a bag with TF, into a map of the room",
    "evaluate": "score a model against a folder's truth",
    "train": "fit a model to frame folders",
    "bag": "turn a frame folder, NYUv2 or a TUM RGB-D folder into a bag",
    "bench": "time each stage beside OpenCV's plane finder",
    "render": "render made-up rooms into frame folders with complete truth",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # Batches take the cores one process each, so libraries must not take them too.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names come from users, and locales may be ASCII
    logging.basicConfig(format="%(message)s")
    logging.getLogger("support_surfaces").setLevel(logging.INFO)

    parser = argparse.ArgumentParser(prog="support-surfaces", description="Where things can rest, seen or hidden.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    try:
        for name, summary in COMMANDS.items():
            subparser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
            if words[:1] == [name]:  # only the chosen command pays for its imports
                for_photos = name in ("train", "evaluate") and "--labels" in words
                command = import_module(f"support_surfaces.cli.{name}{'_labels' if for_photos else ''}")
                if for_photos:
                    subparser.add_argument("--labels", action="store_true", help="for a photo model")
                command.add_arguments(subparser)
        arguments = parser.parse_args(words)
        return int(command.run(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(error_line(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def error_line(error: Exception) -> str:
    named = isinstance(error, OSError) and error.filename
    text = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else str(error)
    return "error: " + " ".join(text.splitlines())
