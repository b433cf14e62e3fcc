"""Checks a box against a room's exact geometry. Its pose is that of the centre of its base, with z up its height."""

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.files import Array
from support_surfaces.training.rendering.piece import Triple
from support_surfaces.training.rendering.room import Room, Support
from support_surfaces.training.rendering.shapes import Shape, outline


def support_under(room: Room, world_from_base: Array, size: Triple, tolerance: float = 0.03) -> Support | None:
    """The surface that holds the whole footprint, within `tolerance` of the base's height."""
    footprint = Polygon(outline(Shape.BOX) * size[:2] @ world_from_base[:2, :2].T + world_from_base[:2, 3])
    near = (each for each in room.supports if abs(each.height - world_from_base[2, 3]) <= tolerance)
    return next((each for each in near if each.outline.contains(footprint)), None)


def collides(room: Room, world_from_base: Array, size: Triple, clearance: float = 0.01) -> bool:
    """Whether anything solid is in the box. Its lowest `clearance` metres, which touch the support, are left out."""
    half = np.array([size[0], size[1], size[2] - clearance]) / 2
    vertices = (room.mesh.vertices - world_from_base[:3, 3]) @ world_from_base[:3, :3] - (0, 0, clearance + half[2])
    triangles = vertices[room.mesh.triangles]
    low, high = triangles.min(1), triangles.max(1)
    in_column = (low[:, :2] < half[:2]).all(1) & (high[:, :2] > -half[:2]).all(1) & (high[:, 2] > -half[2])
    return _cuts(triangles[in_column & (low[:, 2] < half[2])], half) or _encloses_origin(triangles[in_column])


def _cuts(triangles: Array, half: Array) -> bool:
    """The separating-axis test, for triangles whose bounds already overlap the box."""
    sides = np.roll(triangles, 1, axis=1) - triangles
    normals = np.cross(sides[:, :1], sides[:, 1:2])
    axes = np.concatenate([normals, *(np.cross(sides, axis) for axis in np.eye(3))], axis=1)
    spans, reach = axes @ triangles.transpose(0, 2, 1), np.abs(axes) @ half
    return bool(((spans.min(2) <= reach) & (spans.max(2) >= -reach)).all(1).any())


def _encloses_origin(triangles: Array) -> bool:
    """A ray going up from inside a solid leaves more solids than it enters."""
    x, y, z = (triangles + np.array([1.3e-6, 0.7e-6, 0])).T  # off any shared edge
    weights = np.roll(x, -1, 0) * np.roll(y, 1, 0) - np.roll(y, -1, 0) * np.roll(x, 1, 0)
    facing = np.sign(weights.sum(0))
    crossed = (weights * facing > 0).all(0) & ((weights * z).sum(0) * facing > 0)
    return bool(facing[crossed].sum() > 0)
