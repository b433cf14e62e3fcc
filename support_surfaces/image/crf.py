"""The CRF over what is visible (Gould and He): its terms and their weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from support_surfaces.image.energy import Energy
from support_surfaces.image.photo import Floats, Indices, softmax
from support_surfaces.image.segments import COUNTS, neighbour_pairs, sum_by
from support_surfaces.image.settings import LabelSettings
from support_surfaces.image.unary import Observation

_PRESENT = 0.03  # a class that surely covers this share of a photo is fully present
_DENSE_REACH, _DENSE_COLOUR = 20.0, 9.0  # deviations of the dense kernel, in cells and in Lab


class Weights(NamedTuple):
    contrast: float = 0.0
    dense: float = 0.0
    superpixels: float = 0.0
    cooccurrence: float = 0.0
    shapes: float = 0.0
    outside_shapes: float = 0.0  # boxes from elsewhere bring news; our own come from the unary terms

    def limited_to(self, terms: str) -> Weights:
        return {"unary": Weights(), "pairwise": Weights(self.contrast, self.dense)}.get(terms, self)


@dataclass(frozen=True)
class Field:
    """One photo's input to the CRF."""

    scores: Floats  # (rows, columns, classes) log-probabilities
    colour: Floats  # (rows, columns, 3) Lab
    superpixels: Indices  # (rows, columns), the finest segmentation
    shape_votes: Floats  # like `scores`
    outside_boxes: bool = False

    @classmethod
    def of(cls, observation: Observation, scores: Floats, shape_votes: Floats, outside_boxes: bool) -> Field:
        return cls(scores, observation.colour, observation.segments.labels[0], shape_votes, outside_boxes)


@dataclass(frozen=True)
class Crf:
    weights: Floats  # in the order of `Weights`
    cooccurrence: Floats  # (classes, classes) pointwise mutual information, zero on the diagonal

    def solve(self, field: Field, settings: LabelSettings) -> Floats:
        """(rows, columns, classes) probabilities, the highest of which is each cell's label."""
        weights = Weights(*self.weights.tolist()).limited_to(settings.terms)
        energy = self.energy(field, weights, settings.neighbours)
        if settings.solver == "graph-cut":
            # A cut has no marginals, so its label takes just over half and the unary terms share the rest.
            chosen = np.eye(field.scores.shape[2], dtype=np.float32)[energy.graph_cut()]
            return (0.51 * chosen + 0.49 * softmax(-energy.unary)).reshape(field.scores.shape)
        scores = energy.mean_field(_dense_support(field, weights.dense) if weights.dense else None)
        # Mean-field is overconfident by the support that it adds; later stages need to see doubt.
        temperature = 1 + (4 * weights.contrast + weights.dense) / 3
        return softmax(scores / np.float32(temperature)).reshape(field.scores.shape)

    def energy(self, field: Field, weights: Weights, neighbours: int) -> Energy:
        shapes = weights.outside_shapes if field.outside_boxes else weights.shapes
        scores = (field.scores + np.float32(shapes) * field.shape_votes).reshape(-1, field.scores.shape[2])
        present = np.minimum((np.exp(2 * field.scores)).mean(axis=(0, 1)) / _PRESENT, 1)
        company = present @ self.cooccurrence / (present.sum() - present + 1)
        first, second, similarity = contrast_edges(field.colour, neighbours)
        cliques = field.superpixels.ravel()
        return Energy(
            (-scores - weights.cooccurrence * company).astype(np.float32),
            first,
            second,
            np.float32(weights.contrast * 4 / neighbours) * similarity,
            cliques,
            (weights.superpixels * np.sqrt(np.bincount(cliques))).astype(np.float32),
        )


def contrast_edges(colour: Floats, neighbours: int) -> tuple[Indices, Indices, Floats]:
    """The lattice's edges, and how alike their ends are in colour, from 0 to 1, given the photo's own contrast."""
    first, second = neighbour_pairs(colour.shape, neighbours)
    flat = colour.reshape(-1, 3)
    distance = (flat.take(first, axis=0) - flat.take(second, axis=0)) ** 2 @ np.ones(3, np.float32)
    return first, second, np.exp(-np.minimum(distance / (2 * distance.mean() + np.float32(1e-3)), 30))


def _dense_support(field: Field, weight: float) -> Callable[[Floats], Floats]:
    """A Gaussian kernel in position and colour between all pairs, made exact and cheap by joining superpixels."""
    labels, count = field.superpixels.ravel(), COUNTS[0]
    position = np.dstack(list(np.indices(field.superpixels.shape, np.float32)))
    points = np.dstack([position / _DENSE_REACH, field.colour / _DENSE_COLOUR]).reshape(len(labels), -1)
    sizes = np.bincount(labels, minlength=count).astype(np.float32)
    centres = sum_by(labels, points, count) / sizes[:, None]
    halves = (centres**2).sum(axis=1) / 2
    affinity = np.exp(np.maximum(centres @ centres.T - halves - halves[:, None], -30))
    affinity *= (weight / (affinity @ sizes + 10))[:, None]
    return lambda marginals: (affinity @ sum_by(labels, marginals, count)).take(labels, axis=0)
