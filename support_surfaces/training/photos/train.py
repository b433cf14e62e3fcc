"""Training a photo model, stage by stage. Each stage learns from the held-out answers of the one before it."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
from tqdm import tqdm

from support_surfaces.core.context import Stack
from support_surfaces.core.errors import InputError
from support_surfaces.formats.photos import LabelledPhoto, PhotoFiles
from support_surfaces.image import dino
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.completion import evidence_stack
from support_surfaces.image.crf import Crf, Field
from support_surfaces.image.detections import ObjectDetector, confidence_map
from support_surfaces.image.model import PhotoModel
from support_surfaces.image.photo import Bytes, Floats
from support_surfaces.image.settings import LabelSettings
from support_surfaces.image.transfer import PolygonBank
from support_surfaces.image.unary import Observation, Unary
from support_surfaces.training.photos.completion import background_polygons, fit_completer
from support_surfaces.training.photos.crf import fit_cooccurrence, fit_crf
from support_surfaces.training.photos.detector import fit_detector, true_boxes
from support_surfaces.training.photos.examples import FOLDS, Example, class_shares, make_examples, shrink
from support_surfaces.training.photos.settings import PhotoTraining
from support_surfaces.training.photos.unary import fit_unary
from support_surfaces.training.photos.vocabulary import fit_vocabularies

MAX_PHOTOS = 10_000
_NETWORK_STEPS, _TREES, _CRF_PHOTOS = 1200, 40, 200
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VisibleStages:
    """The fitted labeller of what is visible, with all that fitting a completer on top of it needs."""

    classes: Classes
    unary: Unary
    detector: ObjectDetector
    crf: Crf
    photos: list[LabelledPhoto]
    examples: list[Example]
    stacks: list[Stack]

    def completed(self, settings: PhotoTraining) -> PhotoModel:
        _log.info("Fitting %d rounds of context and the final round", settings.rounds)
        polygons = [background_polygons(photo, self.classes) for photo in self.photos]
        bank = PolygonBank.of(polygons, len(self.classes.background), settings.one_photo)
        completer = fit_completer(self.examples, self.stacks, bank, self.classes, settings)
        return PhotoModel(self.classes, self.unary, self.detector, self.crf, completer)


def fit_visible(files: Sequence[PhotoFiles], settings: PhotoTraining, cache: Path | None = None) -> VisibleStages:
    """`cache` is a folder that keeps DINOv2 features between runs."""
    if len(files) > MAX_PHOTOS:
        raise InputError(f"{len(files)} photos are more than the limit of {MAX_PHOTOS}")
    classes = files[0].classes
    photos = [shrink(each.read()) for each in files]
    if unlisted := Counter(name for photo in photos for name in photo.unlisted):
        commonest = ", ".join(f"{name!r} ({count})" for name, count in unlisted.most_common(10))
        _log.warning("Polygons whose names are not in classes.yaml count as unknown: %s", commonest)
    photos = [photo for photo in photos if (photo.visible != UNKNOWN).mean() > 0.01]
    if len(photos) < FOLDS:
        raise InputError(f"training needs at least {FOLDS} photos with labels of the listed classes, not {len(photos)}")
    examples = make_examples(photos, classes, np.random.default_rng(settings.seed))
    rng = np.random.default_rng(settings.seed)

    _log.info("Measuring %d examples made from %d photos", len(examples), len(photos))
    vocabularies = () if settings.dino else fit_vocabularies([photo.rgb for photo in photos], rng)
    patches = joblib.Memory(cache, verbose=0).cache(dino.patch_features)
    progress = tqdm(examples, unit="photo", disable=None, leave=False)
    observations = [_observe(example.image, vocabularies, patches) for example in progress]

    _log.info("Fitting the unary terms")
    steps, trees = (math.ceil(count * settings.effort) for count in (_NETWORK_STEPS, _TREES))
    unary, held_out = fit_unary(examples, observations, vocabularies, classes, steps, trees, rng)
    scores = list(held_out)

    _log.info("Fitting the detector and the CRF")
    real = [index for index, example in enumerate(examples) if not example.pasted]
    detector = fit_detector(((np.exp(scores[index]), examples[index].visible) for index in real), classes)
    boxes = [detector.detect(np.exp(each), classes) for each in scores]

    def field(index: int, outside: bool = False) -> Field:
        shape = scores[index].shape
        found = true_boxes(examples[index].visible, shape, classes) if outside else boxes[index]
        return Field.of(observations[index], scores[index], detector.shape_votes(found, shape, classes), outside)

    chosen = rng.permutation(real)[:_CRF_PHOTOS]
    shares = [class_shares(examples[index].visible, len(classes.names)) for index in chosen]
    cooccurrence = fit_cooccurrence((photo.visible for photo in photos), len(classes.names))
    crf = fit_crf([field(index) for index in chosen], [field(index, True) for index in chosen], shares, cooccurrence)

    stacks = []
    for index, found in enumerate(boxes):
        # Some examples lose their boxes, so that the rounds also work when a caller's detector finds nothing.
        detections = confidence_map(found if rng.random() < 0.8 else [], scores[index].shape)
        stacks.append(evidence_stack(crf.solve(field(index), LabelSettings()), detections))
    return VisibleStages(classes, unary, detector, crf, photos, examples, stacks)


def _observe(image: Bytes, vocabularies: tuple[Floats, ...], patches: Callable[[Bytes], Floats]) -> Observation:
    """At half precision, since every example is held in memory."""
    full = Observation.of(image, vocabularies, patches)
    return replace(full, cells=full.cells.astype(np.float16), descriptors=full.descriptors.astype(np.float16))
