"""What the camera saw of each cell of each layer."""

from typing import Any, NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.heights import DOUBTFUL_LAYER
from support_surfaces.room.labels import WALL
from support_surfaces.room.points import LEVEL, Lattice
from support_surfaces.room.volume import VOXEL, depth_noise

OUT_OF_VIEW, THROUGH, MET, ON_TOP, BLOCKED, NO_READING, WELL_BEHIND, FAR_BEHIND, MASKED = range(9)
LAYER_REACH = 0.09  # a layer stands for the surfaces within this of its height
UNDERSIDE = 0.06  # a second look this far down tells a surface a little below the layer from empty space
CLEARLY_PAST = 0.08
# How many metres behind what hides it a cell is still worth a guess.
BEHIND_WALLS, BEHIND_THINGS, FLOOR_BEHIND_THINGS = 0.4, 2.5, 20.0
# Deeper than JUST_BEHIND, a raised cell is only guessed at within NEAR_TOPS of a top that is seen in its layer.
# In a doubtful layer, that goes for every cell.
JUST_BEHIND, NEAR_TOPS = 0.7, 1.0
_BLOCK = 4  # cells


class Tops(NamedTuple):
    """The up-facing points of each (layer, row, column)."""

    points: Array  # how many
    height: Array  # their sum


class Camerawork(NamedTuple):
    """All that it takes to look at a point of the grid."""

    depth: Array
    pixel_from_grid: Array
    eye: Array  # the camera's place in the grid
    facing: Array  # the upward part of the lattice's normals
    labels: Array  # of blocks twice as wide
    shift: int  # from pixels to lattice blocks


def collect_tops(lattice: Lattice, corner: Array, heights: Array, shape: tuple[int, int]) -> Tops:
    tops = Tops(*np.zeros((2, len(heights), *shape), np.float32))
    _collect(*tops, lattice.points, lattice.normals[2], corner, heights)
    return tops


@kernel
def _collect(count: Array, total: Array, points: Array, facing: Array, corner: Array, heights: Array) -> None:
    for row in range(facing.shape[0]):
        for column in range(facing.shape[1]):
            if facing[row, column] <= LEVEL:
                continue
            x, y = (points[0, row, column] - corner[0]) / VOXEL, (points[1, row, column] - corner[1]) / VOXEL
            z = points[2, row, column] - corner[2]
            for layer in range(len(heights)):
                if abs(z - heights[layer]) < LAYER_REACH and 0 <= x < count.shape[2] and 0 <= y < count.shape[1]:
                    count[layer, int(y), int(x)] += 1
                    total[layer, int(y), int(x)] += z


@inlined
def project(m: Array, x: np.float32, y: np.float32, z: np.float32) -> tuple[np.float32, np.float32, np.float32]:
    """The column, row and depth at which a point of the grid lies. Behind the camera, the column is negative."""
    depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
    scale = np.float32(1) / depth
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) * scale
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) * scale
    return u if depth > np.float32(0.02) else np.float32(-1), v, depth


@inlined
def block_at(lattice: Array, row: np.uint32, column: np.uint32, shift: int) -> tuple[np.uint32, np.uint32]:
    """The block that holds a pixel. An odd last row or column has none, and takes its neighbour's."""
    down, across = np.int64(row) >> shift, np.int64(column) >> shift
    return np.uint32(min(down, lattice.shape[0] - 1)), np.uint32(min(across, lattice.shape[1] - 1))


@inlined
def passes_under(depth: Array, m: Array, x: np.float32, y: np.float32, z: np.float32) -> bool:
    u, v, distance = project(m, x, y, z - np.float32(UNDERSIDE))
    inside = (u >= 0) & (u < depth.shape[1]) & (v >= 0) & (v < depth.shape[0])
    row, column = np.uint32(v if inside else 0), np.uint32(u if inside else 0)
    return inside & (depth[row, column] > distance + depth_noise(distance))


@inlined
def _deepest_guess(labels: Array, row: np.uint32, column: np.uint32, shift: int, raised: Any) -> float:
    down, across = block_at(labels, row, column, shift)
    doubt = min(3 * (1 - labels[down, across, WALL]), 1)  # that it is a wall
    return BEHIND_WALLS + doubt * doubt * ((BEHIND_THINGS if raised else FLOOR_BEHIND_THINGS) - BEHIND_WALLS)


def look_everywhere(camerawork: Camerawork, elevation: Array, top_count: Array, finer: int) -> Array:
    layers, rows, columns = elevation.shape
    boxes = np.array([(layer, 0, 0, rows, columns) for layer in range(layers)], np.int32)
    return look(camerawork, elevation, top_count, finer, boxes, np.empty(elevation.shape, np.uint8))


