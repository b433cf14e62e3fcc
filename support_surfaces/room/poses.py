"""Rigid transforms, as 4x4 matrices named `a_from_b`."""

from itertools import product
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array

BOX_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))  # of unit size
RIGID_WITHIN = 0.01
FARTHEST = 1e8  # metres; UTM coordinates stay under a tenth of this


def checked_pose(pose: Any) -> Array:
    """The nearest exactly rigid transform, or an InputError that says how far from rigid `pose` is."""
    try:
        pose = np.array(pose, float)
    except (TypeError, ValueError) as error:
        raise InputError("a pose must be a 4x4 matrix of numbers") from error
    if pose.shape != (4, 4):
        raise InputError(f"a pose must be a 4x4 matrix, not of shape {pose.shape}")
    if not np.abs(pose).max() < FARTHEST:
        raise InputError(f"the pose holds a number that is not finite, or is past {FARTHEST:g}")
    if np.abs(pose[3] - (0, 0, 0, 1)).max() > RIGID_WITHIN:
        raise InputError("the pose is not rigid: its last row is not 0 0 0 1; is it transposed?")
    left, scales, right = np.linalg.svd(pose[:3, :3])
    if (worst := np.abs(scales - 1).max()) > RIGID_WITHIN:
        raise InputError(f"the pose is not rigid: it scales or shears by {worst:.3g}, more than {RIGID_WITHIN}")
    pose[:3, :3], pose[3] = left @ right, (0, 0, 0, 1)
    if np.linalg.det(pose[:3, :3]) < 0:
        raise InputError("the pose is not rigid: it mirrors")
    return pose


def checked_size(size: Any) -> Array:
    try:
        sides = np.array(size, float).reshape(3)
    except (TypeError, ValueError) as error:
        raise InputError(f"a size is three numbers, x, y and z in metres, not {size!r}") from error
    if not (np.isfinite(sides) & (sides > 0)).all():
        raise InputError(f"a size must be positive and finite, not {' x '.join(f'{side:g}' for side in sides)}")
    return sides


def moved(a_from_b: Array, points: Array) -> Array:
    return points @ a_from_b[:3, :3].T + a_from_b[:3, 3]


def upright(position: Any, yaw: float = 0.0) -> Array:
    """A pose at `position`, turned about z."""
    (x, y, z), cos, sin = position, np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


def are_close(one: Array, other: Array, metres: float, radians: float) -> bool:
    shift, cosine = np.linalg.norm(one[:3, 3] - other[:3, 3]), (np.vdot(one[:3, :3], other[:3, :3]) - 1) / 2
    return bool(shift < metres and cosine > np.cos(radians))
