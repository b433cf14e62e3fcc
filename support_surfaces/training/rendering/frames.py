"""Turns a recipe into frame folders. A frame depends on the recipe and its own number, and on nothing else."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from support_surfaces.core.files import Array, write_text
from support_surfaces.formats.folder import write_pose
from support_surfaces.formats.images import write_image
from support_surfaces.training.rendering.drive import tour
from support_surfaces.training.rendering.piece import Option, Random
from support_surfaces.training.rendering.recipe import LENSES, MOUNTS, SENSOR_MIX, VIEWS, Recipe
from support_surfaces.training.rendering.renderer import Renderer, Shot
from support_surfaces.training.rendering.room import build_room
from support_surfaces.training.rendering.views import Viewfinder, lens

_CLASSES = "background: [floor, wall, ceiling]\nforeground: [object]\n"


def _draw(rng: Random, shares: Mapping[Option, float]) -> Option:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def write_shot(folder: Path, name: str, shot: Shot) -> None:
    """Depth goes last: a frame whose depth image exists is whole."""
    if not (folder / "camera.yaml").exists():
        write_text(folder / "classes.yaml", _CLASSES)
        shot.camera.to_yaml(folder / "camera.yaml")
    write_image(folder / "rgb" / f"{name}.jpg", shot.color)
    write_image(folder / "visible" / f"{name}.png", shot.labels)
    write_pose(folder / "pose" / f"{name}.txt", shot.world_from_camera)
    shot.truth.save(folder / "truth" / f"{name}.npz")
    write_image(folder / "depth" / f"{name}.png", shot.depth)


def render_views(recipe: Recipe, out: Path, job: tuple[int, Sequence[int]]) -> None:
    """Writes the numbered frames of one numbered room, each into the folder of its lens."""
    room, frames = job
    renderer = Renderer(build_room((recipe.seed, 0, room), recipe.style))
    viewfinder = Viewfinder(renderer)
    for frame in frames:
        rng = np.random.default_rng((recipe.seed, 1, frame))
        view = _draw(rng, VIEWS) if recipe.view == "mixed" else recipe.view
        sensor = _draw(rng, SENSOR_MIX) if recipe.sensor == "mixed" else recipe.sensor
        degrees = _draw(rng, LENSES)
        camera = lens(degrees, recipe.width)
        pose = viewfinder.choose(rng, view, camera)
        shot = renderer.shoot(camera, pose, sensor, rng, resolution=0.015 if view == "wrist" else 0.03)
        about = {"style": renderer.room.style, "view": view, "sensor": sensor}
        shot.truth.extras.update({name: np.array(value) for name, value in about.items()})
        write_shot(out / f"fov{degrees:03d}", f"{frame:06d}", shot)


@lru_cache(maxsize=1)
def _building(recipe: Recipe) -> tuple[Renderer, list[Array]]:
    room = build_room(recipe.seed, recipe.style, stairs_down=True, annexes=2)
    return Renderer(room), tour(room, *MOUNTS[recipe.view])


def render_drive(recipe: Recipe, out: Path, job: tuple[int, Sequence[int]]) -> None:
    """Writes the numbered frames of a drive, which goes round again when its tour ends."""
    renderer, poses = _building(recipe)
    sensor = "stereo" if recipe.sensor == "mixed" else recipe.sensor
    for frame in job[1]:
        rng = np.random.default_rng((recipe.seed, 1, frame))
        write_shot(out, f"{frame:06d}", renderer.shoot(lens(87, recipe.width), poses[frame % len(poses)], sensor, rng))
