"""Frame folders: `camera.yaml` beside `depth/`, and optionally `rgb/`, `pose/`, `truth/` and labels."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, write_text
from support_surfaces.formats.images import COLOR_SUFFIXES, DEPTH_SUFFIXES, read_color, read_depth
from support_surfaces.room.camera import Camera

_PARTS = {"rgb": COLOR_SUFFIXES, "pose": (".txt",), "truth": (".npz",), "visible": (".png",), "nyu40": (".png",)}


@dataclass(frozen=True)
class Frame:
    """The files of one frame. Nothing but the calibration is read until it is asked for."""

    name: str
    camera: Camera
    depth_path: Path
    color_path: Path | None = None
    pose_path: Path | None = None
    truth_path: Path | None = None
    visible_path: Path | None = None
    nyu40_path: Path | None = None

    def depth(self) -> Array:
        return read_depth(self.depth_path)

    def color(self) -> Array | None:
        return read_color(self.color_path, upright=False) if self.color_path else None

    def pose(self) -> Array | None:
        """World from optical frame."""
        return read_pose(self.pose_path) if self.pose_path else None


def files_by_name(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """A folder's files of the given kinds by stem, in order. Hidden and stray files are passed over."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and not path.is_dir():
            if path.stem in found:
                raise InputError(f"{path}: {found[path.stem].name} has the same name; keep one of them")
            found[path.stem] = path
    return found


def list_frames(folder: str | Path, camera: Camera | None = None) -> list[Frame]:
    """The frames of one frame folder, by name. `camera` replaces its `camera.yaml`."""
    folder = Path(folder)
    depths = files_by_name(folder / "depth", DEPTH_SUFFIXES)
    if not depths:
        cause = "no depth images in its depth/ folder" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {cause}")
    camera = camera or Camera.from_yaml(folder / "camera.yaml")
    parts = [files_by_name(folder / name, suffixes) for name, suffixes in _PARTS.items()]
    return [Frame(name, camera, path, *(files.get(name) for files in parts)) for name, path in depths.items()]


def find_frames(root: str | Path, camera: Camera | None = None) -> list[Frame]:
    """The frames of a frame folder, or of the frame folders directly inside `root`, named FOLDER/NAME."""
    root = Path(root)
    inner = [] if (root / "depth").is_dir() else sorted(path.parent for path in root.glob("*/depth"))
    if not inner:
        return list_frames(root, camera)
    return [
        Frame(**{**vars(frame), "name": f"{folder.name}/{frame.name}"})
        for folder in inner
        for frame in list_frames(folder, camera)
    ]


def read_pose(path: Path) -> Array:
    with path.open("rb") as file:
        data = file.read(1 << 16)
    try:
        numbers = data.decode(json.detect_encoding(data)).split()
        return np.array([float(number) for number in numbers]).reshape(4, 4)
    except ValueError as error:
        raise InputError(f"{path}: a pose is 16 numbers apart by white space, in four rows ({error})") from error


def write_pose(path: Path, world_from_camera: Array) -> None:
    text = io.StringIO()
    np.savetxt(text, world_from_camera, fmt="%.7f")
    write_text(path, text.getvalue())
