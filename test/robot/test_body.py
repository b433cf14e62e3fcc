from dataclasses import replace

import cv2
import numpy as np
import pytest
from boxroom import CAMERA, ROOM, depth_of, first_hit
from drives import FRONT, cell_of, map_of, scene_of
from scipy.spatial.transform import Rotation

from support_surfaces import InputError
from support_surfaces.robot.body import box_mask
from support_surfaces.robot.navigation import Ground, navigation_grid
from support_surfaces.room.poses import upright


@pytest.mark.parametrize("seed", range(12))
def test_the_mask_is_the_silhouette_also_of_a_box_that_reaches_behind_the_camera(seed):
    rng = np.random.default_rng(seed)
    camera = replace(CAMERA, distortion=(0.1, 0.02, 0.001, 0, 0) if seed % 2 else ())
    pose, size = upright((*rng.uniform(0.12, 0.2, 2), 0.4)), np.array([0.1, 0.1, 1.5])
    pose[:3, :3] = Rotation.from_rotvec(rng.normal(0, 0.05, 3)).as_matrix()
    pixels = np.indices((240, 320), float)[::-1].reshape(2, -1).T[:, None]
    rays = cv2.undistortPoints(np.ascontiguousarray(pixels), camera.matrix, np.array(camera.distortion or [0.0] * 4))
    rays = np.dstack([rays.reshape(240, 320, 2), np.ones((240, 320))])
    hit = np.isfinite(first_hit(-pose[:3, 3] @ pose[:3, :3], rays @ pose[:3, :3], [(-size / 2, size / 2)]))
    assert hit.sum() > 1000
    assert (box_mask(camera, [(pose, size)], padding=0) != hit).sum() < 400
    assert box_mask(camera, [(pose, size)])[hit].all()


def test_a_box_behind_the_camera_masks_nothing_and_one_round_it_is_refused():
    assert not box_mask(CAMERA, [(upright((0, 0, -1)), (1, 1, 1))]).any()
    with pytest.raises(InputError, match="the camera is inside a box"):
        box_mask(CAMERA, [(np.eye(4), (1, 1, 1))])


def test_a_masked_arm_is_not_in_the_map_and_the_floor_behind_it_is_not_free():
    centre, size, behind = np.array([0.5, 1.6, 0.85]), np.array([0.2, 0.2, 0.2]), (1.2, 3.0)
    depth = depth_of(FRONT, [*ROOM, (centre - size / 2, centre + size / 2)])
    mask = box_mask(CAMERA, [(np.linalg.solve(FRONT, upright(centre)), size)])
    maps = (map_of([(scene_of(FRONT, depth=depth, mask=given), FRONT)]) for given in (None, mask))
    plain, masked = (navigation_grid(room_map, around=centre) for room_map in maps)
    assert plain.occupancy[cell_of(plain, centre)] == 100
    assert masked.occupancy[cell_of(masked, centre)] != 100
    assert masked.cells[cell_of(masked, behind)] == Ground.UNKNOWN
