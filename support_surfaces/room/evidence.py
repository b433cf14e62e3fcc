"""The overhead evidence: what each cell of each layer knows before context."""

import numpy as np

from support_surfaces.core.classifier import as_evidence
from support_surfaces.core.context import Stack
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.core.threads import by_layers
from support_surfaces.room import volume
from support_surfaces.room.labels import FLOOR, WALL, byte
from support_surfaces.room.overhead import Overhead
from support_surfaces.room.points import Bounds, bearing
from support_surfaces.room.sight import LAYER_REACH, Camerawork, Tops, block_at, passes_under, project
from support_surfaces.room.volume import FLOOR_LEVEL, VOXEL, count_bits, level_mask, level_of

_ALL = volume.LEVELS
# Counts of voxels in the cell's column: which word, from and to which level counted from the layer's, and how many
# voxels make full evidence. Bands that run downward stop short of the floor.
BANDS = np.array(
    [
        # Upward planar surfaces.
        (volume.FACING_UP, -1, 1, 1),
        (volume.FACING_UP, -4, -2, 1),
        (volume.FACING_UP, -_ALL, -5, 1),
        (volume.FACING_UP, 2, 4, 1),
        (volume.FACING_UP, 5, _ALL, 1),
        (volume.FACING_DOWN, -3, 0, 1),
        # Geometric labels and edges.
        (volume.WALLS, -_ALL, _ALL, 12),
        (volume.EDGES, -1, 1, 2),
        # Occupancy: here, the feet of things, tall things, aprons, then legs.
        (volume.OCCUPIED, 0, 0, 1),
        (volume.OCCUPIED, 1, 2, 2),
        (volume.OCCUPIED, 3, 6, 4),
        (volume.OCCUPIED, 7, 24, 10),
        (volume.OCCUPIED, -2, -1, 2),
        (volume.OCCUPIED, -6, -3, 4),
        (volume.OCCUPIED, -_ALL, -7, 5),
        (volume.FREE, 0, 0, 1),
        (volume.FREE, 1, 2, 2),
        (volume.FREE, 3, 6, 4),
        (volume.FREE, 7, 24, 18),
        (volume.FREE, -2, -1, 2),
        (volume.FREE, -6, -3, 4),
        (volume.FREE, -_ALL, -7, 8),
        (volume.IN_VIEW, 1, 16, 16),
        (volume.IN_VIEW, -12, -1, 12),
    ]
)
_SINGLE = 22
CHANNELS = _SINGLE + len(BANDS) + 6
DUPLICATE = 0.2  # layers nearer than this compete for the same surfaces
COUPLINGS = 4


def gather_evidence(overhead: Overhead, cells: Array) -> Stack:
    visible, layers, _, camerawork, tops, _, voxels = overhead
    heights = layers.heights
    floor_seen = np.full(len(heights), layers.floor_seen)
    drop = 0.5 + (camerawork.eye[2] - heights) / 3
    by_layer = as_evidence(
        np.array([heights / 2, heights == 0, layers.scores, layers.priors, drop, floor_seen]).T.copy()
    )
    given = camerawork, tops, voxels.words, visible.bounds, heights, by_layer
    evidence = by_layers(lambda some: _evidence(some, *given), cells)
    rise = (heights - heights[:, None]) * (heights > 0)  # the floor lies under everything, and says nothing
    far = np.abs(rise) >= DUPLICATE
    coupling = np.array([(rise > 0) & ~far, (rise < 0) & ~far, (rise > 0) & far, (rise < 0) & far], np.float32)
    return Stack(cells, evidence, coupling)


