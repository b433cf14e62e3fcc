"""Fitting the rounds of auto-context and the polygon bank, from held-out visible labels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from support_surfaces.core import fitting
from support_surfaces.core.context import Stack
from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.completion import Completer, beliefs_of, hints_of, lattice_of
from support_surfaces.image.photo import Bytes, Floats, resize_labels
from support_surfaces.image.polygons import Polygon, fill_nearest, trace
from support_surfaces.image.transfer import PRIOR_GUESSES, PolygonBank
from support_surfaces.training.photos.examples import Example, complete_labels, foreground
from support_surfaces.training.photos.settings import PhotoTraining

_NEAREST_REACH = 7.5  # pixels of a 400x300 photo; each further level of the template doubles it
_HIDDEN_WEIGHT = 4.0  # few hidden cells have labels, and they are what the rounds are for
_STEPS = 200
_WIDTH = 32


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
    lessons = []
    for example, stack in zip(examples, stacks, strict=True):
        visible, complete = (
            resize_labels(labels, lattice_of(stack)).ravel() for labels in (example.visible, example.complete)
        )
        weights = np.where(foreground(visible, classes), _HIDDEN_WEIGHT, 1).astype(np.float32)
        chance = float(weights @ (complete != UNKNOWN)) + 1
        labels = np.where(complete == UNKNOWN, fitting.IGNORED, complete.astype(np.int16))
        lessons.append(fitting.Example(stack, labels, weights, fold=example.half, chance=chance))

    def hints(index: int, logits: Floats) -> Bytes:
        guesses = bank.guesses(beliefs_of(stacks[index], logits), PRIOR_GUESSES, without=examples[index].photo)
        return hints_of(stacks[index], bank, guesses)

    steps = math.ceil(_STEPS * settings.effort)
    widths = (_WIDTH,) * template_levels(settings.radius)
    plans = [
        fitting.Plan(len(classes.background), widths, steps=count, linear=settings.linear, seed=settings.seed)
        for count in [2 * steps] + [steps] * settings.rounds
    ]
    return Completer(fitting.fit_context(lessons, plans, hints), bank)
