"""`predict` on a bag: one .npz a frame, and the node's topics as a new bag."""

import argparse
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from support_surfaces.core.errors import InputError

if TYPE_CHECKING:
    from support_surfaces.formats.bags.writer import BagWriter
    from support_surfaces.formats.messages.scene import Answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("bags")
    group.add_argument("--out-bag", type=Path, metavar="BAG", help="write the node's topics, for RViz or Foxglove")
    group.add_argument("--depth-topic", metavar="TOPIC", help="needed only where there are several depth streams")
    group.add_argument("--color-topic", metavar="TOPIC", default="auto", help="for overlays, with --color-registered")
    group.add_argument("--fixed-frame", metavar="FRAME", help="take up from TF, and write --out-bag in this frame")
    group.add_argument(
        "--frame-axes", choices=("auto", "optical", "body"), default="auto", help="of the frame that stamps the images"
    )


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from support_surfaces.cli.predict_frames import Prediction
    from support_surfaces.formats.bags.frames import DepthFrames
    from support_surfaces.formats.bags.writer import writing_bag
    from support_surfaces.formats.messages.scene import Answer
    from support_surfaces.formats.surfaces import scene_table
    from support_surfaces.room.camera import Camera

    if arguments.color or arguments.show:
        raise InputError(
            "--color and --show are for image files; look at a bag's surfaces with --out-bag or --pictures"
        )
    job, count = Prediction.of(arguments), 0
    detector = job.choice.load()
    frames = DepthFrames(
        arguments.source,
        arguments.depth_topic,
        arguments.color_topic if detector.settings.color_registered else None,
        Camera.from_yaml(arguments.camera) if arguments.camera else None,
        arguments.fixed_frame,
        arguments.frame_axes,
    )
    with ExitStack() as stack:
        bag = stack.enter_context(writing_bag(arguments.out_bag)) if arguments.out_bag else None
        for frame in tqdm(frames, unit="frame", disable=None, leave=False):
            name, up = frames.name(frame.stamp), job.up if frame.up is None else frame.up
            mask = job.answers.mask_for(name, frame.depth.shape)
            try:
                scene = job.answers.steadied(detector.detect(frame.depth, frame.camera, up=up, mask=mask), frame.pose)
            except InputError as error:
                frames.skip(frames.depth_topic, error)
                continue
            count += 1
            if job.out:
                job.write(scene, frame.color, job.paths(name))
            if bag:
                _write_topics(bag, Answer(scene, frame))
            elif not job.out:
                print(f"{name}: {scene_table(scene)}\n")
        if not count:
            raise InputError(f"{arguments.source}: no usable frame on {frames.depth_topic}")
    if frames.unposed:
        unposed = "%d frames had no transform to %s; they are in the camera's frame, with up from their depth"
        logging.getLogger(__name__).warning(unposed, frames.unposed, arguments.fixed_frame)
    skipped = f"; {frames.skipped.total()} messages were skipped" if frames.skipped else ""
    print(f"{count} frames of {frames.depth_topic}{skipped}")
    return int(bool(frames.skipped))


def _write_topics(bag: "BagWriter", answer: "Answer") -> None:
    from support_surfaces.draw.overlay import draw_overlay
    from support_surfaces.formats.messages.geometry import tf_fields
    from support_surfaces.formats.messages.outputs import GRID
    from support_surfaces.formats.messages.scene import floor_transform, scene_outputs
    from support_surfaces.formats.messages.topics import TF

    stamp = answer.frame.stamp
    bag.write("/tf", TF, stamp, floor_transform(answer, "support_floor"))
    if (frame := answer.frame).pose is not None and frame.fixed_frame != frame.header_frame:
        pose = frame.pose @ frame.header_from_camera.T
        bag.write("/tf", TF, stamp, tf_fields(stamp, frame.fixed_frame, frame.header_frame, pose))
    for name, output in scene_outputs(draw_overlay).items():
        bag.write(f"/support_surfaces/{name}", output.kind, stamp, output.fields(answer) or {}, output.kind == GRID)
