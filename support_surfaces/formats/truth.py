"""The true support surfaces of one frame: `truth/NAME.npz` in a frame folder."""

from dataclasses import dataclass, field, fields
from enum import IntEnum
from pathlib import Path

import numpy as np

from support_surfaces.core.files import Array, checking, read_npz, write_npz


class Space(IntEnum):
    NOT_JUDGED = 0
    HIDDEN = 1
    SEEN_EMPTY = 2


@dataclass(frozen=True)
class Truth:
    """A level grid. `cell`, `height`, `hidden` and `floor` have one row for each cell of a true surface."""

    cell: Array
    height: Array
    hidden: Array
    floor: Array
    floor_height: float
    space: Array  # (rows, columns, levels) of Space, in cubes of `resolution`, from z = 0
    camera_from_grid: Array
    resolution: float
    extras: dict[str, Array] = field(default_factory=dict)

    def save(self, path: str | Path) -> None:
        write_npz(path, {each.name: getattr(self, each.name) for each in fields(self)[:-1]} | self.extras)

    @classmethod
    def load(cls, path: str | Path) -> "Truth":
        arrays = read_npz(path)
        with checking(path, "truth"):
            cell = arrays.pop("cell").astype(np.int32).reshape(-1, 2)
            height, hidden, floor = (
                arrays.pop(name).astype(kind).reshape(len(cell))
                for name, kind in (("height", np.float32), ("hidden", np.bool_), ("floor", np.bool_))
            )
            space, resolution = arrays.pop("space").astype(np.uint8, copy=False), float(arrays.pop("resolution"))
            if (
                space.ndim != 3
                or not space.size
                or not resolution > 0
                or ((cell < 0) | (cell >= space.shape[:2])).any()
            ):
                raise ValueError("its cells do not lie in its grid")
            floor_height, pose = float(arrays.pop("floor_height")), arrays.pop("camera_from_grid").reshape(4, 4)
            return cls(cell, height, hidden, floor, floor_height, space, pose.astype(float), resolution, arrays)
