"""The floor plan of a small building: a main chamber, and others behind doorways."""

import math
from dataclasses import dataclass, field

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.files import Array
from support_surfaces.training.rendering import finishes
from support_surfaces.training.rendering.piece import Finish, Label, Piece, Random, moved, pick
from support_surfaces.training.rendering.stairs import WELL_DEPTH

THICKNESS = 0.06  # of one chamber's wall: two of them meet at a doorway
_DOOR_HEIGHT = 2.03


@dataclass
class Wall:
    """Runs along the x of its own frame, with the chamber at +y."""

    x: float
    y: float
    yaw: float
    length: float
    doorway: tuple[float, float] | None = None

    def rectangle(self, left: float, right: float, back: float, front: float) -> Polygon:
        corners = np.array([[left, back], [right, back], [right, front], [left, front]])
        return Polygon(moved(corners, self.x, self.y, self.yaw))

    def stretches(self) -> list[tuple[float, float]]:
        return [(0, self.doorway[0]), (self.doorway[1], self.length)] if self.doorway else [(0, self.length)]


@dataclass
class Chamber:
    outline: Polygon
    walls: list[Wall] = field(init=False)

    def __post_init__(self) -> None:
        corners = np.array(self.outline.exterior.coords)
        self.walls = [
            Wall(*start, math.atan2(step[1], step[0]), math.hypot(*step))  # type: ignore[call-arg]
            for start, step in zip(corners, np.diff(corners, axis=0), strict=False)
        ]


@dataclass
class Plan:
    chambers: list[Chamber]
    ceiling: float
    thresholds: list[Polygon] = field(default_factory=list)

    def annex(self, rng: Random, width: float, depth: float, door: float, avoid: list[Polygon]) -> Chamber | None:
        """Adds a chamber behind a wall of the main one. Its third wall holds the doorway, which is clear of `avoid`."""
        for _ in range(30):
            wall = pick(rng, self.chambers[0].walls)
            if wall.doorway or wall.length < door + 0.3:
                continue
            start = rng.uniform(0.1, wall.length - door - 0.1)
            left = start - rng.uniform(0, width - door)
            outline = wall.rectangle(left, left + width, -2 * THICKNESS - depth, -2 * THICKNESS)
            if any(outline.distance(other.outline) < 1.9 * THICKNESS for other in self.chambers):
                continue
            if any(wall.rectangle(start, start + door, 0, 0.8).intersects(taken) for taken in avoid):
                continue
            chamber = Chamber(outline)
            wall.doorway = (start, start + door)
            chamber.walls[2].doorway = (left + width - start - door, left + width - start)
            self.chambers.append(chamber)
            self.thresholds.append(wall.rectangle(start, start + door, -2 * THICKNESS - 0.001, 0.001))
            return chamber
        return None

    def wall_segments(self) -> Array:
        """(segments, 2 ends, xy): the faces of the walls, open at doorways."""
        ends = [
            moved(np.array([[left, 0], [right, 0]]), wall.x, wall.y, wall.yaw)
            for chamber in self.chambers
            for wall in chamber.walls
            for left, right in wall.stretches()
        ]
        corners = [np.array(threshold.exterior.coords) for threshold in self.thresholds]
        return np.array(ends + [jamb for corner in corners for jamb in (corner[1:3], corner[3:5])])


def draw_plan(rng: Random, width: float, depth: float) -> Plan:
    """One chamber: rectangular, L-shaped, with a corner cut off, or with no right angle."""
    corners = np.array([[0, 0], [width, 0], [width, depth], [0, depth]])
    x, y = width * rng.uniform(0.5, 0.85), depth * rng.uniform(0.5, 0.85)
    form = rng.random() if min(width, depth) > 2.6 else 1
    if form < 0.2:
        corners = np.array([[0, 0], [width, 0], [width, y], [x, y], [x, depth], [0, depth]])
    elif form < 0.3:
        corners = np.array([[0, 0], [width, 0], [width, y], [x, depth], [0, depth]])
    elif form < 0.4:
        corners = corners + rng.uniform(-0.17, 0.17, (4, 2)) * min(width, depth)
    return Plan([Chamber(Polygon(corners))], rng.uniform(2.4, 2.8) if rng.random() < 0.8 else rng.uniform(2.8, 3.6))


def _wall(rng: Random, wall: Wall, ceiling: float, paint: Finish) -> Piece:
    piece = Piece()

    def panel(left: float, right: float, low: float, high: float, finish: Finish, y: float = -THICKNESS / 2) -> None:
        piece.solid(((left + right) / 2, y, low), (right - left, THICKNESS, high - low), finish)

    trim = finishes.WHITE._replace(label=Label.WALL)
    for left, right in wall.stretches():
        if right - left < 0.001:
            continue
        panel(left, right, 0, 0.09, trim, 0.012 - THICKNESS / 2)
        if right - left > 2 and rng.random() < 0.25:
            start = rng.uniform(left + 0.2, right - 1.7)
            end, sill = start + rng.uniform(0.7, 1.5), rng.uniform(0.8, 1.15)
            panel(start, end, -WELL_DEPTH, sill, paint)
            panel(start, end, sill, 2.1, Finish((0.9, 0.96, 1.0), pick(rng, [0.0, 1.0])), -THICKNESS * 1.2)
            panel(start, end, 2.1, ceiling, paint)
            panel(left, start, -WELL_DEPTH, ceiling, paint)
            left = end
        panel(left, right, -WELL_DEPTH, ceiling, paint)
    if wall.doorway:
        panel(*wall.doorway, _DOOR_HEIGHT, ceiling, paint)
    return piece


def shell(rng: Random, plan: Plan, well: Polygon | None, dark_floor: bool) -> Piece:
    """Walls, ceiling and floor, with a rectangular opening for stairs going down."""
    piece, reach = Piece(), 30.0
    for chamber in plan.chambers:
        paint = finishes.paint(rng)
        for wall in chamber.walls:
            piece.add(_wall(rng, wall, plan.ceiling, paint), wall.x, wall.y, wall.yaw)
    piece.solid((0, 0, plan.ceiling), (2 * reach, 2 * reach, 0.1), finishes.WHITE._replace(label=Label.CEILING))
    flooring = finishes.flooring(rng, dark_floor)
    if well is None:
        piece.solid((0, 0, -0.1), (2 * reach, 2 * reach, 0.1), flooring)
        return piece
    for edge in Chamber(well).walls:  # four slabs round the opening, like the sails of a windmill
        slab = Piece()
        slab.solid((reach / 2, -reach / 2, -WELL_DEPTH), (reach, reach, WELL_DEPTH), flooring)
        piece.add(slab, edge.x, edge.y, edge.yaw)
    return piece
