"""The entry points. Imports take a second, in which a missing ROS or a Ctrl-C should not end in a traceback."""

import sys
from contextlib import suppress
from functools import partial
from importlib import import_module, util


def _run(name: str) -> None:
    if util.find_spec("rclpy") is None:
        sys.exit('error: no rclpy; source your ROS 2 distribution, or in the checkout run: pip install ".[ros]"')
    with suppress(KeyboardInterrupt):
        import_module(f"support_surfaces.ros.{name}").main()


surface_node = partial(_run, "surface_node")
image_node = partial(_run, "image_node")
demo_camera = partial(_run, "demo_camera")
doctor = partial(_run, "doctor")
