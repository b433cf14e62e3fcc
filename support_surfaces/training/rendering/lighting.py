"""Soft light and shadows, for a picture that people will look at. Training frames are shaded flat, which is quick."""

from dataclasses import replace

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.room.camera import Camera
from support_surfaces.training.rendering.piece import Label, Triple
from support_surfaces.training.rendering.renderer import Renderer, pixel_rays


def photograph(renderer: Renderer, camera: Camera, world_from_camera: Array, lamp: Triple, passes: int) -> Array:
    """RGB, averaged over passes that each move the pixel, the point on a wide lamp and the ambient ray."""
    rng, eye = np.random.default_rng(0), world_from_camera[:3, 3]
    total = np.zeros((camera.height, camera.width, 3))
    for _ in range(passes):
        shifted = replace(camera, cx=camera.cx + rng.uniform(-0.5, 0.5), cy=camera.cy + rng.uniform(-0.5, 0.5))
        rays = pixel_rays(shifted) @ world_from_camera[:3, :3].T
        hits = renderer.cast(eye, rays)
        points = eye + rays * hits.distance[..., None] + 0.002 * hits.normal
        bulb = lamp + rng.uniform(-0.45, 0.45, 3)
        direct = (_unit(bulb - points) * hits.normal).sum(-1).clip(0) * ~renderer.blocked(points, bulb)
        sky = _unit(hits.normal + _unit(rng.standard_normal(points.shape)))
        ambient = 1 - 0.62 * renderer.blocked(points, points + 0.45 * sky)
        light = cv2.medianBlur((0.68 * ambient + 0.55 * direct).astype(np.float32), 3)
        light *= np.where(renderer.labels[hits.part] == Label.FLOOR, _planks(points), 1)
        total += renderer.colors[hits.part] ** 2.2 * light[..., None]
    return np.asarray(255 * (total / passes).clip(0, 1) ** (1 / 2.2), np.uint8)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _planks(points: Array) -> Array:
    row, across = np.divmod(points[..., 1] / 0.14, 1)
    plank = np.floor(points[..., 0] / 1.3 + row * 0.37)
    return np.asarray((0.92 + 0.1 * np.sin(row * 12.9 + plank * 78.2)) * np.where(across < 0.035, 0.6, 1))
