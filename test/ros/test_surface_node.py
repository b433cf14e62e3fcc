"""What the node publishes, and how it is controlled."""

import time

import numpy as np
import pytest
from recordings import OPTICAL, camera_rows, room, write_bag
from rig import LATCHED, Process, cells, facts, matrix, wait

from support_surfaces import Detector
from support_surfaces.formats.messages.geometry import SECOND, header_fields, rigid, stamp_of
from support_surfaces.formats.messages.images import decode_color, image_fields
from support_surfaces.formats.messages.outputs import MARKERS
from support_surfaces.formats.messages.topics import CLOUD, IMAGE
from support_surfaces.room.poses import moved
from support_surfaces.room.scene import State

DEPTH, CAMERA, COLOR = room()


def test_a_replayed_bag_gives_the_library_s_grids(rig, tmp_path):
    pytest.importorskip("rosbags")
    from support_surfaces.formats.bags.storage import Bag

    near_wall = np.where(np.arange(len(DEPTH))[:, None] < 170, 0, DEPTH).astype(np.uint16)
    depths = [DEPTH, np.ascontiguousarray(DEPTH[:, ::-1]), near_wall, DEPTH]
    scenes = [Detector().detect(depth, CAMERA) for depth in depths]  # first, or the node may time out and clear
    layers, raised = [rig.listen(f"layer_{index}") for index in range(8)], rig.listen("raised")
    floor = rig.listen("floor")
    rig.answers(floor, raised, *layers)
    start, counts = rig.stamp + SECOND, set()
    with Bag(write_bag(tmp_path / "bag", camera_rows(depths, CAMERA, "", start=start))) as bag:
        records = list(bag.records(bag.topics))
    for scene, info, image in zip(scenes, records[::2], records[1::2], strict=True):
        rig.publishers["/depth/camera_info"].publish(info.data)
        rig.publishers["/depth/image"].publish(image.data)
        wait(lambda at=image.time: all(stamp_of(heard[-1]) == at for heard in (floor, raised, *layers)))
        expected = np.where(scene.state == State.UNKNOWN, -1, np.rint(100 * scene.probability))
        counts.add(len(expected))
        for index, grid in enumerate(heard[-1] for heard in layers):
            assert grid.header.frame_id == OPTICAL
            if index >= len(expected):
                assert cells(grid).tolist() == [[-1]]
                continue
            assert np.array_equal(cells(grid), expected[index]) and grid.info.resolution == pytest.approx(
                scene.resolution
            )
            lifted = scene.camera_from_grid @ rigid((0, 0, scene.heights[index]), (0, 0, 0, 1))
            assert matrix(grid.info.origin) == pytest.approx(lifted, abs=1e-5)
        assert np.array_equal(cells(floor[-1]), expected[0]) and raised[-1].info.origin == floor[-1].info.origin
        assert len(expected) == 1 or np.array_equal(cells(raised[-1]), expected[1:].max(axis=0))
    assert len(counts) > 1, "no layer vanished, so clearing went untested"
    rig.stamp = start + SECOND


def test_state_markers_and_cloud_tell_seen_from_inferred(rig):
    heard = (
        rig.listen("floor_state"),
        rig.listen("raised_state"),
        rig.listen("markers", MARKERS),
        rig.listen("cloud", CLOUD),
    )
    floor_state, raised_state, markers, cloud = rig.answers(*heard)
    scene = Detector().detect(DEPTH, CAMERA)
    assert np.array_equal(cells(floor_state), np.array([-1, 50, 100])[scene.state[0]])
    assert set(raised_state.data) == {-1, 50, 100}

    assert markers.markers[0].action == markers.markers[0].DELETEALL
    areas = {"seen": 0, "inferred": 0}
    for marker in (one for one in markers.markers if one.ns in areas):
        a, b, c = np.array([(p.x, p.y, p.z) for p in marker.points]).reshape(-1, 3, 3).transpose(1, 0, 2)
        areas[marker.ns] += np.cross(b - a, c - a)[:, 2].sum() / 2
    assert areas["seen"] == pytest.approx(sum(one.seen_area for one in scene.surfaces))
    assert 0 < areas["inferred"] == pytest.approx(sum(one.area - one.seen_area for one in scene.surfaces))
    heights = [float(one.text.split()[1][:-1]) for one in markers.markers if one.ns == "height"]
    assert heights == pytest.approx([one.height for one in scene.surfaces if one.kind != "floor"], abs=0.006)

    points, held = np.frombuffer(cloud.data, "<f4").reshape(-1, 6), scene.probability >= 0.5
    assert [field.name for field in cloud.fields] == ["x", "y", "z", "probability", "seen", "layer"]
    assert moved(scene.grid_from_camera, points[:, :3])[:, 2] == pytest.approx(scene.elevation[held], abs=1e-4)
    assert np.array_equal(points[:, 4], scene.state[held] == State.SEEN)


