"""Flights of stairs, which run along +x with one side at y = 0."""

from support_surfaces.training.rendering import finishes
from support_surfaces.training.rendering.piece import Finish, Kind, Label, Piece, Random

WELL_DEPTH = 2.4


def flight(rng: Random, length: float, width: float, down: bool) -> Piece:
    """Steps from floor level at x = -length / 2, with a banister more often than not."""
    piece, steps = Piece(), round(length / rng.uniform(0.25, 0.3))
    run, rise = length / steps, rng.uniform(0.16, 0.195) * (-1 if down else 1)
    finish = Finish(finishes.wood(rng).color, rng.uniform(0.5, 1) * (down and rng.random() < 0.3), Label.FLOOR)
    banister, open_risers = rng.random() < 0.6, not down and rng.random() < 0.25
    for step in range(steps):
        x, height = (step + 0.5) * run - length / 2, (step + 1) * rise
        thickness = 0.05 if open_risers else height + WELL_DEPTH * down
        piece.slab((x, width / 2, height), (run, width, thickness), finish, Kind.FLOOR)
        if banister:
            foot = max(height, 0)
            piece.solid((x, width - 0.02, min(height, foot)), (0.03, 0.03, 0.9 + foot - height), finishes.WHITE)
            piece.solid((x, width - 0.02, foot + 0.9), (run, 0.05, 0.04), finishes.WHITE)
    return piece
