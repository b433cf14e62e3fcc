"""Explains each probable raised region by a training shape."""

import heapq
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from support_surfaces.core.classifier import probabilities
from support_surfaces.core.files import Array, finite
from support_surfaces.core.jit import kernel
from support_surfaces.core.shapes import SHAPE, WINDOW, ShapeBank
from support_surfaces.room.labels import byte
from support_surfaces.room.regions import find_regions, spread
from support_surfaces.room.sight import OUT_OF_VIEW, THROUGH
from support_surfaces.room.volume import VOXEL

POOL = 2
SHAPE_CELL = POOL * VOXEL  # metres
MOST_REGIONS, SMALLEST_REGION = 5, 40  # the largest few, of at least this many cells
TRIED, KEPT = 8, 4  # shapes for each region
WORTH_COVERING = 0.3  # cells more probable than this reward a shape
HINTS = 3


class ShapeChoices(NamedTuple):
    """For each region, the shapes that match it, best first."""

    layer: Array  # (regions,)
    corner: Array  # (regions, shapes, 2) x and y in the grid frame
    mask: Array  # (regions, shapes, SHAPE, SHAPE), in cells of SHAPE_CELL
    score: Array  # (regions, shapes) square metres of reward

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], layers: int) -> "ShapeChoices":
        regions, shapes = arrays["score"].shape
        layer = finite(arrays["layer"], regions).astype(int)
        corner = finite(arrays["corner"], regions, shapes, 2, kind=float)
        score = finite(arrays["score"], regions, shapes, kind=float)
        mask = finite(arrays["mask"], regions, shapes, SHAPE, SHAPE) > 0
        if not (
            set(layer.tolist()) <= set(range(layers)) and mask.any(axis=(2, 3)).all() and (abs(corner) < 1e3).all()
        ):
            raise ValueError("its shapes do not fit its grids")
        return cls(layer, corner, mask, score)

    def best(self, count: int) -> list[tuple[float, tuple[int, ...]]]:
        """The best ways to choose one shape for each region: the total score, and each choice."""
        found: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        for scores in self.score.tolist():
            longer = [(total + score, (*chosen, rank)) for total, chosen in found for rank, score in enumerate(scores)]
            found = heapq.nlargest(count, longer, key=lambda option: option[0])
        return found[:count] if len(self.score) else []


NO_SHAPES = ShapeChoices(np.zeros(0, int), np.zeros((0, 1, 2)), np.zeros((0, 1, SHAPE, SHAPE), bool), np.zeros((0, 1)))


def match_shapes(cells: Array, logits: Array, sight: Array, bank: ShapeBank) -> tuple[ShapeChoices, Array]:
    """Also gives the hints for the last round: the best configuration, its fit, and how far the others agree."""
    belief = spread(cells, probabilities(logits)[:, 0], sight.shape)
    probable = belief > 0.5
    probable[0] = False  # a floor has the shape of its room
    index, boxes = find_regions(probable)
    chosen = np.argsort(-boxes[:, 5], kind="stable")[:MOST_REGIONS]
    chosen = chosen[boxes[chosen, 5] >= SMALLEST_REGION]
    if not len(chosen):
        return NO_SHAPES, np.zeros((len(cells), HINTS), np.uint8)
    layer, sizes = boxes[chosen, 0], boxes[chosen, 3:5]
    origin = boxes[chosen, 1:3] + (sizes - WINDOW * POOL) // 2
    rewards = _rewards(belief, sight, index, chosen, layer, origin)
    shape, offset, score = bank.match(rewards, (sizes + 1) / POOL, TRIED, KEPT)
    first_cell, masks = origin[:, None] + POOL * offset, bank.masks[shape]
    fit = score[:, 0] / rewards.clip(0).sum(axis=(1, 2)).clip(1e-3)
    hints = _hints(cells, sight.shape, layer, first_cell, masks, fit.astype(np.float32))
    return ShapeChoices(layer, first_cell[..., ::-1] * VOXEL, masks, score * SHAPE_CELL**2), hints


@kernel
def _rewards(belief: Array, sight: Array, index: Array, chosen: Array, layers: Array, origin: Array) -> Array:
    rewards = np.full((len(chosen), WINDOW, WINDOW), -0.04, np.float32)  # so that ties go to the smaller shape
    for place in range(len(chosen)):
        layer, top, left = layers[place], origin[place, 0], origin[place, 1]
        for row in range(max(top, 0), min(top + WINDOW * POOL, belief.shape[1])):
            for column in range(max(left, 0), min(left + WINDOW * POOL, belief.shape[2])):
                seen, region = sight[layer, row, column], index[layer, row, column]
                if seen != OUT_OF_VIEW and (region == 0 or region == chosen[place]):
                    reward = -1.0 if seen == THROUGH else belief[layer, row, column] - WORTH_COVERING
                    rewards[place, (row - top) // POOL, (column - left) // POOL] += reward / POOL**2
    return rewards


@kernel
def _hints(
    cells: Array, shape: tuple[int, int, int], layers: Array, first_cell: Array, masks: Array, fit: Array
) -> Array:
    painted = np.zeros((*shape, HINTS), np.uint8)
    for place in range(len(layers)):
        for rank in range(masks.shape[1]):
            top, left = first_cell[place, rank, 0], first_cell[place, rank, 1]
            for row in range(max(top, 0), min(top + SHAPE * POOL, shape[1])):
                for column in range(max(left, 0), min(left + SHAPE * POOL, shape[2])):
                    if masks[place, rank, (row - top) // POOL, (column - left) // POOL]:
                        at = layers[place], row, column
                        painted[(*at, 2)] = min(painted[(*at, 2)] + 255 // KEPT, 255)
                        if rank == 0:
                            painted[(*at, 0)], painted[(*at, 1)] = 255, byte(fit[place])
    hints = np.empty((len(cells), HINTS), np.uint8)
    for i in range(len(cells)):
        for hint in range(HINTS):
            hints[i, hint] = painted[cells[i, 0], cells[i, 1], cells[i, 2], hint]
    return hints
