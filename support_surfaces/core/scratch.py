"""Working memory that each thread keeps between frames. Fresh pages cost about as much as the sums written to them."""

import threading

import numpy as np

from support_surfaces.core.files import Array

_LINE = 16  # floats in a cache line


class _Buffers(threading.local):
    def __init__(self) -> None:
        self.by_name: dict[object, Array] = {}


_buffers = _Buffers()


def aligned(count: int) -> Array:
    """Uninitialised float32 that starts on a cache line, so that no vector straddles two."""
    room = np.empty(count + _LINE, np.float32)
    start = -room.ctypes.data // 4 % _LINE
    return room[start : start + count]


def scratch(name: object, rows: int, columns: int) -> Array:
    """Uninitialised float32, valid until this thread next asks for that name. Never hand it to a caller."""
    buffer = _buffers.by_name.get(name)
    if buffer is None or len(buffer) < rows * columns:
        buffer = _buffers.by_name[name] = aligned(rows * columns * 5 // 4)
    return buffer[: rows * columns].reshape(rows, columns)
