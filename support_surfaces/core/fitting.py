"""Fits classifiers, and the rounds of auto-context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import trange

from support_surfaces.core.classifier import Classifier, probabilities
from support_surfaces.core.context import Context, Stack, round_input, run_round
from support_surfaces.core.descent import Descent, add_gradients
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, load_arrays, save_arrays
from support_surfaces.core.template import build_template

IGNORED = -1


@dataclass(frozen=True)
class Example:
    stack: Stack
    labels: Array  # (cells,) signed integers: the class (for a single class, 0 or 1), or IGNORED
    weights: Array | None = None  # (cells,) how much each cell counts
    chance: float = 1.0  # how often it is drawn, relative to other examples
    fold: int = 0  # 0 or 1; examples from one photo or room belong to the same fold
    logits: Array | None = None  # the answer so far, which this round corrects
    hints: Array | None = None


@dataclass(frozen=True)
class Plan:
    classes: int
    widths: tuple[int, ...] = (16, 32, 48, 48, 48, 48)
    steps: int = 2000
    batch: int = 4  # examples a step
    rate: float = 0.006
    decay: float = 0.05
    linear: bool = False
    context: bool = True
    coarse: bool = False
    mirror: bool = True  # whether the evidence stays true when left and right are swapped
    seed: int = 0


def fit_classifier(examples: Sequence[Example], plan: Plan, start: Classifier | None = None) -> Classifier:
    """Minimises cross-entropy, from scratch or onward from a copy of `start`."""
    if not examples:
        raise InputError("there are too few examples to train on")
    random = np.random.default_rng(plan.seed)
    if start:
        classifier = replace(start, weights=[w.copy() for w in start.weights], biases=[b.copy() for b in start.biases])
    else:
        classifier = _untrained(examples[0], plan, random)
    descent = Descent(classifier, plan.decay)
    chances = np.array([example.chance for example in examples], float)
    drawn = random.choice(len(examples), (plan.steps, plan.batch), p=chances / chances.sum())
    for step in trange(plan.steps, desc="fitting", disable=None, leave=False):
        for index in drawn[step]:
            _learn_from(examples[index], classifier, plan.mirror, random, descent.gradients)
        progress = (step + 0.5) / plan.steps
        descent.step(plan.rate * min(progress / 0.03, 1, (1 - progress) / 0.7))
    # As it will be once stored, so that a resumed run gives what an unbroken one does.
    return Classifier.from_arrays(classifier.arrays())


def fit_context(
    examples: Sequence[Example],
    plans: Sequence[Plan],
    hints_for: Callable[[int, Array], Array] | None = None,
    start: Context | None = None,
    checkpoints: Path | None = None,
) -> Context:
    """Fits one round for each plan, on the two folds in turn, so that each round corrects answers on examples
    that the round before it did not fit.

    With `hints_for(index of an example, its logits)`, the last plan is for the final round.
    Rounds found in the folder `checkpoints` are not fitted again.
    """
    earlier = [*start.rounds, *filter(None, [start.final])] if start else []
    fitted: list[Classifier] = []
    for number, plan in enumerate(plans):
        if fitted:
            examples = [replace(each, logits=run_round(fitted[-1], each.stack, each.logits)) for each in examples]
        fold = {index: each for index, each in enumerate(examples) if each.fold == number % 2 or len(plans) == 1}
        if hints_for and number == len(plans) - 1:
            for index, each in fold.items():
                assert each.logits is not None
                fold[index] = replace(each, hints=hints_for(index, each.logits))
        chosen = list(fold.values())
        path = checkpoints / f"round{number}.npz" if checkpoints else None
        if path and path.exists():
            fitted.append(Classifier.from_arrays(load_arrays(path, "checkpoint", 1)))
            continue
        first = earlier[number] if earlier else _successor(fitted[-1], chosen[0], plan) if fitted and chosen else None
        fitted.append(fit_classifier(chosen, replace(plan, seed=plan.seed + number), first))
        if path:
            save_arrays(path, "checkpoint", 1, fitted[-1].arrays())
    return Context(fitted[:-1], fitted[-1]) if hints_for else Context(fitted)


def _untrained(example: Example, plan: Plan, random: np.random.Generator) -> Classifier:
    channels = round_input(example.stack, example.logits, example.hints)[2].shape[1]
    fresh = Classifier.untrained(channels, plan.classes, plan.widths, random, plan.linear, plan.context)
    return replace(fresh, coarse=plan.coarse)


def _successor(last: Classifier, example: Example, plan: Plan) -> Classifier:
    """A round that starts with what the last one learned to notice, and with no correction to make."""
    fresh = _untrained(example, plan, np.random.default_rng(plan.seed))
    if [weights.shape for weights in fresh.weights[1:]] != [weights.shape for weights in last.weights[1:]]:
        return fresh
    fresh.weights[0][:, : last.channels] = last.weights[0]
    weights = [fresh.weights[0], *last.weights[1:-1], fresh.weights[-1]]
    return replace(fresh, weights=weights, biases=[*last.biases[:-1], fresh.biases[-1]])


def _learn_from(
    example: Example, classifier: Classifier, mirror: bool, random: np.random.Generator, gradients: list[Array]
) -> None:
    rows, cells, evidence = round_input(example.stack, example.logits, example.hints)
    cells, labels = np.array(cells), example.labels[rows]
    if not len(cells):
        return
    if mirror and random.random() < 0.5:
        cells[:, 2] = cells[:, 2].max() - cells[:, 2]
    cells[:, 1:] += random.integers(0, 1 << classifier.levels, 2, np.int16)  # blocks may fall anywhere
    cells, evidence, row_of_cell = classifier.units(cells, evidence)
    template = build_template(cells, classifier.levels)
    steps = classifier.trace(template, evidence)
    answer = steps[-1].result[1:, : classifier.classes].take(row_of_cell, axis=0)
    logits = answer + (0 if example.logits is None else example.logits[rows])
    wanted = labels[:, None] == (np.arange(classifier.classes) if classifier.classes > 1 else 1)
    counts = (labels != IGNORED) * np.asarray(1 if example.weights is None else example.weights[rows], np.float32)
    slope = (probabilities(logits) - wanted) * counts[:, None]
    if classifier.coarse:
        slope = np.array([np.bincount(row_of_cell, by_cell) for by_cell in slope.T]).T
    add_gradients(classifier, template, steps, slope, gradients)
