"""`label`: what a photo shows and what it hides, for one photo, a folder or a bag."""

import argparse
from pathlib import Path

from support_surfaces.cli.batch import add_batch_arguments
from support_surfaces.cli.options import add_settings
from support_surfaces.image.settings import SHIPPED, LabelSettings, OverheadSettings


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="outdoor", help=f"{', '.join(SHIPPED)}, or a path (default outdoor)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a photo, a folder of photos (or with rgb/), or a bag")
    parser.add_argument("--out", type=Path, required=True, help="folder for visible/, complete/, layouts/, pictures/")
    add_model_argument(parser)
    parser.add_argument("--topic", help="the bag's colour topic, if it has several")
    parser.add_argument("--no-pictures", dest="pictures", action="store_false", help="write no pictures")
    parser.add_argument("--geometric", action="store_true", help="also write 0 sky, 1 horizontal, 2 vertical")
    parser.add_argument("--camera-height", type=float, metavar="METRES", help="also write the ground from above")
    add_batch_arguments(parser)
    add_settings(parser, LabelSettings)
    add_settings(parser, OverheadSettings, "overhead view")


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.cli.label_job import label_source

    return label_source(arguments)
