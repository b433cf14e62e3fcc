"""The other half of `bench --node`: feeds a running node at 30 Hz, hears its outputs, and prints the times as JSON."""

import json
import sys
import time
from typing import Any

from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message

from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.outputs import GRID, POSES
from support_surfaces.formats.messages.scene import LAYER_TOPICS
from support_surfaces.ros.demo_camera import DemoCamera
from support_surfaces.ros.running import running
from support_surfaces.ros.types import ros_type

_RATE = 30.0
_LONGEST_START = 300.0
_GRIDS = dict.fromkeys(("floor", "raised", *(f"layer_{index}" for index in range(LAYER_TOPICS))), GRID)


def measure(source: str, seconds: float, places: bool) -> dict[str, Any]:
    """Latency runs from the image's stamp, taken before it is published, until its last output has arrived here."""
    latencies: list[float] = []
    reports: list[dict[str, str]] = []
    with running() as spinner:
        settings = {"source": source, "rate": _RATE, "hold": 0.0}
        camera = DemoCamera(parameter_overrides=[Parameter(name, value=value) for name, value in settings.items()])
        *others, (last, last_kind) = (_GRIDS | ({"places": POSES} if places else {})).items()

        def arrived(data: bytes) -> None:
            stamp = stamp_of(deserialize_message(data, ros_type(last_kind)))
            latencies.append((camera.get_clock().now().nanoseconds - stamp) / SECOND)

        for name, kind in others:
            camera.create_subscription(ros_type(kind), f"support_surfaces/{name}", lambda _: None, 10, raw=True)
        camera.create_subscription(ros_type(last_kind), f"support_surfaces/{last}", arrived, 10, raw=True)
        camera.create_subscription(
            ros_type("diagnostic_msgs/msg/DiagnosticArray"),
            "/diagnostics",
            lambda report: reports.append({pair.key: pair.value for pair in report.status[0].values}),
            1,
        )
        give_up = time.monotonic() + _LONGEST_START
        spinner.spin(camera, until=lambda: len(latencies) > _RATE or time.monotonic() > give_up)
        latencies.clear()
        reports.clear()
        sent, end = camera.sent, time.monotonic() + seconds
        spinner.spin(camera, until=lambda: time.monotonic() > end)
        return {"sent": camera.sent - sent, "latencies": latencies, "diagnostics": reports}
    return {}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], float(sys.argv[2]), "places" in sys.argv[3:])))
