"""Statistics over the superpixels of several segmentations."""

from __future__ import annotations

import numpy as np

from support_surfaces.image.features import Appearance
from support_surfaces.image.photo import Floats, Indices, blur, resize
from support_surfaces.image.segments import COUNTS, Segments, sum_by
from support_surfaces.image.textons import texton_sums

LEVELS = COUNTS[1:]  # the finest superpixels are too small for histograms; only the CRF uses them
_FIRST = np.cumsum((0, *LEVELS[:-1])).astype(np.int32)


def region_indices(segments: Segments) -> Indices:
    """(levels, rows, columns): the row of `describe_regions` that holds each cell's region."""
    return segments.labels[1:] + _FIRST[:, None, None]


def region_means(segments: Segments, maps: Floats) -> Floats:
    """Average (rows, columns, channels) maps over every region."""
    return _means(segments, sum_by(segments.labels[1].ravel(), maps.reshape(-1, maps.shape[2]), LEVELS[0]))


def describe_regions(appearance: Appearance, segments: Segments, vocabularies: tuple[Floats, ...]) -> Floats:
    """One row per region of every level: textons, mean and spread of the cell features, shape, surroundings."""
    textons = np.sqrt(_means(segments, texton_sums(appearance, vocabularies, segments.labels[1], LEVELS[0])))
    mean = region_means(segments, appearance.cells)
    spread = np.sqrt(np.maximum(region_means(segments, appearance.cells**2) - mean**2, 0))
    surroundings = region_means(segments, _surroundings(appearance))
    whole = np.tile(np.hstack([mean[-1], spread[-1, :3]]), (len(mean), 1))
    return np.hstack([textons, mean, spread, _shapes(segments), surroundings, whole])


def _means(segments: Segments, sums: Floats) -> Floats:
    """Carry sums over the smallest regions up through the nested levels, and divide by area."""
    finest = segments.labels[1].ravel()
    member = np.empty(LEVELS[0], np.intp)
    member[finest] = np.arange(len(finest))
    sums = np.column_stack([sums, np.bincount(finest).astype(np.float32)])
    sums = np.vstack(
        [sum_by(labels.ravel()[member], sums, n) for labels, n in zip(segments.labels[1:], LEVELS, strict=True)]
    )
    return sums[:, :-1] / sums[:, -1:]


def _shapes(segments: Segments) -> Floats:
    """Second moments, contact with each border of the photo, and area."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in segments.labels.shape[1:]), indexing="ij")
    moments = region_means(segments, np.dstack([x, y, x * x, y * y, y == -1, y == 1, np.abs(x) == 1]))
    extent = np.sqrt(np.maximum(moments[:, 2:4] - moments[:, :2] ** 2, 0) + 1e-4)
    area = np.bincount(region_indices(segments).ravel()) / x.size
    ratios = np.log([extent[:, 0] / extent[:, 1], area / extent.prod(axis=1), area]).T
    return np.hstack(
        [extent, moments[:, 1:2] - extent[:, 1:], moments[:, 1:2] + extent[:, 1:], np.sqrt(moments[:, 4:]), ratios]
    ).astype(np.float32)


def _surroundings(appearance: Appearance) -> Floats:
    """Colour and texture around each cell, and at two distances above and below it."""
    maps = blur(np.dstack([appearance.colour, appearance.filters[:, :, [0, 1, 4]]]), 2.0)
    rows = np.arange(len(maps))
    shifted = [maps[np.clip(rows + shift, 0, len(maps) - 1)] for shift in (-15, -6, 6, 15)]
    around = resize(blur(resize(maps, (15, 20)), 2.0), maps.shape)
    return np.dstack([*shifted, around, np.broadcast_to(maps.mean(axis=1, keepdims=True), maps.shape)])
