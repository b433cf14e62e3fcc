"""The node that finds support surfaces in a depth camera's stream."""

from dataclasses import asdict, replace
from typing import Any

from support_surfaces.draw.overlay import draw_overlay
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.rvl import warm_rvl
from support_surfaces.formats.messages.scene import Answer, floor_transform, scene_outputs
from support_surfaces.room.detector import Detector
from support_surfaces.room.settings import Settings
from support_surfaces.ros.camera_node import CameraNode, sample_frame
from support_surfaces.ros.depth_camera import DepthCamera, read_calibration
from support_surfaces.ros.locator import Locator, check_tf2
from support_surfaces.ros.outputs import Outputs
from support_surfaces.ros.parameters import Values
from support_surfaces.ros.settings import GROUPS, DepthSettings, NodeSettings
from support_surfaces.ros.types import build, ros_type

_OUTPUTS = scene_outputs(draw_overlay)
_COLORED = {"overlay", "points"}


class SurfaceNode(CameraNode):
    def __init__(self) -> None:
        super().__init__("support_surfaces", GROUPS["surface_node"], _OUTPUTS, topics.DEPTH_TYPES, topics.depth_topics)
        self._camera = DepthCamera(self, self.images, self.health.report)
        self._locator = Locator(self, self.health.report)
        self._detector: Detector | None = None
        self._tf: Any = None

    def prepare(self, values: Values, changed: set[str]) -> None:
        check_tf2(values[DepthSettings])
        detector, calibration = self._detector, self._camera.calibration
        if "camera_file" in changed:
            calibration = read_calibration(values[DepthSettings])
        if changed & {"model", *asdict(values[Settings])}:
            model = detector.model if detector and "model" not in changed else values[NodeSettings].model or None
            detector = Detector(model, **asdict(values[Settings]))
            _warm(Detector(detector.model, complete=detector.settings.complete))
        self._detector, self._camera.calibration = detector, calibration
        if values[DepthSettings].floor_frame and not self._tf:
            self._tf = self.create_publisher(ros_type(topics.TF), "/tf", 100)

    def follow(self, wanted: bool) -> None:
        color = self.values[Settings].color_registered and self.outputs and _COLORED.intersection(self.outputs.heard())
        self._camera.follow(self.values[NodeSettings], self.values[DepthSettings], wanted, bool(color))
        self._locator.follow(self.values[DepthSettings], wanted)

    def is_ready(self, message: Any) -> bool:
        return self._camera.is_calibrated(message) and self._locator.is_ready(*self._camera.identity(message))

    def patience(self) -> float:
        return self.values[DepthSettings].transform_wait

    def time_jumped_back(self) -> None:
        self._locator.forget()

    def answer(self, message: Any, stamp: int, outputs: Outputs) -> None:
        assert self._detector
        frame, up_from = self._locator.locate(self._camera.frame(message))
        scene = self._detector.detect(frame.depth, frame.camera, up=frame.up)
        answer = Answer(scene, replace(frame, stamp=stamp))
        if floor_frame := self.values[DepthSettings].floor_frame:
            self._tf.publish(build(topics.TF, floor_transform(answer, floor_frame)))
        outputs.publish(answer, answer.header)

        self.health.facts |= {"up_from": up_from, "up_confidence": f"{scene.up_confidence:.2f}"}
        if not len(scene.heights):
            self.health.report("the depth image has no readings in range; is the camera covered, or depth_scale wrong?")
        elif scene.up_confidence < 0.5:
            self.health.report("the view does not show which way is up, so it is a guess; set fixed_frame or imu_topic")
        elif not scene.floor_seen:
            self.health.report("no floor is in view, so heights above it are guesses; the grids' poses are still true")


def _warm(detector: Detector) -> None:
    """Compiles every path that a camera can lead to, so that no real frame waits for it."""
    sample = sample_frame()
    depth = sample.depth()
    scene = detector.detect(depth, sample.camera)
    detector.detect(depth.astype("float32") / 1000, replace(sample.camera, distortion=(0.01, 0, 0, 0)), up=scene.up)
    for output in _OUTPUTS.values():
        output.fields(Answer(scene, DepthFrame(0, "", depth, sample.camera)))
    warm_rvl()


def main() -> None:
    SurfaceNode.run()


if __name__ == "__main__":
    main()
