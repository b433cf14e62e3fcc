"""Raised surfaces and clutter as boxes with lasting ids, for an arm's planning scene."""

from typing import Any, NamedTuple

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.files import Array
from support_surfaces.robot.layers import MapSurface
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.room.cloud import readings_at
from support_surfaces.room.poses import BOX_CORNERS, checked_pose, moved, upright
from support_surfaces.room.scene import Scene
from support_surfaces.room.volume import VOXEL

SLAB_THICKNESS = 0.04
MOST_OBJECTS = 500  # past this, those that were seen longest ago are dropped
_LATTICE = np.mgrid[-0.4:0.4:3j, -0.4:0.4:3j, -0.25:0.4:3j].reshape(3, -1).T  # in a box of unit size
_FOOTPRINT = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])


class Box(NamedTuple):
    pose: Array  # fixed frame from its centre
    size: Array

    def footprint(self) -> Polygon:
        return Polygon(moved(self.pose, _FOOTPRINT * self.size)[:, :2])

    def span(self) -> Array:
        return self.pose[2, 3] + np.array([-0.5, 0.5]) * self.size[2]


class Body(NamedTuple):
    id: str
    boxes: list[Box]


class PlanningScene:
    """Remembers the clutter that it has listed. A body drops out only when the camera sees that it is gone."""

    def __init__(self) -> None:
        self._objects: dict[int, Box] = {}
        self._last_id = 0

    def update(self, room_map: RoomMap, scene: Scene, pose: Any) -> list[Body]:
        """All the bodies that should now exist. `room_map` should hold this frame already."""
        pose = checked_pose(pose)
        self._update_objects(scene, pose)
        raised = [surface for surface in room_map.surfaces() if surface.kind != "floor"]
        bodies = [Body(f"surface_{surface.id}", _slab(surface)) for surface in raised]
        return bodies + [Body(f"object_{number}", [box]) for number, box in self._objects.items()]

    def _update_objects(self, scene: Scene, pose: Array) -> None:
        known = {number: (box, box.footprint()) for number, box in self._objects.items()}
        sights = {number: _sight(box, scene, pose) for number, box in self._objects.items()}
        found: dict[int, Box] = {}
        for thing in scene.objects:
            box = Box(pose @ thing.pose @ upright((0, 0, thing.size[2] / 2)), thing.size)
            footprint, (low, high) = box.footprint().buffer(VOXEL / 2), box.span()
            overlaps = {
                number: footprint.intersection(outline).area / footprint.union(outline).area
                for number, (other, outline) in known.items()
                if abs(other.span()[0] - low) < 0.1 and other.span()[0] < high and footprint.intersects(outline)
            }
            if overlaps:
                number = max(overlaps, key=overlaps.__getitem__)
                earlier = known.pop(number)[0]
                box = box if sights[number].whole else _joined(earlier, box)
            else:
                number = self._last_id = self._last_id + 1
            found[number] = box
        kept = {number: box for number, (box, _) in known.items() if not sights[number].gone}
        self._objects = dict(list((kept | found).items())[-MOST_OBJECTS:])


class _Sight(NamedTuple):
    whole: bool  # all of the box is in view, and none of it is masked or behind something else
    gone: bool


def _sight(box: Box, scene: Scene, pose: Array) -> _Sight:
    depth, m = scene.view.depth, scene.view.pixel_from(np.linalg.solve(pose, box.pose))
    points = np.ascontiguousarray(_LATTICE * box.size)
    measured, distance = readings_at(depth, m, points)
    whole = bool(((measured >= 0) & ((measured == 0) | (measured > distance - np.linalg.norm(box.size)))).all())
    # Rays through a flat thing's box end just past it, on the surface, so it is enough that they leave the box.
    eye = np.linalg.solve(box.pose, pose)[:3, 3]
    ends = eye + (points - eye) * (measured / np.maximum(distance, 1e-3))[:, None]
    outside = (np.abs(ends[:, :2]) > box.size[:2] / 2 + 0.03).any(axis=1) | (ends[:, 2] < 0.012 - box.size[2] / 2)
    return _Sight(whole, bool((outside & (measured > np.maximum(distance, 0))).all()))


def _joined(earlier: Box, later: Box) -> Box:
    """The box round both, along the axes of the earlier."""
    both = [moved(np.linalg.solve(earlier.pose, box.pose), BOX_CORNERS * box.size) for box in (earlier, later)]
    low, high = np.min(both, axis=(0, 1)), np.max(both, axis=(0, 1))
    return Box(earlier.pose @ upright((low + high) / 2), high - low)


def _slab(surface: MapSurface) -> list[Box]:
    """Boxes that cover the surface's cells exactly, holes left open, with their tops at its height."""
    boxes = []
    started: dict[tuple[int, ...], int] = {}  # the row at which each run of columns began
    for row, cells in enumerate(np.pad(surface.cells > 0, ((0, 1), (1, 1)))):
        runs = set(map(tuple, np.flatnonzero(cells[1:] != cells[:-1]).reshape(-1, 2).tolist()))
        for left, right in sorted(started.keys() - runs):
            first = started.pop((left, right))
            x, y = surface.origin + np.array([left + right, first + row]) * VOXEL / 2
            size = np.array([(right - left) * VOXEL, (row - first) * VOXEL, SLAB_THICKNESS])
            boxes.append(Box(upright((x, y, surface.height - SLAB_THICKNESS / 2)), size))
        started |= dict.fromkeys(runs - started.keys(), row)
    return boxes
