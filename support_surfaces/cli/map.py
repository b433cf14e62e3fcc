"""`map`: fuses posed frames into a map of the room."""

import argparse
from pathlib import Path

from support_surfaces.cli.detecting import add_detector_arguments
from support_surfaces.cli.options import add_settings
from support_surfaces.cli.predict_robot import add_mask_argument
from support_surfaces.robot.settings import NavigationSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a frame folder with pose/, or a bag with TF")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for the map and its exports")
    parser.add_argument("--truth", action="store_true", help="also write training/, a folder for `train --from`")
    parser.add_argument(
        "--frames",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="write frames/NAME.npz, the map near the camera after each frame",
    )
    parser.add_argument("--camera", type=Path, metavar="FILE", help="calibration to use instead of the source's own")
    parser.add_argument(
        "--floor", type=float, metavar="Z", help="the floor's z (default: a bag's base_footprint, or else found)"
    )
    add_mask_argument(parser)
    group = parser.add_argument_group("bags")
    group.add_argument("--depth-topic", metavar="TOPIC", help="needed only where there are several depth streams")
    group.add_argument("--fixed-frame", metavar="FRAME", default="auto", help="(default: map, odom or world)")
    add_detector_arguments(parser)
    add_settings(parser, NavigationSettings, "navigation")


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.cli.map_job import MapJob

    return MapJob(arguments).run()
