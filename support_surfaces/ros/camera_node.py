"""What the nodes share: a lifecycle, a worker on the newest frame, lazy outputs and diagnostics."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from support_surfaces.core.errors import InputError
from support_surfaces.formats.folder import Frame, list_frames
from support_surfaces.formats.messages.geometry import SECOND, stamp_of, time_fields
from support_surfaces.formats.messages.outputs import Output
from support_surfaces.formats.messages.topics import Topics
from support_surfaces.ros.health import Health
from support_surfaces.ros.inputs import Input, published_topics
from support_surfaces.ros.mailbox import Arrival, Mailbox
from support_surfaces.ros.outputs import Outputs
from support_surfaces.ros.parameters import Values, declare
from support_surfaces.ros.running import running
from support_surfaces.ros.settings import NodeSettings

DEMO = str(files("support_surfaces") / "data" / "demo")
_TICK = 0.1
_JITTER = SECOND // 10


def sample_frame() -> Frame:
    """For warming up."""
    return list_frames(DEMO)[0]


class CameraNode(LifecycleNode):
    """The executor's thread only takes messages in. One worker thread computes and publishes, holding `lock`.

    A subclass gives `table`, `prepare`, `follow` and `answer`.
    """

    def __init__(
        self,
        name: str,
        groups: Sequence[type],
        kinds: Sequence[str],
        find: Callable[[Topics], list[str]],
    ) -> None:
        super().__init__(name)
        self.lock = threading.RLock()
        self.health = Health(self)
        self.values = declare(self, groups, self._adopt)
        self.images = Input(self, kinds, self._receive, find)
        self.outputs: Outputs | None = None
        self.active = False
        self._find = find
        self._mailbox = Mailbox(self.is_ready)
        self._closing = threading.Event()
        self._last_stamp, self._last_answer = 0, time.monotonic()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        # A steady clock, so that a missing /clock cannot silence the report that something is missing.
        self.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def table(self) -> Mapping[str, Output[Any]]:
        """The topics to publish, under the node's name."""
        raise NotImplementedError

    def prepare(self, values: Values, changed: set[str]) -> None:
        """Loads and warms what these parameters ask for, or raises InputError and changes nothing."""
        raise NotImplementedError

    def follow(self, wanted: bool) -> None:
        """Keeps `images` and every other input subscribed, or lets go of them."""
        raise NotImplementedError

    def answer(self, arrival: Arrival, stamp: int, outputs: Outputs) -> None:
        """Works on one image and publishes."""
        raise NotImplementedError

    def is_ready(self, message: Any) -> bool:
        """Whether all that an image needs has arrived."""
        return True

    def patience(self) -> float:
        """How long an image may wait to become ready."""
        return 0.0

    def is_needed(self) -> bool:
        return bool(self.outputs and self.outputs.heard())

    def time_jumped_back(self) -> None:
        """Forgets what belongs to the old timeline."""

    def on_configure(self, _: Any) -> Any:
        try:
            with self.lock:
                self.prepare(self.values, set(self.values.flat))
                self.outputs = Outputs(self, self.table())
        except Exception as error:  # rclpy would swallow it without a word
            self._fail(error)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> Any:
        self.active = True
        # replay.launch.py waits for this line.
        self.get_logger().info("Active. The camera's topics are read while something listens to an output.")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        with self.lock:
            self.active = False
            self.follow(False)
            self._forget()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: Any) -> Any:
        with self.lock:
            if self.outputs:
                self.outputs.destroy()
            self.outputs = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    @classmethod
    def run(cls) -> None:
        with running() as spinner:
            node = cls()  # type: ignore[call-arg]
            logging.getLogger("support_surfaces").addHandler(_RosLog(node))
            try:
                if node.values[NodeSettings].autostart:
                    if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                        raise SystemExit(1)
                    node.trigger_activate()
                spinner.spin(node, on_error=node._fail)
            finally:
                node._close()

    def _close(self) -> None:
        self._closing.set()
        self._worker.join()
        self.on_deactivate(None)
        self.destroy_node()

    def _adopt(self, values: Values) -> None:
        with self.lock:
            if self.outputs:
                self.prepare(values, {name for name, value in values.flat.items() if value != self.values.flat[name]})
            self.values = values

    def _receive(self, message: Any) -> None:
        self.health.received += 1
        stamp = stamp_of(message)
        if stamp <= 0:
            self.health.report(f"images on {self.images.topic} have no stamp; using the time of arrival")
        elif stamp == self._last_stamp:
            self.health.report(f"images on {self.images.topic} repeat their stamp; is the driver's clock running?")
        elif self._last_stamp - _JITTER < stamp < self._last_stamp:
            self.health.report(f"images on {self.images.topic} arrive out of order; do two cameras publish it?")
        elif stamp < self._last_stamp:
            self.health.report("time jumped back, as when a bag loops; starting afresh")
            with self.lock:
                self._mailbox.clear()
                self.time_jumped_back()
        self._last_stamp = stamp if stamp > 0 else self._last_stamp
        self._mailbox.put(message, self.patience())

    def _work(self) -> None:
        started = 0.0
        while not self._closing.is_set():
            rate = self.values[NodeSettings].max_rate
            if rate and (early := started + 1 / rate - time.monotonic()) > 0:
                self._closing.wait(min(early, _TICK))
                continue
            try:
                if arrival := self._mailbox.take(self.patience(), _TICK):
                    started = time.monotonic()
                    self._answer(arrival)
            except Exception as error:  # no message may kill the node
                self.health.refused += 1
                self._fail(error)

    def _answer(self, arrival: Arrival) -> None:
        with self.lock:
            if self.active and self.outputs:
                stamp = stamp_of(arrival.message)
                if stamp <= 0:
                    stamp = max(self._now() - round((time.monotonic() - arrival.time) * SECOND), 0)
                self.answer(arrival, stamp, self.outputs)
                self._last_answer = time.monotonic()
                self.health.answer(self._last_answer - arrival.time, (self._now() - stamp) / SECOND)

    def _tick(self) -> None:
        settings, wanted, now = self.values[NodeSettings], self.active and self.is_needed(), time.monotonic()
        if not wanted:
            with self.lock:  # waits for a frame in hand, whose grids would stay latched for the next listener
                self._forget()
        self.follow(wanted)
        if wanted and now - self.images.last_heard > settings.timeout:
            others = [name for name in self._find(published_topics(self)) if name != self.images.topic]
            hint = f"these could serve: {', '.join(others)}" if others else "no other topic could serve"
            self.health.report(f"no images: {self.images.silence()}; {hint}", fatal=True)
        allowed = settings.timeout + (1 / settings.max_rate if settings.max_rate else 0)
        if wanted and now - self._last_answer > allowed and self.lock.acquire(blocking=False):
            try:
                self._forget(pending=False)
            finally:
                self.lock.release()
        if wanted:
            self.health.facts |= {"topic": self.images.topic, "reliability": self.images.reliability}
        self.health.dropped = self._mailbox.dropped
        self.health.publish("working" if wanted else "idle: nothing listens" if self.active else "not active")

    def _forget(self, pending: bool = True) -> None:
        if pending:
            self._mailbox.clear()
        if self.outputs:
            self.outputs.clear(time_fields(self._now()))

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError | OSError):
            self.health.report(str(error), fatal=True)
        else:
            place = traceback.extract_tb(error.__traceback__)[-1]
            self.health.report(f"unexpected {error!r:.300} at {place.filename}:{place.lineno}", fatal=True)

    def _now(self) -> int:
        return int(self.get_clock().now().nanoseconds)


class _RosLog(logging.Handler):
    def __init__(self, node: Any) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.info(record.getMessage())
