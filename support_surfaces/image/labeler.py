"""The 2D pipeline: what a photo shows, then what it hides."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.image import baselines
from support_surfaces.image.completion import evidence_stack
from support_surfaces.image.crf import Field
from support_surfaces.image.detections import Box, confidence_map, detr_boxes, objects_among
from support_surfaces.image.labeling import Labeling
from support_surfaces.image.model import PhotoModel, check_extras
from support_surfaces.image.photo import Bytes, Floats, as_rgb, working_image
from support_surfaces.image.polygons import Layout
from support_surfaces.image.settings import BASELINES, LabelSettings
from support_surfaces.image.unary import Observation


class Labeler:
    """`model` is a shipped model's name or a trained one's path; `settings` are those of `LabelSettings`."""

    def __init__(self, model: str | Path | PhotoModel = "outdoor", **settings: Any) -> None:
        self.settings = LabelSettings(**settings)
        self.model = model if isinstance(model, PhotoModel) else PhotoModel.load(model)
        self.classes = self.model.classes
        check_extras(self.model, self.settings)

    def label(self, rgb: Array, boxes: Iterable[Box] | None = None) -> Labeling:
        """`boxes`, in the photo's pixels, take the place of the detector's."""
        rgb = as_rgb(rgb)
        image = working_image(rgb)
        observation = Observation.of(image, self.model.unary.vocabularies)
        return self.finish(rgb, image, observation, self.model.unary.scores(observation), boxes)

    def finish(
        self, rgb: Bytes, image: Bytes, observation: Observation, scores: Floats, boxes: Iterable[Box] | None = None
    ) -> Labeling:
        """Everything that depends on the settings, so that comparing settings measures a photo only once."""
        if boxes is None:
            found = self._detect(image, scores)
        else:
            found = [box.scaled(scores.shape[1] / rgb.shape[1], scores.shape[0] / rgb.shape[0]) for box in boxes]
        found = objects_among(found, self.classes)
        votes = self.model.detector.shape_votes(found, scores.shape, self.classes)
        outside = boxes is not None or self.settings.detector == "detr"
        visible = self.model.crf.solve(Field.of(observation, scores, votes, outside), self.settings)
        complete, layouts = self._complete(visible, confidence_map(found, scores.shape), observation.colour)
        return Labeling.of(rgb, self.classes, visible, complete, layouts[: self.settings.layouts], found)

    def _detect(self, image: Bytes, scores: Floats) -> list[Box]:
        if self.settings.detector == "detr":
            return detr_boxes(image, scores.shape)
        return self.model.detector.detect(np.exp(scores), self.classes) if self.settings.detector == "regions" else []

    def _complete(self, visible: Floats, detections: Floats, colour: Floats) -> tuple[Floats, list[Layout]]:
        method, completer, background = self.settings.completion, self.model.completer, self.classes.background
        if method in BASELINES:
            return baselines.complete(method, visible, len(background), colour), []
        stack = evidence_stack(visible, detections)
        beliefs, guesses = completer.complete(stack, self.settings.layouts, final_round=method == "full")
        layouts = [completer.bank.polygons(guess, background) for guess in guesses]
        if method == "polygons" and layouts:
            beliefs = baselines.flattened(layouts[0], beliefs.shape)
        return beliefs, layouts
