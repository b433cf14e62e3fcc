"""Stands furniture in a plan: against walls or in the open, clear of doorways and of each other."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.training.rendering import clutter, finishes, seats, stairs, storage
from support_surfaces.training.rendering.piece import Label, Piece, Random, moved, pick
from support_surfaces.training.rendering.plan import Chamber, Plan, Wall
from support_surfaces.training.rendering.shapes import Shape, outline
from support_surfaces.training.rendering.styles import ANYWHERE, Spot, Style

_ATTEMPTS = 20


class Claim(NamedTuple):
    """Space that is taken, or that must stay clear."""

    footprint: Polygon
    low: float
    high: float
    solid: bool = True


@dataclass
class Furnisher:
    rng: Random
    plan: Plan
    mess: float
    contents: Piece = field(default_factory=Piece)
    claims: list[Claim] = field(default_factory=list)
    well: Polygon | None = None
    overhangs: list[Claim] = field(default_factory=list)

    def footprints(self) -> list[Polygon]:
        return [claim.footprint for claim in self.claims]

    def keep_doorways_clear(self) -> None:
        for chamber in self.plan.chambers:
            for wall in chamber.walls:
                if wall.doorway:
                    self.claims.append(Claim(wall.rectangle(*wall.doorway, 0, 0.8), 0, 2.1, solid=False))

    def furnish(self, chamber: Chamber, style: Style) -> None:
        rng = self.rng
        if style.fitted_kitchen:
            self._fit_kitchen(chamber)
        for wish in style.wishes + ANYWHERE:
            for index in range(rng.integers(wish.fewest, wish.most + 1)):
                # A piece that the style cannot do without is made again, in the hope of a smaller one.
                placed = any(
                    self._place(chamber, wish.make(rng), wish.spot) for _ in range(3 if index < wish.fewest else 1)
                )
                if placed and wish.make is storage.overhang:
                    self.overhangs.append(self.claims[-1])
        if rng.random() < 0.15:
            self._place(chamber, seats.person(rng), Spot.MIDDLE, gap=0)
        for _ in range(rng.poisson(self.mess * min(chamber.outline.area, 30) * 0.4)):
            self._place(chamber, clutter.floor_thing(rng), pick(rng, [Spot.WALL, Spot.WALL, Spot.MIDDLE]), gap=0)
        if self.well is None and rng.random() < 0.3:
            centre, rug = chamber.outline.centroid, finishes.fabric(rng)._replace(label=Label.FLOOR)
            self.contents.solid((centre.x, centre.y, 0), (rng.uniform(1, 2), rng.uniform(1, 1.6), 0.006), rug)

    def add_stairs(self, chamber: Chamber, down: bool) -> bool:
        """A flight along a wall, if one fits with room to step on to it."""
        length, width = self.rng.uniform(2.0, 3.0), self.rng.uniform(0.85, 1.3)
        for _ in range(_ATTEMPTS):
            wall = pick(self.rng, chamber.walls)
            if wall.length < length + 1.3:
                continue
            start = self.rng.uniform(1.2, wall.length - length - 0.02)
            landing = Claim(wall.rectangle(start - 1.1, start + length, 0.01, width + 0.6), 0, 3, solid=False)
            if self._fits(chamber, landing):
                self.claims.append(landing)
                self._build_stairs(wall, start, length, width, down)
                return True
        return False

    def add_stairwell(self) -> None:
        """A flight that goes down from just behind a doorway."""
        width = self.rng.uniform(0.9, 1.5)
        chamber = self.plan.annex(self.rng, width, self.rng.uniform(2.6, 3.2), width - 0.04, self.footprints())
        if chamber:
            side, landing = chamber.walls[3], self.rng.uniform(0, 0.5)
            self._build_stairs(side, landing, side.length - landing, width, down=True)

    def _build_stairs(self, wall: Wall, start: float, length: float, width: float, down: bool) -> None:
        x, y = moved(np.array([start + length / 2, 0]), wall.x, wall.y, wall.yaw)
        self.contents.add(stairs.flight(self.rng, length, width, down), x, y, wall.yaw)
        self.claims.append(Claim(wall.rectangle(start, start + length, 0, width), 0, 3))
        if down:
            self.well = self.claims[-1].footprint

    def _fit_kitchen(self, chamber: Chamber) -> None:
        for _ in range(_ATTEMPTS):
            wall = pick(self.rng, chamber.walls)
            length, corner = min(wall.stretches()[0][1] - 0.04, self.rng.uniform(2.4, 5)), self.rng.random() < 0.65
            if length < 1.5:
                continue
            piece = storage.counter(self.rng, length, corner)
            reach = piece.bounds()[1][1]
            runs = [wall.rectangle(0.02, length, 0.01, 0.72), wall.rectangle(0.02, 0.72, 0.01, reach)]
            if all(self._fits(chamber, Claim(run, 0, 2.3)) for run in runs):
                self.claims += [Claim(run, 0, 2.3) for run in runs]
                clutter.strew(self.rng, piece, self.mess)
                x, y = moved(np.array([length / 2 + 0.005, 0.005]), wall.x, wall.y, wall.yaw)
                self.contents.add(piece, x, y, wall.yaw)
                return

    def _fits(self, chamber: Chamber, claim: Claim) -> bool:
        return bool(chamber.outline.contains(claim.footprint)) and not any(
            claim.low < other.high and other.low < claim.high and claim.footprint.intersects(other.footprint)
            for other in self.claims
        )

    def _place(self, chamber: Chamber, piece: Piece, spot: Spot, gap: float = 0.15) -> bool:
        rng = self.rng
        low, high = piece.bounds()
        centre, size = (low + high)[:2] / 2, (high - low)[:2]
        corners = outline(Shape.BOX) * size + centre
        for _ in range(_ATTEMPTS):
            wall = pick(rng, chamber.walls)
            if spot == Spot.WALL:
                slack = wall.length - size[0] - 0.04
                if slack < 0:
                    continue
                along = 0.02 + slack * np.clip(rng.uniform(-0.25, 1.25), 0, 1) - low[0]
                away = 0.004 if low[2] > 0.1 else 0.015 + rng.exponential(0.03)
                (x, y), yaw = moved(np.array([along, away - low[1]]), wall.x, wall.y, wall.yaw), wall.yaw
                needed = corners
            else:
                yaw = wall.yaw + pick(rng, [0, 0, rng.normal(0, 0.08), rng.uniform(0, math.pi)])
                bounds = chamber.outline.bounds
                x, y = rng.uniform(bounds[:2], bounds[2:]) - moved(centre, 0, 0, yaw)
                needed = outline(Shape.BOX) * (size + 2 * gap) + centre
            if self._fits(chamber, Claim(Polygon(moved(needed, x, y, yaw)), low[2], high[2] + 0.2)):
                # Nothing else may stand under an overhang, or be hung just above a top.
                bottom = low[2] if low[2] > 0.7 else 0
                self.claims.append(Claim(Polygon(moved(corners, x, y, yaw)), bottom, high[2] + 0.2))
                clutter.strew(rng, piece, self.mess)
                self.contents.add(piece, x, y, yaw)
                return True
        return False
