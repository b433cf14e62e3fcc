"""Maps the main room of a building in a style that no shipped model has met, fine-tunes on that map, and scores
both models on the building's other rooms and on more buildings of its style.

    python benchmarks/fine_tuning.py WORK_FOLDER --style cafe
"""

import argparse
from pathlib import Path

import numpy as np
from shapely.geometry import Point

from support_surfaces.cli.main import main
from support_surfaces.training.rendering.drive import tour
from support_surfaces.training.rendering.frames import write_shot
from support_surfaces.training.rendering.renderer import Renderer
from support_surfaces.training.rendering.room import build_room
from support_surfaces.training.rendering.views import Viewfinder, lens

CAMERA, OTHER_VIEWS = lens(72, 320), 80


def command(*words):
    print("\n$ support-surfaces", *words, flush=True)
    if main([str(word) for word in words]):
        raise SystemExit(1)


def render(work, style, seed):
    room = build_room(seed, style, stairs_down=False, annexes=3)
    renderer, rng = Renderer(room), np.random.default_rng(seed)
    first, *others = (chamber.outline for chamber in room.plan.chambers)
    if not others:
        raise SystemExit("this building has one room; try another seed")
    for number, pose in enumerate(tour(room, height=1.4, pitch=28)):
        if first.contains(Point(pose[:2, 3])):
            write_shot(work / "drive", f"{number:06d}", renderer.shoot(CAMERA, pose, seed=rng, resolution=0.2))
    viewfinder, count = Viewfinder(renderer), 0
    while count < OTHER_VIEWS:
        pose = viewfinder.choose(rng, "hand", CAMERA)
        eye, ahead = Point(pose[:2, 3]), Point(pose[:2, 3] + 1.5 * pose[:2, 2])
        if any(other.contains(eye) and other.contains(ahead) for other in others):
            write_shot(work / "other-rooms", f"{count:06d}", renderer.shoot(CAMERA, pose, seed=rng))
            count += 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--style", default="cafe", choices=("cafe", "studio", "workshop"))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    work, style = arguments.work, arguments.style
    if not (work / "other-buildings").exists():
        render(work, style, arguments.seed)
        command(
            "render", "--out", work / "other-buildings", "--style", style, "--view", "hand", "--count", 90, "--jobs", 1
        )
    command("map", work / "drive", "--out", work / "map", "--truth", "--no-frames")
    command("train", work / "map" / "training", "--from", "default", "--out", work / "tuned.npz", "--jobs", 1)
    for folder in ("other-rooms", "other-buildings"):
        for model in ("default", work / "tuned.npz"):
            command("evaluate", work / folder, "--model", model, "--jobs", 1)
