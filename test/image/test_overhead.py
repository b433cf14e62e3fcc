import math
from types import SimpleNamespace

import numpy as np
import pytest
from toy_photos import BUILDING, CAR, CLASSES, ROAD

from support_surfaces import InputError
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.overhead import BLOCKED, ground_labels, overhead_view


@pytest.mark.parametrize("pitch", [0, 15, -5])
def test_a_wall_ten_metres_away_starts_ten_metres_up_the_map(pitch):
    focal, height = 400, 1.5  # a field of view of 90 degrees
    foot, near = (round(300 + focal * math.tan(math.atan2(height, far) - math.radians(pitch))) for far in (10, 6))
    complete = np.full((600, 800), ROAD, np.uint8)
    complete[:foot] = BUILDING
    visible = complete.copy()
    visible[:near, 420:] = CAR
    labeling = SimpleNamespace(classes=CLASSES, visible=visible, complete=complete)
    view = overhead_view(labeling, height, field_of_view=90, pitch=pitch, reach=15)

    def at(right, ahead):
        cell = int((15 - ahead) / view.resolution), int((right + 7.5) / view.resolution)
        return view.visible[cell], view.complete[cell]

    assert at(-1, 9.8) == (ROAD, ROAD)
    assert at(-1, 10.2) == (BLOCKED, BLOCKED)
    assert at(2, 8) == (UNKNOWN, ROAD)
    assert at(2, 5.5) == (ROAD, ROAD)
    assert at(7, 4) == at(0, 0.2) == (UNKNOWN, UNKNOWN)


def test_a_view_needs_a_height_and_some_ground():
    with pytest.raises(InputError, match="camera height"):
        ground_labels(CLASSES, float("nan"))
    with pytest.raises(InputError, match="known as ground"):
        ground_labels(Classes(("a", "b"), ("c",)), 1.5)
