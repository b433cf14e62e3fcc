"""Messages and bags as drivers and recorders make them, for the tests of bags and nodes."""

import struct
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from support_surfaces.formats.folder import list_frames
from support_surfaces.formats.messages.camera_info import info_fields
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, header_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.topics import CLOUD, COMPRESSED, IMAGE, INFO

DEMO = files("support_surfaces") / "data" / "demo"
START = 1_700_000_000 * SECOND
OPTICAL = "camera_optical_frame"
HEADER = header_fields(START, OPTICAL)


@cache
def room(shrink=2):
    """The shipped frame's depth, camera and colour."""
    frame = list_frames(DEMO)[0]
    depth, color = (np.ascontiguousarray(image[::shrink, ::shrink]) for image in (frame.depth(), frame.color()))
    return depth, frame.camera.resized(*depth.shape[::-1]), color


def message(kind, fields):
    """As a bag's reader would get it."""
    from support_surfaces.formats.bags.types import bag_types

    return bag_types().deserialize(kind, bytes(bag_types().serialize(kind, fields)))


def octets(data):
    return np.frombuffer(bytes(data), np.uint8)


def raw(image, encoding, padding=0, big_endian=False):
    rows = image.astype(image.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(image), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    size = {"height": image.shape[0], "width": image.shape[1], "step": rows.shape[1]}
    return IMAGE, {
        "header": HEADER,
        **size,
        "encoding": encoding,
        "is_bigendian": int(big_endian),
        "data": rows.ravel(),
    }


def compressed(description, data):
    return COMPRESSED, {"header": HEADER, "format": description, "data": octets(data)}


def encoded(image, suffix=".png"):
    return cv2.imencode(suffix, image)[1].tobytes()


def rvl(depth):
    pixels, numbers, previous = depth.ravel().tolist(), [], 0
    edges = np.flatnonzero(np.diff(np.r_[0, depth.ravel() > 0, 0])).tolist()
    runs = [*zip(edges[::2], edges[1::2], strict=True), *([(len(pixels),) * 2] if not pixels[-1] else [])]
    done = 0
    for start, end in runs:
        numbers += [start - done, end - start]
        for pixel in pixels[start:end]:
            numbers.append(2 * (pixel - previous) if pixel >= previous else 2 * (previous - pixel) - 1)
            previous = pixel
        done = end
    digits = [f"{number:o}"[::-1] for number in numbers]
    nibbles = "".join("".join(f"{int(digit) + 8:x}" for digit in one[:-1]) + one[-1] for one in digits)
    words = np.frombuffer(bytes.fromhex(nibbles + "0" * (-len(nibbles) % 8)), ">u4")
    return struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()


def cloud(depth, camera, body=False, padding=0, big_endian=False):
    v, u = np.indices(depth.shape)
    z = np.where(depth > 0, depth / 1000, np.nan)
    points = np.dstack([(u - camera.cx) / camera.fx * z, (v - camera.cy) / camera.fy * z, z])
    points = points @ BODY_FROM_OPTICAL[:3, :3].T if body else points
    _, image = raw(np.dstack([points, z]).astype(np.float32), "", padding, big_endian)
    fields = [
        {"name": name, "offset": 4 * i, "datatype": 7, "count": 1} for i, name in enumerate(["x", "y", "z", "rgb"])
    ]
    layout = {"fields": fields, "point_step": 16, "row_step": image["step"], "is_bigendian": big_endian}
    return CLOUD, {
        "header": HEADER,
        "height": image["height"],
        "width": image["width"],
        **layout,
        "data": image["data"],
    }


def depth_forms(depth, camera):
    """One image in millimetres, in every form that a driver may send it."""
    metres = np.where(depth > 0, depth / 1000, np.nan).astype(np.float32)
    infinite = np.where(depth > 0, metres, np.where(np.indices(depth.shape)[0] % 2, np.inf, -np.inf)).astype(np.float32)
    a, b = 500.0 * 100, -1000.0
    inverse = np.nan_to_num(a / metres + b).round().astype(np.uint16)
    plain, scaled = struct.pack("<iff", 0, 0, 0), struct.pack("<iff", 0, a, b)
    return {
        "16UC1": raw(depth, "16UC1"),
        "mono16": raw(depth, "mono16"),
        "padded": raw(depth, "16UC1", padding=7),
        "big-endian": raw(depth, "16UC1", big_endian=True),
        "32FC1": raw(metres, "32FC1"),
        "32FC1 with infinities": raw(infinite, "32FC1"),
        "32FC1 padded big-endian": raw(metres, "32FC1", padding=3, big_endian=True),
        "compressed": compressed("16UC1; png compressed ", encoded(depth)),
        "compressedDepth": compressed("16UC1; compressedDepth", plain + encoded(depth)),
        "compressedDepth png": compressed("16UC1; compressedDepth png", plain + encoded(depth)),
        "compressedDepth rvl": compressed("16UC1; compressedDepth rvl", plain + rvl(depth)),
        "32FC1 compressedDepth png": compressed("32FC1; compressedDepth png", scaled + encoded(inverse)),
        "32FC1 compressedDepth rvl": compressed("32FC1; compressedDepth rvl", scaled + rvl(inverse)),
        "cloud": cloud(depth, camera),
        "cloud padded big-endian": cloud(depth, camera, padding=5, big_endian=True),
        "cloud with body axes": cloud(depth, camera, body=True),
    }


def write_bag(path, rows):
    """Each row is a topic, a time, a type and the fields."""
    from support_surfaces.formats.bags.writer import writing_bag

    with writing_bag(path) as bag:
        for topic, time, kind, fields in rows:
            bag.write(topic, kind, time, fields, latched=topic == "/tf_static")
    return path


def camera_rows(depths, camera, prefix="/camera", frame_id=OPTICAL, start=START):
    """Ten depth images a second, each with its CameraInfo."""
    for index, depth in enumerate(depths):
        time = start + index * SECOND // 10
        header = header_fields(time, frame_id)
        yield f"{prefix}/depth/camera_info", time, INFO, info_fields(header, camera)
        yield f"{prefix}/depth/image_raw", time, IMAGE, image_fields(header, depth)
