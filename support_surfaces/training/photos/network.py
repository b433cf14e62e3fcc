"""Fitting `Network` to class shares. A few hundred photos overfit it at once without heavy dropout."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from support_surfaces.core.jit import kernel
from support_surfaces.image.network import Network
from support_surfaces.image.photo import Floats, Indices, softmax

UNITS = 128
_BATCH = 256
_RATE = 3e-3
_DROPOUT = 0.3
_DECAY = 0.7


def fit_network(rows: Floats, targets: Floats, weights: Floats, steps: int, rng: np.random.Generator) -> Network:
    """Minimise cross-entropy with AdamW, drawing rows in proportion to `weights`.

    The standardisation depends on `rows` alone, so that networks fitted with different weights can be averaged.
    """
    sample = rows[:: len(rows) // 5000 + 1].astype(np.float32)
    mean, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + np.float32(1e-2))
    length = rows.shape[1]
    hidden = (rng.standard_normal((length + 1, UNITS)) / length**0.5 / 2).astype(np.float32)
    output = np.zeros((UNITS + 1, targets.shape[1]), np.float32)
    moments = [np.zeros((2, matrix.size), np.float32) for matrix in (hidden, output)]
    # Windows into one long mask are as good as fresh masks, and far cheaper.
    masks = (rng.random((8 * _BATCH, length + UNITS)) > _DROPOUT).astype(np.float32) / np.float32(1 - _DROPOUT)
    masks[:, :length] *= scale
    batches: Indices = rng.choice(len(rows), (steps, _BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        mask = masks[rng.integers(7 * _BATCH) :][:_BATCH]
        inputs = rows[batch].astype(np.float32)
        inputs -= mean
        inputs *= mask[:, :length]
        gate = inputs @ hidden[:-1] + hidden[-1]
        slope = (gate > 0) * mask[:, length:]
        active = gate * slope
        error = (softmax(active @ output[:-1] + output[-1]) - targets[batch]) / _BATCH
        back = error @ output[:-1].T * slope
        rate = _RATE * min(step / 20, 1 - step / steps)
        for matrix, moment, source, delta in zip(
            (hidden, output), moments, (inputs, active), (back, error), strict=True
        ):
            _adam(matrix.ravel(), np.vstack([source.T @ delta, delta.sum(axis=0)]).ravel(), moment, rate, _DECAY, step)
    return Network(mean, scale, hidden, output)


def average(networks: Sequence[Network]) -> Network:
    """One wide network whose scores are the mean of theirs."""
    hidden = np.hstack([network.hidden for network in networks])
    output = np.vstack(
        [*(network.output[:-1] for network in networks), sum(network.output[-1] for network in networks)]
    )
    return Network(networks[0].mean, networks[0].scale, hidden, output / len(networks))


@kernel
def _adam(values: Floats, gradient: Floats, moments: Floats, rate: float, decay: float, step: int) -> None:
    pace, kept = np.float32(rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)), np.float32(1 - rate * decay)
    first, second = moments[0], moments[1]
    for index in range(len(values)):
        first[index] += np.float32(0.1) * (gradient[index] - first[index])
        second[index] += np.float32(0.01) * (gradient[index] ** 2 - second[index])
        values[index] = values[index] * kept - pace * first[index] / (np.sqrt(second[index]) + np.float32(1e-8))
