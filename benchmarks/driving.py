"""Drives through rendered buildings, and checks the barriers of the navigation grid against their exact geometry.

    python benchmarks/driving.py --seeds 100 112

A barrier is unbroken if a robot 0.2 m wide, which takes unknown space for free, cannot get past it from where it is.
That is checked in the finished map, and at each frame in which the robot looks at the hazard from 1 to 2.5 m.
"""

import argparse
from collections import Counter

import cv2
import numpy as np
from shapely.geometry import Point
from shapely.ops import unary_union

from support_surfaces import Detector
from support_surfaces.robot.navigation import Ground, navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.training.rendering import polygons
from support_surfaces.training.rendering.drive import tour
from support_surfaces.training.rendering.renderer import Renderer
from support_surfaces.training.rendering.room import build_room
from support_surfaces.training.rendering.views import lens

SENSORS = ("stereo", "structured-light", "time-of-flight")
ROBOT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
PAST_THE_EDGE = 0.15  # metres into a hazard at which the robot's centre counts as having got through


def building(seed, dark):
    return build_room(seed, ("hall", "studio")[seed % 2], stairs_down=True, dark_floor=dark, annexes=0)


def drive(room, seed, detector):
    renderer = Renderer(room)
    for number, pose in enumerate(tour(room)[::2]):
        shot = renderer.shoot(lens(87, 320), pose, SENSORS[seed % 3], number, resolution=0.2)
        yield detector.detect(shot.depth, shot.camera, up=pose[2, :3]), pose


def cells_in(shape, grid):
    if shape.is_empty:
        return np.zeros(grid.cells.shape, bool)
    centres = (np.indices(grid.cells.shape)[::-1].reshape(2, -1).T + 0.5) * grid.resolution + grid.origin
    return polygons.inside(polygons.edges(shape), centres).reshape(grid.cells.shape)


def gets_into(hazard, room, grid, position, straight=False):
    """Other furniture and the walls stop the robot too, whether or not it has seen them."""
    allowed = room.open_floor.buffer(0.01).union(hazard.buffer(0.03))
    if straight:
        allowed = allowed.intersection(unary_union([Point(position), hazard.centroid]).convex_hull.buffer(0.4))
    passable = cv2.erode((cells_in(allowed, grid) & (grid.cells < Ground.OBSTACLE)).view(np.uint8), ROBOT)
    _, region = cv2.connectedComponents(passable)
    start = region[cells_in(Point(position).buffer(0.15), grid)]
    return bool(np.isin(region[cells_in(hazard.buffer(-PAST_THE_EDGE / 2), grid)], start[start > 0]).any())


def judge(room, frames, floor=0.0):
    room_map, counts = RoomMap(), Counter()
    hazards = [("stairs", room.drop)] * (not room.drop.is_empty) + [("overhangs", each) for each in room.overhangs]
    for scene, pose in frames:
        room_map.add(scene, pose, floor)
        grid = navigation_grid(room_map, around=pose[:2, 3])
        if room_map.frames % 5 == 1:
            ahead = Point(pose[:2, 3]).buffer(2).intersection(room.open_floor.buffer(-0.2))
            counts["frames checked for false barriers"] += 1
            counts["frames with one within 2 m"] += (grid.cells[cells_in(ahead, grid)] == Ground.DROP).any()
        for name, hazard in hazards:
            toward, ahead = np.array(hazard.centroid.coords[0]) - pose[:2, 3], pose[:2, 2] / np.hypot(*pose[:2, 2])
            if 1 < hazard.distance(Point(pose[:2, 3])) < 2.5 and toward @ ahead > 0.97 * np.hypot(*toward):
                counts[f"{name}: approaches"] += 1
                counts[f"{name}: approaches with a gap"] += gets_into(hazard, room, grid, pose[:2, 3], straight=True)
    grid = navigation_grid(room_map)
    for name, hazard in hazards:
        counts.update({name: 1, f"{name}: with a gap": int(gets_into(hazard, room, grid, pose[:2, 3]))})
    floor = cells_in(room.open_floor.buffer(-0.2), grid)
    counts["open floor, cells"] = int(floor.sum())
    for ground in (Ground.FREE, Ground.DROP, Ground.OBSTACLE, Ground.OVERHANG):
        counts[f"open floor marked {ground.name.lower()}"] = int((grid.cells[floor] == ground).sum())
    counts.update({"frames": room_map.frames, "frames doubted": room_map.doubted})
    return counts, room_map


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 112), metavar=("FIRST", "END"))
    parser.add_argument("--dark", action="store_true", help="floors that lose most readings")
    parser.add_argument("--find-floor", action="store_true", help="do not tell the map the height of the floor")
    arguments = parser.parse_args()
    detector, total = Detector(), Counter()
    for seed in range(*arguments.seeds):
        room = building(seed, arguments.dark)
        total.update(judge(room, drive(room, seed, detector), None if arguments.find_floor else 0.0)[0])
    for name, count in sorted(total.items()):
        print(f"{name:36}{count}")
