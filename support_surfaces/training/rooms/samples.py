"""Training samples: frames with truth, each as it is and, if it is real, in a few altered versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array
from support_surfaces.formats.folder import Frame
from support_surfaces.formats.truth import Truth
from support_surfaces.room.points import Blocks, Lattice, lattice_of, pool_blocks
from support_surfaces.room.settings import Settings
from support_surfaces.room.view import EXCLUDED, View, working_view
from support_surfaces.training.rendering.sensor import corrupt_depth, knock_out
from support_surfaces.training.rooms.pasting import paste_clutter

RUN = 6  # consecutive frames are likely to show one room, so they stay in one fold
REAL_VERSIONS = 4
_SENSORS = ("structured-light", "structured-light", "stereo", "time-of-flight")


@dataclass(frozen=True)
class Sample:
    frame: Frame
    fold: int
    seed: tuple[int, ...]
    donors: tuple[Frame, ...] = ()  # of clutter to paste in; a sample with none is the frame as it is

    def load(self) -> "Loaded":
        assert self.frame.truth_path
        truth, depth = _read(self.frame, self.frame.truth_path.stat().st_mtime_ns)
        with blame(self.frame.depth_path):
            view = working_view(depth, self.frame.camera, Settings())
        random, depth = np.random.default_rng(self.seed), view.depth
        if self.donors:
            depth = paste_clutter(view, truth, self.donors, random)
            if np.mean(depth > 0) > 0.99 and random.random() < 0.5:  # in-painted, unlike any robot's depth
                depth = corrupt_depth(depth, view.camera.fx, random, _SENSORS[random.integers(len(_SENSORS))])
        if random.random() < (0.3 if self.donors else 0.1):
            depth = knock_out(depth, random.uniform(0.03, 0.3), random)
        return Loaded(self, truth, View(np.ascontiguousarray(depth, np.float32), view.camera), view.depth)


@lru_cache(maxsize=1)  # the versions of a frame come one after another
def _read(frame: Frame, modified: int) -> tuple[Truth, Array]:
    assert frame.truth_path
    return Truth.load(frame.truth_path), frame.depth()


@dataclass(frozen=True)
class Loaded:
    sample: Sample
    truth: Truth
    view: View
    unaltered: Array  # the view's depth before anything was pasted or lost

    @property
    def up(self) -> Array:
        return self.truth.camera_from_grid[:3, 2]

    @property
    def rendered(self) -> bool:
        """Its truth is exact, and lists every surface in view."""
        return "surface" in self.truth.extras

    def cropped(self, random: np.random.Generator, low: bool = False) -> "Loaded":
        """A narrower view, mostly of the top of the image. With `low` it is of the bottom, where the floor is."""
        camera, least = self.view.camera, 0.4 if low else 0.55
        width, height = (round(side * random.uniform(least, 0.95)) or 1 for side in (camera.width, camera.height))
        left, down = int(random.uniform(0, camera.width - width)), random.random() ** 2
        top = int((1 - down if low else down) * (camera.height - height))
        depth, kept = np.full_like(self.view.depth, EXCLUDED), np.s_[top : top + height, left : left + width]
        depth[kept] = self.view.depth[kept]
        return replace(self, view=View(depth, camera))

    def smoothed(self, random: np.random.Generator) -> "Loaded":
        """As after the heavy spatial filters that stereo cameras' drivers offer, which melt edges and fill holes."""
        depth, spread = self.view.depth, random.uniform(1.5, 8)
        total, share = (cv2.GaussianBlur(image, (0, 0), spread) for image in (depth.clip(0), np.float32(depth > 0)))
        melted = np.where((share > 0.2) & (depth >= 0), total / share.clip(0.2), depth)
        return replace(self, view=View(melted, self.view.camera))

    def rescaled(self, factor: float) -> "Loaded":
        """The same view of a room that is this many times as large."""
        truth, pose = self.truth, self.truth.camera_from_grid.copy()
        pose[:3, 3] *= factor
        lengths = {name: factor * getattr(truth, name) for name in ("height", "floor_height", "resolution")}
        view = View(
            self.view.depth * np.where(self.view.depth > 0, np.float32(factor), np.float32(1)), self.view.camera
        )
        return replace(self, truth=replace(truth, camera_from_grid=pose, **lengths), view=view)

    @cached_property
    def blocks(self) -> tuple[Blocks, Blocks]:
        return pool_blocks(self.view)

    @cached_property
    def optical_lattice(self) -> Lattice:
        return lattice_of(self.blocks[1], self.view, np.eye(3))


def split_frames(folders: Sequence[Sequence[Frame]], held_out: float) -> tuple[list[list[Frame]], list[Frame]]:
    """Each folder's frames with truth, less runs of them that are held out."""
    kept, held = [], []
    for frames in folders:
        usable = [frame for frame in frames if frame.truth_path]
        if not usable:
            raise InputError(f"{frames[0].depth_path.parents[1]}: no frame has a file in truth/")
        runs = -(-len(usable) // RUN)
        count = max(round(held_out * runs), 1) if held_out and runs > 2 else 0
        chosen = {int((place + 0.5) * runs / count) for place in range(count)}
        kept.append([frame for index, frame in enumerate(usable) if index // RUN not in chosen])
        held += [frame for index, frame in enumerate(usable) if index // RUN in chosen]
    return kept, held


def make_samples(folders: Sequence[Sequence[Frame]], seed: int) -> list[Sample]:
    """With the frames in a random order, so that any stretch of samples is a fair choice."""
    random = np.random.default_rng(seed)
    donors = [frame for frames in folders for frame in frames if frame.nyu40_path]
    samples = []
    for number, frames in enumerate(folders):
        run = RUN if len(frames) > 2 * RUN else 1
        for index, frame in enumerate(frames):
            fold = int(index // run % 4 == 1)  # the first round does the most, so it gets three frames in four
            for version in range(REAL_VERSIONS if frame.nyu40_path else 1):
                chosen = tuple(donors[place] for place in random.integers(len(donors), size=3)) if version else ()
                samples.append(Sample(frame, fold, (seed, number, index, version), chosen))
    order = {sample.frame: random.random() for sample in samples}
    return sorted(samples, key=lambda sample: order[sample.frame])
