"""rclpy's message types, by name, and built from plain fields."""

import array
import re
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from support_surfaces.formats.messages.geometry import Fields


@cache
def ros_type(kind: str) -> Any:
    """The class of a name such as "nav_msgs/msg/OccupancyGrid"."""
    module, _, name = kind.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), name)


def optional_type(kind: str) -> Any:
    """The class, or None where its package is not installed."""
    try:
        return ros_type(kind)
    except ImportError:
        return None


def build(kind: str, fields: Fields) -> Any:
    nested = _nested(kind)
    return ros_type(kind)(**{name: _value(nested.get(name), value) for name, value in fields.items()})


def _value(kind: str | None, value: Any) -> Any:
    if kind:
        return build(kind, value) if isinstance(value, dict) else [build(kind, one) for one in value]
    if isinstance(value, np.ndarray):
        # rclpy copies an array.array at once, and anything else element by element.
        return array.array(value.dtype.char, value.tobytes()) if value.itemsize == 1 else value.tolist()
    return value


@cache
def _nested(kind: str) -> dict[str, str]:
    """The message type of each field that holds one message or several."""
    declared = ros_type(kind).get_fields_and_field_types()
    found = {name: re.search(r"(\w+)/(\w+)", description) for name, description in declared.items()}
    return {name: f"{match[1]}/msg/{match[2]}" for name, match in found.items() if match}
