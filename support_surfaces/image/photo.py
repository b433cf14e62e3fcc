"""Any photo as the small RGB image, and the lattice of cells, that every later stage works on."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from support_surfaces.core import classifier
from support_surfaces.core.errors import InputError

Floats = NDArray[Any]  # float32
Bytes = NDArray[Any]  # uint8
Indices = NDArray[Any]  # int32

STRIDE = 4  # pixels of the working image per lattice cell
CELLS = 80 * 60  # the lattice keeps this area, and the photo's aspect
MAX_ASPECT = 4.0  # longer strips are squeezed, so that the short side keeps enough cells for context
MAX_PIXELS = 200_000_000


def as_rgb(photo: NDArray[Any]) -> Bytes:
    """Convert grey, RGB or RGBA, as 8 bits, 16 bits or floats from 0 to 1, into 8-bit RGB."""
    photo = np.asarray(photo)
    if photo.ndim == 2:
        photo = photo[:, :, None]
    if photo.ndim != 3 or photo.shape[2] not in (1, 3, 4) or photo.size == 0:
        raise InputError(f"a photo must be (rows, columns) with 1, 3 or 4 channels, not of shape {photo.shape}")
    if photo.shape[0] * photo.shape[1] > MAX_PIXELS:
        raise InputError(f"the photo has over {MAX_PIXELS // 10**6} megapixels: scale it down")
    photo = _eight_bits(photo[:, :, :3])
    return np.repeat(photo, 3, axis=2) if photo.shape[2] == 1 else np.ascontiguousarray(photo)


def _eight_bits(photo: NDArray[Any]) -> Bytes:
    if photo.dtype == np.uint8:
        return photo
    if photo.dtype.kind == "u" and photo.dtype.itemsize == 2:
        return (photo >> 8).astype(np.uint8)
    if photo.dtype.kind != "f":
        raise InputError(f"a photo must be uint8, uint16 or float, not {photo.dtype}")
    if not (photo.min() >= -0.01 and photo.max() <= 1.01):
        raise InputError("a float photo must hold values from 0 to 1: scale it, or convert it to uint8")
    return (np.clip(photo, 0, 1) * 255 + 0.5).astype(np.uint8)


def lattice_shape(rows: int, columns: int) -> tuple[int, int]:
    """Rows and columns of the lattice for a photo of this size."""
    aspect = min(max(columns / rows, 1 / MAX_ASPECT), MAX_ASPECT)
    return round((CELLS / aspect) ** 0.5), round((CELLS * aspect) ** 0.5)


def resize(image: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Resample to (rows, columns): averaging when shrinking, bilinear when growing. A last axis of 1 is kept."""
    if image.shape[:2] == (1, 1):  # OpenCV 4.5 misreads an array of one pixel
        return resize_labels(image, shape)
    shrinking = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    if image.ndim == 3 and image.shape[2] > 4 and shrinking:  # OpenCV averages at most four channels
        return np.dstack([resize(image[:, :, first : first + 4], shape) for first in range(0, image.shape[2], 4)])
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method).reshape(*shape[:2], *image.shape[2:])


def resize_labels(labels: Bytes, shape: tuple[int, ...]) -> Bytes:
    """Resample class indices, each output pixel taking the label under its centre."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(np.intp)
        for new, old in zip(shape[:2], labels.shape[:2], strict=True)
    )
    return labels.take(rows, axis=0).take(columns, axis=1)


def working_image(rgb: Bytes) -> Bytes:
    """The photo at `STRIDE` pixels per lattice cell: 320x240 for 4:3."""
    rows, columns = lattice_shape(rgb.shape[0], rgb.shape[1])
    return resize(rgb, (rows * STRIDE, columns * STRIDE))


def to_lab(rgb: Bytes) -> Floats:
    """CIE Lab, with L from 0 to 100."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32)
    return np.asarray(cv2.transform(lab, _LAB_FROM_BYTES), np.float32)


_LAB_FROM_BYTES = np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]], np.float32)


def blur(maps: Floats, sigma: float, sigma_rows: float | None = None) -> Floats:
    """Gaussian blur of (rows, columns, ...) maps."""
    blurred = cv2.GaussianBlur(maps, (0, 0), sigmaX=sigma, sigmaY=sigma_rows or sigma, borderType=cv2.BORDER_REFLECT)
    return np.asarray(blurred, np.float32).reshape(maps.shape)


def softmax(scores: Floats) -> Floats:
    """Probabilities along the last axis."""
    return classifier.probabilities(scores.reshape(-1, scores.shape[-1])).reshape(scores.shape)


def log(probabilities: Floats) -> Floats:
    """A logarithm that stays finite, so that no class is ever ruled out."""
    return np.log(probabilities + np.float32(1e-4))
