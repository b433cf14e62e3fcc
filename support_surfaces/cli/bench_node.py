"""`bench --node`: the node in a process of its own, fed depth and colour at 30 Hz by another."""

import argparse
import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from support_surfaces.cli.options import given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.room.settings import Settings

_DEADLINE = 0.120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=60.0, help="with --node: how long to feed it (default 60)")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    if find_spec("rclpy") is None:
        raise InputError('--node needs rclpy; source your ROS 2 distribution, or run: pip install ".[ros]"')
    if not 1 <= arguments.seconds <= 3600:
        raise InputError(f"--seconds must be 1 to 3600, not {arguments.seconds:g}")
    # Loopback and a domain of its own, so that no robot hears the made-up camera.
    isolated = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(70 + os.getpid() % 30)}
    environment = os.environ | isolated | ({"ROS_LOCALHOST_ONLY": "1"} if os.getenv("ROS_DISTRO") == "humble" else {})
    settings = {"depth_topic": "camera/depth/image_raw", "model": arguments.model}
    settings |= given_settings(arguments, Settings)
    options = [word for name, value in settings.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
    python = [sys.executable, "-m"]
    node = subprocess.Popen([*python, "support_surfaces.ros.surface_node", "--ros-args", *options], env=environment)
    feed = [*python, "support_surfaces.ros.load", str(arguments.source or ""), str(arguments.seconds)]
    load = subprocess.Popen(feed, env=environment, stdout=subprocess.PIPE)
    try:
        while node.poll() is None:
            try:
                output, _ = load.communicate(timeout=1)
                break
            except subprocess.TimeoutExpired:
                continue
        if node.poll() is not None or load.returncode or not (result := json.loads(output)).get("latencies"):
            raise InputError("the node gave no grids; its log is above")
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[0]
    finally:
        for process in (node, load):
            process.terminate()
            process.wait()

    latencies = np.array(result["latencies"])
    print(f"in       {result['sent'] / arguments.seconds:.1f} Hz ({result['sent']} frames)")
    print(f"out      {len(latencies) / arguments.seconds:.1f} Hz ({len(latencies)} frames, ten grids each)")
    median, high = 1000 * np.percentile(latencies, [50, 95])
    share = np.mean(latencies <= _DEADLINE)
    print(f"latency  median {median:.1f} ms, 95% within {high:.1f} ms, {share:.1%} within {1000 * _DEADLINE:g} ms")
    print(f"in node  {result['diagnostics'].get('processing_ms', '?')} ms from image received to grids published")
    print(f"memory   {int(peak) / 1024:.0f} MB at its peak")
    return 0
