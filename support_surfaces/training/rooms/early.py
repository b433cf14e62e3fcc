"""Fits the stages before context: up, the visible labels and the heights."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.svm import LinearSVC

from support_surfaces.core.classifier import Classifier, grid_cells, turned_cells
from support_surfaces.core.context import Stack
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.core.fitting import IGNORED, Example, Plan, fit_classifier
from support_surfaces.formats.images import read_labels
from support_surfaces.room import heights
from support_surfaces.room.alignment import (
    SAME_DIRECTION,
    Samples,
    align_room,
    sample_lattice,
    up_candidates,
    up_evidence,
)
from support_surfaces.room.detector import FEWEST_POINTS
from support_surfaces.room.heights import HeightModel
from support_surfaces.room.labels import LABELS, OBJECT, label_evidence
from support_surfaces.room.overhead import Visible, see_room
from support_surfaces.room.points import lattice_of, room_bounds
from support_surfaces.training.rooms.recipe import Recipe
from support_surfaces.training.rooms.samples import Loaded, Sample
from support_surfaces.training.rooms.targets import height_targets

NEAR_ENOUGH = np.cos(np.radians(4))
ROLLS = (0.1, 0.2, 0.2, 0.5)  # spreads in radians. Training cameras are held level, but those of users may not be


class Profile(NamedTuple):
    example: Example
    raised_area: Array


def shows_something(loaded: Loaded) -> bool:
    return bool(np.count_nonzero(loaded.optical_lattice.area) >= FEWEST_POINTS)


def visible_of(loaded: Loaded, up: Classifier, labels: Classifier) -> Visible:
    """With up as it is estimated, small errors and all, unless the estimate is plain wrong."""
    alignment = align_room(loaded.optical_lattice, up)
    if alignment.level_from_camera[2] @ loaded.up < NEAR_ENOUGH:
        alignment = align_room(loaded.optical_lattice, loaded.up)
    return see_room(loaded.view, *loaded.blocks, alignment, labels)


def first_examples(sample: Sample) -> tuple[list[Example], Example | None]:
    """For up, and for the visible labels."""
    loaded, random = sample.load(), np.random.default_rng((*sample.seed, 3))
    melted = loaded.smoothed(random)
    versions = [loaded, melted, *(each.cropped(random, low) for each in (loaded, melted) for low in (False, True))]
    up = [
        _up_example(version, roll)
        for version in filter(shows_something, versions)
        for roll in (0, random.normal(0, random.choice(ROLLS)))
    ]
    if not (sample.frame.visible_path and shows_something(loaded)):
        return up, None

    alignment = align_room(loaded.optical_lattice, loaded.up)
    lattice = lattice_of(loaded.blocks[1], loaded.view, alignment.level_from_camera)
    labels = cv2.resize(
        read_labels(sample.frame.visible_path), loaded.unaltered.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    labels[loaded.view.depth < 0.9 * loaded.unaltered - 0.1] = OBJECT  # pasted
    labels = labels[lattice.stride // 2 :: lattice.stride, lattice.stride // 2 :: lattice.stride]
    labels = labels[: lattice.area.shape[0], : lattice.area.shape[1]].astype(np.int16)
    labels[(labels >= len(LABELS)) | (lattice.area == 0)] = IGNORED
    evidence = label_evidence(lattice, room_bounds(lattice)).reshape(labels.size, -1)
    rows, columns = labels.shape
    return up, Example(Stack(turned_cells(rows, columns, alignment.turns), evidence), labels.ravel())


def _up_example(loaded: Loaded, roll: float) -> Example:
    points, normals, edges = sample_lattice(loaded.optical_lattice)
    turn = cv2.Rodrigues(np.array([0, 0, roll], np.float32))[0]
    samples = Samples(turn @ points, turn @ normals, turn[:2, :2] @ edges)
    candidates = up_candidates(samples)
    right = (candidates @ turn @ loaded.up > SAME_DIRECTION).astype(np.int8)
    return Example(Stack(grid_cells(1, len(candidates)), up_evidence(samples, candidates)), right)


def fit_up(examples: Sequence[Example], recipe: Recipe) -> Classifier:
    plan = Plan(1, (96,), recipe.steps(14000), batch=4, rate=0.007, decay=0.1, context=False, seed=recipe.seed)
    order = np.random.default_rng(recipe.seed).permutation(len(examples))
    return fit_classifier(bundled([examples[index] for index in order], 8), plan)


def bundled(examples: Sequence[Example], count: int) -> list[Example]:
    """Joins examples whose cells are classified alone, as a step of fitting costs more than their few cells do."""
    bundles = []
    for start in range(0, len(examples), count):
        chosen = examples[start : start + count]
        evidence = np.concatenate([each.stack.evidence for each in chosen])
        labels = np.concatenate([each.labels for each in chosen])
        bundles.append(Example(Stack(grid_cells(1, len(labels)), evidence), labels))
    return bundles


def fit_labels(examples: Sequence[Example], recipe: Recipe, start: Classifier | None) -> Classifier:
    if not examples:
        raise InputError("no training frame has labels in visible/; add rendered frames, or train --from a model")
    plan = Plan(len(LABELS), (16, 16, 32, 32, 32), recipe.steps(2000), seed=recipe.seed)
    return fit_classifier(examples, plan, start)


def profile_examples(sample: Sample, up: Classifier, labels: Classifier) -> list[Profile]:
    """Crops lose sight of floors and tops whose heights are still known."""
    loaded, random = sample.load(), np.random.default_rng((*sample.seed, 2))
    versions = (loaded, loaded.cropped(random), loaded.cropped(random), loaded.cropped(random))
    return [_profile(version, up, labels) for version in versions if shows_something(version)]


def _profile(loaded: Loaded, up: Classifier, labels: Classifier) -> Profile:
    visible = visible_of(loaded, up, labels)
    evidence = heights.profile_evidence(heights.height_profile(visible.lattice, visible.labels))
    wanted, area = height_targets(loaded.truth, loaded.view, visible.alignment.level_from_camera[2], loaded.rendered)
    # Partial truth leaves real surfaces out, so its "nothing here" counts for less.
    weights = np.where(wanted == heights.NOTHING, 1 if loaded.rendered else 0.3, 1 + 6 * np.sqrt(area))
    return Profile(Example(Stack(grid_cells(1, heights.BINS), evidence), wanted, weights), area)


def fit_heights(profiles: Sequence[Profile], recipe: Recipe, start: Classifier | None) -> HeightModel:
    plan = Plan(3, (32,) * 7, recipe.steps(4000), batch=8, decay=0.2, mirror=False, seed=recipe.seed)
    reader = fit_classifier([each.example for each in profiles], plan, start)
    beliefs = [heights.read_profile(each.example.stack.evidence, reader) for each in profiles]
    floors = [_floor_bin(each.example, belief) for each, belief in zip(profiles, beliefs, strict=True)]

    prior = np.full(heights.HIGHEST_RAISED + 1, 1e-6)
    for each, floor in zip(profiles, floors, strict=True):
        above = each.raised_area[floor : floor + len(prior)]
        prior[: len(above)] += above
    prior = np.sqrt(prior / prior.max()).astype(np.float32)

    by_frame, labels, weights = [], [], []
    for (example, _), belief, floor in zip(profiles[:3000], beliefs, floors, strict=False):
        assert example.weights is not None
        bins, features = heights.aggregate(example.stack.evidence, belief, floor, prior)
        by_frame.append(features)
        labels.append(example.labels[bins] == heights.RAISED_HEIGHT)
        weights.append(example.weights[bins] * (example.labels[bins] != IGNORED))
    if not np.concatenate(labels).any():
        raise InputError("the truth of the training frames holds no raised surface")
    svm = LinearSVC(C=0.1, dual=False, tol=1e-3)
    svm.fit(np.concatenate(by_frame), np.concatenate(labels), sample_weight=np.concatenate(weights))
    return HeightModel(reader, prior, np.r_[svm.coef_[0], svm.intercept_].astype(np.float32))


def _floor_bin(example: Example, belief: Array) -> int:
    known = np.flatnonzero(example.labels == heights.FLOOR_HEIGHT)
    return int(known.mean()) if len(known) else heights.most_likely_floor(example.stack.evidence, belief)[0]
