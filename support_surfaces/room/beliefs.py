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
    level = (overhead.tops.points > 0) | (overhead.sight == ON_TOP)
    around = cv2.boxFilter(level.view(np.uint8).reshape(-1, level.shape[2]), -1, (5, 5), normalize=False)
    places = np.flatnonzero(level)
    cells = np.array(np.unravel_index(places, level.shape), np.int16).T.copy()
    layer_odds = np.concatenate([[1], overhead.layers.scores[1:]]).astype(np.float32)
    logits = np.float32(7 / 25) * around.take(places) + 5 * layer_odds.take(cells[:, 0]) - 6
    return Beliefs(gather_evidence(overhead, cells), probabilities(logits[:, None])[:, 0], NO_SHAPES)
