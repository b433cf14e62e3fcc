"""Guo and Hoiem's baselines. Each turns (rows, columns, classes) visible probabilities into background beliefs."""

from __future__ import annotations

import numpy as np

from support_surfaces.image.classes import UNKNOWN
from support_surfaces.image.crf import contrast_edges
from support_surfaces.image.energy import Energy
from support_surfaces.image.photo import Floats, Indices, log
from support_surfaces.image.polygons import Polygon, fill_nearest, paint

_HIDDEN_SMOOTHING, _VISIBLE_SMOOTHING = 8.0, 2.0


def complete(method: str, visible: Floats, background: int, colour: Floats) -> Floats:
    if method == "graph-cut":
        return graph_cut(visible, background, colour)
    return nearest(visible, background) if method == "nearest" else most_confident(visible, background)


def flattened(layout: tuple[Polygon, ...], shape: tuple[int, ...]) -> Floats:
    """The shape prior alone: one layout, with the gaps between its polygons closed."""
    labels = paint(layout, np.full(shape[:2], UNKNOWN, np.uint8))
    return one_hot(fill_nearest(labels, labels != UNKNOWN), shape[2])


def most_confident(visible: Floats, background: int) -> Floats:
    return visible[:, :, :background] / (visible[:, :, :background].sum(axis=2, keepdims=True) + np.float32(1e-20))


def nearest(visible: Floats, background: int) -> Floats:
    return one_hot(
        fill_nearest(visible[:, :, :background].argmax(axis=2), visible.argmax(axis=2) < background), background
    )


def graph_cut(visible: Floats, background: int, colour: Floats) -> Floats:
    """Smoothing that follows contrast where the background is seen, and is uniform where it is hidden."""
    first, second, similarity = contrast_edges(colour, 4)
    hidden = visible[:, :, background:].sum(axis=2).ravel()[first]
    costs = _HIDDEN_SMOOTHING * hidden + _VISIBLE_SMOOTHING * (1 - hidden) * similarity
    unary = -log(visible[:, :, :background]).reshape(-1, background)
    energy = Energy(unary, first, second, np.maximum(costs, 0), np.zeros(len(unary), np.int32), np.zeros(1, np.float32))
    return one_hot(energy.graph_cut().reshape(visible.shape[:2]), background)


def one_hot(labels: Indices, classes: int) -> Floats:
    return np.eye(classes, dtype=np.float32)[labels]
