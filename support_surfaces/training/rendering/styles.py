"""What each kind of room holds. The held-out styles have furniture that no training style has."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from support_surfaces.training.rendering import clutter, seats, storage, tables
from support_surfaces.training.rendering.piece import Piece, Random, pick


class Spot(Enum):
    WALL = auto()
    MIDDLE = auto()


class Wish(NamedTuple):
    """Between `fewest` and `most` pieces, as far as they fit."""

    make: Callable[[Random], Piece]
    fewest: int
    most: int
    spot: Spot = Spot.WALL


@dataclass(frozen=True)
class Style:
    width: tuple[float, float]
    depth: tuple[float, float]
    wishes: tuple[Wish, ...]
    share: int  # of the training mix; 0 is held out
    fitted_kitchen: bool = False
    stairs: float = 0.06  # the chance of a flight going up, and of one going down


def _flanked(rng: Random, piece: Piece, make: Callable[[Random], Piece], chance: float) -> Piece:
    edge, flank = piece.bounds()[1][0], make(rng)
    for side in (-1, 1):
        if rng.random() < chance:
            piece.add(flank, side * (edge + flank.bounds()[1][0] + rng.uniform(0.02, 0.15)))
    return piece


def _bed_group(rng: Random) -> Piece:
    return _flanked(rng, seats.bed(rng), pick(rng, [storage.night_stand] * 3 + [tables.side_table]), 0.7)


def _sofa_group(rng: Random) -> Piece:
    piece = _flanked(rng, seats.sofa(rng), tables.side_table, 0.4)
    if rng.random() < 0.8:
        piece.add(tables.coffee_table(rng), rng.normal(0, 0.15), piece.bounds()[1][1] + rng.uniform(0.25, 0.5))
    return piece


def _facing_desks(rng: Random) -> Piece:
    piece = tables.desk(rng)
    piece.add(tables.desk(rng), y=-0.04, yaw=math.pi)
    return piece


def _futon(rng: Random) -> Piece:
    return seats.bed(rng, rng.uniform(0.26, 0.36))


# fmt: off
STYLES = {
    "kitchen": Style((2.8, 5.8), (2.6, 5.2), (
        Wish(storage.island, 0, 1, Spot.MIDDLE), Wish(tables.dining_set, 0, 1, Spot.MIDDLE),
        Wish(storage.short_counter, 0, 2), Wish(tables.dining_set, 0, 1), Wish(storage.appliance, 0, 1),
        Wish(storage.shelving, 0, 1), Wish(storage.wall_shelves, 0, 2),
    ), share=4, fitted_kitchen=True),
    "dining": Style((3.4, 6), (3.2, 5.2), (
        Wish(tables.dining_set, 1, 2, Spot.MIDDLE), Wish(storage.cabinet, 1, 2), Wish(storage.short_counter, 0, 1),
        Wish(storage.shelving, 0, 1), Wish(tables.console, 0, 1), Wish(seats.chair, 0, 2),
        Wish(storage.wall_shelves, 0, 1),
    ), share=3),
    "living": Style((3.6, 7), (3.4, 5.5), (
        Wish(_sofa_group, 1, 1), Wish(storage.television_stand, 0, 1), Wish(seats.sofa, 0, 1),
        Wish(seats.armchair, 0, 2), Wish(seats.armchair, 0, 1, Spot.MIDDLE), Wish(storage.shelving, 0, 2),
        Wish(_sofa_group, 0, 1, Spot.MIDDLE), Wish(storage.cabinet, 0, 1), Wish(seats.ottoman, 0, 1, Spot.MIDDLE),
        Wish(tables.side_table, 0, 2), Wish(storage.wall_shelves, 0, 1), Wish(clutter.floor_lamp, 0, 1),
    ), share=3),
    "bedroom": Style((3, 5.4), (3, 4.8), (
        Wish(_bed_group, 1, 1), Wish(storage.cabinet, 1, 2), Wish(tables.desk, 0, 1), Wish(storage.wardrobe, 0, 1),
        Wish(storage.shelving, 0, 1), Wish(seats.armchair, 0, 1), Wish(storage.night_stand, 0, 1),
        Wish(storage.wall_shelves, 0, 1),
    ), share=5),
    "office": Style((2.8, 7), (2.8, 5.6), (
        Wish(tables.desk, 2, 4), Wish(_facing_desks, 0, 1, Spot.MIDDLE), Wish(tables.desk, 0, 1, Spot.MIDDLE),
        Wish(storage.shelving, 1, 2), Wish(storage.cabinet, 0, 2), Wish(tables.console, 0, 1),
        Wish(storage.wall_shelves, 0, 2), Wish(seats.office_chair, 0, 1, Spot.MIDDLE),
        Wish(clutter.screen, 0, 1, Spot.MIDDLE),
    ), share=4),
    "classroom": Style((5, 9), (4.5, 7.5), (
        Wish(tables.meeting_table, 0, 1, Spot.MIDDLE), Wish(tables.school_table, 2, 7, Spot.MIDDLE),
        Wish(tables.desk, 0, 2), Wish(storage.shelving, 1, 3), Wish(storage.cabinet, 1, 3),
        Wish(storage.short_counter, 0, 1),
    ), share=1),
    "utility": Style((2, 4.2), (2, 3.6), (
        Wish(storage.vanity, 1, 1), Wish(seats.toilet, 0, 1), Wish(storage.appliance, 0, 2),
        Wish(clutter.tub, 0, 1), Wish(storage.shelving, 0, 2), Wish(storage.wall_shelves, 0, 2),
    ), share=1),
    "hall": Style((6, 13), (1.6, 6), (
        Wish(storage.overhang, 1, 2), Wish(tables.console, 0, 2), Wish(seats.bench, 0, 2), Wish(storage.cabinet, 0, 2),
        Wish(storage.shelving, 0, 3), Wish(storage.shelving, 0, 2, Spot.MIDDLE), Wish(seats.sofa, 0, 1),
    ), share=2, stairs=0.65),
    "workshop": Style((4, 8), (3.5, 6), (
        Wish(tables.workbench, 1, 3), Wish(tables.workbench, 1, 2, Spot.MIDDLE), Wish(storage.deep_rack, 1, 3),
        Wish(seats.stool, 0, 3, Spot.MIDDLE), Wish(storage.wall_shelves, 0, 2),
    ), share=0),
    "cafe": Style((5, 9), (4, 7), (
        Wish(tables.booth, 1, 3), Wish(storage.bar, 1, 1, Spot.MIDDLE), Wish(tables.cafe_table, 2, 6, Spot.MIDDLE),
        Wish(storage.wall_shelves, 1, 2),
    ), share=0),
    "studio": Style((3.8, 6.5), (3.6, 5.5), (
        Wish(_futon, 1, 1), Wish(tables.low_table, 1, 2, Spot.MIDDLE), Wish(storage.cube_shelving, 1, 2),
        Wish(storage.overhang, 1, 2), Wish(storage.cube_shelving, 0, 1, Spot.MIDDLE), Wish(tables.cafe_table, 0, 1),
    ), share=0),
}
# fmt: on
MIXES = {
    "training": [name for name, style in STYLES.items() for _ in range(style.share)],
    "held-out": [name for name, style in STYLES.items() if not style.share],
}
ANYWHERE = (
    Wish(clutter.picture, 0, 4),
    Wish(clutter.screen, 0, 1),
    Wish(clutter.drapes, 0, 1),
    Wish(clutter.tall_plant, 0, 1),
)
