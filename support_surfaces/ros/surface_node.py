"""The node that finds support surfaces in a depth camera's stream."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.draw.overlay import draw_overlay
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.outputs import Output
from support_surfaces.formats.messages.rvl import warm_rvl
from support_surfaces.formats.messages.scene import Answer, floor_transform, scene_outputs
from support_surfaces.robot.planning import Body
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.room.detector import Detector
from support_surfaces.room.scene import Scene
from support_surfaces.room.settings import Settings
from support_surfaces.ros.body import BodyMask, parse_parts
from support_surfaces.ros.camera_node import CameraNode, sample_frame
from support_surfaces.ros.depth_camera import DepthCamera, read_calibration
from support_surfaces.ros.locator import Locator, check_tf2
from support_surfaces.ros.mailbox import Arrival
from support_surfaces.ros.memory import Memory
from support_surfaces.ros.moveit import MoveIt
from support_surfaces.ros.outputs import Outputs
from support_surfaces.ros.parameters import Values
from support_surfaces.ros.placing import offer_placement
from support_surfaces.ros.requests import FreshFrames
from support_surfaces.ros.settings import GROUPS, DepthSettings, NodeSettings, RobotSettings
from support_surfaces.ros.types import build, ros_type

_COLORED = {"overlay", "points"}


class SurfaceNode(CameraNode):
    def __init__(self) -> None:
        super().__init__("support_surfaces", GROUPS["surface_node"], topics.DEPTH_TYPES, topics.depth_topics)
        self._camera = DepthCamera(self, self.images, self.health.report)
        self._locator = Locator(self, self.health.report)
        self._body = BodyMask(self, self._locator)
        self._memory = Memory(self.health.report)
        self._requests = FreshFrames(self, lambda: self.values[NodeSettings].timeout + 1)
        self._detector: Detector | None = None
        self._tf: Any = None
        self._memory.offer_services(self)
        offer_placement(self, self._requests)
        MoveIt(self, self._requests, self._bodies)

    def answer(self, arrival: Arrival, stamp: int, outputs: Outputs) -> None:
        assert self._detector
        frame, up_from = self._locator.locate(self._camera.frame(arrival.message))
        scene = self._detector.detect(frame.depth, frame.camera, up=frame.up, mask=self._body.mask(frame))
        answer = Answer(self._memory.update(scene, frame), replace(frame, stamp=stamp))
        if floor_frame := self.values[DepthSettings].floor_frame:
            self._tf.publish(build(topics.TF, floor_transform(answer, floor_frame)))
        # A request's points are in the fixed frame, and would mean something else in the camera's.
        if frame.fixed_frame or not self.values[DepthSettings].fixed_frame:
            self._requests.offer(answer, arrival.time)
        outputs.publish(answer, answer.header)
        self._report(scene, up_from)

    def table(self) -> dict[str, Output[Answer]]:
        return _table(self._memory)

    def prepare(self, values: Values, changed: set[str]) -> None:
        depth, robot = values[DepthSettings], values[RobotSettings]
        check_tf2(depth)
        if robot.mapping and not depth.fixed_frame:
            raise InputError("mapping needs a fixed_frame")
        detector, calibration, parts = self._detector, self._camera.calibration, parse_parts(robot.mask_boxes)
        if "camera_file" in changed:
            calibration = read_calibration(depth)
        if changed & {"model", *asdict(values[Settings])}:
            model = detector.model if detector and "model" not in changed else values[NodeSettings].model or None
            detector = Detector(model, **asdict(values[Settings]))
            if changed & {"model", "complete"}:
                _warm(Detector(detector.model, complete=detector.settings.complete))
        self._detector, self._camera.calibration, self._body.parts = detector, calibration, parts
        self._locator.configure(depth)
        self._memory.configure(robot, values[NavigationSettings], depth.fixed_frame)
        if changed & {"track", "fixed_frame", "depth_topic"}:
            self._memory.forget_tracks()
        if depth.floor_frame and not self._tf:
            self._tf = self.create_publisher(ros_type(topics.TF), "/tf", 100)

    def follow(self, wanted: bool) -> None:
        color = self.values[Settings].color_registered and self.outputs and _COLORED.intersection(self.outputs.heard())
        self._camera.follow(self.values[NodeSettings], self.values[DepthSettings], wanted, bool(color))
        self._locator.follow(self.values[DepthSettings], wanted, other_frames=bool(self._body.parts))
        self._body.follow(self.values[RobotSettings].mask_topic, wanted)
        self._requests.settle()

    def is_needed(self) -> bool:
        return super().is_needed() or self.values[RobotSettings].mapping or bool(self._requests)

    def is_ready(self, message: Any) -> bool:
        identity = self._camera.identity(message)
        return (
            self._camera.is_calibrated(message) and self._locator.is_ready(*identity) and self._body.is_ready(*identity)
        )

    def patience(self) -> float:
        return self.values[DepthSettings].transform_wait

    def time_jumped_back(self) -> None:
        self._locator.forget()
        self._memory.forget_tracks()

    def _bodies(self, answer: Answer) -> list[Body]:
        with self.lock:
            return self._memory.bodies(answer)

    def _report(self, scene: Scene, up_from: str) -> None:
        self.health.facts |= {"up_from": up_from, "up_confidence": f"{scene.up_confidence:.2f}", **self._memory.facts()}
        if not len(scene.heights):
            self.health.report("the depth image has no readings in range; is the camera covered, or depth_scale wrong?")
        elif scene.up_confidence < 0.5:
            self.health.report("the view does not show which way is up, so it is a guess; set fixed_frame or imu_topic")
        elif not scene.floor_seen:
            self.health.report("no floor is in view, so its place, and every height above it, is a guess")


def _table(memory: Memory) -> dict[str, Output[Answer]]:
    """What a robot acts on goes out first."""
    return dict(sorted((scene_outputs(draw_overlay) | memory.outputs()).items(), key=lambda item: item[1].period))


def _warm(detector: Detector) -> None:
    """Compiles every path that a camera or a parameter can lead to, so that no real frame waits for it."""
    sample, memory = sample_frame(), Memory(print)
    depth = sample.depth()
    scene = detector.detect(depth, sample.camera)
    distorted = replace(sample.camera, distortion=(0.01, 0, 0, 0))
    detector.detect(depth / np.float32(1000), distorted, up=scene.up, mask=depth == 0)
    frame = DepthFrame(0, "camera", depth, sample.camera).placed("room", scene.grid_from_camera)
    memory.configure(RobotSettings(track=True, mapping=True), NavigationSettings(), "room")
    for _ in range(2):  # the second meets what the first left
        answer = Answer(memory.update(scene, frame), frame)
        memory.bodies(answer)
    for name, output in _table(memory).items():
        if name != "overlay":  # it compiles nothing, and its font takes 25 MB
            output.fields(answer)
    warm_rvl()


def main() -> None:
    SurfaceNode.run()


if __name__ == "__main__":
    main()
