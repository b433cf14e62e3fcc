"""Services that answer from a frame newer than the request."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from support_surfaces.core.errors import InputError
from support_surfaces.formats.messages.geometry import SECOND
from support_surfaces.formats.messages.scene import Answer

_MAX_SKEW = 2 * SECOND


@dataclass(eq=False)
class _Request:
    time: float
    stamp: int
    future: Any
    answer: Answer | None = None


class FreshFrames:
    """A service's callback awaits `next` in `group`, while the executor goes on taking images in."""

    def __init__(self, node: Any, timeout: Callable[[], float]) -> None:
        self._node, self._timeout = node, timeout
        self._waiting: list[_Request] = []
        self.group = ReentrantCallbackGroup()
        self._wake = node.create_guard_condition(self.settle)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    async def next(self) -> Answer:
        if not self._node.active:
            raise InputError("the node is not active")
        request = _Request(time.monotonic(), self._node.get_clock().now().nanoseconds, Future())
        self._waiting = [*self._waiting, request]
        await request.future
        if request.answer is None:
            raise InputError(f"no usable frame came within {self._timeout():g} s: {self._node.health.latest}")
        return request.answer

    def offer(self, answer: Answer, arrived: float) -> None:
        """From the worker. Stamps far from our clock, as from an old bag, cannot say what is newer; arrival does."""
        for request in self._waiting:
            earlier = 0 < request.stamp - answer.frame.stamp < _MAX_SKEW
            if arrived > request.time and not earlier:
                request.answer = answer
                self._wake.trigger()

    def settle(self) -> None:
        """From the executor, which is the only thread that may finish a future."""
        now = time.monotonic()
        done = [one for one in self._waiting if one.answer or now - one.time > self._timeout()]
        self._waiting = [one for one in self._waiting if one not in done]
        for request in done:
            request.future.set_result(True)
