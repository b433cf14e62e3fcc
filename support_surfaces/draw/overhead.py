"""The scene from above, with its walls square to the page and the camera looking up it."""

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.draw import ink
from support_surfaces.draw.lens import view_points
from support_surfaces.draw.overlay import height_text
from support_surfaces.formats.colors import Color, mixed, pale, surface_colors
from support_surfaces.room.scene import Scene, State
from support_surfaces.room.surfaces import Surface

UNKNOWN: Color = (226, 229, 234)
NO_SURFACE: Color = ink.WHITE
UPRIGHT: Color = (62, 68, 80)
_BAR_LENGTHS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)


def draw_overhead(scene: Scene, *, size: int = 600) -> Array:
    """RGB, 8 bits, `size` pixels square. Seen surfaces are solid, inferred ones hatched, and the unknown is grey."""
    unit = size / 600
    image = ink.filled((size, size), UNKNOWN)
    pixel_from_grid = _page(scene, size)
    if len(scene.heights):
        known = _cells_on_page(scene, scene.state[0] == State.SEEN, pixel_from_grid, (0, 0, size, size))
        ink.paint(image, known, 0, 0, NO_SURFACE)
    _draw_field_of_view(image, scene, pixel_from_grid)
    tags = []
    pairs = zip(scene.surfaces, surface_colors(scene.surfaces), strict=True)
    for surface, color in sorted(pairs, key=lambda pair: pair[0].height):
        spot = _draw_surface(image, scene, surface, color, pixel_from_grid, unit)
        if spot and surface.layer:
            tags.append((surface.area, (height_text(scene, surface), color, spot)))
    _draw_uprights(image, scene, pixel_from_grid, unit)
    _draw_camera(image, scene, pixel_from_grid, unit)
    _draw_scale(image, float(np.linalg.norm(pixel_from_grid[0, :2])), unit)
    ink.tag(image, [each for _, each in sorted(tags, reverse=True)], max(round(13 * unit), 8))
    return image


def fills(color: Color, shape: tuple[int, ...], unit: float) -> tuple[Color, Array]:
    """What the seen and the inferred part of a surface are filled with."""
    seen = mixed(color, ink.WHITE, 0.15)
    ramp = np.linspace(pale(color), seen, 256).astype(np.uint8)
    return seen, ramp.take(ink.hatching(shape[0], shape[1], max(round(9 * unit), 4)), axis=0)


def _heading(scene: Scene) -> Array:
    """Where the camera looks, or if that is straight down, where the top of its image is."""
    _, down, ahead = scene.grid_from_camera[:2, :3].T
    heading = ahead if np.linalg.norm(ahead) > 0.3 else -down
    return heading / np.linalg.norm(heading)


def _page(scene: Scene, size: int) -> Array:
    """2x3, pixel from grid: fits the camera and the surfaces on to the page."""
    first = scene.grid_from_camera[:2, :3] @ scene.walls[0]
    x, y = first / np.linalg.norm(first)
    x, y = max([(x, y), (-y, x), (-x, -y), (y, -x)], key=lambda way: float(_heading(scene) @ way))
    rotation, eye = np.array([[y, -x], [-x, -y]]), scene.grid_from_camera[:2, 3]
    shells = [ring for surface in scene.surfaces for ring in ink.rings_of(surface.outline)[:1]]
    points = np.vstack([eye, *(shells or [eye + 3 * _heading(scene)])]) @ rotation.T
    low, high = points.min(0), points.max(0)
    scale = 0.82 * size / max((high - low).max(), 0.3)
    return np.c_[scale * rotation, (size / 2, size * 0.48) - scale * (low + high) / 2]


def _cells_on_page(scene: Scene, cells: Array, pixel_from_grid: Array, box: tuple[int, ...]) -> Array:
    """8-bit coverage of a box (left, top, width, height), with the cells' steps rounded off."""
    matrix = pixel_from_grid @ np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1 / scene.resolution]]) * scene.resolution
    matrix[:, 2] -= box[:2]
    blurred = cv2.warpAffine(cells.astype(np.float32), matrix, box[2:], flags=cv2.INTER_CUBIC)
    return np.asarray(((blurred - 0.5) * np.linalg.norm(matrix[0, :2]) + 0.5).clip(0, 1) * 255, np.uint8)


