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

(
    NO_READING,
    PAST,  # metres past the cell at which the ray through it ends
    ABOVE,  # and how far above the cell that is
    ENDS_LEVEL,
    ENDS_FLUSH,
    ENDS_ON_WALL,
    ENDS_ON_FLOOR,
    PASSES_UNDER,
    TOP_HERE,
    FLOOR_HERE,
    MORE_FREE_ABOVE,  # the volumetric difference
    AWAY,  # metres from the camera
    INSIDE,  # from the room's sides
    ROOM_BEHIND,  # and from the farthest thing on this bearing
) = range(MEASURES := 14)
# Channels that rise with a measure of the cell: which, where the channel is empty, and where it is full.
RAMPS = np.array(
    [
        (NO_READING, 0, 1),
        *((PAST, 0, metres) for metres in (0.12, 1, -0.15, -0.7, -2.5)),
        *((ABOVE, 0, metres) for metres in (0.1, 0.6, -0.1, -0.6)),
        *((measure, 0, 1) for measure in range(ENDS_LEVEL, MORE_FREE_ABOVE)),
        (MORE_FREE_ABOVE, 0, 4),
        (AWAY, 0, 8),
        (INSIDE, -0.4, 1.2),
        (ROOM_BEHIND, -0.2, 0.2),
        (ROOM_BEHIND, -0.9, 2.1),
    ],
    np.float32,
)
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
CHANNELS = len(RAMPS) + len(BANDS) + 6  # the last six are the same all over a layer
DUPLICATE = 0.2  # layers nearer than this compete for the same surfaces
COUPLINGS = 4
SETTLED = 0.85  # revisiting surer cells as well doubles the later rounds' time, for 0.001 of AP
_RUN = 192  # cells whose measures stay in the nearest cache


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
    return Stack(cells, evidence, coupling, SETTLED)


@kernel
def _evidence(
    cells: Array, camerawork: Camerawork, tops: Tops, words: Array, bounds: Bounds, heights: Array, by_layer: Array
) -> Array:
    """Works on runs of one layer's cells, a channel at a time, which the compiler vectorises."""
    evidence, channels = np.empty((len(cells), CHANNELS), np.uint8), np.empty((CHANNELS, _RUN), np.uint8)
    measures, columns = np.empty((MEASURES, _RUN), np.float32), np.empty((volume.WORDS, _RUN), np.uint64)
    start = 0
    while start < len(cells):
        layer, end = cells[start, 0], start + 1
        while end < min(start + _RUN, len(cells)) and cells[end, 0] == layer:
            end += 1
        _measure(cells[start:end], heights[layer], camerawork, tops, words, bounds, measures, columns)
        for ramp in range(len(RAMPS)):
            values, out = measures[int(RAMPS[ramp, 0])], channels[ramp, : end - start]
            empty, slope = RAMPS[ramp, 1], np.float32(1) / (RAMPS[ramp, 2] - RAMPS[ramp, 1])
            for i in range(len(out)):
                out[i] = byte((values[i] - empty) * slope)
        level = level_of(heights[layer])
        for band in range(len(BANDS)):
            bits, out = columns[BANDS[band, 0]], channels[len(RAMPS) + band, : end - start]
            mask = level_mask(max(level + BANDS[band, 1], FLOOR_LEVEL + 2 if layer else 0), level + BANDS[band, 2])
            step = np.uint16(-(-255 // BANDS[band, 3]))
            for i in range(len(out)):
                out[i] = min(np.uint16(np.uint16(count_bits(bits[i] & mask)) * step), np.uint16(255))
        for shared in range(6):
            channels[CHANNELS - 6 + shared] = by_layer[layer, shared]
        for i in range(end - start):
            for channel in range(CHANNELS):
                evidence[np.uintp(start + i), channel] = channels[channel, i]
        start = end
    return evidence


@kernel
def _measure(
    cells: Array,
    height: float,
    camerawork: Camerawork,
    tops: Tops,
    words: Array,
    bounds: Bounds,
    measures: Array,
    columns: Array,
) -> None:
    """Fills in the cells' measures, and the words of their columns of voxels."""
    depth, m, eye, facing, labels, shift = camerawork
    top_count, top_height = tops
    low, high, reach = bounds
    z, level, zero, one = np.float32(height), level_of(height), np.float32(0), np.float32(1)
    right, bottom = np.float32(depth.shape[1] - 1), np.float32(depth.shape[0] - 1)
    over, under = level_mask(level + 1, level + 4), level_mask(level - 4, level - 1)
    on_floor = level_mask(FLOOR_LEVEL - 1, FLOOR_LEVEL + 1)
    for i in range(len(cells)):
        layer, row, column = np.uint16(cells[i, 0]), np.uint16(cells[i, 1]), np.uint16(cells[i, 2])
        x, y = np.float32((column + 0.5) * VOXEL), np.float32((row + 0.5) * VOXEL)
        across, down, distance = project(m, x, y, z)
        u, v = np.uint32(np.fmin(np.fmax(across, zero), right)), np.uint32(np.fmin(np.fmax(down, zero), bottom))

        reading = np.float32(depth[v, u] > 0)
        past, up = reading * (depth[v, u] - distance), reading * facing[block_at(facing, v, u, shift)]
        above, block = past * (z - eye[2]) / distance, block_at(labels, v, u, shift + 1)
        measures[NO_READING, i], measures[PAST, i], measures[ABOVE, i] = one - reading, past, above
        measures[ENDS_LEVEL, i], measures[ENDS_FLUSH, i] = up, max(up, 0) * (1 - abs(above) / 0.1)
        measures[ENDS_ON_WALL, i] = reading * labels[block[0], block[1], WALL]
        measures[ENDS_ON_FLOOR, i] = reading * labels[block[0], block[1], FLOOR]
        measures[PASSES_UNDER, i] = passes_under(depth, m, x, y, z)

        count = top_count[layer, row, column]
        measures[TOP_HERE, i] = count and 1 - abs(top_height[layer, row, column] / count - z) / (1.3 * LAYER_REACH)
        for word in range(volume.WORDS):
            columns[word, i] = words[row, column, word]
        measures[FLOOR_HERE, i] = words[row, column, volume.FACING_UP] & on_floor != 0
        free = words[row, column, volume.FREE]
        measures[MORE_FREE_ABOVE, i] = count_bits(free & over) - count_bits(free & under)

        x, y = x - eye[0], y - eye[1]
        away = np.sqrt(x * x + y * y)
        measures[AWAY, i], measures[ROOM_BEHIND, i] = away, reach[bearing(x, y)] - away
        measures[INSIDE, i] = min(min(x - low[0], high[0] - x), high[1] - y)
