"""`render`: made-up rooms as frame folders with complete truth."""

import argparse
import json
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path

from support_surfaces.cli.batch import Batch, add_batch_arguments
from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.training.rendering.recipe import Recipe

MAX_COUNT = 1_000_000
VIEWS_PER_ROOM = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume")
    parser.add_argument("--count", type=int, default=100, metavar="N", help="frames that it should hold (default 100)")
    add_settings(parser, Recipe, "what to render")
    add_batch_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    recipe, out = Recipe(**given_settings(arguments, Recipe)), arguments.out
    if not 1 <= arguments.count <= MAX_COUNT:
        raise InputError(f"--count must be 1 to {MAX_COUNT}, not {arguments.count}")
    import_extra("open3d", "open3d")
    from support_surfaces.training.rendering import frames

    done = {path.stem for path in out.glob("depth/*.png" if recipe.drive else "*/depth/*.png")}
    missing = [frame for frame in range(arguments.count) if f"{frame:06d}" not in done]
    jobs = [(room, list(group)) for room, group in groupby(missing, lambda frame: frame // VIEWS_PER_ROOM)]
    render = frames.render_drive if recipe.drive else frames.render_views
    batch = Batch(partial(render, recipe, out), jobs, arguments, "room", items_per_process=5)
    _claim(out, recipe)
    status = batch.finish()
    if not status:
        print(f"{out}: rendered {len(missing)} frames; {arguments.count - len(missing)} were there already")
    return status


def _claim(out: Path, recipe: Recipe) -> None:
    """Frames of two recipes never mix, and nothing but rendered frames is ever written over."""
    from support_surfaces.core.files import write_text

    path, text = out / "recipe.json", json.dumps(asdict(recipe)) + "\n"
    if path.exists():
        if path.read_bytes() != text.encode():
            raise InputError(
                f"{out}: was rendered with other options (see {path.name}); repeat them, or use a new folder"
            )
    elif out.exists() and any(not each.name.startswith(".") for each in out.iterdir()):
        raise InputError(f"{out}: is not empty, and was not made by render; use a new folder")
    else:
        write_text(path, text)
