"""What real cameras, drivers and bags do to a node."""

import time
from dataclasses import replace

import numpy as np
import pytest
from recordings import OPTICAL, START, depth_forms, raw, room
from rig import BEST_EFFORT, LATCHED, RELIABLE, Process, cells, facts, matrix, says, wait

from support_surfaces import Detector
from support_surfaces.formats.folder import list_frames
from support_surfaces.formats.messages.camera_info import info_fields
from support_surfaces.formats.messages.geometry import SECOND, header_fields, stamp_of, xyz_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.imu import IMU
from support_surfaces.formats.messages.topics import IMAGE, INFO

DEPTH, CAMERA, COLOR = room()


def test_every_encoding_gives_the_same_grid(rig):
    raised = rig.listen("raised")
    expected = cells(rig.answers(raised)).astype(int)
    assert expected.max() > 50
    kind = IMAGE
    for name, form in depth_forms(DEPTH, CAMERA).items():
        if form[0] != kind:  # a topic's type changes only with its publisher
            rig.unplug()
            wait(lambda: not rig.node.count_publishers("/depth/image"))
        kind, found = form[0], cells(rig.answers(raised, form=form))
        exact = "32FC1" not in name and "cloud" not in name  # floats round differently from millimetres
        assert found.shape == expected.shape and (np.abs(found - expected) > 10 * (not exact)).mean() <= 0.005 * (
            not exact
        ), name


def test_qos_follows_the_publisher_through_driver_restarts_unless_overridden(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    small = {"form": raw(room(8)[0], "16UC1"), "camera": room(8)[1]}
    for qos in (BEST_EFFORT, RELIABLE, BEST_EFFORT):
        rig.unplug()
        rig.answers(floor, qos=qos, **small)
        wait(
            lambda qos=qos: (
                [one.qos_profile.reliability for one in rig.node.get_subscriptions_info_by_topic("/depth/image")]
                == [qos.reliability]
            )
        )
    rig.set(reliability="reliable", timeout=0.2)
    wait(lambda: says(reports, "is best effort, which reliability:=reliable cannot hear"))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"form": (IMAGE, raw(DEPTH, "16UC1")[1] | {"height": 999})}, "the image is truncated"),
        ({"form": raw(DEPTH, "depth24")}, "unknown image encoding 'depth24'"),
        ({"form": raw(COLOR, "bgr8")}, "'bgr8' is not depth"),
        ({"form": raw(DEPTH.astype(np.float32), "32FC1")}, "floats are metres"),
        ({"info": {"k": np.zeros(9), "p": np.zeros(12)}}, "K is all zeros"),
        ({"info": {"height": 180}}, "another aspect ratio"),
        ({"form": raw(np.full(DEPTH.shape, np.inf, np.float32), "32FC1")}, "no readings in range"),
    ],
)
def test_bad_messages_are_named_once_and_survived(rig, bad, cause):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    good = rig.answers(floor)
    wait(lambda: says(reports, cause), meanwhile=lambda: rig.shoot(**bad))
    for _ in range(3):
        rig.shoot(**bad)
        time.sleep(0.03)
    assert rig.answers(floor).data == good.data and rig.process.log.count(cause) == 1


