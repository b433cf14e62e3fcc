"""The node with a fixed frame. It needs tf2_ros, which has no wheel."""

import numpy as np
import pytest
from recordings import OPTICAL, room
from rig import LATCHED, cells, matrix, says, wait

from support_surfaces import Detector
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, numbers_of, rigid, stamp_of, tf_fields
from support_surfaces.formats.messages.topics import TF

pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a ROS 2 distribution")
DEPTH, CAMERA, _ = room()


class Robot:
    """Drives along x at 1 m/s. Its transforms arrive `lag` images after the image of their time."""

    def __init__(self, rig, frame_id=OPTICAL, lag=0, mounted=True):
        self._rig, self._frame_id, self._lag = rig, frame_id, lag
        self._standing = Detector().detect(DEPTH, CAMERA).grid_from_camera
        assert not rig.set(fixed_frame="odom")
        if mounted:
            self.mount()

    def mount(self):
        optical = self._frame_id.endswith(OPTICAL)
        mount = tf_fields(0, "camera_link", self._frame_id, BODY_FROM_OPTICAL if optical else np.eye(4))
        self._rig.publish("/tf_static", TF, mount, LATCHED)

    def pose(self, stamp):
        return rigid((stamp % (1000 * SECOND) / SECOND, 0, 0), (0, 0, 0, 1)) @ self._standing

    def shoot(self):
        stamp = self._rig.shoot(frame_id=self._frame_id)
        late = stamp - self._lag * SECOND // 20
        self._rig.publish("/tf", TF, tf_fields(late, "odom", "camera_link", self.pose(late) @ BODY_FROM_OPTICAL.T))
        return stamp

    def check(self, floor):
        grid = wait(lambda: (one := self._rig.answers(floor, shoot=self.shoot)).header.frame_id == "odom" and one)
        pose = self.pose(stamp_of(grid))
        scene = Detector().detect(DEPTH, CAMERA, up=pose[2, :3])
        assert matrix(grid.info.origin) == pytest.approx(pose @ scene.camera_from_grid, abs=0.005)
        assert matrix(grid.info.origin)[2] == pytest.approx([0, 0, 1, 0], abs=0.02) and cells(grid).max() > 50


@pytest.mark.parametrize("lag", [0, 3])
def test_grids_lie_in_the_fixed_frame_even_when_transforms_lag(rig, lag):
    Robot(rig, lag=lag).check(rig.listen("floor"))


def test_a_looping_bag(rig):
    rig.stamp += 100 * SECOND
    robot, floor = Robot(rig), rig.listen("floor")
    robot.check(floor)
    rig.stamp -= 60 * SECOND
    robot.check(floor)


def test_a_missing_static_transform_is_named_and_recovered_from(rig):
    robot, floor, reports = Robot(rig, f"other_{OPTICAL}", mounted=False), rig.listen("floor"), rig.diagnostics()
    assert rig.answers(floor, shoot=robot.shoot).header.frame_id == f"other_{OPTICAL}"
    wait(lambda: says(reports, f"TF does not link other_{OPTICAL} to odom"))
    robot.mount()
    robot.check(floor)


def test_a_simulator_that_stamps_images_with_the_body_frame(rig):
    floor, reports = rig.listen("floor"), rig.diagnostics()
    Robot(rig, "sensor_link").check(floor)
    wait(lambda: says(reports, "sensor_link seems to be a body frame"))


def test_the_floor_frame_is_level_and_under_the_camera(rig):
    rig.set(floor_frame="support_floor")
    transforms = rig.listen("/tf", TF)
    floor = rig.listen("floor")
    (stamped,) = wait(lambda: transforms, meanwhile=lambda: rig.answers(floor))[0].transforms
    floor_from_camera = np.linalg.inv(rigid(*numbers_of(stamped.transform)))
    scene = Detector().detect(DEPTH, CAMERA)
    assert floor_from_camera[:3, 3] == pytest.approx([0, 0, scene.camera_height], abs=1e-5)
    assert floor_from_camera[2, :3] == pytest.approx(scene.up, abs=1e-5) and floor_from_camera[0, 2] > 0.5
