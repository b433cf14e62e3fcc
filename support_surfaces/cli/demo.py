"""`demo`: the detector on a rendered frame that ships with the package."""

import argparse
from itertools import count
from pathlib import Path

from support_surfaces.cli.detecting import DEMO, DetectorChoice, add_detector_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_detector_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.draw.picture import draw_picture
    from support_surfaces.formats.folder import list_frames
    from support_surfaces.formats.images import write_image
    from support_surfaces.formats.surfaces import scene_table

    (frame,) = list_frames(DEMO)
    scene = DetectorChoice.of(arguments).load().detect(frame.depth(), frame.camera)
    print(scene_table(scene))
    names = (Path(f"demo-{number}.png" if number > 1 else "demo.png") for number in count(1))
    path = next(name for name in names if not name.exists())
    write_image(path, draw_picture(scene, frame.color()))
    print(f"Wrote {path}")
    return 0
