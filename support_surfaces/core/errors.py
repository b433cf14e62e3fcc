"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Bad input, described in one line that names the cause."""


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Puts the name of a file in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def import_extra(module: str, extra: str) -> Any:
    """Imports an optional dependency, or says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f'cannot import {module} ({error}); in the checkout, run: pip install ".[{extra}]"') from error
