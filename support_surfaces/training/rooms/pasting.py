"""Stands real clutter, cut from other frames, on a frame's surfaces. What it hides keeps its known truth."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.folder import Frame
from support_surfaces.formats.images import read_labels
from support_surfaces.formats.truth import Truth
from support_surfaces.room.view import View
from support_surfaces.training.rooms.targets import truth_points

# NYUv2's classes of loose things: pillow, clothes, books, television, towel, box, lamp, bag and other props.
LOOSE = (18, 21, 23, 25, 27, 29, 35, 37, 40)
SMALLEST, LARGEST = 0.1, 0.9  # metres


def paste_clutter(view: View, truth: Truth, donors: Sequence[Frame], random: np.random.Generator) -> Array:
    depth = view.depth.copy()
    places = truth_points(truth)[~truth.floor & ~truth.hidden]
    cutouts = [cutout for donor in donors for cutout in _cutouts(donor)]
    if not len(places) or not cutouts:
        return depth
    pixel_from_grid = view.pixel_from(truth.camera_from_grid)
    area = len(places) * truth.resolution**2
    for _ in range(min(1 + random.poisson(3 * area), 7)):
        relief, metres_a_pixel = cutouts[random.integers(len(cutouts))]
        u, v, distance = pixel_from_grid @ np.r_[places[random.integers(len(places))], 1]
        if distance > 0.4:
            scale = metres_a_pixel * view.camera.fx / distance * random.uniform(0.8, 1.3)
            _stand(depth, relief[:, :: random.choice([-1, 1])], scale, (int(u / distance), int(v / distance)), distance)
    return depth


@lru_cache(maxsize=2048)
def _cutouts(donor: Frame) -> list[tuple[Array, float]]:
    """Each loose thing's depth behind its own nearest point, infinite around it, and the size of its pixels."""
    assert donor.nyu40_path
    depth = donor.depth() / np.float32(1000)
    loose = cv2.erode((np.isin(read_labels(donor.nyu40_path), LOOSE) & (depth > 0)).astype(np.uint8), None)
    count, index, boxes, _ = cv2.connectedComponentsWithStats(loose)
    cutouts = []
    for thing in range(1, count):
        left, top, width, height, pixels = boxes[thing]
        if pixels < 80:
            continue
        window = np.s_[top : top + height, left : left + width]
        inside = index[window] == thing
        near, middle = np.percentile(depth[window][inside], [10, 50])
        if SMALLEST < max(width, height) * middle / donor.camera.fx < LARGEST:
            relief = np.where(inside & (depth[window] < near + 0.4), depth[window] - near, np.inf)
            cutouts.append((relief.astype(np.float32), middle / donor.camera.fx))
    return cutouts


def _stand(depth: Array, relief: Array, scale: float, foot: tuple[int, int], distance: float) -> None:
    width, height = (max(round(side * scale), 1) for side in relief.shape[::-1])
    thing = cv2.resize(relief, (width, height), interpolation=cv2.INTER_NEAREST) + np.float32(distance - 0.03)
    left, top = foot[0] - width // 2, foot[1] - height
    behind = depth[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    thing = thing[max(-top, 0) :, max(-left, 0) :][: behind.shape[0], : behind.shape[1]]
    np.minimum(behind, thing, out=behind)
