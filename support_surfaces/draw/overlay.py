"""The surfaces drawn into the camera's image: tinted where they are seen, hatched where they are inferred."""

from typing import NamedTuple

import cv2
import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.draw import ink
from support_surfaces.draw.lens import onto_camera, project_ring, subdivided, view_points
from support_surfaces.formats.colors import Color, mixed, surface_colors
from support_surfaces.room.camera import Camera
from support_surfaces.room.scene import Scene, State
from support_surfaces.room.surfaces import Surface

MOST_SURFACES = 127  # a pixel's code is one byte: twice its surface's number, from 1, plus 1 if it is inferred
_THINNEST_COVER = {"bed": 0.1, "seat": 0.05}  # anything lower on a surface is noise, or a fold in it
# Opacity where seen, between the hatching's lines, and on them. The floor is hidden by everything, so it is faint.
_RAISED_OPACITY, _FLOOR_OPACITY = (0.58, 0.16, 0.9), (0.36, 0.0, 0.42)


class _Drawn(NamedTuple):
    surface: Surface
    color: Color
    rings: list[Array]  # in pixels
    box: tuple[slice, slice]


def draw_overlay(
    scene: Scene, color: Array | None = None, *, height: int | None = None, upright: bool = False
) -> Array:
    """RGB, 8 bits. `color` is RGB and registered to depth; without it, the depth image is drawn on.

    The picture has the size of that image, or is scaled to `height`. `upright` first turns the image of a camera
    that is on its side or upside down.
    """
    photo = None if color is None else as_rgb(color)
    camera = scene.camera if photo is None else scene.camera.resized(*photo.shape[1::-1])
    turns = _quarter_turns(scene.up) if upright else 0
    if height:
        scale = height / (camera.width if turns % 2 else camera.height)
        camera = camera.resized(max(round(camera.width * scale), 1), max(round(camera.height * scale), 1))
    if photo is None:
        photo = onto_camera(scene, camera, depth_colors(scene))
    elif len(photo) != camera.height:
        smoothing = cv2.INTER_AREA if len(photo) > camera.height else cv2.INTER_CUBIC
        photo = cv2.resize(photo, (camera.width, camera.height), interpolation=smoothing)

    unit = max(min(camera.width, camera.height) / 480, 0.7)
    drawn = _project(scene, camera)
    codes = _codes(scene, camera, drawn)
    image = _tinted(photo, codes, drawn, round(9 * unit))
    distances = np.array([np.inf, *(abs(each.surface.height - scene.camera_height) for each in drawn)])
    tags: list[tuple[str, Color, tuple[float, float]]] = []
    for number, each in enumerate(drawn, 1):
        _outline(image, codes, distances < distances[number], each, unit)
        if not each.surface.layer and any(color == each.color for _, color, _ in tags):
            continue  # one tag is enough for all the pieces of the floor
        if spot := ink.deepest(codes[each.box] == 2 * number) or ink.deepest(codes[each.box] == 2 * number + 1):
            x, y = _turned(spot[0] + each.box[1].start, spot[1] + each.box[0].start, camera, turns)
            tags.append((height_text(scene, each.surface), each.color, (x, y)))
    image = np.ascontiguousarray(np.rot90(image, turns))
    ink.tag(image, tags, round(12 * unit))
    return image


def height_text(scene: Scene, surface: Surface) -> str:
    """A tilde marks a height above a floor that was not seen."""
    return f"{'' if scene.floor_seen else '~'}{surface.height:.2f} m" if surface.layer else "floor"


def as_rgb(color: Array) -> Array:
    color = np.atleast_3d(color)
    if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] not in (1, 3, 4) or not color.size:
        raise InputError(f"colour must be an 8-bit grey, RGB or RGBA image, not {color.dtype} of shape {color.shape}")
    return np.ascontiguousarray(color.repeat(3, 2) if color.shape[2] == 1 else color[..., :3])


def depth_colors(scene: Scene) -> Array:
    """The working depth image from warm white (near) to slate (far), which leaves strong colours to the surfaces."""
    depth = scene.view.depth
    readings = depth[::4, ::4][depth[::4, ::4] > 0]
    near, far = np.log(np.percentile(readings, (1, 99))).tolist() if readings.size else (0.0, 1.0)
    logarithm = np.log(np.maximum(depth, 1e-3))
    relief = cv2.Laplacian(cv2.GaussianBlur(logarithm, (0, 0), 1.5), cv2.CV_32F).clip(-0.012, 0.012)
    shade = (logarithm - near) / max(far - near, 0.2) - 6 * relief
    ramp = np.vstack([(24, 26, 32), np.linspace((244, 240, 232), (84, 94, 116), 255)]).astype(np.uint8)
    return ramp.take((shade.clip(0, 1) * 254 + 1).astype(np.uint8) * (depth > 0), axis=0)


