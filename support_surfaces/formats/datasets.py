"""Frame folders, NYUv2's labelled .mat file and TUM RGB-D folders, each as a stream of shots."""

import math
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from support_surfaces.core.errors import InputError, blame, import_extra
from support_surfaces.core.files import Array
from support_surfaces.formats.folder import find_frames
from support_surfaces.formats.images import read_color, read_depth
from support_surfaces.formats.messages.geometry import SECOND, rigid
from support_surfaces.formats.messages.kinect import Shot
from support_surfaces.room.camera import Camera
from support_surfaces.room.poses import checked_pose

# The colour camera of NYUv2's toolbox, to which its depth is registered.
NYU_CAMERA = Camera(518.857901, 519.469611, 325.582449, 253.736166, 640, 480)
# The Kinect driver's default calibration, with which TUM's depth was registered.
TUM_CAMERA = Camera(525.0, 525.0, 319.5, 239.5, 640, 480)
_TUM_UNITS_PER_METRE = 5000
_TUM_MAX_GAP = SECOND // 50
_START = 1_000_000_000 * SECOND  # for sources without times; to ROS, a stamp of zero is no stamp
_VIDEO_RATE = 10.0


def read_shots(source: str | Path, camera: Camera | None = None, rate: float | None = None) -> Iterator[Shot]:
    """Frames without times come `rate` a second: by default one for stills, and ten where poses link them."""
    source = Path(source)
    if rate is not None and not 0.01 <= rate <= 1000:
        raise InputError(f"the rate must be 0.01 to 1000 frames a second, not {rate:g}")
    if source.suffix.lower() == ".mat":
        return _nyu(source, camera or NYU_CAMERA, rate or 1.0)
    if (source / "depth.txt").is_file():
        return _tum(source, camera or TUM_CAMERA)
    return _folder(source, camera, rate)


def _folder(folder: Path, camera: Camera | None, rate: float | None) -> Iterator[Shot]:
    frames = find_frames(folder, camera)
    rate = rate or (_VIDEO_RATE if any(frame.pose_path for frame in frames) else 1.0)
    for index, frame in enumerate(frames):
        pose = frame.pose()
        with blame(frame.pose_path):
            pose = None if pose is None else checked_pose(pose)
        yield Shot(_START + round(index * SECOND / rate), frame.depth(), frame.camera, frame.color(), pose)


def _nyu(path: Path, camera: Camera, rate: float) -> Iterator[Shot]:
    h5py = import_extra("h5py", "nyu")
    with path.open("rb") as opened, blame(path):
        try:
            with h5py.File(opened, "r") as file:
                # MATLAB stores arrays with their axes reversed.
                depths, images = file["depths"], file["images"]
                if depths.shape[1:] != (camera.width, camera.height) or images.shape[1:] != (3, *depths.shape[1:]):
                    raise InputError(f"its depths and images are not {camera.width}x{camera.height}")
                for index in range(min(len(depths), len(images))):
                    millimetres = np.nan_to_num(depths[index].T * 1000).round().clip(0, 65535).astype(np.uint16)
                    color = images[index].T.astype(np.uint8)
                    yield Shot(_START + round(index * SECOND / rate), millimetres, camera, color)
        except (OSError, KeyError) as error:
            raise InputError("not NYUv2's labelled set, a MATLAB 7.3 file with depths and images") from error


def _tum(folder: Path, camera: Camera) -> Iterator[Shot]:
    depths, colors = _tum_list(folder / "depth.txt", 1), _tum_list(folder / "rgb.txt", 1)
    poses = _tum_list(folder / "groundtruth.txt", 7)
    for stamp, (name,) in zip(*depths, strict=True):
        color, numbers, pose = _closest(*colors, stamp), _closest(*poses, stamp), None
        if numbers:
            with blame(folder / "groundtruth.txt"):
                values = [float(number) for number in numbers]
                pose = rigid(values[:3], values[3:])
        metres = read_depth(folder / name).astype(np.float32) / _TUM_UNITS_PER_METRE
        rgb = read_color(folder / color[0], upright=False) if color else None
        yield Shot(int(stamp), np.where(metres > 0, metres, np.float32("nan")), camera, rgb, pose)


def _tum_list(path: Path, columns: int) -> tuple[Array, list[list[str]]]:
    """The stamps in order, and the words after each. A list that is absent is empty."""
    rows = []
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].split():
            try:
                numbers = [float(word) for word in (words if columns > 1 else words[:1])]
                if len(words) != 1 + columns or not all(map(math.isfinite, numbers)) or not 0 <= numbers[0] < 2**31:
                    raise ValueError
                rows.append((int(Decimal(words[0]) * SECOND), words[1:]))
            except ValueError as error:
                what = "a file name" if columns == 1 else "tx ty tz qx qy qz qw"
                raise InputError(f"{path}: line {number} is not a time in seconds and {what}, in UTF-8") from error
    rows.sort()
    return np.array([stamp for stamp, _ in rows], np.int64), [words for _, words in rows]


def _closest(stamps: Array, rows: list[list[str]], stamp: int) -> list[str] | None:
    after = int(np.searchsorted(stamps, stamp))
    index = min(range(max(after - 1, 0), min(after + 1, len(rows))), key=lambda i: abs(stamps[i] - stamp), default=None)
    return rows[index] if index is not None and abs(stamps[index] - stamp) <= _TUM_MAX_GAP else None
