"""The labelled ground from above (Guo and Hoiem, figure 1), for a camera without roll over level ground."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.image.classes import GROUND, UNKNOWN, Classes
from support_surfaces.image.labeling import Labeling
from support_surfaces.image.photo import Bytes
from support_surfaces.image.settings import OverheadSettings

BLOCKED = 254
CELLS = 300


@dataclass(frozen=True, eq=False)
class Overhead:
    """Square maps with the camera at the middle of the bottom edge, looking up the rows.

    A cell holds its ground class, BLOCKED behind background such as a building, or UNKNOWN.
    """

    visible: Bytes
    complete: Bytes
    resolution: float  # metres per cell


def overhead_view(
    labeling: Labeling, camera_height: float, ground: Iterable[str] = GROUND, **settings: float
) -> Overhead:
    """`camera_height` is in metres; `settings` are those of `OverheadSettings`; `ground` names the level classes."""
    view = OverheadSettings(**settings)
    shown = ground_labels(labeling.classes, camera_height, ground)
    resolution = view.reach / CELLS
    centres = (np.arange(CELLS) + 0.5) * resolution
    right, ahead = np.meshgrid(centres - view.reach / 2, centres[::-1])
    sine, cosine = math.sin(math.radians(view.pitch)), math.cos(math.radians(view.pitch))
    down, depth = camera_height * cosine - ahead * sine, np.maximum(camera_height * sine + ahead * cosine, 1e-9)
    height, width = labeling.visible.shape
    focal = width / 2 / math.tan(math.radians(view.field_of_view) / 2)
    rows, columns = height / 2 + focal * down / depth, width / 2 + focal * right / depth
    in_view = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)

    maps = np.full((2, CELLS, CELLS), UNKNOWN, np.uint8)
    for cells, labels in zip(maps, (labeling.visible, labeling.complete), strict=True):
        cells[in_view] = shown[labels[rows[in_view].astype(int), columns[in_view].astype(int)]]
    return Overhead(maps[0], maps[1], resolution)


def ground_labels(classes: Classes, camera_height: float, ground: Iterable[str] = GROUND) -> Bytes:
    """What each label becomes from above. Raises an InputError if there can be no such view."""
    if not 0 < camera_height < 1000:
        raise InputError(f"the camera height must be above 0 and below 1000 metres, not {camera_height}")
    level = [label for label in map(classes.find, ground) if label is not None and label < len(classes.background)]
    if not level:
        raise InputError(f"none of the classes {', '.join(classes.background)} is known as ground")
    shown = np.full(256, UNKNOWN, np.uint8)
    shown[: len(classes.background)] = BLOCKED
    shown[level] = level
    return shown
