"""Vanishing-point cues: straight edges vote for the point where they meet."""

from __future__ import annotations

import cv2
import numpy as np

from support_surfaces.image.photo import STRIDE, Floats, blur, resize

VOTERS = 200


def vanishing_cues(lightness: Floats) -> Floats:
    """Per cell: how straight its edges are, how well they point at the vanishing point, and its height below it."""
    shape = lightness.shape[0] // STRIDE, lightness.shape[1] // STRIDE
    direction = edge_directions(lightness)
    point = vanishing_point(direction)
    rows, columns = np.indices(shape, np.float32)
    towards = _doubled(point[0] - columns, point[1] - rows)
    alignment = direction[:, :, 0] * towards[0] + direction[:, :, 1] * towards[1]
    straightness = np.hypot(direction[:, :, 0], direction[:, :, 1])
    return np.dstack([straightness, alignment, (rows - point[1]) / shape[0]])


def edge_directions(lightness: Floats) -> Floats:
    """Cosine and sine of twice each cell's edge angle, scaled by the coherence of its structure tensor."""
    shape = lightness.shape[0] // STRIDE, lightness.shape[1] // STRIDE
    across, down = (cv2.Scharr(lightness, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (blur(resize(product, shape), 0.8) for product in (across * across, down * down, across * down))
    return np.asarray(np.dstack([yy - xx, -2 * xy]) / (xx + yy + 500)[:, :, None], np.float32)


def vanishing_point(direction: Floats) -> tuple[float, float]:
    """The (column, row), in cells, that most oblique edges point at; the middle when there are none."""
    height, width = direction.shape[:2]
    # Upright and level edges meet at infinity, so they say nothing about the horizon.
    obliqueness = np.minimum(np.abs(direction[:, :, 1]), 0.3) * np.hypot(direction[:, :, 0], direction[:, :, 1]) ** 2
    rows, columns = np.divmod(np.argpartition(-obliqueness.ravel(), VOTERS)[:VOTERS], width)
    edges = direction[rows, columns]
    edges /= np.hypot(edges[:, :1], edges[:, 1:]) + 1e-6
    xs, ys = np.meshgrid(width * (0.5 + 0.5 * np.tan(np.linspace(-1.3, 1.3, 21))), height * np.linspace(0.1, 0.9, 17))
    xs, ys = xs.reshape(-1, 1), ys.reshape(-1, 1)
    towards = _doubled((xs - columns).astype(np.float32), (ys - rows).astype(np.float32))
    agreement = np.maximum(towards[0] * edges[:, 0] + towards[1] * edges[:, 1] - 0.97, 0)
    prior = 1e-3 * np.hypot(xs / width - 0.5, ys / height - 0.5).ravel()
    best = np.argmax(agreement @ obliqueness[rows, columns] - prior)
    return float(xs[best, 0]), float(ys[best, 0])


def _doubled(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Cosine and sine of twice the angle of (x, y), which is the same for both ways along a line."""
    length = x * x + y * y + np.float32(1e-3)
    return (x * x - y * y) / length, 2 * x * y / length
