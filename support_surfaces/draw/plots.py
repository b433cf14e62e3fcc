"""Plots of the 3D detector's scores."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from support_surfaces.core.files import Array, atomic_path

Lines = Mapping[str, tuple[Array, Array]]


def plot_panels(path: Path, panels: Mapping[str, Lines], x_label: str, y_label: str, diagonal: bool = False) -> None:
    """Named (x, y) lines on the unit square, in panels side by side."""
    figure = Figure(figsize=(4.2 * len(panels), 4), dpi=100, constrained_layout=True)
    for axes, (title, lines) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        if diagonal:
            axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        for name, (x, y) in lines.items():
            axes.plot(x, y, label=name, marker="o" if diagonal else None)
        axes.set(title=title, xlabel=x_label, ylabel=y_label, xlim=(0, 1.01), ylim=(0, 1.01))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right" if diagonal else "lower left")
    with atomic_path(path) as partial:
        figure.savefig(partial)
