"""Chairs, sofas, beds and the people among them."""

import math

from support_surfaces.training.rendering import finishes
from support_surfaces.training.rendering.piece import Kind, Piece, Random, pick
from support_surfaces.training.rendering.shapes import Shape


def chair(rng: Random) -> Piece:
    """A dining chair, centred on its seat."""
    piece, frame = Piece(), finishes.wood(rng)
    width, height, back = rng.uniform(0.38, 0.48), rng.uniform(0.42, 0.49), rng.uniform(0.32, 0.6)
    leg, rear = rng.uniform(0.02, 0.045), -width / 2 - 0.01
    seat = pick(rng, [frame, finishes.fabric(rng)])
    piece.slab((0, 0, height), (width, width, rng.uniform(0.02, 0.08)), seat, Kind.SEAT, headroom=0.2)
    piece.legs(0, (width, width, height - 0.02), leg, frame)
    for side in (-1, 1):
        piece.solid((side * (width - leg) / 2, rear, height - 0.05), (leg, 0.03, back), frame)
    design = rng.integers(3)
    if design == 0:
        gap = pick(rng, [0, back / 2])
        piece.solid((0, rear, height + gap), (width, rng.uniform(0.035, 0.07), back - gap), seat)
        return piece
    piece.solid((0, rear, height + back - 0.07), (width, 0.032, 0.07), frame)
    for step in (-1, 0, 1):
        if design == 1:
            piece.solid((step * width / 4.5, rear, height), (0.035, 0.015, back - 0.05), frame)
        else:
            piece.solid((0, rear, height + back * (0.42 + 0.2 * step)), (width, 0.015, 0.04), frame)
    return piece


def office_chair(rng: Random) -> Piece:
    piece, cloth = Piece(), finishes.fabric(rng)
    height, width = rng.uniform(0.44, 0.54), rng.uniform(0.44, 0.52)
    piece.slab((0, 0, height), (width, width, 0.08), cloth, Kind.SEAT, Shape.CUSHION, headroom=0.15)
    piece.solid((0, 0, 0.08), (0.06, 0.06, height - 0.12), finishes.BLACK, Shape.ROD)
    for angle in (spoke * 2 * math.pi / 5 for spoke in range(5)):
        piece.solid(
            (0.15 * math.cos(angle), 0.15 * math.sin(angle), 0.03), (0.3, 0.04, 0.06), finishes.BLACK, yaw=angle
        )
    piece.solid((0, -width / 2 - 0.02, height - 0.06), (0.07, 0.03, 0.25), finishes.BLACK)
    back = (width, 0.08, rng.uniform(0.3, 0.65))
    piece.solid((0, -width / 2, height + 0.08), back, cloth, Shape.CUSHION, tilt=rng.uniform(0, 0.2))
    for side in (-1, 1) if rng.random() < 0.6 else ():
        piece.solid((side * width / 2, 0, height - 0.04), (0.03, 0.04, 0.2), finishes.BLACK)
        piece.solid((side * width / 2, 0, height + 0.16), (0.06, 0.28, 0.03), finishes.BLACK)
    return piece


def stool(rng: Random) -> Piece:
    piece, height, width = Piece(), rng.uniform(0.58, 0.7), rng.uniform(0.32, 0.4)
    shape = pick(rng, [Shape.DISC, Shape.ROUNDED])
    piece.slab((0, 0, height), (width, width, 0.05), finishes.fabric(rng), Kind.SEAT, shape, headroom=0.12)
    piece.legs(0, (width * 0.7, width * 0.7, height - 0.04), 0.03, finishes.METAL, Shape.ROD)
    return piece


def bench(rng: Random, width: float | None = None) -> Piece:
    piece, finish = Piece(), finishes.wood(rng)
    width, depth, height = width or rng.uniform(0.8, 1.8), rng.uniform(0.3, 0.45), rng.uniform(0.4, 0.48)
    piece.slab((0, depth / 2, height), (width, depth, 0.05), finish, Kind.SEAT)
    piece.legs(depth / 2, (width - 0.1, depth, height - 0.05), 0.05, finish)
    return piece


def ottoman(rng: Random) -> Piece:
    piece, size = Piece(), (rng.uniform(0.4, 0.9), rng.uniform(0.4, 0.6), rng.uniform(0.33, 0.45))
    piece.slab((0, size[1] / 2, size[2]), size, finishes.fabric(rng), Kind.SEAT, pick(rng, [Shape.ROUNDED, Shape.DISC]))
    return piece


def sofa(rng: Random, places: int | None = None) -> Piece:
    piece, cloth = Piece(), finishes.fabric(rng)
    places = places or int(rng.integers(2, 5))
    place, depth, height = rng.uniform(0.52, 0.72), rng.uniform(0.78, 1.0), rng.uniform(0.38, 0.5)
    width, arm, back, feet = places * place, rng.uniform(0.08, 0.26), rng.uniform(0.22, 0.33), pick(rng, [0.02, 0.13])
    rise, arm_height = rng.uniform(0.3, 0.55), height + rng.uniform(0.12, 0.25)
    soft = pick(rng, [Shape.CUSHION, Shape.ROUNDED])
    piece.legs(depth / 2, (width + arm, depth - 0.1, feet), 0.05, finishes.BLACK)
    piece.solid((0, depth / 2 - 0.02, feet), (width + arm, depth - 0.04, height - 0.08 - feet), cloth)
    piece.solid((0, back / 4, feet), (width + arm, back / 2, height + rise - 0.08 - feet), cloth)
    for side in (-1, 1) if rng.random() < 0.88 else ():
        piece.solid((side * (width + arm) / 2, depth / 2, feet), (arm, depth, arm_height - feet), cloth, soft)
    chaise = pick(rng, [0, places - 1]) if places > 2 and rng.random() < 0.3 else None
    for index in range(places):
        x, front = (index + 0.5) * place - width / 2, depth + 0.65 * (index == chaise)
        piece.solid(
            (x, (front + back) / 2 - 0.03, height - 0.15), (place + 0.03, front - back + 0.06, 0.15), cloth, soft
        )
        piece.top((x, (front + back) / 2, height), place, front - back, Kind.SEAT)
        piece.solid((x, back - 0.09, height - 0.03), (place + 0.03, 0.2, rise), cloth, Shape.CUSHION, tilt=0.17)
        if index == chaise:
            piece.solid((x, depth + 0.28, 0), (place, 0.68, height - 0.1), cloth)
        if rng.random() < 0.4:
            size = (rng.uniform(0.35, 0.5), 0.15, rng.uniform(0.3, 0.45))
            base = (x + rng.uniform(-0.1, 0.1), back + 0.17, height - 0.02)
            piece.solid(base, size, finishes.fabric(rng), Shape.CUSHION, rng.normal(0, 0.3), rng.uniform(0.2, 0.6))
    if rng.random() < 0.08:
        piece.add(person(rng, seat=height), (place - width) / 2, back + 0.2)
    return piece


