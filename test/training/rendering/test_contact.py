import numpy as np
import pytest

from support_surfaces.training.rendering.contact import collides, support_under

SIZE = (0.1, 0.1, 0.2)


def at(x, y, z=0.75, yaw=0.0):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("pose", "expected"),
    [
        pytest.param(at(1.6, 2.5), False, id="on the table"),
        pytest.param(at(2, 2.5, 0), False, id="under the table"),
        pytest.param(at(1.6, 2.5, 0.7), True, id="sunk into the table"),
        pytest.param(at(1.745, 2.2), False, id="5 mm from the carton"),
        pytest.param(at(1.745, 2.2, yaw=0.78), True, id="turned into the carton"),
        pytest.param(at(1.755, 2.055, yaw=0.78), False, id="past the carton's corner"),
        pytest.param(at(2, 2.2, 0.8), True, id="wholly inside the carton"),
    ],
)
def test_collides(plain_room, pose, expected):
    assert collides(plain_room, pose, SIZE) is expected


def test_the_whole_footprint_must_be_held(plain_room):
    assert support_under(plain_room, at(1.46, 2.5), SIZE).height == 0.75
    assert support_under(plain_room, at(1.44, 2.5), SIZE) is None
    assert support_under(plain_room, at(1.6, 2.5, 0.8), SIZE) is None
