"""The closed unit meshes that everything in a room is made of.

Each spans -0.5 to 0.5 in x and y and 0 to 1 in z, and its triangles face outwards.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from support_surfaces.core.files import Array


class Shape(IntEnum):
    BOX = 0
    ROD = 1
    CYLINDER = 2
    DISC = 3
    ROUNDED = 4
    HEXAGON = 5
    CONE = 6
    BOWL = 7
    BOTTLE = 8
    BALL = 9
    CUSHION = 10
    HEAP = 11
    RUMPLE = 12
    COVER = 13


def _ring(corners: int, squareness: float = 1.0) -> Array:
    angle = np.arange(corners) * 2 * np.pi / corners
    circle = np.c_[np.cos(angle), np.sin(angle)].round(9)
    return np.asarray(np.sign(circle) * np.abs(circle) ** (1 / squareness) / 2)


@cache
def outline(shape: Shape) -> Array:
    """The shape from above, anticlockwise."""
    if shape == Shape.BOX:
        return np.array([[0.5, -0.5], [0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]])
    if shape in (Shape.ROUNDED, Shape.CUSHION, Shape.COVER):
        return _ring(40 if shape == Shape.COVER else 24, 3.0 if shape == Shape.CUSHION else 7.0)
    return _ring({Shape.ROD: 6, Shape.HEXAGON: 6, Shape.DISC: 40}.get(shape, 14))


def _dome(rings: int) -> list[tuple[float, float]]:
    return [(float(np.cos(angle)), float(np.sin(angle))) for angle in np.linspace(0, 1.4, rings)]


# (radius, height) from the bottom up; shapes that are not listed have straight sides.
_PROFILES: dict[Shape, Sequence[tuple[float, float]]] = {
    Shape.CONE: [(1, 0), (0.55, 1)],
    Shape.BOWL: [(0.45, 0), (0.85, 0.45), (1, 1), (0.94, 1), (0.78, 0.5), (0.4, 0.15)],
    Shape.BOTTLE: [(1, 0), (1, 0.58), (0.38, 0.78), (0.36, 1)],
    Shape.BALL: [(0.3, 0), (0.72, 0.15), (0.96, 0.37), (0.96, 0.63), (0.72, 0.85), (0.3, 1)],
    Shape.CUSHION: [(0.8, 0), (0.96, 0.15), (1, 0.5), (0.96, 0.85), (0.8, 1)],
    Shape.HEAP: _dome(6),
    Shape.RUMPLE: _dome(7),
    Shape.COVER: [(1, 0), (1, 0.7), (0.98, 0.92), *((radius, 1.0) for radius in np.linspace(0.94, 0.08, 9))],
}
_LUMPINESS = {Shape.HEAP: 0.1, Shape.RUMPLE: 0.2, Shape.COVER: 0.04}


@cache
def mesh(shape: Shape) -> tuple[Array, Array]:
    """Vertices and triangles: the outline swept along the profile, and closed at both ends."""
    ring, profile = outline(shape), _PROFILES.get(shape, [(1, 0), (1, 1)])
    corners = len(ring)
    rings = [np.c_[ring * radius, np.full(corners, height)] for radius, height in profile]
    vertices = np.vstack([*rings, [0, 0, profile[0][1]], [0, 0, profile[-1][1]]])
    rng = np.random.default_rng(shape)
    folds = np.sin(vertices[:, :2] @ rng.normal(0, 11, (2, 8)) + rng.uniform(0, 6.3, 8)).sum(1) / 2
    vertices[:, 2] *= 1 + _LUMPINESS.get(shape, 0) * folds

    here = np.arange(corners)
    after = (here + 1) % corners
    band = np.vstack([np.c_[here, after, after + corners], np.c_[here, after + corners, here + corners]])
    last = corners * (len(profile) - 1)
    bottom = np.c_[after, here, np.full(corners, len(vertices) - 2)]
    top = np.c_[here + last, after + last, np.full(corners, len(vertices) - 1)]
    return vertices, np.vstack([*(band + start for start in range(0, last, corners)), bottom, top])
