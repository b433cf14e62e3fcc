"""From probabilities on the lattice to labels at the photo's size, with borders that follow its colours."""

from __future__ import annotations

import math

import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.photo import Bytes, Floats, resize, resize_labels

_MOST_PIXELS = 1280 * 960  # finer than this, a border between lattice cells gains nothing
_COLOUR_DEVIATION = 25.0


class Upsampler:
    """Joint bilateral upsampling for one photo."""

    def __init__(self, rgb: Bytes, lattice: tuple[int, ...]) -> None:
        self._shape = rgb.shape[:2]
        scale = min(math.sqrt(_MOST_PIXELS / (rgb.shape[0] * rgb.shape[1])), 1)
        self._guide = resize(rgb, (math.ceil(rgb.shape[0] * scale), math.ceil(rgb.shape[1] * scale)))
        self._colours = resize(self._guide, lattice)

    def labels(self, probabilities: Floats, seen: Floats | None = None) -> Bytes:
        """Colour counts only as far as a cell is `seen`, so that an occluder leaves no print on what it hides."""
        if seen is None:
            seen = np.ones(probabilities.shape[:2], np.float32)
        best = probabilities.argmax(axis=2).astype(np.uint8)
        labels = _upsample(np.ascontiguousarray(probabilities, np.float32), best, seen, self._colours, self._guide)
        return labels if labels.shape == self._shape else resize_labels(labels, self._shape)


@kernel
def _upsample(probabilities: Floats, best: Bytes, seen: Floats, colours: Bytes, guide: Bytes) -> Bytes:
    rows, columns, classes = probabilities.shape
    labels = np.empty(guide.shape[:2], np.uint8)
    votes = np.empty(classes, np.float32)
    for row in range(guide.shape[0]):
        y = min(max((row + 0.5) * rows / guide.shape[0] - 0.5, 0), rows - 1.001)
        top = int(y)
        for column in range(guide.shape[1]):
            x = min(max((column + 0.5) * columns / guide.shape[1] - 0.5, 0), columns - 1.001)
            left = int(x)
            label = best[top, left]
            if label != best[top, left + 1] or label != best[top + 1, left] or label != best[top + 1, left + 1]:
                votes[:] = 0
                for r in range(top, top + 2):
                    for c in range(left, left + 2):
                        distance = np.float32(0)
                        for channel in range(3):
                            distance += (
                                np.float32(guide[row, column, channel]) - np.float32(colours[r, c, channel])
                            ) ** 2
                        likeness = 1 / (1 + seen[top, left] * distance / _COLOUR_DEVIATION**2)
                        weight = (1 - abs(y - r)) * (1 - abs(x - c)) * likeness
                        for other in range(classes):
                            votes[other] += weight * probabilities[r, c, other]
                for other in range(classes):
                    if votes[other] > votes[label]:
                        label = np.uint8(other)
            labels[row, column] = label
    return labels
