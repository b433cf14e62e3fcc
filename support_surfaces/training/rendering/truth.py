"""The complete truth of a rendered view, worked out from the room's polygons."""

from collections.abc import Callable

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.camera import Camera
from support_surfaces.training.rendering import polygons
from support_surfaces.training.rendering.piece import Kind
from support_surfaces.training.rendering.room import FLOOR_ZONE, Room, Support

REACH_IN_CELLS = 200
_PAST_WALLS = 1.0
_TOLERANCE = 0.1  # of a height that counts as right
_SLACK = 0.15  # above and below a surface, where a layer is neither right nor wrong
_THINNEST_COVER = {Kind.BED: 0.06, Kind.SEAT: 0.025}  # a fold in the covers does not hide the bed
_HIDDEN, _SEEN_EMPTY = int(Space.HIDDEN), int(Space.SEEN_EMPTY)


def complete_truth(
    room: Room,
    camera: Camera,
    world_from_camera: Array,
    depth: Array,
    blocked: Callable[[Array, Array], Array],
    resolution: float,
) -> Truth:
    """`depth` is the exact depth where the sensor read any, else 0. `blocked(eye, points)` tests lines of sight.

    Walls end the truth: what lies behind one, as seen from the camera, is judged to hold no surface.
    """
    eye = world_from_camera[:3, 3]
    world_from_grid, shape = _grid(room, camera, world_from_camera, resolution)
    camera_from_grid = np.linalg.inv(world_from_camera) @ world_from_grid
    floor_height = -world_from_grid[2, 3]
    row, column = np.indices(shape[:2]).reshape(2, -1)
    centres = (np.c_[column, row] + 0.5) * resolution @ world_from_grid[:2, :2].T + world_from_grid[:2, 3]
    outside = polygons.behind(room.plan.wall_segments(), eye[:2].copy(), centres)
    (indoors,) = np.nonzero(~outside)
    index, surface = _covered(room.supports, centres[indoors])
    index = indoors[index]
    height = np.array([support.height for support in room.supports])[surface]
    kind = np.array([support.kind for support in room.supports], np.uint8)[surface]

    space = np.zeros(shape, np.uint8)
    _judge_space(space, camera.matrix @ camera_from_grid[:3] * [resolution, resolution, resolution, 1], depth)
    # Less slack over stairs going down, so that a floor which runs on over the first step is wrong.
    slack = np.where(height < 0, _TOLERANCE, _SLACK)
    for offset in np.linspace(-1, 1, int(2 * _SLACK / resolution) + 2):
        level = ((floor_height + height + offset * slack) / resolution).astype(int).clip(0, shape[2] - 1)
        space.reshape(-1, shape[2])[index, level] = Space.NOT_JUDGED

    points = np.c_[centres[index], height]
    x, y, z = camera.matrix @ ((points - eye) @ world_from_camera[:3, :3]).T
    with np.errstate(all="ignore"):
        u, v = np.rint(x / z), np.rint(y / z)
    listed = (z > 0) & (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height) & (height > -floor_height)
    index, surface, height, kind, points, u, v = (each[listed] for each in (index, surface, height, kind, points, u, v))
    points[:, 2] += np.array([_THINNEST_COVER.get(each, 0.012) for each in Kind])[kind]
    hidden = (depth[v.astype(int), u.astype(int)] == 0) | (height >= eye[2]) | blocked(eye, points)

    drop = polygons.inside(polygons.edges(room.drop), centres) & ~outside
    extras = {"kind": kind, "surface": surface.astype(np.int16)}
    extras |= {"outside": outside.reshape(shape[:2]), "drop": drop.reshape(shape[:2])}
    cell, grid_height = np.c_[row[index], column[index]].astype(np.int16), (height + floor_height).astype(np.float32)
    return Truth(
        cell, grid_height, hidden, height < FLOOR_ZONE, floor_height, space, camera_from_grid, resolution, extras
    )


