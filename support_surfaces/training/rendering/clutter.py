"""The things that stand on tops and floors and hang on walls. None of them is a support surface."""

import math

import numpy as np

from support_surfaces.training.rendering import finishes
from support_surfaces.training.rendering.piece import Finish, Kind, Piece, Random, Top, pick
from support_surfaces.training.rendering.shapes import Shape

# Shape, then the ranges of its width, of its depth as a share of that width, and of its height.
_Thing = tuple[Shape, tuple[float, float], tuple[float, float], tuple[float, float]]
_SOFT: list[_Thing] = [
    (Shape.HEAP, (0.2, 0.55), (0.6, 1), (0.07, 0.3)),
    (Shape.RUMPLE, (0.25, 0.65), (0.5, 1), (0.05, 0.22)),
    (Shape.CUSHION, (0.2, 0.45), (0.4, 0.9), (0.1, 0.4)),  # bag
    (Shape.BOX, (0.18, 0.35), (0.6, 0.8), (0.02, 0.12)),  # books
]
_SMALL: list[_Thing] = [
    *_SOFT,
    (Shape.BOX, (0.21, 0.42), (0.4, 0.8), (0.002, 0.025)),  # papers, keyboard
    (Shape.BOX, (0.06, 0.2), (0.3, 1), (0.04, 0.3)),  # packet
    (Shape.BOX, (0.1, 0.3), (0.2, 0.5), (0.15, 0.35)),  # binder, frame
    (Shape.BOX, (0.25, 0.5), (0.6, 0.9), (0.12, 0.38)),  # carton, printer, microwave
    (Shape.ROUNDED, (0.14, 0.35), (0.5, 1), (0.06, 0.36)),  # toaster, coffee maker
    (Shape.CYLINDER, (0.06, 0.11), (1, 1), (0.07, 0.18)),  # mug, can
    (Shape.CYLINDER, (0.11, 0.28), (1, 1), (0.08, 0.3)),  # pot, jar
    (Shape.BOTTLE, (0.06, 0.1), (1, 1), (0.16, 0.34)),
    (Shape.BOTTLE, (0.08, 0.2), (1, 1), (0.18, 0.45)),  # vase
    (Shape.BOWL, (0.13, 0.34), (1, 1), (0.03, 0.14)),
    (Shape.BALL, (0.07, 0.2), (0.8, 1), (0.07, 0.18)),
]
_LARGE: list[_Thing] = [
    *_SOFT,
    (Shape.BOX, (0.25, 0.55), (0.5, 1), (0.15, 0.5)),  # carton
    (Shape.BOWL, (0.25, 0.5), (0.7, 1), (0.28, 0.65)),  # bin, basket
    (Shape.ROUNDED, (0.35, 0.5), (0.35, 0.6), (0.4, 0.72)),  # suitcase
    (Shape.HEAP, (0.4, 0.9), (0.6, 1), (0.2, 0.55)),
]


def monitor(rng: Random) -> Piece:
    piece, width = Piece(), rng.uniform(0.38, 0.6)
    piece.solid((0, 0, 0), (0.22, 0.17, 0.015), finishes.BLACK, Shape.ROUNDED)
    piece.solid((0, -0.03, 0), (0.05, 0.03, 0.25), finishes.BLACK)
    piece.solid(
        (0, 0, rng.uniform(0.05, 0.15)), (width, 0.035, width * 0.62), pick(rng, [finishes.SCREEN, finishes.BLACK])
    )
    return piece


def laptop(rng: Random) -> Piece:
    piece = Piece()
    piece.solid((0, 0, 0), (0.33, 0.23, 0.018), finishes.METAL)
    piece.solid((0, -0.11, 0.01), (0.33, 0.01, 0.22), finishes.SCREEN, tilt=rng.uniform(0.1, 0.45))
    return piece


def lamp(rng: Random, height: float | None = None) -> Piece:
    piece, height, shade = Piece(), height or rng.uniform(0.2, 0.42), rng.uniform(0.2, 0.38)
    piece.solid((0, 0, 0), (0.16, 0.16, pick(rng, [0.03, 0.25])), finishes.wood(rng), Shape.BOTTLE)
    piece.solid((0, 0, 0), (0.025, 0.025, height), finishes.METAL, Shape.ROD)
    piece.solid((0, 0, height), (shade, shade, shade * 0.7), finishes.WHITE, Shape.CONE)
    return piece


def floor_lamp(rng: Random) -> Piece:
    return lamp(rng, rng.uniform(1.2, 1.6))


def plant(rng: Random, height: float | None = None) -> Piece:
    piece, height = Piece(), height or rng.uniform(0.25, 0.55)
    pot = 0.1 + 0.15 * height
    piece.solid((0, 0, 0), (pot, pot, pot), Finish((0.72, 0.42, 0.3)), Shape.BOWL)
    for _ in range(14):
        green = Finish((0.16, rng.uniform(0.35, 0.58), 0.2))
        leaf = (0.04 + 0.07 * height, 0.015, (height - pot / 2) * rng.uniform(0.6, 1))
        piece.solid((0, 0, pot / 2), leaf, green, Shape.BALL, rng.uniform(0, 6.3), rng.uniform(0, 0.55))
    return piece


def tall_plant(rng: Random) -> Piece:
    return plant(rng, rng.uniform(0.7, 1.5))


