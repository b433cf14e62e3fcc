"""Quick questions about Shapely polygons, asked of many points at once."""

from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel


def pieces(geometry: Any) -> list[Any]:
    """The polygons in a polygon, multi-polygon or collection."""
    return [each for each in getattr(geometry, "geoms", [geometry]) if each.area > 0]


def edges(geometry: Any) -> Array:
    """(edges, 2 ends, xy) of every outline and hole."""
    rings = [np.array(ring.coords) for each in pieces(geometry) for ring in (each.exterior, *each.interiors)]
    return np.concatenate([np.empty((0, 2, 2)), *(np.stack([ring[:-1], ring[1:]], 1) for ring in rings)])


@kernel
def inside(edges: Array, points: Array) -> Array:
    """Whether each point is inside the rings that `edges` form."""
    result = np.zeros(len(points), np.bool_)
    for edge in edges:
        x0, y0, x1, y1 = edge[0, 0], edge[0, 1], edge[1, 0], edge[1, 1]
        for index in range(len(points)):
            x, y = points[index, 0], points[index, 1]
            if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                result[index] = not result[index]
    return result


@kernel
def behind(segments: Array, eye: Array, points: Array) -> Array:
    """Whether the line from `eye` to each point crosses a segment."""
    result = np.zeros(len(points), np.bool_)
    for segment in segments:
        x0, y0, x1, y1 = segment[0, 0] - eye[0], segment[0, 1] - eye[1], segment[1, 0] - eye[0], segment[1, 1] - eye[1]
        turn = x0 * y1 - y0 * x1
        for index in range(len(points)):
            x, y = points[index, 0] - eye[0], points[index, 1] - eye[1]
            first, second = x0 * y - y0 * x, x * y1 - y * x1
            if first * turn >= 0 and second * turn >= 0 and abs(first + second) > abs(turn) > 0:
                result[index] = True
    return result
