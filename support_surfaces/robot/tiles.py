"""The map's storage: columns of the room, in square tiles that exist only where the camera has looked."""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.room.volume import VOXEL

TILE = 32  # columns along a side
SLOTS = 6  # surfaces above one another
MOST_CELLS = 1 << 24  # in the rectangle round the whole map: a square of 200 m
MOST_TILES = 8000  # 20,000 square metres, in under 1 GB
UNSEEN, FLOOR, NO_READING, BELOW = range(4)  # what the camera found where the floor should be

COLUMN = np.dtype(
    [
        ("occupied", np.uint64),  # a bit for each voxel, as in Volume
        ("free", np.uint64),
        ("height", np.float32, (SLOTS,)),
        ("belief", np.float32, (SLOTS,)),  # the probability of a surface; 0 in an empty slot
        ("id", np.uint32, (SLOTS,)),  # of the surface that the slot was last listed in, from 1
        ("sightings", np.uint8, (SLOTS,)),  # with none, `belief` is a guess
        ("guesses", np.uint8, (SLOTS,)),
        ("kind", np.uint8, (SLOTS,)),
        ("lead", np.uint8, (SLOTS,)),  # by how many votes `kind` leads
        ("ground", np.uint8),
        ("vacated", np.bool_),  # something stood here, and was seen to have gone
    ],
    align=True,
)


class Window(NamedTuple):
    """A rectangle of tiles."""

    first: Array  # its lowest tile's x and y, counted from the fixed frame's origin
    places: Array  # (rows, columns) of each tile in the pool; 0, an empty tile, where there is none

    @property
    def origin(self) -> Array:
        return self.first * (TILE * VOXEL)

    def joined(self, tiles: Array) -> Array:
        """(rows, columns, TILE, TILE) as one image."""
        return tiles.swapaxes(1, 2).reshape(len(self.places) * TILE, -1)


class Tiles:
    def __init__(self) -> None:
        self.pool = np.zeros((1, TILE, TILE), COLUMN)
        self.places: dict[tuple[int, int], int] = {}  # by x and y
        self.written: dict[tuple[int, int], int] = {}  # the frame that last wrote to each

    def window(self, bounds: Array | None = None, frame: int | None = None) -> Window:
        """The tiles between two corners in metres, or all. With the number of a frame, they are made for writing."""
        if bounds is None:
            keys = np.array(list(self.places) or [(0, 0)])
            first, last = keys.min(axis=0), keys.max(axis=0)
        else:
            first, last = np.floor(bounds / (TILE * VOXEL)).astype(int)
        (left, near), (columns, rows) = first.tolist(), (last - first + 1).tolist()
        _check_span(columns, rows)
        wanted = [(left + column, near + row) for row in range(rows) for column in range(columns)]
        if frame is not None:
            self.make(wanted)
            self.written.update(dict.fromkeys(wanted, frame))
        return Window(first, np.array([self.places.get(key, 0) for key in wanted]).reshape(rows, columns))

    def make(self, keys: list[tuple[int, int]]) -> None:
        new = [key for key in keys if key not in self.places]
        if not new:
            return
        used = len(self.places) + 1
        if used + len(new) > MOST_TILES:
            raise InputError(f"the map is full, at {MOST_TILES * (TILE * VOXEL) ** 2:.0f} m^2")
        # Refused here, so that a map which exists can always be listed, drawn and exported.
        _check_span(*(max(axis) - min(axis) + 1 for axis in zip(*self.places, *new, strict=True)))
        if used + len(new) > len(self.pool):
            grown = np.zeros((min(2 * (used + len(new)), MOST_TILES), TILE, TILE), COLUMN)
            grown[:used].view(np.uint8)[:] = self.pool[:used].view(np.uint8)
            self.pool = grown
        self.places.update(zip(new, range(used, used + len(new)), strict=True))

    @property
    def used(self) -> Array:
        """The tiles, in the order of `places`."""
        return self.pool[1 : len(self.places) + 1]

    def drop_since(self, frame: int) -> None:
        """Forgets the tiles that this frame or a later one wrote to."""
        kept = {key: place for key, place in self.places.items() if self.written.get(key, -np.inf) < frame}
        self.pool = self.pool.view(np.uint8)[[0, *kept.values()]].view(COLUMN)
        self.places = {key: place for place, key in enumerate(kept, 1)}
        self.written = {key: written for key, written in self.written.items() if key in kept}


def _check_span(columns: int, rows: int) -> None:
    if rows * columns * TILE**2 > MOST_CELLS:
        sides = f"{columns * TILE * VOXEL:.0f} x {rows * TILE * VOXEL:.0f} m"
        raise InputError(f"the map would span {sides}, past the limit of {MOST_CELLS * VOXEL**2:.0f} m^2")