def test_a_camera_info_of_another_size_is_scaled_and_a_new_resolution_followed(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    good = rig.answers(floor)
    assert rig.answers(floor, camera=room(1)[1]).data == good.data
    assert cells(rig.answers(floor, form=raw(room(1)[0], "16UC1"), camera=room(1)[1])).max() > 50
    wait(lambda: says(reports, "the resolution changed to 640x480"))


def test_a_camera_info_latched_long_ago_is_found(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    rig.set(depth_topic="/old/image")

    def shoot():
        rig.stamp += SECOND // 20
        rig.publish("/old/image", IMAGE, image_fields(header_fields(rig.stamp, OPTICAL), DEPTH))
        return rig.stamp

    wait(lambda: says(reports, "no CameraInfo: nothing publishes /old/camera_info"), meanwhile=shoot)
    rig.hang_up()
    wait(lambda: not rig.node.count_subscribers("/old/camera_info"))
    rig.publish("/old/camera_info", INFO, info_fields(header_fields(START, OPTICAL), CAMERA), LATCHED)
    floor = rig.listen("floor")
    assert cells(rig.answers(floor, shoot=shoot)).max() > 50


def test_depth_warped_to_colour_never_takes_the_raw_depth_s_camera_info(rig):
    """An Azure Kinect publishes depth/camera_info too, and openni2_camera none beside its registered depth."""
    floor = rig.listen("floor")
    good, wide = rig.answers(floor), replace(CAMERA, fx=100.0, fy=100.0)
    for depth_topic, info_topic in (("/depth_to_rgb/image_raw", "/depth_to_rgb"), ("/depth_registered/image", "/rgb")):

        def shoot(depth_topic=depth_topic, info_topic=info_topic):
            rig.stamp += SECOND // 20
            header = header_fields(rig.stamp, OPTICAL)
            rig.publish(f"{info_topic}/camera_info", INFO, info_fields(header, CAMERA))
            rig.publish("/depth/camera_info", INFO, info_fields(header, wide))
            rig.publish(depth_topic, IMAGE, image_fields(header, DEPTH))
            return rig.stamp

        rig.set(depth_topic=depth_topic)
        wait(lambda: not rig.node.count_subscribers("/depth/image"))
        assert rig.answers(floor, shoot=shoot).data == good.data


def test_zero_repeated_and_earlier_stamps(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    rig.answers(floor)
    began = time.time_ns()
    wait(
        lambda: says(reports, "have no stamp") and began < stamp_of(floor[-1]) < time.time_ns(),
        meanwhile=lambda: rig.shoot(stamp=0),
    )
    frozen = rig.stamp + SECOND
    wait(
        lambda: says(reports, "repeat their stamp") and sum(stamp_of(one) == frozen for one in floor) > 1,
        meanwhile=lambda: rig.shoot(stamp=frozen),
    )
    rig.stamp -= 100 * SECOND
    assert stamp_of(rig.answers(floor)) < frozen
    wait(lambda: says(reports, "time jumped back"))


def test_silence_clears_the_output_and_lists_the_depth_topics_that_exist(rig):
    rig.set(timeout=0.3)
    floor, reports = rig.listen("floor"), rig.diagnostics()
    rig.publisher("/oak/stereo/image_raw", IMAGE)
    rig.answers(floor)
    wait(lambda: says(reports, "/depth/image has a publisher but is silent; these could serve: /oak/stereo/image_raw"))
    wait(lambda: cells(floor[-1]).tolist() == [[-1]])
    assert reports[-1].status[0].level == reports[-1].status[0].ERROR
    rig.unplug()
    wait(lambda: says(reports, "nothing publishes /depth/image"))


def test_a_view_with_no_floor_is_answered_and_called_a_guess(rig):
    tops = (np.where(np.arange(len(DEPTH))[:, None] < rows, DEPTH, 0).astype(np.uint16) for rows in (120, 90, 60, 40))
    top = next(depth for depth in tops if not Detector().detect(depth, CAMERA).floor_seen)
    raised, reports = rig.listen("raised"), rig.diagnostics()
    assert len(rig.answers(raised, form=raw(top, "16UC1")).data) > 1
    wait(lambda: says(reports, "is a guess"))


def test_an_imu_gives_up(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    up = matrix(rig.answers(floor).info.origin)[:3, 2] * [-1, -1, 1]
    upside_down = replace(CAMERA, cx=CAMERA.width - 1 - CAMERA.cx, cy=CAMERA.height - 1 - CAMERA.cy)
    rig.set(imu_topic="imu")
    wait(lambda: says(reports, "no IMU readings: nothing publishes /imu"), meanwhile=rig.shoot)

    def shoot():
        reading = {"header": header_fields(rig.stamp, OPTICAL), "linear_acceleration": xyz_fields(9.81 * up)}
        rig.publish("/imu", IMU, reading, BEST_EFFORT)
        time.sleep(0.02)
        return rig.shoot(raw(np.ascontiguousarray(DEPTH[::-1, ::-1]), "16UC1"), upside_down)

    wait(lambda: facts(reports)["up_from"] == "imu", meanwhile=shoot)
    assert matrix(rig.answers(floor, shoot=shoot).info.origin)[:3, 2] == pytest.approx(up, abs=0.02)


def test_the_doctor_finds_the_camera_names_each_fault_and_saves_a_frame(rig, tmp_path):
    def examine(*arguments, **shot):
        with Process.module("doctor", "--seconds", 1.5, *arguments) as doctor:
            wait(
                lambda: doctor.popen.poll() is not None,
                60,
                lambda: (
                    shot and rig.shoot(stamp=time.time_ns() - shot["late"], form=shot["form"], topic="/zed/depth/image")
                ),
                0.05,
            )
            return doctor.popen.returncode, doctor.log

    status, log = examine()
    assert status == 1 and "no topic looks like the camera's" in log and "start the driver" in log
    status, log = examine(late=100 * SECOND, form=raw(DEPTH * np.uint16(10), "16UC1"))
    assert status == 1 and "s behind this clock" in log and "set depth_scale" in log and "FAIL topics" not in log
    status, log = examine("--save", tmp_path / "frame", late=0, form=None)
    assert status == 0 and "FAIL" not in log
    (frame,) = list_frames(tmp_path / "frame")
    assert frame.camera == CAMERA and np.array_equal(frame.depth(), DEPTH)
