"""`train --labels`: fit a photo model to folders of labelled photos."""

import argparse
import logging
from pathlib import Path

from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.training.photos.settings import PhotoTraining


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", type=Path, nargs="+", help="each with classes.yaml, rgb/, and visible/ or LabelMe polygons/"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.npz", help="the model to write")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep DINOv2 features here between runs")
    add_settings(parser, PhotoTraining)


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.core.files import atomic_path
    from support_surfaces.formats.photos import list_labelled
    from support_surfaces.training.photos.train import fit_visible

    settings, out = PhotoTraining(**given_settings(arguments, PhotoTraining)), arguments.out
    if out.suffix != ".npz" or out.is_dir():
        raise InputError(f"{out}: --out names a model file, which ends in .npz")
    files = list_labelled(arguments.folders)
    with atomic_path(out) as partial:
        partial.touch()  # an unwritable place should fail before the training, not after it
        fit_visible(files, settings, arguments.cache).completed(settings).save(partial)
    logging.getLogger(__name__).info("Wrote %s", out)
    return 0
