"""How probable support is in each cell: for whole surfaces, or only for what is seen of them."""

import cv2
import numpy as np

from support_surfaces.core.classifier import probabilities
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.assembly import Beliefs
from support_surfaces.room.configurations import NO_SHAPES
from support_surfaces.room.evidence import gather_evidence
from support_surfaces.room.overhead import Overhead
from support_surfaces.room.sight import BLOCKED, ON_TOP


@kernel
def is_hidden(cells: Array, sight: Array) -> Array:
    hidden = np.empty(len(cells), np.bool_)
    for i in range(len(cells)):
        hidden[i] = sight[np.uint16(cells[i, 0]), np.uint16(cells[i, 1]), np.uint16(cells[i, 2])] >= BLOCKED
    return hidden


def calibrated(logits: Array, hidden: Array, calibration: Array) -> Array:
    scale, shift = calibration.take(hidden.view(np.uint8), axis=0).T
    # Never quite zero, which is kept for cells that nobody looked at.
    return probabilities((logits[:, 0] * scale + shift).clip(-12, 12)[:, None])[:, 0]


def seen_beliefs(overhead: Overhead) -> Beliefs:
    """Believes the cells with up-facing points, by how solid a patch they make and how sure their layer is."""
    level = ((overhead.tops.points > 0) | (overhead.sight == ON_TOP)).astype(np.float32)
    solidity = cv2.blur(level.reshape(-1, level.shape[2]), (5, 5)).reshape(level.shape)
    at = np.unravel_index(np.flatnonzero(level), level.shape)
    layer_odds = np.r_[1.0, overhead.layers.scores[1:]].astype(np.float32)
    probability = probabilities((7 * solidity[at] + 5 * layer_odds[at[0]] - 6)[:, None])[:, 0]
    return Beliefs(gather_evidence(overhead, np.stack(at, axis=1).astype(np.int16)), probability, NO_SHAPES)
