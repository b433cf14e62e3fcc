"""Turns any depth image into the one that the stages read: pinhole, in metres, of about 320x240."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.camera import Camera
from support_surfaces.room.settings import Settings

WORKING_PIXELS = 320 * 240  # about three pixels across a grid cell at 4 m
NEAREST_MEDIAN, FARTHEST_MEDIAN = 0.05, 40.0
EXCLUDED = -1.0


@dataclass(frozen=True)
class View:
    depth: Array  # float32 metres; 0 for no reading, and EXCLUDED where masked or outside the lens
    camera: Camera  # of this image, without distortion

    def pixel_from(self, camera_from_frame: Array) -> Array:
        """3x4: a point of that frame to (column * depth, row * depth, depth), in which pixel n spans n to n + 1."""
        intrinsics = self.camera.matrix
        intrinsics[:2, 2] += 0.5
        return (intrinsics @ camera_from_frame[:3]).astype(np.float32)


def working_view(depth: Array, camera: Camera, settings: Settings, mask: Array | None = None) -> View:
    """`mask` is non-zero where pixels are to be left out."""
    depth = _checked(depth)
    height, width = depth.shape
    source, outside, working_camera = _sampling(camera.resized(width, height))
    whole = depth.dtype.kind in "iu"
    with np.errstate(over="ignore"):
        raw = depth.ravel().take(source).astype(np.float32)
    unit = settings.depth_scale if whole else 1.0
    metres, implausible = _to_metres(raw, unit, settings.max_range)
    if implausible:
        median = float(np.median(raw[(raw > 0) & np.isfinite(raw) & (raw != 65535)]))
        stated = f"integers are units of depth_scale, {unit:g} m" if whole else "floats are metres"
        raise InputError(f"the median depth, {median:g}, would be {median * unit:g} m; {stated}")
    if mask is not None:
        if np.shape(mask) != depth.shape:
            raise InputError(f"the mask has shape {np.shape(mask)}, but the depth image has {depth.shape}")
        metres[np.ravel(mask).take(source) != 0] = EXCLUDED
    if outside is not None:
        metres[outside] = EXCLUDED
    return View(metres, working_camera)


def _checked(depth: Array) -> Array:
    depth = np.asarray(depth)
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim == 3:
        raise InputError(f"depth must have one channel, not {depth.shape[2]}; this looks like a colour picture")
    if depth.ndim != 2 or not depth.size or depth.dtype.kind not in "iuf":
        raise InputError(f"depth must be an image of numbers, not {depth.dtype} of shape {depth.shape}")
    if depth.dtype.itemsize == 1:
        raise InputError("depth has 8 bits, too few to hold distances; give 16-bit millimetres or float metres")
    return depth


@lru_cache(maxsize=8)
def _sampling(camera: Camera) -> tuple[Array, Array | None, Camera]:
    """Which pixel each working pixel takes. Depth is picked, never blended, as a blend invents points at edges."""
    step = max(round((camera.width * camera.height / WORKING_PIXELS) ** 0.5), 1)
    first = (step - 1) // 2
    width, height = max(camera.width // step, 1), max(camera.height // step, 1)
    cx, cy = (camera.cx - first) / step, (camera.cy - first) / step
    working = Camera(camera.fx / step, camera.fy / step, cx, cy, width, height)
    undistorter = cv2.fisheye if camera.distortion and camera.distortion_model == "equidistant" else cv2
    columns, rows = np.rint(
        undistorter.initUndistortRectifyMap(
            camera.matrix,
            np.array(camera.distortion or [0.0] * 4),
            np.eye(3),
            working.matrix,
            (width, height),
            cv2.CV_32FC1,
        )
    )
    outside = ~((columns >= 0) & (columns < camera.width) & (rows >= 0) & (rows < camera.height))
    source = np.where(outside, 0, rows.astype(float) * camera.width + columns).astype(np.intp)
    return source, outside if outside.any() else None, working


@kernel
def _to_metres(raw: Array, unit: float, max_range: float) -> tuple[Array, bool]:
    """Rounds to millimetres, so that every encoding of a frame gives the same image."""
    metres = np.empty_like(raw)
    values, out = raw.ravel(), metres.ravel()
    to_millimetres, limit = np.float32(unit * 1000), np.float32(max_range * 1000)
    readings = too_near = too_far = 0
    for i in range(len(values)):
        millimetres = np.rint(values[i] * to_millimetres)
        reading = (values[i] > 0) & (values[i] < np.inf) & (values[i] != 65535)
        readings += reading
        too_near += reading & (millimetres < NEAREST_MEDIAN * 1000)
        too_far += reading & (millimetres > FARTHEST_MEDIAN * 1000)
        out[i] = millimetres * np.float32(0.001) if reading & (millimetres <= limit) else np.float32(0)
    return metres, 2 * max(too_near, too_far) > readings
