"""Labels what is visible as floor, wall, ceiling or object."""

import numpy as np

from support_surfaces.core.classifier import Classifier, probabilities
from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.points import Bounds, Lattice, bearing

LABELS = ("floor", "wall", "ceiling", "object")
FLOOR, WALL, CEILING, OBJECT = range(4)
LABEL_CHANNELS = 16
_COLUMN = 0.2  # metres


def label_visible(lattice: Lattice, bounds: Bounds, turns: int, classifier: Classifier) -> Array:
    """Probabilities, (rows, columns, LABELS), for a lattice in the level frame."""
    logits = classifier.grid_logits(label_evidence(lattice, bounds), turns)
    return probabilities(logits).reshape(*lattice.area.shape, len(LABELS))


def label_evidence(lattice: Lattice, bounds: Bounds) -> Array:
    return _evidence(*lattice[:4], *bounds)


@inlined
def byte(value: float) -> np.uint8:
    """A value from 0 to 1 as evidence."""
    return np.uint8(min(max(np.int32(np.float32(value) * np.float32(255)), np.int32(0)), np.int32(255)))


@kernel
def _evidence(points: Array, normals: Array, area: Array, edges: Array, low: Array, high: Array, reach: Array) -> Array:
    rows, columns = area.shape
    tallest = np.full((64, 64), low[2], np.float32)  # seen from above, wrapping around
    for row in range(rows):
        for column in range(columns):
            if area[row, column] > 0:
                at = (
                    int(points[0, row, column] / _COLUMN + 4096) & 63,
                    int(points[1, row, column] / _COLUMN + 4096) & 63,
                )
                tallest[at] = max(tallest[at], points[2, row, column])

    evidence = np.zeros((rows, columns, LABEL_CHANNELS), np.uint8)
    for row in range(rows):
        for column in range(columns):
            if area[row, column] == 0:
                continue
            x, y, z = points[0, row, column], points[1, row, column], points[2, row, column]
            nx, ny, nz = normals[0, row, column], normals[1, row, column], normals[2, row, column]
            distance = np.sqrt(x * x + y * y)
            room_behind = reach[bearing(x, y)] - distance
            if abs(nx) > abs(ny):
                from_bound = x - low[0] if nx > 0 else high[0] - x
            else:
                from_bound = y - low[1] if ny > 0 else high[1] - y
            top = tallest[int(x / _COLUMN + 4096) & 63, int(y / _COLUMN + 4096) & 63]
            out = evidence[row, column]
            out[0], out[1], out[2], out[3] = 255, byte(nz), byte(-nz), byte(max(abs(nx), abs(ny)) * 3 - 2)
            out[4], out[5], out[6] = byte(0.5 + z / 4), byte((z - low[2]) / 0.3), byte((z - low[2]) / 2.5)
            out[7], out[8] = byte(high[2] - z), byte(distance / 8)
            out[9], out[10] = byte(from_bound / 0.3), byte(from_bound / 2)
            out[11], out[12] = byte(room_behind / 0.3), byte(room_behind / 2)
            out[13], out[14] = byte((top - low[2]) / 2.5), byte((high[2] - top) / 0.5)
            out[15] = 255 * ((edges[0, row, column] | edges[1, row, column]) != 0)
    return evidence
