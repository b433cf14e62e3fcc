import numpy as np
import pytest
from staged import empty_scene, staged_scene

from support_surfaces.draw.overhead import UNKNOWN, draw_overhead, fills
from support_surfaces.formats.colors import pale, surface_colors


@pytest.mark.parametrize("options", [{}, {"roll": np.pi / 2}, {"pitch": np.pi / 2}])
def test_the_table_is_to_scale_with_its_inferred_part_beyond_the_carton(options):
    scene = staged_scene(**options)
    image, color = draw_overhead(scene), surface_colors(scene.surfaces)[1]
    seen, inferred = (np.argwhere((image == shade).all(2)) for shade in (fills(color, (1, 1), 1)[0], pale(color)))
    floor_side = (image[:, 300] != UNKNOWN).any(1).sum()
    assert np.ptp(seen, axis=0) / floor_side * 4 == pytest.approx((1.0, 1.2), abs=0.07)
    assert inferred[:, 0].mean() < seen[:, 0].mean() - 5
    assert inferred[:, 1].mean() == pytest.approx(300, abs=3)


def test_an_empty_scene_is_unknown_but_for_the_camera_and_scale():
    assert 0.97 < (draw_overhead(empty_scene(), size=300) == UNKNOWN).all(2).mean() < 0.9995
