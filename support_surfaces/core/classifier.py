"""Classifies each cell from its own evidence and from what its ray template reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.core.lanes import LANES, add, add_scaled, load, store_at_least
from support_surfaces.core.scratch import aligned, scratch
from support_surfaces.core.template import QUARTERS, RING, Level, build_template, coarsened

NO_FLOOR = np.float32(-np.inf)
MAX_LEVELS = 10


class Step(NamedTuple):
    """What one weighted sum read and gave, kept for fitting."""

    table: Array
    taps: Array
    result: Array


@dataclass(frozen=True)
class Classifier:
    """Mixes each cell's channels, pools them into ever larger blocks, then reads the rings from far to near.

    `weights` holds one (taps, inputs, outputs) array for each of those steps, in that order, and one for the answer.
    With `linear` nothing is rectified, and the whole is a logistic regression on the template.
    With `coarse` it classifies blocks of 2x2 cells, for a quarter of the work and at twice the reach.
    """

    weights: list[Array]
    biases: list[Array]
    classes: int
    linear: bool = False
    coarse: bool = False

    @classmethod
    def untrained(
        cls,
        channels: int,
        classes: int,
        widths: tuple[int, ...],
        random: np.random.Generator,
        linear: bool = False,
        context: bool = True,
    ) -> "Classifier":
        """`widths` gives the units at each level, in multiples of 16; n levels reach 1.5 * 2^(n-1) cells.

        One class means yes or no. Without `context` a cell reads only itself.
        """
        shapes = _weight_shapes(channels, classes, widths, context)
        weights = [random.normal(0, (shape[0] * shape[1]) ** -0.5, shape).astype(np.float32) for shape in shapes]
        weights[-1][:] = 0
        return cls(weights, [np.zeros(shape[2], np.float32) for shape in shapes], classes, linear)

    @property
    def channels(self) -> int:
        return self.weights[0].shape[1]

    @property
    def levels(self) -> int:
        return (len(self.weights) - 1) // 2

    def logits(self, cells: Array, evidence: Array) -> Array:
        """(cells, classes), from evidence that is (cells, channels) uint8, in which 255 means 1."""
        cells, evidence, row_of_cell = self.units(cells, evidence)
        return self._answer(build_template(cells, self.levels), evidence).take(row_of_cell, axis=0)

    def units(self, cells: Array, evidence: Array) -> tuple[Array, Array, Array]:
        """What is classified, its evidence, and each cell's place in that."""
        return coarsened(cells, evidence) if self.coarse else (cells, evidence, np.arange(len(cells)))

    def grid_logits(self, evidence: Array, turns: int = 0) -> Array:
        """The same for a whole layer, (rows, columns, channels), which is upright after that many quarter turns."""
        rows, columns, channels = evidence.shape
        return self._answer(_grid_template(rows, columns, turns, self.levels), evidence.reshape(-1, channels))

    def _answer(self, template: list[Level], evidence: Array) -> Array:
        return self.trace(template, evidence)[-1].result[1:, : self.classes].copy()

    def trace(self, template: list[Level], evidence: Array) -> list[Step]:
        """The steps' arrays hold until this thread's next trace."""
        if evidence.shape != (len(template[0].ring) - 1, self.channels):
            raise ValueError(f"evidence of shape {evidence.shape} does not fit {self.channels} channels")
        steps: list[Step] = []

        def apply(source: Array, taps: Array, rectify: bool = not self.linear) -> Array:
            least = np.float32(0) if rectify else NO_FLOOR
            weights, biases = self.weights[len(steps)], self.biases[len(steps)]
            result = weighted_sums(source, taps, weights, biases, least, scratch(len(steps), len(taps), len(biases)))
            steps.append(Step(source, taps, result))
            return result

        rows = np.arange(-1, len(evidence) + 1, dtype=np.int32)[:, None]  # the evidence has no row for absent cells
        own, pooled = rows[1:], [apply(np.ascontiguousarray(evidence), rows[:-1])]
        for level in template[:-1]:
            pooled.append(apply(pooled[-1], level.children))
        merged = pooled.pop()
        for coarse, fine in zip(template[:0:-1], template[-2::-1], strict=True):
            inherited, blocks = apply(merged, coarse.ring), pooled.pop()
            merged = _add_parents(blocks, inherited, fine.parent, scratch(("merged", len(pooled)), *blocks.shape))
        near = template[0].ring if len(self.weights[-2]) == RING else own
        apply(apply(merged, near), own, rectify=False)
        return steps

    def arrays(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "linear": self.linear,
            **({"coarse": True} if self.coarse else {}),
            **{f"weights{step}": weights.astype(np.float16) for step, weights in enumerate(self.weights)},
            **{f"biases{step}": biases for step, biases in enumerate(self.biases)},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Classifier":
        steps = range(sum(name.startswith("weights") for name in arrays))
        weights, biases = ([_aligned_copy(arrays[f"{name}{step}"]) for step in steps] for name in ("weights", "biases"))
        loaded = cls(weights, biases, int(arrays["classes"]), bool(arrays["linear"]), "coarse" in arrays)
        loaded._check()
        return loaded

    def _check(self) -> None:
        """The kernels check no bounds, so only shapes that `untrained` makes may reach them."""
        widths = tuple(weights.shape[2] for weights in self.weights[: self.levels])
        sane = 0 < self.levels <= MAX_LEVELS and 0 < self.classes <= 256 and self.channels <= 4096
        if not sane or any(width % LANES or not 0 < width <= 512 for width in widths):
            raise ValueError("a classifier has an impossible size")
        shapes = _weight_shapes(self.channels, self.classes, widths, len(self.weights[-2]) == RING)
        ours = self.weights + self.biases
        if [array.shape for array in ours] != [*shapes, *(shape[2:] for shape in shapes)]:
            raise ValueError("a classifier's weights do not fit together")
        if not all(np.isfinite(array).all() for array in ours):
            raise ValueError("a classifier's weights are not finite")


def _weight_shapes(channels: int, classes: int, widths: tuple[int, ...], context: bool) -> list[tuple[int, int, int]]:
    steps = list(pairwise(widths)) if context else []
    return [
        (1, channels, widths[0]),
        *((QUARTERS, fine, coarse) for fine, coarse in steps),
        *((RING, coarse, fine) for fine, coarse in reversed(steps)),
        (RING if context else 1, widths[0], widths[0]),
        (1, widths[0], -(-classes // LANES) * LANES),
    ]


def _aligned_copy(array: Array) -> Array:
    copy = aligned(array.size).reshape(array.shape)
    with np.errstate(over="ignore"):
        np.copyto(copy, array)
    return copy


def as_evidence(values: Array) -> Array:
    """Values from 0 to 1 as evidence; others are clipped."""
    return (np.clip(values, 0, 1) * np.float32(255) + 0.5).astype(np.uint8)


def probabilities(logits: Array) -> Array:
    """The logistic function for one class, and softmax for several."""
    if logits.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(0.5 * logits)
    by_class = np.ascontiguousarray(logits.T)  # reductions along a short last axis are slow
    odds = np.exp(by_class - by_class.max(axis=0))
    return np.ascontiguousarray((odds / odds.sum(axis=0)).T)


@lru_cache(maxsize=64)
def _grid_template(rows: int, columns: int, turns: int, levels: int) -> list[Level]:
    return build_template(turned_cells(rows, columns, turns), levels)


def turned_cells(rows: int, columns: int, turns: int) -> Array:
    """Where each cell of a layer lies after anticlockwise quarter turns."""
    shape = (columns, rows) if turns % 2 else (rows, columns)
    return np.ascontiguousarray(np.rot90(grid_cells(*shape).reshape(*shape, 3), -turns).reshape(-1, 3))


def grid_cells(rows: int, columns: int) -> Array:
    """Every cell of one layer, row by row."""
    return np.ascontiguousarray(np.indices((1, rows, columns), np.int16).reshape(3, -1).T)


@kernel
def weighted_sums(table: Array, taps: Array, weights: Array, biases: Array, least: np.float32, result: Array) -> Array:
    """`maximum(biases + sum(table[taps[:, t]] @ weights[t]), least)`, for six rows at a time. Row 0 stays zero."""
    count, inputs, outputs = len(taps), weights.shape[1], weights.shape[2]
    result[0] = 0
    last = count - 1
    for a in range(1, count, 6):
        b, c, d, e, f = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last), min(a + 5, last)
        for lane in range(0, outputs, LANES):
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = load(biases, lane)
            for tap in range(len(weights)):
                at_a, at_b, at_c = taps[a, tap] * inputs, taps[b, tap] * inputs, taps[c, tap] * inputs
                at_d, at_e, at_f = taps[d, tap] * inputs, taps[e, tap] * inputs, taps[f, tap] * inputs
                for channel in range(inputs):
                    weight = load(weights, (tap * inputs + channel) * outputs + lane)
                    sum_a = add_scaled(table, at_a + channel, weight, sum_a)
                    sum_b = add_scaled(table, at_b + channel, weight, sum_b)
                    sum_c = add_scaled(table, at_c + channel, weight, sum_c)
                    sum_d = add_scaled(table, at_d + channel, weight, sum_d)
                    sum_e = add_scaled(table, at_e + channel, weight, sum_e)
                    sum_f = add_scaled(table, at_f + channel, weight, sum_f)
            store_at_least(result, a * outputs + lane, sum_a, least)
            store_at_least(result, b * outputs + lane, sum_b, least)
            store_at_least(result, c * outputs + lane, sum_c, least)
            store_at_least(result, d * outputs + lane, sum_d, least)
            store_at_least(result, e * outputs + lane, sum_e, least)
            store_at_least(result, f * outputs + lane, sum_f, least)
    return result


@kernel
def _add_parents(fine: Array, coarse: Array, parent: Array, merged: Array) -> Array:
    width = fine.shape[1]
    for row in range(len(fine)):
        for lane in range(0, width, LANES):
            total = add(load(fine, row * width + lane), load(coarse, parent[row] * width + lane))
            store_at_least(merged, row * width + lane, total, NO_FLOOR)
    return merged
