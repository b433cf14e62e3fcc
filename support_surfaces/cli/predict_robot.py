"""What `predict` answers for a robot: places, objects, hazards, and ids that last."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.robot.settings import NavigationSettings

if TYPE_CHECKING:
    from support_surfaces.core.files import Array
    from support_surfaces.robot.tracking import Tracker
    from support_surfaces.room.placement import PlaceRequest
    from support_surfaces.room.scene import Scene

_POINT: dict[str, Any] = {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z")}
_METRES: dict[str, Any] = {"type": float, "metavar": "METRES"}
# The fields of PlaceRequest that are options.
_WISHES: dict[str, dict[str, Any]] = {
    "yaw": {"type": float, "metavar": "DEGREES", "help": "about up, from the camera's right (default: any)"},
    "clearance": _METRES | {"help": "free space for the gripper, beside and above the object"},
    "margin": _METRES | {"help": "to the surface's edge and to clutter (default 0.02)"},
    "near": _POINT | {"help": "a point to prefer, in the optical frame"},
    "surface": {"type": int, "metavar": "ID", "help": "a surface to prefer"},
    "heights": {"type": float, "nargs": 2, "metavar": ("LOW", "HIGH"), "help": "of the surface above the floor"},
    "reach": _METRES | {"help": "from the camera, or from --reach-from"},
    "reach_from": _POINT | {"help": "the arm's shoulder, in the optical frame"},
    "kinds": {"nargs": "+", "metavar": "KIND", "help": "of floor, table, seat, bed, shelf (default: table shelf)"},
    "inferred": {"action": "store_const", "const": True, "help": "hidden places instead: where to look next"},
    "count": {"type": int, "metavar": "N", "help": "at most this many (default 10)"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("placing")
    group.add_argument("--place", **_POINT, help="list places for a box of this size in metres")
    for name, how in _WISHES.items():
        group.add_argument("--" + name.replace("_", "-"), **how)
    group = parser.add_argument_group("robots")
    add_mask_argument(group)
    group.add_argument("--track", action="store_true", help="treat the frames as a video: steady surfaces, lasting ids")
    group.add_argument("--hazards", action="store_true", help="list obstacles, overhangs and drops")
    add_settings(parser, NavigationSettings, "hazards")


def add_mask_argument(parser: Any) -> None:
    parser.add_argument(
        "--mask", type=Path, metavar="PATH", help="an image, or a folder of NAME.png, that is not black on the robot"
    )


def read_mask(source: Path | None, name: str, shape: tuple[int, ...]) -> "Array | None":
    from support_surfaces.formats.images import read_labels

    if source is None:
        return None
    path = source / f"{name}.png" if source.is_dir() else source
    mask = read_labels(path)
    if mask.shape[:2] != shape[:2]:
        raise InputError(f"{path}: the mask is {mask.shape[1]}x{len(mask)}, but the depth has shape {shape}")
    colors = mask.reshape(*mask.shape[:2], -1)
    return colors[..., : 3 if colors.shape[2] > 2 else 1].max(axis=2) != 0  # without alpha


@dataclass(frozen=True)
class RobotAnswers:
    request: "PlaceRequest | None"
    mask: Path | None
    tracker: "Tracker | None"
    navigation: NavigationSettings | None

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> "RobotAnswers":
        from support_surfaces.robot.tracking import Tracker
        from support_surfaces.room.placement import PlaceRequest

        wishes = {name: getattr(arguments, name) for name in _WISHES if getattr(arguments, name) is not None}
        navigation = given_settings(arguments, NavigationSettings)
        for given, option in ((wishes, "place"), (navigation, "hazards")):
            if given and not getattr(arguments, option):
                raise InputError(f"--{next(iter(given)).replace('_', '-')} goes with --{option}")
        if "yaw" in wishes:
            wishes["yaw"] = math.radians(wishes["yaw"])
        if arguments.mask and not arguments.mask.exists():
            raise InputError(f"{arguments.mask}: no such mask")
        return cls(
            PlaceRequest(arguments.place, **wishes) if arguments.place else None,
            arguments.mask,
            Tracker() if arguments.track else None,
            NavigationSettings(**navigation) if arguments.hazards else None,
        )

    @property
    def sequential(self) -> bool:
        return self.tracker is not None

    def mask_for(self, name: str, shape: tuple[int, ...]) -> "Array | None":
        return read_mask(self.mask, name, shape)

    def steadied(self, scene: "Scene", pose: "Array | None") -> "Scene":
        return self.tracker.update(scene, pose) if self.tracker else scene

    def describe(self, scene: "Scene") -> dict[str, Any]:
        """For the frame's JSON. Poses and points are in the optical frame."""
        from support_surfaces.robot.navigation import Ground, frame_hazards
        from support_surfaces.room.placement import find_placements

        document: dict[str, Any] = {"objects": [_plain(thing) for thing in scene.objects]}
        if self.request:
            placements = find_placements(scene, self.request)
            document["placements"] = [_plain(placement) for placement in placements]
            document |= {} if placements else {"no_placement": placements.reason}
        if self.navigation:
            points, kinds, _ = frame_hazards(scene, self.navigation)
            document["hazards"] = {
                kind.name.lower(): points[kinds == kind].astype(float).round(3).tolist()
                for kind in (Ground.OBSTACLE, Ground.OVERHANG, Ground.DROP)
            }
        return document

    def summary(self, scene: "Scene") -> str:
        """Lines to print after the frame's surfaces, each with a newline before it."""
        if not (self.request or self.navigation):
            return ""
        document, lines = self.describe(scene), [""]
        for place in document.get("placements", ()):
            position = ", ".join(f"{row[3]:.3f}" for row in place["pose"][:3])
            what = "Inferred place" if place["inferred"] else "Place"
            lines.append(f"{what} at ({position}), {place['height']:.3f} m high, score {place['score']:.2f}")
        if "no_placement" in document:
            lines.append(f"No place: {document['no_placement']}.")
        if "hazards" in document:
            lines.append("Hazard cells: " + ", ".join(f"{len(at)} {kind}" for kind, at in document["hazards"].items()))
        return "\n".join(lines)


def _plain(answer: Any) -> dict[str, Any]:
    import numpy as np

    return {
        name: value if isinstance(value, int) else np.round(value, 6).tolist() for name, value in vars(answer).items()
    }