def _grid(
    room: Room, camera: Camera, world_from_camera: Array, resolution: float
) -> tuple[Array, tuple[int, int, int]]:
    """A level grid round the view, whose rows run away from the camera."""
    rotation, eye = world_from_camera[:3, :3], world_from_camera[:3, 3]
    heading = rotation[:2, 2] if abs(rotation[2, 2]) < 0.95 else -rotation[:2, 1]
    x, y = heading / np.linalg.norm(heading)
    world_from_grid = np.eye(4)
    world_from_grid[:2, :2] = [[y, x], [-x, y]]

    u, v = np.meshgrid(np.linspace(-0.5, camera.width, 33), np.linspace(-0.5, camera.height, 33))
    rays = (
        np.c_[u.ravel(), v.ravel(), np.ones(u.size)]
        @ (world_from_grid[:3, :3].T @ rotation @ np.linalg.inv(camera.matrix)).T
    )
    # The floor lies in the middle of a level, as the first step down must not share one with it.
    bottom = -(round((0.45 if room.drop.is_empty else 1.5) / resolution) + 0.5) * resolution
    top, reach = room.plan.ceiling + 0.15, REACH_IN_CELLS * resolution
    rise = np.where(rays[:, 2] > 0, top - eye[2], eye[2] - bottom)
    length = np.minimum(rise / (np.abs(rays[:, 2]) + 1e-9), reach / (np.abs(rays[:, :2]).max(1) + 1e-9))
    ends = np.vstack([rays * length[:, None], np.zeros(3)])
    low, high = ends.min(0) - resolution, ends.max(0) + resolution
    low[:2], high[:2] = low[:2].clip(-0.7 * reach), np.minimum(high[:2], [0.7 * reach, reach])
    walls = (room.plan.wall_segments().reshape(-1, 2) - eye[:2]) @ world_from_grid[:2, :2]
    low[:2] = np.maximum(low[:2], walls.min(0) - _PAST_WALLS)
    high[:2] = np.minimum(high[:2], walls.max(0) + _PAST_WALLS)
    world_from_grid[:3, 3] = [*(eye[:2] + world_from_grid[:2, :2] @ low[:2]), bottom]
    columns, rows = np.ceil((high - low)[:2] / resolution).astype(int)
    return world_from_grid, (rows, columns, int((eye[2] + high[2] - bottom) / resolution) + 1)


def _covered(supports: list[Support], centres: Array) -> tuple[Array, Array]:
    """Pairs of a cell and a surface over it. Of two surfaces within the tolerance, a cell keeps the upper."""
    x, y = centres.T.copy()
    last = np.full(len(centres), np.inf)
    cells, surfaces = [], []
    for surface in sorted(range(len(supports)), key=lambda each: -supports[each].height):
        support = supports[surface]
        (left, near), (right, far) = support.edges.min((0, 1)), support.edges.max((0, 1))
        (boxed,) = np.nonzero((x >= left) & (x <= right) & (y >= near) & (y <= far))
        covered = boxed[polygons.inside(support.edges, centres[boxed]) & (last[boxed] > support.height + _TOLERANCE)]
        last[covered] = support.height
        cells.append(covered)
        surfaces.append(np.full(len(covered), surface))
    return np.concatenate(cells), np.concatenate(surfaces)


@kernel
def _judge_space(space: Array, pixel_from_voxel: Array, depth: Array) -> None:
    height, width = depth.shape
    to_u, to_v, to_z = pixel_from_voxel[0], pixel_from_voxel[1], pixel_from_voxel[2]
    for row in range(space.shape[0]):
        for column in range(space.shape[1]):
            x, y = column + 0.5, row + 0.5
            u0, v0 = to_u[0] * x + to_u[1] * y + to_u[3], to_v[0] * x + to_v[1] * y + to_v[3]
            z0 = to_z[0] * x + to_z[1] * y + to_z[3]
            du, dv, dz = to_u[2], to_v[2], to_z[2]
            for level in range(space.shape[2]):
                z = z0 + dz * (level + 0.5)
                u, v = u0 + du * (level + 0.5) + 0.5 * z, v0 + dv * (level + 0.5) + 0.5 * z
                if 0 < u < width * z and 0 < v < height * z:
                    reading = depth[min(int(v / z), height - 1), min(int(u / z), width - 1)]
                    space[row, column, level] = _SEEN_EMPTY if z < reading else _HIDDEN
