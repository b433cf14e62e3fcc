"""Listens to the camera as the node would, and says what is wrong and how to fix it."""

import argparse
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.utilities import remove_ros_args

from support_surfaces.core.errors import InputError
from support_surfaces.formats.folder import write_pose
from support_surfaces.formats.images import write_image
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.images import encoding_of
from support_surfaces.room.settings import Settings
from support_surfaces.ros.depth_camera import DepthCamera, read_calibration
from support_surfaces.ros.inputs import Input, is_chosen, published_topics
from support_surfaces.ros.locator import Locator, check_tf2
from support_surfaces.ros.parameters import declare
from support_surfaces.ros.running import running
from support_surfaces.ros.settings import GROUPS, DepthSettings, NodeSettings

_PLAUSIBLE_MEDIAN = (0.15, 9.0)  # metres, indoors
_MAX_SKEW = 0.5
_DISCOVERY = 5.0  # more seconds to wait for a first frame, as DDS may take several to discover a publisher


class Doctor(Node):
    """It takes the node's parameters, so the same preset or parameter file can be checked."""

    def __init__(self) -> None:
        super().__init__("support_surfaces_doctor")
        self._values = declare(self, GROUPS["surface_node"])
        self._values = self._values.changed(self._automatic())
        self._notes: dict[str, None] = {}
        self._recent: deque[Any] = deque(maxlen=64)
        self._stamps: list[tuple[int, int]] = []  # of each image, with our clock as it arrived
        self._depth = Input(self, topics.DEPTH_TYPES, self._receive, topics.depth_topics)
        self._camera = DepthCamera(self, self._depth, self._notes.setdefault)
        self._camera.calibration = read_calibration(self._values[DepthSettings])
        self._locator = Locator(self, self._notes.setdefault)
        check_tf2(self._values[DepthSettings])
        self.failures = 0
        self.create_timer(0.1, self._follow, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def lacks_a_frame(self) -> bool:
        return not (self._recent and self._camera.is_calibrated(self._recent[-1]))

    def examine(self, seconds: float) -> DepthFrame | None:
        found = topics.depth_topics(published_topics(self))
        if not self._recent:
            fix = f"set depth_topic to one of: {', '.join(found)}" if set(found) - {self._depth.topic} else ""
            self._say("topics", self._depth.silence(), fix or "start the driver with depth on; check ROS_DOMAIN_ID")
            return None
        message = self._recent[-1]
        kind = "PointCloud2" if hasattr(message, "point_step") else encoding_of(message)
        self._say("topics", f"{len(self._stamps)} images of {kind} on {self._depth.topic} in {seconds:.1f} s")
        lossy = "; large images get lost this way, so prefer a reliable publisher" * (
            self._depth.reliability != "reliable"
        )
        self._say("qos", f"matched as {self._depth.reliability}{lossy}")
        self._check_clock()
        # The newest image's transform may be on its way.
        ready = (one for one in reversed(self._recent) if self._locator.is_ready(*self._camera.identity(one)))
        try:
            frame = self._camera.frame(next(ready, message))
        except InputError as error:
            self._say(
                "image", str(error), "use a raw or losslessly compressed depth topic with a calibrated CameraInfo"
            )
            return None
        degrees = np.degrees(2 * np.arctan(frame.camera.width / 2 / frame.camera.fx))
        self._say(
            "image", f"{frame.camera.width}x{frame.camera.height}, {degrees:.0f} degrees wide, in {frame.frame_id}"
        )
        self._check_units(frame)
        return self._check_up(frame)

    def _check_clock(self) -> None:
        stamps, arrivals = np.array(self._stamps).T
        skew = np.median(arrivals - stamps) / SECOND
        simulated = self.get_parameter("use_sim_time").value
        if stamps.max() <= 0:
            self._say(
                "clock", "the images have no stamps", "make the driver stamp them; until then arrival time is used"
            )
        elif len(stamps) > 1 and stamps.min() == stamps.max():
            self._say("clock", "every image has the same stamp", "restart the driver, or unpause the simulator")
        elif simulated and not arrivals.max():
            self._say("clock", "use_sim_time is on but there is no /clock", "play the bag with --clock, or turn it off")
        elif abs(skew) > _MAX_SKEW:
            replayed = self.count_publishers("/clock") and not simulated
            fix = (
                "set use_sim_time:=true"
                if replayed
                else "synchronise the clocks (chrony), or play the bag with --clock"
            )
            self._say(
                "clock", f"the stamps are {abs(skew):.1f} s {'behind' if skew > 0 else 'ahead of'} this clock", fix
            )
        else:
            self._say("clock", f"images arrive {1000 * skew:.0f} ms after their stamps")

    def _check_units(self, frame: DepthFrame) -> None:
        integer = frame.depth.dtype.kind == "u"
        readings = frame.depth[np.isfinite(frame.depth) & (frame.depth > 0)]
        if readings.size < 0.05 * frame.depth.size:
            return self._say("units", "the image has almost no readings", "uncover the camera, or move it further off")
        median = float(np.median(readings)) * (self._values[Settings].depth_scale if integer else 1)
        finding = f"{readings.size / frame.depth.size:.0%} of the pixels have depth, {median:.2f} m at the median"
        fix = (
            "set depth_scale to the driver's unit in metres" if integer else "make the driver publish floats in metres"
        )
        return self._say("units", finding, "" if _PLAUSIBLE_MEDIAN[0] < median < _PLAUSIBLE_MEDIAN[1] else fix)

    def _check_up(self, frame: DepthFrame) -> DepthFrame:
        self._notes.clear()
        frame, source = self._locator.locate(frame)
        for note in self._notes:
            self._say("tf", note, "start robot_state_publisher or the IMU, and check the frames' names and axes")
        if frame.up is not None:
            pitch = np.degrees(np.arcsin(np.clip(frame.up[2], -1, 1)))
            finding = f"by {source}, the camera looks {abs(pitch):.0f} degrees {'up' if pitch > 0 else 'down'}"
            self._say("tf", finding, "if it does not, set frame_axes:=body or correct the mount" if pitch > 45 else "")
        elif not self._notes:
            self._say("tf", "not used; with fixed_frame or imu_topic, any camera angle works")
        return frame

    def _say(self, check: str, finding: str, fix: str = "") -> None:
        self.failures += bool(fix)
        print(f"{'FAIL' if fix else 'ok':5}{check:7}{finding}" + (f"\n{'':5}fix:   {fix}" if fix else ""))

    def _follow(self) -> None:
        self._camera.follow(self._values[NodeSettings], self._values[DepthSettings], wanted=True, color=True)
        self._locator.follow(self._values[DepthSettings], wanted=True)

    def _automatic(self) -> dict[str, str]:
        """Topics that the user neither set nor remapped are looked for."""
        defaults = {"depth_topic": DepthSettings.depth_topic, "color_topic": NodeSettings.color_topic}
        return {name: "auto" for name, topic in defaults.items() if not is_chosen(self, self._values.flat[name], topic)}

    def _receive(self, message: Any) -> None:
        self._recent.append(message)
        self._stamps.append((stamp_of(message), self.get_clock().now().nanoseconds))


def save_frame(frame: DepthFrame, folder: Path) -> None:
    """As a frame folder, with the depth exactly as it came."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as parent:
        partial = Path(parent, "frame")
        frame.camera.to_yaml(partial / "camera.yaml")
        if frame.depth.dtype.kind == "f":
            (partial / "depth").mkdir()
            np.save(partial / "depth" / "0000.npy", frame.depth)
        else:
            write_image(partial / "depth" / "0000.png", frame.depth)
        if frame.color is not None:
            write_image(partial / "rgb" / "0000.png", frame.color)
        if frame.pose is not None:
            write_pose(partial / "pose" / "0000.txt", frame.pose)
        partial.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="doctor", description=__doc__, epilog="Give parameters after --ros-args.")
    parser.add_argument("--seconds", type=float, default=3.0, help="how long to listen (default 3)")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep one frame, as a new frame folder")
    arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
    with running() as spinner:
        if arguments.save and arguments.save.exists():
            raise InputError(f"{arguments.save}: it exists already")
        doctor, start = Doctor(), time.monotonic()
        spinner.spin(
            doctor, until=lambda: time.monotonic() > start + arguments.seconds + _DISCOVERY * doctor.lacks_a_frame()
        )
        frame = doctor.examine(time.monotonic() - start)
        if frame and arguments.save:
            save_frame(frame, arguments.save)
            print(f"Saved. Replay it with: ros2 launch support_surfaces demo.launch.py source:={arguments.save}")
        sys.exit(int(doctor.failures > 0))


if __name__ == "__main__":
    main()
