"""Writes one frame into the map's columns. Positions are metres from the corner of the window, and from `level`."""

from typing import Any, NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.robot.tiles import BELOW, FLOOR, NO_READING, SLOTS, TILE, UNSEEN
from support_surfaces.room.cloud import pixel_at, reading_at, seen_through
from support_surfaces.room.scene import State
from support_surfaces.room.sight import UNDERSIDE
from support_surfaces.room.volume import (
    FLOOR_LEVEL,
    FREE,
    IN_VIEW,
    LEVELS,
    VOXEL,
    count_bits,
    depth_noise,
    level_mask,
    level_of,
)

RANGE = 6.0  # metres from the camera, past which depth is too coarse to map
SAME_SURFACE = 0.08  # heights this close share a slot
_SEEN = int(State.SEEN)
_WORTH_A_SLOT = 0.05
_SIGHTINGS, _GUESSES = 6, 12  # how many of each a belief is the mean of
_IN_THIN_AIR = 0.3  # what is left of a frame's belief in a surface where the map has empty space
_DROP_RANGE = 4.0
_LEAST_INCIDENCE = 0.22  # at a flatter angle, even a good floor may give no reading
_TOO_NEAR = 0.5  # and so may anything this close
_BORDER = 0.06  # or this near the side of the image
_UNDER, _OVER = 0.03, 0.05  # from a voxel's centre to the two rays that must pass it
_TALL = 3  # voxels


class Evidence(NamedTuple):
    """A scene, and how it lies in the window."""

    probability: Array
    state: Array
    elevation: Array
    kind: Array
    heights: Array
    resolution: float
    words: Array
    depth: Array
    pixel_from_window: Array
    grid_from_window: Array
    eye: Array
    floor: float  # where this frame has the floor
    level: float  # the fixed frame's z at the window's z = 0


