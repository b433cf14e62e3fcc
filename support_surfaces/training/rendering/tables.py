"""Tables and desks, alone and with their chairs."""

import math

from support_surfaces.training.rendering import finishes, seats
from support_surfaces.training.rendering.clutter import monitor
from support_surfaces.training.rendering.piece import Finish, Kind, Piece, Random, Triple, pick
from support_surfaces.training.rendering.shapes import Shape

_CORNERED = (Shape.BOX, Shape.ROUNDED)


def table(rng: Random, size: Triple, shape: Shape = Shape.BOX, base: str = "", finish: Finish | None = None) -> Piece:
    """`base` is legs, apron, panels, pedestal, cloth, trestles or shelf; by default one that suits the shape."""
    piece, frame = Piece(), pick(rng, [finishes.wood(rng), finishes.wood(rng), finishes.METAL])
    width, depth, height = size
    y, thickness = depth / 2, rng.uniform(0.018, 0.06)
    usual = ["legs", "apron", "apron", "panels"] if shape in _CORNERED else ["legs", "apron", "pedestal", "pedestal"]
    base = base or ("cloth" if rng.random() < 0.07 else pick(rng, usual))
    if base == "cloth":
        piece.slab(
            (0, y, height), (width, depth, height * rng.uniform(0.2, 0.6)), finishes.fabric(rng), Kind.TABLE, shape
        )
    else:
        piece.slab((0, y, height), (width, depth, thickness), finish or finishes.worktop(rng), Kind.TABLE, shape)

    inset = rng.uniform(0.01, 0.14) * min(depth, 1) + 0.06 * (shape == Shape.ROUNDED)
    across, along = (width - 2 * inset, depth - 2 * inset) if shape in _CORNERED else (width * 0.64, depth * 0.64)
    under = height - thickness
    if base == "pedestal":
        girth = rng.uniform(0.06, 0.2)
        piece.solid((0, y, 0), (girth, girth, under), frame, Shape.CYLINDER)
        piece.solid((0, y, 0), (across * 0.8, along * 0.8, 0.04), frame, Shape.CONE)
    elif base in ("panels", "trestles"):
        for side in (-1, 1):
            if base == "panels":
                piece.solid((side * (across / 2 - 0.02), y, 0), (0.035, along, under), frame)
            for lean in (-1, 1) if base == "trestles" else ():
                foot = (side * across * 0.4, y + lean * along / 2, 0)
                piece.solid(foot, (0.07, 0.04, under / math.cos(0.3)), frame, tilt=lean * 0.3)
    else:
        piece.legs(y, (across, along, under), rng.uniform(0.025, 0.085), frame, pick(rng, [Shape.BOX, Shape.ROD]))
    if base == "apron":
        apron = rng.uniform(0.05, 0.12)
        piece.solid((0, y, under - apron), (across - 0.01, along - 0.01, apron), frame)
    if base == "shelf":
        level = rng.uniform(0.21, max(0.22, height - 0.4))
        piece.slab((0, y, level), (across, along, 0.02), frame, Kind.SHELF, headroom=under - level)
    return piece


def _seat(piece: Piece, rng: Random, chair: Piece, x: float, y: float, yaw: float) -> None:
    """Stands a chair at a table's edge: pushed under it, or drawn out and askew."""
    pushed = rng.random() < 0.65
    out, turn = (
        (rng.uniform(-0.15, 0.05), rng.normal(0, 0.06)) if pushed else (rng.uniform(0.1, 0.4), rng.normal(0, 0.4))
    )
    x, y = x + out * math.sin(yaw), y - out * math.cos(yaw)
    piece.add(chair, x, y, yaw + turn)
    if rng.random() < 0.05:
        piece.add(seats.person(rng, seat=chair.tops[0].z), x, y, yaw + turn)


def dining_set(rng: Random, size: Triple | None = None, shape: Shape | None = None, base: str = "") -> Piece:
    shape = pick(rng, [Shape.BOX] * 4 + [Shape.ROUNDED, Shape.DISC, Shape.DISC]) if shape is None else shape
    if size is None:
        depth = rng.uniform(0.7, 1.15) if shape in _CORNERED else rng.uniform(0.8, 1.4)
        stretch = rng.uniform(1, 2.3) if shape in _CORNERED else pick(rng, [1, 1, 1.5])
        size = (depth * stretch, depth, rng.uniform(0.7, 0.79))
    width, depth, height = size
    piece, presence = table(rng, size, shape, base), pick(rng, [0.3, 0.7, 0.9, 1])
    chair = (seats.stool if height > 0.85 else pick(rng, [seats.chair] * 4 + [seats.office_chair]))(rng)
    if shape in _CORNERED:
        count = max(int(width / 0.62), 1)
        along = [((index + 0.5) / count - 0.5) * width for index in range(count)]
        places = [(x, y, yaw) for x in along for y, yaw in ((0.0, 0.0), (depth, math.pi))]
        places += [(side * (width / 2 + 0.1), depth / 2, side * math.pi / 2) for side in (-1, 1) if rng.random() < 0.6]
    else:
        count = int((width + depth) * 1.9)
        angles = [index * 2 * math.pi / count for index in range(count)]
        places = [(math.sin(angle) * width / 2, (1 - math.cos(angle)) * depth / 2, angle) for angle in angles]
    for place in places:
        if rng.random() < presence:
            _seat(piece, rng, chair, *place)
    return piece


