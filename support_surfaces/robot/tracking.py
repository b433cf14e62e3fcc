"""Gives surfaces an identity that lasts from frame to frame."""

from dataclasses import replace
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.robot.motion import Glimpse
from support_surfaces.robot.steadying import steadied
from support_surfaces.room.cloud import reading_at
from support_surfaces.room.poses import checked_pose, moved
from support_surfaces.room.scene import Scene
from support_surfaces.room.surfaces import KINDS, patch_index

MOST_TRACKS = 256  # past this, the one that was met longest ago is forgotten
_MARKS = 48  # points that stand for a track's area
_SAME_HEIGHT = 0.1
_MOST_MISSES = 30  # frames in which a surface should have shown, and did not
_TRACK = np.dtype(
    [
        ("marks", np.float64, (_MARKS, 3)),  # in the fixed frame
        ("votes", np.float64, (len(KINDS),)),
        ("standing", np.float64),  # its areas summed over time; 0 where there is no track
        ("id", np.int64),
        ("met", np.int64),
        ("misses", np.int64),
    ]
)


class Tracker:
    """Feed it one camera's scenes in order. Without poses, the camera is taken to stand still."""

    def __init__(self) -> None:
        self.cuts = 0
        self._frames = 0
        self._next_id = 0
        self.reset()

    def reset(self) -> None:
        """Forgets every surface. Their ids are never given out again."""
        self._tracks = np.zeros(MOST_TRACKS, _TRACK)
        self._last: tuple[Scene, Glimpse] | None = None
        self._posed = False

    def update(self, scene: Scene, pose: Any = None) -> Scene:
        """The scene with steadied grids and kinds, and lasting ids. `pose` is fixed frame from optical frame."""
        pose = None if pose is None else checked_pose(pose)
        if not len(scene.heights):
            return scene
        glimpse = Glimpse.of(scene, self._placed(pose))
        if self._last and glimpse.is_cut_from(self._last[1]):
            self.cuts += 1
            self.reset()
        self._posed |= pose is not None
        fixed_from_grid = glimpse.pose @ scene.camera_from_grid
        if self._last:
            last, earlier = self._last
            scene = steadied(scene, last, np.linalg.solve(earlier.pose @ last.camera_from_grid, fixed_from_grid))
        scene = self._identified(scene, fixed_from_grid)
        self._last = scene, glimpse
        return scene

    def _placed(self, pose: Array | None) -> Array:
        if self._last is None:
            return np.eye(4) if pose is None else pose
        scene, earlier = self._last
        if pose is not None and not self._posed:  # the first pose: what is known moves into its frame
            marks = self._tracks["marks"]
            marks[:] = moved(pose @ np.linalg.inv(earlier.pose), marks)
            self._last = scene, earlier._replace(pose=pose)
        return earlier.pose if pose is None else pose

    def _identified(self, scene: Scene, fixed_from_grid: Array) -> Scene:
        tracks, patches = self._tracks, scene.patches
        self._frames += 1
        index, heights = patch_index(patches, scene.probability.shape), np.array([each.height for each in patches])
        live = np.argsort(-tracks["standing"])[: np.count_nonzero(tracks["standing"])]
        view = scene.view.depth, scene.view.pixel_from(scene.camera_from_grid)
        marks = moved(np.linalg.inv(fixed_from_grid), tracks["marks"][live])
        owners, in_view = _match(marks, index, heights, scene.resolution, *view)
        tracks["misses"][live] += in_view.sum(axis=1) > _MARKS // 2

        kind, identified = scene.kind.copy(), []
        tracks["met"][live[owners[owners >= 0]]] = self._frames
        for patch, owner in zip(patches, owners.tolist(), strict=True):
            track = tracks[live[owner] if owner >= 0 else self._started()]
            kept = ~in_view[owner] if owner >= 0 else np.zeros(_MARKS, bool)
            corner = patch.at[2].start * scene.resolution, patch.at[1].start * scene.resolution, patch.height
            area = _mark(track["marks"], kept, patch.mask, corner, scene.resolution, fixed_from_grid)
            votes = track["votes"]
            votes *= 0.95
            if patch.at[0]:  # a raised cell that only steadying made part of a surface has no kind of its own
                votes[patch.kind] += area
                votes[0] = -1
                patch = patch._replace(kind=int(votes.argmax()))
                np.copyto(kind[patch.at], patch.kind, where=patch.mask)
            track["standing"], track["misses"] = track["standing"] + area, 0
            identified.append(patch._replace(id=int(track["id"])))
        tracks["standing"][tracks["misses"] > _MOST_MISSES] = 0
        scene = replace(scene, kind=kind, ids=tuple(patch.id for patch in identified))
        vars(scene)["patches"] = identified  # spares finding the same regions again
        return scene

    def _started(self) -> int:
        tracks = self._tracks
        place = int(np.where(tracks["standing"] > 0, tracks["met"], -1).argmin())
        tracks[place] = (0, 0, 0, self._next_id, self._frames, 0)
        self._next_id += 1
        return place


@kernel
def _match(
    marks: Array, index: Array, heights: Array, resolution: float, depth: Array, m: Array
) -> tuple[Array, Array]:
    """Each track in turn takes the free patch that holds most of its marks. Also says which marks are in view."""
    owners, in_view = np.full(len(heights), -1), np.zeros((len(marks), _MARKS), np.bool_)
    for track in range(len(marks)):
        held = np.zeros(len(heights), np.int64)
        for mark in range(_MARKS):
            x, y, z = marks[track, mark, 0], marks[track, mark, 1], marks[track, mark, 2]
            measured, distance = reading_at(depth, m, x, y, z)
            in_view[track, mark] = measured > max(distance - 0.2, 0.0)
            if 0 <= x / resolution < index.shape[2] and 0 <= y / resolution < index.shape[1]:
                for layer in range(len(index)):
                    patch = index[layer, int(y / resolution), int(x / resolution)]
                    if patch >= 0 and abs(heights[patch] - z) < _SAME_HEIGHT:
                        held[patch] += 1
                        in_view[track, mark] = True
        best, most = -1, 0
        for patch in range(len(heights)):
            if owners[patch] < 0 and held[patch] > most:
                best, most = patch, held[patch]
        if best >= 0:
            owners[best] = track
    return owners, in_view


@kernel
def _mark(marks: Array, kept: Array, mask: Array, corner: Any, resolution: float, m: Array) -> float:
    """Spreads marks evenly over a patch, and gives its area. Up to half stay where they are, out of view."""
    cells = spare = 0
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            cells += mask[row, column]
    for mark in range(_MARKS):
        if kept[mark] and spare < _MARKS // 2:
            for axis in range(3):
                marks[spare, axis] = marks[mark, axis]
            spare += 1
    passed, mark = 0, spare
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            passed += mask[row, column]
            while mark < _MARKS and (mark - spare + 0.5) * cells < passed * (_MARKS - spare):
                x, y = corner[0] + (column + 0.5) * resolution, corner[1] + (row + 0.5) * resolution
                for axis in range(3):
                    marks[mark, axis] = m[axis, 0] * x + m[axis, 1] * y + m[axis, 2] * corner[2] + m[axis, 3]
                mark += 1
    return cells * resolution**2
