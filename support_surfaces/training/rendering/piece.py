"""A piece of furniture under construction: solid parts, and the tops that things can rest on.

A piece's back is at y = 0 and it faces +y. x runs along its width, centred on 0, and z is up from the floor.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.training.rendering.shapes import Shape, outline

Random = np.random.Generator
Triple = tuple[float, float, float]
Option = TypeVar("Option")


class Label(IntEnum):
    """What a pixel shows."""

    FLOOR = 0
    WALL = 1
    CEILING = 2
    OBJECT = 3


class Kind(IntEnum):
    """What a support surface is. Treads count as floor, and counters as tables."""

    FLOOR = 0
    TABLE = 1
    SEAT = 2
    BED = 3
    SHELF = 4


class Finish(NamedTuple):
    color: Triple
    absorption: float = 0.0  # the share of a depth sensor's readings that are lost on it
    label: Label = Label.OBJECT


class Part(NamedTuple):
    """A unit shape, scaled, tipped backwards about its base by `tilt`, turned by `yaw` and stood at x, y, z."""

    x: float
    y: float
    z: float
    yaw: float
    tilt: float
    size: Triple
    shape: Shape
    finish: Finish


class Top(NamedTuple):
    x: float
    y: float
    z: float
    yaw: float
    width: float
    depth: float
    shape: Shape
    kind: Kind
    headroom: float

    def corners(self) -> Array:
        return moved(outline(self.shape) * (self.width, self.depth), self.x, self.y, self.yaw)


def moved(points: Array, x: float, y: float, yaw: float) -> Array:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]) + (x, y))


def pick(rng: Random, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


@dataclass
class Piece:
    parts: list[Part] = field(default_factory=list)
    tops: list[Top] = field(default_factory=list)

    def solid(
        self, base: Triple, size: Triple, finish: Finish, shape: Shape = Shape.BOX, yaw: float = 0, tilt: float = 0
    ) -> None:
        """Adds a part by the centre of its underside."""
        self.parts.append(Part(*base, yaw, tilt, size, shape, finish))

    def top(
        self, centre: Triple, width: float, depth: float, kind: Kind, shape: Shape = Shape.BOX, headroom: float = 0.7
    ) -> None:
        self.tops.append(Top(*centre, 0.0, width, depth, shape, kind, headroom))

    def slab(
        self, centre: Triple, size: Triple, finish: Finish, kind: Kind, shape: Shape = Shape.BOX, headroom: float = 0.7
    ) -> None:
        """Adds a part by the centre of its upper face, which is a support surface."""
        self.solid((centre[0], centre[1], centre[2] - size[2]), size, finish, shape)
        self.top(centre, size[0], size[1], kind, shape, headroom)

    def legs(self, y: float, span: Triple, thickness: float, finish: Finish, shape: Shape = Shape.BOX) -> None:
        """Adds four legs, flush with the corners of a box of size `span` that is centred on (0, y)."""
        for across, along in outline(Shape.BOX):
            base = (across * (span[0] - thickness), y + along * (span[1] - thickness), 0)
            self.solid(base, (thickness, thickness, span[2]), finish, shape)

    def add(self, other: "Piece", x: float = 0, y: float = 0, yaw: float = 0, z: float = 0) -> None:
        cos, sin = math.cos(yaw), math.sin(yaw)

        def placed(item: Part | Top) -> tuple[float, float, float, float]:
            return x + cos * item.x - sin * item.y, y + sin * item.x + cos * item.y, z + item.z, yaw + item.yaw

        self.parts += [Part._make(placed(part) + part[4:]) for part in other.parts]
        self.tops += [Top._make(placed(top) + top[4:]) for top in other.tops]

    def bounds(self) -> tuple[Array, Array]:
        """The lower and upper corner of a box round the parts, leaving their tilt aside."""
        x, y, z, yaw, width, depth, height = np.array([(*part[:4], *part.size) for part in self.parts]).T
        cos, sin = np.abs(np.cos(yaw)), np.abs(np.sin(yaw))
        across, along = (cos * width + sin * depth) / 2, (sin * width + cos * depth) / 2
        return np.c_[x - across, y - along, z].min(0), np.c_[x + across, y + along, z + height].max(0)
