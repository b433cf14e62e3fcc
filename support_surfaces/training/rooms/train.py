"""Trains the 3D detector, stage by stage. Each finished stage is kept, so that a stopped run goes on from there."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from support_surfaces.core.classifier import Classifier
from support_surfaces.core.files import load_arrays, nested, part, save_arrays
from support_surfaces.formats.folder import Frame
from support_surfaces.room.heights import HeightModel
from support_surfaces.room.model import Model
from support_surfaces.training.rooms import early, extent, kinds
from support_surfaces.training.rooms.extent import EarlyStages, Lesson
from support_surfaces.training.rooms.recipe import Recipe
from support_surfaces.training.rooms.samples import Sample, make_samples

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
EARLY_SAMPLES, KIND_SAMPLES, SHARD = 4000, 1400, 100
log = logging.getLogger("support_surfaces")


def train_model(
    folders: Sequence[Sequence[Frame]],
    held_out: Sequence[Frame],
    recipe: Recipe,
    work: Path,
    start: Model | None = None,
    every_stage: bool = True,
    each: Mapper = map,
) -> Model:
    """Without `every_stage`, only the extent of surfaces is learned, and the rest is `start`'s.

    `each` maps a job over many items, and `work` is a folder for checkpoints.
    """
    samples = make_samples(folders, recipe.seed)
    files = [(str(path), path.stat().st_mtime_ns) for sample in samples for path in _inputs(sample.frame)]
    work = work / _digest(files, recipe.seed, every_stage, start and start.fingerprint())
    if start and not every_stage:
        stages = EarlyStages(start.up, start.labels, start.heights)
    else:
        work = work / _digest(recipe.effort)
        stages = _early_stages(_some(samples, EARLY_SAMPLES), recipe, start, work / "early.npz", each)

    log.info("Gathering overhead evidence from %d samples.", len(samples))
    lessons = gather_lessons(samples, stages, work / "lessons", each)
    unseen = [Sample(frame, 0, (recipe.seed, index)) for index, frame in enumerate(held_out)]
    tests = gather_lessons(unseen, stages, work / "held-out", each)
    if start and not every_stage:
        bank = start.shapes
        lessons, tests = (extent.with_guesses(some, start.context, bank, recipe.seed) for some in (lessons, tests))
    else:
        bank = extent.collect_shapes(lessons)
    log.info("Fitting the rounds of context.")
    context = extent.fit_extent(lessons, bank, recipe, start.context if start else None, work / _digest(recipe))
    calibration = extent.fit_calibration(tests, context, bank)
    if start and not every_stage:
        return replace(start, context=context, calibration=calibration)

    log.info("Fitting the kinds of surface.")
    named = each(partial(kinds.kind_example, stages=stages, context=context), _some(samples, KIND_SAMPLES))
    return Model(*stages, context, bank, calibration, kinds.fit_kinds(list(filter(None, named)), recipe))


def _early_stages(
    samples: Sequence[Sample], recipe: Recipe, start: Model | None, path: Path, each: Mapper
) -> EarlyStages:
    if not path.exists():
        log.info("Fitting up and the visible labels.")
        pairs = list(each(early.first_examples, samples))
        up = early.fit_up([example for pair in pairs for example in pair[0]], recipe)
        labels = early.fit_labels([pair[1] for pair in pairs if pair[1]], recipe, start.labels if start else None)
        log.info("Fitting heights.")
        profiles = list(chain.from_iterable(each(partial(early.profile_examples, up=up, labels=labels), samples)))
        heights = early.fit_heights(profiles, recipe, start.heights.reader if start else None)
        arrays = nested("up", up.arrays()) | nested("labels", labels.arrays()) | nested("heights", heights.arrays())
        save_arrays(path, "checkpoint", 1, arrays)
    stored = load_arrays(path, "checkpoint", 1)
    up, labels = (Classifier.from_arrays(part(name, stored)) for name in ("up", "labels"))
    return EarlyStages(up, labels, HeightModel.from_arrays(part("heights", stored)))


def gather_lessons(samples: Sequence[Sample], stages: EarlyStages, folder: Path, each: Mapper) -> list[Lesson]:
    shards = [(folder / f"{first}.npz", samples[first : first + SHARD]) for first in range(0, len(samples), SHARD)]
    list(each(partial(extent.write_lessons, stages=stages), [shard for shard in shards if not shard[0].exists()]))
    return [lesson for path, _ in shards for lesson in extent.read_lessons(path)]


def _some(samples: Sequence[Sample], count: int) -> Sequence[Sample]:
    return samples[:: -(-len(samples) // count) | 1]  # an odd step takes each version of a frame in turn


def _inputs(frame: Frame) -> list[Path]:
    return [path for path in (frame.depth_path, frame.truth_path, frame.visible_path) if path]


def _digest(*inputs: object) -> str:
    """Names a checkpoint by all that it depends on, so that one from other inputs is never picked up."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