def picture(rng: Random) -> Piece:
    piece, size = Piece(), (rng.uniform(0.3, 1.2), rng.uniform(0.015, 0.06), rng.uniform(0.3, 0.8))
    finish = pick(rng, [finishes.fabric(rng), finishes.plastic(rng), finishes.GLASS])
    piece.solid((0, size[1] / 2, rng.uniform(1.1, 1.45)), size, finish)
    return piece


def drapes(rng: Random) -> Piece:
    """A curtain, or clothes on hooks."""
    piece, cloth, fold = Piece(), finishes.fabric(rng), pick(rng, [0.1, 0.14, 0.3])
    low, high = rng.uniform(0.03, 0.9), rng.uniform(1.6, 2.25)
    for index in range(rng.integers(4, 14)):
        piece.solid((index * 0.1, fold * rng.uniform(0.5, 0.7), low), (0.13, fold, high - low), cloth, Shape.CUSHION)
    return piece


def screen(rng: Random) -> Piece:
    """A partition, a radiator or a door left open: a furniture-like face with no top behind it."""
    piece, size = Piece(), (rng.uniform(0.7, 1.6), rng.uniform(0.04, 0.1), pick(rng, [0.65, 0.9, 1.25, 1.6, 2.0]))
    piece.solid((0, size[1] / 2, 0.02), size, pick(rng, [finishes.WHITE, finishes.fabric(rng)]))
    return piece


def tub(rng: Random) -> Piece:
    """A bath, a cot or an open crate: the size of a table, but hollow."""
    piece, finish, wall = Piece(), pick(rng, [finishes.WHITE, finishes.wood(rng)]), rng.uniform(0.02, 0.07)
    width, depth, height = rng.uniform(0.7, 1.7), rng.uniform(0.5, 0.8), rng.uniform(0.4, 0.8)
    for side in (-1, 1):
        piece.solid((0, (depth + side * (depth - wall)) / 2, 0), (width, wall, height), finish)
        piece.solid((side * (width - wall) / 2, depth / 2, 0), (wall, depth, height), finish)
    return piece


def _thing(rng: Random, things: list[_Thing], widest: float = math.inf, tallest: float = math.inf) -> Piece:
    piece = Piece()
    shape, *ranges = pick(rng, things)
    width, share, height = (low + (high - low) * rng.random() for low, high in ranges)
    width, height = min(width, widest), min(height, tallest)
    piece.solid((0, 0, 0), (width, width * share, height), finishes.plastic(rng), shape)
    if shape == Shape.BOX and height + 0.15 < tallest and rng.random() < 0.3:
        piece.add(_thing(rng, _SMALL, width, tallest - height), yaw=rng.normal(0, 0.3), z=height)
    return piece


def floor_thing(rng: Random) -> Piece:
    return _thing(rng, _LARGE)


def _books(rng: Random, top: Top, fill: float) -> Piece:
    piece, x = Piece(), -top.width / 2 + 0.02
    while x < top.width / 2 - 0.12:
        width, depth = rng.uniform(0.03, 0.1), min(rng.uniform(0.14, 0.24), top.depth - 0.02)
        if rng.random() < fill:
            size = (width, depth, min(rng.uniform(0.17, 0.3), top.headroom - 0.01))
            piece.solid((x + width / 2, (depth - top.depth) / 2 + 0.015, 0), size, finishes.plastic(rng))
            x += width
        else:
            x += 2.5 * width
    return piece


def _scatter(rng: Random, top: Top, mess: float) -> Piece:
    """Things all over a top, in its own frame. They crowd towards the back, or round a few heaps."""
    piece, soft = Piece(), top.kind in (Kind.SEAT, Kind.BED)
    density = {Kind.SEAT: 1.3, Kind.BED: 1.5}.get(top.kind, 17)
    backwards = pick(rng, [1, 1.5, 2.2])
    taken: list[tuple[float, float, float]] = []
    for _ in range(min(rng.poisson(mess * density * top.width * top.depth), 70)):
        if top.headroom > 0.6 and not soft and min(top.width, top.depth) > 0.34 and rng.random() < 0.11:
            thing, radius = pick(rng, [lamp, plant, laptop])(rng), 0.15
        else:
            thing = _thing(rng, _SOFT if soft else _SMALL, 0.9 * min(top.width, top.depth), top.headroom - 0.02)
            radius = thing.parts[0].size[0] / 2
        across, along = rng.uniform(-1, 1), 2 * rng.random() ** backwards - 1
        if top.shape not in (Shape.BOX, Shape.ROUNDED) and across**2 + along**2 > 0.85:
            continue
        x, y = across * (top.width / 2 - radius), along * (top.depth / 2 - radius)
        if all(math.hypot(x - u, y - v) > 0.6 * (radius + other) for u, v, other in taken):
            taken.append((x, y, radius))
            piece.add(thing, x, y, pick(rng, [rng.normal(0, 0.1), rng.uniform(0, 6.3)]))
    return piece


def strew(rng: Random, piece: Piece, mess: float) -> None:
    """Clutters every top of a piece. `mess` runs from 0, bare, to about 2, buried."""
    mess *= float(np.exp(rng.normal(0, 0.45)))
    books = rng.random() < 0.55
    for top in piece.tops:
        if top.kind == Kind.FLOOR or top.headroom < 0.12:
            continue
        shelved = books and top.kind == Kind.SHELF and rng.random() < 0.75
        things = _books(rng, top, min(0.55 + 0.4 * mess, 0.97)) if shelved else _scatter(rng, top, mess)
        piece.add(things, top.x, top.y, top.yaw, top.z)
