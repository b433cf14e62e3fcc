"""`bench --node`: the node in a process of its own, fed depth and colour at 30 Hz by another."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from support_surfaces.cli.detecting import DEMO, DetectorChoice
from support_surfaces.cli.options import given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.room.settings import Settings

_MOST_FRAMES = 100  # as many as the feeding process plays


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=60.0, help="with --node: how long to feed it (default 60)")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from support_surfaces.formats.folder import find_frames
    from support_surfaces.formats.messages.kinect import DEPTH_TOPIC, WORLD_FRAME

    if find_spec("rclpy") is None:
        raise InputError('--node needs rclpy; source your ROS 2 distribution, or run: pip install ".[ros]"')
    if not 1 <= arguments.seconds <= 3600:
        raise InputError(f"--seconds must be 1 to 3600, not {arguments.seconds:g}")
    frames = find_frames(arguments.source or DEMO)[:_MOST_FRAMES]
    parameters = {"depth_topic": DEPTH_TOPIC, "model": arguments.model} | given_settings(arguments, Settings)
    if arguments.robot:
        if not all(frame.pose_path for frame in frames):
            raise InputError("--node --robot builds a map, and so needs a frame folder with poses")
        parameters |= {"fixed_frame": WORLD_FRAME, "track": True, "mapping": True}
    alone = np.median(_detect_times(DetectorChoice.of(arguments).load(), frames, arguments.robot))
    feed = [str(arguments.source or ""), str(arguments.seconds), *["places"] * arguments.robot]
    result, peak = _feed_node(parameters, feed)

    latencies = 1000 * np.array(result["latencies"])
    inside = np.median([float(one["processing_ms"]) for one in result["diagnostics"] if "processing_ms" in one])
    heard = "ten grids" + ", and places, with tracking and the map on" * arguments.robot
    print(f"in       {result['sent'] / arguments.seconds:.1f} Hz ({result['sent']} frames)")
    print(f"out      {len(latencies) / arguments.seconds:.1f} Hz ({len(latencies)} frames of {heard})")
    print(f"latency  median {np.median(latencies):.1f} ms, 95% within {np.percentile(latencies, 95):.1f} ms")
    print(f"in node  median {inside:.1f} ms from image received to all published; detect alone takes {alone:.1f} ms")
    print(f"memory   {peak:.0f} MB at its peak")
    return 0


def _detect_times(detector: Any, frames: list[Any], posed: bool) -> list[float]:
    """Milliseconds, in this process and back to back, as plain `bench` times it."""
    inputs = [(frame.depth(), frame.camera, frame.pose()[2, :3] if posed else None) for frame in frames]
    times = []
    for depth, camera, up in inputs * (_MOST_FRAMES // len(inputs)):
        start = time.perf_counter()
        detector.detect(depth, camera, up=up)
        times.append(1000 * (time.perf_counter() - start))
    return times


def _feed_node(parameters: dict[str, Any], feed: list[str]) -> tuple[dict[str, Any], float]:
    """What the feeding process measured, and the node's peak memory in MB."""
    # Loopback and a domain of its own, so that no robot hears the made-up camera.
    isolated = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(70 + os.getpid() % 30)}
    environment = os.environ | isolated | ({"ROS_LOCALHOST_ONLY": "1"} if os.getenv("ROS_DISTRO") == "humble" else {})
    options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
    python = [sys.executable, "-m"]
    node = subprocess.Popen([*python, "support_surfaces.ros.surface_node", "--ros-args", *options], env=environment)
    load = subprocess.Popen([*python, "support_surfaces.ros.load", *feed], env=environment, stdout=subprocess.PIPE)
    try:
        while node.poll() is None:
            try:
                output, _ = load.communicate(timeout=1)
                break
            except subprocess.TimeoutExpired:
                continue
        if node.poll() is not None or load.returncode or not (result := json.loads(output)).get("latencies"):
            raise InputError("the node gave no grids; its log is above")
        return result, int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[0]) / 1024
    finally:
        for process in (node, load):
            process.terminate()
            process.wait()
