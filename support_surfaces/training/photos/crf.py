"""Piecewise fitting of the CRF: the unary terms stay fixed, and each weight is chosen on held-out predictions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from support_surfaces.image.crf import Crf, Field, Weights
from support_surfaces.image.photo import Bytes, Floats
from support_surfaces.image.settings import LabelSettings

_CANDIDATES = {
    "contrast": (0.4, 1.0),
    "dense": (0.4, 1.0, 2.0),
    "superpixels": (0.2, 0.6),
    "cooccurrence": (0.3, 1.0, 2.0),
    "shapes": (0.3, 0.7, 1.5),
    "outside_shapes": (1.5, 3.0),
}


def fit_cooccurrence(visible: Iterable[Bytes], classes: int) -> Floats:
    """Smoothed pointwise mutual information between the presence of two classes in a photo."""
    present = np.array(
        [np.bincount(labels.ravel(), minlength=classes)[:classes] > 0.01 * labels.size for labels in visible]
    )
    together = present.T.astype(float) @ present
    expected = np.outer(together.diagonal(), together.diagonal()) / len(present)
    return (np.log((together + 1) / (expected + 1)) * (1 - np.eye(classes))).astype(np.float32)


def fit_crf(fields: Sequence[Field], boxed: Sequence[Field], shares: Sequence[Floats], cooccurrence: Floats) -> Crf:
    """Add the terms one at a time, raising each weight for as long as pixel accuracy rises.

    `boxed` are the same photos with their true boxes, which stand for those of a detector from elsewhere.
    """

    def right(weights: Weights, photos: Sequence[Field]) -> float:
        crf = Crf(np.array(weights, np.float32), cooccurrence)
        guesses = (crf.solve(field, LabelSettings()).argmax(axis=2)[:, :, None] for field in photos)
        return sum(
            float(np.take_along_axis(truth, guess, 2).sum()) for truth, guess in zip(shares, guesses, strict=True)
        )

    weights = Weights()
    best = right(weights, fields)
    for term, values in _CANDIDATES.items():
        photos = boxed if term == "outside_shapes" else fields
        best = right(weights, boxed) if photos is boxed else best
        for value in values:
            candidate = weights._replace(**{term: value})
            score = right(candidate, photos)
            if score <= best:
                break
            weights, best = candidate, score
    return Crf(np.array(weights, np.float32), cooccurrence)
