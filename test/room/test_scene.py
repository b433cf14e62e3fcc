from pathlib import Path

import numpy as np
import pytest
from boxroom import CAMERA, depth_of, standing

from support_surfaces import Detector, InputError, Scene
from support_surfaces.core.files import read_npz, write_npz
from support_surfaces.room.model import SHIPPED, Model
from support_surfaces.room.surfaces import outline_of
from support_surfaces.room.volume import FLOOR_LEVEL, headroom, level_mask

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def scene():
    return Detector().detect(depth_of(standing()), CAMERA)


def measures(scene):
    return [(each.kind, each.height, each.area, each.headroom, each.outline.wkt) for each in scene.surfaces]


def test_a_saved_scene_loads_whole(scene, tmp_path):
    scene.save(tmp_path / "scene.npz")
    loaded = Scene.load(tmp_path / "scene.npz")
    assert measures(loaded) == measures(scene)
    assert (loaded.camera, loaded.up_confidence) == (scene.camera, scene.up_confidence)
    assert np.array_equal(loaded.view.depth, scene.view.depth)
    assert loaded.configurations(2)[1].score == scene.configurations(2)[1].score


def test_an_empty_scene_saves_and_loads(tmp_path):
    Detector().detect(np.zeros((240, 320), np.uint16), CAMERA).save(tmp_path / "scene.npz")
    assert Scene.load(tmp_path / "scene.npz").surfaces == []


def test_a_scene_of_format_version_1_still_opens():
    table = Scene.load(STORED / "scene-1.npz").surfaces[-1]
    assert (table.kind, round(table.height, 2)) == ("table", 0.75)


def test_a_model_of_format_version_1_still_opens():
    scene = Detector(STORED / "model-1.npz").detect(depth_of(standing()), CAMERA)
    assert scene.camera_height == pytest.approx(1.45, abs=0.01)
    assert any(abs(each.height - 0.75) < 0.01 and each.area > 0.8 for each in scene.surfaces)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "scene format version 2 is newer than this release reads"),
        ({"format": "map"}, "not a scene file"),
        ({"heights": np.zeros(11)}, "damaged scene file"),
        ({"resolution": 0.0}, "damaged scene file"),
        ({"camera_from_grid": np.zeros((4, 4))}, "damaged scene file"),
        ({"resolution": 1e30}, "damaged scene file"),
        ({"ids": np.arange(50)}, "damaged scene file"),
        ({"volume": np.zeros((5, 7), np.uint64)}, "damaged scene file"),
        ({"shapes.layer": np.array([99])}, "damaged scene file"),
    ],
)
def test_a_bad_scene_file_is_refused_by_name(scene, tmp_path, change, message):
    scene.save(path := tmp_path / "scene.npz")
    write_npz(path, read_npz(path) | change)
    with pytest.raises(InputError, match=f"scene.npz: {message}"):
        Scene.load(path)


@pytest.mark.parametrize("seed", range(20))
def test_a_model_with_any_array_damaged_is_refused(tmp_path, seed):
    arrays = read_npz(STORED / "model-1.npz")
    name = np.random.default_rng(seed).choice([name for name, array in arrays.items() if array.size > 1])
    write_npz(tmp_path / "model.npz", arrays | {name: arrays[name][..., 1:]})
    with pytest.raises(InputError, match="damaged surface model file"):
        Model.load(tmp_path / "model.npz")


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(InputError, match="big: no such model; give default, rendered or the path"):
        Detector("big")


def test_shipped_models_are_small():
    assert all(path.stat().st_size < 10e6 for path in SHIPPED.values())


def test_an_outline_keeps_its_hole_and_its_concave_corner():
    mask = np.ones((20, 20), bool)
    mask[10:, 10:] = mask[3:7, 3:7] = False
    outline = outline_of(mask, (1.0, 2.0), 0.05)
    assert len(outline.interiors) == 1
    assert outline.bounds == pytest.approx((1, 2, 2, 3))
    assert outline.area == pytest.approx(mask.sum() * 0.05**2, rel=0.04)


def test_headroom_ends_at_the_first_voxel_not_seen_free():
    free = level_mask(FLOOR_LEVEL + 1, FLOOR_LEVEL + 6) | level_mask(FLOOR_LEVEL + 8, 63)
    assert headroom(np.uint64(free), 0.0) == pytest.approx(0.325)
    assert headroom(np.uint64(free), 0.3) == 0
