import errno
import zipfile

import numpy as np
import pytest

from support_surfaces.core import files
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import atomic_path, load_arrays, read_npz, save_arrays, write_npz


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("earlier")
    with pytest.raises(OSError, match=r"No space left on device: .*kept\.txt"), atomic_path(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_numpy_reads_our_archives_and_equal_arrays_give_equal_bytes(tmp_path):
    for name in "ab":
        save_arrays(tmp_path / f"{name}.npz", "scene", 1, {"heights": np.arange(3)})
    assert np.load(tmp_path / "a.npz")["heights"].tolist() == [0, 1, 2]
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", thing=np.array([{}], object))
    with pytest.raises(InputError, match=r"not a readable \.npz archive"):
        read_npz(tmp_path / "a.npz")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    write_npz(tmp_path / "a.npz", {"zeros": np.zeros(1 << 21, np.uint8)})
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        read_npz(tmp_path / "a.npz")


def test_a_header_that_claims_terabytes_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("a.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with pytest.raises(InputError, match="not a readable"):
        read_npz(tmp_path / "a.npz")


def test_a_damaged_archive_is_refused_or_reads_as_it_was(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "a.npz"
    save_arrays(path, "scene", 1, {"heights": np.arange(30)})
    whole, refused = path.read_bytes(), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        path.write_bytes(damaged[: None if random.random() < 0.8 else random.integers(len(whole))])
        try:
            assert load_arrays(path, "scene", 1).get("heights", np.arange(30)).tolist() == list(range(30))
        except InputError:
            refused += 1
    assert refused > 100
