"""A test's side of a real ROS 2 graph, on loopback. The node under test runs in a process of its own."""

# ruff: noqa: E402

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(10 + os.getpid() % 50))
if os.getenv("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
rclpy = pytest.importorskip("rclpy", reason="rclpy is not installed; .ci/ros installs it")

from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from recordings import OPTICAL, START, room

from support_surfaces.formats.messages.camera_info import info_fields
from support_surfaces.formats.messages.geometry import SECOND, header_fields, rigid, stamp_of
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.outputs import GRID
from support_surfaces.formats.messages.topics import IMAGE, INFO
from support_surfaces.ros.types import build, ros_type

RELIABLE = QoSProfile(depth=20)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
COLD_START = 480  # with nothing compiled, on a busy machine


def wait(condition, seconds=20, meanwhile=lambda: None, pause=0.02):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        meanwhile()
        time.sleep(pause)
    return result


def cells(grid):
    return np.array(grid.data, np.int8).reshape(grid.info.height, grid.info.width)


def matrix(pose):
    p, q = pose.position, pose.orientation
    return rigid((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


class Process:
    def __init__(self, *command, **options):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(command, stdout=self._log, stderr=self._log, start_new_session=True, **options)

    @classmethod
    def module(cls, name, *arguments, **parameters):
        options = [word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value)}")]
        return cls(sys.executable, "-m", f"support_surfaces.ros.{name}", *map(str, arguments), "--ros-args", *options)

    @property
    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def wait_for(self, text, seconds=COLD_START):
        wait(lambda: text in self.log or self.popen.poll() is not None, seconds)
        assert text in self.log, self.log

    def interrupt(self):
        """As Ctrl-C does."""
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGINT)
        try:
            return self.popen.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self.popen.pid, signal.SIGKILL)
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.interrupt()
        print(self.log)
        self._log.close()


class Rig:
    def __init__(self, target="support_surfaces"):
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node, self.target = rclpy.create_node("rig_" + target.replace("/", "_"), context=self._context), target
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._running = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        self.publishers, self._subscriptions, self._clients = {}, [], {}
        self.stamp = START

    def _spin(self):
        while self._running:
            self._executor.spin_once(timeout_sec=0.05)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()

    def unplug(self):
        for publisher in self.publishers.values():
            self.node.destroy_publisher(publisher)
        self.publishers.clear()

    def hang_up(self):
        while self._subscriptions:
            self.node.destroy_subscription(self._subscriptions.pop())

    def publisher(self, topic, kind, qos=RELIABLE):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(ros_type(kind), topic, qos)
        return self.publishers[topic]

    def publish(self, topic, kind, fields, qos=RELIABLE):
        self.publisher(topic, kind, qos).publish(build(kind, fields))

    def listen(self, name, kind=GRID, qos=RELIABLE):
        """The list that the topic's messages will fill. A name without a slash is one of the node's."""
        heard, topic = [], name if name.startswith("/") else f"/{self.target}/{name}"
        self._subscriptions.append(self.node.create_subscription(ros_type(kind), topic, heard.append, qos))
        return heard

    def diagnostics(self):
        return self.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")

    def call(self, name, kind, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(ros_type(kind), f"/{self.target}/{name}")
            wait(self._clients[name].service_is_ready, COLD_START)
            time.sleep(0.2)  # the service may not have discovered us yet
        future = self._clients[name].call_async(ros_type(kind).Request(**fields))
        wait(future.done, COLD_START, pause=0.005)
        return future.result()

    def set(self, **values):
        """Returns the reason for a refusal, or an empty string."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        kind = "rcl_interfaces/srv/SetParametersAtomically"
        result = self.call("set_parameters_atomically", kind, parameters=parameters).result
        assert result.successful != bool(result.reason)
        return result.reason

    def transition(self, label):
        step = ros_type("lifecycle_msgs/msg/Transition")(label=label)
        return self.call("change_state", "lifecycle_msgs/srv/ChangeState", transition=step).success

    def shoot(
        self, form=None, camera=None, info=None, qos=RELIABLE, frame_id=OPTICAL, stamp=None, topic="/depth/image"
    ):
        """Publishes one depth image and its CameraInfo, and returns their stamp."""
        self.stamp += SECOND // 20
        header = header_fields(self.stamp if stamp is None else stamp, frame_id)
        kind, fields = form or (IMAGE, image_fields(header, room()[0]))
        calibration = info_fields(header, camera or room()[1]) | (info or {})
        self.publish(topic.rpartition("/")[0] + "/camera_info", INFO, calibration, qos)
        self.publish(topic, kind, fields | {"header": header}, qos)
        return self.stamp

    def answers(self, *heard, shoot=None, **shot):
        """Shoots until every list has the answer to one new image, and returns those messages."""
        stamps = []

        def common():
            by_stamp = [
                {stamp_of(one.markers[0] if hasattr(one, "markers") else one): one for one in list(h)} for h in heard
            ]
            # The first image may have overtaken its CameraInfo.
            return next(([h[at] for h in by_stamp] for at in stamps[1:] if all(at in h for h in by_stamp)), None)

        found = wait(common, meanwhile=lambda: stamps.append(shoot() if shoot else self.shoot(**shot)), pause=0.05)
        return found if len(found) > 1 else found[0]


def says(diagnostics, text):
    return any(text in report.status[0].message for report in list(diagnostics))


def facts(diagnostics):
    return {pair.key: pair.value for pair in diagnostics[-1].status[0].values} if diagnostics else {}