@kernel
def fuse_columns(pool: Array, places: Array, frame: Evidence) -> None:
    probability, state, elevation, kind, heights, resolution, words, depth, to_pixel, m, eye, floor, level = frame
    for row in range(places.shape[0] * TILE):
        for column in range(places.shape[1] * TILE):
            x, y = (column + 0.5) * VOXEL, (row + 0.5) * VOXEL
            # The scene's grid need not be quite level, so each height meets it at a place of its own.
            across, ahead = m[0, 0] * x + m[0, 1] * y + m[0, 3], m[1, 0] * x + m[1, 1] * y + m[1, 3]
            rise = m[2, 0] * x + m[2, 1] * y + m[2, 3]
            down, along = (ahead + m[1, 2] * 0.5) / VOXEL, (across + m[0, 2] * 0.5) / VOXEL
            if not (0 <= down < words.shape[0] and 0 <= along < words.shape[1]):
                continue
            if not words[int(down), int(along), IN_VIEW] or (x - eye[0]) ** 2 + (y - eye[1]) ** 2 > RANGE**2:
                continue
            cell = pool[places[row // TILE, column // TILE], row % TILE, column % TILE]
            unseen = cell["ground"] == UNSEEN
            on_floor = _look_down(cell, depth, to_pixel, x, y, floor, eye)
            if unseen and cell["ground"] == NO_READING and _is_blocked(pool, places, x, y, floor, eye):
                cell["ground"] = UNSEEN
            if cell["occupied"]:
                _clear(cell, depth, to_pixel, x, y, eye[2], on_floor)
            free, shift = words[int(down), int(along), FREE], int(np.floor(rise / VOXEL + 0.5))
            if abs(shift) < LEVELS:
                cell["free"] |= free >> np.uint64(shift) if shift >= 0 else free << np.uint64(-shift)

            for slot in range(SLOTS):
                z = cell["height"][slot] - level
                if cell["belief"][slot] > 0 and seen_through(depth, to_pixel, x, y, z - UNDERSIDE, z):
                    left = cell["belief"][slot] / 2 if cell["sightings"][slot] else 0.0
                    cell["belief"][slot] = left if left > 0.15 else 0.0
            for layer in range(len(heights)):
                z = (heights[layer] - rise) / m[2, 2]
                down, along = (ahead + m[1, 2] * z) / resolution, (across + m[0, 2] * z) / resolution
                if 0 <= down < state.shape[1] and 0 <= along < state.shape[2]:
                    at = layer, int(down), int(along)
                    if probability[at] > 0:
                        z = (elevation[at] - rise) / m[2, 2]
                        trust = _IN_THIN_AIR if z > floor + 2 * SAME_SURFACE and _was_seen_empty(cell, z) else 1.0
                        _believe(cell, z, level, trust * probability[at], state[at] == _SEEN, kind[at])


@inlined
def _was_seen_empty(cell: Any, z: float) -> bool:
    """Whether some view has seen through the voxel just under this height, and none has found a point there."""
    under = level_of(z - VOXEL / 2)
    no_point = not cell["occupied"] & level_mask(level_of(z - 0.02), level_of(z + 0.02))
    return no_point and cell["free"] & level_mask(under, under) != 0


@inlined
def _believe(cell: Any, z: float, level: float, probability: float, seen: bool, kind: int) -> None:
    slot, nearest, weakest, least = -1, SAME_SURFACE, 0, 9.0
    for other in range(SLOTS):
        belief = cell["belief"][other]
        if belief > 0 and abs(cell["height"][other] - level - z) < nearest:
            slot, nearest = other, abs(cell["height"][other] - level - z)
        worth = belief * (4 if cell["sightings"][other] else 1)
        if worth < least:
            weakest, least = other, worth
    if slot < 0:
        around = level_mask(level_of(z) - 1, level_of(z))
        refuted = not seen and (cell["free"] & around == around or (cell["ground"] == BELOW and abs(z) < SAME_SURFACE))
        if refuted or probability * (4 if seen else 1) <= max(least, _WORTH_A_SLOT):
            return
        slot = weakest
        cell["sightings"][slot] = cell["guesses"][slot] = cell["lead"][slot] = cell["kind"][slot] = cell["id"][slot] = 0
    if seen:
        count = cell["sightings"][slot] = min(cell["sightings"][slot] + 1, _SIGHTINGS)
    elif cell["sightings"][slot]:
        return
    else:
        count = cell["guesses"][slot] = min(cell["guesses"][slot] + 1, _GUESSES)
    cell["belief"][slot] += (probability - cell["belief"][slot]) / count
    cell["height"][slot] += (z + level - cell["height"][slot]) / count
    if kind and (kind == cell["kind"][slot] or not cell["lead"][slot]):
        cell["kind"][slot], cell["lead"][slot] = kind, min(cell["lead"][slot] + 1, _GUESSES)
    elif kind:
        cell["lead"][slot] -= 1


@inlined
def _look_down(cell: Any, depth: Array, m: Array, x: float, y: float, floor: float, eye: Array) -> bool:
    """Notes what lies where the floor should, and says whether it is the floor."""
    eye_height = eye[2] - floor
    u, v, distance = pixel_at(m, x, y, floor)
    if not (0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]) or eye_height <= 0:
        return False
    measured = depth[int(v), int(u)]
    past = measured - distance
    under = past * eye_height / distance
    if measured == 0:
        central = max(abs(u / depth.shape[1] - 0.5), abs(v / depth.shape[0] - 0.5)) < 0.5 - _BORDER
        readable = _TOO_NEAR < distance < min(eye_height / _LEAST_INCIDENCE, _DROP_RANGE)
        if cell["ground"] == UNSEEN and central and readable and not _hole_is_on_something(depth, m, x, y, floor, eye):
            cell["ground"] = NO_READING
    elif measured > 0 and under > 0.05 + 0.02 * distance and distance < _DROP_RANGE:
        cell["ground"] = BELOW
    elif measured > 0 and abs(under) < _flush(distance):
        # The foot of a wall is nearly at floor height too, but its reading lies in another cell.
        if abs(past) < 0.03 + 0.008 * distance and cell["ground"] != BELOW:
            cell["ground"] = FLOOR
        return abs(past) < 0.25
    return False


@inlined
def _hole_is_on_something(depth: Array, m: Array, x: float, y: float, floor: float, eye: Array) -> bool:
    """Follows the floor from a hole toward the camera. If the first reading is above it, the hole is no drop, but
    the shadow or a dark part of what stands there."""
    steps = int(np.hypot(eye[0] - x, eye[1] - y) / VOXEL)
    for step in range(1, steps):
        share = step / steps
        measured, distance = reading_at(depth, m, x + share * (eye[0] - x), y + share * (eye[1] - y), floor)
        if measured != 0:
            return measured > 0 and (distance - measured) * (eye[2] - floor) > 2 * _flush(distance) * distance
    return False


@inlined
def _is_blocked(pool: Array, places: Array, x: float, y: float, z: float, eye: Array) -> bool:
    """Whether the map holds something on the way to a point, such as a table that is now too near to measure."""
    steps = int(np.sqrt((eye[0] - x) ** 2 + (eye[1] - y) ** 2 + (eye[2] - z) ** 2) / VOXEL)
    for step in range(steps // 4, steps):
        share = step / steps
        column, row = int((x + share * (eye[0] - x)) / VOXEL), int((y + share * (eye[1] - y)) / VOXEL)
        level = level_of(z + share * (eye[2] - z))
        if 0 <= row < places.shape[0] * TILE and 0 <= column < places.shape[1] * TILE:
            cell = pool[places[row // TILE, column // TILE], row % TILE, column % TILE]
            if cell["occupied"] & level_mask(level, level):
                return True
    return False


@inlined
def _flush(distance: float) -> float:
    """How far from its height a reading of the floor may lie."""
    return 0.025 + (0.008 + 0.003 * distance) * distance


@inlined
def _clear(cell: Any, depth: Array, m: Array, x: float, y: float, eye_height: float, on_floor: bool) -> None:
    """Empties the voxels that the camera now sees through, from a little below each to a little above."""
    waiting, one = cell["occupied"], np.uint64(1)
    emptied, lowest, highest = 0, LEVELS, 0
    while waiting:
        bit = waiting & (~waiting + one)
        waiting ^= bit
        level = count_bits(bit - one)
        z = (level - FLOOR_LEVEL) * VOXEL
        measured, distance = reading_at(depth, m, x, y, z)
        if measured == 0:  # with the floor seen below and nothing in range behind, no reading is all there can be
            gone = on_floor and distance > 1 and (eye_height - z) * _DROP_RANGE < eye_height * distance
            gone = gone and reading_at(depth, m, x, y, z + 0.3)[0] <= 0  # unlike over a top that is seen edge-on
        elif z < 1.5 * VOXEL:
            gone = on_floor and measured > distance
        else:
            gone = measured > distance + depth_noise(np.float32(distance))
            gone = gone and seen_through(depth, m, x, y, z - _UNDER, z + _OVER)
        if gone:
            cell["occupied"] ^= bit
            cell["vacated"] = True
            emptied, lowest, highest = emptied + 1, min(lowest, level), level
    if emptied >= _TALL:  # someone who walks off takes along the parts of them that have since left the view
        for start, step in ((lowest - 1, -1), (highest + 1, 1)):
            for past in range(start, start + step * LEVELS, step):
                if not cell["occupied"] & level_mask(past, past) or _in_view(depth, m, x, y, past):
                    break
                cell["occupied"] ^= level_mask(past, past)


@inlined
def _in_view(depth: Array, m: Array, x: float, y: float, level: int) -> bool:
    """Whether the camera could see that this voxel is empty."""
    z = (level - FLOOR_LEVEL) * VOXEL
    return min(reading_at(depth, m, x, y, z - _UNDER)[0], reading_at(depth, m, x, y, z + _OVER)[0]) >= 0


@kernel
def fuse_points(pool: Array, places: Array, points: Array, frame: Evidence) -> None:
    """Marks the floor where points lie on it, and the voxels that hold points above it.

    A voxel on the rim of the view is left out, as a robot that stands still could never clear it again.
    """
    depth, m, floor = frame.depth, frame.pixel_from_window, frame.floor
    for i in range(len(points)):
        x, y, z, distance = points[i, 0] / VOXEL, points[i, 1] / VOXEL, float(points[i, 2]), float(points[i, 3])
        if not (0 <= x < places.shape[1] * TILE and 0 <= y < places.shape[0] * TILE and distance < RANGE):
            continue
        column, row = np.uint32(x), np.uint32(y)
        cell = pool[places[row // TILE, column // TILE], row % TILE, column % TILE]
        if abs(z - floor) < _flush(distance):
            if cell["ground"] != BELOW or distance < _DROP_RANGE / 2:
                cell["ground"] = FLOOR
        elif z > floor:
            level = level_of(z)
            bit = level_mask(level, level)
            cell["free"] &= ~bit
            if bit & ~cell["occupied"] and _in_view(depth, m, (column + 0.5) * VOXEL, (row + 0.5) * VOXEL, level):
                cell["occupied"] |= bit
