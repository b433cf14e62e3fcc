"""Follows the largest raised surface of a posed frame folder's map, and counts its ids and the cells that flicker.

python benchmarks/tracking.py FOLDER
"""

import argparse
from collections import Counter

import numpy as np

from support_surfaces import Detector
from support_surfaces.formats.folder import list_frames
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.tracking import Tracker
from support_surfaces.room.poses import moved
from support_surfaces.room.surfaces import patch_index

IN_VIEW = 0.1  # square metres of the surface that a frame must hold


def ids_at(points, scene, pose):
    """The id of the surface at each point of the fixed frame; -1 for none, and -2 where the scene knows nothing."""
    x, y, z = moved(scene.grid_from_camera @ np.linalg.inv(pose), points).T
    rows, columns = np.floor(np.array([y, x]) / scene.resolution).astype(int)
    inside = (rows >= 0) & (rows < scene.state.shape[1]) & (columns >= 0) & (columns < scene.state.shape[2])
    at = np.abs(scene.heights - np.median(z)).argmin(), rows * inside, columns * inside
    ids = np.array([patch.id for patch in scene.patches] + [-1])[patch_index(scene.patches, scene.state.shape)[at]]
    return np.where(inside & (scene.state[at] > 0), np.where(abs(scene.elevation[at] - z) < 0.1, ids, -1), -2)


def judge(frames):
    room_map, tracker = RoomMap(), Tracker()
    for scene, pose in frames:
        room_map.add(scene, pose)
    table = next(surface for surface in room_map.surfaces() if surface.kind != "floor")
    cells = (np.argwhere(table.cells)[:, ::-1] + 0.5) * 0.05 + table.origin
    points = np.c_[cells, np.full(len(cells), table.height)]
    raw = np.array([ids_at(points, scene, pose) for scene, pose in frames])
    tracked = np.array([ids_at(points, tracker.update(scene, pose), pose) for scene, pose in frames])
    main = [int(np.bincount(ids[ids >= 0]).argmax()) for ids in tracked if (ids >= 0).sum() * 0.05**2 >= IN_VIEW]
    figures = {"its area": round(table.area, 2), "frames by its id": dict(Counter(main)), "cuts": tracker.cuts}
    for name, ids in (("without tracking", raw), ("with tracking", tracked)):
        known, flipped = (ids[1:] > -2) & (ids[:-1] > -2), (ids[1:] >= 0) != (ids[:-1] >= 0)
        figures[f"cells that flip {name}"] = f"{flipped[known].mean():.2%}"
    return figures | {"frames doubted": room_map.doubted}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    detector, frames = Detector(), []
    for frame in list_frames(parser.parse_args().folder):
        frames.append((detector.detect(frame.depth(), frame.camera, up=frame.pose()[2, :3]), frame.pose()))
    for name, figure in judge(frames).items():
        print(f"{name:36}{figure}")
