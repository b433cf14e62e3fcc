"""A photo's answers on disk: label images, and boxes and polygons as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from support_surfaces.core.files import write_text
from support_surfaces.formats.images import write_image
from support_surfaces.image.labeling import Labeling


def write_labeling(folder: Path, name: str, labeling: Labeling, fingerprint: str) -> None:
    """Writes `visible/NAME.png`, `complete/NAME.png` and, last, `layouts/NAME.json`."""
    write_image(folder / "visible" / f"{name}.png", labeling.visible)
    write_image(folder / "complete" / f"{name}.png", labeling.complete)
    document = {
        "width": labeling.visible.shape[1],
        "height": labeling.visible.shape[0],
        "classes": asdict(labeling.classes),
        "boxes": [
            {"name": box.name, "score": round(box.score, 3), "corners": [round(edge, 1) for edge in box.corners]}
            for box in labeling.boxes
        ],
        "layouts": [
            [
                {
                    "label": p.label,
                    "name": p.name,
                    "score": round(p.score, 3),
                    "points": p.points.astype(float).round(1).tolist(),
                }
                for p in layout
            ]
            for layout in labeling.layouts
        ],
        "fingerprint": fingerprint,
    }
    write_text(folder / "layouts" / f"{name}.json", json.dumps(document, ensure_ascii=False) + "\n")


def written_fingerprint(folder: Path, name: str) -> str | None:
    """What `write_labeling` was given, or None if it has not finished this photo."""
    try:
        return str(json.loads((folder / "layouts" / f"{name}.json").read_bytes())["fingerprint"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
