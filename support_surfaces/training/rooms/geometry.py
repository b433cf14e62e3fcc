"""Measures what average precision is blind to, on frames with the complete truth that `render` writes."""

from collections.abc import Sequence

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.scene import Scene
from support_surfaces.room.surfaces import KINDS
from support_surfaces.training.rooms.metrics import Sampled, up_error
from support_surfaces.training.rooms.targets import TOLERANCE

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
SMALLEST_SEEN = 0.03  # square metres of a surface that must be visible for it to count
NARROW = 0.25  # metres
MEDIANS = ("up_error_degrees", "height_error_m", "visible_edge_error_cells")
SHARES = ("narrow_shelves_found", "claimed_behind_walls", "claimed_over_stairs")


def measure_geometry(scene: Scene, truth: Truth, sampled: Sampled) -> dict[str, Array]:
    """The values that `summarise_geometry` pools."""
    values: dict[str, list[Array]] = {name: [np.zeros(0)] for name in MEDIANS + SHARES}
    values["up_error_degrees"].append(np.array([up_error(scene, truth)]))
    if "surface" in truth.extras and len(sampled.z):
        # Only cells in view and on the scene's grid count: the rest are zero anyway, and would flatter the share.
        claimed, answered = sampled.probability > 0.5, sampled.inside & (sampled.space != Space.NOT_JUDGED)
        values["claimed_behind_walls"].append(claimed[answered & (truth.extras["outside"] > 0)])
        at_floor = np.abs(sampled.z - truth.floor_height) < TOLERANCE
        values["claimed_over_stairs"].append(claimed[answered & at_floor & (truth.extras["drop"] > 0)])
        for surface in np.unique(truth.extras["surface"][~truth.floor & ~truth.hidden]):
            for name, found in _measure_surface(truth, truth.extras["surface"] == surface, sampled).items():
                values[name].append(found / scene.resolution if name == "visible_edge_error_cells" else found)
    return {name: np.concatenate(parts).astype(np.float16) for name, parts in values.items()}


def summarise_geometry(frames: Sequence[dict[str, Array]]) -> dict[str, float]:
    pooled = {name: np.concatenate([frame[name] for frame in frames]).astype(float) for name in MEDIANS + SHARES}
    return {
        name: float((np.median if name in MEDIANS else np.mean)(all_)) for name, all_ in pooled.items() if len(all_)
    }


def _measure_surface(truth: Truth, own: Array, sampled: Sampled) -> dict[str, Array]:
    height, cells, visible = truth.height[own][0], truth.cell[own], truth.cell[own & ~truth.hidden]
    if len(visible) * truth.resolution**2 < SMALLEST_SEEN:
        return {}
    at = visible[:, 0], visible[:, 1]
    claimed = (sampled.probability > 0.5) & (np.abs(sampled.z - height) <= TOLERANCE)
    found = claimed.any(axis=0)[at].mean() >= 0.5
    width = (min(cv2.minAreaRect(cells.astype(np.float32))[1]) + 1) * truth.resolution
    shelf = KINDS[truth.extras["kind"][own][0]] == "shelf"
    values = {"narrow_shelves_found": np.array([found])} if shelf and width <= NARROW else {}
    if not found:
        return values
    offsets = (sampled.surface_z[:, at[0], at[1]] - height)[claimed[:, at[0], at[1]]]
    values["height_error_m"] = np.abs(np.median(offsets, keepdims=True))

    # A visible edge: a seen cell of the surface, beside a column that the camera saw to be empty at that height.
    level = min(int(height / truth.resolution), truth.space.shape[2] - 1)
    beyond = cv2.dilate((truth.space[..., level] == Space.SEEN_EMPTY).astype(np.uint8), _CROSS)
    ours = claimed.any(axis=0).astype(np.uint8)
    rim = ours - cv2.erode(ours, _CROSS)
    distance = cv2.distanceTransform(1 - rim, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * truth.resolution
    return values | {"visible_edge_error_cells": distance[at][beyond[at] > 0]}
