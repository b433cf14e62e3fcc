"""A view's readings as points, and points as places in a view."""

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.view import EXCLUDED, View
from support_surfaces.room.volume import depth_noise


def rays_of(view: View, frame_from_camera: Array) -> Array:
    """3x3: from (column, row, 1) to the step in that frame for each metre of depth."""
    lens = view.camera
    unproject = [[1 / lens.fx, 0, -lens.cx / lens.fx], [0, 1 / lens.fy, -lens.cy / lens.fy], [0, 0, 1]]
    return frame_from_camera[:3, :3] @ unproject


def cloud_of(view: View, frame_from_camera: Array, stride: int) -> Array:
    """Rows of x, y, z and depth, from every `stride`th pixel but those that fly between two things, or alone."""
    return _cloud(view.depth, rays_of(view, frame_from_camera), frame_from_camera[:3, 3].copy(), stride)


@kernel
def _cloud(depth: Array, rays: Array, eye: Array, stride: int) -> Array:
    points, count = np.empty(((depth.shape[0] // stride + 1) * (depth.shape[1] // stride + 1), 4), np.float32), 0
    for v in range(1, depth.shape[0] - 1, stride):
        for u in range(1, depth.shape[1] - 1, stride):
            measured = depth[v, u]
            left, right, above, below = depth[v, u - 1], depth[v, u + 1], depth[v - 1, u], depth[v + 1, u]
            near, far = np.float32(0.95) * measured, np.float32(1.05) * measured
            joined = (near < left < far) | (near < right < far) | (near < above < far) | (near < below < far)
            flies = (0 < min(left, right) < near) & (max(left, right) > far)
            flies |= (0 < min(above, below) < near) & (max(above, below) > far)
            if joined & (not flies):
                for axis in range(3):
                    points[count, axis] = eye[axis] + measured * (rays[axis, 0] * u + rays[axis, 1] * v + rays[axis, 2])
                points[count, 3] = measured
                count += 1
    return points[:count]


@inlined
def pixel_at(m: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The column, row and depth of a point, by a matrix of `View.pixel_from`. Behind the camera, the column is -1."""
    distance = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
    scale = 1 / max(distance, 1e-3)
    u, v = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3], m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
    return u * scale if distance > 1e-3 else -1.0, v * scale, distance


@inlined
def reading_at(depth: Array, m: Array, x: float, y: float, z: float) -> tuple[float, float]:
    """What was measured along the ray through a point, or EXCLUDED out of view, and the point's own depth."""
    u, v, distance = pixel_at(m, x, y, z)
    inside = 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]
    return depth[int(v), int(u)] if inside else EXCLUDED, distance


@kernel
def readings_at(depth: Array, m: Array, points: Array) -> Array:
    """Two rows: `reading_at` each point."""
    found = np.empty((2, len(points)))
    for i in range(len(points)):
        found[0, i], found[1, i] = reading_at(depth, m, points[i, 0], points[i, 1], points[i, 2])
    return found


@inlined
def seen_through(depth: Array, m: Array, x: float, y: float, low: float, high: float) -> bool:
    """Whether the rays through both of these heights end clearly past them."""
    for z in (low, high):
        measured, distance = reading_at(depth, m, x, y, z)
        if measured <= 0 or measured <= distance + depth_noise(np.float32(distance)):
            return False
    return True
