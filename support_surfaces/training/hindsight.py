"""Labels frames from the finished map: what one viewpoint hides, another has seen. Guesses are never labels."""

import shutil
from pathlib import Path

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.formats.folder import list_frames, write_pose
from support_surfaces.formats.images import write_image
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.robot.fusion import RANGE, SAME_SURFACE
from support_surfaces.robot.layers import slots_in
from support_surfaces.robot.room_map import RoomMap, square
from support_surfaces.robot.tiles import FLOOR
from support_surfaces.room.camera import Camera
from support_surfaces.room.cloud import reading_at, readings_at
from support_surfaces.room.poses import are_close, checked_pose, upright
from support_surfaces.room.view import View
from support_surfaces.room.volume import FLOOR_LEVEL, LEVELS, VOXEL, depth_noise, level_mask

_SURE = 0.7  # the belief from which a seen cell is a label
_SLACK = 2  # levels above and below a surface that are not judged
_LEAST_SHIFT, _LEAST_TURN = 0.05, np.radians(3)  # between frames that are both worth keeping
_HIDDEN, _SEEN_EMPTY = int(Space.HIDDEN), int(Space.SEEN_EMPTY)


class TrainingFolder:
    """A frame folder that takes depth and poses while the map grows, and its truth at the end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last: tuple[Camera, Array] | None = None

    def add(self, name: str, view: View, pose: Array) -> None:
        """Leaves out a frame from where the last one was taken, or through another lens."""
        if self._last:
            camera, last = self._last
            if camera != view.camera or are_close(last, pose, _LEAST_SHIFT, _LEAST_TURN):
                return
        else:
            view.camera.to_yaml(self.path / "camera.yaml")
        self._last = view.camera, pose
        write_image(self.path / "depth" / f"{name}.png", np.rint(view.depth.clip(0) * 1000).astype(np.uint16))
        write_pose(self.path / "pose" / f"{name}.txt", pose)

    def forget(self) -> None:
        """For when the poses so far turn out to be wrong."""
        if self._last:
            shutil.rmtree(self.path)
        self._last = None

    def label(self, room_map: RoomMap) -> int:
        frames = list_frames(self.path)
        for frame in frames:
            view = View(frame.depth() * np.float32(0.001), frame.camera)
            truth_from(room_map, view, checked_pose(frame.pose())).save(self.path / "truth" / f"{frame.name}.npz")
        return len(frames)


def truth_from(room_map: RoomMap, view: View, pose: Array) -> Truth:
    pool, window = room_map.tiles.pool, room_map.tiles.window(square(pose[:2, 3], RANGE))
    bottom = room_map.level - (FLOOR_LEVEL + 0.5) * VOXEL
    camera_from_grid = np.linalg.solve(pose, upright((*window.origin, bottom)))
    free, occupied, ground = (window.joined(pool[name][window.places]) for name in ("free", "occupied", "ground"))
    slots = slots_in(pool, window, 0.3)
    height, floor_height = slots.height - bottom, room_map.floor_height - bottom
    on_floor = np.abs(height - floor_height) < SAME_SURFACE

    # Space is known to hold no surface if some viewpoint saw it, and took nothing in or beside it for one.
    unjudged = np.zeros((*free.shape, LEVELS), np.uint8)
    for step in range(-_SLACK, _SLACK + 1):
        level = (np.floor(height / VOXEL).astype(int) + step).clip(0, LEVELS - 1)
        unjudged[slots.row[slots.seen], slots.column[slots.seen], level[slots.seen]] = 1
    unjudged = cv2.dilate(unjudged, np.ones((3, 3), np.uint8))
    unjudged[ground == FLOOR, : FLOOR_LEVEL + _SLACK + 1] = 1
    space = _judge(free, occupied, unjudged, view.depth, view.pixel_from(camera_from_grid))

    points = np.c_[(slots.column + 0.5) * VOXEL, (slots.row + 0.5) * VOXEL, height]
    measured, distance = readings_at(view.depth, view.pixel_from(camera_from_grid), points)
    past = np.where(measured >= 0, (measured - distance) / depth_noise(distance), np.inf)  # in units of noise
    # What this frame sees through stood elsewhere at the time.
    true = slots.seen & (slots.probability >= _SURE) & (past < 2)
    cell = np.c_[slots.row, slots.column][true].astype(np.int16)
    rows = height[true].astype(np.float32), past[true] < -1, on_floor[true]
    return Truth(cell, *rows, floor_height, space, camera_from_grid, VOXEL)


@kernel
def _judge(free: Array, occupied: Array, unjudged: Array, depth: Array, m: Array) -> Array:
    space = np.zeros_like(unjudged)
    for row in range(free.shape[0]):
        for column in range(free.shape[1]):
            empty, solid = free[row, column], occupied[row, column]
            for level in range(LEVELS if empty | solid else 0):
                # The side of something is no surface; its top may be one.
                side = solid & level_mask(level, level + 3) == level_mask(level, level + 3)
                if (side or empty & level_mask(level, level)) and not unjudged[row, column, level]:
                    x, y, z = (column + 0.5) * VOXEL, (row + 0.5) * VOXEL, (level + 0.5) * VOXEL
                    measured, distance = reading_at(depth, m, x, y, z)
                    if measured >= 0:
                        space[row, column, level] = _SEEN_EMPTY if measured > distance else _HIDDEN
    return space
