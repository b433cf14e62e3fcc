"""Auto-context: rounds of classification, each reading what the last one believed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from support_surfaces.core.classifier import Classifier, as_table, probabilities
from support_surfaces.core.files import Array, nested, part
from support_surfaces.core.jit import kernel
from support_surfaces.core.template import extent

SETTLED = 0.95  # later rounds revisit only cells less sure than this, and their neighbours
NEIGHBOURHOOD = 1


@dataclass(frozen=True)
class Stack:
    """The cells to classify, in any number of layers."""

    cells: Array  # (count, 3) int16: layer, row, column
    evidence: Array  # (count, channels) uint8, in which 255 means 1
    # (kinds, layers, layers): for each kind of neighbour, how much each layer reads of each other layer's beliefs
    coupling: Array = field(default_factory=lambda: np.zeros((0, 1, 1), np.float32))


@dataclass(frozen=True)
class Context:
    """`rounds` read evidence and beliefs. `final` also reads hints, such as the shapes that match those beliefs."""

    rounds: list[Classifier]
    final: Classifier | None = None

    def run(self, stack: Stack) -> Array:
        """Logits, (cells, classes)."""
        logits = None
        for classifier in self.rounds:
            logits = run_round(classifier, stack, logits)
        assert logits is not None
        return logits

    def finish(self, stack: Stack, logits: Array, hints: Array) -> Array:
        """`hints` is (cells, any number) uint8, like evidence."""
        return run_round(self.final, stack, logits, hints) if self.final else logits

    def arrays(self) -> dict[str, Any]:
        arrays = {"rounds": len(self.rounds)} | (nested("final", self.final.arrays()) if self.final else {})
        for index, classifier in enumerate(self.rounds):
            arrays |= nested(f"round{index}", classifier.arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Context":
        rounds = [Classifier.from_arrays(part(f"round{index}", arrays)) for index in range(int(arrays["rounds"]))]
        if not rounds:
            raise ValueError("it has no rounds")
        final = part("final", arrays)
        return cls(rounds, Classifier.from_arrays(final) if final else None)


def run_round(classifier: Classifier, stack: Stack, logits: Array | None, hints: Array | None = None) -> Array:
    """The first round answers; each later one corrects the answer so far."""
    rows, table = round_input(stack, logits, hints)
    answer = classifier.logits(np.ascontiguousarray(stack.cells[rows]), table)
    if logits is None:
        return np.ascontiguousarray(answer)
    corrected = logits.copy()
    corrected[rows] += answer
    return corrected


def round_input(stack: Stack, logits: Array | None, hints: Array | None) -> tuple[Array | slice, Array]:
    """The rows that a round visits, and their table: evidence, beliefs, other layers' beliefs, then hints."""
    if logits is None:
        return slice(None), as_table(stack.evidence)
    hints = np.zeros((len(logits), 0), np.uint8) if hints is None else hints
    belief = probabilities(logits).astype(np.float32, copy=False)
    rows = _unsettled(stack.cells, belief)
    return rows, _table(stack.cells, np.asarray(stack.evidence), stack.coupling, belief, hints, rows)


@kernel
def _unsettled(cells: Array, belief: Array) -> Array:
    layers, rows, columns = extent(cells)
    near = np.zeros((layers, rows + 2 * NEIGHBOURHOOD, columns + 2 * NEIGHBOURHOOD), np.bool_)
    for i in range(len(cells)):
        surest = 1 - belief[i, 0] if belief.shape[1] == 1 else 0.0
        for label in range(belief.shape[1]):
            surest = max(surest, belief[i, label])
        if surest < SETTLED:
            for down in range(2 * NEIGHBOURHOOD + 1):
                for across in range(2 * NEIGHBOURHOOD + 1):
                    near[cells[i, 0], cells[i, 1] + down, cells[i, 2] + across] = True
    chosen = np.empty(len(cells), np.intp)
    count = 0
    for i in range(len(cells)):
        chosen[count] = i
        count += near[cells[i, 0], cells[i, 1] + NEIGHBOURHOOD, cells[i, 2] + NEIGHBOURHOOD]
    return chosen[:count]


@kernel
def _table(cells: Array, evidence: Array, coupling: Array, belief: Array, hints: Array, chosen: Array) -> Array:
    layers, rows, columns = extent(cells)
    channels, classes, kinds = evidence.shape[1], belief.shape[1], len(coupling)
    by_column = np.zeros((rows, columns, classes, layers if kinds else 0), np.float32)
    for i in range(len(cells) if kinds else 0):
        for label in range(classes):
            by_column[cells[i, 1], cells[i, 2], label, cells[i, 0]] = belief[i, label]

    first_hint = channels + classes * (1 + kinds)
    table = np.zeros((len(chosen) + 1, first_hint + hints.shape[1]), np.float32)
    for place in range(len(chosen)):
        i, entry = chosen[place], table[place + 1]
        for channel in range(channels):
            entry[channel] = evidence[i, channel] * np.float32(1 / 255)
        for label in range(classes):
            entry[channels + label] = belief[i, label]
            for kind in range(kinds):
                total = np.float32(0)
                for other in range(layers):
                    total += coupling[kind, cells[i, 0], other] * by_column[cells[i, 1], cells[i, 2], label, other]
                entry[channels + classes * (1 + kind) + label] = min(total, 1)
        for hint in range(hints.shape[1]):
            entry[first_hint + hint] = hints[i, hint] * np.float32(1 / 255)
    return table
