"""`bench`: the time of each stage on one thread, beside OpenCV's plane finder on the same frames."""

import argparse
import resource
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from support_surfaces.cli import bench_node
from support_surfaces.cli.detecting import DEMO, DetectorChoice, add_detector_arguments
from support_surfaces.core.errors import InputError, import_extra

PEER = "OpenCV findPlanes"
MOST_FRAMES = 200
# The functions that `Detector.detect` calls, by stage.
STAGES = {
    "depth and points": ("working_view", "pool_blocks", "lattice_of"),
    "alignment": ("align_room",),
    "visible labels": ("see_room",),
    "heights": ("height_profile", "find_layers"),
    "voxels and sight": ("project_overhead",),
    "evidence": ("Overhead.open_cells", "gather_evidence"),
    "context": ("Context.run",),
    "shapes": ("match_shapes",),
    "last round": ("Context.finish",),
    "scene": ("is_hidden", "calibrated", "assemble_scene"),
}
Times = dict[str, list[float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, nargs="?", help="a frame folder (default: the demo frame)")
    parser.add_argument("--runs", type=int, default=200, metavar="N", help="frames to time, in turn (default 200)")
    parser.add_argument("--scale", type=float, default=1.0, metavar="FACTOR", help="resize the frames first")
    parser.add_argument("--open3d", action="store_true", help="also time Open3D's detect_planar_patches")
    parser.add_argument("--robot", action="store_true", help="also time placement, tracking and the map")
    parser.add_argument("--node", action="store_true", help="time the ROS node instead, fed at 30 Hz")
    bench_node.add_arguments(parser)
    add_detector_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.node:
        return bench_node.run(arguments)
    if not (1 <= arguments.runs <= 100_000 and 0.1 <= arguments.scale <= 8):
        raise InputError("--runs must be 1 to 100000, and --scale 0.1 to 8")

    import cv2
    import numpy as np

    from support_surfaces.formats.folder import find_frames
    from support_surfaces.room.detector import Detector

    cv2.setNumThreads(1)
    frames = find_frames(arguments.source or DEMO)[:MOST_FRAMES]
    detector = DetectorChoice.of(arguments).load()
    seen_only = Detector(detector.model, **vars(detector.settings) | {"complete": False})
    contenders: dict[str, Callable[[Any, Any], Any]] = {
        "detect": detector.detect,
        "detect and surfaces": lambda depth, camera: detector.detect(depth, camera).surfaces,
        "complete=False": seen_only.detect,
    }
    if hasattr(cv2, "findPlanes"):
        contenders[PEER] = _find_planes

    def inputs(runs: int) -> Iterator[tuple[Any, Any]]:
        for frame in (frames[run % len(frames)] for run in range(runs)):
            depth = cv2.resize(frame.depth(), None, None, arguments.scale, arguments.scale, cv2.INTER_NEAREST)
            yield depth, frame.camera.resized(*depth.shape[::-1])

    _race(contenders, inputs(3))
    times = _race(contenders, inputs(arguments.runs))
    with _timing_stages() as stages:
        _race({"detect": detector.detect}, inputs(arguments.runs))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if arguments.open3d:
        times |= _race({"Open3D detect_planar_patches": _planar_patches}, inputs(min(arguments.runs, 10)))

    height, width = next(inputs(1))[0].shape
    print(f"{arguments.runs} runs over {len(frames)} frames of {width}x{height}, one thread, {peak:.0f} MB at the peak")
    print(f"{'':30}median ms   99% ms   x peer")
    for name, values in times.items():
        median, slow = np.percentile(values, [50, 99])
        print(
            f"{name:30}{median:9.2f}{slow:9.2f}" + (f"{median / np.median(times[PEER]):9.2f}" if PEER in times else "")
        )
    print("" if PEER in times else f"The peer needs OpenCV 5, and this is {cv2.__version__}.\n")
    print(
        f"{'':30}  mean ms", *(f"{name:30}{sum(each) / arguments.runs:9.2f}" for name, each in stages.items()), sep="\n"
    )
    if arguments.robot:
        from support_surfaces.cli.bench_robot import robot_table

        posed = zip(inputs(arguments.runs), cycle(frames))
        print("\n" + robot_table(detector, ((*given, frame.pose()) for given, frame in posed)))
    return 0


def _timed(function: Callable[..., Any], times: list[float]) -> Callable[..., Any]:
    def timed(*given: Any) -> Any:
        start = time.perf_counter()
        result = function(*given)
        times.append(1000 * (time.perf_counter() - start))
        return result

    return timed


def _race(contenders: dict[str, Callable[[Any, Any], Any]], inputs: Iterator[tuple[Any, Any]]) -> Times:
    """Takes turns on each frame, so that whatever else the machine does slows all alike."""
    times: Times = defaultdict(list)
    for given in inputs:
        for name, contender in contenders.items():
            _timed(contender, times[name])(*given)
    return times


@contextmanager
def _timing_stages() -> Iterator[Times]:
    from unittest.mock import patch

    from support_surfaces.core.context import Context
    from support_surfaces.room import detector
    from support_surfaces.room.overhead import Overhead

    times: Times = defaultdict(list)
    with ExitStack() as patches:
        for stage, names in STAGES.items():
            for prefix, _, name in (name.rpartition(".") for name in names):
                owner = {"": detector, "Context": Context, "Overhead": Overhead}[prefix]
                patches.enter_context(patch.object(owner, name, _timed(getattr(owner, name), times[stage])))
        yield times


def _find_planes(depth: Any, camera: Any) -> Any:
    import cv2

    points = cv2.depthTo3d(depth, camera.matrix.astype("float32"))
    return cv2.findPlanes(points, None, block_size=40, min_size=1600, threshold=0.01, sensor_error_a=0.0075)


def _planar_patches(depth: Any, camera: Any) -> Any:
    open3d = import_extra("open3d", "open3d")
    lens = open3d.camera.PinholeCameraIntrinsic(camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy)
    cloud = open3d.geometry.PointCloud.create_from_depth_image(open3d.geometry.Image(depth), lens, stride=2)
    cloud.estimate_normals()
    return cloud.detect_planar_patches()
