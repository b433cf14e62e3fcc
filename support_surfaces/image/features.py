"""What each lattice cell looks like: colour, position, filter bank, HOG, vanishing-point cues and global colour."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.photo import STRIDE, Bytes, Floats, blur, resize, to_lab
from support_surfaces.image.vanishing import vanishing_cues

ORIENTATIONS = 8  # over the full circle


@dataclass(frozen=True)
class Appearance:
    """The measurements of one working image. Maps are (rows, columns, channels)."""

    lab: Floats  # per pixel
    half: Floats  # Lab at half the resolution
    colour: Floats  # Lab per cell
    filters: Floats  # per cell
    gradients: tuple[Floats, Floats]  # orientation histograms per cell, of `lab` and of `half`
    cells: Floats  # every local feature, per cell

    @classmethod
    def of(cls, image: Bytes) -> Appearance:
        shape = image.shape[0] // STRIDE, image.shape[1] // STRIDE
        lab = to_lab(image)
        half = resize(lab, (2 * shape[0], 2 * shape[1]))
        colour = resize(half, shape)
        fine, coarse = _orientation_histograms(lab, STRIDE), _orientation_histograms(half, STRIDE // 2)
        filters = _filter_bank(lab, half, colour)
        position = np.meshgrid(np.linspace(0, 1, shape[0]), np.abs(np.linspace(-1, 1, shape[1])), indexing="ij")
        cells = np.dstack(
            [
                colour,
                np.hypot(colour[:, :, 1], colour[:, :, 2]),
                colour - colour.mean(axis=(0, 1)),
                np.dstack(position).astype(np.float32),
                filters,
                _hog(blur(fine, 0.8)),
                _hog(blur(coarse, 2.0)),
                vanishing_cues(np.ascontiguousarray(lab[:, :, 0])),
            ]
        )
        return cls(lab, half, colour, filters, (fine, coarse), cells)


def _filter_bank(*pyramid: Floats) -> Floats:
    """Energy of first and second derivatives of lightness at three scales, and of the colour's Laplacian."""
    shape = pyramid[-1].shape[:2]
    energies = []
    for level in pyramid:
        lightness = np.ascontiguousarray(level[:, :, 0])
        for along_columns, along_rows in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1)):
            energies.append(resize(np.abs(cv2.Sobel(lightness, cv2.CV_32F, along_columns, along_rows)), shape))
    energies += [resize(np.abs(cv2.Laplacian(level, cv2.CV_32F)), shape) for level in pyramid[1:]]
    return np.log(1 + blur(np.dstack(energies), 0.7))


def _hog(histograms: Floats) -> Floats:
    """Contrast-normalised orientations without sign, and the balance of dark-to-light going down."""
    half = ORIENTATIONS // 2
    total = histograms @ np.ones((ORIENTATIONS, 1), np.float32) + 0.5
    unsigned = histograms[:, :, :half] + histograms[:, :, half:]
    return np.dstack([unsigned, histograms[:, :, half // 2] - histograms[:, :, half + half // 2]]) / total


def _orientation_histograms(lab: Floats, stride: int) -> Floats:
    lightness = np.ascontiguousarray(lab[:, :, 0])
    gradient = (cv2.Sobel(lightness, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    histograms = np.zeros((lab.shape[0] // stride, lab.shape[1] // stride, ORIENTATIONS), np.float32)
    magnitude, angle = cv2.cartToPolar(*gradient)
    _vote(magnitude, angle, stride, histograms)
    return histograms / stride**2


@kernel
def _vote(magnitude: Floats, angle: Floats, stride: int, histograms: Floats) -> None:
    for row in range(magnitude.shape[0]):
        for column in range(magnitude.shape[1]):
            position = angle[row, column] * (ORIENTATIONS / (2 * math.pi))
            lower = int(position)
            share = (position - lower) * magnitude[row, column]
            histograms[row // stride, column // stride, lower % ORIENTATIONS] += magnitude[row, column] - share
            histograms[row // stride, column // stride, (lower + 1) % ORIENTATIONS] += share
