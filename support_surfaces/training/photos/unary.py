"""Fitting the unary terms, cross-validated by photo, so that later stages learn from honest mistakes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from support_surfaces.image.classes import Classes
from support_surfaces.image.photo import Floats, resize, softmax
from support_surfaces.image.regions import region_indices, region_means
from support_surfaces.image.unary import Observation, Unary
from support_surfaces.training.photos.boosting import average_trees, fit_trees
from support_surfaces.training.photos.examples import FOLDS, Example, class_shares
from support_surfaces.training.photos.network import average, fit_network

_TREE_ROWS = 150_000


def fit_unary(
    examples: Sequence[Example],
    observations: Sequence[Observation],
    vocabularies: tuple[Floats, ...],
    classes: Classes,
    steps: int,
    trees: int,
    rng: np.random.Generator,
) -> tuple[Unary, Iterator[Floats]]:
    """The unary model, and each example's scores from the network and trees that did not see its photo."""
    count = len(classes.names)
    # Pasted objects stand in the wrong company, which does harm only where their class has to be told from others.
    taught = np.array([not example.pasted or len(classes.foreground) == 1 for example in examples])
    rows = np.vstack([observation.descriptors for observation in observations])
    pairs = [_descriptor_targets(*pair, count) for pair in zip(examples, observations, strict=True)]
    targets, weights = (np.concatenate(parts) for parts in zip(*pairs, strict=True))
    lengths = [len(observation.descriptors) for observation in observations]
    folds, weights = np.repeat([example.fold for example in examples], lengths), weights * np.repeat(taught, lengths)
    networks = [fit_network(rows, targets, weights * (folds != fold), steps, rng) for fold in range(FOLDS)]
    del rows
    held_out = [
        networks[example.fold].log_probabilities(observation.descriptors)
        for example, observation in zip(examples, observations, strict=True)
    ]

    chosen = list(compress(zip(examples, observations, held_out, strict=True), taught))
    sampled = [_sample_cells(*trio, count, _TREE_ROWS // len(chosen) + 1, rng) for trio in chosen]
    cells, opinions, shares = (np.concatenate(parts) for parts in zip(*sampled, strict=True))
    halves = np.repeat([example.half for example, _, _ in chosen], [len(part) for part, _, _ in sampled])
    trust = _fit_trust(opinions, shares)
    features, start = np.hstack([cells, opinions.reshape(len(cells), -1)]), trust @ opinions
    forests = [
        fit_trees(features[halves != half], shares[halves != half], start[halves != half], trees, rng)
        for half in (0, 1)
    ]
    unary = Unary(vocabularies, average(networks), trust, average_trees(forests))
    return unary, (
        replace(unary, trees=forests[example.half]).scores(observation, scores)
        for example, observation, scores in zip(examples, observations, held_out, strict=True)
    )


def _descriptor_targets(example: Example, observation: Observation, classes: int) -> tuple[Floats, Floats]:
    shares = class_shares(example.visible, classes)
    if observation.from_patches:
        shares = resize(shares, observation.patch_grid).reshape(-1, classes)
        size = np.ones(len(shares))
    else:
        shares = region_means(observation.segments, shares)
        size = np.sqrt(np.bincount(region_indices(observation.segments).ravel()))
    known = shares.sum(axis=1)
    return shares / np.maximum(known, 1e-6)[:, None], known.astype(np.float64) * size


def _sample_cells(
    example: Example, observation: Observation, scores: Floats, classes: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    shares = class_shares(example.visible, classes)
    known = np.argwhere(shares.sum(axis=2) > 0.5)
    where = tuple(known[rng.permutation(len(known))[: count * len(known) // shares[:, :, 0].size + 1]].T)
    opinions = np.stack([opinion[where] for opinion in observation.opinions(scores)], axis=1)
    return (
        observation.cells[where].astype(np.float32),
        opinions,
        shares[where] / shares[where].sum(axis=1, keepdims=True),
    )


def _fit_trust(opinions: Floats, targets: Floats) -> Floats:
    """The weights of the (cells, opinions, classes) scores whose sum is likeliest, by damped Newton steps."""
    every = len(opinions) // 30_000 + 1
    opinions, targets = opinions[::every], targets[::every]
    count = opinions.shape[1]
    trust = np.full(count, 0.5 / count, np.float32)
    for _ in range(12):
        probabilities = softmax(trust @ opinions)
        centred = opinions - opinions @ probabilities[:, :, None]
        gradient = (centred @ targets[:, :, None]).mean(axis=0)[:, 0] - 0.01 * trust
        curvature = ((centred * probabilities[:, None]) @ centred.transpose(0, 2, 1)).mean(axis=0)
        trust += 0.5 * np.linalg.solve(curvature + 0.01 * np.eye(count), gradient).astype(np.float32)
    return trust
