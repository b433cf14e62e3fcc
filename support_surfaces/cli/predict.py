"""`predict`: the surfaces of one depth image, a frame folder or a bag."""

import argparse
import errno
import os
from pathlib import Path

from support_surfaces.cli import predict_bag, predict_robot
from support_surfaces.cli.batch import add_batch_arguments
from support_surfaces.cli.detecting import add_detector_arguments
from support_surfaces.formats.bags.names import is_bag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a depth image, a frame folder, a folder of those, or a bag")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for NAME.npz and NAME.json; else they are printed")
    parser.add_argument("--camera", type=Path, metavar="FILE", help="the calibration (default: its camera.yaml)")
    parser.add_argument("--color", type=Path, metavar="FILE", help="the photo that goes with one depth image")
    parser.add_argument("--up", type=float, nargs=3, metavar=("X", "Y", "Z"), help="in the optical frame, if known")
    parser.add_argument("--pictures", action="store_true", help="also write pictures/NAME.png")
    parser.add_argument("--mesh", action="store_true", help="also write meshes/NAME.ply (needs the open3d extra)")
    parser.add_argument("--show", action="store_true", help="open each frame in a 3D view (needs the open3d extra)")
    add_batch_arguments(parser)
    add_detector_arguments(parser)
    predict_robot.add_arguments(parser)
    predict_bag.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.source.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(arguments.source))
    if is_bag(arguments.source):
        return predict_bag.run(arguments)

    from support_surfaces.cli.predict_frames import predict_frames

    return predict_frames(arguments)
