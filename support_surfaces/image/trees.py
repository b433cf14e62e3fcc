"""Boosted decision trees as plain arrays. All classes share each tree, whose leaves hold one score per class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.photo import Floats, Indices

_BLOCK = 64  # rows that descend together, so that their loads overlap and their features stay in cache


@dataclass(frozen=True)
class Trees:
    """Full binary trees in heap order: node n goes to 2n + 1, or to 2n + 2 when its feature is over its threshold."""

    features: Indices  # (trees, 2 ** depth - 1)
    thresholds: Floats  # (trees, 2 ** depth - 1)
    leaves: Floats  # (trees, 2 ** depth, classes)

    def scores(self, samples: Floats) -> Floats:
        """(samples, classes): the sum of the leaves that each row reaches."""
        if samples.shape[1] <= self.features.max(initial=0) or self.features.min(initial=0) < 0:
            raise ValueError("the trees read a feature that the samples do not have")
        return _descend(np.ascontiguousarray(samples, np.float32), self.features, self.thresholds, self.leaves)


@kernel
def _descend(samples: Floats, features: Indices, thresholds: Floats, leaves: Floats) -> Floats:
    scores = np.zeros((len(samples), leaves.shape[2]), np.float32)
    inner = features.shape[1]
    nodes = np.empty(_BLOCK, np.uint32)  # unsigned indices spare Numba's check for negative ones
    for start in range(0, len(samples), _BLOCK):
        block, totals = samples[start : start + _BLOCK], scores[start : start + _BLOCK]
        for tree in range(len(features)):
            nodes[:] = 0
            while nodes[0] < inner:
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = 2 * node + 1 + (block[row, np.uint32(features[tree, node])] > thresholds[tree, node])
            for row in range(len(block)):
                leaf = np.uint32(nodes[row] - inner)
                for label in range(leaves.shape[2]):
                    totals[row, label] += leaves[tree, leaf, label]
    return scores
