"""Connected regions of a stack of layers."""

from typing import NamedTuple

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel


class Regions(NamedTuple):
    number: Array  # (layers, rows, columns) int32: of each cell's region, from 1, or 0
    boxes: Array  # (regions + 1, 6): layer, first row, first column, rows, columns, cells; row 0 is unused


def find_regions(mask: Array) -> Regions:
    """Cells are connected through their sides, within a layer."""
    layers, rows, columns = mask.shape
    stacked = np.zeros((layers, rows + 1, columns), np.uint8)  # an empty row keeps the layers apart
    stacked[:, :rows] = mask
    count, labels = cv2.connectedComponents(stacked.reshape(-1, columns), connectivity=4)
    index = np.ascontiguousarray(labels.reshape(stacked.shape)[:, :rows])
    return Regions(index, _boxes(index, count))


def window(box: Array) -> tuple[int, slice, slice]:
    layer, top, left, rows, columns, _ = box.tolist()
    return layer, slice(top, top + rows), slice(left, left + columns)


@kernel
def _boxes(index: Array, count: int) -> Array:
    boxes = np.zeros((count, 6), np.int32)
    for layer in range(index.shape[0]):
        for row in range(index.shape[1]):
            for column in range(index.shape[2]):
                region = np.uint32(index[layer, row, column])
                if region:
                    if boxes[region, 5] == 0:
                        boxes[region, 0], boxes[region, 1], boxes[region, 2] = layer, row, column
                    boxes[region, 2] = min(boxes[region, 2], column)
                    boxes[region, 3], boxes[region, 4] = row + 1, max(boxes[region, 4], column + 1)
                    boxes[region, 5] += 1
    for box in range(count):
        boxes[box, 3] -= boxes[box, 1]
        boxes[box, 4] -= boxes[box, 2]
    return boxes


@kernel
def spread(cells: Array, values: Array, shape: tuple[int, int, int]) -> Array:
    """Listed cells' values as a full stack, with zero elsewhere."""
    stack = np.zeros(shape, np.float32)
    for i in range(len(cells)):
        stack[cells[i, 0], cells[i, 1], cells[i, 2]] = values[i]
    return stack
