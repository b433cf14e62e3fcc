from dataclasses import replace

import numpy as np
import pytest
from boxroom import FLOOR, WALLS, depth_of, standing
from drives import cell_of, map_of, pixel_of, scene_of
from staged import empty_scene

from support_surfaces.robot.navigation import Ground, frame_hazards, navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.room.poses import moved, upright

ROBOT = standing((0, 0, 0.7), pitch=20)
LANDING = ((-3, -2, -0.1), (3, 1.8, 0))
STAIRS = [((-3, 1.8 + 0.28 * step, -3), (3, 2.08 + 0.28 * step, -0.18 * (step + 1))) for step in range(8)]
CRATE, SHELF = ((-0.3, 1.5, 0), (0.3, 1.8, 0.4)), ((-1, 1.8, 0.5), (1, 2.2, 0.53))
LOW = NavigationSettings(robot_height=0.4)


def grid_of(boxes, settings=None, depth=None):
    return navigation_grid(map_of([(scene_of(ROBOT, boxes, depth), ROBOT)]), settings)


def between(grid, low, high):
    (top, left), (bottom, right) = cell_of(grid, low), cell_of(grid, high)
    return grid.cells[top : bottom + 1, left : right + 1]


@pytest.mark.parametrize("beyond", [[*STAIRS, *WALLS], [], [((-3, 3, -0.1), (3, 4, 0)), *WALLS]], ids=str)
def test_a_barrier_runs_across_stairs_whether_or_not_they_give_depth(beyond):
    grid = grid_of([LANDING, *beyond])
    assert (between(grid, (-0.8, 1.75), (0.8, 1.95)) == Ground.DROP).any(axis=0).all()
    assert (between(grid, (-0.5, 1.2), (0.5, 1.65)) == Ground.FREE).all()


def test_a_drop_is_remembered_when_the_robot_is_too_close_to_see_it():
    poses = [standing((0, y, 0.7), pitch=20) for y in np.arange(0, 1.6, 0.25)]
    room_map = map_of((scene_of(pose, [LANDING, *STAIRS, *WALLS]), pose) for pose in poses)
    points, kinds, _ = navigation_grid(room_map, around=(0, 1.5)).hazards()
    assert np.linalg.norm(points[kinds == Ground.DROP] - (0, 1.8, 0.1), axis=1).min() < 0.06


def test_a_small_hole_with_floor_beyond_it_is_unknown_and_no_drop():
    depth, (row, column) = depth_of(ROBOT, [FLOOR, *WALLS]), pixel_of(ROBOT, (0, 1.5, 0))
    depth[row - 10 : row + 10, column - 25 : column + 25] = 0
    grid = grid_of(None, depth=depth)
    assert grid.occupancy[cell_of(grid, (0, 1.5))] == -1
    assert not (grid.cells == Ground.DROP).any()


def test_a_hole_on_an_obstacle_is_no_drop_behind_it():
    depth, (row, column) = depth_of(ROBOT, [FLOOR, *WALLS, CRATE]), pixel_of(ROBOT, (0, 1.5, 0.3))
    depth[row - 20 : row + 15, column - 48 : column + 48] = 0
    assert not (grid_of(None, depth=depth).cells == Ground.DROP).any()


def test_a_known_floor_overrules_a_frame_that_takes_a_lower_tread_for_it():
    scene = scene_of(ROBOT, [LANDING, *STAIRS, *WALLS])
    lower = upright((0, 0, scene.camera_height - 0.7 - 1.44))
    mistaken = replace(scene, camera_from_grid=scene.camera_from_grid @ lower, floor_seen=True)
    room_map = RoomMap()
    room_map.add(mistaken, ROBOT, floor=0)
    assert (between(navigation_grid(room_map), (-0.8, 1.75), (0.8, 1.95)) == Ground.DROP).any(axis=0).all()
    assert Ground.DROP in frame_hazards(mistaken, camera_height=0.7).kinds
    assert Ground.DROP not in frame_hazards(mistaken).kinds


def test_a_robot_at_the_very_edge_sees_the_drop_with_no_floor_in_view():
    pose = standing((0, 1.7, 0.7), pitch=20)
    assert Ground.DROP in frame_hazards(scene_of(pose, [LANDING, *STAIRS, *WALLS]), camera_height=0.7).kinds


def test_floor_behind_an_obstacle_is_inferred_and_never_free_or_a_drop():
    grid = grid_of([FLOOR, *WALLS, CRATE])
    assert (between(grid, (-0.25, 1.45), (0.25, 1.55)) == Ground.OBSTACLE).any(axis=0).all()
    assert grid.cells[cell_of(grid, (0, 2.3))] == Ground.INFERRED
    assert grid.occupancy[cell_of(grid, (0, 2.3))] == -1
    assert not (grid.cells == Ground.DROP).any()


def test_an_overhang_is_a_hazard_only_below_the_robots_height():
    boxes, area = [FLOOR, *WALLS, SHELF], ((-0.8, 1.75), (0.8, 1.9))
    assert (between(grid_of(boxes), *area) == Ground.OVERHANG).any(axis=0).all()
    assert (between(grid_of(boxes, LOW), *area) == Ground.FREE).all()


def test_hazards_clear_when_the_obstacle_has_gone():
    room_map = map_of((scene_of(ROBOT, [FLOOR, *WALLS, *more]), ROBOT) for more in ([CRATE], []))
    assert (between(navigation_grid(room_map), (-0.4, 1.3), (0.4, 2)) == Ground.FREE).all()


@pytest.mark.parametrize(("advance", "left"), [(0, -0.2), (0, 0.5), (0.3, -0.2)])
def test_someone_who_was_only_partly_in_view_leaves_no_ghost(advance, left):
    person, nearer = ((left, 1.2, 0), (left + 0.4, 1.4, 1.7)), standing((0, advance, 0.7), pitch=20)
    room_map = map_of([(scene_of(ROBOT, [FLOOR, *WALLS, person]), ROBOT)])
    assert (between(navigation_grid(room_map), *person) >= Ground.OBSTACLE).any()
    room_map.add(scene_of(nearer, [FLOOR, *WALLS]), nearer)
    assert (between(navigation_grid(room_map), (-0.4, 1.1), (1, 1.5)) < Ground.OBSTACLE).all()


def test_an_overhang_stays_when_it_leaves_the_top_of_the_view():
    poses, shelf = [standing((0, y, 0.7), pitch=20) for y in np.arange(0, 1.6, 0.1)], upright((0, 0, 0.25))
    boxes = [FLOOR, *WALLS, moved(shelf, np.array(SHELF))]
    grid = navigation_grid(map_of((scene_of(pose, boxes), pose) for pose in poses))
    assert (between(grid, (-0.8, 1.75), (0.8, 1.9)) == Ground.OVERHANG).any(axis=0).all()


def test_one_frames_hazards_are_in_its_optical_frame():
    points, kinds, clear = frame_hazards(scene_of(ROBOT, [FLOOR, CRATE]))
    world = moved(ROBOT, points[kinds == Ground.OBSTACLE])
    assert world.min(axis=0) == pytest.approx((-0.3, 1.5, 0.1), abs=0.06)
    assert world.max(axis=0) == pytest.approx((0.3, 1.8, 0.1), abs=0.1)
    assert len(clear) and not len(frame_hazards(empty_scene()).points)
