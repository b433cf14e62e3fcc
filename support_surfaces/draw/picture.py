"""The camera's view beside the view from above, over a legend."""

import cv2

from support_surfaces.core.files import Array
from support_surfaces.draw import ink
from support_surfaces.draw.overhead import NO_SURFACE, UNKNOWN, UPRIGHT, draw_overhead, fills
from support_surfaces.draw.overlay import draw_overlay, height_text
from support_surfaces.formats.colors import Color, surface_colors
from support_surfaces.room.scene import Scene

_PANEL, _MARGIN, _TITLE, _ROW, _COLUMN, _SWATCH = 600, 24, 50, 30, 345, 18
_TEXT, _MOST_ROWS = 14, 3
_SURE_OF_UP = 0.5


def draw_picture(scene: Scene, color: Array | None = None) -> Array:
    """RGB, 8 bits. `color` is RGB and registered to depth; without it, the depth image is drawn on."""
    overlay, overhead = draw_overlay(scene, color, height=_PANEL, upright=True), draw_overhead(scene, size=_PANEL)
    split = max(overlay.shape[1], _PANEL // 2) + 2 * _MARGIN
    width = split + _PANEL + _MARGIN
    columns = (width - 2 * _MARGIN) // _COLUMN
    rows = min(-(-len(scene.surfaces) // columns), _MOST_ROWS)
    legend = _TITLE + _PANEL + _ROW
    page = ink.filled((legend + rows * _ROW + _MARGIN + 4, width), ink.WHITE)

    for left, panel, title in ((_MARGIN, overlay, "From the camera"), (split, overhead, "From above")):
        page[_TITLE : _TITLE + _PANEL, left : left + panel.shape[1]] = panel
        ink.write(page, title, left, _TITLE - 20, 17, bold=True)
    _list_surfaces(page, scene, legend, rows, columns)
    end = _draw_key(page, legend + rows * _ROW)
    ink.write(page, _caveat(scene), end, legend + rows * _ROW, _TEXT, (190, 70, 40))
    return page


def _swatch(page: Array, left: int, middle: int, filling: Color | Array) -> int:
    top = middle - _SWATCH // 2
    page[top : top + _SWATCH, left : left + _SWATCH] = filling
    cv2.rectangle(page, (left, top), (left + _SWATCH - 1, top + _SWATCH - 1), (190, 195, 203))
    return left + _SWATCH + 8


def _list_surfaces(page: Array, scene: Scene, middle: int, rows: int, columns: int) -> None:
    """The largest surfaces, lowest first."""
    pairs = sorted(zip(scene.surfaces, surface_colors(scene.surfaces), strict=True), key=lambda pair: -pair[0].area)
    room = rows * columns
    listed = pairs if len(pairs) <= room else pairs[: room - 1]
    places = [(_MARGIN + place % columns * _COLUMN, middle + place // columns * _ROW) for place in range(room)]
    for (surface, color), (x, y) in zip(sorted(listed, key=lambda pair: pair[0].height), places, strict=False):
        name = f"{surface.kind} at {height_text(scene, surface)}" if surface.layer else "floor"
        x = ink.write(page, name, _swatch(page, x, y, color), y, _TEXT, bold=True)
        details = f"{surface.area:.2f} m², {1 - surface.seen_area / surface.area:.0%} inferred"
        ink.write(page, details, x + 8, y, _TEXT - 1, ink.MUTED)
    if len(listed) < len(pairs):
        ink.write(page, f"and {len(pairs) - len(listed)} smaller surfaces", *places[-1], _TEXT, ink.MUTED)


def _draw_key(page: Array, middle: int) -> int:
    seen, inferred = fills(ink.MUTED, (_SWATCH, _SWATCH), 0.7)
    key: dict[str, Color | Array] = {"seen": seen, "inferred": inferred, "no floor": NO_SURFACE}
    x = _MARGIN
    for name, filling in (key | {"wall or object": UPRIGHT, "unknown": UNKNOWN}).items():
        x = ink.write(page, name, _swatch(page, x, middle, filling), middle, _TEXT, ink.MUTED) + 22
    return x


def _caveat(scene: Scene) -> str:
    if not scene.surfaces:
        return "No surfaces were found."
    if scene.up_confidence < _SURE_OF_UP:
        return "The direction of up is a guess."
    return "" if scene.floor_seen else "The floor was not seen: its height is a guess."
