"""Shelving, cabinets and fitted kitchens."""

import math

import numpy as np

from support_surfaces.training.rendering import finishes, seats
from support_surfaces.training.rendering.piece import Finish, Kind, Piece, Random, Triple, pick
from support_surfaces.training.rendering.shapes import Shape


def _fronts(piece: Piece, base: Triple, width: float, height: float, rows: int, finish: Finish) -> None:
    """Doors or drawers with handles, on the face whose lower edge is centred on `base`."""
    columns = max(round(width / 0.5), 1)
    for row, column in np.ndindex(rows, columns):
        x, z = base[0] + ((column + 0.5) / columns - 0.5) * width, base[2] + row * height / rows
        piece.solid((x, base[1], z + 0.008), (width / columns - 0.016, 0.024, height / rows - 0.016), finish)
        piece.solid((x, base[1] + 0.02, z + 0.75 * height / rows), (0.11, 0.025, 0.015), finishes.METAL)


def cabinet(rng: Random, size: Triple | None = None, finish: Finish | None = None) -> Piece:
    width, depth, height = size or (rng.uniform(0.45, 1.8), rng.uniform(0.36, 0.58), rng.uniform(0.65, 1.35))
    piece, finish, feet = Piece(), finish or finishes.wood(rng), pick(rng, [0.0, 0.0, 0.06, 0.15])
    piece.legs(depth / 2, (width - 0.04, depth - 0.04, feet + 0.01), 0.05, finish)
    piece.solid((0, depth / 2 - 0.01, feet), (width - 0.02, depth - 0.02, height - feet - 0.025), finish)
    piece.slab((0, depth / 2, height), (width, depth, 0.025), finish, Kind.TABLE if height < 1.5 else Kind.SHELF)
    rows = pick(rng, [1, max(round(height / 0.25), 1)]) if height < 1.5 else 1
    _fronts(piece, (0, depth - 0.02, feet + 0.02), width - 0.04, height - feet - 0.06, rows, finish)
    return piece


def night_stand(rng: Random) -> Piece:
    return cabinet(rng, (rng.uniform(0.38, 0.65), rng.uniform(0.35, 0.48), rng.uniform(0.45, 0.75)))


def wardrobe(rng: Random) -> Piece:
    return cabinet(rng, (rng.uniform(0.7, 1.8), rng.uniform(0.45, 0.65), rng.uniform(1.6, 2.15)))


def television_stand(rng: Random) -> Piece:
    size = (rng.uniform(0.9, 1.9), rng.uniform(0.38, 0.55), rng.uniform(0.4, 0.8))
    piece, screen = cabinet(rng, size), size[0] * rng.uniform(0.55, 0.9)
    piece.solid((0, 0.2, size[2]), (0.35, 0.2, 0.07), finishes.BLACK, Shape.CONE)
    piece.solid((0, 0.2, size[2] + 0.06), (screen, 0.05, screen * 0.58), finishes.SCREEN)
    return piece


def shelving(rng: Random, size: Triple | None = None, pitch: float | None = None, bay: float | None = None) -> Piece:
    """A bookcase, or with no `bay` width sometimes an open rack on posts."""
    width, depth, height = size or (rng.uniform(0.55, 2.0), rng.uniform(0.2, 0.48), rng.uniform(0.75, 2.15))
    piece, finish = Piece(), finishes.wood(rng)
    levels = np.linspace(pick(rng, [0.08, 0.08, 0.24]), height, round(height / (pitch or rng.uniform(0.3, 0.48))) + 1)
    for level in levels:
        headroom = 0.35 if level == height else levels[1] - levels[0] - 0.03
        piece.slab((0, depth / 2, level), (width, depth, 0.022), finish, Kind.SHELF, headroom=headroom)
    if bay is None and rng.random() < 0.3:
        piece.legs(depth / 2, (width + 0.01, depth + 0.01, height), 0.03, finishes.METAL)
        return piece
    for x in np.linspace(-width / 2, width / 2, max(round(width / (bay or 0.85)), 1) + 1):
        piece.solid((x, depth / 2, 0), (0.022, depth + 0.004, height - 0.002), finish)
    if rng.random() < 0.75:
        piece.solid((0, 0.004, 0), (width, 0.01, height - 0.002), finish)
    return piece


def cube_shelving(rng: Random) -> Piece:
    return shelving(rng, (0.38 * rng.integers(2, 7), 0.39, 0.38 * rng.integers(2, 5) + 0.08), 0.38, 0.38)


def deep_rack(rng: Random) -> Piece:
    return shelving(rng, (rng.uniform(1.2, 2.4), rng.uniform(0.55, 0.85), rng.uniform(1.5, 2.1)), 0.62)


def wall_shelves(rng: Random) -> Piece:
    piece, finish = Piece(), finishes.wood(rng)
    width, depth, pitch = rng.uniform(0.6, 2.2), pick(rng, [0.2, 0.2, 0.25, 0.3, 0.38]), rng.uniform(0.3, 0.45)
    for level in np.arange(rng.uniform(0.9, 1.6), 2.1, pitch)[: rng.integers(1, 4)]:
        piece.slab((0, depth / 2, level), (width, depth, 0.028), finish, Kind.SHELF, headroom=pitch - 0.04)
        for side in (-1, 1):
            piece.solid((side * width * 0.38, depth * 0.35, level - 0.08), (0.02, depth * 0.7, 0.06), finishes.METAL)
    return piece


