"""Auto-context: rounds of classification, each reading what the last one believed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from support_surfaces.core.classifier import Classifier, probabilities
from support_surfaces.core.files import Array, nested, part
from support_surfaces.core.jit import kernel
from support_surfaces.core.template import extent, padded_place
from support_surfaces.core.threads import by_layers


@dataclass(frozen=True)
class Stack:
    """The cells to classify, in any number of layers."""

    cells: Array  # (count, 3) int16: layer, row, column
    evidence: Array  # (count, channels) uint8, in which 255 means 1
    # (kinds, layers, layers): for each kind of neighbour, how much each layer reads of each other layer's beliefs
    coupling: Array = field(default_factory=lambda: np.zeros((0, 1, 1), np.float32))
    settled: float = 0.95  # later rounds revisit only cells less sure than this, and their neighbours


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
    rows, cells, evidence = round_input(stack, logits, hints)
    answer = by_layers(classifier.logits, cells, evidence)
    if logits is None:
        return answer
    corrected = logits.copy()
    corrected[rows] = logits.take(rows, axis=0) + answer
    return corrected


def round_input(stack: Stack, logits: Array | None, hints: Array | None) -> tuple[Any, Array, Array]:
    """The rows that a round visits, their cells, and what it reads: evidence, beliefs, other layers', then hints."""
    if logits is None:
        return slice(None), stack.cells, stack.evidence
    belief = probabilities(logits).astype(np.float32, copy=False)
    rows = _unsettled(stack.cells, belief, stack.settled)
    hints = np.zeros((len(belief), 0), np.uint8) if hints is None else hints
    return (
        rows,
        stack.cells.take(rows, axis=0),
        _reading(stack.cells, stack.evidence, stack.coupling, belief, hints, rows),
    )


@kernel
def _unsettled(cells: Array, belief: Array, settled: float) -> Array:
    layers, rows, columns = extent(cells)
    near, width = np.zeros(layers * (rows + 2) * (columns + 2), np.bool_), columns + 2
    for i in range(len(cells)):
        surest = 1 - belief[i, 0] if belief.shape[1] == 1 else np.float32(0)
        for label in range(belief.shape[1]):
            surest = max(surest, belief[i, label])
        if surest < settled:
            place = padded_place(cells, i, rows, columns)
            for down in range(-1, 2):
                for across in range(-1, 2):
                    near[np.uintp(place + down * width + across)] = True
    chosen, count = np.empty(len(cells), np.intp), 0
    for i in range(len(cells)):
        chosen[np.uintp(count)] = i
        count += near[np.uintp(padded_place(cells, i, rows, columns))]
    return chosen[:count]


@kernel
def _reading(cells: Array, evidence: Array, coupling: Array, belief: Array, hints: Array, chosen: Array) -> Array:
    """For each chosen cell: its evidence, its own beliefs, those of each kind of neighbouring layer, its hints."""
    layers, rows, columns = extent(cells)
    channels, classes, kinds = evidence.shape[1], belief.shape[1], len(coupling)
    by_column = np.zeros((rows, columns, classes, layers if kinds else 0), np.float32)
    for i in range(len(cells) if kinds else 0):
        for label in range(classes):
            layer, row, column = np.uint16(cells[i, 0]), np.uint16(cells[i, 1]), np.uint16(cells[i, 2])
            by_column[row, column, label, layer] = belief[i, label]

    first_hint = channels + classes * (1 + kinds)
    read = np.empty((len(chosen), first_hint + hints.shape[1]), np.uint8)
    for place in range(len(chosen)):
        cell = np.uintp(chosen[place])
        layer, row, column = np.uint16(cells[cell, 0]), np.uint16(cells[cell, 1]), np.uint16(cells[cell, 2])
        for channel in range(channels):
            read[place, channel] = evidence[cell, channel]
        for label in range(classes):
            read[place, np.uintp(channels + label)] = np.uint8(belief[cell, label] * 255 + 0.5)
            for kind in range(kinds):
                total = np.float32(0)
                for other in range(layers):
                    total += coupling[kind, layer, other] * by_column[row, column, label, other]
                at = np.uintp(channels + classes * (1 + kind) + label)
                read[place, at] = np.uint8(min(total, np.float32(1)) * 255 + 0.5)
        for hint in range(hints.shape[1]):
            read[place, np.uintp(first_hint + hint)] = hints[cell, hint]
    return read
