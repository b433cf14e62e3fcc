"""Surfaces as RViz markers. Inferred parts are pale, and have a namespace of their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.files import Array
from support_surfaces.formats.colors import pale, surface_colors
from support_surfaces.formats.messages.geometry import Fields, pose_fields, xyz_fields
from support_surfaces.room.scene import Scene, State

CUBE, LINE_STRIP, LINE_LIST, TEXT, TRIANGLES = 1, 4, 5, 9, 11
WHITE = (1.0, 1.0, 1.0, 1.0)
_LIFT = 0.015  # clear of the measured points, which would speckle a face that lay among them


def marker(
    space: str, index: int, shape: int, pose: Fields, scale: Sequence[float], color: Sequence[float], **more: Any
) -> Fields:
    tint = dict(zip("rgba", map(float, color), strict=True))
    return {"ns": space, "id": index, "type": shape, "pose": pose, "scale": xyz_fields(scale), "color": tint, **more}


def rgba(color: Sequence[int], opacity: float = 1.0) -> tuple[float, ...]:
    return (*(channel / 255 for channel in color), opacity)


def points_at(corners: Array, height: float) -> list[Fields]:
    return [{"x": x, "y": y, "z": height} for x, y in corners.reshape(-1, 2).astype(float).tolist()]


def surface_markers(scene: Scene, frame_from_grid: Array) -> list[Fields]:
    pose, markers = pose_fields(frame_from_grid), []
    for index, (surface, color) in enumerate(zip(scene.surfaces, surface_colors(scene.surfaces), strict=True)):
        height, floor = surface.height + _LIFT, surface.kind == "floor"
        rows, columns = surface.cells
        seen = scene.state[surface.layer, rows, columns] == State.SEEN
        for space, part, shade in (("seen", seen, color), ("inferred", ~seen, pale(color))):
            if part.any():
                corners = points_at(_triangles(rows[part], columns[part]) * scene.resolution, height)
                markers.append(marker(space, index, TRIANGLES, pose, (1, 1, 1), rgba(shade, 0.85), points=corners))
        lines = points_at(edges(surface.outline), height)
        markers.append(marker("outline", index, LINE_LIST, pose, (0.012, 0, 0), WHITE, points=lines))
        if not floor:
            place = frame_from_grid.copy()
            place[:, 3] = frame_from_grid @ [*_front(scene, rows, columns), height + 0.1, 1]
            text = f"{surface.kind}\n{surface.height:.2f}m"
            markers.append(marker("height", index, TEXT, pose_fields(place), (0, 0, 0.08), WHITE, text=text))
    return markers


def edges(outline: Polygon) -> Array:
    rings = [np.array(ring.coords) for ring in (outline.exterior, *outline.interiors)]
    return np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings])


def _front(scene: Scene, rows: Array, columns: Array) -> Array:
    """The middle of a surface's near edge, where neither its clutter nor the shelf above hides a label."""
    centres = (np.column_stack([columns, rows]) + 0.5) * scene.resolution
    offsets = centres - scene.grid_from_camera[:2, 3]
    x, y = offsets.mean(axis=0)
    return centres[np.argmin(offsets @ (x, y) + 3 * np.abs(offsets @ (y, -x)))]


def _triangles(rows: Array, columns: Array) -> Array:
    """Two for each run of cells along a row, since a message costs Python a few microseconds a point."""
    breaks = np.flatnonzero((np.diff(columns) != 1) | (np.diff(rows) != 0))
    first, last = np.r_[0, breaks + 1], np.r_[breaks, len(rows) - 1]
    left, right, near, far = columns[first], columns[last] + 1, rows[first], rows[first] + 1
    return np.column_stack([left, near, right, near, right, far, left, near, right, far, left, far])
