"""Depth, colour and label images on disk."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import DAMAGE, Array, atomic_path

DEPTH_SUFFIXES = (".png", ".pgm", ".tif", ".tiff", ".npy")
COLOR_SUFFIXES = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".tif", ".tiff", ".webp")
MAX_PIXELS = 1 << 26  # 8192 x 8192


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Pillow reads the size from the header alone, so that oversized images are refused before they are decoded."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            with Image.open(file) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError as error:
            raise InputError(
                f"{path}: the image is larger than the limit of {MAX_PIXELS // 10**6} megapixels"
            ) from error
        except UnidentifiedImageError as error:
            raise InputError(f"{path}: not an image, or a corrupt one") from error
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"{path}: corrupt image ({error})") from error


def read_depth(path: str | Path) -> Array:
    """The values as stored. The detector judges whether they can be depth."""
    path = Path(path)
    if path.suffix.lower() == ".npy":
        try:
            return np.asarray(np.lib.format.open_memmap(path, mode="r"))
        except (FileNotFoundError, PermissionError):
            raise
        except DAMAGE as error:
            raise InputError(f"{path}: not a readable .npy array ({error})") from error
    with _opened(path) as image:
        image.verify()
    # Pillow would stretch a PGM whose stated maximum is not 65535.
    depth = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if depth is None:
        raise InputError(f"{path}: corrupt image")
    return np.asarray(depth)


def read_labels(path: str | Path) -> Array:
    """The values as stored, which for an image with a palette are its indices."""
    with _opened(Path(path)) as image:
        return np.array(image)


def read_color(path: str | Path, upright: bool = True) -> Array:
    """RGB, 8 bits. `upright` obeys EXIF rotation, as photo viewers do."""
    with _opened(Path(path)) as image:
        shown = (ImageOps.exif_transpose(image) or image) if upright else image
        if shown.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
            shown = Image.fromarray((np.asarray(shown) >> 8).astype(np.uint8))
        return np.array(shown.convert("RGB"))


def write_image(path: str | Path, image: Array) -> None:
    """Writes an RGB or one-channel image, in the format that the suffix names."""
    try:
        _, data = cv2.imencode(Path(path).suffix, image[..., ::-1] if image.ndim == 3 else image)
    except cv2.error as error:
        raise InputError(f"{path}: cannot write this kind of image; use .png or .jpg") from error
    with atomic_path(path) as partial:
        partial.write_bytes(data.tobytes())
