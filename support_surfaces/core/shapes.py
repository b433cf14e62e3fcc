"""A bank of training shapes, matched at every translation at once by FFT."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array

WINDOW = 32  # cells a side of the map that a shape is matched in
SHAPE = 26  # cells a side of the largest shape


class Matches(NamedTuple):
    """For each window, its best shapes, best first."""

    shape: Array  # (windows, best) indices into the bank
    offset: Array  # (windows, best, 2) the row and column of the shape's corner in the window
    score: Array  # (windows, best) the reward that the shape covers


@dataclass(frozen=True)
class ShapeBank:
    masks: Array  # (shapes, SHAPE, SHAPE) bool, each pushed into the corner at (0, 0)

    def __post_init__(self) -> None:
        if self.masks.dtype != bool or self.masks.shape[1:] != (SHAPE, SHAPE) or not len(self.masks):
            raise ValueError(f"a shape bank holds boolean masks of {SHAPE}x{SHAPE} cells")

    @classmethod
    def covering(cls, shapes: Sequence[Array], count: int) -> "ShapeBank":
        """Picks, from the shapes in all their turns and mirror images, those that together resemble them best."""
        turned = [np.rot90(side, turns) for shape in shapes for side in (shape, shape.T) for turns in range(4)]
        masks = np.zeros((len(turned), SHAPE, SHAPE), bool)
        for mask, shape in zip(masks, turned, strict=True):
            mask[: shape.shape[0], : shape.shape[1]] = shape[:SHAPE, :SHAPE]
        flat = masks.reshape(len(masks), -1).astype(np.float32)
        shared = flat @ flat.T
        overlap = shared / (flat.sum(1) + flat.sum(1)[:, None] - shared)
        chosen: list[int] = []
        best = np.zeros(len(masks), np.float32)
        while len(chosen) < count and best.min() < 1:
            chosen.append(int(np.maximum(overlap, best).sum(axis=1).argmax()))
            best = np.maximum(best, overlap[chosen[-1]])
        return cls(masks[chosen])

    @cached_property
    def _sizes(self) -> Array:
        return np.stack([self.masks.any(axis=2).sum(axis=1), self.masks.any(axis=1).sum(axis=1)], axis=1)

    @cached_property
    def _spectra(self) -> Array:
        return np.fft.rfft2(self.masks, (WINDOW, WINDOW)).conj().astype(np.complex64)

    @cached_property
    def _wrapping(self) -> Array:
        """Rules out the offsets at which a shape would leave the window and come back in on the other side."""
        past = np.arange(WINDOW) > WINDOW - self._sizes[..., None]
        return np.where(past[:, 0, :, None] | past[:, 1, None, :], -np.inf, 0).astype(np.float32)

    def match(self, rewards: Array, sizes: Array, tried: int, best: int) -> Matches:
        """`rewards` is (windows, WINDOW, WINDOW). Each tries the shapes nearest to its expected (rows, columns)."""
        misfit = np.abs(np.log(self._sizes / sizes[:, None])).sum(axis=2)
        shapes = np.argsort(misfit, axis=1, kind="stable")[:, :tried]
        spectra = np.fft.rfft2(rewards).astype(np.complex64, copy=False)[:, None] * self._spectra[shapes]
        scores = (np.fft.irfft2(spectra) + self._wrapping[shapes]).reshape(*shapes.shape, WINDOW * WINDOW)
        window = np.arange(len(rewards))[:, None]
        place = scores.argmax(axis=2)
        score = scores[window, np.arange(shapes.shape[1]), place]
        order = np.argsort(-score, axis=1, kind="stable")[:, :best]
        offset = np.stack(np.divmod(place[window, order], WINDOW), axis=2)
        return Matches(shapes[window, order], offset, score[window, order])
