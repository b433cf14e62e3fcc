"""Judges the best place for a 0.1 x 0.1 x 0.2 m box in each frame.

python benchmarks/placing.py FOLDER             # by its truth/ and its measured points
python benchmarks/placing.py FOLDER --seed 2    # by the exact rooms of `render --seed 2`
"""

import argparse
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from support_surfaces import Detector
from support_surfaces.formats.folder import find_frames
from support_surfaces.formats.images import read_labels
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.poses import moved
from support_surfaces.training.rendering.contact import collides, support_under
from support_surfaces.training.rendering.room import build_room

SIZE = np.array([0.1, 0.1, 0.2])
TOUCHING = 0.02  # points this close over the base are the surface's own
FIRM_CLASSES = (3, 7, 12, 14, 17, 32)  # NYUv2's cabinet, table, counter, desk, dresser and night stand
FIRM_KINDS = (1, 4)
room_of = lru_cache(maxsize=1)(build_room)


def firm_cells(frame, truth):
    """The truth's seen cells on firm tops; where it names no classes, on any raised surface."""
    chosen = ~truth.hidden & ~truth.floor
    if "kind" in truth.extras:
        return np.isin(truth.extras["kind"][chosen], FIRM_KINDS).sum()
    if not frame.nyu40_path:
        return chosen.sum()
    classes = read_labels(frame.nyu40_path)
    cells = np.c_[(truth.cell[chosen, ::-1] + 0.5) * truth.resolution, truth.height[chosen]]
    u, v, z = frame.camera.matrix @ moved(truth.camera_from_grid, cells).T
    rows, columns = (
        np.rint(at / z).astype(int).clip(0, side - 1) for at, side in zip((v, u), classes.shape, strict=True)
    )
    return np.isin(classes[rows, columns], FIRM_CLASSES).sum()


def faults_by_truth(frame, truth, depth, pose):
    base = np.linalg.solve(truth.camera_from_grid, pose)[:3, 3]
    column, row, level = voxel = np.floor(base / truth.resolution).astype(int)
    inside = ((voxel >= 0) & (voxel < np.array(truth.space.shape)[[1, 0, 2]])).all()
    v, u = np.nonzero(depth)
    points = np.c_[u, v, np.ones(len(u))] @ np.linalg.inv(frame.camera.matrix).T * depth[v, u, None] / 1000
    x, y, z = moved(np.linalg.inv(pose), points).T
    return {
        "on no surface": inside and truth.space[row, column, level] != Space.NOT_JUDGED,
        "points inside": ((abs(x) < SIZE[0] / 2) & (abs(y) < SIZE[1] / 2) & (z > TOUCHING) & (z < SIZE[2])).any(),
    }


def faults_by_room(frame, pose, seed, style):
    room, base = room_of((seed, 0, int(Path(frame.name).name) // 6), style), frame.pose() @ pose
    support = support_under(room, base, tuple(SIZE))
    faults = {"unsupported": support is None, "colliding": collides(room, base, tuple(SIZE), TOUCHING)}
    return faults, support is not None and abs(support.height - base[2, 3]) < 0.01


def judge(frames_and_scenes, seed=None, style="training"):
    counts, times = Counter(), []
    for frame, scene in frames_and_scenes:
        start = time.process_time()
        placements = scene.placements(SIZE)
        times.append(time.process_time() - start)
        truth = Truth.load(frame.truth_path)
        if firm_cells(frame, truth) >= 20:
            counts.update({"frames with a firm top": 1, "of those, answered": int(bool(placements))})
        if placements:
            if seed is None:
                faults = faults_by_truth(frame, truth, frame.depth(), placements[0].pose)
            else:
                faults, level = faults_by_room(frame, placements[0].pose, seed, style)
                counts["height within 1 cm"] += int(level)
            counts.update({"answers": 1, "wrong": int(any(faults.values()))})
            counts.update({f"wrong: {name}": int(found) for name, found in faults.items()})
    median, slow = 1000 * np.percentile(times[1:], (50, 95))
    return dict(sorted(counts.items())) | {
        "median ms": round(float(median), 2),
        "95th percentile ms": round(float(slow), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--style", default="training")
    parser.add_argument("--model")
    parser.add_argument("--up", action="store_true", help="take up from the poses, as a robot with TF does")
    arguments = parser.parse_args()
    detector = Detector(arguments.model)
    frames = sorted(find_frames(arguments.folder), key=lambda frame: Path(frame.name).name)  # room by room
    ups = (frame.pose()[2, :3] if arguments.up else None for frame in frames)
    detected = ((frame, detector.detect(frame.depth(), frame.camera, up=next(ups))) for frame in frames)
    for name, figure in judge(detected, arguments.seed, arguments.style).items():
        print(f"{name:26}{figure}")
