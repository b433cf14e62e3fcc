"""Plays a frame folder on a Kinect's topics, for trying the node without hardware."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from support_surfaces.core.errors import InputError
from support_surfaces.core.settings import Checked, setting
from support_surfaces.formats.datasets import read_shots
from support_surfaces.formats.messages.kinect import Shot, kinect_messages, mount_fields
from support_surfaces.formats.messages.topics import TF
from support_surfaces.ros.camera_node import DEMO
from support_surfaces.ros.parameters import declare
from support_surfaces.ros.running import running
from support_surfaces.ros.types import build, optional_type, ros_type

_MOST_FRAMES = 100  # they are held in memory, so that playing costs next to nothing


@dataclass(frozen=True)
class CameraSettings(Checked):
    source: str = setting("", "A frame folder, NYUv2's .mat file or a TUM RGB-D folder. Empty for the shipped frames.")
    rate: float = setting(10.0, "Images a second.", unit="Hz", low=0.1, high=200.0)
    hold: float = setting(3.0, "How long a frame without a pose is repeated.", unit="s", low=0.0, high=3600.0)


class DemoCamera(Node):
    """Stills go round. Frames with poses go forth and back, so that the camera never jumps, and come with TF."""

    def __init__(self, **options: Any) -> None:
        super().__init__("demo_camera", **options)
        settings = declare(self, [CameraSettings])[CameraSettings]
        self._outlets: dict[str, Any] = {}
        shots = list(islice(read_shots(settings.source or DEMO), _MOST_FRAMES))
        if not shots:
            raise InputError(f"{settings.source}: no frames")
        frames = [self._messages(shot) for shot in shots]
        if any(shot.pose is not None for shot in shots):
            self._frames, self._repeats = frames + frames[-2:0:-1], 1
        else:
            self._frames, self._repeats = frames, max(round(settings.hold * settings.rate), 1)
        if "tf" in self._outlets:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_publisher(ros_type(TF), "/tf_static", latched).publish(build(TF, mount_fields(0)))
        self.sent = 0
        self.create_timer(1 / settings.rate, self._send)

    def _messages(self, shot: Shot) -> list[tuple[Any, Any]]:
        messages = []
        for topic, kind, fields in kinect_messages(shot if optional_type(TF) else shot._replace(pose=None)):
            if topic not in self._outlets:
                name, depth = ("/tf", 100) if kind == TF else (topic, 1)
                self._outlets[topic] = self.create_publisher(ros_type(kind), name, depth)
            messages.append((self._outlets[topic], build(kind, fields)))
        return messages

    def _send(self) -> None:
        stamp = self.get_clock().now().to_msg()
        for publisher, message in self._frames[self.sent // self._repeats % len(self._frames)]:
            getattr(message, "transforms", [message])[0].header.stamp = stamp
            publisher.publish(message)
        self.sent += 1


def main() -> None:
    with running() as spinner:
        spinner.spin(DemoCamera())


if __name__ == "__main__":
    main()
