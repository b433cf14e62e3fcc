"""Our hazards, in a model of Nav2's ObstacleLayer as config/nav2_costmap.yaml sets it up."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from boxroom import FLOOR, WALLS, standing
from drives import pixel_of, scene_of

from support_surfaces.robot.navigation import navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.room.poses import moved, upright

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "config" / "nav2_costmap.yaml").read_text())
FREE, LETHAL, UNKNOWN = 0, 254, 255
ROBOT, CRATE = standing((0, 0, 0.7), pitch=20), ((-0.3, 1.5, 0), (0.3, 1.8, 0.4))


class Costmap:
    """Its cells are turned against our map's, as those of a local costmap in odom are."""

    def __init__(self, name):
        self.settings = CONFIG[name][name]["ros__parameters"]["hazard_layer"]
        self.layer, self.room_map = np.full((300, 300), UNKNOWN, np.uint8), RoomMap()

    def cells(self, points):
        """Column and row."""
        return (moved(upright((7.51, 7.52, 0), 0.4), np.array(points, float))[..., :2] // 0.05).astype(np.int32)

    def see(self, pose, boxes, mask=None):
        self.room_map.add(scene_of(pose, boxes, mask=mask), pose, floor=0)
        marks, _, ends = navigation_grid(self.room_map, around=pose[:2, 3]).hazards()
        for end in self.cells(self.passed(ends, pose, "clear_floor", "raytrace_max_range")):
            cv2.line(self.layer, self.cells(pose[:3, 3]).tolist(), end.tolist(), FREE)
        self.layer[tuple(self.cells(self.passed(marks, pose, "hazards", "obstacle_max_range")).T[::-1])] = LETHAL

    def passed(self, points, pose, name, reach):
        source, near = self.settings[name], np.linalg.norm(points - pose[:3, 3], axis=1)
        level = (points[:, 2] >= source["min_obstacle_height"]) & (points[:, 2] <= source["max_obstacle_height"])
        return points[level & (near <= source[reach])]

    def within(self, low, high):
        x, y = np.mgrid[low[0] : high[0] : 0.02, low[1] : high[1] : 0.02]
        return self.layer[tuple(self.cells(np.c_[x.ravel(), y.ravel(), 0 * x.ravel()]).T[::-1])]


@pytest.fixture(params=CONFIG)
def costmap(request):
    costmap = Costmap(request.param)
    assert costmap.settings["combination_method"] == 1, "only the maximum leaves the user's map as it is"
    return costmap


@pytest.mark.parametrize("floor_seen", [True, False])
def test_a_hazard_is_marked_and_clears_again(costmap, floor_seen):
    mask = np.zeros((240, 320), bool)
    mask[pixel_of(ROBOT, (0, 4, 0.1))[0] :] = not floor_seen
    costmap.see(ROBOT, [FLOOR, *WALLS, ((-0.3, 1.5, 0.6), (0.3, 1.8, 0.8))], mask)
    assert LETHAL in costmap.within(*CRATE)
    costmap.see(ROBOT, [FLOOR, *WALLS], mask)
    assert LETHAL not in costmap.within((-0.4, 1.4), (0.4, 1.9))


def test_a_hazard_stays_when_the_robot_is_too_near_to_see_it(costmap):
    for y in (0, 0.4, 0.8, 1.3):
        costmap.see(standing((0, y, 0.7), pitch=20), [FLOOR, *WALLS, (CRATE[0], (0.3, 1.6, 0.12))])
    assert LETHAL in costmap.within(*CRATE)
    assert (costmap.within((-0.2, 2.2), (0.2, 3)) == FREE).all()


def test_rays_do_not_free_what_nobody_has_looked_at(costmap):
    screens = [((-2, y, 0), (2.2, y + 0.05, 2)) for y in (1.5, 2.2)]
    costmap.see(standing((0, 3.9, 0.7), yaw=-90, pitch=20), [FLOOR, *WALLS, *screens])
    costmap.layer[:] = UNKNOWN
    costmap.see(ROBOT, [FLOOR, *WALLS, *screens])
    assert costmap.room_map.frames == 2
    assert (costmap.within((-0.4, 1.7), (0.4, 2.05)) == UNKNOWN).all()
