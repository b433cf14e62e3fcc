"""One frame's answer."""

from dataclasses import astuple, dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from shapely.geometry import Polygon

from support_surfaces.core.files import Array, checking, finite, load_arrays, nested, part, save_arrays
from support_surfaces.room.camera import Camera
from support_surfaces.room.configurations import NO_SHAPES, SHAPE_CELL, ShapeChoices
from support_surfaces.room.objects import Thing, find_objects
from support_surfaces.room.placement import Placements, PlaceRequest, find_placements
from support_surfaces.room.poses import checked_pose
from support_surfaces.room.regions import find_regions, window
from support_surfaces.room.settings import Settings
from support_surfaces.room.surfaces import KINDS, LEAST_HEADROOM, Patch, Surface, headrooms, outline_of
from support_surfaces.room.view import View
from support_surfaces.room.volume import FREE, VOXEL, WORDS, Volume

FORMAT_VERSION = 1
_GRIDS = {"probability": np.float32, "state": np.uint8, "elevation": np.float32, "kind": np.uint8}
_NUMBERS = {"resolution": float, "floor_seen": bool, "up_confidence": float, "threshold": float, "min_area": float}


class State(IntEnum):
    UNKNOWN = 0  # out of view, masked, or too far behind something to guess at; its probability is 0
    INFERRED = 1  # in view, but hidden or without a reading
    SEEN = 2  # the camera saw this place, whether or not it holds a surface


class Configuration(NamedTuple):
    """One whole guess at the furniture's tops."""

    score: float
    shapes: list[tuple[float, Polygon]]  # each with its height


