"""Piecewise fitting of the CRF: the unary terms stay fixed, and each weight is chosen on held-out predictions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from support_surfaces.image.crf import Crf, Field, Weights
from support_surfaces.image.photo import Bytes, Floats
from support_surfaces.image.settings import LabelSettings

_LEAST_GAIN = 0.0003  # less than this is chance
_CANDIDATES = {
    "contrast": (0.5, 1.0),
    "dense": (0.5, 1.0, 2.0, 3.0),
    "superpixels": (0.2, 0.6),
    "cooccurrence": (0.25, 0.5, 1.0, 2.0),
    "shapes": (0.5, 1.0, 2.0),
}


def fit_cooccurrence(visible: Iterable[Bytes], classes: int) -> Floats:
    """Smoothed pointwise mutual information between the presence of two classes in a photo."""
    present = np.array(
        [np.bincount(labels.ravel(), minlength=classes)[:classes] > 0.01 * labels.size for labels in visible]
    )
    together = present.T.astype(float) @ present
    expected = np.outer(together.diagonal(), together.diagonal()) / len(present)
    return (np.log((together + 1) / (expected + 1)) * (1 - np.eye(classes))).astype(np.float32)


def fit_crf(fields: Sequence[Field], shares: Sequence[Floats], cooccurrence: Floats) -> Crf:
    """Add the terms one at a time, raising each weight for as long as pixel accuracy rises."""
    settings = LabelSettings()

    def right(weights: Weights) -> float:
        crf = Crf(np.array(weights, np.float32), cooccurrence)
        guesses = (crf.solve(field, settings).argmax(axis=2)[:, :, None] for field in fields)
        return sum(
            float(np.take_along_axis(truth, guess, axis=2).sum()) for truth, guess in zip(shares, guesses, strict=True)
        )

    weights = Weights()
    best = right(weights)
    for term, values in _CANDIDATES.items():
        for value in values:
            candidate = weights._replace(**{term: value})
            score = right(candidate)
            if score <= best * (1 + _LEAST_GAIN):
                break
            weights, best = candidate, score
    return Crf(np.array(weights, np.float32), cooccurrence)
