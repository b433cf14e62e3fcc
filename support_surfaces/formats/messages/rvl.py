"""Wilson's run-length, variable-length (RVL) depth coding, as compressed_depth_image_transport frames it."""

import struct

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.formats.messages.images import check_size


def decode_rvl(data: memoryview) -> Array:
    if len(data) < 8:
        raise InputError("the RVL image is truncated")
    columns, rows = struct.unpack_from("<II", data)
    check_size(columns, rows)
    words = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8).astype(np.uint32)
    pixels = np.zeros(rows * columns, np.uint16)
    if not _unpack(words, pixels):
        raise InputError("the RVL image is truncated or corrupt")
    return pixels.reshape(rows, columns)


@kernel
def _number(words: Array, nibble: int) -> tuple[int, int]:
    """Reads three bits from each nibble, lowest first, until one lacks its top bit. Gives -1 on bad data."""
    value = 0
    for shift in range(0, 33, 3):
        if nibble >> 3 >= len(words):
            break
        bits = (int(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))) & 15
        nibble += 1
        value |= (bits & 7) << shift
        if bits < 8:
            return value, nibble
    return -1, nibble


@kernel
def _unpack(words: Array, pixels: Array) -> bool:
    done, nibble, previous = 0, 0, 0
    while done < len(pixels):
        zeros, nibble = _number(words, nibble)
        readings, nibble = _number(words, nibble)
        if zeros < 0 or readings < 0 or done + zeros + readings > len(pixels):
            return False
        done += zeros
        for _ in range(readings):
            zigzag, nibble = _number(words, nibble)
            if zigzag < 0:
                return False
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            pixels[done] = previous & 0xFFFF
            done += 1
    return True


def warm_rvl() -> None:
    _unpack(np.zeros(1, np.uint32), np.zeros(1, np.uint16))
