"""Finds the heights at which there may be surfaces: the floor's, seen or not, then the raised ones."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from support_surfaces.core.classifier import Classifier, as_evidence, probabilities
from support_surfaces.core.files import Array, finite, nested, part
from support_surfaces.core.jit import kernel
from support_surfaces.room.labels import CEILING, FLOOR, OBJECT, WALL
from support_surfaces.room.points import LEVEL, Lattice

BIN = 0.02
BOTTOM, BINS = -4.0, 320  # heights are measured from the camera
BIN_HEIGHTS = BOTTOM + BIN * (np.arange(BINS) + 0.5)
LOWEST_RAISED, HIGHEST_RAISED = 6, 120  # bins above the floor
SUPPRESSED = 0.09  # metres on either side of a chosen height
MAX_LAYERS = 8
# A spare layer costs only time, and a missing one costs its surfaces, so the SVM's 0.5 is not asked for. A doubtful
# height still gets a layer if it shows SOME_TOP square metres that face up.
DOUBTFUL_LAYER, WORTH_A_LOOK, SOME_TOP = 0.39, 0.22, 0.008
STAIRS_DOWN = 0.25  # the odds of a view in which much does lie below the floor, if only as a reflection
NOTHING, FLOOR_HEIGHT, RAISED_HEIGHT = range(3)

UP, UP_BLOCKS, UP_OBJECT, DOWN, UPRIGHT, FLOORS, WALLS, CEILINGS, OBJECTS, EDGES, BLOCKS, UP_MOMENT = range(12)
# The amount of each kind of evidence in a bin from which it starts to matter.
_NOTICEABLE = np.array([2e-3, 3e-4, 2e-3, 2e-3, 2e-3, 2e-3, 2e-3, 2e-3, 2e-3, 1e-3, 3e-4], np.float32)
PROFILE_CHANNELS = len(_NOTICEABLE) + 6
_SHARE_BELOW, _MAGNIFIED = len(_NOTICEABLE) + 1, 30
_AGGREGATED = np.array([-4, -2, -1, 0, 1, 2, 4])
AGGREGATE_CHANNELS = len(_AGGREGATED) * UP_MOMENT + 4


class HeightModel(NamedTuple):
    reader: Classifier  # of the whole profile, for how the floor, the furniture and the ceiling go together
    prior: Array  # (HIGHEST_RAISED + 1,) how common surfaces are at each height above the floor, at most 1
    svm: Array  # weights for `aggregate`, then the intercept

    def arrays(self) -> dict[str, Any]:
        return nested("reader", self.reader.arrays()) | {"prior": self.prior, "svm": self.svm}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "HeightModel":
        prior, svm = finite(arrays["prior"], HIGHEST_RAISED + 1), finite(arrays["svm"], AGGREGATE_CHANNELS + 1)
        return cls(Classifier.from_arrays(part("reader", arrays)), prior, svm)


class Layers(NamedTuple):
    floor: float  # from the camera
    floor_seen: bool
    heights: Array  # above the floor, rising from the floor's own 0
    scores: Array  # 0 to 1
    priors: Array


def find_layers(profile: Array, model: HeightModel, seen_only: bool = False) -> Layers:
    """With `seen_only`, nothing later weighs the layers, so only sure ones that show a top are kept."""
    evidence = profile_evidence(profile)
    belief = read_profile(evidence, model.reader)
    floor_bin, floor_score = most_likely_floor(evidence, belief)
    refined, area = _refined(profile)
    bins, features = aggregate(evidence, belief, floor_bin, model.prior)
    margins, heights = features @ model.svm[:-1] + model.svm[-1], refined[bins] - refined[floor_bin]
    scores = 0.5 + margins / 4
    least = np.where(area[bins] > SOME_TOP, *((0.5, np.inf) if seen_only else (WORTH_A_LOOK, DOUBTFUL_LAYER)))
    peaks = _strongest_peaks(scores, heights, scores > least)
    peaks = peaks[np.argsort(heights[peaks])]
    return Layers(
        floor=float(refined[floor_bin]),
        floor_seen=bool(area[floor_bin] > 0.03),
        heights=np.concatenate([[0], heights[peaks]]),
        scores=np.concatenate([[floor_score], scores[peaks].clip(0, 1)]),
        priors=np.concatenate([[1], model.prior[bins[peaks] - floor_bin]]),
    )


def height_profile(lattice: Lattice, labels: Array) -> Array:
    """(BINS, kinds): how much of each kind of evidence lies at each height."""
    return _profile(lattice.points[2], lattice.normals[2], lattice.area, lattice.edges, labels)


def profile_evidence(profile: Array) -> Array:
    below = np.cumsum(profile[:, BLOCKS]) / max(profile[:, BLOCKS].sum(), 1e-9)
    amounts = np.log1p(profile[:, :UP_MOMENT] / _NOTICEABLE) / 6
    place = [
        below,
        _MAGNIFIED * below,
        _MAGNIFIED * (1 - below),
        -BIN_HEIGHTS / 4,
        1 + BIN_HEIGHTS / 2,
        BIN_HEIGHTS / 2,
    ]
    return as_evidence(np.concatenate([amounts, np.array(place).T], axis=1))


def read_profile(evidence: Array, reader: Classifier) -> Array:
    return probabilities(reader.grid_logits(evidence[None]))


def most_likely_floor(evidence: Array, belief: Array) -> tuple[int, float]:
    """The peak of the likeliest stretch of heights, so that a wide guess can outweigh a sharp but weak one."""
    beneath = np.concatenate([np.zeros(8), evidence[:-8, _SHARE_BELOW] / (255 * _MAGNIFIED)])
    solid = STAIRS_DOWN + np.exp(beneath / -0.005)  # little is ever seen well below a floor
    likelihood = np.convolve(belief[:, FLOOR_HEIGHT] * solid, [1, 2, 1], "same") * (BIN_HEIGHTS < -0.03) + 1e-12
    stretches = np.convolve(likelihood, [0.5, 0.8, 0.9, 1, 1, 1, 1, 1, 0.9, 0.8, 0.5], "same")
    first = max(int(np.argmax(stretches)) - 3, 0)
    return first + int(np.argmax(likelihood[first : first + 7])), float(stretches.max() / likelihood.sum())


def aggregate(evidence: Array, belief: Array, floor_bin: int, prior: Array) -> tuple[Array, Array]:
    """The bins that could be raised surfaces, and for each what the SVM reads: the evidence at and around it."""
    rises = np.arange(LOWEST_RAISED, min(HIGHEST_RAISED + 1, BINS - floor_bin - _AGGREGATED[-1]))
    bins = floor_bin + rises
    around = evidence[:, :UP_MOMENT][bins[:, None] + _AGGREGATED].reshape(len(bins), -1) * np.float32(1 / 255)
    raised = belief[bins, RAISED_HEIGHT]
    priors = [prior[rises], BIN_HEIGHTS[bins] > 0, raised, np.log(raised + 1e-4) / 3]
    return bins, np.concatenate([around, np.array(priors, np.float32).T], axis=1)


@kernel
def _profile(height: Array, facing: Array, area: Array, edges: Array, labels: Array) -> Array:
    profile = np.zeros((BINS, UP_MOMENT + 1), np.float32)
    share = np.float32(1 / area.size)
    for row in range(min(area.shape[0], 2 * labels.shape[0])):
        for column in range(min(area.shape[1], 2 * labels.shape[1])):
            place, size = (height[row, column] - np.float32(BOTTOM)) * np.float32(1 / BIN), area[row, column]
            if size == 0 or not 0 <= place < BINS:
                continue
            entry, label = profile[np.uint16(place)], labels[row >> 1, column >> 1]
            if facing[row, column] > LEVEL:
                entry[UP] += size
                entry[UP_BLOCKS] += share
                entry[UP_OBJECT] += size * label[OBJECT]
                entry[UP_MOMENT] += size * height[row, column]
            elif facing[row, column] < -LEVEL:
                entry[DOWN] += size
            elif abs(facing[row, column]) < 0.4:
                entry[UPRIGHT] += size * label[OBJECT]
            entry[FLOORS] += size * label[FLOOR]
            entry[WALLS] += size * label[WALL]
            entry[CEILINGS] += size * label[CEILING]
            entry[OBJECTS] += size * label[OBJECT]
            entry[EDGES] += size * np.float32((edges[0, row, column] | edges[1, row, column]) != 0)
            entry[BLOCKS] += share
    return profile


@kernel
def _strongest_peaks(scores: Array, heights: Array, open_bins: Array) -> Array:
    """Non-maximum suppression, the strongest first."""
    peaks = np.empty(MAX_LAYERS - 1, np.intp)
    for found in range(len(peaks)):
        best, highest = -1, -np.inf
        for place in range(len(scores)):
            if open_bins[place] and heights[place] > SUPPRESSED and scores[place] > highest:
                best, highest = place, scores[place]
        if best < 0:
            return peaks[:found]
        peaks[found] = best
        for place in range(len(scores)):
            open_bins[place] &= abs(heights[place] - heights[best]) > SUPPRESSED
    return peaks


@kernel
def _refined(profile: Array) -> tuple[Array, Array]:
    """Shifts each bin's height onto the up-facing points nearby, if there are any. Also gives their area."""
    heights, areas = np.empty(BINS), np.empty(BINS)
    for start in range(BINS):
        height, area = BIN_HEIGHTS[start], 0.0
        for _ in range(3):
            moment, area = 0.0, 0.0
            for near in range(max(start - 2, 0), min(start + 3, BINS)):
                closeness = max(1 - ((BIN_HEIGHTS[near] - height) / 0.045) ** 2, 0)
                moment, area = moment + closeness * profile[near, UP_MOMENT], area + closeness * profile[near, UP]
            height = (moment + 1e-3 * height) / (area + 1e-3)
        heights[start], areas[start] = height, area
    return heights, areas
