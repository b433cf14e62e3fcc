"""Object boxes: a detector that needs no download, confidence maps, and shape masks for the CRF."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.image import dino
from support_surfaces.image.classes import Classes
from support_surfaces.image.photo import Bytes, Floats, blur, resize

MASK_SIZE = 16
ASPECT_EDGES = (0.7, 1.5)  # width over height: one mask each for tall, square and wide boxes
SMALLEST = 12  # cells
_THRESHOLDS = (0.25, 0.45, 0.65, 0.85)
_MOST_PER_THRESHOLD = 12
_LEAST_SCORE, _LEAST_DETR_SCORE = 0.1, 0.5
_COCO_NAMES = {"airplane": "aeroplane", "stop sign": "sign", "bench": "chair"}


@dataclass(frozen=True)
class Box:
    """An object, in pixels of the photo. A `name` that is not one of the model's classes means any foreground."""

    left: float
    top: float
    right: float
    bottom: float
    score: float = 1.0
    name: str = ""

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.corners)) or self.right < self.left or self.bottom < self.top:
            raise InputError(f"a box is finite left, top, right and bottom in that order, not {self.corners}")
        if not 0 <= self.score <= 1:
            raise InputError(f"a box's score must be from 0 to 1, not {self.score}")

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom

    def scaled(self, x: float, y: float) -> Box:
        return replace(self, left=self.left * x, top=self.top * y, right=self.right * x, bottom=self.bottom * y)

    def window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns of a map that the box covers, when it is in that map's units."""
        top, bottom = (round(min(max(edge, 0), shape[0])) for edge in (self.top, self.bottom))
        left, right = (round(min(max(edge, 0), shape[1])) for edge in (self.left, self.right))
        return slice(top, bottom), slice(left, right)


@dataclass(frozen=True)
class ObjectDetector:
    """Proposes the connected regions of likely foreground, and scores how likely each box fits a true one.

    All its boxes are in lattice cells.
    """

    weights: Floats  # logistic regression over the features of `propose`
    masks: Floats  # (aspects, MASK_SIZE, MASK_SIZE): how often each part of a box is the object

    def detect(self, probabilities: Floats, classes: Classes) -> list[Box]:
        boxes, features = propose(probabilities, classes)
        scores = 0.5 + 0.5 * np.tanh(features @ self.weights / 2)
        overlaps = box_overlaps(boxes, boxes)
        kept: list[int] = []
        for index in np.argsort(-scores):
            if scores[index] >= _LEAST_SCORE and not (overlaps[index, kept] > 0.5).any():
                kept.append(index)
        return [replace(boxes[index], score=float(scores[index])) for index in kept]

    def shape_votes(self, boxes: Sequence[Box], shape: tuple[int, ...], classes: Classes) -> Floats:
        """(rows, columns, classes): each box's mask times its score, for its class."""
        votes = np.zeros((*shape[:2], len(classes.names)), np.float32)
        for box in objects_among(boxes, classes):
            label = classes.find(box.name)
            labels = slice(len(classes.background), None) if label is None else slice(label, label + 1)
            part = votes[box.window(shape)][:, :, labels]
            if part.size:
                np.maximum(part, box.score * resize(self.masks[aspect_index(box)], part.shape)[:, :, None], out=part)
        return votes


def objects_among(boxes: Sequence[Box], classes: Classes) -> list[Box]:
    """A box around a background class, such as a tree, hides nothing."""
    return [box for box in boxes if classes.find(box.name) not in range(len(classes.background))]


def aspect_index(box: Box) -> int:
    return sum(box.right - box.left > edge * (box.bottom - box.top) for edge in ASPECT_EDGES)


def confidence_map(boxes: Sequence[Box], shape: tuple[int, ...]) -> Floats:
    """The highest score of any box over each cell."""
    confidence = np.zeros(shape[:2], np.float32)
    for box in sorted(boxes, key=lambda box: box.score):
        confidence[box.window(shape)] = box.score
    return confidence


def box_overlaps(first: Sequence[Box], second: Sequence[Box]) -> Floats:
    """Intersection over union of every pair."""
    a = np.array([box.corners for box in first], np.float32).reshape(-1, 1, 4)
    b = np.array([box.corners for box in second], np.float32).reshape(1, -1, 4)
    shared = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0).prod(axis=2)
    return shared / ((a[..., 2:] - a[..., :2]).prod(axis=2) + (b[..., 2:] - b[..., :2]).prod(axis=2) - shared + 1e-6)


def connected_regions(mask: Bytes) -> list[tuple[Box, Bytes]]:
    """The box of each large enough region, with the region's mask inside it; largest first."""
    _, numbers, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    regions = []
    for number in np.argsort(-statistics[1:, cv2.CC_STAT_AREA], kind="stable") + 1:
        left, top, width, height, area = statistics[number].tolist()
        if area >= SMALLEST:
            box = Box(left, top, left + width, top + height)
            regions.append((box, numbers[top : top + height, left : left + width] == number))
    return regions


PROPOSAL_FEATURES = 12


def propose(probabilities: Floats, classes: Classes) -> tuple[list[Box], Floats]:
    """Candidate boxes from the unary probabilities, and a row of features for each."""
    objects = probabilities[:, :, len(classes.background) :]
    foreground = blur(objects @ np.ones(objects.shape[2], np.float32), 0.7)
    boxes, features = [], []
    for threshold in _THRESHOLDS:
        for box, inside in connected_regions(foreground > threshold)[:_MOST_PER_THRESHOLD]:
            window = box.window(foreground.shape)
            wider = foreground[Box(box.left - 3, box.top - 3, box.right + 3, box.bottom + 3).window(foreground.shape)]
            values, shares = foreground[window][inside], objects[window][inside].sum(axis=0)
            around = (wider.sum() - foreground[window].sum()) / (wider.size - inside.size + 1)
            size, aspect = math.log(values.size / foreground.size) / 4, math.log(inside.shape[1] / inside.shape[0])
            confidence = [threshold, threshold**2, values.mean(), values.max(), around, shares.max() / shares.sum()]
            features.append([1, *confidence, size, aspect, aspect**2, inside.mean(), box.bottom / len(foreground)])
            boxes.append(replace(box, name=classes.foreground[shares.argmax()]))
    return boxes, np.array(features, np.float32).reshape(-1, PROPOSAL_FEATURES)


def detr_boxes(image: Bytes, shape: tuple[int, ...]) -> list[Box]:
    """DETR's confident boxes in a working image, in the units of a map of `shape`."""
    left_top_right_bottom = np.array([shape[1], shape[0]] * 2)
    return [
        Box(*(np.clip(corners, 0, 1) * left_top_right_bottom).tolist(), score, _COCO_NAMES.get(name, name))  # type: ignore[call-arg]
        for corners, score, name in dino.detr_objects(image)
        if score >= _LEAST_DETR_SCORE
    ]
