"""Plays a frame folder on a Kinect's topics, for trying the node without hardware."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from rclpy.node import Node

from support_surfaces.core.settings import Checked, setting
from support_surfaces.formats.datasets import read_shots
from support_surfaces.formats.messages.kinect import kinect_messages
from support_surfaces.ros.camera_node import DEMO
from support_surfaces.ros.parameters import declare
from support_surfaces.ros.running import running
from support_surfaces.ros.types import build, ros_type

_MOST_FRAMES = 100  # they are held in memory, so that playing costs next to nothing


@dataclass(frozen=True)
class CameraSettings(Checked):
    source: str = setting("", "A frame folder, NYUv2's .mat file or a TUM RGB-D folder. Empty for the shipped frames.")
    rate: float = setting(10.0, "Images a second.", unit="Hz", low=0.1, high=200.0)
    hold: float = setting(3.0, "How long each frame is repeated.", unit="s", low=0.0, high=3600.0)


class DemoCamera(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("demo_camera", **options)
        settings = declare(self, [CameraSettings])[CameraSettings]
        shots = islice(read_shots(settings.source or DEMO), _MOST_FRAMES)
        self._frames, publishers = [], {}
        for shot in shots:
            messages = []
            for topic, kind, fields in kinect_messages(shot._replace(pose=None)):
                if topic not in publishers:
                    publishers[topic] = self.create_publisher(ros_type(kind), topic, 1)
                messages.append((publishers[topic], build(kind, fields)))
            self._frames.append(messages)
        self._repeats = max(round(settings.hold * settings.rate), 1)
        self.sent = 0
        self.create_timer(1 / settings.rate, self._send)

    def _send(self) -> None:
        stamp = self.get_clock().now().to_msg()
        for publisher, message in self._frames[self.sent // self._repeats % len(self._frames)]:
            message.header.stamp = stamp
            publisher.publish(message)
        self.sent += 1


def main() -> None:
    with running() as spinner:
        spinner.spin(DemoCamera())


if __name__ == "__main__":
    main()
