"""A depth camera's calibration."""

import json
import math
import numbers
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array, write_text

MAX_SIDE = 8192
MAX_CALIBRATION_BYTES = 1 << 16
DISTORTION_LENGTHS = {"plumb_bob": (4, 5, 8, 12, 14), "rational_polynomial": (5, 8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics in pixels, with pixel centres at whole numbers, and lens distortion as in CameraInfo."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy, self.width, self.height, *self.distortion)
        if not all(isinstance(value, numbers.Real) and math.isfinite(value) for value in values):
            raise InputError("the calibration holds something that is not a finite number")
        for name, kind in (("fx", float), ("fy", float), ("cx", float), ("cy", float), ("width", int), ("height", int)):
            object.__setattr__(self, name, kind(getattr(self, name)))
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)) if any(self.distortion) else ())
        if self.fx <= 0 or self.fy <= 0:
            raise InputError(f"the focal length must be positive, not fx={self.fx:g}, fy={self.fy:g}; calibrate first")
        if not (0 < self.width <= MAX_SIDE and 0 < self.height <= MAX_SIDE):
            raise InputError(f"the image size must be 1 to {MAX_SIDE} a side, not {self.width}x{self.height}")
        if not (0.05 < self.fx / self.width < 1000 and 0.05 < self.fy / self.height < 1000):
            raise InputError(
                f"fx={self.fx:g}, fy={self.fy:g} cannot be in pixels of a {self.width}x{self.height} image"
            )
        if max(abs(self.cx / self.fx), abs(self.cy / self.fy)) > 20:
            raise InputError(f"the principal point ({self.cx:g}, {self.cy:g}) is far outside the image")
        if self.distortion and len(self.distortion) not in DISTORTION_LENGTHS.get(self.distortion_model, ()):
            raise InputError(
                f"{len(self.distortion)} coefficients of distortion model {self.distortion_model!r} are not supported"
            )

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, width: int, height: int) -> "Camera":
        """The same lens for a scaled image. Another aspect ratio would mean an unknown crop, and is refused."""
        if (width, height) == (self.width, self.height):
            return self
        x, y = width / self.width, height / self.height
        if abs(x - y) > 1 / min(self.width, self.height) * max(1, x):
            raise InputError(
                f"the image is {width}x{height} but the calibration is for {self.width}x{self.height}, "
                "another aspect ratio"
            )
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy, width=width, height=height)

    def windowed(self, roi: tuple[int, int, int, int], binning: tuple[int, int]) -> "Camera":
        """The camera after CameraInfo's region of interest (x, y, width, height) and binning; zeros mean neither."""
        left, top, width, height = roi if roi[2] and roi[3] else (0, 0, self.width, self.height)
        x, y = max(binning[0], 1), max(binning[1], 1)
        cx, cy = (self.cx - left + 0.5) / x - 0.5, (self.cy - top + 0.5) / y - 0.5
        return replace(self, fx=self.fx / x, fy=self.fy / y, cx=cx, cy=cy, width=width // x, height=height // y)

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Camera":
        """Reads ROS calibration YAML, `ros2 topic echo` output, OpenCV YAML or Open3D JSON."""
        with Path(path).open("rb") as file:
            data = file.read(MAX_CALIBRATION_BYTES)
        with blame(path):
            try:
                return _camera_from(_first_document(data))
            except KeyError as error:
                raise InputError(f"not a camera calibration: it has no {error.args[0]}") from error
            except InputError:
                raise
            except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError) as error:
                raise InputError(f"not a readable calibration ({' '.join(str(error).split())[:200]})") from error

    def to_yaml(self, path: str | Path) -> None:
        """Writes the format of ROS's camera_calibration_parsers."""

        def block(values: Array) -> dict[str, Any]:
            return {"rows": values.shape[0], "cols": values.shape[1], "data": values.ravel().tolist()}

        document = {
            "image_width": self.width,
            "image_height": self.height,
            "camera_name": "camera",
            "camera_matrix": block(self.matrix),
            "distortion_model": self.distortion_model if self.distortion else "plumb_bob",
            "distortion_coefficients": block(np.array([self.distortion or (0.0,) * 5])),
            "rectification_matrix": block(np.eye(3)),
            "projection_matrix": block(np.c_[self.matrix, np.zeros(3)]),
        }
        write_text(path, yaml.safe_dump(document, sort_keys=False, default_flow_style=None))


class _PlainLoader(yaml.BaseLoader):
    """Builds only strings, lists and dicts, and refuses a field given twice, as when two cameras share a file."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for name, count in Counter(str(key.value) for key, _ in node.value if key.id == "scalar").items():
            if count > 1:
                raise InputError(f"the calibration gives {name} twice")
        return super().construct_mapping(node, deep)


def _first_document(data: bytes) -> dict[str, Any]:
    text = data.decode(json.detect_encoding(data), errors="replace")
    # OpenCV's "%YAML:1.0" is not a valid directive, and Open3D indents its JSON with tabs.
    text = re.sub(r"^%YAML.*", "", text).expandtabs(2)
    document = next(filter(None, yaml.load_all(text, _PlainLoader)), None)
    if not isinstance(document, dict):
        raise InputError("not a camera calibration: it holds no named fields")
    return {key.lower(): value for key, value in document.items()}


def _camera_from(document: dict[str, Any]) -> Camera:
    def numbers_of(*names: str, optional: bool = False) -> list[float]:
        found: Any = next((document[name] for name in names if name in document), [] if optional else None)
        if found is None:
            raise KeyError(" or ".join(names))
        found = found["data"] if isinstance(found, dict) else found
        return [float(value) for value in (found if isinstance(found, list) else [found])]

    k = numbers_of("camera_matrix", "k", "intrinsic_matrix")
    if len(k) != 9:
        raise InputError(f"the camera matrix has {len(k)} numbers, not 9")
    cx, cy = (k[6], k[7]) if "intrinsic_matrix" in document else (k[2], k[5])  # Open3D lists it by columns
    (width,), (height,) = numbers_of("image_width", "width"), numbers_of("image_height", "height")
    distortion = tuple(numbers_of("distortion_coefficients", "dist_coeffs", "d", optional=True))
    model = "equidistant" if document.get("fisheye_model") == "1" else document.get("distortion_model") or "plumb_bob"
    roi = dict(document.get("roi") or {})
    left, top, roi_width, roi_height = (int(roi.get(name, 0)) for name in ("x_offset", "y_offset", "width", "height"))
    binning = int(document.get("binning_x", 0)), int(document.get("binning_y", 0))
    camera = Camera(k[0], k[4], cx, cy, int(width), int(height), distortion, str(model))
    return camera.windowed((left, top, roi_width, roi_height), binning)
