"""Gradient boosting for `Trees`, with scikit-learn growing each tree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from support_surfaces.image.photo import Floats, softmax
from support_surfaces.image.segments import sum_by
from support_surfaces.image.trees import Trees

DEPTH = 6
_RATE = 0.12
_DAMPING = 0.002  # added to each leaf's curvature, per row
_ROWS_PER_TREE = 20_000


def fit_trees(samples: Floats, targets: Floats, start: Floats, count: int, rng: np.random.Generator) -> Trees:
    """Boost `count` trees that move the scores `start` towards the class shares `targets`, under cross-entropy."""
    from sklearn.tree import ExtraTreeRegressor

    scores = start.copy()
    grown = []
    for _ in range(count):
        probabilities = softmax(scores)
        residuals = targets - probabilities
        rows = np.sort(rng.permutation(len(samples))[:_ROWS_PER_TREE])
        grower = ExtraTreeRegressor(
            max_depth=DEPTH, max_features=0.25, min_samples_leaf=20, random_state=int(rng.integers(2**31))
        )
        tree = grower.fit(samples[rows], residuals[rows]).tree_
        features, thresholds = _heap_order(tree)
        numbers = np.arange(2**DEPTH, dtype=np.float32).reshape(1, -1, 1)
        leaf = Trees(features[None], thresholds[None], numbers).scores(samples)[:, 0].astype(np.int32)
        curvature = sum_by(leaf, probabilities * (1 - probabilities), 2**DEPTH) + _DAMPING * len(samples)
        values = _RATE * sum_by(leaf, residuals, 2**DEPTH) / curvature
        scores += values[leaf]
        grown.append((features, thresholds, values))
    return Trees(*(np.stack(parts) for parts in zip(*grown, strict=True)))


def average_trees(forests: Sequence[Trees]) -> Trees:
    """One set of trees whose scores are the mean of theirs."""
    parts = [(forest.features, forest.thresholds, forest.leaves / len(forests)) for forest in forests]
    return Trees(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _heap_order(tree: Any) -> tuple[Any, Floats]:
    """A branch that ends early continues to the left, under thresholds that nothing passes."""
    features = np.zeros(2**DEPTH - 1, np.int32)
    thresholds = np.full(2**DEPTH - 1, np.finfo(np.float32).max, np.float32)
    pending = [(0, 0)]
    while pending:
        node, place = pending.pop()
        if tree.children_left[node] >= 0:
            features[place], thresholds[place] = tree.feature[node], tree.threshold[node]
            pending += [(tree.children_left[node], 2 * place + 1), (tree.children_right[node], 2 * place + 2)]
    return features, thresholds
