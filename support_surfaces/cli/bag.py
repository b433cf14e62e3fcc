"""`bag`: turns a data set into a bag that a Kinect might have recorded."""

import argparse
from itertools import islice
from pathlib import Path

from support_surfaces.core.errors import InputError, blame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a frame folder, nyu_depth_v2_labeled.mat or a TUM RGB-D folder")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="BAG",
        help="a new folder, or NAME.mcap, NAME.db3 or NAME.bag (ROS 1)",
    )
    parser.add_argument("--camera", type=Path, metavar="FILE", help="calibration to use instead of the source's own")
    parser.add_argument("--rate", type=float, help="frames a second (default: 1 for stills, 10 with poses)")
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many")


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from support_surfaces.formats.bags.writer import writing_bag
    from support_surfaces.formats.datasets import read_shots
    from support_surfaces.formats.messages.geometry import SECOND
    from support_surfaces.formats.messages.kinect import kinect_messages, mount_fields
    from support_surfaces.formats.messages.topics import TF
    from support_surfaces.room.camera import Camera

    if arguments.frames is not None and arguments.frames < 1:
        raise InputError(f"--frames must be at least 1, not {arguments.frames}")
    camera = Camera.from_yaml(arguments.camera) if arguments.camera else None
    shots = islice(read_shots(arguments.source, camera, arguments.rate), arguments.frames)
    count, last, held = 0, 0, SECOND
    with writing_bag(arguments.out) as bag:
        for count, shot in enumerate(tqdm(shots, unit="frame", disable=None, leave=False), 1):
            if count == 1:
                bag.write("/tf_static", TF, shot.stamp, mount_fields(shot.stamp), latched=True)
            last, held = shot.stamp, shot.stamp - last if last else held
            with blame(f"{arguments.source}, frame {count}"):
                for topic, kind, fields in kinect_messages(shot):
                    bag.write(f"/{topic}", kind, shot.stamp, fields)
        if not count:
            raise InputError(f"{arguments.source}: no frames")
        # A bag ends with its last message, so this one gives the last frame its time too.
        bag.write("/tf_static", TF, last + held, mount_fields(last + held), latched=True)
    print(f"{count} frames in {arguments.out}")
    return 0