@kernel
def _evidence(
    cells: Array,
    camerawork: Camerawork,
    tops: Tops,
    words: Array,
    bounds: Bounds,
    heights: Array,
    by_layer: Array,
) -> Array:
    depth, m, eye, facing, labels, shift = camerawork
    top_count, top_height = tops
    low, high, reach = bounds
    masks, steps = np.empty((len(heights), len(BANDS)), np.uint64), np.empty(len(BANDS), np.int64)
    for band in range(len(BANDS)):
        steps[band] = -(-255 // BANDS[band, 3])
        for layer in range(len(heights)):
            level = level_of(heights[layer])
            first = max(level + BANDS[band, 1], FLOOR_LEVEL + 2 if layer else 0)
            masks[layer, band] = level_mask(first, level + BANDS[band, 2])
    over, under = np.empty((2, len(heights)), np.uint64)
    for layer in range(len(heights)):
        level = level_of(heights[layer])
        over[layer], under[layer] = level_mask(level + 1, level + 4), level_mask(level - 4, level - 1)
    on_floor = level_mask(FLOOR_LEVEL - 1, FLOOR_LEVEL + 1)

    evidence = np.zeros((len(cells), CHANNELS), np.uint8)
    for i in range(len(cells)):
        layer, row, column = np.uint16(cells[i, 0]), np.uint16(cells[i, 1]), np.uint16(cells[i, 2])
        x, y, z = np.float32((column + 0.5) * VOXEL), np.float32((row + 0.5) * VOXEL), np.float32(heights[layer])
        across, down, distance = project(m, x, y, z)
        u, v = np.uint32(min(max(across, 0), depth.shape[1] - 1)), np.uint32(min(max(down, 0), depth.shape[0] - 1))

        # Where the ray through the cell ends, and on what.
        if depth[v, u] <= 0:
            evidence[i, 0] = 255
        else:
            past = depth[v, u] - distance
            above = past * (z - eye[2]) / distance
            up = facing[block_at(facing, v, u, shift)]
            block = block_at(labels, v, u, shift + 1)
            evidence[i, 1], evidence[i, 2] = byte(past / 0.12), byte(past)
            evidence[i, 3], evidence[i, 4], evidence[i, 5] = byte(-past / 0.15), byte(-past / 0.7), byte(-past / 2.5)
            evidence[i, 6], evidence[i, 7] = byte(above / 0.1), byte(above / 0.6)
            evidence[i, 8], evidence[i, 9] = byte(-above / 0.1), byte(-above / 0.6)
            evidence[i, 10], evidence[i, 11] = byte(up), byte(max(up, 0) * (1 - abs(above) / 0.1))
            evidence[i, 12] = byte(labels[block[0], block[1], WALL])
            evidence[i, 13] = byte(labels[block[0], block[1], FLOOR])
        evidence[i, 14] = 255 * passes_under(depth, m, x, y, z)

        count = top_count[layer, row, column]
        if count:
            evidence[i, 15] = byte(1 - abs(top_height[layer, row, column] / count - z) / (1.3 * LAYER_REACH))
        evidence[i, 16] = 255 * (words[row, column, volume.FACING_UP] & on_floor != 0)

        # Volumetric difference: a top has more free space above it than below.
        free = words[row, column, volume.FREE]
        evidence[i, 17] = byte((count_bits(free & over[layer]) - count_bits(free & under[layer])) / 4)

        # Relative location: from the camera, from the farthest thing on this bearing, and from the room's sides.
        x, y = x - eye[0], y - eye[1]
        away = np.sqrt(x * x + y * y)
        room_behind = reach[bearing(x, y)] - away
        inside = min(min(x - low[0], high[0] - x), high[1] - y)
        evidence[i, 18], evidence[i, 19] = byte(away / 8), byte(0.25 + inside / 1.6)
        evidence[i, 20], evidence[i, 21] = byte(0.5 + room_behind / 0.4), byte(0.3 + room_behind / 3)

        for band in range(len(BANDS)):
            voxels = count_bits(words[row, column, BANDS[band, 0]] & masks[layer, band])
            evidence[i, _SINGLE + band] = min(voxels * steps[band], 255)
        for channel in range(6):
            evidence[i, CHANNELS - 6 + channel] = by_layer[layer, channel]
    return evidence
