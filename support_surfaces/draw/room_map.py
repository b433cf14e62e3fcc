"""The map from above, with the fixed frame's x to the right: its surfaces, beside its navigation grid."""

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.draw import ink
from support_surfaces.draw.overhead import UNKNOWN, UPRIGHT, fills
from support_surfaces.formats.colors import FLOOR, RAISED, Color, mixed, pale
from support_surfaces.robot.layers import MapSurface
from support_surfaces.robot.navigation import Ground, NavigationGrid
from support_surfaces.room.scene import State

GROUND: dict[Ground, tuple[str, Color]] = {
    Ground.UNKNOWN: ("unknown", UNKNOWN),
    Ground.INFERRED: ("inferred floor", pale(FLOOR)),
    Ground.FREE: ("free", ink.WHITE),
    Ground.OBSTACLE: ("obstacle", UPRIGHT),
    Ground.OVERHANG: ("overhang", (245, 160, 60)),
    Ground.DROP: ("drop", (226, 40, 50)),
}
_MARGIN, _LEGEND = 20, 36  # pixels


def draw_map(surfaces: list[MapSurface], grid: NavigationGrid, *, size: int = 760) -> Array:
    """RGB, 8 bits; each half is `size` pixels wide. Inferred parts of surfaces are hatched."""
    corners = [grid.origin, grid.origin + np.array(grid.cells.shape[::-1]) * grid.resolution]
    corners += [np.reshape(surface.outline.bounds, (2, 2)) for surface in surfaces]
    low, high = np.vstack(corners).min(axis=0), np.vstack(corners).max(axis=0)
    scale = (size - 2 * _MARGIN) / max((high - low).max(), 1)
    shape = round((high - low)[1] * scale) + 2 * _MARGIN, size

    def on_page(points: Array) -> Array:
        return (points - (low[0], high[1])) * (scale, -scale) + _MARGIN

    def spread(cells: Array, origin: Array) -> Array:
        (x, y), step = on_page(origin + grid.resolution / 2), scale * grid.resolution
        return cv2.warpAffine(cells, np.array([[step, 0, x], [0, -step, y]]), shape[::-1], flags=cv2.INTER_NEAREST)

    # On a large map several cells share a pixel, and a thin barrier must not fall between pixels.
    block = np.ones((int(np.ceil(1 / (scale * grid.resolution))),) * 2, np.uint8)
    ground = spread(cv2.dilate(grid.cells, block), grid.origin)
    navigation = np.array([color for _, color in GROUND.values()], np.uint8)[ground]

    image, tags = ink.filled(shape, UNKNOWN), []
    image[(ground == Ground.OBSTACLE) | (ground == Ground.OVERHANG)] = UPRIGHT
    for surface in sorted(surfaces, key=lambda each: each.height):
        raised = surface.kind != "floor"
        color = RAISED[surface.id % len(RAISED)] if raised else mixed(FLOOR, ink.WHITE, 0.4)
        states = spread(surface.cells, surface.origin) * (raised or ground != Ground.OBSTACLE)
        left, top, width, height = cv2.boundingRect(states)
        if width:
            states, part = (each[top : top + height, left : left + width] for each in (states, image))
            seen, hatched = fills(color, states.shape, 1)
            part[states == State.SEEN], part[states == State.INFERRED] = seen, hatched[states == State.INFERRED]
        if width and raised:
            ink.stroke(image, map(on_page, ink.rings_of(surface.outline)), mixed(color, ink.INK, 0.3))
            if surface.area * scale**2 > 30**2 and (spot := ink.deepest(states > 0)):
                text = f"{surface.kind} {surface.height - grid.floor_height:.2f} m"
                tags.append((surface.area, (text, color, (left + spot[0], top + spot[1]))))
    ink.tag(image, [each for _, each in sorted(tags, reverse=True)], 11)
    return np.vstack([np.hstack([image, navigation]), _legend(size, scale)])


def _legend(size: int, pixels_per_metre: float) -> Array:
    strip, middle = ink.filled((_LEGEND, 2 * size), ink.WHITE), _LEGEND // 2
    metres = 10 ** np.floor(np.log10(250 / pixels_per_metre))
    end = _MARGIN + round(metres * pixels_per_metre)
    strip[middle - 1 : middle + 1, _MARGIN:end] = ink.INK
    ink.write(strip, f"{metres:g} m      hatched: inferred", end + 8, middle, 13)
    left = size + _MARGIN
    for name, color in GROUND.values():
        strip[middle - 7 : middle + 7, left : left + 14] = ink.MUTED
        strip[middle - 6 : middle + 6, left + 1 : left + 13] = color
        left = ink.write(strip, name, left + 19, middle, 13) + 18
    return strip
