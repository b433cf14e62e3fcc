"""A scene's surfaces as JSON, and as a table for people."""

from typing import Any

import numpy as np

from support_surfaces.room.scene import Scene
from support_surfaces.room.surfaces import Surface

FORMAT_VERSION = 1
_MEASURES = ("height", "area", "seen_area", "free_area", "confidence", "headroom")


def scene_document(scene: Scene) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "camera_from_grid": scene.camera_from_grid.round(6).tolist(),
        "camera_height": round(scene.camera_height, 4),
        "floor_seen": scene.floor_seen,
        "up_confidence": round(scene.up_confidence, 4),
        "surfaces": [_surface_document(surface) for surface in scene.surfaces],
    }


def _surface_document(surface: Surface) -> dict[str, Any]:
    shell, *holes = (
        np.array(ring.coords)[:-1].round(4).tolist() for ring in (surface.outline.exterior, *surface.outline.interiors)
    )
    measures = {name: round(getattr(surface, name), 4) for name in _MEASURES}
    return {
        "id": surface.id,
        "kind": surface.kind,
        "layer": surface.layer,
        **measures,
        "outline": shell,
        "holes": holes,
    }


def scene_table(scene: Scene) -> str:
    if not len(scene.heights):
        return "The frame has no depth readings in range, so there are no surfaces."
    floor = "the floor" if scene.floor_seen else "the floor, which is out of sight and so a guess"
    guess = "; up is a guess, so give it if you know it" if scene.up_confidence < 0.5 else ""
    lines = [
        f"The camera is {scene.camera_height:.2f} m above {floor}{guess}.",
        "kind   height    area  hidden  headroom  confidence",
        *(
            f"{each.kind:5}  {each.height:4.2f} m {each.area:5.2f} m2  {1 - each.seen_area / each.area:5.0%}"
            f"    {each.headroom:4.2f} m  {each.confidence:10.2f}"
            for each in scene.surfaces
        ),
    ]
    return "\n".join(lines if scene.surfaces else [lines[0], "No surfaces were found."])
