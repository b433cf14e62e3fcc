"""Pictures of a photo's labels."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support_surfaces.core.files import Array
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.labeling import Labeling
from support_surfaces.image.overhead import BLOCKED, Overhead
from support_surfaces.image.photo import as_rgb, resize, resize_labels
from support_surfaces.image.polygons import Polygon

_COLOURS = {
    "sky": (135, 200, 250),
    "tree": (20, 115, 50),
    "road": (125, 100, 185),
    "grass": (150, 215, 70),
    "water": (20, 80, 220),
    "building": (225, 150, 70),
    "mountain": (125, 80, 45),
    "floor": (60, 180, 110),
    "wall": (235, 190, 100),
    "ceiling": (135, 200, 250),
    "object": (230, 40, 90),
}
_PANEL = 400  # pixels on the longer side
_LINE = 22
_OPACITY = 0.6


def palette(classes: Classes) -> Array:
    """(256, 3) uint8 RGB, by label."""
    colours = np.zeros((256, 3), np.uint8)
    colours[BLOCKED], colours[UNKNOWN] = (170, 40, 30), (128, 128, 128)
    for label, name in enumerate(classes.names):
        spread = colorsys.hsv_to_rgb(label * 0.618 % 1, (0.9, 0.5)[label % 2], (1.0, 0.85, 0.65)[label % 3])
        colours[label] = _COLOURS.get(name, np.multiply(spread, 255))
    return colours


def overlay(rgb: Array, labels: Array, classes: Classes) -> Array:
    """The photo, tinted by class."""
    return cv2.addWeighted(palette(classes).take(labels, axis=0), _OPACITY, as_rgb(rgb), 1 - _OPACITY, 0)


def picture(rgb: Array, labeling: Labeling, overhead: Overhead | None = None) -> Array:
    """The photo with its boxes, the visible labels, the complete ones striped where inferred, and the best layout."""
    scale = _PANEL / max(labeling.visible.shape)
    shape = tuple(max(round(side * scale), _PANEL // 2) for side in labeling.visible.shape)
    factors = shape[1] / labeling.visible.shape[1], shape[0] / labeling.visible.shape[0]
    photo, colours = resize(as_rgb(rgb), shape), palette(labeling.classes)
    visible, complete = (resize_labels(labels, shape) for labels in (labeling.visible, labeling.complete))

    boxed = photo.copy()
    for box in labeling.boxes:
        if box.score >= 0.5:
            rows, columns = box.scaled(*factors).window(shape)
            cv2.rectangle(boxed, (columns.start, rows.start), (columns.stop, rows.stop), (255, 255, 0), 1)
    completed, inferred = overlay(photo, complete, labeling.classes), complete != visible
    stripes = np.where(np.indices(shape).sum(axis=0) % 8 < 2, 0.7, 1)[inferred]
    completed[inferred] = colours[complete[inferred]] * stripes[:, None]
    panels = {
        "photo": boxed,
        "visible": overlay(photo, visible, labeling.classes),
        "complete (striped: inferred)": completed,
    }
    if labeling.layouts:
        panels["best layout"] = _outlined(photo, [polygon.scaled(*factors) for polygon in labeling.layouts[0]], colours)

    present = {*np.unique(visible), *np.unique(complete), *(p.label for layout in labeling.layouts[:1] for p in layout)}
    legend = {labeling.classes.names[label]: colours[label] for label in sorted(present)}
    if overhead:
        for name, cells in (("visible", overhead.visible), ("complete", overhead.complete)):
            panels[f"{name}, from above"] = colours[resize_labels(cells, (shape[0], shape[0]))]
        legend |= {"(blocked)": colours[BLOCKED], "(unknown)": colours[UNKNOWN]}
    return _sheet(panels, legend)


def _outlined(photo: Array, polygons: Sequence[Polygon], colours: Array) -> Array:
    outlines = [([np.rint(polygon.points).astype(np.int32)], colours[polygon.label].tolist()) for polygon in polygons]
    filled = photo.copy()
    for corners, colour in outlines:
        cv2.fillPoly(filled, corners, colour)
    filled = cv2.addWeighted(filled, 0.4, photo, 0.6, 0)
    for corners, colour in outlines:
        cv2.polylines(filled, corners, True, colour, 2, cv2.LINE_AA)
    return filled


def _sheet(panels: dict[str, Array], legend: dict[str, Array]) -> Array:
    """Titled panels side by side, over a legend that wraps."""
    font = _font()
    lefts = np.cumsum([0, *(panel.shape[1] + 4 for panel in panels.values())]).tolist()
    x, y = 4, _LINE + len(next(iter(panels.values()))) + 4
    places = []
    for name in legend:
        length = int(font.getlength(name)) + 36
        x, y = (4, y + _LINE) if x + length > lefts[-1] else (x, y)
        places.append((x, y))
        x += length
    sheet = Image.new("RGB", (lefts[-1] - 4, y + _LINE), "white")
    pen = ImageDraw.Draw(sheet)
    for left, (title, panel) in zip(lefts[:-1], panels.items(), strict=True):
        sheet.paste(Image.fromarray(panel), (left, _LINE))
        pen.text((left + 4, 3), title, "black", font)
    for (x, y), (name, colour) in zip(places, legend.items(), strict=True):
        pen.rectangle((x, y + 1, x + 14, y + 15), tuple(colour.tolist()))
        pen.text((x + 20, y), name, "black", font)
    return np.asarray(sheet)


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's own font, which also has the letters of other languages' class names."""
    import matplotlib

    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 13)
