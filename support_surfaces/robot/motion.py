"""Whether the depth bears out the motion that the poses claim: cuts to another scene, and jumps in localisation."""

from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.cloud import cloud_of, reading_at
from support_surfaces.room.poses import are_close, upright
from support_surfaces.room.scene import Scene
from support_surfaces.room.view import View
from support_surfaces.room.volume import depth_noise

PATIENCE = 5  # frames that are held back before a jump is taken to last
_FEWEST_COMPARED = 30
_ONE_WAY = 0.4
_ANOTHER_SCENE = 0.75  # the share of points in conflict
_CLEARLY_BETTER = 0.12  # by this much less conflict
_ABSORBED = 0.12, np.radians(5)  # a shift and a turn so small that the map absorbs them


class Glimpse(NamedTuple):
    """Enough of a frame to compare the next one with."""

    points: Array  # in its optical frame
    view: View
    pose: Array

    @classmethod
    def of(cls, scene: Scene, pose: Array) -> "Glimpse":
        points = cloud_of(scene.view, np.eye(4), 10)
        # One floor looks like any other, from anywhere.
        raised = points[:, :3] @ scene.up + scene.camera_height > 0.1
        return cls(points[raised] if raised.sum() > 2 * _FEWEST_COMPARED else points, scene.view, pose)

    def conflict(self, other: "Glimpse", pose: Array | None = None) -> float:
        """Of the points that each view can check in the other, the share that it sees through; NaN if they are few.

        `pose` replaces the other's own.
        """
        other_from_own = np.linalg.solve(other.pose if pose is None else pose, self.pose)
        met, through = _compare(self.points, other.view.depth, other.view.pixel_from(other_from_own))
        more = _compare(other.points, self.view.depth, self.view.pixel_from(np.linalg.inv(other_from_own)))
        agreed = (met + more[0]) / 2  # a point that is met is met both ways
        # Someone who steps into view, or out of it, is seen through one way only.
        denied = 2 * min(through, more[1]) + _ONE_WAY * abs(through - more[1])
        return denied / (agreed + denied) if agreed + denied >= _FEWEST_COMPARED else np.nan

    def is_cut_from(self, earlier: "Glimpse") -> bool:
        return earlier.conflict(self) > _ANOTHER_SCENE


@kernel
def _compare(points: Array, depth: Array, m: Array) -> tuple[int, int]:
    met = through = 0
    for i in range(len(points)):
        measured, distance = reading_at(depth, m, float(points[i, 0]), float(points[i, 1]), float(points[i, 2]))
        slack = 0.03 + depth_noise(np.float32(distance))
        if measured > 0 and measured > distance + slack:
            through += 1
        elif measured > 0 and measured > distance - slack:
            met += 1
    return met, through


class Verdict(Enum):
    TRUSTED = auto()
    DOUBTED = auto()  # the pose jumped, and may yet jump back
    MOVED = auto()  # it has not: the earlier poses were the wrong ones


class JumpGuard:
    """Judges each pose against the last one that it trusted."""

    def __init__(self) -> None:
        self._trusted: Glimpse | None = None
        self._doubted: list[Glimpse] = []
        self._step = np.eye(4)  # the last motion, in the camera's own frame

    def judge(self, glimpse: Glimpse) -> Verdict:
        verdict, last = Verdict.TRUSTED, self._trusted
        if last is not None:
            # Frames that follow on from a doubted one are as doubtful, even once they share no view with `last`.
            follows = bool(self._doubted) and not self._jumped(self._doubted[-1], glimpse)
            if (follows and not last.conflict(glimpse) < 0.1) or self._jumped(last, glimpse):
                if len(self._doubted) < PATIENCE:
                    self._doubted.append(glimpse)
                    return Verdict.DOUBTED
                verdict = Verdict.MOVED
            self._step = np.eye(4) if self._doubted else np.linalg.solve(last.pose, glimpse.pose)
        self._trusted, self._doubted = glimpse, []
        return verdict

    def _jumped(self, earlier: Glimpse, later: Glimpse) -> bool:
        """Whether another pose explains the depth clearly better. What moves in the room counts against every pose."""
        if are_close(earlier.pose, later.pose, *_ABSORBED):
            return False
        claimed = earlier.conflict(later)
        if claimed < _CLEARLY_BETTER or claimed > _ANOTHER_SCENE:
            return claimed > _ANOTHER_SCENE
        expected = [earlier.pose, earlier.pose @ self._step]
        if np.isnan(claimed):  # the pose says that the views have nothing in common
            return any(earlier.conflict(later, pose) < 0.3 for pose in expected)
        turned = expected[1].copy()
        turned[:3, :3] = later.pose[:3, :3]
        least, pose = _best_pose(earlier, later, [*expected, turned, later.pose])
        return least < claimed - _CLEARLY_BETTER and not are_close(pose, later.pose, *_ABSORBED)


def _best_pose(earlier: Glimpse, later: Glimpse, starts: list[Array]) -> tuple[float, Array]:
    """A pattern search over the ways in which localisation errs: along the floor, and about up."""

    def best_of(poses: list[Array]) -> tuple[float, Array]:
        conflicts = np.fmin([earlier.conflict(later, pose) for pose in poses], 1)
        return float(conflicts.min()), poses[conflicts.argmin()]

    least, pose = best_of(starts)
    for scale in (1, 0.5, 0.25):
        nudged = [pose]
        for (x, y, turn), sign in product(((0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.07)), (scale, -scale)):
            nudged.append(upright((0, 0, 0), sign * turn) @ pose)
            nudged[-1][:3, 3] = pose[:3, 3] + (sign * x, sign * y, 0)
        least, pose = best_of(nudged)
    return least, pose
