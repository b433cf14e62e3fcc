from dataclasses import replace

import numpy as np
import pytest
from boxroom import CARTON, ROOM, TOP, depth_of, standing
from drives import FRONT, pixel_of, scene_of, table_of
from shapely.geometry import MultiPoint, Point, box
from staged import empty_scene

from support_surfaces import InputError
from support_surfaces.room.poses import BOX_CORNERS, checked_pose, moved
from support_surfaces.room.surfaces import KINDS

SIZE = (0.1, 0.1, 0.2)
SPOT = (0.45, 2.1, 0.75)


@pytest.fixture(scope="module")
def scene():
    return scene_of(FRONT)


def plan(solid):
    return box(*solid[0][:2], *solid[1][:2])


def footprint(place, size=SIZE, pose=FRONT):
    return MultiPoint(moved(pose @ place.pose, BOX_CORNERS * (*size[:2], 0))[:, :2]).convex_hull


def on_table(scene, size=SIZE, pose=FRONT, **options):
    return scene.placements(size, **{"heights": (0.6, 0.85), "count": 200, "frame_from_camera": pose} | options)


@pytest.mark.parametrize("seed", range(6))
def test_every_place_is_supported_clear_and_level(seed):
    rng = np.random.default_rng(seed)
    pose = standing((rng.uniform(-0.5, 0.5), 0.7, rng.uniform(1.3, 1.7)), rng.uniform(80, 100), 30, rng.uniform(-9, 9))
    size, margin = rng.uniform(0.05, 0.25, 3), rng.uniform(0.01, 0.05)
    places = on_table(scene_of(pose), size, pose, margin=margin)
    assert places
    assert [place.score for place in places] == sorted((place.score for place in places), reverse=True)
    for place in places:
        outline, world = footprint(place, size, pose), pose @ place.pose
        assert plan(TOP).buffer(0.005 - margin).contains(outline)
        assert outline.distance(plan(CARTON)) > margin - 0.005
        assert world[2, 3] == pytest.approx(0.75, abs=0.003)
        assert world[2, 2] > 0.9999
        assert np.allclose(checked_pose(place.pose), place.pose)
        assert not place.inferred and 0 < place.score <= 1


def test_tilt_comes_from_the_depth_and_not_from_up():
    leaning = standing((0, 0.6, 1.45), pitch=28, roll=1.5)
    places = scene_of(leaning, depth=depth_of(FRONT)).placements((0.2, 0.2, 0.1), heights=(0.6, 0.9))
    assert np.degrees(np.arccos((FRONT @ places[0].pose)[2, 2])) < 0.5


@pytest.mark.parametrize("how", ["hole", "mask"])
def test_what_was_not_measured_blocks(scene, how):
    assert footprint(on_table(scene, near=SPOT)[0]).contains(Point(SPOT))
    (row, column), depth = pixel_of(FRONT, SPOT), depth_of(FRONT)
    glass = np.zeros(depth.shape, bool)
    glass[row - 6 : row + 2, column - 3 : column + 3] = True
    blocked = scene_of(FRONT, depth=depth * ~glass) if how == "hole" else scene_of(FRONT, mask=glass)
    places = on_table(blocked, near=SPOT)
    assert places and not any(footprint(place).intersects(Point(SPOT)) for place in places)


def test_a_shelf_above_leaves_room_only_for_low_things():
    pose = standing((0, 0.6, 1.15), pitch=15)
    scene = scene_of(pose, [*ROOM, ((-0.8, 1.7, 1.05), (0.8, 2.9, 1.08))])
    assert on_table(scene, (0.1, 0.1, 0.1), pose)
    assert not on_table(scene, (0.1, 0.1, 0.35), pose)
    assert not on_table(scene, (0.1, 0.1, 0.1), pose, clearance=0.25)


def test_inferred_places_are_hidden_ones_and_come_only_on_request(scene):
    behind = box(-0.1, 2.2, 0.1, 2.6)
    assert not any(footprint(place).intersects(behind) for place in on_table(scene))
    inferred = on_table(scene, inferred=True, near=(0, 2.4, 0.75))
    assert all(place.inferred for place in inferred)
    assert footprint(inferred[0]).intersects(behind)


def test_wishes(scene):
    for place in on_table(scene, (0.2, 0.05, 0.1), yaw=0.5):
        world = FRONT @ place.pose
        assert np.arctan2(world[1, 0], world[0, 0]) == pytest.approx(0.5, abs=0.01)
    near = on_table(scene, reach=0.25, reach_from=SPOT)
    assert near and all(np.linalg.norm((FRONT @ place.pose)[:3, 3] - SPOT) <= 0.251 for place in near)
    for surface in (scene.surfaces[0], table_of(scene.surfaces)):
        assert scene.placements(SIZE, kinds=KINDS, surface=surface.id)[0].surface == surface.id
    assert len(scene.placements(SIZE, count=3)) == 3


def test_soft_surfaces_are_offered_only_when_named(scene):
    bed = replace(scene, kind=np.where(scene.kind > 0, KINDS.index("bed"), 0).astype(np.uint8))
    assert bed.placements(SIZE).reason == "no table or shelf is in view"
    assert bed.placements(SIZE, kinds="bed")


def test_nothing_is_offered_that_cannot_be_checked(scene):
    assert "which way is up" in replace(scene, up_confidence=0.4).placements(SIZE).reason
    assert not replace(scene, probability=scene.probability.clip(max=0.8)).placements(SIZE)
    edge_on = standing((0, -0.6, 0.88), pitch=5)
    assert not on_table(scene_of(edge_on), pose=edge_on)


def test_nothing_fits_and_the_list_says_why(scene):
    assert scene.placements((3, 3, 1)) == []
    assert scene.placements((3, 3, 1)).reason == "no seen and clear area is large enough"
    assert scene.placements((0.1, 0.1, 5)).reason == "the space that the object needs is not wholly in view"
    assert scene.placements(SIZE, heights=(2, 3)).reason == "no surface is between 2 and 3 m above the floor"
    assert scene.placements(SIZE, reach=0.2).reason == "no spot is within the reach of 0.2 m"
    assert empty_scene().placements(SIZE) == [] and empty_scene().objects == []
    assert scene.placements(SIZE).reason == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": (0.1, 0, 0.2)}, "a size must be positive and finite, not 0.1 x 0 x 0.2"),
        ({"size": (0.1, np.nan, 0.2)}, "positive and finite"),
        ({"size": (0.1, 0.1)}, "three numbers"),
        ({"margin": -1}, "margin cannot be negative"),
        ({"near": (1, 2)}, "near must be 3 finite numbers"),
        ({"yaw": np.inf}, "yaw must be a finite number"),
        ({"heights": (1, 0)}, "from low to high"),
        ({"kinds": ["desk"]}, "kinds must be among floor, table"),
        ({"count": 0}, "count must be a whole number"),
        ({"frame_from_camera": np.diag([1.02, 1, 1, 1])}, "not rigid: it scales or shears by 0.02"),
        ({"frame_from_camera": np.diag([-1, 1, 1, 1])}, "it mirrors"),
        ({"frame_from_camera": FRONT.T}, "is it transposed"),
        ({"frame_from_camera": np.full((4, 4), np.nan)}, "not finite"),
    ],
)
def test_bad_requests_name_the_cause(scene, options, cause):
    with pytest.raises(InputError, match=cause):
        scene.placements(**{"size": SIZE} | options)
