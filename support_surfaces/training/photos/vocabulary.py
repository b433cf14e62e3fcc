"""Learning texton vocabularies: whitening and spherical k-means, folded into one projection."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from support_surfaces.image.features import Appearance
from support_surfaces.image.photo import Bytes, Floats
from support_surfaces.image.segments import sum_by
from support_surfaces.image.textons import local_descriptors

WORDS = (128, 128, 128, 192, 96)  # in the order of `local_descriptors`
_PHOTOS, _CELLS = 100, 300
_ACTIVE = 0.1  # the share of cells that each word responds to


def fit_vocabularies(images: Sequence[Bytes], rng: np.random.Generator) -> tuple[Floats, ...]:
    """Learn one vocabulary per kind of local descriptor from working images."""
    samples = [
        [rows[rng.integers(len(rows), size=_CELLS)] for rows in local_descriptors(Appearance.of(images[index]))]
        for index in rng.permutation(len(images))[:_PHOTOS]
    ]
    return tuple(
        _fit_vocabulary(np.vstack(rows), words, rng)
        for rows, words in zip(zip(*samples, strict=True), WORDS, strict=True)
    )


def _fit_vocabulary(rows: Floats, words: int, rng: np.random.Generator) -> Floats:
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    whitening = (axes / np.sqrt(variances + 0.2 * variances.mean() + 1e-6)).astype(np.float32)
    white = (rows - rows.mean(axis=0)) @ whitening
    prototypes = white[rng.integers(len(white), size=words)]
    for _ in range(10):
        prototypes /= np.linalg.norm(prototypes, axis=1, keepdims=True) + 1e-6
        prototypes += sum_by(np.argmax(white @ prototypes.T, axis=1).astype(np.int32), white, words)
    projection = whitening @ (prototypes / (np.linalg.norm(prototypes, axis=1, keepdims=True) + 1e-6)).T
    return np.vstack([projection, -np.quantile(rows @ projection, 1 - _ACTIVE, axis=0)]).astype(np.float32)
