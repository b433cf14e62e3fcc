"""Where the camera is and which way is up, from tf2 and from an IMU."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from rclpy.time import Time

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.frames import DepthFrame, FrameAxes
from support_surfaces.formats.messages.geometry import frame_of, numbers_of, rigid, stamp_of
from support_surfaces.formats.messages.imu import IMU, up_from_imu
from support_surfaces.ros.inputs import Input
from support_surfaces.ros.settings import DepthSettings

try:
    import tf2_ros
except ImportError:  # rclpy from PyPI comes without it
    tf2_ros = None


def require_tf2(purpose: str) -> None:
    if tf2_ros is None:
        raise InputError(f"{purpose} needs tf2_ros, which comes with a ROS 2 distribution")


def check_tf2(settings: DepthSettings) -> None:
    for name in ("fixed_frame", "floor_frame"):
        if getattr(settings, name):
            require_tf2(name)


class Locator:
    def __init__(self, node: Any, report: Callable[[str], None]) -> None:
        self._node, self._report = node, report
        self._buffer: Any = tf2_ros.Buffer() if tf2_ros else None
        self._listener: Any = None
        self._readings: deque[Any] = deque(maxlen=1000)
        self._imu = Input(node, [IMU], self._readings.append, depth=20)
        self._settings, self._axes = DepthSettings(), FrameAxes()

    def configure(self, settings: DepthSettings) -> None:
        """The very next frame obeys them, even before `follow` has subscribed to what they need."""
        if settings.frame_axes != self._settings.frame_axes:
            self._axes = FrameAxes(settings.frame_axes)
        self._settings = settings

    def follow(self, settings: DepthSettings, wanted: bool, other_frames: bool = False) -> None:
        """Listening to /tf in Python is costly, so it is done only for a purpose."""
        self.configure(settings)
        self._imu.follow(settings.imu_topic if wanted else "")
        listen = wanted and tf2_ros and (settings.fixed_frame or settings.imu_topic or other_frames)
        if listen and not self._listener:
            self._listener = tf2_ros.TransformListener(self._buffer, self._node)
        elif not listen:
            self._stop_listening()

    def forget(self) -> None:
        """tf2 ignores transforms much older than its newest. Listening anew brings back the static ones."""
        self._readings.clear()
        self._stop_listening()
        if self._buffer:
            self._buffer.clear()

    def is_ready(self, frame_id: str, stamp: int) -> bool:
        fixed = self._settings.fixed_frame.lstrip("/")
        return not fixed or self.can_transform(fixed, frame_id, stamp)

    def can_transform(self, target: str, source: str, stamp: int) -> bool:
        return target == source or bool(self._buffer.can_transform_core(target, source, _time(stamp))[0])

    def lookup(self, target: str, source: str, stamp: int) -> Array:
        """Target from source. A stamp of zero means the latest."""
        if target == source:
            return np.eye(4)
        require_tf2(f"the transform from {source} to {target}")
        try:
            return rigid(*numbers_of(self._buffer.lookup_transform_core(target, source, _time(stamp)).transform))
        except tf2_ros.ExtrapolationException as error:
            raise InputError(
                f"the transform from {source} to {target} is not known at the image's time: it lags by more than "
                "transform_wait, or the clocks differ (use_sim_time?)"
            ) from error
        except tf2_ros.TransformException as error:
            raise InputError(
                f"TF does not link {source} to {target} (a later part of a split bag has no /tf_static)"
            ) from error

    def locate(self, frame: DepthFrame) -> tuple[DepthFrame, str]:
        """The frame in the fixed frame, or else with the IMU's up, or else as it is; and which of them it was."""
        if fixed := self._settings.fixed_frame.lstrip("/"):
            try:
                pose = self.lookup(fixed, frame.frame_id, frame.stamp)
                return self._corrected(frame, pose[2, :3]).placed(fixed, pose, self._floor(fixed, frame.stamp)), "tf"
            except InputError as error:
                self._report(f"{error}; publishing in the camera's frame")
        if self._settings.imu_topic:
            try:
                up = self._imu_up(frame)
                return self._corrected(frame, up).with_up(up), "imu"
            except InputError as error:
                self._report(f"{error}; taking up from the depth image")
        return self._corrected(frame, None), "depth"

    def _floor(self, fixed: str, stamp: int) -> float | None:
        """From the top of a stair, the camera alone may take a lower tread for the floor."""
        footprint = self._settings.footprint_frame.lstrip("/")
        known = footprint and self.can_transform(fixed, footprint, stamp)
        return float(self.lookup(fixed, footprint, stamp)[2, 3]) if known else None

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.unregister()
        self._listener = None

    def _corrected(self, frame: DepthFrame, up: Array | None) -> DepthFrame:
        if self._axes.is_body(frame.frame_id, up) and self._settings.frame_axes == "auto":
            self._report(f"{frame.frame_id} seems to be a body frame, and is read as one; set frame_axes to be sure")
        return self._axes.corrected(frame, up)

    def _imu_up(self, frame: DepthFrame) -> Array:
        readings = self._readings.copy()
        if not readings:
            raise InputError(f"no IMU readings: {self._imu.silence()}")
        up = up_from_imu(readings, frame.stamp if frame.stamp > 0 else stamp_of(readings[-1]))
        imu_frame = frame_of(readings[-1])
        with suppress(InputError):
            return self.lookup(frame.frame_id, imu_frame, frame.stamp)[:3, :3] @ up
        return self.lookup(frame.frame_id, imu_frame, 0)[:3, :3] @ up  # a neck's transform lags the image


def _time(stamp: int) -> Any:
    return Time(nanoseconds=max(stamp, 0))
