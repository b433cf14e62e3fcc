"""The room as voxels: free, occupied or hidden. Each column of 64 voxels is one word, lowest voxel in bit 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.labels import WALL
from support_surfaces.room.points import LEVEL, Lattice
from support_surfaces.room.view import View

VOXEL = 0.05
LEVELS = 64
FLOOR_LEVEL = 4  # the floor runs through the middle of this level
FREE, OCCUPIED, IN_VIEW, FACING_UP, FACING_DOWN, WALLS, EDGES = range(7)
WORDS = 7


@dataclass(frozen=True)
class Volume:
    """Voxel (row, column, level) has its centre at ((column + 0.5) * VOXEL, (row + 0.5) * VOXEL,
    (level - FLOOR_LEVEL) * VOXEL) in the scene's grid frame. What is neither free nor occupied was not seen."""

    words: Array  # (rows, columns, WORDS) uint64

    @property
    def free(self) -> Array:
        """(rows, columns, LEVELS) bool: seen through, and holding no point."""
        return self._unpacked(FREE)

    @property
    def occupied(self) -> Array:
        return self._unpacked(OCCUPIED)

    @property
    def hidden(self) -> Array:
        """In view, but behind something or without a reading."""
        return self._unpacked(IN_VIEW) & ~self.free & ~self.occupied

    def _unpacked(self, word: int) -> Array:
        as_bytes = self.words[..., word, None].astype("<u8").view(np.uint8)
        return np.unpackbits(as_bytes, axis=2, bitorder="little").view(bool)


def carve(view: View, lattice: Lattice, labels: Array, camera_from_grid: Array, corner: Array, shape: Any) -> Volume:
    """`lattice` is in the level frame, in which the grid starts at `corner`."""
    words = np.zeros((*shape, WORDS), np.uint64)
    _mark_points(words, lattice.points, lattice.normals[2], lattice.area, lattice.edges, labels, corner)
    _mark_rays(words, view.depth, view.pixel_from(camera_from_grid))
    return Volume(words)


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def level_of(height: float) -> int:
    return int(np.floor(height / VOXEL + FLOOR_LEVEL + 0.5))


@kernel
def level_mask(first: int, last: int) -> np.uint64:
    """The bits of levels `first` to `last`, as far as they exist."""
    first, last = max(first, 0), min(last, LEVELS - 1)
    if last < first:
        return np.uint64(0)
    return (~np.uint64(0) >> np.uint64(LEVELS - 1 - last + first)) << np.uint64(first)


@kernel
def headroom(free: np.uint64, height: float) -> float:
    """Metres from a surface to the first voxel above it that was not seen free."""
    first = level_of(height + 0.02) + 1  # the first clear of the surface's own points
    level = max(first, 0)
    while level < LEVELS and free >> np.uint64(level) & np.uint64(1):
        level += 1
    return (level - FLOOR_LEVEL - 0.5) * VOXEL - height if level > max(first, 0) else 0.0


@kernel
def depth_noise(depth: np.float32) -> np.float32:
    """Two readings this far apart along a ray may be of the same point."""
    return np.float32(0.04) + np.float32(0.004) * depth * depth


@kernel
def _mark_points(
    words: Array, points: Array, facing: Array, area: Array, edges: Array, labels: Array, corner: Array
) -> None:
    per_metre = np.float32(1 / VOXEL)
    left, near, bottom = (
        np.float32(corner[0]),
        np.float32(corner[1]),
        np.float32(corner[2] - (FLOOR_LEVEL + 0.5) * VOXEL),
    )
    for row in range(min(area.shape[0], 2 * labels.shape[0])):
        for column in range(min(area.shape[1], 2 * labels.shape[1])):
            x, y = (points[0, row, column] - left) * per_metre, (points[1, row, column] - near) * per_metre
            z = (points[2, row, column] - bottom) * per_metre
            if area[row, column] > 0 and 0 <= x < words.shape[1] and 0 <= y < words.shape[0] and 0 <= z < LEVELS:
                level, word = np.uint64(z), words[np.uint32(y), np.uint32(x)]
                word[OCCUPIED] |= np.uint64(1) << level
                word[FACING_UP] |= np.uint64(facing[row, column] > LEVEL) << level
                word[FACING_DOWN] |= np.uint64(facing[row, column] < -LEVEL) << level
                word[WALLS] |= np.uint64(labels[row >> 1, column >> 1, WALL] > 0.5) << level
                word[EDGES] |= np.uint64((edges[0, row, column] | edges[1, row, column]) != 0) << level