def _quarter_turns(up: Array) -> int:
    """Anticlockwise. A camera that looks straight down has no better way up."""
    return round(np.arctan2(up[0], -up[1]) / (np.pi / 2)) % 4 if abs(up[2]) < 0.95 else 0


def _turned(x: float, y: float, camera: Camera, turns: int) -> tuple[float, float]:
    right, below = camera.width - 1 - x, camera.height - 1 - y
    return ((x, y), (y, right), (right, below), (below, x))[turns]


def _project(scene: Scene, camera: Camera) -> list[_Drawn]:
    """The surfaces that are in view, largest first."""
    drawn = []
    pairs = sorted(zip(scene.surfaces, surface_colors(scene.surfaces), strict=True), key=lambda pair: -pair[0].area)
    for surface, color in pairs[:MOST_SURFACES]:
        rings = [project_ring(scene, camera, ring, surface.height) for ring in ink.rings_of(surface.outline)]
        if rings and len(rings[0]):
            size = (camera.width, camera.height)
            (left, top), (right, bottom) = np.clip([rings[0].min(0) - 1, rings[0].max(0) + 2], 0, size).astype(int)
            if left < right and top < bottom:
                drawn.append(
                    _Drawn(surface, color, [ring for ring in rings if len(ring)], np.s_[top:bottom, left:right])
                )
    return drawn


def _codes(scene: Scene, camera: Camera, drawn: list[_Drawn]) -> Array:
    """Which surface each pixel shows: a seen one, or else the nearest that is hidden there."""
    codes = np.zeros((camera.height, camera.width), np.uint8)
    z = view_points(scene, axes=(2,))[0]
    elevation, seen_any = onto_camera(scene, camera, z), np.zeros(codes.shape, bool)
    for index in np.argsort([-abs(each.surface.height - scene.camera_height) for each in drawn], kind="stable"):
        surface, _, rings, box = drawn[index]
        inside = np.zeros(codes[box].shape, np.uint8)
        cv2.fillPoly(inside, [ink.fixed(ring - (box[1].start, box[0].start)) for ring in rings], 1, shift=ink.SHIFT)
        free = inside.view(bool) & ~seen_any[box]
        np.copyto(codes[box], np.uint8(2 * index + 3), where=free)
        if surface.height < scene.camera_height and (scene.state[surface.layer][surface.cells] == State.SEEN).any():
            tolerance = _THINNEST_COVER.get(surface.kind, 0.025 if surface.layer else 0.04)
            on_it = (np.abs(elevation[box] - np.float32(surface.height)) < tolerance).view(np.uint8)
            seen = free & cv2.medianBlur(on_it, 5).view(bool)
            codes[box] -= seen
            seen_any[box] |= seen
    return codes


def _tinted(photo: Array, codes: Array, drawn: list[_Drawn], spacing: int) -> Array:
    colors, plain, lined = np.zeros((256, 3), np.uint8), np.zeros(256, np.float32), np.zeros(256, np.float32)
    for number, each in enumerate(drawn, 1):
        seen, between, on_line = _RAISED_OPACITY if each.surface.layer else _FLOOR_OPACITY
        colors[2 * number : 2 * number + 2] = each.color
        plain[2 * number : 2 * number + 2], lined[2 * number + 1] = (seen, between), (on_line - between) / 255
    opacity = cv2.LUT(codes, plain) + cv2.LUT(codes, lined) * ink.hatching(codes.shape[0], codes.shape[1], spacing)
    return cv2.blendLinear(cv2.LUT(cv2.merge([codes] * 3), colors[:, None]), photo, opacity, 1 - opacity)


def _outline(image: Array, codes: Array, nearer: Array, drawn: _Drawn, unit: float) -> None:
    """Not through the surfaces whose numbers `nearer` marks, and not along the edge of the view."""
    size, thickness = np.array(codes.shape[::-1]), max(round(1.6 * unit), 1) if drawn.surface.layer else 1
    for ring in drawn.rings:
        line = subdivided(ring, 6 * unit)
        x, y = line.clip(0, size - 1).astype(int).T
        kept = ~nearer[codes[y, x] >> 1] & ((line > 10 * unit) & (line < size - 10 * unit)).all(1)
        ends = np.flatnonzero(np.diff(kept, prepend=0, append=0)).reshape(-1, 2)
        ink.stroke(image, (line[start:end] for start, end in ends), mixed(drawn.color, ink.INK, 0.2), thickness)
