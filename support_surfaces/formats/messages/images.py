"""The one decoder of sensor_msgs/Image and CompressedImage, for the nodes and for bags."""

import io
import re
import struct
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.room.camera import MAX_SIDE

# Each encoding's element type, its channels, and OpenCV's conversion to RGB where it needs one.
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    "8UC1": ("u1", 1, None),
    "16UC1": ("u2", 1, None),
    "32FC1": ("f4", 1, None),
    "64FC1": ("f8", 1, None),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "8UC4": ("u1", 4, cv2.COLOR_BGRA2RGB),
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    **{
        f"{name}{bits}": (f"u{bits // 8}", channels, conversion)
        for bits in (8, 16)
        for name, channels, conversion in (
            ("mono", 1, None),
            ("rgb", 3, None),
            ("bgr", 3, cv2.COLOR_BGR2RGB),
            ("rgba", 4, cv2.COLOR_RGBA2RGB),
            ("bgra", 4, cv2.COLOR_BGRA2RGB),
            # OpenCV names a Bayer pattern from its second row and column.
            ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
            ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
            ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
        )
    },
}
_DEPTH_HEADER = struct.Struct("<iff")


def encoding_of(message: Any) -> str:
    return str(message.format if hasattr(message, "format") else message.encoding)[:60].strip()


def decode_image(message: Any) -> Array:
    """One channel or RGB, in the image's own element type. It may share memory with the message."""
    if not hasattr(message, "format"):
        return _raw(message)
    data = memoryview(message.data)
    if "compressedDepth" in message.format:
        return _compressed_depth(message.format, data)
    image = _decompress(data)
    if image.ndim == 2:
        return _to_rgb(image, message.format.split(";")[0])
    # The transport hands OpenCV the channels as they are, unless it names a conversion to bgr.
    return image[..., ::-1] if re.match(r"rgb.*compressed(?! bgr)", message.format) else image


def decode_depth(message: Any) -> Array:
    """uint16 in the driver's unit, or float32 metres (REP 118)."""
    depth = decode_image(message)
    if not is_depth(depth):
        raise InputError(
            f"an image of encoding {encoding_of(message)!r} is not depth, which is 16UC1, mono16 or 32FC1, "
            "raw or compressed without loss"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(depth, np.float32 if depth.dtype.kind == "f" else np.uint16, ["C", "A", "W"])


def is_depth(image: Array) -> bool:
    return bool(image.ndim == 2 and image.dtype.itemsize > 1)


def decode_color(message: Any) -> Array:
    """RGB, 8 bits."""
    image = decode_image(message)
    if image.dtype.kind == "f":
        raise InputError(f"an image of encoding {encoding_of(message)!r} is not colour")
    if image.dtype == np.uint16:
        image = (image >> 8).astype(np.uint8)
    return np.ascontiguousarray(np.dstack([image] * 3) if image.ndim == 2 else image)


def image_fields(header: Fields, image: Array) -> Fields:
    """A sensor_msgs/Image of RGB, 8-bit labels, or depth."""
    encoding = (
        "rgb8" if image.ndim == 3 else {"uint8": "mono8", "uint16": "16UC1", "float32": "32FC1"}[image.dtype.name]
    )
    data = np.ascontiguousarray(image, image.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
    height, width = image.shape[:2]
    return {
        "header": header,
        "height": height,
        "width": width,
        "encoding": encoding,
        "step": len(data) // height,
        "data": data,
    }


def check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"the image size must be 1 to {MAX_SIDE} a side, not {width}x{height}")


def _raw(message: Any) -> Array:
    if message.encoding not in _ENCODINGS:
        raise InputError(f"unknown image encoding {encoding_of(message)!r}")
    element, channels, _ = _ENCODINGS[message.encoding]
    stored = np.dtype((">" if message.is_bigendian else "<") + element)
    height, width, step, data = message.height, message.width, message.step, memoryview(message.data)
    check_size(width, height)
    row = width * channels * stored.itemsize
    if step < row and len(data) == row * height:  # some publishers leave the step 0, or count it in pixels
        step = row
    if step < row or len(data) < step * (height - 1) + row:
        raise InputError(
            f"the image is truncated: {width}x{height} {message.encoding} with step {step} came with {len(data)} bytes"
        )
    strides = (step, channels * stored.itemsize, stored.itemsize)
    image = np.ndarray((height, width, channels), stored, data, strides=strides).astype(element, copy=False)
    return _to_rgb(image[..., 0] if channels == 1 else image, message.encoding, channels)


def _to_rgb(image: Array, encoding: str, channels: int = 1) -> Array:
    _, expected, conversion = _ENCODINGS.get(encoding, ("", 0, None))
    if conversion is None or channels != expected:
        return image
    if channels == 2 and image.shape[1] % 2:
        raise InputError(f"a {encoding} image cannot have an odd width")
    try:
        return cv2.cvtColor(np.require(image, requirements=["C", "A"]), conversion)
    except cv2.error as error:
        raise InputError(f"a {image.shape[1]}x{image.shape[0]} image of {image.dtype} cannot be {encoding}") from error


def _decompress(data: memoryview) -> Array:
    """Pillow reads the size first, so an oversized image is refused before it is decoded."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
            check_size(*image.size)
            if image.mode.startswith("I"):
                return np.array(image).astype(np.uint16, copy=False)
            return np.array(image if image.mode in ("L", "F", "RGB") else image.convert("RGB"))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is larger than the limit of {MAX_SIDE} a side") from error
    except UnidentifiedImageError as error:
        raise InputError("the compressed image is not a PNG, JPEG or TIFF") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError) as error:
        raise InputError("the compressed image is truncated or corrupt") from error


def _compressed_depth(description: str, data: memoryview) -> Array:
    if len(data) <= _DEPTH_HEADER.size:
        raise InputError("the compressedDepth image is truncated")
    payload = data[_DEPTH_HEADER.size :]
    if "compressedDepth rvl" in description:
        from support_surfaces.formats.messages.rvl import decode_rvl  # Numba is slow to import

        stored = decode_rvl(payload)
    else:
        stored = _decompress(payload)
    if not description.startswith("32FC1") or not is_depth(stored):
        return stored
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(stored > 0, np.float32(a) / (stored.astype(np.float32) - np.float32(b)), np.float32("nan"))
