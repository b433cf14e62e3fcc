"""Text, tags, hatching and outlines, drawn in place into RGB images."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw, ImageFont
from shapely.geometry import Polygon

from support_surfaces.core.files import Array
from support_surfaces.formats.colors import Color, mixed

WHITE: Color = (255, 255, 255)
INK: Color = (40, 46, 56)
MUTED: Color = (112, 120, 132)
SHIFT = 4  # OpenCV draws at sixteenths of a pixel


@lru_cache(maxsize=32)
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    import matplotlib  # for the one font that every installation has

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)), size)


@lru_cache(maxsize=1024)
def _letters(text: str, size: int, bold: bool) -> Array:
    font = _font(size, bold)
    coverage = Image.new("L", (int(font.getlength(text)) + 2, round(1.5 * size)))
    ImageDraw.Draw(coverage).text((1, coverage.height / 2), text, 255, font, anchor="lm")
    return np.asarray(coverage)


@lru_cache(maxsize=64)
def _pill(width: int, height: int) -> Array:
    coverage = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(coverage).rounded_rectangle((0, 0, 4 * width - 1, 4 * height - 1), 2 * height - 1, 255)
    return np.asarray(coverage.reduce(4))


def filled(shape: tuple[int, ...], color: Color) -> Array:
    return np.tile(np.array(color * shape[1], np.uint8), shape[0]).reshape(shape[0], shape[1], 3)


def paint(image: Array, coverage: Array, left: int, top: int, color: Color | Array) -> None:
    """Lays a colour, or an image of the coverage's size, over `image` where the 8-bit coverage says."""
    x, y = max(left, 0), max(top, 0)
    target = image[y : max(top + coverage.shape[0], 0), x : max(left + coverage.shape[1], 0)]
    window = np.s_[y - top : y - top + target.shape[0], x - left : x - left + target.shape[1]]
    if target.size:
        share = coverage[window] * np.float32(1 / 255)
        over = color[window] if isinstance(color, np.ndarray) else filled(share.shape, color)
        target[:] = cv2.blendLinear(over, target, share, 1 - share)


def write(image: Array, text: str, left: int, middle: int, size: int, color: Color = INK, bold: bool = False) -> int:
    """Returns where the text ends."""
    letters = _letters(text, size, bold)
    paint(image, letters, left, middle - len(letters) // 2, color)
    return int(left + letters.shape[1])


def tag(image: Array, tags: Iterable[tuple[str, Color, Sequence[float]]], size: int) -> None:
    """Puts each text on a pill at its point, or just off it. One that would cover an earlier tag is left out."""
    placed: list[tuple[int, int, int]] = []
    for text, color, (x, y) in tags:
        height, width = np.add(_letters(text, size, True).shape, (2, size)).tolist()
        left = int(np.clip(x - width / 2, 2, image.shape[1] - width - 2))
        for shift in (0, 0.6, -0.6, 1.15, -1.15):
            top = int(np.clip(y + (shift - 0.5) * height, 2, len(image) - height - 2))
            if all(abs(top - row) > height or left > end or left + width < start for row, start, end in placed):
                placed.append((top, left, left + width))
                paint(image, _pill(width + 2, height + 2), left - 1, top - 1, WHITE)
                paint(image, _pill(width, height), left, top, mixed(color, INK, 0.22))
                write(image, text, left + size // 2, top + height // 2, size, WHITE, bold=True)
                break


def hatching(rows: int, columns: int, spacing: int) -> Array:
    """Diagonal lines, as 8-bit coverage."""
    across = np.abs(np.arange(rows + columns - 1) % spacing - spacing // 2)
    return sliding_window_view(((spacing * 0.16 + 0.5 - across).clip(0, 1) * 255).astype(np.uint8), columns)


def rings_of(outline: Polygon) -> list[Array]:
    """The shell, then the holes; each ends where it starts."""
    return [] if outline.is_empty else [np.array(ring.coords) for ring in (outline.exterior, *outline.interiors)]


def fixed(points: Array) -> Array:
    return np.rint(points * (1 << SHIFT)).astype(np.int32)


def stroke(image: Array, lines: Iterable[Array], color: Color, thickness: int = 1) -> None:
    cv2.polylines(image, [fixed(line) for line in lines], False, color, thickness, cv2.LINE_AA, SHIFT)


def deepest(mask: Array) -> tuple[float, float] | None:
    """The x and y of the point that is farthest inside a mask."""
    step = max(min(mask.shape) // 40, 1)
    _, depth, _, (x, y) = cv2.minMaxLoc(
        cv2.distanceTransform(np.pad(mask[::step, ::step], 1).view(np.uint8), cv2.DIST_L2, 3)
    )
    return ((x - 1) * step, (y - 1) * step) if depth else None
