"""Scoring a photo model: as it is, beside its ablations and baselines, and over radii and rounds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.context import Context
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, read_npz, write_npz
from support_surfaces.formats.photos import LabelledPhoto, PhotoFiles
from support_surfaces.image.labeler import Labeler
from support_surfaces.image.labeling import Labeling
from support_surfaces.image.photo import working_image
from support_surfaces.image.unary import Observation
from support_surfaces.training.photos.completion import background_polygons
from support_surfaces.training.photos.examples import shrink
from support_surfaces.training.photos.metrics import PolygonOutcome, accuracies, count_pixels, match_polygons
from support_surfaces.training.photos.settings import PhotoTraining
from support_surfaces.training.photos.train import fit_visible

VARIANTS: dict[str, dict[str, Any]] = {
    "unary terms only": {"terms": "unary"},
    "unary and pairwise terms": {"terms": "pairwise"},
    "graph-cut solver": {"solver": "graph-cut"},
    "without detections": {"detector": "none"},
    "without the shape prior": {"completion": "context"},
    "shape prior only": {"completion": "polygons"},
    "baseline: most confident": {"completion": "most-confident"},
    "baseline: nearest": {"completion": "nearest"},
    "baseline: graph cut": {"completion": "graph-cut"},
}


@dataclass(frozen=True)
class PhotoScores:
    counts: Array  # each labeler's `count_pixels`
    polygons: PolygonOutcome  # of the first labeler

    def keep(self, path: Path, fingerprint: str) -> None:
        write_npz(path, {"fingerprint": fingerprint, "counts": self.counts, **self.polygons._asdict()})

    @classmethod
    def kept(cls, path: Path, fingerprint: str) -> PhotoScores | None:
        """None unless `keep` has written them there with the same fingerprint."""
        try:
            arrays = read_npz(path)
        except (InputError, OSError):
            return None
        if str(arrays.get("fingerprint")) != fingerprint:
            return None
        return cls(arrays["counts"], PolygonOutcome(arrays["guessed"], arrays["truths"]))


def score_photo(labelers: Sequence[Labeler], photo: LabelledPhoto) -> PhotoScores:
    """The labelers must share their unary terms."""
    labelings = _label_with_each(labelers, photo.rgb)
    classes, (height, width) = labelers[0].classes, photo.visible.shape
    layouts = [[polygon.scaled(1 / width, 1 / height) for polygon in layout] for layout in labelings[0].layouts]
    outcome = match_polygons(layouts, background_polygons(shrink(photo), classes))
    counts = [count_pixels(photo, each.visible, each.complete, classes) for each in labelings]
    return PhotoScores(np.array(counts), outcome)


def sweep(
    lessons: Sequence[PhotoFiles], files: Sequence[PhotoFiles], radii: Sequence[int], training: PhotoTraining
) -> dict[int, list[Mapping[str, float]]]:
    """For each radius, newly fitted context's pixel accuracy after each round, without the shape prior."""
    if lessons[0].classes != files[0].classes:
        raise InputError("the folders to train on and to score have different classes")
    if not any(each.has_hidden_labels for each in files):
        raise InputError("the sweep scores hidden labels, so the folder needs complete/ or LabelMe polygons")
    trials = [replace(training, radius=radius) for radius in radii]
    stages, labelers = fit_visible(lessons, training), []
    for trial in trials:
        model = stages.completed(trial)
        for count in range(1, training.rounds + 1):
            completer = replace(model.completer, context=Context(model.completer.context.rounds[:count]))
            labelers.append(Labeler(replace(model, completer=completer), completion="context", layouts=0))
    counts = zip(*(score_photo(labelers, each.read()).counts for each in files), strict=True)
    figures: list[Mapping[str, float]] = [
        {group: f["pixel"] for group, f in accuracies(each).items()} for each in counts
    ]
    return {radius: figures[n * training.rounds :][: training.rounds] for n, radius in enumerate(radii)}


def _label_with_each(labelers: Sequence[Labeler], rgb: Array) -> list[Labeling]:
    unary, image = labelers[0].model.unary, working_image(rgb)
    observation = Observation.of(image, unary.vocabularies)
    scores = unary.scores(observation)
    return [labeler.finish(rgb, image, observation, scores) for labeler in labelers]
