from dataclasses import replace

import numpy as np
import pytest
from boxroom import CARTON, HIDDEN_TOP, LEGS, ROOM, SEEN_TOP, TOP
from drives import AWAY, BEHIND, FRONT, WALK, cell_of, map_of, scene_of, shifted, table_of, walk
from shapely.geometry import box

from support_surfaces import InputError, State
from support_surfaces.robot.navigation import Ground, navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.room.poses import upright

TABLE = box(*TOP[0][:2], *TOP[1][:2])


def belief(room_map, point):
    layers = room_map.layers()
    layer = np.abs(layers.heights - point[2]).argmin()
    at = (layer, *cell_of(layers, point))
    return (layers.probability[at], layers.state[at]) if abs(layers.heights[layer] - point[2]) < 0.1 else (0, 0)


@pytest.mark.parametrize("origin", [(0, 0, 0), (-431_000.3, 5_400_000.7, -12.4)])
def test_the_table_is_where_it_stands_whatever_the_fixed_frame(origin):
    room_map = map_of((scene, upright(origin) @ pose) for scene, pose in walk())
    table = next(surface for surface in room_map.surfaces() if surface.kind != "floor")
    assert (table.kind, room_map.frames, room_map.doubted) == ("table", 12, 0)
    assert (table.height, room_map.floor_height) == pytest.approx((origin[2] + 0.75, origin[2]), abs=0.01)
    assert np.array(table.outline.bounds) - origin[:2] * 2 == pytest.approx(TABLE.bounds, abs=0.11)


def test_a_guess_stays_a_guess_until_it_is_seen_and_memory_does_not_grow_with_time():
    frame = scene_of(FRONT), FRONT
    room_map = map_of([frame])
    once, size = belief(room_map, HIDDEN_TOP), room_map.tiles.pool.nbytes
    for _ in range(100):
        room_map.add(*frame)
    assert belief(room_map, HIDDEN_TOP) == once and once[1] == State.INFERRED
    assert room_map.tiles.pool.nbytes == size
    room_map.add(scene_of(BEHIND), BEHIND)
    seen = belief(room_map, HIDDEN_TOP)
    for _ in range(20):
        room_map.add(*frame)
    assert belief(room_map, HIDDEN_TOP) == seen and seen[0] > 0.8 and seen[1] == State.SEEN


def test_space_that_was_seen_empty_overrules_a_guess_before_or_after():
    boxes = [*ROOM, ((-0.6, 2.0, 0.75), (0.6, 2.1, 1.3))]
    scene, beyond = scene_of(FRONT, boxes), (0, 3.1, 0.75)
    guessed = (scene.state != State.SEEN) & (np.abs(scene.heights - 0.75) < 0.05)[:, None, None]
    bold = replace(scene, probability=np.where(guessed, np.float32(0.9), scene.probability)), FRONT
    look = scene_of(BEHIND, boxes), BEHIND
    assert belief(map_of([bold]), beyond)[0] > 0.8
    assert belief(map_of([*[bold] * 20, look]), beyond)[0] == 0
    assert belief(map_of([look, *[bold] * 20]), beyond)[0] == 0


def test_a_top_that_one_frame_puts_in_thin_air_is_doubted():
    scene, bare = scene_of(FRONT), scene_of(FRONT, [each for each in ROOM if each not in (TOP, CARTON)])
    unmeasured = replace(scene, view=replace(scene.view, depth=scene.view.depth * 0))
    assert belief(map_of([(unmeasured, FRONT)]), SEEN_TOP)[0] > 0.8
    assert belief(map_of([(bare, FRONT), *[(unmeasured, FRONT)] * 9]), SEEN_TOP)[0] < 0.5
    assert belief(map_of([(bare, FRONT), *[(scene, FRONT)] * 9]), SEEN_TOP)[0] > 0.8, "it has been moved there"


def test_furniture_is_remembered_out_of_view_and_forgotten_once_it_has_gone():
    room_map = map_of([*walk(), *[(scene_of(AWAY), AWAY)] * 20])
    number = table_of(room_map.surfaces()).id
    assert belief(room_map, SEEN_TOP)[0] > 0.8
    room_map.add(*walk()[0])
    assert table_of(room_map.surfaces()).id == number
    bare = scene_of(FRONT, [each for each in ROOM if each not in (TOP, CARTON, *LEGS)])
    for _ in range(2):
        room_map.add(bare, FRONT)
    assert not any(surface.height > 0.6 for surface in room_map.surfaces())
    grid = navigation_grid(room_map)
    assert grid.cells[cell_of(grid, SEEN_TOP)] == Ground.FREE
    assert room_map.jumps == 0


@pytest.mark.parametrize("jump", [(0.3, 0, 0), (0, 0.25, 0), (0, 0, 0.2), (3000, -4000, 2)])
@pytest.mark.parametrize("frames", [1, 3, 8])
def test_a_jump_in_localisation_does_not_smear_the_table(jump, frames):
    wrong = range(4, 4 + frames)
    room_map = map_of((scene, shifted(pose, *jump) if i in wrong else pose) for i, (scene, pose) in enumerate(walk()))
    tables = [surface for surface in room_map.surfaces() if abs(surface.height - 0.75) < 0.05]
    assert sum(table.area for table in tables) == pytest.approx(table_of(map_of(walk()).surfaces()).area, abs=0.1)
    assert (room_map.doubted, room_map.jumps) == (min(frames, 5), frames == 8)


def test_someone_who_steps_in_front_of_the_camera_is_no_jump():
    person = ((-0.4, 1.2, 0), (0.1, 1.4, 1.7))
    frames = [*walk()[:2], *((scene_of(pose, [*ROOM, person]), pose) for pose in WALK[5::3])]
    assert map_of(frames).doubted == 0


def test_a_wrong_first_floor_is_outvoted():
    scene, pose = walk()[0]
    mistaken = replace(scene, camera_from_grid=scene.camera_from_grid @ upright((0, 0, 0.4)), floor_seen=False)
    mistaken = replace(mistaken, probability=scene.probability * 0)
    room_map = map_of([(mistaken, pose), *walk()])
    assert room_map.floor_height == pytest.approx(0, abs=0.01)
    assert (navigation_grid(room_map).cells == Ground.DROP).sum() == 0


def test_a_map_stays_usable_at_its_limit():
    room_map, (scene, pose) = map_of(walk()[:1]), walk()[0]
    room_map.tiles.written.clear()  # as if it were mapped long ago
    with pytest.raises(InputError, match=r"would span 1\d\d\d x 1\d\d\d m, past the limit"):
        for _ in range(6):
            room_map.add(scene, shifted(pose, 1500, 1500))
    assert table_of(room_map.surfaces()).area > 1


def test_frames_without_a_pose_are_counted_and_bad_poses_refused():
    room_map, (scene, pose) = RoomMap(), walk()[0]
    assert not room_map.add(scene, None)
    with pytest.raises(InputError, match="not rigid"):
        room_map.add(scene, pose @ np.diag([1.02, 1, 1, 1]))
    with pytest.raises(InputError, match="the fixed frame's z must be up"):
        room_map.add(scene, np.eye(4))
    with pytest.raises(InputError, match="is not just below the camera"):
        room_map.add(scene, pose, floor=2)
    assert (room_map.unposed, room_map.frames, room_map.surfaces()) == (1, 0, [])
    assert not room_map.layers().probability.any()
    assert (navigation_grid(room_map).occupancy == -1).all()
