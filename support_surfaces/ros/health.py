"""What is wrong, said once in the log, and how the node is doing, on /diagnostics."""

import re
import threading
import time
from collections import deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

_SHOWN_FOR = 3.0  # seconds for which a problem stays in diagnostics after it was last met
_REMEMBERED_FOR = 60.0  # and for which it is not logged again
_WINDOW = 5.0
_MOST_PROBLEMS = 100


class Health:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._lock = threading.Lock()
        self._problems: dict[str, tuple[float, bool, str]] = {}
        self._answers: deque[tuple[float, float, float]] = deque(maxlen=1000)
        self._due = 0.0
        self.received = self.answered = self.refused = self.dropped = 0
        self.facts: dict[str, str] = {}

    def report(self, problem: str, fatal: bool = False) -> None:
        """`fatal` means that there is no output because of it."""
        now, cause = time.monotonic(), re.sub(r"\d+", "", problem)
        with self._lock:
            last, *_ = self._problems.pop(cause, (-_REMEMBERED_FOR,))
            self._problems[cause] = now, fatal, problem
            if len(self._problems) > _MOST_PROBLEMS:
                del self._problems[next(iter(self._problems))]
        if now - last > _SHOWN_FOR:
            self._due = now
        # rclpy ties a severity to each line that logs.
        if now - last >= _REMEMBERED_FOR and fatal:
            self._node.get_logger().error(problem)
        elif now - last >= _REMEMBERED_FOR:
            self._node.get_logger().warning(problem)

    @property
    def latest(self) -> str:
        with self._lock:
            last, _, problem = next(reversed(self._problems.values()), (0.0, False, ""))
        return problem if time.monotonic() - last < _SHOWN_FOR else "is the camera running?"

    def answer(self, since_arrival: float, since_stamp: float) -> None:
        with self._lock:
            self.answered += 1
            self._answers.append((time.monotonic(), since_arrival, since_stamp))

    def publish(self, state: str) -> None:
        """Once a second, and at once after a new problem."""
        now = time.monotonic()
        if now < self._due or not self._publisher.get_subscription_count():
            return
        self._due = now + 1.0
        with self._lock:
            problems = sorted((one for one in self._problems.values() if now - one[0] < _SHOWN_FOR), reverse=True)
            answers = np.array([one for one in self._answers if now - one[0] < _WINDOW]).reshape(-1, 3)
        values = {"rate_hz": f"{(len(answers) - 1) / (now - answers[0, 0]) if len(answers) > 1 else 0:.1f}"}
        if len(answers):
            values["processing_ms"], values["latency_ms"] = (f"{1000 * x:.1f}" for x in np.median(answers[:, 1:], 0))
        values |= {name: str(getattr(self, name)) for name in ("received", "answered", "dropped", "refused")}
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if any(fatal for _, fatal, _ in problems) else level,
            name=self._node.get_fully_qualified_name().lstrip("/") + ": frames",
            message=" | ".join(problem for _, _, problem in problems) or state,
            hardware_id=self.facts.get("topic", "none"),
            values=[KeyValue(key=key, value=value) for key, value in (values | self.facts).items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
