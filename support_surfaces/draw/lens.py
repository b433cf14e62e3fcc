"""Between a scene's grid, its working depth image and the pixels of the real, perhaps distorted, camera."""

from functools import lru_cache

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.room.camera import Camera
from support_surfaces.room.scene import Scene

_MARGIN = 0.05  # of the image: outlines are cut off just outside it


def pixels_of(camera: Camera, rays: Array) -> Array:
    """The pixels of rays (x, y), which reach z = 1."""
    if not camera.distortion:
        return rays * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    model = cv2.fisheye if camera.distortion_model == "equidistant" else cv2
    points = np.c_[rays, np.ones(len(rays))][None]
    return model.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion))[0].reshape(
        -1, 2
    )


def project_ring(scene: Scene, camera: Camera, ring: Array, height: float) -> Array:
    """The pixels of a closed, level ring of the grid frame, less what is out of view; none if all of it is."""
    points = ring @ scene.camera_from_grid[:3, :2].T + scene.camera_from_grid[:3, 2:] @ (height, 1)
    view = scene.view.camera
    left, right = (np.array([-_MARGIN, 1 + _MARGIN]) * view.width - view.cx) / view.fx
    top, bottom = (np.array([-_MARGIN, 1 + _MARGIN]) * view.height - view.cy) / view.fy
    for inward in ((1, 0, -left), (-1, 0, right), (0, 1, -top), (0, -1, bottom)):
        points = _clipped(points, points @ inward - 1e-6)
    if len(points) < 4:
        return np.empty((0, 2))
    rays = points[:, :2] / points[:, 2:]
    return pixels_of(camera, subdivided(rays, 0.03) if camera.distortion else rays)


def _clipped(ring: Array, side: Array) -> Array:
    """The part of a closed ring where `side` is positive."""
    if (side > 0).all():
        return ring
    crosses = (side[:-1] > 0) != (side[1:] > 0)
    share = side[:-1] / np.where(crosses, side[:-1] - side[1:], 1)
    candidates = np.stack([ring[:-1], ring[:-1] + share[:, None] * np.diff(ring, axis=0)], axis=1)
    kept = candidates[np.c_[side[:-1] > 0, crosses]]
    return np.vstack([kept, kept[:1]])


def subdivided(line: Array, step: float) -> Array:
    """The same line, with no segment longer than `step`."""
    counts = np.r_[0, np.ceil(np.linalg.norm(np.diff(line, axis=0), axis=1) / step).cumsum()]
    return np.stack([np.interp(np.arange(counts[-1] + 1), counts, axis) for axis in line.T], axis=1)


@lru_cache(maxsize=4)
def _view_pixels(view: Camera, camera: Camera) -> Array:
    pixels = np.indices((camera.height, camera.width), np.float32)[::-1].reshape(2, -1).T[:, None]
    model = cv2.fisheye if camera.distortion and camera.distortion_model == "equidistant" else cv2
    found = model.undistortPoints(pixels.copy(), camera.matrix, np.array(camera.distortion or [0.0] * 4), P=view.matrix)
    return found.reshape(camera.height, camera.width, 2)


def onto_camera(scene: Scene, camera: Camera, image: Array) -> Array:
    """Resamples an image of the working view for the camera."""
    pixels = _view_pixels(scene.view.camera, camera)
    return cv2.remap(image, pixels, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def view_points(scene: Scene, axes: tuple[int, ...] = (0, 1, 2)) -> Array:
    """(axes, rows, columns): the working depth image in the grid frame, and NaN where it has no reading."""
    view = scene.view.camera
    right, down, ahead, eye = scene.grid_from_camera[list(axes)].T[..., None, None].astype(np.float32)
    x = (np.arange(view.width, dtype=np.float32) - view.cx) / view.fx
    y = (np.arange(view.height, dtype=np.float32)[:, None] - view.cy) / view.fy
    depth = np.where(scene.view.depth > 0, scene.view.depth, np.float32(np.nan))
    return (right * x + ahead + down * y) * depth + eye
