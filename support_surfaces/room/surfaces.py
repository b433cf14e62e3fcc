"""A scene's grids as a list of surfaces with outlines."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from shapely.geometry import MultiPolygon, Polygon

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.volume import VOXEL, headroom

KINDS = ("floor", "table", "seat", "bed", "shelf")
LEAST_HEADROOM = 0.1  # metres seen free above a cell that counts as free


class Patch(NamedTuple):
    """A surface as cells alone, which is much quicker to list than its outline."""

    id: int
    at: tuple[int, slice, slice]  # its window in the scene's grids
    mask: Array  # its cells within that window
    kind: int  # index into KINDS
    height: float


@dataclass(frozen=True, eq=False)
class Surface:
    """Lengths are metres, in the scene's grid frame."""

    id: int  # its place in the list, or after tracking its identity from frame to frame
    kind: str  # one of KINDS; "table" includes counters, desks and the tops of cabinets
    height: float  # above the floor
    outline: Polygon  # concave, with holes
    area: float
    seen_area: float  # the rest of `area` is inferred
    free_area: float  # the part of `seen_area` with LEAST_HEADROOM seen free above it
    confidence: float  # the mean probability of its cells
    headroom: float  # the median, over its seen cells, of the space seen free above them
    layer: int
    cells: tuple[Array, Array] = field(repr=False)  # rows and columns


def patch_index(patches: list[Patch], shape: tuple[int, ...]) -> Array:
    """For each cell of a scene's grids, its patch's place in the list, or -1."""
    index = np.full(shape, -1, np.int16)
    for place, patch in enumerate(patches):
        np.copyto(index[patch.at], place, where=patch.mask)
    return index


def outline_of(mask: Array, corner: tuple[float, float], resolution: float) -> Polygon:
    """The outline of one connected region, along the outer sides of its cells, with the steps smoothed away."""
    # On a lattice of half cells, each cell covers three points by three, so contours run along its sides.
    halves = np.zeros((2 * mask.shape[0] + 3, 2 * mask.shape[1] + 3), np.uint8)
    halves[2:-1:2, 2:-1:2] = mask
    contours, family = cv2.findContours(cv2.dilate(halves, None), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = []
    for index in np.argsort(family[0, :, 3] >= 0, kind="stable"):  # the shell first
        smooth = cv2.approxPolyDP(contours[index], 1.45, True)
        rings.append(((smooth if len(smooth) > 3 else contours[index])[:, 0] - 1) * (resolution / 2) + corner)
    outline = Polygon(rings[0], [ring for ring in rings[1:] if len(ring) > 2])
    if outline.is_valid:
        return outline
    mended = outline.buffer(0)
    return max(mended.geoms, key=lambda piece: piece.area) if isinstance(mended, MultiPolygon) else mended


@kernel
def headrooms(free: Array, rows: Array, columns: Array, resolution: float, height: float) -> Array:
    """For each cell, the space seen free above `height`. `free` holds a volume's columns of free voxels."""
    found = np.zeros(len(rows), np.float32)
    for i in range(len(rows)):
        row, column = int((rows[i] + 0.5) * resolution / VOXEL), int((columns[i] + 0.5) * resolution / VOXEL)
        if row < free.shape[0] and column < free.shape[1]:
            found[i] = headroom(free[row, column], height)
    return found
