"""Accuracy of labels, and detection of polygons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.polygons import Polygon
from support_surfaces.training.photos.examples import foreground

GROUPS = ("visible", "complete", "occluded")
_RASTER = (120, 160)


def count_pixels(truth: LabelledPhoto, visible: Array, complete: Array, classes: Classes) -> Array:
    """(groups, 2, classes): right pixels and all pixels, by true class."""
    counts = np.zeros((len(GROUPS), 2, len(classes.names)))
    groups: list[tuple[Array, Array, Any]] = [(truth.visible, visible, True)]
    if truth.complete is not None:
        groups += [(truth.complete, complete, True), (truth.complete, complete, foreground(truth.visible, classes))]
    for group, (labels, guess, where) in zip(counts, groups, strict=False):
        judged = where & (labels != UNKNOWN)
        group[:] = [
            np.bincount(labels[each], minlength=counts.shape[2]) for each in (judged & (labels == guess), judged)
        ]
    return counts


def accuracies(counts: Sequence[Array]) -> dict[str, dict[str, float]]:
    """From each photo's `count_pixels`: pooled over all pixels, and as the mean over photos that the paper reports."""
    figures = {}
    for name, photos in zip(GROUPS, np.stack(counts, axis=1), strict=True):
        if photos.any():
            per_photo = np.mean([_accuracy(*photo) for photo in photos if photo.any()], axis=0)
            values = [*_accuracy(*photos.sum(axis=0)), *per_photo.tolist()]
            figures[name] = dict(
                zip(("pixel", "class_mean", "pixel_per_photo", "class_mean_per_photo"), values, strict=True)
            )
    return figures


def _accuracy(right: Array, total: Array) -> tuple[float, float]:
    return float(right.sum() / total.sum()), float(np.mean(right[total > 0] / total[total > 0]))


class PolygonOutcome(NamedTuple):
    """One photo's polygons."""

    guessed: Array  # a row for each in the first layout: label, score, and whether it is right
    truths: Array  # a row for each true one: label, and the layouts that it takes to find it (infinite if none do)


def match_polygons(layouts: Sequence[Sequence[Polygon]], truths: Sequence[Polygon]) -> PolygonOutcome:
    """All in shares of the photo's size. A match has IoU over 0.5, and a second guess at one polygon is wrong."""
    masks = [_mask(truth) for truth in truths]
    needed = [np.inf] * len(truths)
    guessed = []
    for number, layout in enumerate(layouts, 1):
        for polygon in sorted(layout, key=lambda polygon: -polygon.score):
            mask = _mask(polygon)
            overlaps = [
                cv2.countNonZero(mask & other) / max(cv2.countNonZero(mask | other), 1)
                if truth.label == polygon.label
                else 0
                for truth, other in zip(truths, masks, strict=True)
            ]
            best = int(np.argmax([*overlaps, 0]))
            right = max(overlaps, default=0) > 0.5 and needed[best] > number
            if right:
                needed[best] = number
            if number == 1:
                guessed.append((polygon.label, polygon.score, right))
    return PolygonOutcome(np.reshape(guessed, (-1, 3)), np.column_stack([[truth.label for truth in truths], needed]))


def polygon_figures(outcomes: Sequence[PolygonOutcome], classes: Classes, most: int) -> dict[str, dict[str, Any]]:
    """For each class that has true polygons, and for "(all)": the curve, its average precision, and recall at K."""
    guessed, truths = (np.concatenate(rows) for rows in zip(*outcomes, strict=True))
    guessed = guessed[np.argsort(-guessed[:, 1], kind="stable")]
    labels = range(len(classes.background))
    figures = {}
    for name, chosen in [*((classes.names[label], [label]) for label in labels), ("(all)", list(labels))]:
        right, needed = guessed[np.isin(guessed[:, 0], chosen), 2], truths[np.isin(truths[:, 0], chosen), 1]
        if len(needed):
            precision = np.cumsum(right) / np.arange(1, len(right) + 1)
            figures[name] = {
                "polygons": len(needed),
                "ap": float(precision @ right / len(needed)),
                "recall_at": [float(np.mean(needed <= count)) for count in range(1, most + 1)],
                "curve": [(np.cumsum(right) / len(needed)).tolist(), precision.tolist()],
            }
    return figures


def _mask(polygon: Polygon) -> Array:
    return polygon.fill(np.zeros(_RASTER, np.uint8), 1)