def test_colour_is_used_only_once_declared_registered(rig):
    overlays, red = rig.listen("overlay", IMAGE), np.full_like(COLOR, (255, 0, 0))

    def shoot():
        rig.publish("/rgb/image", IMAGE, image_fields(header_fields(0, ""), red))  # as kinect_ros2 sends it
        return rig.shoot()

    def redness():
        return (decode_color(rig.answers(overlays, shoot=shoot)) == (255, 0, 0)).all(axis=2).mean()

    assert redness() == 0 and not rig.node.count_subscribers("/rgb/image")
    rig.set(color_registered=True)
    wait(lambda: redness() > 0.1)


def test_the_camera_is_held_only_while_someone_listens_and_nothing_stale_stays_latched(rig):
    depth = rig.publisher("/depth/image", IMAGE)
    time.sleep(0.4)
    assert not depth.get_subscription_count()
    assert cells(rig.answers(rig.listen("floor"))).max() > 50
    rig.hang_up()
    wait(lambda: not depth.get_subscription_count())
    late = rig.listen("floor", qos=LATCHED)
    assert cells(wait(lambda: late)[0]).tolist() == [[-1]]


def test_max_rate_drops_old_frames_and_diagnostics_count_them(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    rig.answers(floor)
    assert not rig.set(max_rate=2)
    dropped, before, began = int(wait(lambda: facts(reports))["dropped"]), len(floor), time.monotonic()
    for _ in range(40):
        last = rig.shoot()
        time.sleep(0.025)
    wait(lambda: stamp_of(floor[-1]) == last)
    assert len(floor) - before <= 2 * (time.monotonic() - began) + 2
    wait(lambda: int(facts(reports)["dropped"]) > dropped + 10)
    assert float(facts(reports)["rate_hz"]) > 0 and float(facts(reports)["processing_ms"]) > 0


def test_parameters_are_described_take_effect_and_are_refused_with_a_reason(rig):
    kind = "rcl_interfaces/srv/DescribeParameters"
    (described,) = rig.call("describe_parameters", kind, names=["max_range"]).descriptors
    assert "no reading" in described.description and described.floating_point_range[0].to_value == 20
    floor = rig.listen("floor")
    whole = (cells(rig.answers(floor)) > 50).sum()
    assert "must be of type float" in rig.set(max_range="far")
    assert "max_range" in rig.set(max_range=99.0)
    assert "one of auto, reliable, best_effort" in rig.set(reliability="sure")
    assert "must be a topic name" in rig.set(depth_topic="no spaces")
    assert "gone.yaml" in rig.set(camera_file="gone.yaml")
    assert "gone.npz" in rig.set(model="gone.npz", max_range=2.0)
    assert (cells(rig.answers(floor)) > 50).sum() == whole
    assert not rig.set(complete=False)
    assert (cells(rig.answers(floor)) > 50).sum() < whole


def test_auto_finds_the_camera_and_a_calibration_file_replaces_camera_info(rig, tmp_path):
    rig.set(depth_topic="auto")
    floor = rig.listen("floor")
    found = rig.answers(floor, topic="/camera/camera/depth/image_rect_raw")
    CAMERA.to_yaml(tmp_path / "camera.yaml")
    rig.set(depth_topic="depth/image", camera_file=str(tmp_path / "camera.yaml"))
    assert rig.answers(floor, info={"k": np.zeros(9), "p": np.zeros(12)}).data == found.data


def test_lifecycle(rig):
    floor = rig.listen("floor")
    rig.answers(floor)
    assert rig.transition("deactivate")
    wait(lambda: len(floor[-1].data) == 1)
    wait(lambda: not rig.publishers["/depth/image"].get_subscription_count())
    assert rig.transition("cleanup") and not rig.set(model="gone.npz")
    assert not rig.transition("configure") and "gone.npz" in rig.process.log
    assert not rig.set(model="") and rig.transition("configure") and rig.transition("activate")
    assert cells(rig.answers(floor)).max() > 50


def test_a_bad_parameter_at_start_gets_one_line():
    with Process.module("surface_node", max_rate=-1.0) as process:
        assert process.popen.wait(60) == 1
        assert process.log == "error: max_rate must be 0 to 1000 Hz\n"
