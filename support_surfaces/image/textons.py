"""Textons: local descriptors coded against learned prototypes, and fixed histograms of colour and fine texture."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.features import Appearance
from support_surfaces.image.photo import STRIDE, Floats, Indices, blur
from support_surfaces.image.segments import sum_by

PATCH = 6
_LIGHTNESS_BINS, _HUE_BINS = 3, 5
_COLOURS = _LIGHTNESS_BINS * _HUE_BINS**2


def _uniform_patterns() -> Indices:
    """Number the 58 local binary patterns with at most two transitions; all others share the last number."""
    bits = (np.arange(256)[:, None] >> np.arange(8)) & 1
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, uniform.sum()).astype(np.int32)


_PATTERNS = _uniform_patterns()


def local_descriptors(appearance: Appearance) -> Iterator[Floats]:
    """One (cells, length) array per vocabulary: colour patches and HOG blocks at two scales, then the filter bank."""
    shape = appearance.colour.shape[:2]
    for lab, stride in ((appearance.lab, STRIDE), (appearance.half, STRIDE // 2)):
        margin = (PATCH - stride) // 2
        yield _windows(_padded(lab, margin), shape, stride, PATCH, 1, True, 4.0)
    fine, coarse = appearance.gradients
    yield _windows(_padded(np.sqrt(blur(fine, 0.5)), 1), shape, 1, 3, 1, False, 0.1)
    yield _windows(_padded(np.sqrt(blur(coarse, 1.0)), 3), shape, 1, 4, 2, False, 0.1)
    yield np.dstack([appearance.filters, appearance.colour / 10]).reshape(shape[0] * shape[1], -1)


def texton_sums(appearance: Appearance, vocabularies: tuple[Floats, ...], labels: Indices, count: int) -> Floats:
    """Each superpixel's texton histograms, in cells. A vocabulary is a projection, with its offsets as the last row."""
    sums = [
        _sum_codes(descriptors @ vocabulary[:-1], vocabulary[-1], labels.ravel(), count)
        for descriptors, vocabulary in zip(local_descriptors(appearance), vocabularies, strict=True)
    ]
    sums.append(_count_patterns(np.ascontiguousarray(appearance.lab[:, :, 0]), labels, count, _PATTERNS))
    sums.append(sum_by(labels.ravel(), _colour_histograms(appearance.half), count))
    return np.hstack(sums)


def _padded(maps: Floats, margin: int) -> Floats:
    return np.pad(maps, ((margin, margin), (margin, margin), (0, 0)), mode="edge")


@kernel
def _windows(
    maps: Floats, shape: tuple[int, int], stride: int, size: int, spacing: int, centre: bool, noise: float
) -> Floats:
    """A contrast-normalised size x size window per cell; with `centre`, less each channel's mean."""
    depth = maps.shape[2]
    windows = np.empty((shape[0] * shape[1], size * size * depth), np.float32)
    for cell in range(len(windows)):
        window = windows[cell]
        top, left = cell // shape[1] * stride, cell % shape[1] * stride
        for channel in range(depth):
            plane = window[channel * size * size : (channel + 1) * size * size]
            total = np.float32(0)
            for down in range(size):
                for across in range(size):
                    value = maps[top + down * spacing, left + across * spacing, channel]
                    plane[down * size + across] = value
                    total += value
            if centre:
                for index in range(len(plane)):
                    plane[index] -= total / np.float32(size * size)
        energy = np.float32(0)
        for index in range(len(window)):
            energy += window[index] * window[index]
        scale = np.float32((energy / len(window) + noise) ** -0.5)
        for index in range(len(window)):
            window[index] *= scale
    return windows


@kernel
def _sum_codes(responses: Floats, offsets: Floats, labels: Indices, count: int) -> Floats:
    """Soft assignment: a prototype counts by as much as its response passes a threshold."""
    sums = np.zeros((count, len(offsets)), np.float32)
    for cell in range(len(labels)):
        total, response = sums[labels[cell]], responses[cell]
        for word in range(len(offsets)):
            total[word] += max(response[word] + offsets[word], np.float32(0))
    return sums


@kernel
def _count_patterns(lightness: Floats, labels: Indices, count: int, patterns: Indices) -> Floats:
    sums = np.zeros((count, patterns.max() + 1), np.float32)
    for row in range(1, lightness.shape[0] - 1):
        above, here, below = lightness[row - 1], lightness[row], lightness[row + 1]
        for column in range(1, len(here) - 1):
            level = here[column] + np.float32(0.5)
            code = (above[column - 1] > level) + 2 * (above[column] > level) + 4 * (above[column + 1] > level)
            code += 8 * (here[column + 1] > level) + 16 * (below[column + 1] > level) + 32 * (below[column] > level)
            code += 64 * (below[column - 1] > level) + 128 * (here[column - 1] > level)
            sums[labels[row // STRIDE, column // STRIDE], patterns[code]] += 1 / STRIDE**2
    return sums


@kernel
def _colour_histograms(half: Floats) -> Floats:
    width = half.shape[1] // 2
    histograms = np.zeros((half.shape[0] // 2 * width, _COLOURS), np.float32)
    for row in range(half.shape[0]):
        for column in range(half.shape[1]):
            lightness, a, b = half[row, column, 0], half[row, column, 1], half[row, column, 2]
            word = int(lightness > 33) + int(lightness > 66)
            word = word * _HUE_BINS + (a > -12) + (a > -3) + (a > 3) + (a > 12)
            word = word * _HUE_BINS + (b > -14) + (b > -4) + (b > 5) + (b > 18)
            histograms[row // 2 * width + column // 2, word] += 0.25
    return histograms
