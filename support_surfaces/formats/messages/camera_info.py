"""sensor_msgs/CameraInfo, to and from a Camera."""

from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.room.camera import Camera


def camera_from_info(info: Any, width: int, height: int, rectified: bool = False) -> Camera:
    """The camera of an image of this size. P describes a rectified image; K and D describe a raw one."""
    k, p, d = (np.asarray(getattr(info, name if hasattr(info, name) else name.upper())).tolist() for name in "kpd")
    if p[0] > 0 and (rectified or not k[0]):
        fx, fy, cx, cy, d = p[0], p[5], p[2], p[6], []
    elif k[0]:
        fx, fy, cx, cy = k[0], k[4], k[2], k[5]
    else:
        raise InputError("the CameraInfo's K is all zeros, so the camera is not calibrated; set camera_file")
    size = (info.width or width, info.height or height)
    roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
    if not roi[2] and abs(cx / width - 0.5) < 0.1 and abs(cx / size[0] - 0.5) > 0.2:
        size = (width, height)  # K is centred on the image, so it is the stated size that is wrong
    camera = Camera(fx, fy, cx, cy, *size, tuple(d), info.distortion_model or "plumb_bob")
    if size != (width, height):
        camera = camera.windowed(roi, (info.binning_x, info.binning_y))
    return camera.resized(width, height)


def info_fields(header: Fields, camera: Camera) -> Fields:
    return {
        "header": header,
        "height": camera.height,
        "width": camera.width,
        "distortion_model": camera.distortion_model,
        "d": np.array(camera.distortion or (0.0,) * 5),
        "k": camera.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.c_[camera.matrix, np.zeros(3)].ravel(),
    }
