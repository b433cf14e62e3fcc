"""Maps on disk: our own layered one, and the navigation grid as Nav2's map_server reads it."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, checking, load_arrays, save_arrays, write_npz, write_text
from support_surfaces.formats.images import write_image
from support_surfaces.robot.layers import MapLayers, MapSurface
from support_surfaces.robot.navigation import NavigationGrid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.tiles import BELOW, COLUMN, TILE
from support_surfaces.room.poses import FARTHEST, upright
from support_surfaces.room.surfaces import KINDS
from support_surfaces.room.volume import VOXEL

FORMAT_VERSION = 1
_NUMBERS = {"floor_height": float, "level": float} | dict.fromkeys(
    ("frames", "unposed", "doubted", "jumps", "last_id"), int
)
_FIELDS = COLUMN.names or ()
_LETHAL, _UNKNOWN, _FREE = 0, 205, 254  # the greys of map_saver
_TALLEST = 1000.0  # metres from the floor to any surface


def save_map(room_map: RoomMap, path: str | Path) -> None:
    """Writes an .npz of plain arrays, whole or not at all."""
    tiles = room_map.tiles.used
    filled = tiles.view(np.uint8).any(axis=(1, 2))
    arrays = {name: tiles[name][filled] for name in _FIELDS} | {name: getattr(room_map, name) for name in _NUMBERS}
    arrays |= {"tiles": np.array(list(room_map.tiles.places), np.int64).reshape(-1, 2)[filled]}
    save_arrays(path, "map", FORMAT_VERSION, arrays | {"frame_id": room_map.frame_id, "resolution": VOXEL})


def load_map(path: str | Path) -> RoomMap:
    """Refuses a file that is damaged, past the map's limits, or of a newer format version."""
    arrays = load_arrays(path, "map", FORMAT_VERSION)
    with checking(path, "map"):
        if arrays["frame_id"].dtype.kind != "U" or arrays["resolution"].item() != VOXEL:
            raise ValueError(f"it names no frame, or its cells are not {VOXEL} m")
        room_map = RoomMap(arrays["frame_id"].item())
        for name, kind in _NUMBERS.items():
            setattr(room_map, name, number := kind(arrays[name].item()))
            if not (0 <= number < 2**31 if kind is int else abs(number) < FARTHEST):
                raise ValueError(f"its {name} is impossible")
        keys = arrays["tiles"].astype(np.int64, casting="safe").reshape(-1, 2)
        if len(np.unique(keys, axis=0)) < len(keys) or (np.abs(keys * float(TILE * VOXEL)) > 2 * FARTHEST).any():
            raise ValueError("its tiles overlap, or lie nowhere")
        shapes = {name: (len(keys), TILE, TILE, *COLUMN[name].shape) for name in _FIELDS}
        fields = {name: arrays[name].astype(COLUMN[name].base, casting="safe", copy=False) for name in _FIELDS}
        if any(fields[name].shape != shape for name, shape in shapes.items()) or not _possible(fields, room_map):
            raise ValueError("its cells are impossible")
        room_map.tiles.make([(x, y) for x, y in keys.tolist()])
        for name, values in fields.items():
            room_map.tiles.used[name] = values
    return room_map


def _possible(fields: dict[str, Array], room_map: RoomMap) -> bool:
    highest = {"belief": 1.001, "kind": len(KINDS) - 1, "ground": BELOW, "id": room_map.last_id, "height": FARTHEST}
    if not all(np.abs(fields[name]).max(initial=0) <= most for name, most in highest.items()):
        return False
    heights = np.append(fields["height"][fields["belief"] > 0], room_map.level)
    return bool(fields["belief"].min(initial=0) >= 0 and np.abs(heights - room_map.floor_height).max() < _TALLEST)


def export_navigation(grid: NavigationGrid, path: str | Path) -> None:
    """Writes map_server's YAML file at `path`, and its image beside it as a .pgm."""
    path = Path(path)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: the name of a map_server map must end in .yaml")
    occupancy, image = grid.occupancy, path.with_suffix(".pgm")
    greys = np.select([occupancy == 100, occupancy == 0], [_LETHAL, _FREE], _UNKNOWN).astype(np.uint8)
    write_image(image, greys[::-1])  # an image's rows run down
    document = {
        "image": image.name,
        "mode": "trinary",
        "resolution": grid.resolution,
        "origin": [*np.round(grid.origin, 6).tolist(), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # under the 0.19608 of unknown's grey, which must not load as free
    }
    write_text(path, yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True))


def save_prediction(layers: MapLayers, pose: Array, path: str | Path) -> None:
    """The map's layers, with the array names of a saved Scene, as the camera at `pose` would have them."""
    arrays = {name: getattr(layers, name) for name in ("probability", "state", "resolution")}
    camera_from_grid = np.linalg.solve(pose, upright((*layers.origin, layers.heights[0])))
    write_npz(path, arrays | {"heights": layers.heights - layers.heights[0], "camera_from_grid": camera_from_grid})


def map_document(room_map: RoomMap, surfaces: list[MapSurface]) -> dict[str, Any]:
    """For JSON. Heights and outlines are in the fixed frame."""
    listed = []
    for surface in surfaces:
        rings = surface.outline.exterior, *surface.outline.interiors
        shell, *holes = (np.array(ring.coords)[:-1].round(3).tolist() for ring in rings)
        measures = {name: round(getattr(surface, name), 4) for name in ("height", "area", "seen_area")}
        listed.append({"id": surface.id, "kind": surface.kind, **measures, "outline": shell, "holes": holes})
    about = {name: getattr(room_map, name) for name in ("frame_id", "frames", "unposed", "doubted", "jumps")}
    return {"format_version": 1, **about, "floor_height": round(room_map.floor_height, 4), "surfaces": listed}
