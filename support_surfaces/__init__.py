"""Where things can rest, including the parts hidden behind clutter, from one RGB-D frame."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from support_surfaces.core.errors import InputError
    from support_surfaces.image.labeler import Labeler
    from support_surfaces.room.camera import Camera
    from support_surfaces.room.detector import Detector
    from support_surfaces.room.scene import Scene, State
    from support_surfaces.room.surfaces import Surface

__version__ = "0.1.0"
__all__ = ["Camera", "Detector", "InputError", "Labeler", "Scene", "State", "Surface"]

_HOMES = {
    "Camera": "room.camera",
    "Detector": "room.detector",
    "InputError": "core.errors",
    "Labeler": "image.labeler",
    "Scene": "room.scene",
    "State": "room.scene",
    "Surface": "room.surfaces",
}


def __getattr__(name: str) -> Any:
    # Importing Numba takes longer than all of `--help` may.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
