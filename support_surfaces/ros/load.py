"""The other half of `bench --node`: feeds a running node at 30 Hz, hears its grids, and prints the times as JSON."""

import json
import sys
import time
from typing import Any

from rclpy.parameter import Parameter

from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.outputs import GRID
from support_surfaces.formats.messages.scene import LAYER_TOPICS
from support_surfaces.ros.demo_camera import DemoCamera
from support_surfaces.ros.running import running
from support_surfaces.ros.types import ros_type

_RATE = 30.0
_LONGEST_START = 300.0
_GRIDS = ("floor", "raised", *(f"layer_{index}" for index in range(LAYER_TOPICS)))


def measure(source: str, seconds: float) -> dict[str, Any]:
    latencies: list[float] = []
    facts: dict[str, str] = {}
    with running() as spinner:
        settings = {"source": source, "rate": _RATE, "hold": 0.0}
        camera = DemoCamera(parameter_overrides=[Parameter(name, value=value) for name, value in settings.items()])

        def last_grid(grid: Any) -> None:
            latencies.append((camera.get_clock().now().nanoseconds - stamp_of(grid)) / SECOND)

        for name in _GRIDS:
            callback = last_grid if name == _GRIDS[-1] else lambda _: None
            camera.create_subscription(ros_type(GRID), f"support_surfaces/{name}", callback, 10)
        camera.create_subscription(
            ros_type("diagnostic_msgs/msg/DiagnosticArray"),
            "/diagnostics",
            lambda report: facts.update({pair.key: pair.value for pair in report.status[0].values}),
            1,
        )
        give_up = time.monotonic() + _LONGEST_START
        spinner.spin(camera, until=lambda: len(latencies) > _RATE or time.monotonic() > give_up)
        latencies.clear()
        sent, end = camera.sent, time.monotonic() + seconds
        spinner.spin(camera, until=lambda: time.monotonic() > end)
        return {"sent": camera.sent - sent, "latencies": latencies, "diagnostics": facts}
    return {}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], float(sys.argv[2]))))
