"""The kitchen that `demo` runs on. `python -m support_surfaces.training.rendering.demo FOLDER` renders it again."""

import math
import sys
from pathlib import Path

import numpy as np
from shapely.geometry import box

from support_surfaces.formats.images import write_image
from support_surfaces.training.rendering import clutter, finishes, seats, storage, tables
from support_surfaces.training.rendering.furnishing import Furnisher
from support_surfaces.training.rendering.lighting import photograph
from support_surfaces.training.rendering.piece import Finish, Label, Piece
from support_surfaces.training.rendering.plan import Chamber, Plan
from support_surfaces.training.rendering.renderer import Renderer
from support_surfaces.training.rendering.room import Room
from support_surfaces.training.rendering.shapes import Shape
from support_surfaces.training.rendering.views import camera_pose, lens

_OAK, _CARD, _CREAM = Finish((0.8, 0.64, 0.45)), Finish((0.76, 0.6, 0.42)), Finish((0.95, 0.92, 0.84))
_RED, _BLUE, _MUSTARD = Finish((0.78, 0.3, 0.25)), Finish((0.25, 0.4, 0.56)), Finish((0.92, 0.72, 0.28))
_SAGE, _SLATE = Finish((0.53, 0.62, 0.58)), Finish((0.3, 0.33, 0.37))
_COVERS = (_RED, _BLUE, _MUSTARD, _SAGE, _SLATE, _CREAM)
_UNITS = {finishes.BLACK: finishes.WHITE, finishes.METAL: _SAGE}
_ROOM_COLORS = {Label.FLOOR: (0.7, 0.66, 0.62), Label.WALL: (0.86, 0.85, 0.82)}


def _painted(piece: Piece, finish: Finish) -> Piece:
    return Piece([part._replace(finish=finish) for part in piece.parts], piece.tops)


def _table() -> Piece:
    rng, height = np.random.default_rng(3), 0.75
    piece = _painted(tables.table(rng, (1.6, 0.95, height), base="apron"), _OAK)
    piece.solid((-0.42, 0.3, height), (0.38, 0.28, 0.25), _CARD, yaw=0.2)
    piece.solid((-0.42, 0.3, height), (0.382, 0.05, 0.251), _CREAM, yaw=0.2)
    piece.solid((0.12, 0.42, height), (0.21, 0.07, 0.3), _RED, yaw=-0.45)
    piece.solid((0.3, 0.16, height), (0.085, 0.085, 0.1), finishes.WHITE, Shape.DISC)
    piece.solid((-0.05, 0.2, height), (0.08, 0.08, 0.27), Finish((0.25, 0.46, 0.33)), Shape.BOTTLE)
    piece.add(clutter.plant(rng, 0.4), 0.52, 0.62, z=height)
    for index, cover in enumerate((_BLUE, _CREAM, _MUSTARD)):
        piece.solid((0.6, 0.22, height + 0.03 * index), (0.24, 0.17, 0.03), cover, yaw=0.25 * index)
    chair = _painted(seats.chair(np.random.default_rng(4)), _SLATE)
    piece.add(chair, -1.02, 0.45, -math.pi / 2 + 0.15)
    piece.add(chair, -0.15, 1.0, math.pi)
    return piece


def _counter() -> Piece:
    rng, height = np.random.default_rng(1), 0.9
    piece = storage.counter_run(rng, 2.5, height, _SAGE, finishes.WHITE, uppers=0)
    piece.parts[:] = [part._replace(finish=_UNITS.get(part.finish, part.finish)) for part in piece.parts]
    piece.solid((0.8, 0.3, height), (0.48, 0.34, 0.28), _CREAM)
    piece.solid((0.85, 0.47, height + 0.04), (0.32, 0.01, 0.2), _SLATE)
    piece.solid((0.15, 0.42, height), (0.24, 0.24, 0.17), _RED, Shape.DISC)
    piece.solid((-0.85, 0.4, height), (0.28, 0.17, 0.2), _BLUE, Shape.ROUNDED)
    piece.solid((-0.5, 0.3, height), (0.12, 0.12, 0.24), _MUSTARD, Shape.BOTTLE)
    return piece


def demo_room() -> Room:
    rng = np.random.default_rng(7)
    furnisher = Furnisher(rng, Plan([Chamber(box(0, -0.5, 5, 4.2))], 2.6), mess=0)
    shelves = _painted(storage.shelving(rng, (1.0, 0.36, 1.15), pitch=0.38, bay=1.0), finishes.WHITE)
    for level, top in enumerate(shelves.tops):
        for index in range(7):
            base, cover = ((-1) ** level * (0.05 * index - 0.42), 0.16, top.z), _COVERS[rng.integers(len(_COVERS))]
            shelves.solid(base, (0.046, 0.2, rng.uniform(0.18, 0.27)), cover)
    furnisher.contents.add(_counter(), 1.27, 4.19, math.pi)
    furnisher.contents.add(shelves, 0.02, 2.7, -math.pi / 2)
    furnisher.contents.add(_table(), 2.25, 1.85)
    room = Room.assemble("demo", furnisher)
    for index, part in enumerate(room.parts):
        color = _ROOM_COLORS.get(part.finish.label, part.finish.color)
        room.parts[index] = part._replace(finish=Finish(color, 0, part.finish.label))
    return room


def write_demo(folder: Path, passes: int = 64) -> None:
    renderer, camera = Renderer(demo_room()), lens(66, 640)
    pose = camera_pose((3.0, 0.6, 1.75), math.radians(120), math.radians(27))
    camera.to_yaml(folder / "camera.yaml")
    write_image(folder / "depth" / "kitchen.png", renderer.shoot(camera, pose, seed=1).depth)
    write_image(folder / "rgb" / "kitchen.jpg", photograph(renderer, camera, pose, (4.0, 1.9, 2.1), passes))


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