@kernel
def _mark_rays(words: Array, depth: Array, pixel_from_grid: Array) -> None:
    height, width = depth.shape
    pixels, m = depth.ravel(), pixel_from_grid
    du, dv, dz = m[0, 2] * np.float32(VOXEL), m[1, 2] * np.float32(VOXEL), m[2, 2] * np.float32(VOXEL)
    right, bottom = np.float32(width - 0.01), np.float32(height - 0.01)
    index, ends = np.empty(LEVELS, np.uint32), np.zeros(LEVELS, np.float32)
    passed, met = np.empty(LEVELS, np.uint8), np.empty(LEVELS, np.uint8)
    passed_by_eights, met_by_eights = passed.view(np.uint64), met.view(np.uint64)
    for row in range(words.shape[0]):
        for column in range(words.shape[1]):
            x, y, low = (column + 0.5) * VOXEL, (row + 0.5) * VOXEL, -FLOOR_LEVEL * VOXEL
            u = np.float32(m[0, 0] * x + m[0, 1] * y + m[0, 2] * low + m[0, 3])
            v = np.float32(m[1, 0] * x + m[1, 1] * y + m[1, 2] * low + m[1, 3])
            z = np.float32(m[2, 0] * x + m[2, 1] * y + m[2, 2] * low + m[2, 3])
            first, last = np.float32(0), np.float32(LEVELS - 1)
            # A column enters and leaves the view once: clip it to each side of the image.
            for start, rate in ((u, du), (right * z - u, right * dz - du), (v, dv), (bottom * z - v, bottom * dz - dv)):
                if rate > 0:
                    first = max(first, -start / rate)
                elif rate < 0:
                    last = min(last, -start / rate)
                elif start < 0:
                    last = np.float32(-1)
            if last < first:
                continue
            for level in range(LEVELS):
                step = np.float32(np.int32(level))
                scale = np.float32(1) / max(z + step * dz, np.float32(1e-3))
                across = np.int32(min(max((u + step * du) * scale, np.float32(0)), right))
                down = np.int32(min(max((v + step * dv) * scale, np.float32(0)), bottom))
                index[level] = np.int32(down * np.int32(width)) + across
            lowest, highest = int(np.ceil(first)), int(last)
            for level in range(np.uint64(lowest), np.uint64(highest + 1)):
                ends[level] = pixels[index[level]]
            for level in range(LEVELS):
                measured, distance = ends[level], z + np.float32(np.int32(level)) * dz
                passed[level] = measured > distance + depth_noise(distance)
                met[level] = (abs(measured - distance) < np.float32(VOXEL / 2)) & (measured > 0)
            in_view = level_mask(lowest, highest)
            words[row, column, OCCUPIED] |= _as_bits(met_by_eights) & in_view
            words[row, column, FREE] = _as_bits(passed_by_eights) & in_view & ~words[row, column, OCCUPIED]
            words[row, column, IN_VIEW] = in_view


@inlined
def _as_bits(eights: Array) -> np.uint64:
    """64 bytes of 0 or 1, read eight at a time, as one word. The product gathers eight of them into its top byte."""
    word = np.uint64(0)
    for place in range(8):
        word |= (eights[place] * np.uint64(0x0102040810204080)) >> np.uint64(56) << np.uint64(8 * place)
    return word
