import numpy as np
import pytest
from boxroom import ROOM
from drives import FRONT, scene_of, table_of

MUG, BIN = ((0.4, 1.95, 0.75), (0.5, 2.05, 0.87)), ((1.25, 2.8, 0), (1.35, 2.9, 0.3))


def test_each_object_has_a_box_on_its_own_surface():
    scene = scene_of(FRONT, [*ROOM, MUG, BIN])

    def nearest(point):
        thing = min(scene.objects, key=lambda each: np.linalg.norm((FRONT @ each.pose)[:3, 3] - point))
        assert (FRONT @ thing.pose)[:3, 3] == pytest.approx(point, abs=0.03)
        return thing

    mug, floor = nearest((0.45, 2.0, 0.75)), scene.surfaces[0]
    assert mug.size == pytest.approx((0.1, 0.1, 0.12), abs=0.025)
    assert mug.surface == nearest((0, 2.05, 0.75)).surface == table_of(scene.surfaces).id
    assert nearest((1.3, 2.85, 0)).surface == floor.id
    assert sum(thing.surface == mug.surface for thing in scene.objects) == 2
    assert max(thing.size[2] for thing in scene.objects) < 1, "walls are not clutter"


def test_clutter_takes_from_the_free_area_and_not_from_the_area():
    bare, cluttered = (table_of(scene_of(FRONT, boxes).surfaces) for boxes in (ROOM, [*ROOM, MUG]))
    assert 0.7 < cluttered.free_area < bare.free_area <= bare.seen_area < bare.area
    assert cluttered.area == pytest.approx(bare.area, abs=0.05)
