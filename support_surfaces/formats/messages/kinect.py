"""Frames as a Kinect's driver would publish them, for bags and for the demo camera."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.camera_info import info_fields
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, Fields, header_fields, tf_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.topics import IMAGE, INFO, TF
from support_surfaces.room.camera import Camera

DEPTH_TOPIC, INFO_TOPIC, COLOR_TOPIC = "camera/depth/image_raw", "camera/depth/camera_info", "camera/rgb/image_raw"
WORLD_FRAME, BODY_FRAME, OPTICAL_FRAME = "world", "camera_link", "camera_depth_optical_frame"


class Shot(NamedTuple):
    stamp: int
    depth: Array  # millimetres as integers, or metres as floats
    camera: Camera
    color: Array | None = None
    pose: Array | None = None  # world from optical frame


def mount_fields(stamp: int) -> Fields:
    """For /tf_static."""
    return tf_fields(stamp, BODY_FRAME, OPTICAL_FRAME, BODY_FROM_OPTICAL)


def kinect_messages(shot: Shot) -> Iterator[tuple[str, str, Fields]]:
    """Topic, type and fields, with the depth image last, so that the rest is there when it arrives."""
    depth = shot.depth
    if depth.ndim != 2 or not (depth.dtype.kind == "f" or (depth.dtype.itemsize > 1 and depth.max() < 1 << 16)):
        raise InputError(f"depth must be one channel of 16-bit integers or of floats, not {depth.shape} {depth.dtype}")
    header, camera = header_fields(shot.stamp, OPTICAL_FRAME), shot.camera.resized(*depth.shape[::-1])
    if shot.pose is not None:
        yield "tf", TF, tf_fields(shot.stamp, WORLD_FRAME, BODY_FRAME, shot.pose @ BODY_FROM_OPTICAL.T)
    yield INFO_TOPIC, INFO, info_fields(header, camera)
    if shot.color is not None:
        yield COLOR_TOPIC, IMAGE, image_fields(header, shot.color)
    stored = depth.astype(np.float32) if depth.dtype.kind == "f" else depth.clip(0).astype(np.uint16)
    yield DEPTH_TOPIC, IMAGE, image_fields(header, stored)
