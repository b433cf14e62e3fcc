"""Placing, masking, tracking, the map, Nav2 and MoveIt, through the node."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from recordings import OPTICAL, raw, room
from rig import LATCHED, cells, facts, matrix, says, wait

from support_surfaces import Detector
from support_surfaces.formats.messages.geometry import header_fields, rigid, stamp_of, tf_fields, xyz_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.outputs import MARKERS, POSES
from support_surfaces.formats.messages.topics import CLOUD, IMAGE, TF
from support_surfaces.robot.navigation import frame_hazards
from support_surfaces.room.poses import moved
from support_surfaces.ros.moveit import APPLY
from support_surfaces.ros.placing import FIND_PLACES
from support_surfaces.ros.types import build, optional_type, ros_type

DEPTH, CAMERA, _ = room()
TRIGGER = "std_srvs/srv/Trigger"
needs_tf2 = pytest.mark.skipif(not optional_type("tf2_ros/Buffer"), reason="tf2_ros comes only with a distribution")


def needs(kind):
    return pytest.mark.skipif(not optional_type(kind), reason=f"{kind} is not built")


def while_shooting(rig, call, shoot=None):
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(call)
        wait(result.done, 60, shoot or rig.shoot, 0.05)
    return result.result()


def stand(rig):
    """Puts the camera in odom, with the floor at z = 0, and maps."""
    pose = rigid((5, -3, 0), (0, 0, 0.6, 0.8)) @ Detector().detect(DEPTH, CAMERA).grid_from_camera
    rig.publish("/tf_static", TF, tf_fields(0, "odom", OPTICAL, pose), LATCHED)
    assert not rig.set(fixed_frame="odom", mapping=True)
    assert rig.call("reset_map", TRIGGER).success
    return pose


def test_places_objects_and_hazards_are_the_library_s(rig):
    rig.set(place_x=0.15, place_z=0.1)
    heard = (
        rig.listen("places", POSES),
        rig.listen("objects", MARKERS),
        rig.listen("hazards", CLOUD),
        rig.listen("clear_floor", CLOUD),
    )
    places, objects, hazards, clear = rig.answers(*heard)
    scene = Detector().detect(DEPTH, CAMERA)
    expected = scene.placements((0.15, 0.1, 0.1))
    assert expected and np.allclose([matrix(pose) for pose in places.poses], [one.pose for one in expected], atol=1e-4)
    assert [one.scale.z for one in objects.markers[1:]] == pytest.approx([one.size[2] for one in scene.objects]) != []
    points, kinds, ends = frame_hazards(scene)
    assert len(points) and np.allclose(np.frombuffer(hazards.data, "<f4").reshape(-1, 4), np.c_[points, kinds])
    assert len(ends) and np.allclose(np.frombuffer(clear.data, "<f4").reshape(-1, 3), ends)


def test_hazards_fall_silent_when_frames_stop_so_that_nav2_notices(rig):
    rig.set(timeout=0.3)
    hazards, cells_cloud = rig.listen("hazards", CLOUD), rig.listen("cloud", CLOUD)
    rig.answers(hazards, cells_cloud)
    wait(lambda: not cells_cloud[-1].width)
    time.sleep(0.1)
    assert all(cloud.width for cloud in hazards)


def test_masked_pixels_are_unknown_and_a_missing_mask_stops_the_frame(rig):
    state, reports = rig.listen("floor_state"), rig.diagnostics()
    whole = (cells(rig.answers(state)) == 100).sum()
    rig.set(mask_topic="mask", timeout=0.2)
    wait(lambda: says(reports, "no mask on /mask") and len(state[-1].data) == 1, meanwhile=rig.shoot)
    mask = np.zeros((120, 160), np.uint8)
    mask[:, :80] = 255
    rig.publish("/mask", IMAGE, image_fields(header_fields(0, ""), mask), LATCHED)
    expected = Detector().detect(DEPTH, CAMERA, mask=np.kron(mask, np.ones((2, 2))))
    found = cells(rig.answers(state))
    assert np.array_equal(found, np.array([-1, 50, 100])[expected.state[0]]) and (found == 100).sum() < whole


@needs_tf2
def test_boxes_on_tf_frames_mask_the_robot(rig):
    state = rig.listen("floor_state")
    whole = (cells(rig.answers(state)) == 100).sum()
    assert "needs three positive sizes" in rig.set(mask_boxes="arm 0.1 0.1")
    rig.publish("/tf_static", TF, tf_fields(0, OPTICAL, "arm", rigid((0, 0, 0.5), (0, 0, 0, 1))), LATCHED)
    assert not rig.set(mask_boxes="arm 0.3 1 0.1 -0.15 0 0")
    assert 0.1 * whole < (cells(rig.answers(state)) == 100).sum() < 0.9 * whole


def test_tracking_steadies_the_grids(rig):
    raised, rng = rig.listen("raised"), np.random.default_rng(0)
    noisy = [raw((DEPTH * rng.normal(1, 0.004, DEPTH.shape)).astype(np.uint16), "16UC1") for _ in range(8)]

    def flicker():
        return np.abs(np.diff([(cells(rig.answers(raised, form=form)) >= 50).sum() for form in noisy][2:])).mean()

    plain = flicker()
    rig.set(track=True)
    assert flicker() < plain


def test_what_needs_the_map_says_so(rig):
    assert rig.set(mapping=True) == "mapping needs a fixed_frame"
    rig.listen("navigation")
    reports = rig.diagnostics()
    wait(lambda: says(reports, "~/navigation needs the map"), meanwhile=rig.shoot)
    assert "map_file" in rig.call("save_map", TRIGGER).message


@needs_tf2
def test_hazards_are_measured_from_the_robot_s_wheels_where_tf_has_them(rig):
    """The wheels are 0.3 m above the floor in view, as at the top of a stair, so that floor is not free."""
    clear = rig.listen("clear_floor", CLOUD)
    pose, wheels = Detector().detect(DEPTH, CAMERA).grid_from_camera, rigid((0, 0, 0.3), (0, 0, 0, 1))
    links = [tf_fields(0, "site", *link)["transforms"][0] for link in ((OPTICAL, pose), ("wheels", wheels))]
    rig.publish("/tf_static", TF, {"transforms": links}, LATCHED)

    def free(**parameters):
        assert not rig.set(fixed_frame="site", **parameters)
        return rig.answers(clear).width

    assert free() > 10 * free(footprint_frame="wheels")


@needs_tf2
def test_the_map_is_built_unheard_and_saved_reset_and_loaded(rig, tmp_path):
    pose, reports = stand(rig), rig.diagnostics()
    wait(lambda: int(facts(reports).get("map_frames", 0)) > 5, meanwhile=rig.shoot)
    navigation, outlines, hazards = rig.listen("navigation"), rig.listen("map", MARKERS), rig.listen("hazards", CLOUD)
    grid, cloud = rig.answers(navigation, hazards)
    assert grid.header.frame_id == "odom" and matrix(grid.info.origin)[:3, :3] == pytest.approx(np.eye(3))
    assert set(grid.data) == {-1, 0, 100} and "table" in {one.ns for one in rig.answers(outlines).markers}
    points = moved(pose, np.frombuffer(cloud.data, "<f4").reshape(-1, 4)[:, :3]) - matrix(grid.info.origin)[:3, 3]
    columns, rows = (points[:, :2] // grid.info.resolution).astype(int).T
    assert cloud.header.frame_id == OPTICAL and (cells(grid)[rows, columns] == 100).all() and len(points)

    rig.set(map_file=str(tmp_path / "home.npz"))
    assert "No such file" in rig.call("load_map", TRIGGER).message
    assert rig.call("save_map", TRIGGER).success and (tmp_path / "home_navigation.pgm").exists()
    saved, blind = (tmp_path / "home.npz").read_bytes(), raw(np.zeros_like(DEPTH), "16UC1")
    rig.answers(navigation, form=blind)
    assert rig.call("reset_map", TRIGGER).success and 0 not in rig.answers(navigation, form=blind).data
    assert not rig.call("save_map", TRIGGER).success and (tmp_path / "home.npz").read_bytes() == saved
    assert rig.call("load_map", TRIGGER).success and 0 in rig.answers(navigation, form=blind).data


@needs(FIND_PLACES)
def test_the_placement_service_wakes_the_node_and_answers_from_a_new_frame(rig):
    def ask(size, **options):
        return rig.call(
            "find_places", FIND_PLACES, size=build("geometry_msgs/msg/Vector3", xyz_fields(size)), **options
        )

    assert "positive" in ask((0.1, 0, 0.1)).reason
    rig.set(timeout=0.1)
    assert "no usable frame came" in ask((0.1, 0.1, 0.2)).reason
    rig.set(timeout=10.0)
    asked = time.time_ns()
    found = while_shooting(
        rig, lambda: ask((0.1, 0.1, 0.2), count=3), lambda: rig.shoot(stamp=time.time_ns() - 3 * 10**8)
    )
    expected = Detector().detect(DEPTH, CAMERA).placements((0.1, 0.1, 0.2), count=3)
    assert stamp_of(found) > asked and not found.reason and list(found.surfaces) == [one.surface for one in expected]
    assert np.allclose([matrix(pose) for pose in found.poses], [one.pose for one in expected], atol=1e-4)
    nothing = while_shooting(rig, lambda: ask((0.1, 0.1, 0.2), min_height=2.5))
    assert not nothing.poses and "no surface is between" in nothing.reason


@needs_tf2
@needs(FIND_PLACES)
def test_a_request_in_the_fixed_frame_is_never_answered_in_another(rig):
    rig.set(fixed_frame="nowhere", transform_wait=0.0, timeout=0.2)
    size = build("geometry_msgs/msg/Vector3", xyz_fields((0.1, 0.1, 0.2)))
    found = while_shooting(rig, lambda: rig.call("find_places", FIND_PLACES, size=size))
    assert not found.poses and "TF does not link" in found.reason


@needs_tf2
@needs(APPLY)
def test_moveit_gets_slabs_with_stable_ids_and_loses_none_for_being_out_of_view(rig):
    stand(rig)
    assert "is move_group running" in rig.call("update_planning_scene", TRIGGER).message
    world, accepting = {}, threading.Event()

    def apply(request, response):
        assert request.scene.is_diff and request.scene.robot_state.is_diff
        for one in request.scene.world.collision_objects if accepting.is_set() else ():
            world.update({one.id: one}) if one.operation == one.ADD else world.pop(one.id)
        response.success = accepting.is_set()
        return response

    def update(**shot):
        return while_shooting(rig, lambda: rig.call("update_planning_scene", TRIGGER), lambda: rig.shoot(**shot))

    service = rig.node.create_service(ros_type(APPLY), "/apply_planning_scene", apply)
    wait(lambda: "MoveIt refused" in update().message)
    accepting.set()
    assert update().success
    slabs = [one for name, one in world.items() if name.startswith("surface")]
    tops = [one.primitive_poses[0].position.z + one.primitives[0].dimensions[2] / 2 for one in slabs]
    assert (
        min(abs(top - 0.75) for top in tops) < 0.02 and slabs[0].header.frame_id == "odom" and len(world) > len(slabs)
    )
    before, blind = set(world), {"form": raw(np.zeros_like(DEPTH), "16UC1")}
    assert update(**blind).success and set(world) == before
    assert rig.call("reset_map", TRIGGER).success and update(**blind).success and not world
    rig.node.destroy_service(service)
