"""Reads the map's slots out, as layers of grids and as surfaces with outlines."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.robot.fusion import SAME_SURFACE
from support_surfaces.robot.tiles import SLOTS, TILE, Window
from support_surfaces.room.scene import State
from support_surfaces.room.surfaces import KINDS, outline_of
from support_surfaces.room.volume import VOXEL

SUREST_GUESS = 0.9  # however often it is repeated
_HEIGHT_STEP = 0.02
_MOST_LAYER_CELLS = 1 << 27


class Slots(NamedTuple):
    """One row for each slot in use within a window."""

    at: tuple[Array, ...]  # in the pool
    row: Array
    column: Array
    height: Array
    probability: Array
    seen: Array


class MapLayers(NamedTuple):
    """Grids are (layers, rows, columns), with columns along the fixed frame's x. Layer 0 is the floor."""

    probability: Array
    state: Array  # of State; UNKNOWN wherever the map holds no trace of a surface
    heights: Array  # the fixed frame's z
    origin: Array  # x and y of the outer corner of cell (0, 0)
    resolution: float


@dataclass(frozen=True, eq=False)
class MapSurface:
    """In the fixed frame."""

    id: int
    kind: str
    height: float
    outline: Polygon
    area: float
    seen_area: float
    cells: Array = field(repr=False)  # (rows, columns) of State; UNKNOWN outside the surface
    origin: Array = field(repr=False)  # of `cells`


def slots_in(pool: Array, window: Window, least: float = 1e-6) -> Slots:
    tile_rows, tile_columns = np.nonzero(window.places)
    places = window.places[tile_rows, tile_columns]
    found = np.flatnonzero(pool["belief"][places] >= least)
    tile, row, column, slot = np.unravel_index(found, (len(places) or 1, TILE, TILE, SLOTS))
    at = places[tile], row, column, slot
    seen = pool["sightings"][at] > 0
    probability = np.where(seen, pool["belief"][at], np.minimum(pool["belief"][at], SUREST_GUESS))
    row, column = row + TILE * tile_rows[tile], column + TILE * tile_columns[tile]
    return Slots(at, row, column, pool["height"][at], probability, seen)


def layers_of(slots: Slots, window: Window, floor: float) -> MapLayers:
    """Each slot joins the nearest of the commonest heights. The grids are cropped to the slots."""
    steps = np.rint((slots.height - floor) / _HEIGHT_STEP).astype(int)
    levels, level = np.unique(steps, return_inverse=True)
    weights = np.bincount(level, slots.probability * (1 + 3 * slots.seen), len(levels))
    peaks = [0]
    for step in levels[np.argsort(-weights)].tolist():
        if min(abs(step - peak) for peak in peaks) * _HEIGHT_STEP > SAME_SURFACE:
            peaks.append(step)
    peaks[1:] = sorted(peaks[1:])
    layer = np.abs(levels[:, None] - peaks).argmin(axis=1)[level]

    rows, columns = (each if len(each) else np.zeros(1, int) for each in (slots.row, slots.column))
    top, left = rows.min(), columns.min()
    shape = len(peaks), rows.max() - top + 1, columns.max() - left + 1
    if np.prod(shape) > _MOST_LAYER_CELLS:
        raise InputError(f"the map's {len(peaks)} layers are too large to list whole; ask for those around a point")
    probability, state = np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
    for seen, value in ((False, State.INFERRED), (True, State.SEEN)):  # where two slots share a cell, sight wins
        chosen = slots.seen == seen
        at = layer[chosen], slots.row[chosen] - top, slots.column[chosen] - left
        probability[at], state[at] = slots.probability[chosen], value
    heights = floor + np.array(peaks) * _HEIGHT_STEP
    return MapLayers(probability, state, heights, window.origin + np.array([left, top]) * VOXEL, VOXEL)


def regions_of(slots: Slots, min_area: float) -> list[Array]:
    """The slots that touch side to side at about one height, largest region first."""
    from scipy.sparse import coo_matrix, csgraph

    if not len(slots.row):
        return []
    level = np.rint((slots.height - slots.height.min()) / (2 * _HEIGHT_STEP)).astype(np.int64) + 1
    levels, columns = level.max() + 2, slots.column.max() + 2
    keys, node = np.unique((slots.row * columns + slots.column) * levels + level, return_inverse=True)
    wanted = keys[:, None] + [side * levels + rise for side in (1, columns) for rise in (-1, 0, 1)]
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    start, way = np.nonzero(keys[found] == wanted)
    graph = coo_matrix((np.ones(len(start), bool), (start, found[start, way])), (len(keys), len(keys)))
    region = csgraph.connected_components(graph, directed=False)[1][node]
    members = np.split(np.argsort(region, kind="stable"), np.cumsum(np.bincount(region))[:-1])
    return sorted((each for each in members if len(each) * VOXEL**2 >= min_area - 1e-9), key=len, reverse=True)


def surface_of(slots: Slots, members: Array, number: int, kinds: Array, window: Window, floor: float) -> MapSurface:
    rows, columns, seen = slots.row[members], slots.column[members], slots.seen[members]
    cells = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1), np.uint8)
    cells[rows - rows.min(), columns - columns.min()] = np.where(seen, State.SEEN, State.INFERRED)
    origin = window.origin + np.array([columns.min(), rows.min()]) * VOXEL
    height = float(np.median(slots.height[members[seen] if seen.any() else members]))
    kind = 0 if height < floor + SAME_SURFACE else np.bincount(kinds, minlength=2)[1:].argmax() + 1
    outline, area = outline_of(cells > 0, tuple(origin), VOXEL), len(members) * VOXEL**2
    return MapSurface(number, KINDS[kind], height, outline, area, int(seen.sum()) * VOXEL**2, cells, origin)
