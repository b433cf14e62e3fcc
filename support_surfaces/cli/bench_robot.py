"""Times what a robot adds to each frame."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.robot.navigation import navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.tracking import Tracker
from support_surfaces.room.scene import Scene

BOX = (0.1, 0.1, 0.2)
_FEWEST_RUNS = 50


def time_robot(
    scenes: list[Scene], poses: list[Array | None], clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Median milliseconds. A frame without a pose is taken as the second of a camera that stands still."""
    times: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, function: Callable[..., Any], *given: Any) -> Any:
        start = clock()
        result = function(*given)
        times[name].append(1000 * (clock() - start))
        return result

    tracker, room_map = Tracker(), RoomMap()
    for scene, given in islice(cycle(zip(scenes, poses, strict=True)), max(len(scenes), _FEWEST_RUNS)):
        pose = scene.grid_from_camera if given is None else given
        if given is None:
            tracker, room_map = Tracker(), RoomMap()
            tracker.update(scene, pose)
            room_map.add(scene, pose)
        # Copies, so that nothing that a scene caches is carried from one measurement to the next.
        timed("placement", replace(scene).placements, BOX)
        timed("objects", getattr, replace(scene), "objects")
        tracked = timed("tracking", tracker.update, replace(scene), pose)
        timed("map", room_map.add, scene, pose)
        timed("placement after tracking", tracked.placements, BOX)
        timed("hazards", lambda *given: navigation_grid(*given).hazards(), room_map, None, pose[:2, 3])
    together = np.sum([times[name] for name in ("tracking", "map", "placement after tracking")], axis=0)
    return {name: float(np.median(each)) for name, each in (times | {"tracking + map + placement": together}).items()}
