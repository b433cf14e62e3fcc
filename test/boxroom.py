"""A room of boxes whose depth images are exact, with no renderer to install."""

import numpy as np

from support_surfaces.formats.images import write_image
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.camera import Camera
from support_surfaces.training.rendering.views import camera_pose

CAMERA = Camera(260, 260, 159.5, 119.5, 320, 240)
FLOOR = ((-3, -2, -0.1), (3, 4, 0))
WALLS = [((-3, 4, 0), (3, 4.1, 2.6)), ((-2.1, -2, 0), (-2, 4, 2.6)), ((2.2, -2, 0), (2.3, 4, 2.6))]
TOP = ((-0.7, 1.8, 0.71), (0.7, 2.8, 0.75))
LEGS = [((x, y, 0), (x + 0.05, y + 0.05, 0.71)) for x in (-0.65, 0.6) for y in (1.85, 2.7)]
CARTON = ((-0.15, 1.95, 0.75), (0.15, 2.15, 1.0))
CABINET = ((-2, 3.0, 0), (-1.2, 4, 0.45))
ROOM = [FLOOR, *WALLS, TOP, *LEGS, CARTON, CABINET]
SEEN_TOP, HIDDEN_TOP, BESIDE_TOP = (0.45, 2.2, 0.75), (0, 2.45, 0.75), (1.1, 2.3, 0.75)
SEEN_FLOOR, HIDDEN_FLOOR = (1.3, 2.9, 0), (0, 3.7, 0)


def standing(eye=(0, 0, 1.45), yaw=90, pitch=22, roll=0):
    """World from optical frame; angles in degrees."""
    return camera_pose(np.array(eye, float), *np.radians([yaw, pitch, roll]))


def first_hit(eye, rays, boxes):
    """In lengths of each ray; infinite where it hits nothing."""
    nearest = np.full(rays.shape[:-1], np.inf)
    inverse = np.moveaxis(1 / (rays + 1e-12), -1, 0)
    for box in boxes:
        low, high = ((np.array(corner) - eye).reshape(3, *[1] * nearest.ndim) * inverse for corner in box)
        enter, leave = np.minimum(low, high).max(0), np.maximum(low, high).min(0)
        nearest = np.where((enter <= leave) & (enter > 0), np.minimum(nearest, enter), nearest)
    return nearest


def depth_of(pose, boxes=ROOM, camera=CAMERA):
    """uint16 millimetres."""
    v, u = np.indices((camera.height, camera.width))
    rays = np.dstack([u, v, np.ones(u.shape)]) @ (pose[:3, :3] @ np.linalg.inv(camera.matrix)).T
    depth = first_hit(pose[:3, 3], rays, boxes)
    return np.rint(np.where(depth < 30, depth, 0) * 1000).astype(np.uint16)


def cell_at(scene, pose, point):
    """The (layer, row, column) nearest to a point of the world."""
    x, y, z, _ = scene.grid_from_camera @ np.linalg.inv(pose) @ [*point, 1]
    layer = int(np.argmin(np.abs(scene.heights - z)))
    assert abs(scene.heights[layer] - z) < 0.1, f"no layer near {z:.2f} among {scene.heights}"
    return layer, int(y // scene.resolution), int(x // scene.resolution)


def truth_of(pose, size=0.05):
    """The floor, the table and the cabinet of ROOM, where they are in view."""
    corner = np.array([-2, 0, -0.2 - size / 2])
    camera_from_grid = np.linalg.inv(pose) @ np.block([[np.eye(3), corner[:, None]], [np.zeros(3), 1]])
    row, column, level = np.indices((round(4 / size), round(4.2 / size), round(1.6 / size)))
    centres = (np.stack([column, row, level], -1) + 0.5) * size
    u, v, z = np.moveaxis((centres @ camera_from_grid[:3, :3].T + camera_from_grid[:3, 3]) @ CAMERA.matrix.T, -1, 0)
    in_view = (u > 0) & (u < z * (CAMERA.width - 1)) & (v > 0) & (v < z * (CAMERA.height - 1))
    x, y, z = np.moveaxis(centres + corner, -1, 0)
    hidden = first_hit(pose[:3, 3], centres + corner - pose[:3, 3], ROOM) < 0.99
    space = np.where(hidden, Space.HIDDEN, Space.SEEN_EMPTY) * in_view
    true = np.zeros(space.shape, bool)
    for (left, near, _), (right, far, top) in (FLOOR, TOP, CABINET):
        over = (x > left) & (x < right) & (y > near) & (y < far)
        true |= over & (np.abs(z - top) < size / 2) & in_view
        space[over & (np.abs(z - top) < 0.14)] = Space.NOT_JUDGED
    cell, height = np.argwhere(true)[:, :2], centres[true][:, 2]
    return Truth(cell, height, hidden[true], z[true] < 0.1, -corner[2], space.astype(np.uint8), camera_from_grid, size)


def write_folder(folder, count=2, truth=False):
    CAMERA.to_yaml(folder / "camera.yaml")
    for index in range(count):
        pose = standing((0.2 * np.sin(index), 0, 1.45 + 0.1 * np.sin(2 * index)), 90 + 8 * np.sin(3 * index))
        write_image(folder / "depth" / f"{index:02}.png", depth_of(pose))
        if truth:
            truth_of(pose).save(folder / "truth" / f"{index:02}.npz")
    return folder