def armchair(rng: Random) -> Piece:
    return sofa(rng, places=1)


def bed(rng: Random, height: float | None = None) -> Piece:
    piece, frame, cover = Piece(), finishes.wood(rng), finishes.fabric(rng)
    width, length = pick(rng, [0.95, 1.05, 1.4, 1.55, 1.65, 1.95]), rng.uniform(1.92, 2.15)
    height = height or rng.uniform(0.42, 0.76)
    y, hem = 0.06 + length / 2, max(height - rng.uniform(0.25, 0.55), 0.02)
    piece.legs(y, (width - 0.08, length - 0.08, hem + 0.02), 0.07, frame)
    piece.solid((0, y, pick(rng, [0, hem])), (width - 0.1, length - 0.1, height - hem - 0.1), frame)
    piece.solid((0, y, hem), (width, length, height - hem), cover, Shape.COVER, pick(rng, [0, math.pi]))
    piece.top((0, y, height), width - 0.03, length - 0.03, Kind.BED, Shape.ROUNDED)
    if rng.random() < 0.8:
        piece.solid((0, 0.03, 0), (width + 0.04, 0.06, height + rng.uniform(0.25, 0.8)), frame)
    if rng.random() < 0.25:
        piece.solid((0, length + 0.08, 0.1), (width + 0.04, 0.05, height + rng.uniform(-0.15, 0.2)), frame)
    across = 1 if width < 1.2 else 2
    for row in range(pick(rng, [1, 1, 2, 3])):
        linen, upright = pick(rng, [finishes.WHITE, cover, finishes.fabric(rng)]), row > 0 or rng.random() < 0.4
        for index in range(across):
            base = (((index + 0.5) / across - 0.5) * width, 0.3 + 0.16 * row, height - 0.02)
            span = min(width / across, 0.75) - 0.05 - 0.08 * row
            size = (span, 0.17, rng.uniform(0.35, 0.5)) if upright else (span, 0.45, rng.uniform(0.12, 0.2))
            piece.solid(base, size, linen, Shape.CUSHION, rng.normal(0, 0.12), upright * rng.uniform(0.3, 0.7))
    for _ in range(pick(rng, [0, 0, 1, 2, 4])):
        base = (rng.uniform(-0.15, 0.15) * width, y + rng.uniform(-0.15, 0.25) * length, height - 0.03)
        size = (width * rng.uniform(0.4, 0.7), rng.uniform(0.4, 0.9), rng.uniform(0.07, 0.2))
        piece.solid(base, size, cover, Shape.RUMPLE, rng.uniform(0, 6.3))
    return piece


def toilet(rng: Random) -> Piece:
    piece, height = Piece(), rng.uniform(0.39, 0.45)
    piece.solid((0, 0.1, 0.3), (0.44, 0.19, 0.45), finishes.WHITE, Shape.ROUNDED)
    piece.solid((0, 0.42, 0), (0.36, 0.5, height - 0.03), finishes.WHITE, Shape.BOWL)
    piece.slab((0, 0.44, height), (0.37, 0.48, 0.04), finishes.WHITE, Kind.SEAT, Shape.DISC, headroom=0)
    return piece


def person(rng: Random, seat: float | None = None) -> Piece:
    """Someone standing, or sitting at the height `seat`."""
    piece, shirt, trousers = Piece(), finishes.fabric(rng), finishes.fabric(rng)
    skin = finishes.wood(rng)
    hip, girth = seat or rng.uniform(0.65, 0.95), rng.uniform(0.36, 0.48)
    for side in (-1, 1):
        step = 0.4 if seat else rng.normal(0, 0.08)
        piece.solid((side * 0.1, step, 0), (0.14, 0.15, hip + 0.08), trousers, Shape.CYLINDER)
        piece.solid((side * 0.1, step + 0.06, 0), (0.1, 0.27, 0.08), finishes.BLACK, Shape.CUSHION)
        if seat:
            piece.solid((side * 0.1, 0.2, hip), (0.17, 0.52, 0.14), trousers, Shape.CUSHION)
        shoulder = (side * (girth / 2 + 0.03), 0, hip + 0.54)
        piece.solid(shoulder, (0.09, 0.09, 0.6), shirt, Shape.CYLINDER, tilt=-rng.uniform(2.0, 3.1))
    piece.solid((0, 0, hip), (girth, girth * 0.6, 0.6), shirt, Shape.CUSHION)
    piece.solid((0, 0.02, hip + 0.59), (0.17, 0.21, 0.26), skin, Shape.BALL)
    return piece
