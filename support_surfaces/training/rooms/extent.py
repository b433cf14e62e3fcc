"""Fits the extent of surfaces: the rounds of context, the bank of shapes, and the calibration."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from support_surfaces.core.classifier import Classifier, probabilities
from support_surfaces.core.context import Context, Stack
from support_surfaces.core.files import Array, atomic_path, nested, part, read_npz, write_npz
from support_surfaces.core.fitting import IGNORED, Example, Plan, fit_context
from support_surfaces.core.shapes import SHAPE, ShapeBank
from support_surfaces.room.beliefs import is_hidden
from support_surfaces.room.configurations import POOL, SMALLEST_REGION, match_shapes
from support_surfaces.room.evidence import CHANNELS, COUPLINGS, gather_evidence
from support_surfaces.room.heights import HeightModel, find_layers, height_profile
from support_surfaces.room.overhead import Overhead, project_overhead
from support_surfaces.room.regions import find_regions, spread, window
from support_surfaces.training.rooms.early import shows_something, visible_of
from support_surfaces.training.rooms.recipe import Recipe
from support_surfaces.training.rooms.samples import Loaded, Sample
from support_surfaces.training.rooms.targets import cell_targets, over_stairs

# Units at each level of the ray template. The first round reads far, on blocks of 2x2 cells; the others add detail.
FIRST_WIDTHS, LATER_WIDTHS = (16, 48, 64, 64, 64), (16, 16, 32, 32)
BANK_SIZE = 160
USUAL_CELLS = 6000
FLOOR_SHARE, FLOOR_WEIGHT = 0.35, 0.5  # floors are half of all cells, and easy
STAIRS_WEIGHT = 4.0  # floor that is not there costs a robot far more than floor that is missed
# Real frames are few, and fewer still know what lies behind their clutter.
CHANCE_OF_REAL, CHANCE_OF_REAL_WITH_HIDDEN = 0.7, 3.0
WEIGHT_OF_REAL = 2.0  # their truth judges only the middle of each surface


class EarlyStages(NamedTuple):
    up: Classifier
    labels: Classifier
    heights: HeightModel


class Lesson(NamedTuple):
    example: Example
    sight: Array


def overhead_of(loaded: Loaded, stages: EarlyStages) -> Overhead:
    visible = visible_of(loaded, stages.up, stages.labels)
    return project_overhead(visible, find_layers(height_profile(visible.lattice, visible.labels), stages.heights))


def write_lessons(job: tuple[Path, Sequence[Sample]], stages: EarlyStages) -> None:
    """The evidence, which is most of it, goes into a file of its own that is mapped into memory, not read."""
    path, samples = job
    arrays: dict[str, Array] = {}
    evidence = [np.zeros((0, CHANNELS), np.uint8)]
    for loaded in filter(shows_something, (sample.load() for sample in samples)):
        random = np.random.default_rng((*loaded.sample.seed, 1))
        if loaded.sample.donors:
            loaded = loaded.rescaled(random.uniform(0.88, 1.12))
        overhead, truth = overhead_of(loaded, stages), loaded.truth
        cells = overhead.open_cells()
        has_stairs = np.any(truth.extras.get("drop"))
        if not has_stairs and random.random() > FLOOR_SHARE:
            cells = cells[cells[:, 0] > 0]
        stack = gather_evidence(overhead, cells)
        labels, _ = cell_targets(truth, cells, overhead)
        knows_hidden = (truth.hidden & ~truth.floor).any()
        chance = 1 if loaded.rendered else CHANCE_OF_REAL_WITH_HIDDEN if knows_hidden else CHANCE_OF_REAL
        balance = np.clip((USUAL_CELLS / (len(cells) + 1)) ** 0.5, 0.5, 3)  # a wrist's view matters as a hall does
        facts = [loaded.sample.fold, chance, balance * (1 if loaded.rendered else WEIGHT_OF_REAL)]
        lesson = {"cells": cells, "coupling": stack.coupling, "labels": labels, "sight": overhead.sight, "facts": facts}
        lesson["over_stairs"] = over_stairs(truth, cells, overhead)
        arrays |= nested(str(len(evidence) - 1), lesson)
        evidence.append(stack.evidence)
    with atomic_path(path.with_suffix(".npy")) as partial:
        np.save(partial, np.concatenate(evidence))
    write_npz(path, arrays | {"counts": [len(each) for each in evidence[1:]]})


def read_lessons(path: Path) -> list[Lesson]:
    arrays, evidence = read_npz(path), np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
    lessons, start = [], 0
    for index, count in enumerate(arrays["counts"]):
        own = part(str(index), arrays)
        fold, chance, weight = own["facts"]
        weights = np.select([own["over_stairs"], own["cells"][:, 0] == 0], [STAIRS_WEIGHT, FLOOR_WEIGHT], 1) * weight
        stack = Stack(own["cells"], evidence[start : start + count], own["coupling"])
        if (own["labels"] != IGNORED).any():
            lessons.append(
                Lesson(Example(stack, own["labels"], weights.astype(np.float16), chance, int(fold)), own["sight"])
            )
        start += count
    return lessons


def collect_shapes(lessons: Sequence[Lesson]) -> ShapeBank:
    shapes = [np.ones((4, 4), bool)]
    for example, sight in lessons:
        cells = example.stack.cells
        raised = ((example.labels == 1) & (cells[:, 0] > 0)).astype(np.float32)
        index, boxes = find_regions(spread(cells, raised, sight.shape) > 0)
        for region in np.flatnonzero(boxes[:, 5] >= SMALLEST_REGION):
            mask = (index[window(boxes[region])] == region).astype(np.float32)
            size = tuple(np.clip(np.array(mask.shape[::-1]) // POOL, 1, SHAPE).tolist())
            pooled = cv2.resize(mask, size, interpolation=cv2.INTER_AREA) >= 0.5
            pooled = pooled[pooled.any(axis=1)][:, pooled.any(axis=0)]
            if pooled.size and find_regions(pooled[None]).boxes.shape[0] == 2:
                shapes.append(pooled)
        if len(shapes) > 2 * BANK_SIZE:
            break
    return ShapeBank.covering(shapes, BANK_SIZE)


def round_plans(recipe: Recipe, examples: int) -> list[Plan]:
    """One for each round. A few frames, as when fine-tuning, are not gone over more than a few dozen times."""
    doublings = sum(3 * 2**level <= recipe.radius for level in range(len(FIRST_WIDTHS)))
    return [
        Plan(
            classes=1,
            widths=LATER_WIDTHS[: doublings + 1] if number else FIRST_WIDTHS[: max(doublings, 1)],
            coarse=number == 0 and doublings > 0,
            steps=recipe.steps(min(6000 if number else 40000, 4 * examples)),
            rate=0.004 if examples > 2000 else 0.0003,
            linear=recipe.linear,
            context=recipe.radius > 0,
            seed=recipe.seed,
        )
        for number in range(recipe.rounds + recipe.shapes)
    ]


def fit_extent(
    lessons: Sequence[Lesson], bank: ShapeBank, recipe: Recipe, start: Context | None, checkpoints: Path
) -> Context:
    examples = [lesson.example for lesson in lessons]
    if not recipe.neighbours:
        examples = [replace(each, stack=replace(each.stack, coupling=0 * each.stack.coupling)) for each in examples]

    def hints_for(index: int, logits: Array) -> Array:
        return match_shapes(examples[index].stack.cells, logits, lessons[index].sight, bank)[1]

    context = fit_context(
        examples, round_plans(recipe, len(examples)), hints_for if recipe.shapes else None, start, checkpoints
    )
    if not recipe.neighbours:
        for classifier in (*context.rounds[1:], *filter(None, [context.final])):
            classifier.weights[0][:, CHANNELS + 1 : CHANNELS + 1 + COUPLINGS] = 0
    return context


def with_guesses(lessons: Sequence[Lesson], context: Context, bank: ShapeBank, seed: int) -> list[Lesson]:
    """Draws a label for each unjudged cell from a model's own belief.

    A recording confirms hidden surfaces far more often than it rules them out. Fitted to that alone, a model would
    learn to invent them; with these labels it keeps its opinion wherever the recording has none.
    """
    random, filled = np.random.default_rng(seed), []
    for lesson in lessons:
        labels, belief = lesson.example.labels, probabilities(_answer(lesson, context, bank))[:, 0]
        labels = np.where(labels == IGNORED, random.random(len(labels)) < belief, labels)
        filled.append(Lesson(replace(lesson.example, labels=labels), lesson.sight))
    return filled


def _answer(lesson: Lesson, context: Context, bank: ShapeBank) -> Array:
    stack = lesson.example.stack
    logits = context.run(stack)
    return context.finish(stack, logits, match_shapes(stack.cells, logits, lesson.sight, bank)[1])


def fit_calibration(lessons: Sequence[Lesson], context: Context, bank: ShapeBank) -> Array:
    """Platt scaling on held-out frames, of seen cells and of hidden ones."""
    rows = [np.zeros((0, 4))]
    for lesson in lessons:
        example, stack, logits = lesson.example, lesson.example.stack, _answer(lesson, context, bank)
        table = np.c_[logits, example.labels, example.weights, is_hidden(stack.cells, lesson.sight)]
        rows.append(table[(example.labels != IGNORED) & (stack.cells[:, 0] > 0) & (np.abs(logits[:, 0]) < 6)])
    table = np.concatenate(rows)
    calibration = np.array([[1, 0], [1, 0]], np.float32)
    for hidden in (0, 1):
        logit, label, weight, _ = table[table[:, 3] == hidden].T
        if min(label.sum(), (1 - label).sum()) > 2000:  # cells come in patches, so fewer would fit only noise
            fitted = LogisticRegression().fit(logit[:, None], label, sample_weight=weight)
            calibration[hidden] = fitted.coef_.item(), fitted.intercept_.item()
    return calibration
