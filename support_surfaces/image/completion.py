"""From what is visible to the complete background: auto-context, transferred polygons, and a final round."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from support_surfaces.core.classifier import as_evidence, grid_cells
from support_surfaces.core.context import Context, Stack
from support_surfaces.image.photo import Bytes, Floats, softmax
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


def beliefs_of(stack: Stack, logits: Floats) -> Floats:
    """(rows, columns, background classes)."""
    return softmax(logits).reshape(*lattice_of(stack), -1)


def hints_of(stack: Stack, bank: PolygonBank, guesses: list[list[Match]]) -> Bytes:
    return as_evidence(bank.prior(guesses, lattice_of(stack))).reshape(len(stack.cells), -1)


@dataclass(frozen=True)
class Completer:
    context: Context
    bank: PolygonBank

    def complete(self, stack: Stack, layouts: int, final_round: bool = True) -> tuple[Floats, list[list[Match]]]:
        """The beliefs, and at least the best `layouts` polygon guesses, as far as the bank has any that fit."""
        logits = self.context.run(stack)
        guesses = self.bank.guesses(beliefs_of(stack, logits), max(layouts, PRIOR_GUESSES))
        if final_round:
            logits = self.context.finish(stack, logits, hints_of(stack, self.bank, guesses))
        return beliefs_of(stack, logits), guesses
