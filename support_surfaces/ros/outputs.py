"""Publishers that cost nothing while nobody listens, and leave nothing stale behind."""

import time
from collections.abc import Mapping
from typing import Any

from rclpy.publisher import PublisherEventCallbacks  # its home differs between distributions
from rclpy.qos import DurabilityPolicy, QoSProfile

from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.formats.messages.outputs import GRID, Output, cleared
from support_surfaces.ros.types import build, ros_type


class Outputs:
    def __init__(self, node: Any, table: Mapping[str, Output[Any]]) -> None:
        self._node, self._table = node, table
        # By default each publisher adds handlers of QoS events, which the executor would go through at every message.
        no_events = PublisherEventCallbacks(use_default_callbacks=False)
        self._publishers = {
            name: node.create_publisher(
                ros_type(output.kind), f"~/{name}", _qos(output.kind), event_callbacks=no_events
            )
            for name, output in table.items()
        }
        self._showing: dict[str, str] = {}  # the frame of each topic whose last message said something
        self._due = dict.fromkeys(table, 0.0)

    def heard(self) -> list[str]:
        return [name for name, publisher in self._publishers.items() if publisher.get_subscription_count()]

    def publish(self, answer: Any, header: Fields) -> None:
        heard = self.heard()
        for name in heard:
            if (now := time.monotonic()) < self._due[name]:
                continue
            self._due[name] = now + self._table[name].period
            if (fields := self._table[name].fields(answer)) is not None:
                self._publishers[name].publish(build(self._table[name].kind, fields))
                self._showing[name] = header["frame_id"]
            else:
                self._clear(name, header["stamp"])
        for name in self._showing.keys() - heard:
            self._clear(name, header["stamp"])

    def clear(self, stamp: Fields) -> None:
        for name in list(self._showing):
            self._clear(name, stamp)

    def destroy(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def _clear(self, name: str, stamp: Fields) -> None:
        kind, frame_id = self._table[name].kind, self._showing.pop(name, None)
        if (
            frame_id
            and self._table[name].clearable
            and (fields := cleared(kind, {"stamp": stamp, "frame_id": frame_id}))
        ):
            self._publishers[name].publish(build(kind, fields))


def _qos(kind: str) -> Any:
    """Reliable suits every subscriber. Grids are latched, as REP 2003 asks of maps."""
    latched = DurabilityPolicy.TRANSIENT_LOCAL if kind == GRID else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=1, durability=latched)
