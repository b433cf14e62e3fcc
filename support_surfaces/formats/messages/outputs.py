"""What a node's table of topics is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.messages.clouds import cloud_fields
from support_surfaces.formats.messages.geometry import IDENTITY, Fields
from support_surfaces.formats.messages.topics import CLOUD

GRID, MARKERS, POSES = "nav_msgs/msg/OccupancyGrid", "visualization_msgs/msg/MarkerArray", "geometry_msgs/msg/PoseArray"
UNKNOWN = -1
PICTURE_PERIOD = 0.05  # what is only looked at takes every second frame of 30, so that RViz costs the robot none
_DELETE_ALL = 3
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Output(Generic[Answer]):
    """`fields` gives None where this answer has nothing for the topic."""

    kind: str
    fields: Callable[[Answer], Fields | None]
    period: float = 0.0  # the least seconds between its messages
    clearable: bool = True  # not where an empty message would claim that all is well


def grid_fields(header: Fields, cells: Array, resolution: float, origin: Fields) -> Fields:
    rows, columns = cells.shape
    info = {
        "map_load_time": header["stamp"],
        "resolution": float(resolution),
        "width": columns,
        "height": rows,
        "origin": origin,
    }
    return {"header": header, "info": info, "data": cells.astype(np.int8, copy=False).reshape(-1)}


def empty_grid(header: Fields) -> Fields:
    """One unknown cell, too small to see. RViz ignores a grid of no cells, and would keep showing the last."""
    return grid_fields(header, np.full((1, 1), UNKNOWN), 0.001, IDENTITY)


def marker_array(header: Fields, markers: list[Fields]) -> Fields:
    """Replaces all earlier markers."""
    return {"markers": [{"header": header, "action": _DELETE_ALL}, *({"header": header, **one} for one in markers)]}


def cleared(kind: str, header: Fields) -> Fields | None:
    """The message that takes back what a topic last showed, where its type has one."""
    blanks: dict[str, Callable[[], Fields]] = {
        GRID: lambda: empty_grid(header),
        MARKERS: lambda: marker_array(header, []),
        CLOUD: lambda: cloud_fields(header, np.zeros((0, 3))),
        POSES: lambda: {"header": header},
    }
    return blanks[kind]() if kind in blanks else None