def _draw_surface(
    image: Array, scene: Scene, surface: Surface, color: Color, pixel_from_grid: Array, unit: float
) -> tuple[float, float] | None:
    """Returns the place for its tag."""
    rings = [ring @ pixel_from_grid[:, :2].T + pixel_from_grid[:, 2] for ring in ink.rings_of(surface.outline)]
    coverage = np.zeros(image.shape[:2], np.uint8)
    if rings:
        cv2.fillPoly(coverage, [ink.fixed(ring) for ring in rings], 255, cv2.LINE_AA, ink.SHIFT)
    left, top, width, height = bounds = cv2.boundingRect(coverage)
    if not width:
        return None
    box = np.s_[top : top + height, left : left + width]
    if surface.layer:
        pad = round(12 * unit)
        shadow = cv2.GaussianBlur(np.pad(coverage[box], pad), (0, 0), 3.5 * unit) // 3
        ink.paint(image, shadow, left - pad + round(2 * unit), top - pad + round(3 * unit), ink.INK)
    else:
        color = mixed(color, ink.WHITE, 0.4)

    # Cells beside the surface count as seen or not like their neighbours in it, as the outline cuts across cells.
    own, unseen = np.zeros((2, *scene.state.shape[1:]), np.uint8)
    own[surface.cells], unseen[surface.cells] = 1, scene.state[surface.layer][surface.cells] != State.SEEN
    inferred = _cells_on_page(scene, np.where(own, unseen, cv2.dilate(unseen, None)), pixel_from_grid, bounds)
    seen, hatched = fills(color, (height, width), unit)
    filling = ink.filled((height, width), seen)
    ink.paint(filling, inferred, 0, 0, hatched)
    ink.paint(image, coverage[box], left, top, filling)
    ink.stroke(image, rings, mixed(color, ink.INK, 0.3), max(round(1.4 * unit), 1))
    spot = ink.deepest(coverage[box] > 127)
    return spot and (left + spot[0], top + spot[1])


def _draw_uprights(image: Array, scene: Scene, pixel_from_grid: Array, unit: float) -> None:
    """Walls and the faces of things: where depth points pile up over one spot."""
    x, y, z = view_points(scene)
    slopes = [
        cv2.magnitude(*(cv2.Sobel(axis, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))) for axis in (x, y, z)
    ]
    rise, run = slopes[2], cv2.magnitude(slopes[0], slopes[1])
    kept = (z > 0.08) & (rise > 0.4 * run)
    area = (rise * scene.view.depth / scene.view.camera.fx)[kept].clip(0, 0.002)
    column, row = np.rint(pixel_from_grid[:, :2] @ [x[kept], y[kept]] + pixel_from_grid[:, 2:]).astype(int)
    size = len(image)
    on_page = (column >= 0) & (column < size) & (row >= 0) & (row < size)
    piled = np.bincount((row * size + column)[on_page], area[on_page], size * size).reshape(size, size)
    spread = 1.3 * unit
    tallness = cv2.GaussianBlur(piled.astype(np.float32), (0, 0), spread) * 2.5 * spread
    tallness *= np.linalg.norm(pixel_from_grid[0, :2])
    ink.paint(image, (((tallness - 0.03) / 0.2).clip(0, 1) * 230).astype(np.uint8), 0, 0, UPRIGHT)


def _draw_field_of_view(image: Array, scene: Scene, pixel_from_grid: Array) -> None:
    """Its leftmost and rightmost rays. A camera that sees the floor beneath itself has none."""
    view, (x, y) = scene.view.camera, _heading(scene)
    corners = np.linalg.solve(view.matrix, [[0, view.width] * 2, [0, 0, view.height, view.height], [1] * 4])
    rays = (scene.grid_from_camera[:2, :3] @ corners).T
    if (rays @ (x, y) > 0).all():
        eye = pixel_from_grid @ (*scene.grid_from_camera[:2, 3], 1)
        sides = rays[np.argsort(rays @ (y, -x) / (rays @ (x, y)))[[0, -1]]] @ pixel_from_grid[:, :2].T
        ends = eye + 2 * len(image) * sides / np.linalg.norm(sides, axis=1, keepdims=True)
        ink.stroke(image, [np.array([ends[0], eye, ends[1]])], mixed(UNKNOWN, ink.MUTED, 0.45))


def _draw_camera(image: Array, scene: Scene, pixel_from_grid: Array, unit: float) -> None:
    eye, ahead = pixel_from_grid @ (*scene.grid_from_camera[:2, 3], 1), pixel_from_grid[:, :2] @ _heading(scene)
    ahead *= unit / np.linalg.norm(ahead)
    body = np.array([(0, -3), (-8, 7), (8, 7), (0, -3), (9, -3), (9, -20), (-9, -20), (-9, -3), (0, -3)])
    corners = eye + body @ np.array([(-ahead[1], ahead[0]), ahead])
    ink.stroke(image, [corners], ink.WHITE, max(round(4 * unit), 1))
    cv2.fillPoly(image, [ink.fixed(corners)], ink.INK, cv2.LINE_AA, ink.SHIFT)


def _draw_scale(image: Array, pixels_per_metre: float, unit: float) -> None:
    metres = min(_BAR_LENGTHS, key=lambda length: abs(np.log(length * pixels_per_metre / (90 * unit))))
    left, y, tick = round(20 * unit), len(image) - round(22 * unit), round(4 * unit)
    right = left + round(metres * pixels_per_metre)
    bar = np.array([(left, y - tick), (left, y + tick), (left, y), (right, y), (right, y - tick), (right, y + tick)])
    cv2.polylines(image, [bar.astype(np.int32)], False, ink.INK, max(round(1.5 * unit), 1))
    ink.write(image, f"{metres:g} m", right + 2 * tick, y, max(round(13 * unit), 8))
