"""A layered map of one storey, fused from posed frames."""

from collections import Counter
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.robot.fusion import RANGE, Evidence, fuse_columns, fuse_points
from support_surfaces.robot.layers import MapLayers, MapSurface, layers_of, regions_of, slots_in, surface_of
from support_surfaces.robot.motion import Glimpse, JumpGuard, Verdict
from support_surfaces.robot.tiles import Tiles
from support_surfaces.room.cloud import cloud_of
from support_surfaces.room.poses import checked_pose, moved, upright
from support_surfaces.room.scene import Scene
from support_surfaces.room.settings import Settings
from support_surfaces.room.volume import LEVELS, VOXEL

RECENT = 300  # after a lasting jump, what this many frames before it wrote is dropped
MOST_TILT = 20  # degrees between a scene's up and the fixed frame's z
HIGHEST_CAMERA = 25.0  # metres above the floor
_FLOOR_STEP = 0.04


class RoomMap:
    """In a fixed frame whose z is up. It is not thread-safe."""

    def __init__(self, frame_id: str = "") -> None:
        self.frame_id = frame_id
        self.last_id = 0  # of a surface
        self.reset()

    def reset(self) -> None:
        self.tiles = Tiles()
        self.frames = 0  # fused
        self.unposed = 0
        self.doubted = 0  # held back at a jump in localisation
        self.jumps = 0  # that lasted
        self.floor_height = 0.0
        self.level = 0.0  # the z that the voxels count from; it follows the floor in whole voxels
        self._floor_votes: Counter[int] = Counter()
        self._guard = JumpGuard()

    def add(self, scene: Scene, pose: Any, floor: float | None = None) -> bool:
        """Fuses a frame, and says whether it did. `pose` is fixed frame from optical frame, or None.

        `floor` is the fixed frame's z under the robot's wheels, where that is known. By default the frames vote on it.
        """
        if pose is None:
            self.unposed += 1
            return False
        pose = checked_pose(pose)
        if floor is not None and not 0 < pose[2, 3] - floor < HIGHEST_CAMERA:
            raise InputError(f"the floor, at z = {floor:g}, is not just below the camera, at z = {pose[2, 3]:g}")
        if not len(scene.heights):
            return False
        fixed_from_grid = pose @ scene.camera_from_grid
        if (tilt := np.degrees(np.arccos(min(fixed_from_grid[2, 2], 1)))) > MOST_TILT:
            raise InputError(f"the pose's z is {tilt:.0f} degrees from the scene's up; the fixed frame's z must be up")
        verdict = self._guard.judge(Glimpse.of(scene, pose))
        if verdict is Verdict.DOUBTED:
            self.doubted += 1
            return False

        rows, columns = np.array(scene.volume.words.shape[:2]) * VOXEL
        corners = moved(fixed_from_grid, np.array([[0, 0, 0], [columns, 0, 0], [0, rows, 0], [columns, rows, 0]]))
        bounds = np.clip([corners.min(axis=0), corners.max(axis=0)], pose[:3, 3] - RANGE, pose[:3, 3] + RANGE)
        if verdict is Verdict.MOVED:
            self.jumps += 1
            self.tiles.drop_since(self.frames - RECENT)
            self._floor_votes.clear()
        window = self.tiles.window(bounds[:, :2], self.frames)
        floor = self._follow_floor(scene, fixed_from_grid, floor)

        window_from_camera = upright((*-window.origin, -self.level)) @ pose
        camera_from_window = np.linalg.inv(window_from_camera)
        frame = Evidence(
            *(scene.probability, scene.state, scene.elevation, scene.kind, scene.heights, scene.resolution),
            words=scene.volume.words,
            depth=scene.view.depth,
            pixel_from_window=scene.view.pixel_from(camera_from_window),
            grid_from_window=scene.grid_from_camera @ camera_from_window,
            eye=window_from_camera[:3, 3].copy(),
            floor=floor - self.level,
            level=self.level,
        )
        fuse_columns(self.tiles.pool, window.places, frame)
        fuse_points(self.tiles.pool, window.places, cloud_of(scene.view, window_from_camera, 2), frame)
        self.frames += 1
        return True

    def _follow_floor(self, scene: Scene, fixed_from_grid: Array, known: float | None) -> float:
        """The frames vote on the floor's height, as one alone may take a table or a tread for it.

        Returns this frame's own floor where that agrees, since a floor is never quite level.
        """
        eye = scene.grid_from_camera[:3, 3]
        own = float(fixed_from_grid[2] @ (eye[0], eye[1], 0, 1))
        votes, step = self._floor_votes, round(own / _FLOOR_STEP)
        if not self.frames:
            self.floor_height = self.level = own if known is None else known
        elif not votes and not self.jumps:  # a map that was loaded
            votes[round(self.floor_height / _FLOOR_STEP)] = 20 * min(self.frames, 100)
        votes.update(dict.fromkeys((step - 1, step, step + 1), 20 if scene.floor_seen else 1))
        before = self.floor_height
        if known is not None:
            self.floor_height = known
        elif abs(own - before) < 1.5 * _FLOOR_STEP:
            self.floor_height += (own - before) * (0.1 if scene.floor_seen else 0)
        elif votes[step] > votes[round(before / _FLOOR_STEP)]:
            self.floor_height = own
        if abs(self.floor_height - before) >= 1.5 * _FLOOR_STEP:
            self.tiles.used["ground"] = 0  # it was judged at the wrong height
        if abs(self.floor_height - self.level) > 0.7 * VOXEL:
            self._shift_levels(round((self.floor_height - self.level) / VOXEL))
        return own if scene.floor_seen and abs(own - self.floor_height) < 0.08 else self.floor_height

    def _shift_levels(self, count: int) -> None:
        self.level += count * VOXEL
        shift = np.right_shift if count > 0 else np.left_shift
        for words in (self.tiles.used["occupied"], self.tiles.used["free"]):
            words[:] = shift(words, np.uint64(abs(count))) if abs(count) < LEVELS else 0

    def layers(self, around: Any = None, reach: float = RANGE) -> MapLayers:
        """The whole map, or at least what lies within `reach` of the point `around`."""
        window = self.tiles.window(square(around, reach))
        return layers_of(slots_in(self.tiles.pool, window), window, self.floor_height)

    def surfaces(self, threshold: float = Settings.threshold, min_area: float = Settings.min_area) -> list[MapSurface]:
        """Largest first. Each keeps the id that most of it had when it was last listed."""
        pool, window = self.tiles.pool, self.tiles.window()
        slots = slots_in(pool, window, threshold)
        surfaces: dict[int, MapSurface] = {}
        for members in regions_of(slots, min_area):
            at = tuple(index[members] for index in slots.at)
            ids, counts = np.unique(pool["id"][at], return_counts=True)
            number = next((each for each in ids[np.argsort(-counts)].tolist() if each and each not in surfaces), 0)
            if not number:
                number = self.last_id = self.last_id + 1
            pool["id"][at] = number
            surfaces[number] = surface_of(slots, members, number, pool["kind"][at], window, self.floor_height)
        return list(surfaces.values())


def square(around: Any, reach: float) -> Array | None:
    return None if around is None else np.asarray(around, float)[:2] + np.array([[-reach], [reach]])
