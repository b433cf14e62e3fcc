"""`predict` on a bag: one .npz a frame, and the node's topics as a new bag."""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from tqdm import tqdm

from support_surfaces.cli.batch import Batch
from support_surfaces.cli.predict_frames import Prediction
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.bags.frames import DepthFrames
from support_surfaces.formats.bags.writer import BagWriter, writing_bag
from support_surfaces.formats.folder import Frame
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.geometry import tf_fields
from support_surfaces.formats.messages.outputs import GRID
from support_surfaces.formats.messages.scene import Answer, floor_transform, scene_outputs
from support_surfaces.formats.messages.topics import TF
from support_surfaces.room.camera import Camera

_WINDOW_FRAMES, _WINDOW_BYTES = 100, 64 << 20  # read ahead for the other processes


def predict_bag(arguments: argparse.Namespace) -> int:
    if arguments.color or arguments.show:
        raise InputError("--color and --show are for image files; a bag's surfaces show with --out-bag or --pictures")
    if arguments.out_bag and arguments.scheduler:
        raise InputError("--out-bag is written in order, by one process, so it does not go with --scheduler")
    job = Prediction.of(arguments)
    frames = DepthFrames(
        arguments.source,
        arguments.depth_topic,
        arguments.color_topic if job.choice.settings.color_registered else None,
        Camera.from_yaml(arguments.camera) if arguments.camera else None,
        arguments.fixed_frame,
        arguments.frame_axes,
    )
    if arguments.out_bag:
        with writing_bag(arguments.out_bag) as bag:
            count = _counted(_to_bag(job, frames, bag), frames)
    else:
        count = _counted(_to_files(job, frames, arguments), frames)
    if frames.unposed:
        unposed = "%d frames had no transform to %s; they are in the camera's frame, with up from their depth"
        logging.getLogger(__name__).warning(unposed, frames.unposed, arguments.fixed_frame)
    skipped = f"; {frames.skipped.total()} messages were skipped" if frames.skipped else ""
    print(f"{count} frames of {frames.depth_topic}{skipped}")
    return int(bool(frames.skipped))


def _counted(outcomes: Iterator[str | InputError], frames: DepthFrames) -> int:
    """Each outcome is a text to print, or the reason for skipping the frame."""
    count = 0
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            frames.skip(frames.depth_topic, outcome)
            continue
        count += 1
        if outcome:
            print(outcome)
    if not count:
        raise InputError(f"{frames.bag.path}: no usable frame on {frames.depth_topic}")
    return count


@dataclass(frozen=True, kw_only=True)
class _Recorded(Frame):
    """A bag's frame in the guise of a folder's, so that the same job answers it, and skips it when it is done."""

    held: DepthFrame

    def depth(self) -> Array:
        return self.held.depth

    def color(self) -> Array | None:
        return self.held.color

    def pose(self) -> Array | None:
        return self.held.pose


def _to_files(job: Prediction, frames: DepthFrames, arguments: argparse.Namespace) -> Iterator[str | InputError]:
    if job.answers.sequential:
        arguments.jobs, arguments.scheduler = 1, None
    window: list[_Recorded] = []
    held, share = 0, _WINDOW_FRAMES
    for frame in frames:
        window.append(_Recorded(frames.name(frame.stamp), frame.camera, frames.bag.path, held=frame))
        held += frame.depth.nbytes + getattr(frame.color, "nbytes", 0)
        if len(window) == _WINDOW_FRAMES or held >= _WINDOW_BYTES:
            share = max(len(window) // 2, 1)  # a bag that fills a window pays for starting the processes
            yield from _in_batch(job, window, arguments, share)
            window, held = [], 0
    yield from _in_batch(job, window, arguments, share)


def _in_batch(
    job: Prediction, window: list[_Recorded], arguments: argparse.Namespace, share: int
) -> Iterator[str | InputError]:
    batch = Batch(partial(_answer, job), window, arguments, items_per_process=share)
    yield from batch
    if batch.failures:  # such as a full disk, which would fail every later frame too
        raise InputError(f"{arguments.source}: stopped; once that is mended, the same command resumes")


def _answer(job: Prediction, frame: _Recorded) -> str | InputError:
    try:
        name, table = replace(job, up=job.up if frame.held.up is None else frame.held.up)(frame)
    except InputError as error:
        return InputError(str(error).removeprefix(f"{frame.depth_path}: "))
    return "" if job.out else f"{name}: {table}\n"


def _to_bag(job: Prediction, frames: DepthFrames, bag: BagWriter) -> Iterator[str | InputError]:
    detector = job.choice.load()
    for frame in tqdm(frames, unit="frame", disable=None, leave=False):
        name, up = frames.name(frame.stamp), job.up if frame.up is None else frame.up
        try:
            mask = job.answers.mask_for(name, frame.depth.shape)
            scene = job.answers.steadied(detector.detect(frame.depth, frame.camera, up=up, mask=mask), frame.pose)
        except InputError as error:
            yield error
            continue
        if job.out:
            job.write(scene, frame.color, job.paths(name))
        _write_topics(bag, Answer(scene, frame))
        yield ""


def _write_topics(bag: BagWriter, answer: Answer) -> None:
    from support_surfaces.draw.overlay import draw_overlay

    stamp = answer.frame.stamp
    bag.write("/tf", TF, stamp, floor_transform(answer, "support_floor"))
    if (frame := answer.frame).pose is not None and frame.fixed_frame != frame.header_frame:
        pose = frame.pose @ frame.header_from_camera.T
        bag.write("/tf", TF, stamp, tf_fields(stamp, frame.fixed_frame, frame.header_frame, pose))
    for name, output in scene_outputs(draw_overlay).items():
        bag.write(f"/support_surfaces/{name}", output.kind, stamp, output.fields(answer) or {}, output.kind == GRID)
