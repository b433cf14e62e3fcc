"""Times what a robot adds to each frame."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.robot.navigation import navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.tracking import Tracker
from support_surfaces.room.camera import Camera
from support_surfaces.room.detector import Detector

BOX = (0.1, 0.1, 0.2)
_TOGETHER = "tracking", "map", "placement after tracking"


def robot_table(detector: Detector, frames: Iterable[tuple[Array, Camera, Array | None]]) -> str:
    """Takes depth, camera and pose. A frame without a pose is timed as the second from a camera that stands still."""
    times: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, function: Callable[..., Any], *given: Any) -> Any:
        start = time.perf_counter()
        result = function(*given)
        times[name].append(1000 * (time.perf_counter() - start))
        return result

    tracker, room_map = Tracker(), RoomMap()
    for depth, camera, pose in frames:
        scene = timed("detect", detector.detect, depth, camera, None, None if pose is None else pose[2, :3])
        if pose is None:
            tracker, room_map, pose = Tracker(), RoomMap(), scene.grid_from_camera
            tracker.update(scene, pose)
            room_map.add(scene, pose)
        # Copies, so that nothing that a scene caches is carried from one measurement to the next.
        tracked = timed("tracking", tracker.update, replace(scene), pose)
        timed("map", room_map.add, replace(scene), pose)
        timed("placement after tracking", tracked.placements, BOX)
        timed("placement", replace(scene).placements, BOX)
        timed("objects", getattr, replace(scene), "objects")
        timed("hazards", lambda *given: navigation_grid(*given).hazards(), room_map, None, pose[:2, 3])
    times["tracking + map + placement"] = np.sum([times[name] for name in _TOGETHER], axis=0).tolist()

    lines = [f"{'':30}median ms   95% ms x detect"]
    for name, values in times.items():
        median, slow = np.percentile(values, [50, 95])
        lines.append(f"{name:30}{median:9.2f}{slow:9.2f}{median / np.median(times['detect']):9.2f}")
    return "\n".join(lines)
