"""Hands the worker the newest frame that can be worked on."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MOST_HELD = 64
_POLL = 0.003


@dataclass
class Arrival:
    message: Any
    time: float
    taken: bool = False


class Mailbox:
    """It is no queue: taking a frame drops all before it.

    Older frames are held only while the newest is not ready, because transforms that lag by more than one frame
    would never catch up with the newest. Once a frame has waited in vain, frames go out as they are until one of
    them does become ready.
    """

    def __init__(self, ready: Callable[[Any], bool]) -> None:
        self._ready = ready
        self._held: deque[Arrival] = deque(maxlen=_MOST_HELD)
        self._changed = threading.Condition()
        self._hopeless = False
        self.dropped = 0

    def put(self, message: Any, patience: float) -> None:
        with self._changed:
            now = time.monotonic()
            self._drop(sum(now - one.time > patience + 0.1 for one in self._held) or len(self._held) // _MOST_HELD)
            self._held.append(Arrival(message, now))
            self._changed.notify()

    def clear(self) -> None:
        with self._changed:
            self._drop(len(self._held))
            self._hopeless = False

    def take(self, patience: float, timeout: float) -> Arrival | None:
        deadline = time.monotonic() + timeout
        with self._changed:
            while not (arrival := self._choose(patience)) and time.monotonic() < deadline:
                self._changed.wait(_POLL if self._held and not self._hopeless else timeout)
            return arrival

    def _choose(self, patience: float) -> Arrival | None:
        for index, arrival in reversed(list(enumerate(self._held))):
            if self._ready(arrival.message):
                self._hopeless = False
                self._drop(index)
                self._held.popleft()
                return None if arrival.taken else arrival
        if not self._held or self._held[-1].taken:
            return None
        self._hopeless |= any(time.monotonic() - one.time >= patience and not one.taken for one in self._held)
        self._held[-1].taken = self._hopeless
        return self._held[-1] if self._hopeless else None

    def _drop(self, count: int) -> None:
        self.dropped += sum(not self._held.popleft().taken for _ in range(count))
