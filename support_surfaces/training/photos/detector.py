"""Fitting the detector that needs no download, on the connected foreground regions of the training labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from support_surfaces.image.classes import Classes
from support_surfaces.image.detections import (
    ASPECT_EDGES,
    MASK_SIZE,
    PROPOSAL_FEATURES,
    Box,
    ObjectDetector,
    aspect_index,
    box_overlaps,
    connected_regions,
    propose,
)
from support_surfaces.image.photo import Bytes, Floats, resize, resize_labels
from support_surfaces.training.photos.examples import foreground


def fit_detector(photos: Iterable[tuple[Floats, Bytes]], classes: Classes) -> ObjectDetector:
    """`photos` are held-out unary probabilities with the true visible labels."""
    from sklearn.linear_model import LogisticRegression

    # One of each answer, and one half-full mask, keep both fits defined for photos without objects.
    features, right = [np.zeros((2, PROPOSAL_FEATURES), np.float32)], [np.array([False, True])]
    masks = [[np.full((MASK_SIZE, MASK_SIZE), 0.5, np.float32)] for _ in range(len(ASPECT_EDGES) + 1)]
    for probabilities, visible in photos:
        regions = connected_regions(foreground(resize_labels(visible, probabilities.shape), classes))
        for box, inside in regions:
            masks[aspect_index(box)].append(resize(inside.astype(np.float32), (MASK_SIZE, MASK_SIZE)))
        boxes, rows = propose(probabilities, classes)
        features.append(rows)
        right.append(box_overlaps(boxes, [box for box, _ in regions]).max(axis=1, initial=0) > 0.5)
    regression = LogisticRegression(fit_intercept=False, max_iter=1000)
    labels = np.concatenate(right)
    # Weights weaken the penalty, whose own parameter has another name from scikit-learn 1.10 on.
    regression.fit(np.vstack(features), labels, sample_weight=np.full(len(labels), 10))
    return ObjectDetector(regression.coef_[0].astype(np.float32), np.stack([np.mean(seen, axis=0) for seen in masks]))


def true_boxes(visible: Bytes, shape: tuple[int, ...], classes: Classes) -> list[Box]:
    """A box on the lattice for each connected region of each foreground class."""
    labels = resize_labels(visible, shape)
    named = enumerate(classes.foreground, len(classes.background))
    return [replace(box, name=name) for label, name in named for box, _ in connected_regions(labels == label)]
