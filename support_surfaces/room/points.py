"""Points, normals and edges on a lattice of pixel blocks."""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.view import WORKING_PIXELS, View

LEVEL = 0.85  # a normal whose upward part is above this faces up
BEARINGS = 256


class Lattice(NamedTuple):
    """All arrays end in (rows, columns). Where `area` is 0 there is no point."""

    points: Array  # (3, ...) metres from the camera
    normals: Array  # (3, ...) toward the camera's side of the surface
    area: Array  # square metres of surface that the block covers
    edges: Array  # (2, ...) int8, along columns and rows: the side, -1 or 1, on which depth jumps away
    stride: int  # pixels a block


class Blocks(NamedTuple):
    """Inverse depth, in which planes are linear and a triangulating sensor's noise is even."""

    inverse: Array
    stride: int


def pool_blocks(view: View) -> tuple[Blocks, Blocks]:
    """Fine blocks, about 160x120, and coarse ones twice as wide, whose normals are steadier."""
    inverse = _inverse(view.depth)
    fine = Blocks(_halve(inverse), 2) if inverse.size > WORKING_PIXELS // 2 else Blocks(inverse, 1)
    return fine, Blocks(_halve(fine.inverse), 2 * fine.stride)


def lattice_of(blocks: Blocks, view: View, frame_from_camera: Array) -> Lattice:
    camera, stride = view.camera, blocks.stride
    centre = (stride - 1) / 2
    lens = np.array([camera.fx, camera.fy, camera.cx - centre, camera.cy - centre], np.float32) / stride
    rotation = np.ascontiguousarray(frame_from_camera, np.float32)
    return Lattice(*_lattice(blocks.inverse, lens, rotation), stride)


@kernel
def _inverse(depth: Array) -> Array:
    inverse = np.empty_like(depth)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            inverse[row, column] = np.float32(1) / depth[row, column] if depth[row, column] > 0 else np.float32(0)
    return inverse


@inlined
def _jump(inverse: np.float32) -> np.float32:
    """The change between neighbours from which they are taken to lie on different things."""
    return np.float32(0.012) + np.float32(0.035) * inverse


@kernel
def _halve(inverse: Array) -> Array:
    """The mean of each 2x2 block, or its nearest point where it spans a jump or a hole."""
    rows, columns = inverse.shape[0] // 2, inverse.shape[1] // 2
    halved = np.empty((rows, columns), np.float32)
    for row in range(rows):
        upper, lower = inverse[2 * row], inverse[2 * row + 1]
        for column in range(columns):
            a, b, c, d = upper[2 * column], upper[2 * column + 1], lower[2 * column], lower[2 * column + 1]
            nearest, farthest = max(max(a, b), max(c, d)), min(min(a, b), min(c, d))
            smooth = (farthest > 0) & (nearest - farthest < _jump(nearest))
            halved[row, column] = (a + b + c + d) * np.float32(0.25) if smooth else nearest
    return halved


@inlined
def _slope(before: np.float32, here: np.float32, after: np.float32) -> tuple[np.float32, np.int8]:
    """The slope on this point's own surface, and the side on which that surface ends in a jump."""
    rise, onward = here - before, after - here
    broken = abs(onward - rise) > _jump(here)
    gentler = rise if abs(rise) < abs(onward) else onward
    slope = gentler if broken else (rise + onward) * np.float32(0.5)
    slope = slope if (before > 0) | (after > 0) else np.float32(0)
    side = np.int8(broken & (onward < -abs(rise))) - np.int8(broken & (rise > abs(onward)))
    return slope, np.int8(side)


@kernel
def _lattice(inverse: Array, lens: Array, rotation: Array) -> tuple[Array, Array, Array, Array]:
    rows, columns = inverse.shape
    points, normals = np.zeros((3, rows, columns), np.float32), np.zeros((3, rows, columns), np.float32)
    area, edges = np.zeros((rows, columns), np.float32), np.zeros((2, rows, columns), np.int8)
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    ray_x, nx, ny, nz, depth = np.zeros((5, columns), np.float32)
    for column in range(columns):
        ray_x[column] = (column - cx) / fx
    for row in range(1, rows - 1):
        ray_y = np.float32((row - cy) / fy)
        for left in range(columns - 2):
            column = left + 1
            here = inverse[row, column]
            across, side = _slope(inverse[row, left], here, inverse[row, left + 2])
            down, end = _slope(inverse[row - 1, column], here, inverse[row + 1, column])
            edges[0, row, column], edges[1, row, column] = side, end
            nx[column], ny[column] = across * fx, down * fy
        for left in range(columns - 2):
            column = left + 1
            here, x, y = inverse[row, column], nx[column], ny[column]
            z = here - x * ray_x[column] - y * ray_y
            length = np.sqrt(x * x + y * y + z * z)
            scale = np.float32(-1) / length if here > 0 else np.float32(0)
            nx[column], ny[column], nz[column] = x * scale, y * scale, z * scale
            distance = np.float32(1) / here if here > 0 else np.float32(0)
            depth[column] = distance
            area[row, column] = distance * distance / (fx * fy) * min(length * distance, np.float32(8))
        for axis in range(3):
            a, b, c = rotation[axis, 0], rotation[axis, 1], rotation[axis, 2]
            for column in range(columns):
                points[axis, row, column] = (a * ray_x[column] + b * ray_y + c) * depth[column]
                normals[axis, row, column] = a * nx[column] + b * ny[column] + c * nz[column]
    return points, normals, area, edges


@inlined
def bearing(x: float, y: float) -> int:
    """One of BEARINGS sectors around the camera. They need not be equal, which spares an arctangent."""
    along = x / (abs(x) + abs(y) + 1e-9)
    return int((1 + along if y >= 0 else 3 - along) * (BEARINGS / 4 - 1e-3))


class Bounds(NamedTuple):
    """How far the measured room goes, in the level frame, without its stray points."""

    low: Array  # (3,)
    high: Array  # (3,)
    reach: Array  # (BEARINGS,) the farthest point's distance from the camera, seen from above


def room_bounds(lattice: Lattice) -> Bounds:
    points = lattice.points.reshape(3, -1).compress(lattice.area.ravel() > 0, axis=1)
    strays = points.shape[1] // 300
    ordered = np.sort(points, axis=1)
    return Bounds(ordered[:, strays].copy(), ordered[:, -1 - strays].copy(), _reach(points))


@kernel
def _reach(points: Array) -> Array:
    reach = np.zeros(BEARINGS, np.float32)
    for i in range(points.shape[1]):
        x, y = points[0, i], points[1, i]
        sector = bearing(x, y)
        reach[sector] = max(reach[sector], np.sqrt(x * x + y * y))
    return reach
