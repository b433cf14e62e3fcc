"""A bank of fixed masks, ranked by their soft overlap with probability maps. Unlike `shapes`, nothing is translated."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel


@dataclass(frozen=True)
class MaskBank:
    """Items of (classes, rows, columns) binary masks, as runs: a mask's overlap costs two look-ups a run."""

    shape: tuple[int, ...]
    runs: Array  # (runs, 2) int32: start and stop in one flattened mask
    first_run: Array  # (items * classes + 1,) int32

    def __post_init__(self) -> None:
        """The kernel checks no bounds."""
        classes, rows, columns = self.shape
        runs, first = self.runs, self.first_run
        inside = runs.shape[1:] == (2,) and ((runs >= 0) & (runs <= rows * columns)).all()
        ordered = first.ndim == 1 and first[0] == 0 and first[-1] == len(runs) and (np.diff(first) >= 0).all()
        if not (inside and ordered and (len(first) - 1) % classes == 0):
            raise ValueError("the runs of a mask bank do not fit together")

    @classmethod
    def of(cls, items: Iterable[Array], shape: tuple[int, ...]) -> "MaskBank":
        runs = [
            np.flatnonzero(np.diff(mask.ravel().astype(np.int8), prepend=0, append=0)).reshape(-1, 2)
            for item in items
            for mask in item
        ]
        first_run = np.cumsum([0, *map(len, runs)]).astype(np.int32)
        return cls(shape, np.concatenate([np.empty((0, 2)), *runs]).astype(np.int32), first_run)

    def mask(self, item: int, label: int) -> Array:
        index = item * self.shape[0] + label
        edges = np.zeros(self.shape[1] * self.shape[2] + 1, bool)
        edges[self.runs[self.first_run[index] : self.first_run[index + 1]].ravel()] = True
        return np.logical_xor.accumulate(edges[:-1]).reshape(self.shape[1:])

    def overlaps(self, probabilities: Array) -> tuple[Array, Array]:
        """Sum of minima over sum of maxima: for each item and class, and for each item over all its classes."""
        if probabilities.shape != self.shape:
            raise ValueError(f"maps of shape {probabilities.shape} do not fit a bank of shape {self.shape}")
        totals = np.zeros((self.shape[0], self.shape[1] * self.shape[2] + 1))
        np.cumsum(probabilities.reshape(len(totals), -1), axis=1, dtype=np.float64, out=totals[:, 1:])
        shared, area = _sum_runs(totals, self.runs, self.first_run).reshape(2, -1, len(totals))
        union = np.maximum(area + totals[:, -1] - shared, 1e-9)
        return shared / union, shared.sum(axis=1) / union.sum(axis=1)


@kernel
def _sum_runs(totals: Array, runs: Array, first_run: Array) -> Array:
    sums = np.zeros((2, len(first_run) - 1))
    for mask in range(sums.shape[1]):
        total = totals[mask % len(totals)]
        for run in range(first_run[mask], first_run[mask + 1]):
            sums[0, mask] += total[runs[run, 1]] - total[runs[run, 0]]
            sums[1, mask] += runs[run, 1] - runs[run, 0]
    return sums
