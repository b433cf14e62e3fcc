"""A scene worked out by hand, for tests of what is drawn from one."""

import numpy as np

from support_surfaces.room.camera import Camera
from support_surfaces.room.scene import Scene, State
from support_surfaces.room.view import View
from support_surfaces.room.volume import WORDS, Volume
from support_surfaces.training.rendering.views import camera_pose

EYE = np.array([2.0, 0.2, 1.5])
TABLE, CARTON = ((1.4, 2.0, 0.73), (2.6, 3.0, 0.75)), ((1.8, 2.2, 0.75), (2.2, 2.4, 1.05))
FLOOR = ((0, 0, -1), (4, 4, 0))
SEEN_TABLE, HIDDEN_TABLE, SEEN_FLOOR = (2.45, 2.2, 0.75), (2.0, 2.6, 0.75), (1.2, 2.0, 0.0)


def _entry(rays, *boxes):
    """How far along each ray from the eye the first box begins."""
    ends = (np.array(boxes) - EYE) / (rays[..., None, None, :] + 1e-12)
    near, far = ends.min(-2).max(-1), ends.max(-2).min(-1)
    return np.where((near <= far) & (near > 0), near, np.inf).min(-1)


def staged_scene(roll=0.0, pitch=0.45, distortion=()):
    """A carton on a 1.2 x 1 m table, 0.75 m high, on a 4 x 4 m floor that reaches behind the camera."""
    pose, lens = camera_pose(EYE, np.pi / 2, pitch, roll), Camera(220, 220, 159.5, 119.5, 320, 240)
    v, u = np.indices((240, 320))
    depth = _entry(
        np.dstack([u, v, np.ones(u.shape)]) @ (pose[:3, :3] @ np.linalg.inv(lens.matrix)).T, FLOOR, TABLE, CARTON
    )
    heights = np.array([0, 0.75])
    layer, row, column = np.indices((2, 80, 80))
    cells = np.stack([(column + 0.5) * 0.05, (row + 0.5) * 0.05, heights[layer]], -1)
    present = (layer == 0) | ((cells[..., :2] > TABLE[0][:2]) & (cells[..., :2] < TABLE[1][:2])).all(-1)
    hidden = _entry(cells - EYE, TABLE, CARTON) < 0.999
    return Scene(
        probability=present.astype(np.float32),
        state=np.where(hidden, State.INFERRED, State.SEEN).astype(np.uint8) * present,
        elevation=cells[..., 2],
        kind=layer,
        heights=heights,
        resolution=0.05,
        camera_from_grid=np.linalg.inv(pose),
        floor_seen=True,
        up_confidence=1.0,
        walls=pose[:2, :3],
        volume=Volume(np.zeros((80, 80, WORDS), np.uint64)),
        camera=Camera(440, 440, 319.5, 239.5, 640, 480, distortion),
        view=View(np.nan_to_num(depth, posinf=0).astype(np.float32), lens),
    )


def empty_scene():
    camera = Camera(220, 220, 159.5, 119.5, 320, 240)
    view = View(np.zeros((240, 320), np.float32), camera)
    return Scene.empty(camera, view, np.linalg.inv(camera_pose((0, 0, 0), 0, 0)), 0.0)
