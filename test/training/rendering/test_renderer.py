import numpy as np
import pytest

from support_surfaces.formats.truth import Space
from support_surfaces.training.rendering.drive import tour
from support_surfaces.training.rendering.piece import Kind, Label
from support_surfaces.training.rendering.recipe import VIEWS
from support_surfaces.training.rendering.renderer import Renderer
from support_surfaces.training.rendering.room import build_room
from support_surfaces.training.rendering.views import Viewfinder, camera_pose, lens

pytest.importorskip("open3d", reason="rendering needs the open3d extra")
CAMERA = lens(87, 160)


@pytest.fixture(scope="module")
def shot(plain_room):
    return Renderer(plain_room).shoot(CAMERA, camera_pose((2, 0.3, 1.5), np.pi / 2, 0.3), "time-of-flight")


def grid_points(truth):
    return np.c_[(truth.cell[:, ::-1] + 0.5) * truth.resolution, truth.height, np.ones(len(truth.height))]


def voxel(shot, *point):
    x, y, z, _ = np.linalg.inv(shot.world_from_camera @ shot.truth.camera_from_grid) @ (*point, 1)
    return tuple((np.array([y, x, z]) / shot.truth.resolution).astype(int))


def hidden_at(shot, *point):
    world = grid_points(shot.truth) @ (shot.world_from_camera @ shot.truth.camera_from_grid)[:3].T
    distances = np.linalg.norm(world - point, axis=1)
    assert distances.min() < 0.03
    return shot.truth.hidden[distances.argmin()]


def test_a_top_is_listed_whole_at_its_height(shot):
    truth = shot.truth
    table = np.isclose(truth.height - truth.floor_height, 0.75)
    assert table.sum() * truth.resolution**2 == pytest.approx(1.2 * 0.9, rel=0.04)
    assert set(truth.extras["kind"][table]) == {Kind.TABLE}
    assert len(set(truth.extras["surface"][table])) == 1
    assert not truth.floor[table].any()


def test_what_is_hidden(shot):
    assert not hidden_at(shot, 1.5, 2.4, 0.75)
    assert not hidden_at(shot, 1.0, 2.5, 0)
    assert hidden_at(shot, 2, 2.2, 0.75), "under the carton"
    assert hidden_at(shot, 2, 2.6, 0.75), "behind the carton"
    assert hidden_at(shot, 2, 3.9, 0), "behind the table"
    assert hidden_at(shot, 3.3, 3, 0.5), "glass gives no depth"
    assert hidden_at(shot, 2, 3.8, 1.8), "above the camera"


def test_space_is_judged_up_to_outlines_and_behind_walls(shot):
    space = shot.truth.space
    assert space[voxel(shot, 1.5, 2.02, 0.75)] != Space.NOT_JUDGED
    assert space[voxel(shot, 1.5, 1.85, 0.75)] == Space.SEEN_EMPTY
    assert space[voxel(shot, 1.5, 2.3, 0.8)] == Space.NOT_JUDGED
    assert space[voxel(shot, 2, 3.0, 0.75)] == space[voxel(shot, 2, 4.3, 0)] == Space.HIDDEN
    assert space[voxel(shot, 0.5, 0.5, 1)] == Space.NOT_JUDGED
    assert shot.truth.extras["outside"][voxel(shot, 2, 4.1, 0)[:2]]
    assert not shot.truth.extras["outside"][tuple(shot.truth.cell.T)].any()


def test_labels(shot):
    assert [shot.labels[row, 80] for row in (3, 30, 62, 119)] == [Label.CEILING, Label.WALL, Label.OBJECT, Label.FLOOR]


def test_floor_over_stairs_going_down_is_wrong():
    room = build_room(0, "hall", stairs_down=True)
    truth = Renderer(room).shoot(CAMERA, tour(room)[0]).truth
    over_drop = truth.extras["drop"][tuple(truth.cell.T)]
    assert over_drop.sum() > 200
    assert (truth.height[over_drop] < truth.floor_height - 0.15).all()
    first_step = truth.cell[over_drop & (truth.height > truth.floor_height - 0.2)]
    assert len(first_step) > 100
    assert truth.space[(*first_step.T, int(truth.floor_height / truth.resolution))].all()


@pytest.mark.parametrize(("seed", "view"), list(enumerate(VIEWS)))
def test_seen_cells_lie_on_the_rendered_depth(seed, view):
    renderer, camera, errors = Renderer(build_room(seed)), lens(63), []
    for frame in range(3):
        pose = Viewfinder(renderer).choose(np.random.default_rng(frame), view, camera)
        assert 0.15 <= pose[2, 3] <= 2.2 and np.linalg.det(pose) == pytest.approx(1)
        shot = renderer.shoot(camera, pose, "perfect")
        truth = shot.truth
        np.testing.assert_allclose((pose @ truth.camera_from_grid)[:3, 2], (0, 0, 1), atol=1e-9)
        firm = ~truth.hidden & (truth.extras["kind"] != Kind.BED)
        x, y, z = camera.matrix @ truth.camera_from_grid[:3] @ grid_points(truth)[firm].T
        depth = shot.exact_depth[np.rint(y / z).astype(int), np.rint(x / z).astype(int)]
        errors += list(np.abs(depth / z - 1) * (pose[2, 3] + truth.floor_height - truth.height[firm]))
    assert len(errors) > 100
    assert np.percentile(errors, 85) < 0.015
