"""One depth frame put together from its messages, and placed in a coordinate frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.camera_info import camera_from_info
from support_surfaces.formats.messages.clouds import depth_from_cloud
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, frame_of, stamp_of
from support_surfaces.formats.messages.images import decode_depth
from support_surfaces.room.camera import Camera

MAX_PAIRING_GAP = SECOND // 10
FOOTPRINT_FRAME = "base_footprint"  # REP 120: on the floor, under the robot
UNNAMED_FRAME = "camera_optical_frame"


@dataclass(frozen=True)
class DepthFrame:
    """`camera` in a transform's name is the optical frame; `header` is the frame that the image is stamped with."""

    stamp: int
    header_frame: str
    depth: Array
    camera: Camera
    color: Array | None = None
    header_from_camera: Array = field(default_factory=lambda: np.eye(4))
    up: Array | None = None  # in the optical frame, where TF or an IMU tells it
    fixed_frame: str = ""
    pose: Array | None = None  # fixed frame from camera
    floor: float | None = None  # the fixed frame's z under the robot's wheels, where TF tells it

    @property
    def frame_id(self) -> str:
        """The frame in which answers are given."""
        return self.fixed_frame or self.header_frame

    @property
    def frame_from_camera(self) -> Array:
        return self.header_from_camera if self.pose is None else self.pose

    @property
    def camera_height(self) -> float | None:
        """Above the robot's wheels."""
        return None if self.floor is None or self.pose is None else float(self.pose[2, 3] - self.floor)

    def with_up(self, up_in_header: Array) -> "DepthFrame":
        return replace(self, up=self.header_from_camera[:3, :3].T @ up_in_header)

    def placed(self, fixed_frame: str, fixed_from_header: Array, floor: float | None = None) -> "DepthFrame":
        pose = fixed_from_header @ self.header_from_camera
        return replace(self, fixed_frame=fixed_frame, pose=pose, up=pose[2, :3].copy(), floor=floor)


def decode_frame(message: Any, info: Any, camera: Camera | None = None, rectified: bool = False) -> DepthFrame:
    """From an Image, CompressedImage or PointCloud2. `camera` overrules `info`; a cloud needs neither."""
    stamp, frame_id = stamp_of(message), frame_name(message, info)
    if hasattr(message, "point_step"):
        depth, camera, body = depth_from_cloud(message)
        return DepthFrame(stamp, frame_id, depth, camera, header_from_camera=BODY_FROM_OPTICAL if body else np.eye(4))
    depth = decode_depth(message)
    height, width = depth.shape
    if camera:
        return DepthFrame(stamp, frame_id, depth, camera.resized(width, height))
    if info is None:
        raise InputError("there is no CameraInfo for the depth image")
    return DepthFrame(stamp, frame_id, depth, camera_from_info(info, width, height, rectified))


def frame_name(message: Any, info: Any) -> str:
    return frame_of(message) or (frame_of(info) if info else "") or UNNAMED_FRAME


def nearest(stamped: Iterable[tuple[int, Any]], stamp: int) -> Any:
    """The message taken at about this time, the later of equals, or None."""
    at, message = min(reversed(list(stamped)), key=lambda pair: abs(pair[0] - stamp), default=(stamp, None))
    return message if abs(at - stamp) <= MAX_PAIRING_GAP else None


class FrameAxes:
    """Simulators often stamp images with the camera's body frame, though their pixels follow optical axes.

    Read as optical, such a frame has the camera staring at the ceiling. That is judged once, at first sight.
    """

    def __init__(self, axes: str = "auto") -> None:
        self._axes = axes
        self._judged = ("", False)

    def is_body(self, frame_id: str, up_in_frame: Array | None) -> bool:
        if self._axes != "auto" or "optical" in frame_id:
            return self._axes == "body"
        if self._judged[0] != frame_id and up_in_frame is not None:
            self._judged = (frame_id, bool(up_in_frame[2] > max(abs(up_in_frame[1]), 0.3)))
        return self._judged == (frame_id, True)

    def corrected(self, frame: DepthFrame, up_in_frame: Array | None) -> DepthFrame:
        body = self.is_body(frame.frame_id, up_in_frame)
        return replace(frame, header_from_camera=BODY_FROM_OPTICAL) if body else frame
