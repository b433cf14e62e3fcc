from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from toy_photos import CAR, street

from support_surfaces import InputError, Labeler
from support_surfaces.core.files import read_npz
from support_surfaces.image.model import PhotoModel

STORED = Path(__file__).parents[1] / "stored" / "photo-model-1.npz"  # a very small model, trained on `toy_photos`


@pytest.fixture
def changed(tmp_path):
    arrays = read_npz(STORED)

    def write(name, change):
        np.savez(tmp_path / "changed.npz", **arrays | {name: change(arrays[name])})
        return tmp_path / "changed.npz"

    return write


def test_a_model_of_format_version_1_still_labels():
    rgb, visible, complete = street(200)
    labeling = Labeler(STORED).label(rgb)
    assert np.mean(labeling.visible == visible) > 0.97
    assert np.mean((labeling.complete == complete)[visible == CAR]) > 0.95


def test_saving_a_loaded_model_changes_nothing(tmp_path):
    PhotoModel.load(STORED).save(tmp_path / "again.npz")
    np.testing.assert_equal(read_npz(tmp_path / "again.npz"), read_npz(STORED))


def test_a_newer_model_is_refused_by_name(changed):
    with pytest.raises(InputError, match=r"changed\.npz: photo model format version 2 is newer"):
        Labeler(changed("format_version", lambda version: version + 1))


def test_a_model_with_any_array_cut_short_is_refused(changed):
    for name in [name for name, array in read_npz(STORED).items() if array.ndim]:
        with pytest.raises(InputError, match="damaged photo model"):
            PhotoModel.load(changed(name, lambda array: array[:-1]))


@pytest.mark.parametrize("name", ["trees.features", "masks.runs", "masks.first_run", "bank.first_point"])
@pytest.mark.parametrize("offset", [-5000, 5000])
def test_indices_out_of_range_never_reach_a_kernel(changed, name, offset):
    with pytest.raises(InputError, match="damaged photo model"):
        PhotoModel.load(changed(name, lambda array: array + offset))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_model_with_an_odd_number_gives_labels_in_range_or_a_message(changed):
    rng, rgb, labelled = np.random.default_rng(0), street(0)[0], 0

    def damage(array):
        array = array.astype(float if array.dtype.kind == "f" else int)
        array.flat[rng.integers(array.size)] = rng.choice([0, -1, 255, 50_000, 2**31])
        return array

    names = [name for name, array in read_npz(STORED).items() if array.dtype.kind != "U"]
    for name in names:
        with suppress(InputError):
            labeling = Labeler(changed(name, damage)).label(rgb)
            assert labeling.visible.max() <= CAR > labeling.complete.max()
            labelled += 1
    assert 0 < labelled < len(names)
