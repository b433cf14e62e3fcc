"""Stamps, headers and rigid transforms, to and from messages."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array

Fields = dict[str, Any]
SECOND = 10**9
# REP 103: a body frame has x forward, y left and z up; an optical frame has x right, y down and z forward.
BODY_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
IDENTITY: Fields = {"orientation": {"w": 1.0}}  # a pose


def stamp_of(message: Any) -> int:
    """In nanoseconds, like every stamp here."""
    return int(message.header.stamp.sec) * SECOND + int(message.header.stamp.nanosec)


def frame_of(message: Any) -> str:
    """Without the leading slash that ROS 1 allowed and tf2 refuses."""
    return str(message.header.frame_id).lstrip("/")


def rigid(position: Any, quaternion: Any) -> Array:
    """The 4x4 matrix of a position and an x, y, z, w quaternion."""
    if not (np.isfinite([*position, *quaternion]).all() and abs(np.hypot.reduce(quaternion) - 1) < 0.01):
        raise InputError("a transform is not finite, or its quaternion is not of unit length")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
    return matrix


def numbers_of(transform: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The position and quaternion of a geometry_msgs/Transform."""
    t, q = transform.translation, transform.rotation
    return (t.x, t.y, t.z), (q.x, q.y, q.z, q.w)


def time_fields(stamp: int) -> Fields:
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header_fields(stamp: int, frame_id: str) -> Fields:
    return {"stamp": time_fields(stamp), "frame_id": frame_id}


def xyz_fields(values: Any) -> Fields:
    """For a point or a vector, and with a fourth value for a quaternion."""
    return dict(zip("xyzw", map(float, values), strict=False))


def pose_fields(matrix: Array) -> Fields:
    quaternion = Rotation.from_matrix(np.array(matrix[:3, :3], float)).as_quat()
    return {"position": xyz_fields(matrix[:3, 3]), "orientation": xyz_fields(quaternion)}


def tf_fields(stamp: int, parent: str, child: str, parent_from_child: Array) -> Fields:
    """A tf2_msgs/TFMessage of one transform."""
    pose = pose_fields(parent_from_child)
    transform = {"translation": pose["position"], "rotation": pose["orientation"]}
    return {"transforms": [{"header": header_fields(stamp, parent), "child_frame_id": child, "transform": transform}]}