@dataclass(frozen=True, eq=False)
class Scene:
    """Grids are (layers, rows, columns). Cell (l, r, c) has its centre at
    `((c + 0.5) * resolution, (r + 0.5) * resolution, heights[l])` in the grid frame, whose z is up from the floor.
    Layer 0 is the floor. A frame with no readings has no layers."""

    probability: Array  # that a support surface is here
    state: Array  # of State
    elevation: Array  # the height of the surface that the cell belongs to, or else of its layer
    kind: Array  # index into KINDS, where the cell belongs to a surface
    heights: Array
    resolution: float
    camera_from_grid: Array
    floor_seen: bool  # if not, its height is a guess, and so is every height above it
    up_confidence: float
    walls: Array  # (2, 3) the directions of the walls, in the optical frame
    volume: Volume = field(repr=False)
    camera: Camera  # as it was given, at the depth image's size
    view: View = field(repr=False)  # the depth that the stages read
    shapes: ShapeChoices = field(default=NO_SHAPES, repr=False)
    threshold: float = Settings.threshold
    min_area: float = Settings.min_area
    ids: tuple[int, ...] = ()  # of the surfaces, once tracked

    @classmethod
    def empty(cls, camera: Camera, view: View, camera_from_grid: Array, up_confidence: float) -> "Scene":
        grids: dict[str, Any] = {name: np.zeros((0, 1, 1), kind) for name, kind in _GRIDS.items()}
        return cls(
            **grids,
            heights=np.zeros(0),
            resolution=VOXEL,
            camera_from_grid=camera_from_grid,
            floor_seen=False,
            up_confidence=up_confidence,
            walls=camera_from_grid[:3, :2].T,
            volume=Volume(np.zeros((1, 1, WORDS), np.uint64)),
            camera=camera,
            view=view,
        )

    @property
    def up(self) -> Array:
        """Against gravity, in the optical frame."""
        return self.camera_from_grid[:3, 2]

    @cached_property
    def grid_from_camera(self) -> Array:
        return np.linalg.inv(self.camera_from_grid)

    @property
    def camera_height(self) -> float:
        """Above the floor."""
        return float(self.grid_from_camera[2, 3])

    @cached_property
    def seen(self) -> Array:
        return self.state == int(State.SEEN)

    @cached_property
    def patches(self) -> list[Patch]:
        """The cells of each of `surfaces`."""
        if not len(self.heights):
            return []
        index, boxes = find_regions(self.probability >= self.threshold)
        listed = np.flatnonzero(boxes[:, 5] >= max(self.min_area / self.resolution**2 - 1e-6, 1))
        listed = listed[np.lexsort((-boxes[listed, 5], boxes[listed, 0]))]
        patches = []
        for number, region in zip(self.ids or range(len(listed)), listed.tolist(), strict=True):
            mask = index[at := window(boxes[region])] == region
            middle = len(mask) // 2, mask[len(mask) // 2].argmax()
            patches.append(Patch(number, at, mask, int(self.kind[at][middle]), float(self.elevation[at][middle])))
        return patches

    @cached_property
    def surfaces(self) -> list[Surface]:
        """The connected regions from `threshold` up: lowest layer first, and within a layer largest first."""
        return [self._surface(patch) for patch in self.patches]

    @cached_property
    def objects(self) -> list[Thing]:
        """The clutter, as boxes that each name the surface that holds them."""
        return find_objects(self)

    def placements(self, size: Any, **options: Any) -> Placements:
        """Poses for a box of this size, best first. The options are the fields of PlaceRequest."""
        return find_placements(self, PlaceRequest(size, **options))

    def _surface(self, patch: Patch) -> Surface:
        number, at, mask, kind, height = patch
        layer, top, left = at[0], at[1].start, at[2].start
        rows, columns = np.nonzero(mask)
        rows, columns = rows + top, columns + left
        seen = self.seen[at][mask]
        above = np.sort(headrooms(self.volume.words[..., FREE], rows[seen], columns[seen], self.resolution, height))
        return Surface(
            id=number,
            kind=KINDS[kind],
            height=height,
            outline=outline_of(mask, (left * self.resolution, top * self.resolution), self.resolution),
            area=len(rows) * self.resolution**2,
            seen_area=len(above) * self.resolution**2,
            free_area=np.count_nonzero(above >= LEAST_HEADROOM) * self.resolution**2,
            confidence=float(self.probability[at][mask].sum()) / len(rows),
            headroom=float(above[len(above) // 2]) if len(above) else 0.0,
            layer=layer,
            cells=(rows, columns),
        )

    def configurations(self, count: int = 3) -> list[Configuration]:
        """The best ways to explain the larger raised surfaces by training shapes. They may reach out of view."""

        def placed(region: int, rank: int) -> tuple[float, Polygon]:
            layer, corner, mask, _ = (array[region] for array in self.shapes)
            return float(self.heights[layer]), outline_of(mask[rank], tuple(corner[rank]), SHAPE_CELL)

        return [
            Configuration(score, [placed(region, rank) for region, rank in enumerate(ranks)])
            for score, ranks in self.shapes.best(count)
        ]

    def save(self, path: str | Path) -> None:
        """Writes an .npz of plain arrays, whole or not at all."""
        arrays = {name: getattr(self, name) for name in (*_GRIDS, *_NUMBERS, "heights", "camera_from_grid", "walls")}
        arrays |= {"volume": self.volume.words, "depth": np.rint(self.view.depth * 1000).astype(np.int16)}
        arrays |= {"ids": np.array(self.ids, np.int64)}
        arrays |= _camera_arrays("camera", self.camera) | _camera_arrays("depth_camera", self.view.camera)
        save_arrays(path, "scene", FORMAT_VERSION, arrays | nested("shapes", self.shapes._asdict()))

    @classmethod
    def load(cls, path: str | Path) -> "Scene":
        arrays = load_arrays(path, "scene", FORMAT_VERSION)
        with checking(path, "scene"):
            layers, rows, columns = shape = arrays["probability"].shape
            values: dict[str, Any] = {name: kind(arrays[name].item()) for name, kind in _NUMBERS.items()}
            values |= {name: finite(arrays[name], *shape).astype(kind) for name, kind in _GRIDS.items()}
            checked_pose(arrays["camera_from_grid"])
            Settings(threshold=values["threshold"], min_area=values["min_area"])
            if not (0.001 < values["resolution"] <= VOXEL and rows and columns) or (values["kind"] >= len(KINDS)).any():
                raise ValueError("its grids are impossible")
            lens, words = _camera_from("depth_camera", arrays), arrays["volume"].astype(np.uint64, order="C")
            if words.shape[2:] != (WORDS,) or not words.size:
                raise ValueError("its volume is impossible")
            scene = cls(
                **values,
                heights=arrays["heights"].astype(float).reshape(layers),
                camera_from_grid=arrays["camera_from_grid"].astype(float),
                walls=finite(arrays["walls"], 2, 3, kind=float),
                volume=Volume(words),
                camera=_camera_from("camera", arrays),
                view=View(finite(arrays["depth"], lens.height, lens.width) * np.float32(0.001), lens),
                shapes=ShapeChoices.from_arrays(part("shapes", arrays), layers),
                ids=tuple(map(int, arrays["ids"])),
            )
            if scene.ids and len(scene.ids) != len(replace(scene, ids=()).patches):
                raise ValueError("its ids do not match its surfaces")
            return scene


def _camera_arrays(name: str, camera: Camera) -> dict[str, Any]:
    *pinhole, distortion, model = astuple(camera)
    return {name: np.array([*pinhole, *distortion], float), f"{name}_model": model}


def _camera_from(name: str, arrays: dict[str, Array]) -> Camera:
    fx, fy, cx, cy, width, height, *distortion = arrays[name].tolist()
    return Camera(fx, fy, cx, cy, width, height, tuple(distortion), str(arrays[f"{name}_model"]))
