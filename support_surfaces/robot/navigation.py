"""Where a wheeled robot can drive, and what it must keep away from."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.robot.fusion import SAME_SURFACE
from support_surfaces.robot.room_map import RoomMap, square
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.robot.tiles import BELOW, FLOOR, NO_READING, SLOTS, TILE, UNSEEN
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
_LOOKED_AT, _VACATED, _IN_THE_WAY, _LOW = (1 << bit for bit in range(4))  # what is known of the space over a cell


class Hazards(NamedTuple):
    points: Array  # (n, 3)
    kinds: Array  # (n,) of Ground
    clear: Array  # (m, 3) where rays from the camera end, to clear the hazards that a costmap remembers


@dataclass(frozen=True, eq=False)
class NavigationGrid:
    cells: Array  # (rows, columns) of Ground, with columns along the fixed frame's x
    origin: Array  # x and y of the outer corner of cell (0, 0)
    resolution: float
    floor_height: float
    above: Array = field(repr=False)  # flags

    @property
    def occupancy(self) -> Array:
        """As Nav2 reads an OccupancyGrid: 0 is free, 100 lethal and -1 unknown."""
        return _OCCUPANCY[self.cells]

    def hazards(self) -> Hazards:
        """For a grid around the camera. Nav2 frees all that a ray crosses, so none crosses what nobody looked at."""
        hazardous = self.cells >= int(Ground.OBSTACLE)
        clear = (self.cells == int(Ground.FREE)) | ((self.above & _VACATED != 0) & ~hazardous)
        ends = _in_sight(clear & _grown(~clear, 1, 1), self.above)
        return Hazards(self._points(hazardous), self.cells[hazardous], self._points(ends))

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
    window, rise = room_map.tiles.window(bounds), room_map.floor_height - room_map.level
    lowest = max(level_of(rise + settings.step_height), FLOOR_LEVEL)
    levels = lowest, level_of(rise + _UNDER_AN_OVERHANG), max(level_of(rise + settings.robot_height), lowest)
    cells, ground, above = _survey(room_map.tiles.pool, window.places, room_map.floor_height, *levels)
    floor, in_the_way, low = ground == FLOOR, above & _IN_THE_WAY != 0, above & _LOW != 0
    cells[floor] = Ground.FREE
    cells[_drops(ground, floor, low)] = Ground.DROP
    cells[in_the_way] = Ground.OBSTACLE
    cells[in_the_way & floor & ~low] = Ground.OVERHANG

    if bounds is None:
        left, top, width, height = cv2.boundingRect(cells)
        right, bottom = left + max(width, 1), top + max(height, 1)
    else:
        (left, top), (right, bottom) = np.rint((bounds - window.origin) / VOXEL).astype(int)
    origin = window.origin + np.array([left, top]) * VOXEL
    cells, above = (each[top:bottom, left:right].copy() for each in (cells, above))
    return NavigationGrid(cells, origin, VOXEL, room_map.floor_height, above)


def frame_hazards(
    scene: Scene, settings: NavigationSettings | None = None, camera_height: float | None = None
) -> Hazards:
    """From one frame alone, in its optical frame. `camera_height`, above the floor, overrules the scene's own."""
    room_map = RoomMap()
    room_map.add(scene, scene.grid_from_camera, None if camera_height is None else scene.camera_height - camera_height)
    points, kinds, clear = navigation_grid(room_map, settings, scene.grid_from_camera[:2, 3]).hazards()
    points, clear = (moved(scene.camera_from_grid, each).astype(np.float32) for each in (points, clear))
    return Hazards(points, kinds, clear)


@kernel
def _survey(
    pool: Array, places: Array, floor_height: float, lowest: int, low: int, highest: int
) -> tuple[Array, Array, Array]:
    """Three images of a window: inferred floor, each column's `ground`, and flags for the levels that matter."""
    shape = places.shape[0] * TILE, places.shape[1] * TILE
    likely, ground, above = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    body, feet = level_mask(lowest, highest), level_mask(lowest, min(low, highest))
    for down in range(places.shape[0]):
        for along in range(places.shape[1]):
            for index in range(TILE * TILE if places[down, along] else 0):
                cell = pool[places[down, along], index // TILE, index % TILE]
                at = down * TILE + index // TILE, along * TILE + index % TILE
                for slot in range(SLOTS):
                    if cell["belief"][slot] >= 0.5 and abs(cell["height"][slot] - floor_height) < SAME_SURFACE:
                        likely[at] = _INFERRED
                ground[at], solid = cell["ground"], cell["occupied"]
                looked_at = (solid | cell["free"]) & body != 0 or cell["ground"] != UNSEEN or cell["vacated"]
                above[at] = _LOOKED_AT * looked_at + _VACATED * cell["vacated"]
                above[at] += _IN_THE_WAY * (solid & body != 0) + _LOW * (solid & feet != 0)
    return likely, ground, above


@kernel
def _in_sight(ends: Array, above: Array) -> Array:
    """The ends whose line from the grid's middle, once past the blind patch at the robot's feet, was looked at."""
    kept, (rows, columns) = np.zeros_like(ends), ends.shape
    for row in range(rows):
        for column in range(columns):
            if ends[row, column]:
                down, along = rows / 2 - row - 0.5, columns / 2 - column - 0.5
                steps, blind, open_line = int(max(abs(down), abs(along))), False, True
                for step in range(steps):  # from the end inward
                    looked_at = above[int(row + 0.5 + down * step / steps), int(column + 0.5 + along * step / steps)]
                    open_line &= not (blind and looked_at)
                    blind |= not looked_at
                kept[row, column] = open_line
    return kept


def _drops(ground: Array, floor: Array, blocked: Array) -> Array:
    """Where the camera saw below the floor, and where seen floor ends in no readings with nothing in the way."""
    below = ground == BELOW
    void, pit = below | (ground == NO_READING), ~_grown(~below, 1)
    bridged = ~_grown(~_grown(floor, _SMALL_GAP // 2), _SMALL_GAP // 2)
    sure = (~_grown(~void, 1) & ~bridged) | pit
    reached = ~_grown(~floor, 1) & ~blocked  # not the stray cells that noise puts behind a wall
    for _ in range(_BARRIER + 1):
        reached = _grown(reached, 1) & ~blocked
    gulf = _grown(~_grown(~void, _SMALL_GAP // 2), _SMALL_GAP // 2)  # at its very edge, no floor is in view
    return (_grown(sure, _BARRIER) & _grown(void, 1) & reached & ~floor) | _grown(pit, 1) | gulf


def _grown(mask: Array, cells: int, border: int = 0) -> Array:
    block = np.ones((2 * cells + 1, 2 * cells + 1), np.uint8)
    return cv2.dilate(mask.view(np.uint8), block, borderType=cv2.BORDER_CONSTANT, borderValue=border).view(bool)
