import numpy as np
import pytest
from shapely.geometry import Point

from support_surfaces.core.errors import InputError
from support_surfaces.training.rendering import recipe
from support_surfaces.training.rendering.drive import tour
from support_surfaces.training.rendering.room import build_room
from support_surfaces.training.rendering.sensor import SENSORS
from support_surfaces.training.rendering.shapes import Shape, mesh
from support_surfaces.training.rendering.styles import MIXES, STYLES


@pytest.mark.parametrize("shape", Shape)
def test_shapes_are_closed_and_face_outwards(shape):
    vertices, triangles = mesh(shape)
    edges = {(a, b) for triangle in triangles for a, b in zip(triangle, np.roll(triangle, 1), strict=True)}
    assert edges == {(b, a) for a, b in edges}
    assert 0.1 < np.linalg.det(vertices[triangles]).sum() / 6 < 1.01


def test_the_command_line_offers_every_style_and_sensor():
    assert set(recipe.STYLE_NAMES) == {*STYLES, *MIXES}
    assert set(recipe.SENSOR_MIX) == set(SENSORS)


def test_a_seed_gives_one_room():
    assert build_room(3).parts == build_room(3).parts != build_room(4).parts


def test_unknown_style_is_refused():
    with pytest.raises(InputError, match="there is no style 'castle'"):
        build_room(0, "castle")


@pytest.mark.parametrize("style", STYLES)
def test_furniture_stands_indoors(style):
    room = build_room(1, style, stairs_down=False)
    floor, *raised = room.supports
    assert raised
    for support in raised:
        assert floor.outline.buffer(0.01).contains(support.outline)
        assert 0.15 < support.height < room.plan.ceiling


@pytest.mark.parametrize("seed", range(4))
def test_a_tour_is_smooth_keeps_clear_and_starts_at_the_stairs(seed):
    room = build_room(seed, "hall", stairs_down=True, annexes=2)
    poses = np.array(tour(room))
    assert np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).max() <= 0.1 + 1e-6
    assert (poses[1:, :3, 2] * poses[:-1, :3, 2]).sum(1).min() > np.cos(np.radians(10.01))
    clear = room.open_floor.buffer(-0.15)
    assert all(clear.contains(Point(pose[:2, 3])) for pose in poses)
    assert room.drop.distance(Point(poses[0, :2, 3] + 1.5 * poses[0, :2, 2])) < 0.2
