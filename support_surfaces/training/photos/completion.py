"""Fitting the rounds of auto-context and the polygon bank, from held-out visible labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from support_surfaces.core import fitting
from support_surfaces.core.context import Stack
from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.completion import Completer, beliefs_of, hints_of, lattice_of, spread_background
from support_surfaces.image.photo import Bytes, Floats, resize_labels
from support_surfaces.image.polygons import Polygon, fill_nearest, trace
from support_surfaces.image.transfer import PRIOR_GUESSES, PolygonBank
from support_surfaces.training.photos.examples import Example, complete_labels, foreground, random_shift, shifted
from support_surfaces.training.photos.settings import PhotoTraining

_NEAREST_REACH = 7.5  # pixels of a 400x300 photo; each further level of the template doubles it
_HIDDEN_WEIGHT = 4.0  # few hidden cells have labels, and they are what the rounds are for
_COLLAGES = 2  # for each example without pasted objects
_STEPS, _RATE = 200, 0.002
_WIDTH = 32  # units at each level of the template


def template_levels(radius: float) -> int:
    return max(round(math.log2(radius / _NEAREST_REACH)), 0) + 1


def background_polygons(photo: LabelledPhoto, classes: Classes) -> tuple[Polygon, ...]:
    """The polygons as drawn, or else the outlines of the complete labels, continued across what is unknown."""
    if photo.polygons is not None:
        return photo.polygons
    labels = complete_labels(photo, classes)
    return trace(cv2.medianBlur(fill_nearest(labels, labels != UNKNOWN), 5), classes.background)


def fit_completer(
    examples: Sequence[Example], stacks: Sequence[Stack], bank: PolygonBank, classes: Classes, settings: PhotoTraining
) -> Completer:
    rng = np.random.default_rng(settings.seed)
    lessons = [_Lesson.of(*pair, classes) for pair in zip(examples, stacks, strict=True)]
    if any(example.pasted for example in examples):
        real = [lesson for lesson, example in zip(lessons, examples, strict=True) if not example.pasted]
        lessons += _collages(real, rng)

    def hints(index: int, logits: Floats) -> Bytes:
        stack, photo = lessons[index].stack, lessons[index].photo
        return hints_of(stack, bank, bank.guesses(beliefs_of(stack, logits), PRIOR_GUESSES, without=photo))

    steps = math.ceil(_STEPS * settings.effort)
    widths = (_WIDTH,) * template_levels(settings.radius)
    plans = [
        fitting.Plan(
            len(classes.background), widths, steps=count, rate=_RATE, linear=settings.linear, seed=settings.seed
        )
        for count in [2 * steps] + [steps] * settings.rounds
    ]
    # Folds go by lesson, not by photo: a round that sees only half of the photos learns that half's habits.
    folds = rng.permutation(len(lessons)) % 2
    weighted = [lesson.weighted(fold) for lesson, fold in zip(lessons, folds.tolist(), strict=True)]
    if settings.spread:
        weighted = [replace(each, logits=spread_background(each.stack, len(classes.background))) for each in weighted]
    return Completer(fitting.fit_context(weighted, plans, hints), bank, settings.spread)


@dataclass(frozen=True)
class _Lesson:
    """An example on the lattice."""

    stack: Stack
    complete: Bytes  # (rows, columns)
    hidden: Bytes  # (rows, columns) bool
    photo: int

    @classmethod
    def of(cls, example: Example, stack: Stack, classes: Classes) -> _Lesson:
        visible, complete = (resize_labels(labels, lattice_of(stack)) for labels in (example.visible, example.complete))
        return cls(stack, complete, foreground(visible, classes), example.photo)

    def weighted(self, fold: int) -> fitting.Example:
        labels = np.where(self.complete == UNKNOWN, fitting.IGNORED, self.complete.astype(np.int16)).ravel()
        weights = np.where(self.hidden, _HIDDEN_WEIGHT, 1).astype(np.float32).ravel()
        chance = float(weights @ (labels != fitting.IGNORED)) + 1
        return fitting.Example(self.stack, labels, weights, fold=fold, chance=chance)


def _collages(real: Sequence[_Lesson], rng: np.random.Generator) -> list[_Lesson]:
    """Paste the evidence of real objects over other photos' evidence: it costs no labelling, and has no seams."""
    donors = [lesson for lesson in real if 0.02 < lesson.hidden.mean() < 0.4]
    collages = []
    for lesson in [*real] * (_COLLAGES if donors else 0):
        donor, shape = donors[rng.integers(len(donors))], lesson.hidden.shape
        objects = np.dstack([donor.stack.evidence.reshape(*donor.hidden.shape, -1)[:, :, :-1], donor.hidden])
        objects = shifted(resize_labels(objects, shape), random_shift(shape, rng), 0)
        covered, evidence = objects[:, :, -1] > 0, lesson.stack.evidence.copy()
        evidence[covered.ravel(), :-1] = objects[covered, :-1]  # the last channel, height, stays
        collages.append(replace(lesson, stack=replace(lesson.stack, evidence=evidence), hidden=lesson.hidden | covered))
    return collages
