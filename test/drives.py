"""Scenes of the room of boxes from known poses, for the tests of what a robot asks."""

from functools import cache

import numpy as np
from boxroom import CAMERA, ROOM, depth_of, standing

from support_surfaces import Detector
from support_surfaces.formats.folder import write_pose
from support_surfaces.formats.images import write_image
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.room.poses import upright

FRONT = standing((0, 0.6, 1.45), pitch=28)
BEHIND = standing((0, 3.8, 1.6), yaw=-90, pitch=35)
AWAY = standing((0, 0.6, 1.45), yaw=-20, pitch=28)
WALK = [standing((0.06 * step - 0.3, 0.6, 1.45), yaw=95 - step, pitch=28) for step in range(12)]


@cache
def detector():
    return Detector()


def scene_of(pose, boxes=ROOM, depth=None, mask=None):
    return detector().detect(depth_of(pose, boxes) if depth is None else depth, CAMERA, up=pose[2, :3], mask=mask)


@cache
def walk():
    return [(scene_of(pose), pose) for pose in WALK]


def map_of(frames):
    room_map = RoomMap()
    for scene, pose in frames:
        room_map.add(scene, pose)
    return room_map


def table_of(surfaces):
    return max((each for each in surfaces if abs(each.height - 0.75) < 0.05), key=lambda each: each.area)


def shifted(pose, x, y=0.0, yaw=0.0):
    return upright((x, y, 0), yaw) @ pose


def pixel_of(pose, point):
    """Row and column."""
    u, v, z = CAMERA.matrix @ np.linalg.solve(pose, [*point, 1])[:3]
    return round(v / z), round(u / z)


def cell_of(grid, point):
    """Row and column in one of the map's grids."""
    return tuple(np.floor((np.array(point[:2]) - grid.origin) / grid.resolution).astype(int)[::-1])


def write_posed(folder, poses):
    CAMERA.to_yaml(folder / "camera.yaml")
    for index, pose in enumerate(poses):
        write_image(folder / "depth" / f"{index:02}.png", depth_of(pose))
        write_pose(folder / "pose" / f"{index:02}.txt", pose)
    return folder
