"""How every per-cell loop is compiled: cached on disk, with the GIL released."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but the promises that NaN and infinity never occur, which depth images break.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"}}


def kernel(function: Function) -> Function:
    """Compiles on first use. Beside a read-only install, Numba caches in the user's cache folder."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # there is nowhere to write a cache
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """For the small helpers of kernels. A real call would cost more than they do, and stop vectorisation."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("support_surfaces."):
            self.announced = True
            logging.getLogger("support_surfaces").warning("Compiling for this machine; later runs start at once.")

    def on_end(self, ended: Any) -> None:
        """Numba requires it."""


event.register("numba:compile", _FirstCompilation())
