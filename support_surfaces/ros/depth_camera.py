"""A depth camera's CameraInfo and colour, joined to its depth images."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from support_surfaces.core.errors import InputError, blame
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.frames import DepthFrame, decode_frame, frame_name, nearest
from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.images import decode_color
from support_surfaces.room.camera import Camera
from support_surfaces.ros.inputs import Input, is_chosen, published_topics
from support_surfaces.ros.settings import DepthSettings, NodeSettings

_SAME_TIME = SECOND // 60


def read_calibration(settings: DepthSettings) -> Camera | None:
    return Camera.from_yaml(settings.camera_file) if settings.camera_file else None


class Companions:
    """The last few images of a topic that goes with depth."""

    def __init__(
        self, node: Any, find: Callable[[topics.Topics], list[str]] = lambda _: [], latched: bool = False
    ) -> None:
        self._images: deque[tuple[int, Any]] = deque(maxlen=16)
        self.input = Input(
            node, topics.IMAGE_TYPES, lambda one: self._images.append((stamp_of(one), one)), find, latched
        )

    def follow(self, name: str, reliability: str) -> None:
        self.input.follow(name, reliability)
        if not name:
            self._images.clear()

    def has_reached(self, stamp: int) -> bool:
        """Whether there is no point in waiting for a closer image."""
        images = self._images.copy()
        return bool(images) and not 0 < images[-1][0] < stamp - _SAME_TIME

    def at(self, stamp: int) -> Any:
        """Where either side has no stamps, the newest image."""
        images = self._images.copy()
        return images[-1][1] if images and (stamp <= 0 or images[-1][0] <= 0) else nearest(images, stamp)


class DepthCamera:
    def __init__(self, node: Any, depth: Input, report: Callable[[str], None]) -> None:
        self._node, self._depth, self._report = node, depth, report
        self.calibration: Camera | None = None  # overrules CameraInfo
        self.info: Any = None
        self.infos = Input(node, [topics.INFO], self._keep_info, latched=True)
        self.colors = Companions(node, lambda found: topics.color_topics(found, depth.topic))
        self._source, self._size = "", (0, 0)

    def follow(self, node: NodeSettings, settings: DepthSettings, wanted: bool, color: bool) -> None:
        self._depth.follow(settings.depth_topic if wanted else "", node.reliability)
        if self._depth.topic and self._depth.topic != self._source:
            self._source, self.info = self._depth.topic, None
        needed = self._depth.topic and not self.calibration
        self.infos.follow(self._info_topic(settings.info_topic) if needed else "", node.reliability)
        self.colors.follow(node.color_topic if wanted and color else "", node.reliability)

    def is_calibrated(self, message: Any) -> bool:
        return bool(self.calibration or self.info or hasattr(message, "point_step"))

    def identity(self, message: Any) -> tuple[str, int]:
        """The frame and the stamp that TF is asked about."""
        return frame_name(message, self.info), stamp_of(message)

    def frame(self, message: Any) -> DepthFrame:
        if not self.is_calibrated(message):
            raise InputError(f"no CameraInfo: {self.infos.silence()}; set info_topic or camera_file")
        with blame(self._source):
            frame = decode_frame(message, self.info, self.calibration, topics.is_rectified(self._source))
        size = frame.camera.width, frame.camera.height
        if self._size not in (size, (0, 0)):
            self._report(f"the resolution changed to {size[0]}x{size[1]}")
        self._size = size
        if color := self.colors.at(frame.stamp):
            try:
                return replace(frame, color=decode_color(color))
            except InputError as error:
                self._report(f"{self.colors.input.topic}: {error}; going on without colour")
        return frame

    def _info_topic(self, named: str) -> str:
        """The default name is no choice: an Azure Kinect publishes it, for another stream than the one we read."""
        if named and is_chosen(self._node, named, DepthSettings.info_topic):
            return named
        beside = topics.info_topic(self._depth.topic)
        if self._node.count_publishers(beside):
            return beside
        return topics.depth_info_topic(self._depth.topic, published_topics(self._node))

    def _keep_info(self, info: Any) -> None:
        self.info = info
