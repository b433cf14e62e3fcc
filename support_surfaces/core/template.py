"""The ray template: which cells and blocks each cell reads.

A cell reads along eight rays, at 1, 2, 4, ... cells from itself. Each further tap reads a block twice as wide, so
that the rays leave no gaps. That makes the template a pyramid: at every level a block reads the ring of eight blocks
around it, and shares the result with all its cells.

Only listed cells exist. Tables have one row for each, after a row 0 that stands for every absent cell.
"""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel

RING, QUARTERS = 9, 4


class Level(NamedTuple):
    ring: Array  # (blocks + 1, 9): the row of each neighbour, and in the centre the block's own
    parent: Array  # (blocks + 1,): the row of the block's parent in the next level
    children: Array  # (parents + 1, 4): the rows of each parent's quarters


def build_template(cells: Array, levels: int) -> list[Level]:
    """`cells` is (count, 3) int16: layer, row, column, none negative and none twice."""
    template = []
    for _ in range(levels):
        ring, (parent, children, cells) = _rings(cells), _blocks(cells)
        template.append(Level(ring, parent, children))
    return template


def coarsened(cells: Array, evidence: Array) -> tuple[Array, Array, Array]:
    """The blocks of 2x2 that hold the cells, the mean evidence of each, and each cell's place among them."""
    parent, children, blocks = _blocks(cells)
    return blocks, _mean_of_quarters(evidence, children), parent[1:] - 1


@kernel
def extent(cells: Array) -> tuple[int, int, int]:
    layers = rows = columns = np.int16(0)
    flat = cells.ravel()
    for i in range(len(cells)):
        layers, rows, columns = max(layers, flat[3 * i]), max(rows, flat[3 * i + 1]), max(columns, flat[3 * i + 2])
    return int(layers) + 1, int(rows) + 1, int(columns) + 1


@inlined
def padded_place(cells: Array, i: int, rows: int, columns: int) -> int:
    """Where a cell lies in a flattened stack that has a border of one cell around each layer."""
    return (cells[i, 0] * (rows + 2) + cells[i, 1] + 1) * (columns + 2) + cells[i, 2] + 1


@kernel
def _rings(cells: Array) -> Array:
    count = len(cells)
    layers, rows, columns = extent(cells)
    index, width = np.zeros(layers * (rows + 2) * (columns + 2), np.int32), columns + 2
    for i in range(count):
        index[np.uintp(padded_place(cells, i, rows, columns))] = i + 1

    ring = np.empty((count + 1, RING), np.int32)
    ring[0] = 0
    for i in range(count):
        place = padded_place(cells, i, rows, columns)
        for tap in range(RING):
            ring[np.uintp(i + 1), tap] = index[np.uintp(place + (tap // 3 - 1) * width + tap % 3 - 1)]
    return ring


@kernel
def _blocks(cells: Array) -> tuple[Array, Array, Array]:
    count = len(cells)
    layers, rows, columns = extent(cells)
    parent, parent_index = np.zeros(count + 1, np.int32), np.zeros((layers, rows // 2 + 1, columns // 2 + 1), np.int32)
    blocks, parents = np.empty((count, 3), np.int16), 0
    for i in range(count):
        at = np.uint16(cells[i, 0]), np.uint16(cells[i, 1] >> 1), np.uint16(cells[i, 2] >> 1)
        if parent_index[at] == 0:
            blocks[parents, 0], blocks[parents, 1], blocks[parents, 2] = at
            parents += 1
            parent_index[at] = parents
        parent[np.uintp(i + 1)] = parent_index[at]
    children = np.zeros((parents + 1, QUARTERS), np.int32)
    for i in range(count):
        children[np.uint32(parent[np.uintp(i + 1)]), np.uint8(2 * (cells[i, 1] & 1) + (cells[i, 2] & 1))] = i + 1
    return parent, children, blocks[:parents]


@kernel
def _mean_of_quarters(evidence: Array, children: Array) -> Array:
    """An absent quarter takes the place of one that is there."""
    means = np.empty((len(children) - 1, evidence.shape[1]), np.uint8)
    for block in range(len(means)):
        a, b, c, d = children[block + 1, 0], children[block + 1, 1], children[block + 1, 2], children[block + 1, 3]
        a, b, c, d = a or d or b or c, b or c or a or d, c or b or d or a, d or a or c or b
        a, b, c, d = np.uint32(a - 1), np.uint32(b - 1), np.uint32(c - 1), np.uint32(d - 1)
        for channel in range(evidence.shape[1]):
            upper = np.uint16(evidence[a, channel]) + np.uint16(evidence[b, channel])
            means[block, channel] = (upper + np.uint16(evidence[c, channel]) + np.uint16(evidence[d, channel])) >> 2
    return means