def meeting_table(rng: Random) -> Piece:
    return dining_set(rng, (rng.uniform(2, 3.6), rng.uniform(0.9, 1.4), rng.uniform(0.72, 0.76)))


def school_table(rng: Random) -> Piece:
    return dining_set(rng, (rng.uniform(0.65, 1.8), rng.uniform(0.5, 0.8), rng.uniform(0.68, 0.76)), Shape.BOX, "legs")


def cafe_table(rng: Random) -> Piece:
    width, height = rng.uniform(0.6, 1.1), pick(rng, [0.74, 1.05])
    return dining_set(rng, (width, width, height), pick(rng, [Shape.HEXAGON, Shape.ROUNDED]), "pedestal")


def booth(rng: Random) -> Piece:
    length = rng.uniform(1.1, 1.6)
    piece = Piece()
    piece.add(table(rng, (0.75, length, 0.75), base="pedestal"))
    bench = seats.bench(rng, length)
    bench.solid((0, -0.04, 0), (length, 0.08, rng.uniform(0.9, 1.3)), finishes.fabric(rng))
    for side in (-1, 1):
        piece.add(bench, side * 0.8, length / 2, side * math.pi / 2)
    return piece


def coffee_table(rng: Random) -> Piece:
    size = (rng.uniform(0.6, 1.35), rng.uniform(0.45, 0.85), rng.uniform(0.34, 0.52))
    shape = pick(rng, [Shape.BOX] * 3 + [Shape.ROUNDED, Shape.DISC])
    return table(rng, size, shape, "shelf" if size[2] > 0.46 and rng.random() < 0.5 else "")


def side_table(rng: Random) -> Piece:
    width = rng.uniform(0.36, 0.65)
    return table(rng, (width, width, rng.uniform(0.48, 0.72)), pick(rng, [Shape.BOX, Shape.BOX, Shape.DISC]))


def console(rng: Random) -> Piece:
    size = (rng.uniform(0.7, 1.9), rng.uniform(0.3, 0.8), rng.uniform(0.68, 0.9))
    return table(rng, size, base=pick(rng, ["", "", "", "shelf"]))


def workbench(rng: Random) -> Piece:
    size = (rng.uniform(1.3, 2.8), rng.uniform(0.6, 1.1), rng.uniform(0.84, 1.0))
    return table(rng, size, base=pick(rng, ["trestles", "trestles", "shelf"]))


def low_table(rng: Random) -> Piece:
    size = (rng.uniform(0.8, 1.6), rng.uniform(0.7, 1.1), rng.uniform(0.25, 0.34))
    return table(rng, size, pick(rng, [Shape.HEXAGON, Shape.BOX]), "legs")


def desk(rng: Random) -> Piece:
    """Straight or L-shaped, often with drawers, screens, a hutch and a chair."""
    width, depth, height = rng.uniform(1.0, 2.2), rng.uniform(0.55, 0.85), rng.uniform(0.71, 0.79)
    finish, body, side = finishes.worktop(rng), finishes.wood(rng), pick(rng, [-1, 1])
    piece = table(rng, (width, depth, height), base=pick(rng, ["legs", "apron", "panels", "panels"]), finish=finish)
    for end in (-side, side)[: pick(rng, [0, 1, 1, 2]) if width > 1.4 else rng.integers(2)]:
        piece.solid((end * (width / 2 - 0.22), depth / 2, 0.02), (0.4, depth - 0.05, height - 0.06), body)
    if rng.random() < 0.4:
        piece.solid((0, 0.06, rng.uniform(0, 0.4)), (width - 0.1, 0.02, 0.3), body)
    if width > 1.4 and rng.random() < 0.45:
        wing = (rng.uniform(0.7, 1.4), rng.uniform(0.45, 0.65), height)
        piece.add(
            table(rng, wing, base="panels", finish=finish), side * width / 2, depth + wing[0] / 2, side * math.pi / 2
        )
    if rng.random() < 0.2:
        level = height + rng.uniform(0.5, 0.7)
        piece.slab((0, 0.15, level), (width, 0.3, 0.025), body, Kind.SHELF, headroom=0.35)
        for end in (-1, 1):
            piece.solid((end * (width / 2 - 0.01), 0.15, height), (0.02, 0.3, level - height - 0.025), body)
    screens = pick(rng, [0, 1, 1, 2])
    for index in range(screens):
        piece.add(monitor(rng), (index - (screens - 1) / 2) * 0.52, rng.uniform(0.15, 0.3), rng.normal(0, 0.2), height)
    if rng.random() < 0.85:
        chair = pick(rng, [seats.office_chair, seats.office_chair, seats.chair])(rng)
        _seat(piece, rng, chair, rng.normal(0, 0.08), depth + 0.08, math.pi)
    return piece
