"""From what is visible to the complete background: auto-context, transferred polygons, and a final round."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from support_surfaces.core.classifier import as_evidence, grid_cells
from support_surfaces.core.context import Context, Stack, run_round
from support_surfaces.image.photo import Bytes, Floats, blur, resize, softmax
from support_surfaces.image.transfer import PRIOR_GUESSES, Match, PolygonBank

EXTRA_CHANNELS = 2  # beside the visible classes


def evidence_stack(visible: Floats, detections: Floats) -> Stack:
    """One layer of every cell: the visible classes, the detection confidence, and the height in the photo."""
    rows, columns = detections.shape
    height = np.broadcast_to(np.linspace(1, 0, rows, dtype=np.float32)[:, None], (rows, columns))
    return Stack(
        grid_cells(rows, columns), as_evidence(np.dstack([visible, detections, height])).reshape(rows * columns, -1)
    )


def lattice_of(stack: Stack) -> tuple[int, int]:
    return int(stack.cells[-1, 1]) + 1, int(stack.cells[-1, 2]) + 1


def spread_background(stack: Stack, background: int) -> Floats:
    """Logits for the first round to correct: what is surely seen spreads into what is not, mostly sideways."""
    seen = stack.evidence[:, :background].reshape(*lattice_of(stack), -1) * np.float32(1 / 255)
    ones = np.ones((background, 1), np.float32)
    sure = seen * np.maximum(seen @ ones, 0.05) ** 8
    half = resize(sure, (len(sure) // 2, sure.shape[1] // 2))
    spread = 0.6 * sure + resize(blur(half, 2, 0.7) + 0.6 * blur(half, 8, 1.2) + 0.01 * blur(half, 8), sure.shape)
    spread += 1e-7
    # Some doubt everywhere, or the round would pass over the cells that it most needs to read.
    return np.log(spread / (spread @ ones) + np.float32(0.08 / background)).reshape(-1, background)


def beliefs_of(stack: Stack, logits: Floats) -> Floats:
    """(rows, columns, background classes)."""
    return softmax(logits).reshape(*lattice_of(stack), -1)


def hints_of(stack: Stack, bank: PolygonBank, guesses: list[list[Match]]) -> Bytes:
    return as_evidence(bank.prior(guesses, lattice_of(stack))).reshape(len(stack.cells), -1)


@dataclass(frozen=True)
class Completer:
    context: Context
    bank: PolygonBank
    spread: bool  # whether the rounds start from `spread_background`, or from nothing as in the paper

    def complete(self, stack: Stack, layouts: int, final_round: bool = True) -> tuple[Floats, list[list[Match]]]:
        """The beliefs, and at least the best `layouts` polygon guesses, as far as the bank has any that fit."""
        first, *later = self.context.rounds
        logits = run_round(first, stack, spread_background(stack, first.classes) if self.spread else None)
        for classifier in later:
            logits = run_round(classifier, stack, logits)
        guesses = self.bank.guesses(beliefs_of(stack, logits), max(layouts, PRIOR_GUESSES))
        if final_round:
            logits = self.context.finish(stack, logits, hints_of(stack, self.bank, guesses))
        return beliefs_of(stack, logits), guesses
