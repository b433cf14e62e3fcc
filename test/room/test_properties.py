"""What holds for every frame. The kernels check no bounds, so CI also runs these with NUMBA_BOUNDSCHECK=1."""

import numpy as np
import pytest
from boxroom import CAMERA, FLOOR, ROOM, TOP, WALLS, depth_of, standing
from shapely.geometry import Polygon, box

from support_surfaces import Camera, Detector, State


@pytest.fixture(scope="module")
def detector():
    return Detector()


def random_view(random):
    eye = (random.uniform(-0.6, 0.6), random.uniform(-0.4, 0.3), random.uniform(1.2, 1.8))
    return standing(
        eye, 90 + np.degrees(eye[0] / 2.3) + random.uniform(-6, 6), random.uniform(15, 28), random.uniform(-5, 5)
    )


def check_consistency(scene):
    assert scene.probability.shape == scene.state.shape == scene.elevation.shape
    assert len(scene.heights) == len(scene.probability) <= 8
    assert (np.diff(scene.heights) > 0).all()
    assert ((scene.probability >= 0) & (scene.probability <= 1)).all()
    assert not scene.probability[scene.state == State.UNKNOWN].any()
    np.testing.assert_allclose(scene.camera_from_grid[:3, :3].T @ scene.camera_from_grid[:3, :3], np.eye(3), atol=1e-5)
    assert all(each.outline.is_valid and each.outline.area > 0 for each in scene.surfaces)


@pytest.mark.parametrize("seed", range(5))
def test_a_moved_camera_moves_the_surfaces_with_it(detector, seed):
    pose = random_view(np.random.default_rng(seed))
    scene = detector.detect(depth_of(pose), CAMERA)
    world_from_grid = pose @ scene.camera_from_grid
    table = max((each for each in scene.surfaces if abs(each.height - 0.75) < 0.02), key=lambda each: each.area)
    found = Polygon(np.array(table.outline.exterior.coords) @ world_from_grid[:2, :2].T + world_from_grid[:2, 3])
    true = box(*TOP[0][:2], *TOP[1][:2])
    assert found.intersection(true).area / found.union(true).area > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_seen_through_space_is_never_support(detector, seed):
    random = np.random.default_rng(seed)
    corners = random.uniform((-2, 1, 0), (2, 3.5, 1.2), (12, 3))
    clutter = [(corner, corner + random.uniform(0.05, (0.9, 0.6, 0.3))) for corner in corners]
    depth = depth_of(random_view(random), [*(ROOM if seed % 2 else [FLOOR, *WALLS]), *clutter])
    scene = detector.detect(depth, CAMERA)
    check_consistency(scene)
    at = _, row, column = np.nonzero(scene.probability)
    centres = np.array([(column + 0.5) * scene.resolution, (row + 0.5) * scene.resolution, scene.elevation[at]])
    u, v, z = CAMERA.matrix @ (scene.camera_from_grid[:3, :3] @ centres + scene.camera_from_grid[:3, 3:])
    u, v = np.rint(u / z).astype(int), np.rint(v / z).astype(int)
    assert ((u >= -1) & (u <= 320) & (v >= -1) & (v <= 240)).all()
    past = depth[v.clip(0, 239), u.clip(0, 319)] / 1000 - z
    far_past = (past > 0.2) & (past / z * np.abs(scene.camera_height - scene.elevation[at]) > 0.1)
    # The only exception is a rim cell whose centre overhangs the edge, and which holds measured points of the top.
    assert scene.volume.occupied[row[far_past], column[far_past]].any(axis=1).all()
    assert far_past.mean() < 0.01


def test_the_same_input_gives_the_same_output(detector):
    depth = depth_of(standing())
    first, second = detector.detect(depth, CAMERA), Detector().detect(depth.copy(), CAMERA)
    assert np.array_equal(first.probability, second.probability)
    assert np.array_equal(first.camera_from_grid, second.camera_from_grid)


@pytest.mark.parametrize("seed", range(40))
def test_any_image_and_lens_give_a_consistent_scene(detector, seed):
    random = np.random.default_rng(seed)
    height, width = (
        int(side) for side in np.exp(random.uniform(0, 6.3, 2) if seed % 4 == 0 else random.uniform(3, 6.3, 2))
    )
    focal = max(width, height) * np.exp(random.uniform(-1.5, 1))
    camera = Camera(focal, focal, random.uniform(0, width), random.uniform(0, height), width, height)
    noise = random.uniform(0.1, 12, (height, width))
    room = depth_of(standing(yaw=random.uniform(0, 360), pitch=random.uniform(-90, 90)), camera=camera) / 1000
    depth = [noise, np.full_like(noise, noise[0, 0]), room, room * (noise > 9), room * random.uniform(0.1, 4)][seed % 5]
    up = random.normal(size=3) if seed % 3 == 0 else None
    check_consistency(Detector(detector.model, complete=seed % 7 > 0).detect(depth, camera, up=up))
