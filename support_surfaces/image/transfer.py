"""Polygon transfer: training polygons that fit the current beliefs, copied in place (Guo and Hoiem, section 2.3)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from support_surfaces.core.overlap import MaskBank
from support_surfaces.image.photo import Floats, Indices, resize
from support_surfaces.image.polygons import Polygon

GRID = (48, 64)  # every photo is stretched onto it
THRESHOLD = 0.3
BEST_PHOTOS = 200
PRIOR_GUESSES = 8


class Match(NamedTuple):
    """The polygons of one class in one training photo."""

    photo: int
    label: int
    score: float


@dataclass(frozen=True)
class PolygonBank:
    masks: MaskBank
    owners: Indices  # (polygons,) ascending: photo * classes + label
    first_point: Indices  # (polygons + 1,)
    points: Floats  # (points, 2) as shares of the photo's size
    one_photo: bool  # a room's surfaces must agree in geometry, so each guess is taken whole from one photo

    @classmethod
    def of(cls, photos: Sequence[Sequence[Polygon]], classes: int, one_photo: bool) -> PolygonBank:
        ordered = [
            (n * classes + p.label, p) for n, photo in enumerate(photos) for p in sorted(photo, key=lambda p: p.label)
        ]
        return cls(
            MaskBank.of((_rasterise(photo, classes) for photo in photos), (classes, *GRID)),
            np.array([owner for owner, _ in ordered], np.int32),
            np.cumsum([0, *(len(polygon.points) for _, polygon in ordered)]).astype(np.int32),
            np.concatenate([np.empty((0, 2)), *(polygon.points for _, polygon in ordered)])
            .clip(0, 1)
            .astype(np.float32),
            one_photo,
        )

    def guesses(self, beliefs: Floats, count: int, without: int = -1) -> list[list[Match]]:
        """Up to `count` layouts for (rows, columns, classes) beliefs, best first. Training leaves out one photo."""
        by_class, overall = self.masks.overlaps(resize(beliefs, GRID).transpose(2, 0, 1))
        ranked = np.argsort(-overall, kind="stable")
        ranked = ranked[ranked != without][:BEST_PHOTOS]
        guesses: list[list[Match]] = [[] for _ in range(count)]
        for label, scores in enumerate(by_class.T):
            photos = ranked if self.one_photo else ranked[np.argsort(-scores[ranked], kind="stable")]
            for guess, photo in zip(guesses, photos.tolist(), strict=False):
                if scores[photo] > (0 if self.one_photo else THRESHOLD):
                    guess.append(Match(photo, label, float(scores[photo])))
        return [guess for guess in guesses if guess]

    def prior(self, guesses: Sequence[Sequence[Match]], shape: tuple[int, ...]) -> Floats:
        """(rows, columns, classes): the share of the best guesses that put each class on each cell."""
        prior = np.zeros((*GRID, self.masks.shape[0]), np.float32)
        for guess in guesses[:PRIOR_GUESSES]:
            for match in guess:
                prior[:, :, match.label] += self.masks.mask(match.photo, match.label)
        return resize(prior / PRIOR_GUESSES, shape)

    def polygons(self, guess: Sequence[Match], names: tuple[str, ...]) -> tuple[Polygon, ...]:
        polygons = []
        for photo, label, score in guess:
            owner = photo * self.masks.shape[0] + label
            for index in range(*np.searchsorted(self.owners, [owner, owner + 1])):
                points = self.points[self.first_point[index] : self.first_point[index + 1]]
                polygons.append(Polygon(label, names[label], points, score))
        return tuple(polygons)


def _rasterise(polygons: Sequence[Polygon], classes: int) -> Indices:
    """Drawn larger and then shrunk, because OpenCV fills every cell that an outline touches."""
    masks = np.zeros((classes, 4 * GRID[0], 4 * GRID[1]), np.uint8)
    for polygon in polygons:
        polygon.fill(masks[polygon.label], 255)
    return np.stack([resize(mask, GRID) > 128 for mask in masks])
