"""Plots of a photo model's figures: Guo and Hoiem's figures 9 and 10."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from support_surfaces.core.files import atomic_path


def plot_polygons(path: Path, curves: Mapping[str, Any], recalls: Mapping[str, Sequence[float]]) -> None:
    """By class: the first guess's (recall, precision) curve, and the recall among the best K guesses."""
    figure, (left, right) = _two_plots()
    for name, (recall, precision) in curves.items():
        left.plot(recall, precision, label=name.replace("$", r"\$"))
        right.plot(range(1, len(recalls[name]) + 1), recalls[name])
    left.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02), title="First guess, IoU over 0.5")
    right.set(xlabel="guesses K", ylabel="recall", ylim=(0, 1), title="Recall at K")
    left.legend()
    _save(figure, path)


def plot_sweep(path: Path, sweep: Mapping[int, Sequence[Mapping[str, float]]]) -> None:
    """Pixel accuracy after each round, for each radius."""
    figure, plots = _two_plots()
    for plot, group in zip(plots, ("complete", "occluded"), strict=True):
        for radius, rounds in sweep.items():
            numbers = range(1, len(rounds) + 1)
            plot.plot(numbers, [each.get(group, float("nan")) for each in rounds], "o-", label=f"radius {radius}")
            plot.set(xlabel="rounds", ylabel="pixel accuracy", title=group.capitalize(), xticks=numbers)
    plots[0].legend()
    _save(figure, path)


def _two_plots() -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, 4), tight_layout=True)
    return figure, figure.subplots(1, 2)


def _save(figure: Figure, path: Path) -> None:
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=90)
