"""The ray template: which cells and blocks each cell reads.

A cell reads along eight rays, at 1, 2, 4, ... cells from itself. Each further tap reads a block twice as wide, so
that the rays leave no gaps. That makes the template a pyramid: at every level a block reads the ring of eight blocks
around it, and shares the result with all its cells.

Only listed cells exist. Tables have one row for each, after a row 0 that stands for every absent cell.
"""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel

RING, CENTRE, QUARTERS = 9, 4, 4


class Level(NamedTuple):
    ring: Array  # (blocks + 1, 9): the row of each neighbour, and in the centre the block's own
    parent: Array  # (blocks + 1,): the row of the block's parent in the next level
    children: Array  # (parents + 1, 4): the rows of each parent's quarters


def build_template(cells: Array, levels: int) -> list[Level]:
    """`cells` is (count, 3) int16: layer, row, column, none negative and none twice."""
    template = []
    for _ in range(levels):
        ring, parent, children, cells = _link(cells)
        template.append(Level(ring, parent, children))
    return template


@kernel
def extent(cells: Array) -> tuple[int, int, int]:
    layers = rows = columns = 0
    for i in range(len(cells)):
        layers, rows, columns = max(layers, cells[i, 0]), max(rows, cells[i, 1]), max(columns, cells[i, 2])
    return layers + 1, rows + 1, columns + 1


@kernel
def _link(cells: Array) -> tuple[Array, Array, Array, Array]:
    count = len(cells)
    layers, rows, columns = extent(cells)
    index = np.zeros((layers, rows + 2, columns + 2), np.int32)
    for i in range(count):
        index[cells[i, 0], cells[i, 1] + 1, cells[i, 2] + 1] = i + 1

    parent_index = np.zeros((layers, rows // 2 + 1, columns // 2 + 1), np.int32)
    ring = np.zeros((count + 1, RING), np.int32)
    parent = np.zeros(count + 1, np.int32)
    children = np.zeros((count + 1, QUARTERS), np.int32)
    blocks = np.empty((count, 3), np.int16)
    parents = 0
    for i in range(count):
        layer, row, column = np.uint16(cells[i, 0]), np.uint16(cells[i, 1]), np.uint16(cells[i, 2])
        for down in range(3):
            for across in range(3):
                ring[i + 1, 3 * down + across] = index[layer, row + down, column + across]
        if parent_index[layer, row >> 1, column >> 1] == 0:
            blocks[parents, 0], blocks[parents, 1], blocks[parents, 2] = layer, row >> 1, column >> 1
            parents += 1
            parent_index[layer, row >> 1, column >> 1] = parents
        parent[i + 1] = parent_index[layer, row >> 1, column >> 1]
        children[parent[i + 1], 2 * (row & 1) + (column & 1)] = i + 1
    return ring, parent, children[: parents + 1], blocks[:parents]
