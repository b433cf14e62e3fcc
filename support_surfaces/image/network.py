"""The classifier of region descriptors and of DINOv2 patches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from support_surfaces.image.photo import Floats, log, softmax


@dataclass(frozen=True)
class Network:
    """One hidden ReLU layer over standardised rows. The last row of each matrix is its bias."""

    mean: Floats
    scale: Floats
    hidden: Floats
    output: Floats

    def log_probabilities(self, rows: Floats) -> Floats:
        units = np.maximum(((rows - self.mean) * self.scale) @ self.hidden[:-1] + self.hidden[-1], 0)
        return log(softmax(units @ self.output[:-1] + self.output[-1]))
