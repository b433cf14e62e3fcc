"""Where a wheeled robot can drive, and what it must keep away from."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.robot.fusion import SAME_SURFACE
from support_surfaces.robot.room_map import RoomMap, square
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.robot.tiles import BELOW, FLOOR, NO_READING, SLOTS, TILE
from support_surfaces.room.poses import moved
from support_surfaces.room.scene import Scene
from support_surfaces.room.volume import FLOOR_LEVEL, VOXEL, level_mask, level_of

HAZARD_HEIGHT = 0.1  # of every hazard point above the floor, so that one height filter passes them all
_UNDER_AN_OVERHANG = 0.15  # metres that are clear, at least
_SMALL_GAP = 9  # cells across a patch without readings that is forgiven if there is floor beyond it
_BARRIER = 4  # cells from seen floor within which a drop is marked


class Ground(IntEnum):
    UNKNOWN = 0
    INFERRED = 1  # floor that nobody has seen
    FREE = 2
    OBSTACLE = 3
    OVERHANG = 4  # floor was seen under it
    DROP = 5


_OCCUPANCY = np.array([-1, -1, 0, 100, 100, 100], np.int8)
_INFERRED = int(Ground.INFERRED)


class Hazards(NamedTuple):
    points: Array  # (n, 3)
    kinds: Array  # (n,) of Ground
    clear: Array  # (m, 3) the rim of the free floor: where rays that clear old hazards may end


@dataclass(frozen=True, eq=False)
class NavigationGrid:
    cells: Array  # (rows, columns) of Ground, with columns along the fixed frame's x
    origin: Array  # x and y of the outer corner of cell (0, 0)
    resolution: float
    floor_height: float

    @property
    def occupancy(self) -> Array:
        """As Nav2 reads an OccupancyGrid: 0 is free, 100 lethal and -1 unknown."""
        return _OCCUPANCY[self.cells]

    def hazards(self) -> Hazards:
        free, hazardous = self.cells == Ground.FREE, self.cells >= Ground.OBSTACLE
        return Hazards(self._points(hazardous), self.cells[hazardous], self._points(free & _grown(~free, 1, 1)))

    def _points(self, chosen: Array) -> Array:
        rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
        x, y = (np.array([columns, rows]) + 0.5) * self.resolution + self.origin[:, None]
        return np.stack([x, y, np.full(len(x), self.floor_height + HAZARD_HEIGHT)], axis=1).astype(np.float32)


def navigation_grid(
    room_map: RoomMap, settings: NavigationSettings | None = None, around: Any = None
) -> NavigationGrid:
    """Of the whole map, or of the square that reaches `hazard_range` from the point `around`."""
    settings = settings or NavigationSettings()
    bounds = square(around, settings.hazard_range)
    pool, window = room_map.tiles.pool, room_map.tiles.window(bounds)
    ground, occupied = (window.joined(pool[name][window.places]) for name in ("ground", "occupied"))
    floor = ground == FLOOR
    rise = room_map.floor_height - room_map.level
    lowest = max(level_of(rise + settings.step_height), FLOOR_LEVEL)
    in_the_way = occupied & np.uint64(level_mask(lowest, max(level_of(rise + settings.robot_height), lowest)))
    low = in_the_way & np.uint64(level_mask(0, level_of(rise + _UNDER_AN_OVERHANG))) != 0

    cells = window.joined(_likely_floor(pool, window.places, room_map.floor_height))
    cells[floor] = Ground.FREE
    cells[_drops(ground, floor, low)] = Ground.DROP
    cells[in_the_way != 0] = Ground.OBSTACLE
    cells[(in_the_way != 0) & floor & ~low] = Ground.OVERHANG

    if bounds is None:
        left, top, width, height = cv2.boundingRect(cells)
        right, bottom = left + max(width, 1), top + max(height, 1)
    else:
        (left, top), (right, bottom) = np.rint((bounds - window.origin) / VOXEL).astype(int)
    origin = window.origin + np.array([left, top]) * VOXEL
    return NavigationGrid(cells[top:bottom, left:right].copy(), origin, VOXEL, room_map.floor_height)


def frame_hazards(scene: Scene, settings: NavigationSettings | None = None) -> Hazards:
    """From one frame alone, in its optical frame."""
    room_map = RoomMap()
    room_map.add(scene, scene.grid_from_camera)
    points, kinds, clear = navigation_grid(room_map, settings, scene.grid_from_camera[:2, 3]).hazards()
    points, clear = (moved(scene.camera_from_grid, each).astype(np.float32) for each in (points, clear))
    return Hazards(points, kinds, clear)


@kernel
def _likely_floor(pool: Array, places: Array, floor_height: float) -> Array:
    likely = np.zeros((places.shape[0], places.shape[1], TILE, TILE), np.uint8)
    for down in range(places.shape[0]):
        for along in range(places.shape[1]):
            for index in range(TILE * TILE if places[down, along] else 0):
                cell = pool[places[down, along], index // TILE, index % TILE]
                for slot in range(SLOTS):
                    if cell["belief"][slot] >= 0.5 and abs(cell["height"][slot] - floor_height) < SAME_SURFACE:
                        likely[down, along, index // TILE, index % TILE] = _INFERRED
    return likely


def _drops(ground: Array, floor: Array, blocked: Array) -> Array:
    """Where seen floor ends, and the camera saw below it, or saw nothing with nothing in the way."""
    below = ground == BELOW
    void = below | (ground == NO_READING)
    bridged = ~_grown(~_grown(floor, _SMALL_GAP // 2), _SMALL_GAP // 2)
    wide = ~_grown(~void, 1)
    sure = (wide & ~bridged) | (below & ~_grown(~below, 1))
    reached = ~_grown(~floor, 1) & ~blocked  # not the stray cells that noise puts behind a wall
    for _ in range(_BARRIER + 1):
        reached = _grown(reached, 1) & ~blocked
    return _grown(sure, _BARRIER) & _grown(void, 1) & reached & ~floor


def _grown(mask: Array, cells: int, border: int = 0) -> Array:
    block = np.ones((2 * cells + 1, 2 * cells + 1), np.uint8)
    return cv2.dilate(mask.view(np.uint8), block, borderType=cv2.BORDER_CONSTANT, borderValue=border).view(bool)
