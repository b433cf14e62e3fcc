"""Shares one frame's work among threads. Outside `using_threads`, everything runs on the caller's own."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from support_surfaces.core.files import Array

_threads = ContextVar("threads", default=1)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of jobs that do not depend on each other."""
    if _threads.get() == 1:
        return [job() for job in jobs]
    others = [_pool(_threads.get() - 1, os.getpid()).submit(job) for job in jobs[1:]]
    return [jobs[0](), *(other.result() for other in others)]


def by_layers(function: Callable[..., Array], cells: Array, *rows: Array) -> Array:
    """`function(cells, *rows)`, in about equal parts of whole layers. Cells are listed layer by layer."""
    if _threads.get() == 1 or not len(cells):
        return function(cells, *rows)
    starts = np.searchsorted(cells[:, 0], np.arange(cells[-1, 0] + 2))
    even = np.linspace(0, len(cells), _threads.get() + 1)
    cuts = np.unique(starts[np.abs(starts - even[:, None]).argmin(axis=1)])
    parts = ([array[first:last] for array in (cells, *rows)] for first, last in pairwise(cuts))
    return np.concatenate(together(*(partial(function, *part) for part in parts)))


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(workers, "support_surfaces")
