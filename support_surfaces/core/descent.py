"""Gradients of a classifier's loss, and the steps that follow them."""

import numpy as np

from support_surfaces.core.classifier import NO_FLOOR, Classifier, Step, weighted_sums
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.core.lanes import LANES, add_scaled, load, store_at_least
from support_surfaces.core.scratch import scratch
from support_surfaces.core.template import Level


def add_gradients(
    classifier: Classifier, template: list[Level], steps: list[Step], slope: Array, gradients: list[Array]
) -> None:
    """Adds to `gradients` (weights, then biases), given the loss's `slope` along the (cells, classes) logits."""
    count, levels = len(steps), classifier.levels

    def back(index: int, along_result: Array) -> Array:
        """Takes the slope along a step's result, and gives the slope along the table that it read."""
        step, weights = steps[index], classifier.weights[index]
        if index < count - 1 and not classifier.linear:
            along_result = along_result * (step.result > 0)
        _add_products(step.table, step.taps, along_result, gradients[index], gradients[count + index])
        if index == 0:
            return along_result
        readers = _readers(step.taps, len(step.table))
        transposed = np.ascontiguousarray(weights.transpose(0, 2, 1))
        no_biases, along_table = np.zeros(weights.shape[1], np.float32), scratch(("slope", index), *step.table.shape)
        return weighted_sums(along_result, readers, transposed, no_biases, NO_FLOOR, along_table)

    along_answer = np.zeros_like(steps[-1].result)
    along_answer[1:, : classifier.classes] = slope
    along_merged = [back(count - 2, back(count - 1, along_answer))]
    for level in range(1, levels):
        along_merged.append(back(count - 2 - level, _sum_children(along_merged[-1], template[level - 1].children)))
    along_pooled = along_merged.pop()
    for level in range(levels - 1, 0, -1):
        along_pooled = back(level, along_pooled) + along_merged.pop()
    back(0, along_pooled)


class Descent:
    """Adam for the first step, the answer and the biases. The rest follow their orthogonalised momentum (Muon)."""

    def __init__(self, classifier: Classifier, decay: float) -> None:
        self._parameters = classifier.weights + classifier.biases
        self._inner = range(1, len(classifier.weights) - 1)
        self._decay = decay
        self.gradients, self._momentum, self._power = (
            [np.zeros_like(array) for array in self._parameters] for _ in range(3)
        )
        self._count = 0

    def step(self, rate: float) -> None:
        """Follows `gradients`, and clears them."""
        self._count += 1
        for index, (values, gradient) in enumerate(zip(self._parameters, self.gradients, strict=True)):
            momentum, power = self._momentum[index], self._power[index]
            momentum += 0.1 * (gradient - momentum)
            if index in self._inner:
                values *= 1 - rate * self._decay
                matrix = (0.9 * momentum + 0.1 * gradient).reshape(-1, values.shape[2])
                values -= (0.2 * rate * len(matrix) ** 0.5) * _orthogonalised(matrix).reshape(values.shape)
            else:
                power += 0.01 * (gradient * gradient - power)
                unbiased = rate * (1 - 0.99**self._count) ** 0.5 / (1 - 0.9**self._count)
                values -= unbiased * momentum / (np.sqrt(power) + 1e-8)
            gradient[:] = 0


def _orthogonalised(matrix: Array) -> Array:
    """Pushes every singular value toward 1, by Newton-Schulz iteration."""
    matrix = matrix / np.float32(np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (-4.775 * gram + 2.0315 * gram @ gram)
    return matrix


@kernel
def _readers(taps: Array, rows: int) -> Array:
    """For each row of a table and each tap, the one row that reads it there."""
    readers = np.zeros((rows, taps.shape[1]), np.int32)
    for row in range(len(taps)):
        for tap in range(taps.shape[1]):
            readers[taps[row, tap], tap] = row
    return readers


@kernel
def _sum_children(fine: Array, children: Array) -> Array:
    sums = np.empty((len(children), fine.shape[1]), np.float32)
    for row in range(len(children)):
        a, b, c, d = fine[children[row, 0]], fine[children[row, 1]], fine[children[row, 2]], fine[children[row, 3]]
        for unit in range(fine.shape[1]):
            sums[row, unit] = a[unit] + b[unit] + c[unit] + d[unit]
    return sums


@kernel
def _add_products(table: Array, taps: Array, slope: Array, weights: Array, biases: Array) -> None:
    """`weights[t] += table[taps[:, t]].T @ slope`, for eight channels at a time, on runs of rows that stay in cache."""
    inputs, outputs = weights.shape[1], weights.shape[2]
    last = inputs - 1
    for row in range(1, len(slope)):
        for unit in range(outputs):
            biases[unit] += slope[row, unit]
    for start in range(1, len(taps), 128):
        for tap in range(len(weights)):
            for a in range(0, inputs, 8):
                b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
                f, g, h = min(a + 5, last), min(a + 6, last), min(a + 7, last)
                for lane in range(0, outputs, LANES):
                    base = tap * inputs * outputs + lane
                    sum_a, sum_b = load(weights, base + a * outputs), load(weights, base + b * outputs)
                    sum_c, sum_d = load(weights, base + c * outputs), load(weights, base + d * outputs)
                    sum_e, sum_f = load(weights, base + e * outputs), load(weights, base + f * outputs)
                    sum_g, sum_h = load(weights, base + g * outputs), load(weights, base + h * outputs)
                    for row in range(start, min(start + 128, len(taps))):
                        along, at = load(slope, row * outputs + lane), taps[np.uintp(row), tap] * inputs
                        sum_a, sum_b = add_scaled(table, at + a, along, sum_a), add_scaled(table, at + b, along, sum_b)
                        sum_c, sum_d = add_scaled(table, at + c, along, sum_c), add_scaled(table, at + d, along, sum_d)
                        sum_e, sum_f = add_scaled(table, at + e, along, sum_e), add_scaled(table, at + f, along, sum_f)
                        sum_g, sum_h = add_scaled(table, at + g, along, sum_g), add_scaled(table, at + h, along, sum_h)
                    store_at_least(weights, base + a * outputs, sum_a, NO_FLOOR)
                    store_at_least(weights, base + b * outputs, sum_b, NO_FLOOR)
                    store_at_least(weights, base + c * outputs, sum_c, NO_FLOOR)
                    store_at_least(weights, base + d * outputs, sum_d, NO_FLOOR)
                    store_at_least(weights, base + e * outputs, sum_e, NO_FLOOR)
                    store_at_least(weights, base + f * outputs, sum_f, NO_FLOOR)
                    store_at_least(weights, base + g * outputs, sum_g, NO_FLOOR)
                    store_at_least(weights, base + h * outputs, sum_h, NO_FLOOR)
