"""Superpixels at several scales, by merging lattice cells with Ward's criterion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.features import Appearance
from support_surfaces.image.photo import Floats, Indices

COUNTS = (500, 110, 40, 14, 5, 1)  # superpixels in each segmentation
_SCALES = np.array([1.0, 2.0, 2.0, 5.0, 5.0, 5.0], np.float32)  # L, a, b and three texture energies


@dataclass(frozen=True)
class Segments:
    """Nested segmentations, finest first. `labels[level]` numbers each cell's superpixel from 0 to `COUNTS[level]`."""

    labels: Indices  # (levels, rows, columns)

    @classmethod
    def of(cls, appearance: Appearance) -> Segments:
        values = np.dstack([appearance.colour, appearance.filters[:, :, 2:5]]) * _SCALES
        shape = values.shape[:2]
        first, second = neighbour_pairs(shape, 4)
        labels = _merge(values.reshape(-1, len(_SCALES)), first, second, np.array(COUNTS))
        return cls(labels.reshape(-1, *shape))


def neighbour_pairs(shape: tuple[int, ...], neighbours: int) -> tuple[Indices, Indices]:
    """Flat indices of the two ends of each edge of a 4- or 8-connected grid."""
    cells = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    if neighbours == 8:
        pairs += [(cells[:-1, :-1], cells[1:, 1:]), (cells[:-1, 1:], cells[1:, :-1])]
    return np.concatenate([a.ravel() for a, _ in pairs]), np.concatenate([b.ravel() for _, b in pairs])


@kernel
def sum_by(labels: Indices, values: Floats, count: int) -> Floats:
    """Add up the rows of `values` that share a label."""
    sums = np.zeros((count, values.shape[1]), np.float32)
    for index in range(len(labels)):
        total, row = sums[labels[index]], values[index]
        for channel in range(len(row)):
            total[channel] += row[channel]
    return sums


@kernel
def _merge(means: Floats, first: Indices, second: Indices, counts: Indices) -> Indices:
    """Each sweep joins the cheapest disjoint pairs, so that no priority queue is needed. Overwrites its input."""
    cells = len(means)
    parent = np.arange(cells)
    sizes = np.ones(cells, np.float32)
    labels = np.empty((len(counts), cells), np.int32)
    cheapest, partner = np.empty(cells, np.float32), np.empty(cells, np.int32)
    regions, edges = cells, len(first)
    for level in range(len(counts)):
        while regions > counts[level]:
            partner[:] = -1
            kept = 0
            for edge in range(edges):
                a, b = parent[first[edge]], parent[second[edge]]
                if a == b:
                    continue
                first[kept], second[kept] = a, b
                kept += 1
                distance = 1.0
                for channel in range(means.shape[1]):
                    distance += (means[a, channel] - means[b, channel]) ** 2
                cost = distance * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
                if partner[a] < 0 or cost < cheapest[a]:
                    cheapest[a], partner[a] = cost, b
                if partner[b] < 0 or cost < cheapest[b]:
                    cheapest[b], partner[b] = cost, a
            edges = kept
            alive = np.nonzero(partner >= 0)[0]
            for a in alive[np.argsort(cheapest[alive])[: regions // 2 + 1]]:
                b = partner[a]
                if b < 0 or partner[b] < 0 or regions == counts[level]:
                    continue
                share = sizes[b] / (sizes[a] + sizes[b])
                for channel in range(means.shape[1]):
                    means[a, channel] += share * (means[b, channel] - means[a, channel])
                sizes[a] += sizes[b]
                parent[b] = a
                partner[a] = partner[b] = -1
                regions -= 1
        _number(parent, labels[level])
    return labels


@kernel
def _number(parent: Indices, labels: Indices) -> None:
    """Number the trees of a forest from 0."""
    count = 0
    for cell in range(len(parent)):
        if parent[cell] == cell:
            labels[cell] = count
            count += 1
    for cell in range(len(parent)):
        root = cell
        while parent[root] != root:
            root = parent[root]
        labels[cell] = labels[root]
