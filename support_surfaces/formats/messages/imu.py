"""Up from sensor_msgs/Imu (REP 145)."""

from collections.abc import Reversible
from itertools import takewhile
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.geometry import SECOND, rigid, stamp_of

IMU = "sensor_msgs/msg/Imu"
_WINDOW = SECOND // 4
_GRAVITY = 9.81
_AGREEMENT = np.cos(np.radians(25))


def up_from_imu(readings: Reversible[Any], stamp: int) -> Array:
    """A unit vector in the IMU's frame, from the readings, oldest first, around this time.

    An orientation is not misled by the robot speeding up, so it is preferred. Many drivers leave it unset without
    saying so, or refer it to a z that points down; it must therefore agree roughly with the accelerometer.
    """
    recent = takewhile(lambda reading: stamp_of(reading) >= stamp - _WINDOW, reversed(readings))
    near = [reading for reading in recent if stamp_of(reading) <= stamp + _WINDOW]
    if not near:
        raise InputError("no IMU reading is within 0.25 s of the image")
    force = np.mean([(a.x, a.y, a.z) for a in (reading.linear_acceleration for reading in near)], axis=0)
    felt = force / np.linalg.norm(force) if abs(np.linalg.norm(force) / _GRAVITY - 1) < 0.15 else None
    closest = min(near, key=lambda reading: abs(stamp_of(reading) - stamp))
    q = closest.orientation
    if closest.orientation_covariance[0] >= 0 and q.w != 1 and abs(np.hypot.reduce([q.x, q.y, q.z, q.w]) - 1) < 0.01:
        up = rigid((0, 0, 0), (q.x, q.y, q.z, q.w))[2, :3]
        if felt is None or up @ felt > _AGREEMENT:
            return up
    if felt is None:
        raise InputError(f"the IMU has no orientation, and feels {np.linalg.norm(force):.1f} m/s^2 instead of gravity")
    return felt
