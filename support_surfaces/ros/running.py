"""Runs a node until Ctrl-C."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from support_surfaces.core.errors import InputError


class Spinner:
    """Spins one node. A signal only ends the spinning, so that the node can still say goodbye on its topics."""

    def __init__(self) -> None:
        self.interrupted = False
        self._spinning = False
        self._executor = SingleThreadedExecutor()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)

    def spin(
        self, node: Any, until: Callable[[], bool] = lambda: False, on_error: Callable[[Exception], None] | None = None
    ) -> None:
        """The node needs a timer, for `until` and signals to be noticed."""
        self._spinning = True
        self._executor.add_node(node)
        while not (self.interrupted or until()):
            try:
                self._executor.spin_once()
            except Exception as error:
                if on_error is None:
                    raise
                on_error(error)

    def _interrupt(self, *_: object) -> None:
        first, self.interrupted = not self.interrupted, True  # under `ros2 launch`, Ctrl-C arrives twice
        if first and not self._spinning:
            raise KeyboardInterrupt


@contextmanager
def running() -> Iterator[Spinner]:
    """Starts and stops rclpy, and turns bad input into one line and an exit status."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield Spinner()
    except KeyboardInterrupt:
        pass
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