def overhang(rng: Random) -> Piece:
    """A wall-hung cabinet or ledge with nothing under it, low enough to catch a robot."""
    piece, size = Piece(), (rng.uniform(0.8, 1.8), rng.uniform(0.4, 0.7), rng.uniform(0.05, 0.4))
    piece.slab((0, size[1] / 2, rng.uniform(0.25, 0.6) + size[2]), size, finishes.wood(rng), Kind.TABLE)
    return piece


def _sink(piece: Piece, x: float, size: Triple, body: Finish, worktop: Finish) -> None:
    width, depth, height = size
    piece.solid((x, depth / 2 - 0.02, 0.1), (width, depth - 0.04, height - 0.3), finishes.METAL)
    piece.solid((x, depth - 0.06, height - 0.2), (width, 0.04, 0.16), body)
    for y in (0.05, depth - 0.05):
        piece.slab((x, y, height), (width, 0.1, 0.04), worktop, Kind.TABLE, headroom=0)
    piece.solid((x, 0.06, height), (0.03, 0.03, 0.28), finishes.METAL, Shape.ROD)
    piece.solid((x, 0.14, height + 0.26), (0.025, 0.18, 0.025), finishes.METAL)


def counter_run(rng: Random, length: float, height: float, body: Finish, worktop: Finish, uppers: float) -> Piece:
    """A straight counter; `uppers` is the chance of a wall cabinet over each unit."""
    piece, depth, units = Piece(), rng.uniform(0.58, 0.68), max(round(length / 0.62), 1)
    width, gap, tall = length / units, rng.uniform(0.42, 0.6), rng.uniform(0.55, 0.85)
    sink, hob = rng.permutation(units + 3)[:2]
    piece.solid((0, depth / 2 - 0.05, 0), (length, depth - 0.1, 0.1), finishes.BLACK)
    for unit in range(units):
        x = (unit + 0.5) * width - length / 2
        front = finishes.METAL if unit == hob else body
        _fronts(piece, (x, depth - 0.04, 0.1), width, height - 0.15, pick(rng, [1, 1, 3]), front)
        if unit == sink and 0 < unit < units - 1:
            _sink(piece, x, (width, depth, height), body, worktop)
        else:
            piece.solid((x, depth / 2 - 0.02, 0.1), (width, depth - 0.04, height - 0.14), body)
            finish = finishes.BLACK if unit == hob else worktop
            piece.slab((x, depth / 2, height), (width, depth, 0.04), finish, Kind.TABLE, headroom=gap)
        if rng.random() < uppers:
            piece.slab((x, 0.16, height + gap + tall), (width, 0.32, tall), body, Kind.SHELF, headroom=0.1)
            _fronts(piece, (x, 0.32, height + gap), width, tall, 1, body)
    return piece


def counter(rng: Random, length: float, corner: bool = False) -> Piece:
    """A fitted kitchen of the given length. With `corner`, a second run leaves its end at -x."""
    height, body, worktop = rng.uniform(0.86, 0.95), finishes.wood(rng), finishes.worktop(rng)
    uppers, fridge = pick(rng, [0, 0.7, 0.9, 1]), 0.78 * (length > 2.4 and rng.random() < 0.5)
    piece, run = Piece(), counter_run(rng, length - fridge, height, body, worktop, uppers)
    piece.add(run, -fridge / 2)
    if fridge:
        size = (fridge - 0.03, rng.uniform(0.65, 0.8), rng.uniform(1.55, 1.9))
        piece.add(cabinet(rng, size, pick(rng, [finishes.WHITE, finishes.METAL])), (length - fridge) / 2)
    if corner:
        wing, start = rng.uniform(0.9, 2.0), run.bounds()[1][1] - 0.01
        piece.add(counter_run(rng, wing, height, body, worktop, uppers), -length / 2, start + wing / 2, -math.pi / 2)
    return piece


def short_counter(rng: Random) -> Piece:
    return counter(rng, rng.uniform(0.9, 2.6))


def vanity(rng: Random) -> Piece:
    return counter_run(rng, rng.uniform(0.7, 2.1), rng.uniform(0.78, 0.9), finishes.wood(rng), finishes.worktop(rng), 0)


def appliance(rng: Random) -> Piece:
    return cabinet(rng, (rng.uniform(0.6, 0.7), rng.uniform(0.58, 0.7), rng.uniform(0.82, 0.98)), finishes.WHITE)


def island(rng: Random, height: float | None = None) -> Piece:
    piece, body = Piece(), finishes.wood(rng)
    width, depth, height = rng.uniform(1.0, 2.4), rng.uniform(0.6, 1.1), height or rng.uniform(0.87, 0.95)
    knees = pick(rng, [0.03, 0.25])
    piece.solid((0, (depth - knees + 0.03) / 2, 0), (width - 0.06, depth - knees - 0.03, height - 0.04), body)
    piece.slab((0, depth / 2, height), (width, depth, 0.04), finishes.worktop(rng), Kind.TABLE)
    stool = seats.stool(rng)
    for x in np.arange(0.3 - width / 2, width / 2 - 0.2, 0.55) if knees > 0.1 else ():
        piece.add(stool, x, depth + rng.uniform(0, 0.25), rng.uniform(0, 1.5))
    return piece


def bar(rng: Random) -> Piece:
    return island(rng, rng.uniform(1.05, 1.18))
