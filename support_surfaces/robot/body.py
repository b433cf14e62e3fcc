"""The robot's own body, as the pixels to leave out."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from shapely.geometry import MultiPoint, Polygon, box

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.room.camera import Camera
from support_surfaces.room.poses import BOX_CORNERS, checked_pose, checked_size, moved

_EDGES = np.array([pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1])
_NEAREST = 1e-3  # metres; what is nearer, or behind the camera, is cut off


def box_mask(camera: Camera, boxes: Iterable[tuple[Any, Any]], padding: float = 0.02) -> Array:
    """True at each pixel whose ray meets a box. A box is its pose, camera from its centre, and its size.

    Each grows by `padding` metres on every side, for errors in calibration and timing, but never over the camera.
    """
    if not 0 <= padding < np.inf:
        raise InputError(f"the padding must be 0 or more metres, not {padding:g}")
    mask = np.zeros((camera.height, camera.width), np.uint8)
    for pose, size in boxes:
        camera_from_box, half = checked_pose(pose), checked_size(size) / 2
        gap = (np.abs(camera_from_box[:3, 3] @ camera_from_box[:3, :3]) - half).max()
        if gap <= 0:
            raise InputError("the camera is inside a box of the robot's body, which would mask the whole image")
        _paint(mask, camera, moved(camera_from_box, BOX_CORNERS * 2 * (half + min(padding, gap / 2))))
    return mask.view(bool)


def _paint(mask: Array, camera: Camera, corners: Array) -> None:
    start, end = corners[_EDGES].transpose(1, 0, 2)
    crossing = (start[:, 2] < _NEAREST) != (end[:, 2] < _NEAREST)
    start, end = start[crossing], end[crossing]
    cuts = start + (end - start) * ((_NEAREST - start[:, 2:]) / (end[:, 2:] - start[:, 2:]))
    ahead = np.concatenate([corners[corners[:, 2] >= _NEAREST], cuts])
    outline = MultiPoint(ahead[:, :2] / ahead[:, 2:]).convex_hull.intersection(_field_of_view(camera))
    if outline.area > 0:
        ring = np.array(outline.exterior.coords)
        # A lens bends straight edges, so each is drawn in short pieces.
        ring = np.linspace(ring[:-1], ring[1:], 24, axis=1).reshape(-1, 1, 2)
        pixels = _distorted(ring, camera).clip(-1e5, 1e5)
        cv2.fillPoly(mask, [np.rint(pixels * 16).astype(np.int32)], 1, shift=4)


def _distorted(rays: Array, camera: Camera) -> Array:
    coefficients = np.array(camera.distortion or [0.0] * 4)
    if camera.distortion and camera.distortion_model == "equidistant":
        return cv2.fisheye.distortPoints(rays, camera.matrix, coefficients)
    points = np.concatenate([rays, np.ones((len(rays), 1, 1))], axis=2)
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, coefficients)[0]


def _field_of_view(camera: Camera) -> Polygon:
    """The detector reads the rays of the undistorted image; far outside them a lens model means nothing."""
    left, right = (np.array([-2, camera.width + 1]) - camera.cx) / camera.fx
    top, bottom = (np.array([-2, camera.height + 1]) - camera.cy) / camera.fy
    return box(left, top, right, bottom)
