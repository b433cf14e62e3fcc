"""Labelled polygons, and the way between them and label images."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from support_surfaces.image.photo import Bytes, Floats

_SMALLEST = 0.005  # of the photo
_FRACTION_BITS = 4


@dataclass(frozen=True, eq=False)
class Polygon:
    """One background region, as a whole: it runs behind whatever stands in front of it."""

    label: int
    name: str
    points: Floats  # (n, 2) as x, y from the photo's top left corner: pixels in a `Labeling`, else shares of its size
    score: float = 1.0

    def scaled(self, x: float, y: float) -> Polygon:
        return replace(self, points=(self.points * (x, y)).astype(np.float32))

    def fill(self, image: Bytes, value: int) -> Bytes:
        """Draw into an image, with the points as shares of its size."""
        corners = (self.points * image.shape[1::-1] - 0.5) * 2**_FRACTION_BITS
        return cv2.fillPoly(image, [np.rint(corners).astype(np.int32)], value, shift=_FRACTION_BITS)


Layout = tuple[Polygon, ...]  # one guess at the whole background


def paint(polygons: Iterable[Polygon], labels: Bytes) -> Bytes:
    """Flatten polygons into a label image, small ones over large ones."""
    for polygon in sorted(polygons, key=lambda polygon: -cv2.contourArea(polygon.points.astype(np.float32))):
        polygon.fill(labels, polygon.label)
    return labels


def trace(labels: Bytes, names: tuple[str, ...]) -> tuple[Polygon, ...]:
    """The outer outline of each connected region of the named classes."""
    polygons = []
    for label, name in enumerate(names):
        for contour in cv2.findContours((labels == label).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[
            0
        ]:
            corners = cv2.approxPolyDP(contour, 1.5, True)[:, 0]
            if len(corners) >= 3 and cv2.contourArea(contour) >= _SMALLEST * labels.size:
                polygons.append(Polygon(label, name, ((corners + 0.5) / labels.shape[::-1]).astype(np.float32)))
    return tuple(polygons)


def fill_nearest(labels: Bytes, known: Bytes) -> Bytes:
    """Give every pixel the label of the nearest one where `known` holds, if there is any."""
    if not known.any():
        return labels
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[known][nearest - 1]  # OpenCV numbers the known pixels from 1, row by row