@kernel
def look(camerawork: Camerawork, elevation: Array, top_count: Array, finer: int, boxes: Array, sight: Array) -> Array:
    """Fills in the sight of the cells in `boxes`, which are as in Regions, each cell at its own `elevation`.

    The grid is `finer` times finer than `top_count`.
    """
    depth, m, eye, facing, labels, shift = camerawork
    resolution = np.float32(VOXEL / finer)
    us, vs, distances = np.empty((3, elevation.shape[2]), np.float32)
    for box in boxes:
        layer, left, right = np.uintp(box[0]), np.uintp(box[2]), np.uintp(box[2] + box[4])
        for row in range(np.uintp(box[1]), np.uintp(box[1] + box[3])):
            y = (np.float32(row) + np.float32(0.5)) * resolution
            for column in range(left, right):
                x = (np.float32(np.int32(column)) + np.float32(0.5)) * resolution
                us[column], vs[column], distances[column] = project(m, x, y, elevation[layer, row, column])
                sight[layer, row, column] = OUT_OF_VIEW
            for column in range(left, right):
                if not (0 <= us[column] < depth.shape[1] and 0 <= vs[column] < depth.shape[0]):
                    continue
                u, v, distance = np.uint32(us[column]), np.uint32(vs[column]), distances[column]
                measured, z = depth[v, u], elevation[layer, row, column]
                past, noise = measured - distance, depth_noise(distance)
                off_plane = abs(past * (eye[2] - z)) / distance
                if measured <= 0:
                    seen = NO_READING if measured == 0 else MASKED
                elif past < -BEHIND_WALLS and -past > _deepest_guess(labels, v, u, shift + 1, layer > 0):
                    seen = FAR_BEHIND
                elif (
                    past > noise
                    and (finer > 1 or top_count[layer, row, column] == 0)
                    and (
                        off_plane > CLEARLY_PAST
                        or passes_under(depth, m, (np.float32(column) + np.float32(0.5)) * resolution, y, z)
                    )
                ):
                    seen = THROUGH
                else:
                    level = facing[block_at(facing, v, u, shift)] > LEVEL
                    flush = off_plane < 0.012 + 0.008 * distance
                    if past < -JUST_BEHIND and layer > 0:
                        seen = WELL_BEHIND
                    elif z >= eye[2]:
                        seen = BLOCKED  # no top is seen from below
                    elif level and flush and past > -0.25:
                        seen = ON_TOP
                    else:
                        seen = MET if past > 0 or (flush and past > -noise) else BLOCKED
                sight[layer, row, column] = seen
    return sight


@kernel
def _near_tops(top_count: Array) -> Array:
    """In blocks of cells. A few stray cells are no top, and a small top reaches less far than a large one."""
    tops = np.zeros((top_count.shape[0] // _BLOCK + 1, top_count.shape[1] // _BLOCK + 1), np.uint8)
    for row in range(top_count.shape[0]):
        for column in range(top_count.shape[1]):
            tops[row // _BLOCK, column // _BLOCK] += top_count[row, column] > 0
    near = np.zeros(tops.shape, np.bool_)
    for row in range(tops.shape[0]):
        for column in range(tops.shape[1]):
            if tops[row, column] > 1:
                reach = min(tops[row, column], int(NEAR_TOPS / VOXEL / _BLOCK))
                for down in range(max(row - reach, 0), min(row + reach + 1, tops.shape[0])):
                    for across in range(max(column - reach, 0), min(column + reach + 1, tops.shape[1])):
                        near[down, across] |= (down - row) ** 2 + (across - column) ** 2 <= reach * (reach + 1)
    return near


@kernel
def worth_classifying(sight: Array, top_count: Array, scores: Array) -> Array:
    """The cells that could be support, and a rim of empty ones that shows the classifier where support ends."""
    layers, rows, columns = sight.shape
    possible = np.zeros((rows + 2, columns + 2), np.uint8)
    cells, count = np.empty((sight.size + 1, 3), np.int16), 0
    near = np.empty(columns + 2, np.uint8)
    for layer in range(layers):
        near_tops, doubtful = _near_tops(top_count[layer]), layer > 0 and scores[layer] < DOUBTFUL_LAYER
        for row in range(rows):
            for column in range(columns):
                seen = sight[layer, row, column]
                remote = (seen == FAR_BEHIND) | ((seen == WELL_BEHIND) | doubtful) & ~near_tops[
                    row // _BLOCK, column // _BLOCK
                ]
                possible[row + 1, column + 1] = (seen != OUT_OF_VIEW) & (seen != THROUGH) & ~remote
        for row in range(rows):
            for column in range(columns + 2):
                near[column] = possible[row, column] | possible[row + 1, column] | possible[row + 2, column]
            for column in range(columns):
                if sight[layer, row, column] != OUT_OF_VIEW and near[column] | near[column + 1] | near[column + 2]:
                    cells[count, 0], cells[count, 1], cells[count, 2] = layer, row, column
                    count += 1
    return cells[:count].copy()
