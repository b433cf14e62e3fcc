"""Raised AP of a frame folder as it is, turned, and with a fifth of its depth knocked out.

python benchmarks/robustness.py FOLDER [MODEL]
"""

import sys
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from support_surfaces import Camera, Detector
from support_surfaces.formats.folder import find_frames
from support_surfaces.formats.truth import Truth
from support_surfaces.training.rendering.sensor import knock_out
from support_surfaces.training.rooms.metrics import MISALIGNED, sample_scene, tally_scene, up_error

TURNED_FROM_CAMERA = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def turned(quarters, depth, camera, truth):
    for _ in range(quarters):
        depth = np.rot90(depth)
        camera = Camera(camera.fy, camera.fx, camera.cy, camera.width - 1 - camera.cx, camera.height, camera.width)
        truth = replace(truth, camera_from_grid=TURNED_FROM_CAMERA @ truth.camera_from_grid)
    return depth, camera, truth


def holed(random, depth, camera, truth):
    return knock_out(depth, 0.2, random), camera, truth


def main(folder, model="default"):
    detector, frames = Detector(model), find_frames(folder)
    changes = {f"turned {90 * quarters}": partial(turned, quarters) for quarters in range(4)}
    print("                   raised  hidden  frames with up wrong")
    for name, change in (changes | {"a fifth knocked out": partial(holed, np.random.default_rng(0))}).items():
        tallies, wrong = [], 0
        for frame in frames:
            depth, camera, truth = change(frame.depth(), frame.camera, Truth.load(frame.truth_path))
            scene = detector.detect(depth, camera)
            tallies.append(tally_scene(scene, truth, sample_scene(scene, truth)))
            wrong += up_error(scene, truth) > 2 * MISALIGNED
        raised, hidden = (reduce(add, tallies).figures(group)["ap"] for group in ("raised", "raised_hidden"))
        print(f"{name:19}{raised:6.3f}  {hidden:6.3f}  {wrong} of {len(frames)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
