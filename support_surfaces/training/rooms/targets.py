"""What each stage should have said, given a frame's truth."""

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.fitting import IGNORED
from support_surfaces.core.jit import kernel
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.heights import BIN, BIN_HEIGHTS, BINS, BOTTOM, FLOOR_HEIGHT, NOTHING, RAISED_HEIGHT
from support_surfaces.room.overhead import Overhead
from support_surfaces.room.poses import moved
from support_surfaces.room.view import EXCLUDED, View
from support_surfaces.room.volume import VOXEL

TOLERANCE = 0.10  # metres between a layer and a surface that it stands for
_NOT_JUDGED = int(Space.NOT_JUDGED)


def truth_points(truth: Truth) -> Array:
    """The centres of the true cells, in the truth's grid."""
    return np.c_[(truth.cell[:, ::-1] + 0.5) * truth.resolution, truth.height]


def height_targets(truth: Truth, view: View, up: Array, exact: bool) -> tuple[Array, Array]:
    """For each bin of the height profile, its class, and the raised area around it."""
    points = moved(truth.camera_from_grid, truth_points(truth))
    heights, (u, v, depth) = points @ up, view.camera.matrix @ points.T
    pixels = np.ravel_multi_index(((v / depth).astype(int), (u / depth).astype(int)), view.depth.shape, mode="clip")
    in_view = view.depth.take(pixels) != EXCLUDED
    area = np.histogram(heights[~truth.floor & in_view], BINS, (BOTTOM, BOTTOM + BINS * BIN))[0] * truth.resolution**2
    area = np.convolve(area, [0.4, 0.8, 1, 0.8, 0.4], "same")
    peaks = (area > 0.01) & (area == _widened(area, 4))
    labels = np.where(_widened(area, 2) > 0, IGNORED, NOTHING).astype(np.int8)
    labels[_widened(peaks, 1) > 0] = RAISED_HEIGHT

    on_floor = truth.floor & (np.abs(truth.height - truth.floor_height) < TOLERANCE)
    if on_floor.any() or exact:
        camera_height = np.linalg.inv(truth.camera_from_grid)[2, 3] - truth.floor_height
        away = np.abs(BIN_HEIGHTS - (np.median(heights[on_floor]) if on_floor.any() else -camera_height))
        labels[away < 3 * BIN] = IGNORED
        labels[away < 1.5 * BIN] = FLOOR_HEIGHT
    else:
        labels[(BIN_HEIGHTS < 0) & (labels == NOTHING)] = IGNORED
    return labels, area


def _widened(values: Array, bins: int) -> Array:
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, bins), 2 * bins + 1).max(axis=1)


def cell_targets(truth: Truth, cells: Array, overhead: Overhead) -> tuple[Array, Array]:
    """For each cell 1, 0 or IGNORED, and the row of the truth that it stands for, or -1.

    Only the layer nearest to a surface stands for it: a second one is wrong.
    """
    centres, heights = _centres(truth, cells, overhead), overhead.layers.heights
    return _judge(centres, cells, heights, truth.cell, truth.height, truth.space, truth.resolution)


def over_stairs(truth: Truth, cells: Array, overhead: Overhead) -> Array:
    """Which cells would lay a floor over stairs going down."""
    drop = truth.extras.get("drop", np.zeros((1, 1)))
    centres = _centres(truth, cells, overhead)
    columns = np.ravel_multi_index(tuple((centres.T[1::-1] / truth.resolution).astype(int)), drop.shape, mode="clip")
    return (drop.take(columns) > 0) & (np.abs(centres[:, 2] - truth.floor_height) < TOLERANCE)


def _centres(truth: Truth, cells: Array, overhead: Overhead) -> Array:
    """In the truth's grid."""
    centres = np.c_[(cells[:, :0:-1] + 0.5) * VOXEL, overhead.layers.heights[cells[:, 0]]]
    return moved(np.linalg.inv(truth.camera_from_grid) @ overhead.camera_from_grid, centres)


@kernel
def _judge(
    centres: Array, cells: Array, heights: Array, true_cell: Array, true_height: Array, space: Array, size: float
) -> tuple[Array, Array]:
    rows, columns, levels = space.shape
    first, following = np.full((rows, columns), -1), np.empty(len(true_cell), np.intp)  # each column's true cells
    for index in range(len(true_cell)):
        following[index] = first[true_cell[index, 0], true_cell[index, 1]]
        first[true_cell[index, 0], true_cell[index, 1]] = index

    labels, matched = np.full(len(cells), IGNORED, np.int8), np.full(len(cells), -1)
    for i in range(len(cells)):
        column, row, z = centres[i, 0] / size, centres[i, 1] / size, centres[i, 2]
        if not (0 <= row < rows and 0 <= column < columns):
            continue
        if 0 <= z / size < levels and space[int(row), int(column), int(z / size)] != _NOT_JUDGED:
            labels[i] = 0
        index = first[int(row), int(column)]
        while index >= 0 and labels[i] != 1:
            offset = true_height[index] - z
            if abs(offset) <= TOLERANCE:
                labels[i] = np.argmin(np.abs(heights - heights[cells[i, 0]] - offset)) == cells[i, 0]
                matched[i] = index if labels[i] else -1
            index = following[index]
    return labels, matched
