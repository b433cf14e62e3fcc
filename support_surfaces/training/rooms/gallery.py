"""Draws a frame's answer beside its errors."""

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.draw.overlay import draw_overlay
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.scene import Scene
from support_surfaces.training.rooms.metrics import FLOOR_ZONE, sample_scene
from support_surfaces.training.rooms.targets import TOLERANCE

_LEGEND = {"not judged": (200, 200, 200), "right": (60, 170, 90), "missed": (40, 110, 230), "wrong": (225, 60, 50)}
_SIDE = 480


def draw_errors(scene: Scene, truth: Truth, color: Array | None) -> Array:
    """The overlay, then the raised cells from above, as the truth judges them at probability 0.5."""
    sampled = sample_scene(scene, truth)
    claimed = (sampled.probability > 0.5) & (sampled.z >= truth.floor_height + FLOOR_ZONE)
    rows, columns = truth.cell[~truth.floor].T
    found = (
        claimed[:, rows, columns] & (np.abs(sampled.z[:, rows, columns] - truth.height[~truth.floor]) <= TOLERANCE)
    ).any(0)

    above = np.full((*truth.space.shape[:2], 3), 255, np.uint8)
    above[claimed.any(axis=0)] = _LEGEND["not judged"]
    above[rows[found], columns[found]] = _LEGEND["right"]
    above[rows[~found], columns[~found]] = _LEGEND["missed"]
    above[(claimed & (sampled.space != Space.NOT_JUDGED)).any(axis=0)] = _LEGEND["wrong"]
    overlay, above = (
        cv2.resize(image, (round(_SIDE * image.shape[1] / image.shape[0]), _SIDE), interpolation=cv2.INTER_NEAREST)
        for image in (draw_overlay(scene, color), above[::-1])
    )
    for line, (name, ink) in enumerate(_LEGEND.items()):
        cv2.putText(above, name, (8, _SIDE - 10 - 18 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)
    return np.concatenate([overlay, above], axis=1)
