"""Turns the classified cells into a Scene: each surface's own height and kind, and what was seen of it."""

from typing import NamedTuple

import cv2
import numpy as np

from support_surfaces.core.classifier import Classifier, as_evidence
from support_surfaces.core.context import Stack
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.camera import Camera
from support_surfaces.room.configurations import ShapeChoices
from support_surfaces.room.evidence import CHANNELS
from support_surfaces.room.overhead import Overhead
from support_surfaces.room.regions import Regions, find_regions, spread
from support_surfaces.room.scene import Scene, State
from support_surfaces.room.settings import Settings
from support_surfaces.room.sight import (
    BLOCKED,
    LAYER_REACH,
    MET,
    ON_TOP,
    THROUGH,
    WELL_BEHIND,
    Tops,
    look,
    look_everywhere,
)
from support_surfaces.room.volume import VOXEL

KIND_CHANNELS = CHANNELS + 6
FINER_WITHIN = {4: 0.6, 2: 1.1}  # cells are split this many times where the median depth is under this many metres
MOST_CELLS = 500_000
_SEEN, _INFERRED, _UNKNOWN = int(State.SEEN), int(State.INFERRED), int(State.UNKNOWN)


class Beliefs(NamedTuple):
    stack: Stack
    probability: Array  # of each of its cells
    shapes: ShapeChoices


def assemble_scene(
    overhead: Overhead, beliefs: Beliefs, kinds: Classifier, camera: Camera, settings: Settings
) -> Scene:
    visible, layers, camera_from_grid, camerawork, tops, sight, volume = overhead
    probability = spread(beliefs.stack.cells, beliefs.probability, tops.points.shape)
    regions = find_regions(probability >= settings.threshold)
    heights, scatter = own_heights(regions, tops, layers.heights)
    evidence = kind_evidence(regions, beliefs.stack, heights, scatter)
    kind_of = kinds.grid_logits(evidence[None]).argmax(axis=1) * (regions.boxes[:, 0] > 0)

    finer = _refinement(visible.view.depth, probability.size)
    if finer > 1:
        probability = np.array([cv2.resize(layer, None, fx=finer, fy=finer) for layer in probability])
    elevation, kind = _paint(regions.number, heights, kind_of, layers.heights, finer)
    if finer > 1:
        sight = look_everywhere(camerawork, elevation, tops.points, finer)
    else:  # only the cells of raised regions have left their layer's height
        sight = look(camerawork, elevation, tops.points, 1, regions.boxes[regions.boxes[:, 0] > 0], sight.copy())
    return Scene(
        probability=probability,
        state=_settle(probability, sight, settings.complete),
        elevation=elevation,
        kind=kind,
        heights=layers.heights,
        resolution=VOXEL / finer,
        camera_from_grid=camera_from_grid,
        floor_seen=layers.floor_seen,
        up_confidence=visible.alignment.confidence,
        walls=visible.alignment.walls,
        volume=volume,
        camera=camera,
        view=visible.view,
        shapes=beliefs.shapes,
        threshold=settings.threshold,
        min_area=settings.min_area,
    )


def kind_evidence(regions: Regions, stack: Stack, heights: Array, scatter: Array) -> Array:
    """One row for each region: the mean evidence of its cells, then its size, height and roughness."""
    cells, sides = regions.boxes[:, 5], regions.boxes[:, 3:5] * VOXEL
    filled = cells * VOXEL**2 / (sides.prod(axis=1) + 1e-6)
    whole = [
        np.sqrt(cells) * VOXEL / 2,
        sides.max(axis=1) / 3,
        sides.min(axis=1) / 1.5,
        filled,
        heights / 1.2,
        scatter / 0.05,
    ]
    means = _sum_by_region(regions.number, len(cells), stack.cells, stack.evidence) / (255 * cells.clip(1)[:, None])
    return as_evidence(np.concatenate([means, np.array(whole).T], axis=1))


