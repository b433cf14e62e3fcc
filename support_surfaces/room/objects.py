"""What stands on what: clutter grouped into objects, each with a box and the surface that holds it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.cloud import cloud_of
from support_surfaces.room.poses import upright
from support_surfaces.room.surfaces import patch_index
from support_surfaces.room.volume import LEVELS, VOXEL, WALLS, level_mask, level_of

if TYPE_CHECKING:
    from support_surfaces.room.scene import Scene

_STRIDE = 2  # pixels between the points that are read
_FEWEST_POINTS = 6
_LARGEST_GAP = 0.2  # from a surface up to the lowest point seen of something that stands on it
_THINNEST = 0.02


@dataclass(frozen=True, eq=False)
class Thing:
    """An upright box round what was seen of an object. Objects within about 5 cm of each other are one."""

    pose: Array = field(repr=False)  # camera from the centre of its base; x is along its longer side
    size: Array
    surface: int  # the id of the surface that it stands on


def find_objects(scene: "Scene") -> list[Thing]:
    """By surface, and on each surface the one with the most points first."""
    patches = scene.patches
    if not patches:
        return []
    holders = patch_index(patches, scene.probability.shape)
    # Things stand at the very edge of a surface too, and hide it there.
    rim = np.ones((2 * round(VOXEL / scene.resolution) + 1,) * 2, np.uint8)
    holders = np.array([np.where(layer < 0, cv2.dilate(layer, rim), layer) for layer in holders])
    heights = np.array([patch.height for patch in patches])
    points, walls = cloud_of(scene.view, scene.grid_from_camera, _STRIDE), scene.volume.words[..., WALLS]
    holder, voxel = _holders(points, holders, heights, scene.resolution, walls)
    points, holder, voxel = (each.compress(holder >= 0, axis=0) for each in (points, holder, voxel))
    group = _groups(voxel, holder, *walls.shape)

    order = np.argsort(group, kind="stable")
    members = [each for each in np.split(order, np.cumsum(np.bincount(group))[:-1]) if len(each) >= _FEWEST_POINTS]
    things = []
    for each in sorted(members, key=lambda each: (holder[each[0]], -len(each))):
        patch, own = patches[holder[each[0]]], points[each]
        if own[:, 2].min() - patch.height < _LARGEST_GAP:
            centre, (length, width), degrees = cv2.minAreaRect(np.ascontiguousarray(own[:, :2]))
            base = upright((*centre, patch.height), np.radians(degrees + 90 * (width > length)))
            size = np.maximum([max(length, width), min(length, width), own[:, 2].max() - patch.height], _THINNEST)
            things.append(Thing(scene.camera_from_grid @ base, size, patch.id))
    return things


@kernel
def _holders(points: Array, holders: Array, heights: Array, resolution: float, walls: Array) -> tuple[Array, Array]:
    """The highest surface under each point, or -1 if the point is part of a surface or wall, and the point's voxel."""
    holder, voxel = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    for point in range(len(points)):
        x, y, z, flush = points[point, 0], points[point, 1], points[point, 2], 0.015 + 0.008 * points[point, 3]
        row, column, level = int(y / VOXEL), int(x / VOXEL), level_of(float(z))
        holder[point], voxel[point] = -1, (row * walls.shape[1] + column) * LEVELS + level
        if min(x, y, z) < 0 or row >= walls.shape[0] or column >= walls.shape[1] or level >= LEVELS - 1:
            continue
        if walls[row, column] & level_mask(level, level):
            continue
        for layer in range(len(holders)):
            surface = holders[layer, int(y / resolution), int(x / resolution)]
            if surface >= 0 and z > heights[surface] - 2 * flush:
                holder[point] = surface if z > heights[surface] + flush else -1
    return holder, voxel


@kernel
def _groups(voxel: Array, holder: Array, rows: int, columns: int) -> Array:
    """Numbers the points by flood fill through touching voxels over the same surface."""
    waiting = np.zeros(rows * columns * LEVELS, np.int16)
    for point in range(len(voxel)):
        waiting[voxel[point]] = holder[point] + 1
    group, stack, groups = np.empty(len(voxel), np.int64), np.empty(len(voxel) + 1, np.int64), 0
    for point in range(len(voxel)):
        surface = waiting[voxel[point]]
        if surface > 0:
            groups += 1
            waiting[voxel[point]], stack[0], pending = -groups, voxel[point], 1
            while pending:
                pending -= 1
                here = stack[pending]
                for step in range(27):
                    there = here + ((step // 9 - 1) * columns + step // 3 % 3 - 1) * LEVELS + step % 3 - 1
                    if 0 <= there < len(waiting) and waiting[there] == surface:
                        waiting[there], stack[pending] = -groups, there
                        pending += 1
        group[point] = -waiting[voxel[point]] - 1
    return group
