"""A furnished building, with its exact geometry. The world's z is up, and the floor is at z = 0."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from shapely.geometry import Polygon
from shapely.ops import unary_union

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.training.rendering import polygons
from support_surfaces.training.rendering.furnishing import Claim, Furnisher
from support_surfaces.training.rendering.piece import Kind, Part, Piece, Top, pick
from support_surfaces.training.rendering.plan import Plan, draw_plan, shell
from support_surfaces.training.rendering.shapes import mesh
from support_surfaces.training.rendering.styles import MIXES, STYLES

FLOOR_ZONE = 0.2  # a top lower than this, such as a bookcase's plinth, cannot be told from the floor
_LEAST_HEADROOM = 0.15


@dataclass(frozen=True)
class Support:
    """One true support surface. It goes on under whatever stands on it."""

    outline: Polygon
    height: float
    kind: Kind

    @cached_property
    def edges(self) -> Array:
        return polygons.edges(self.outline)


@dataclass(frozen=True)
class Mesh:
    """Closed solids, which may overlap. `part` is each triangle's index into the room's parts."""

    vertices: Array
    triangles: Array
    part: Array


@dataclass(frozen=True)
class Room:
    style: str
    plan: Plan
    parts: list[Part]
    supports: list[Support]  # the floor comes first
    claims: list[Claim]
    drop: Polygon  # over the stairs going down; empty if there are none
    overhangs: list[Polygon]  # wall-hung furniture whose underside is 0.25 to 0.6 m up
    dark_floor: bool

    @classmethod
    def assemble(cls, style: str, furnisher: Furnisher, dark_floor: bool = False) -> "Room":
        plan, whole = furnisher.plan, Piece()
        whole.add(shell(furnisher.rng, plan, furnisher.well, dark_floor))
        whole.add(furnisher.contents)
        drop = furnisher.well or Polygon()
        floor = unary_union([chamber.outline for chamber in plan.chambers] + plan.thresholds)
        supports = [Support(floor.difference(drop.buffer(1e-4)), 0.0, Kind.FLOOR), *_merged(whole.tops, plan.ceiling)]
        overhangs = [claim.footprint for claim in furnisher.overhangs]
        return cls(style, plan, whole.parts, supports, furnisher.claims, drop, overhangs, dark_floor)

    @cached_property
    def mesh(self) -> Mesh:
        table = np.array([(*part[:5], *part.size, part.shape) for part in self.parts])
        vertices, triangles, owners, count = [], [], [], 0
        for shape in sorted({part.shape for part in self.parts}):
            unit, faces = mesh(shape)
            (members,) = np.nonzero(table[:, 8] == shape)
            x, y, z, yaw, tilt = table[members, :5].T[..., None]
            across, along, up = unit.T[:, None] * table[members, 5:8].T[..., None]
            along, up = np.cos(tilt) * along - np.sin(tilt) * up, np.sin(tilt) * along + np.cos(tilt) * up
            across, along = np.cos(yaw) * across - np.sin(yaw) * along, np.sin(yaw) * across + np.cos(yaw) * along
            vertices.append(np.stack([x + across, y + along, z + up], -1).reshape(-1, 3))
            triangles.append((faces + count + len(unit) * np.arange(len(members))[:, None, None]).reshape(-1, 3))
            owners.append(members.repeat(len(faces)))
            count += len(vertices[-1])
        return Mesh(np.vstack(vertices).astype(np.float32), np.vstack(triangles), np.concatenate(owners))

    @cached_property
    def open_floor(self) -> Polygon:
        """The floor that no furniture stands on or hangs low over."""
        taken = [claim.footprint for claim in self.claims if claim.solid and claim.low < 1.8]
        return self.supports[0].outline.difference(unary_union(taken))


def _merged(tops: list[Top], ceiling: float) -> list[Support]:
    """Tops of one kind and height that touch, such as the units of a counter, are one surface."""
    groups = defaultdict(list)
    for top in tops:
        if (top.z >= FLOOR_ZONE or top.kind == Kind.FLOOR) and top.z < ceiling - _LEAST_HEADROOM:
            groups[round(top.z, 4), top.kind].append(Polygon(top.corners()))
    supports = []
    for (height, kind), outlines in groups.items():
        if len(outlines) > 1:
            grown = unary_union([each.buffer(0.005, join_style=2) for each in outlines])
            outlines = polygons.pieces(grown.buffer(-0.005, join_style=2))
        supports += [Support(each, float(height), kind) for each in outlines]
    return supports


def build_room(
    seed: int | tuple[int, ...],
    style: str = "training",
    *,
    mess: float | None = None,
    stairs_down: bool | None = None,
    dark_floor: bool | None = None,
    annexes: int | None = None,
) -> Room:
    """The same arguments give the same room. What is left as None is drawn from the seed.

    `style` is a key of STYLES or of MIXES. `mess` runs from 0, bare, to 2, buried in clutter.
    `annexes` is the number of further rooms to try to fit behind doorways.
    """
    if style not in STYLES and style not in MIXES:
        raise InputError(f"there is no style {style!r}; choose from {', '.join([*MIXES, *STYLES])}")
    rng = np.random.default_rng(seed)
    name = pick(rng, MIXES.get(style, [style]))
    recipe = STYLES[name]
    mess = min(math.exp(rng.normal(-0.45, 0.75)), 2.0) if mess is None else mess
    stairs_down = rng.random() < recipe.stairs if stairs_down is None else stairs_down
    dark_floor = rng.random() < 0.06 if dark_floor is None else dark_floor
    annexes = pick(rng, [0, 1, 1, 1, 2]) if annexes is None else annexes

    plan = draw_plan(rng, rng.uniform(*recipe.width), rng.uniform(*recipe.depth))
    furnisher, main = Furnisher(rng, plan, mess), plan.chambers[0]
    if stairs_down and (rng.random() < 0.5 or not furnisher.add_stairs(main, down=True)):
        furnisher.add_stairwell()
    chambers = [(main, recipe)]
    for _ in range(annexes):
        other = STYLES[pick(rng, MIXES["training"]) if recipe.share else name]
        door = pick(rng, [0.8, 0.9, rng.uniform(1.0, 2.2)])
        if chamber := plan.annex(rng, rng.uniform(2.6, 4.5), rng.uniform(1.6, 4), door, furnisher.footprints()):
            chambers.append((chamber, other))
    furnisher.keep_doorways_clear()
    if rng.random() < recipe.stairs * 0.7:
        furnisher.add_stairs(main, down=False)
    for chamber, furnishing in chambers:
        furnisher.furnish(chamber, furnishing)
    return Room.assemble(name, furnisher, dark_floor)
