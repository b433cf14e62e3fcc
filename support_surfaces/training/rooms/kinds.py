"""Fits the classifier that names each surface's kind."""

from collections.abc import Sequence

import cv2
import numpy as np

from support_surfaces.core.classifier import Classifier, grid_cells
from support_surfaces.core.context import Context, Stack
from support_surfaces.core.files import Array
from support_surfaces.core.fitting import IGNORED, Example, Plan, fit_classifier
from support_surfaces.formats.images import read_labels
from support_surfaces.room.assembly import KIND_CHANNELS, kind_evidence, own_heights
from support_surfaces.room.evidence import gather_evidence
from support_surfaces.room.overhead import Overhead
from support_surfaces.room.regions import find_regions, spread
from support_surfaces.room.sight import ON_TOP
from support_surfaces.room.surfaces import KINDS
from support_surfaces.room.volume import VOXEL
from support_surfaces.training.rooms.early import bundled, shows_something
from support_surfaces.training.rooms.extent import EarlyStages, overhead_of
from support_surfaces.training.rooms.recipe import Recipe
from support_surfaces.training.rooms.samples import Loaded, Sample
from support_surfaces.training.rooms.targets import cell_targets

_NYU40 = {"floor": (2, 20), "table": (3, 7, 12, 14, 17, 32), "seat": (5, 6, 33), "bed": (4,), "shelf": (10, 15)}
_KIND_OF_NYU40 = np.full(256, IGNORED)
for _name, _classes in _NYU40.items():
    _KIND_OF_NYU40[list(_classes)] = KINDS.index(_name)


def kind_example(sample: Sample, stages: EarlyStages, context: Context) -> Example | None:
    """The regions that the detector finds, each named by the vote of its cells."""
    loaded = sample.load()
    if not shows_something(loaded):
        return None
    overhead = overhead_of(loaded, stages)
    cells = overhead.open_cells()
    stack = gather_evidence(overhead, cells[cells[:, 0] > 0])
    regions = find_regions(spread(stack.cells, context.run(stack)[:, 0], overhead.sight.shape) > 0)
    votes = np.zeros((len(regions.boxes), len(KINDS) + 1))
    np.add.at(votes, (regions.number[tuple(stack.cells.T)], _cell_kinds(loaded, overhead, stack.cells)), 1)
    votes = votes[:, :-1]  # IGNORED fell into the last column
    named = (votes.max(axis=1) >= 5) & (regions.boxes[:, 5] >= 8)
    evidence = kind_evidence(regions, stack, *own_heights(regions, overhead.tops, overhead.layers.heights))[named]
    return Example(Stack(grid_cells(1, len(evidence)), evidence), votes.argmax(axis=1)[named]) if named.any() else None


def _cell_kinds(loaded: Loaded, overhead: Overhead, cells: Array) -> Array:
    if "kind" in loaded.truth.extras:
        return np.r_[loaded.truth.extras["kind"].astype(int), IGNORED][cell_targets(loaded.truth, cells, overhead)[1]]
    kinds = np.full(len(cells), IGNORED)
    if path := loaded.sample.frame.nyu40_path:
        classes = cv2.resize(read_labels(path), loaded.unaltered.shape[::-1], interpolation=cv2.INTER_NEAREST)
        seen = overhead.sight[tuple(cells.T)] == ON_TOP
        centres = np.c_[
            (cells[seen, :0:-1] + 0.5) * VOXEL, overhead.layers.heights[cells[seen, 0]], np.ones(seen.sum())
        ]
        u, v, depth = overhead.camerawork.pixel_from_grid @ centres.T
        pixels = np.ravel_multi_index(((v / depth).astype(int), (u / depth).astype(int)), classes.shape, mode="clip")
        kinds[seen] = _KIND_OF_NYU40[classes.take(pixels)]
    return kinds


def fit_kinds(examples: Sequence[Example], recipe: Recipe) -> Classifier:
    plan = Plan(len(KINDS), (48,), recipe.steps(800), rate=0.01, decay=0.3, context=False, seed=recipe.seed)
    if not examples:  # the truth names no kinds, or the rounds have found nothing yet
        blank = Stack(grid_cells(1, 1), np.zeros((1, KIND_CHANNELS), np.uint8))
        examples = [Example(blank, np.array([KINDS.index("table")]))]
    return fit_classifier(bundled(examples, 16), plan)