def _refinement(depth: Array, cells: int) -> int:
    """Close up, the depth image places edges more finely than the classifier's cells do."""
    sample = depth[::8, ::8]
    readings = np.count_nonzero(sample > 0)
    for finer, within in FINER_WITHIN.items():
        if 2 * np.count_nonzero(sample >= within) < readings and cells * finer**2 <= MOST_CELLS:
            return finer
    return 1


@kernel
def own_heights(regions: Regions, tops: Tops, layer_heights: Array) -> tuple[Array, Array]:
    """Each region's commonest height, which flat things lying on it do not raise, and the scatter about that."""
    index, boxes = regions
    top_count, top_height = tops
    bins = int(2 * LAYER_REACH * 100) + 3
    heights, scatter = np.zeros(len(boxes), np.float32), np.zeros(len(boxes), np.float32)
    weight, moment = np.empty(bins), np.empty(bins)
    for region in range(1, len(boxes)):
        layer, top, left = boxes[region, 0], boxes[region, 1], boxes[region, 2]
        weight[:], moment[:] = 0, 0
        for row in range(top, top + boxes[region, 3]):
            for column in range(left, left + boxes[region, 4]):
                count = top_count[layer, row, column]
                if count and index[layer, row, column] == region:
                    offset = top_height[layer, row, column] / count - layer_heights[layer]
                    place = min(max(int((offset + LAYER_REACH) * 100) + 1, 1), bins - 2)
                    weight[place], moment[place] = weight[place] + count, moment[place] + count * offset
        most, offset, total, away = 2.0, 0.0, 1e-9, 0.0
        for place in range(1, bins - 1):
            near = weight[place - 1] + weight[place] + weight[place + 1]
            if near > most:
                most, offset = near, (moment[place - 1] + moment[place] + moment[place + 1]) / near
        for place in range(bins):
            total, away = total + weight[place], away + abs(moment[place] - offset * weight[place])
        heights[region], scatter[region] = layer_heights[layer] + offset if layer else 0.0, away / total
    return heights, scatter


@kernel
def _sum_by_region(index: Array, count: int, cells: Array, evidence: Array) -> Array:
    sums = np.zeros((count, CHANNELS), np.int32)
    for i in range(len(cells)):
        region = index[cells[i, 0], cells[i, 1], cells[i, 2]]
        if region:
            for channel in range(CHANNELS):
                sums[region, channel] += evidence[i, channel]
    return sums


@kernel
def _paint(index: Array, heights: Array, kinds: Array, layer_heights: Array, finer: int) -> tuple[Array, Array]:
    """Gives each cell its region's height and kind. A split cell on a rim takes those of the region beside it."""
    layers, rows, columns = index.shape
    elevation = np.empty((layers, rows * finer, columns * finer), np.float32)
    kind = np.zeros(elevation.shape, np.uint8)
    for layer in range(layers):
        elevation[layer] = layer_heights[layer]
        for rim in range(finer // 2, -1, -max(finer // 2, 1)):
            for row in range(rows):
                for column in range(columns):
                    region = index[layer, row, column]
                    if region:
                        for down in range(max(row * finer - rim, 0), min((row + 1) * finer + rim, rows * finer)):
                            for across in range(
                                max(column * finer - rim, 0), min((column + 1) * finer + rim, columns * finer)
                            ):
                                elevation[layer, down, across], kind[layer, down, across] = (
                                    heights[region],
                                    kinds[region],
                                )
    return elevation, kind


@kernel
def _settle(probability: Array, sight: Array, complete: bool) -> Array:
    """Gives the states, and clears the probability of whatever is unknown or was seen through."""
    state = np.empty_like(sight)
    values, sights, states = probability.ravel(), sight.ravel(), state.ravel()
    for i in range(len(values)):
        seen = sights[i]
        guessed = complete & (seen >= BLOCKED) & (seen <= WELL_BEHIND) & (values[i] > 0)
        met = (seen == MET) | (seen == ON_TOP)
        states[i] = _SEEN if met | (seen == THROUGH) else _INFERRED if guessed else _UNKNOWN
        values[i] = values[i] if met | guessed else np.float32(0)
    return state
