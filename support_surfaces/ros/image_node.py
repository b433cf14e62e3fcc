"""The node that labels what a colour camera shows and what it hides."""

from collections import deque
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from support_surfaces.core.errors import InputError, blame
from support_surfaces.draw.labels import overlay, palette
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.camera_info import camera_from_info
from support_surfaces.formats.messages.frames import frame_name
from support_surfaces.formats.messages.geometry import header_fields, stamp_of
from support_surfaces.formats.messages.images import decode_color
from support_surfaces.formats.messages.labels import DETECTIONS, Labeled, boxes_of, label_outputs
from support_surfaces.formats.messages.outputs import Output
from support_surfaces.image.labeler import Labeler
from support_surfaces.image.settings import LabelSettings
from support_surfaces.room.camera import Camera
from support_surfaces.ros.camera_node import CameraNode, sample_frame
from support_surfaces.ros.inputs import Input
from support_surfaces.ros.mailbox import Arrival
from support_surfaces.ros.outputs import Outputs
from support_surfaces.ros.parameters import Values
from support_surfaces.ros.settings import GROUPS, NodeSettings, PhotoSettings
from support_surfaces.ros.types import optional_type

_FOCAL_LENGTH = 0.866  # in image widths, where there is no CameraInfo: 60 degrees


class ImageNode(CameraNode):
    def __init__(self) -> None:
        super().__init__("support_labels", GROUPS["image_node"], topics.IMAGE_TYPES, topics.color_topics)
        self._labeler: Labeler | None = None
        self._infos: deque[Any] = deque([None], maxlen=1)
        self._detections: deque[Any] = deque(maxlen=64)
        self._info_input = Input(self, [topics.INFO], self._infos.append, latched=True)
        self._boxes_input = Input(self, [DETECTIONS], self._detections.append, depth=5)

    def table(self) -> dict[str, Output[Labeled]]:
        return label_outputs(overlay, palette)

    def prepare(self, values: Values, changed: set[str]) -> None:
        if values[PhotoSettings].boxes_topic and not optional_type(DETECTIONS):
            raise InputError("boxes_topic needs vision_msgs; install ros-$ROS_DISTRO-vision-msgs")
        if changed & {"model", *asdict(values[LabelSettings])}:
            model = values[NodeSettings].model or "outdoor"
            labeler = Labeler(
                self._labeler.model if self._labeler and "model" not in changed else model,
                **asdict(values[LabelSettings]),
            )
            if (rgb := sample_frame().color()) is not None:
                labeler.label(rgb)
            self._labeler = labeler

    def follow(self, wanted: bool) -> None:
        settings = self.values[NodeSettings]
        self.images.follow(settings.color_topic if wanted else "", settings.reliability)
        self._info_input.follow(self.images.topic and topics.info_topic(self.images.topic), settings.reliability)
        self._boxes_input.follow(self.values[PhotoSettings].boxes_topic if wanted else "")

    def is_ready(self, message: Any) -> bool:
        return not self.values[PhotoSettings].boxes_topic or self._detections_of(message) is not None

    def patience(self) -> float:
        return self.values[PhotoSettings].boxes_wait

    def answer(self, arrival: Arrival, stamp: int, outputs: Outputs) -> None:
        assert self._labeler
        message = arrival.message
        with blame(self.images.topic):
            rgb = decode_color(message)
        boxes = None
        if topic := self.values[PhotoSettings].boxes_topic:
            if detections := self._detections_of(message):
                with blame(topic):
                    boxes = boxes_of(detections)
            else:
                self.health.report(f"no boxes on {topic} carry the image's stamp; using the model's own detector")
        header = header_fields(stamp, frame_name(message, self._infos[0]))
        outputs.publish(Labeled(header, rgb, self._camera(*rgb.shape[1::-1]), self._labeler.label(rgb, boxes)), header)

    def _detections_of(self, message: Any) -> Any:
        return next((one for one in reversed(self._detections.copy()) if stamp_of(one) == stamp_of(message)), None)

    def _camera(self, width: int, height: int) -> Camera:
        """It only places the polygons' markers, so an uncalibrated webcam will do."""
        if info := self._infos[0]:
            with suppress(InputError):
                return camera_from_info(info, width, height)
        focal = _FOCAL_LENGTH * max(width, height)
        return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)


def main() -> None:
    ImageNode.run()


if __name__ == "__main__":
    main()
