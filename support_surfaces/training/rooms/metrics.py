"""Scores scenes against truth, by the rules of Guo and Hoiem's section 4.2, and sorts the errors by cause."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.scene import Scene, State
from support_surfaces.training.rooms.targets import TOLERANCE

CAUSES = (
    "alignment",
    "missed height",
    "duplicate layer",
    "too little extent",
    "invented extent",
    "truth against depth",
)
ALIGNMENT, MISSED_HEIGHT, DUPLICATE, TOO_LITTLE, INVENTED, DOUBTFUL_TRUTH = range(len(CAUSES))
# Each group's (is floor, which of visible and hidden).
GROUPS = {
    "raised": (0, [0, 1]),
    "raised_hidden": (0, [1]),
    "raised_visible": (0, [0]),
    "floor": (1, [0, 1]),
    "floor_hidden": (1, [1]),
}
STEPS = 1000
FLOOR_ZONE = 0.2
MISALIGNED = 5.0  # degrees


class Curve(NamedTuple):
    """At each threshold from 1 down to just above 0."""

    precision: Array
    recall: Array

    @property
    def average_precision(self) -> float:
        return float(np.sum(self.precision * np.diff(self.recall, prepend=0)))


@dataclass(frozen=True)
class Tally:
    """Cells by [right or wrong, floor, hidden, the cause if it is an error, probability in thousandths]."""

    counts: Array

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.counts + other.counts)

    def curve(self, group: str, without: int | None = None) -> Curve:
        """`without` is a cause whose errors are taken as mended."""
        right, wrong = self._of(group)
        if without is not None:
            right[without], wrong[without] = np.eye(1, STEPS + 1, STEPS) * right[without].sum(), 0
        found, false = (np.cumsum(counts.sum(axis=0)[::-1])[:-1] for counts in (right, wrong))
        return Curve(found / np.maximum(found + false, 1), found / max(right.sum(), 1))

    def figures(self, group: str) -> dict[str, float]:
        curve = self.curve(group)
        at_half = {f"{name}_at_half": float(values[STEPS // 2 - 1]) for name, values in curve._asdict().items()}
        return {"ap": curve.average_precision, **at_half, "cells": int(self._of(group)[0].sum())}

    def lost_by_cause(self, group: str) -> dict[str, float]:
        """The AP that mending each cause alone would gain."""
        now = self.curve(group).average_precision
        return {name: self.curve(group, cause).average_precision - now for cause, name in enumerate(CAUSES)}

    def reliability(self, group: str) -> tuple[Array, Array]:
        """For each tenth of probability that has cells, the mean probability given and the share that was right."""
        right, wrong = (counts.sum(axis=0)[1:].reshape(10, -1) for counts in self._of(group))
        given = (np.arange(STEPS).reshape(10, -1) + 0.5) / STEPS * (right + wrong)
        cells = (right + wrong).sum(axis=1)
        return given.sum(axis=1)[cells > 0] / cells[cells > 0], right.sum(axis=1)[cells > 0] / cells[cells > 0]

    def raised_errors(self) -> int:
        """Cells on the wrong side of 0.5."""
        right, wrong = self._of("raised")
        return int(right[:, : STEPS // 2 + 1].sum() + wrong[:, STEPS // 2 + 1 :].sum())

    def _of(self, group: str) -> Array:
        floor, sights = GROUPS[group]
        return self.counts[:, floor, sights].sum(axis=1)


class Sampled(NamedTuple):
    """A scene's layers over the columns of a truth's grid, each (layers, rows, columns)."""

    probability: Array
    state: Array
    z: Array  # of the layer, in the truth's grid
    surface_z: Array  # of the surface itself
    inside: Array  # the scene's grid
    space: Array  # what the truth says of that place


def up_error(scene: Scene, truth: Truth) -> float:
    return float(np.degrees(np.arccos(np.clip(scene.up @ truth.camera_from_grid[:3, 2], -1, 1))))


def sample_scene(scene: Scene, truth: Truth) -> Sampled:
    layers = len(scene.heights) if up_error(scene, truth) < 60 else 0
    scene_from_truth = scene.grid_from_camera @ truth.camera_from_grid
    y, x = (np.indices(truth.space.shape[:2]) + 0.5) * truth.resolution
    foot = np.tensordot(scene_from_truth[:3, [0, 1, 3]], [x, y, np.ones_like(x)], 1)
    upward = scene_from_truth[:3, 2]
    z = (scene.heights[:layers, None, None] - foot[2]) / upward[2]
    column, row = (np.floor((foot[axis] + z * upward[axis]) / scene.resolution).astype(int) for axis in (0, 1))
    _, rows, columns = scene.probability.shape
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    at = ((np.arange(layers)[:, None, None] * rows + row) * columns + column) * inside
    lift = scene.elevation.take(at) - scene.heights[:layers, None, None]
    level, levels = np.floor(z / truth.resolution).astype(int), truth.space.shape[2]
    space = truth.space[(*np.indices(x.shape), level.clip(0, levels - 1))] * ((level >= 0) & (level < levels))
    return Sampled(
        scene.probability.take(at) * inside, scene.state.take(at) * inside, z, z + lift * inside, inside, space
    )


def tally_scene(scene: Scene, truth: Truth, sampled: Sampled) -> Tally:
    counts = np.zeros((2, 2, 2, len(CAUSES), STEPS + 1), np.int64)
    misaligned = up_error(scene, truth) > MISALIGNED

    def count(wrong: int, floor: Array, hidden: Array, cause: Array | int, probability: Array) -> None:
        steps = np.ceil(probability.astype(float) * STEPS).astype(int)
        at = np.broadcast_arrays(
            wrong, floor.astype(int), hidden.astype(int), ALIGNMENT if misaligned else cause, steps
        )
        counts.ravel()[:] += np.bincount(np.ravel_multi_index(at, counts.shape).ravel(), minlength=counts.size)

    probability, state, z = (array[:, truth.cell[:, 0], truth.cell[:, 1]] for array in sampled[:3])
    near = np.abs(z - truth.height) <= TOLERANCE
    offers = np.sort(np.concatenate([np.zeros((1, len(truth.cell))), probability * near]), axis=0)
    seen_through = (near & (state == State.SEEN)).any(axis=0) & (offers[-1] == 0)
    cause = np.select([~near.any(axis=0), seen_through], [MISSED_HEIGHT, DOUBTFUL_TRUTH], TOO_LITTLE)
    count(0, truth.floor, truth.hidden, cause, offers[-1])
    count(1, truth.floor, truth.hidden, DUPLICATE, offers[:-1])

    judged = (sampled.probability > 0) & (sampled.space != Space.NOT_JUDGED)
    probability, hidden = sampled.probability[judged], sampled.space[judged] == Space.HIDDEN
    measured = (sampled.state[judged] == State.SEEN) & hidden & (probability > 0.5)
    floor = sampled.z[judged] < truth.floor_height + FLOOR_ZONE
    count(1, floor, hidden, np.where(measured, DOUBTFUL_TRUTH, INVENTED), probability)
    return Tally(counts)
