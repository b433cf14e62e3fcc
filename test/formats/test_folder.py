import cv2
import numpy as np
import pytest
from boxroom import CAMERA, write_folder
from PIL import Image

from support_surfaces import InputError
from support_surfaces.formats.folder import find_frames, list_frames, read_pose
from support_surfaces.formats.images import read_depth

DEPTH = np.arange(12, dtype=np.uint16).reshape(3, 4) * 5000


@pytest.mark.parametrize("suffix", [".png", ".PNG", ".pgm", ".tif", ".TIFF", ".npy"])
def test_every_depth_format_gives_the_stored_values(tmp_path, suffix):
    path = tmp_path / f"küche 1{suffix}"
    if suffix == ".npy":
        np.save(path, DEPTH)
    else:
        path.write_bytes(cv2.imencode(suffix, DEPTH)[1].tobytes())
    assert np.array_equal(read_depth(path), DEPTH)


def test_a_pgm_with_a_smaller_maximum_is_not_rescaled(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n4 3\n55000\n" + DEPTH.astype(">u2").tobytes())
    assert np.array_equal(read_depth(tmp_path / "a.pgm"), DEPTH)


def test_a_small_file_of_a_huge_image_is_refused(tmp_path):
    Image.new("1", (10000, 10000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="larger than the limit of 67 megapixels"):
        read_depth(tmp_path / "a.png")


def test_stray_files_are_passed_over(tmp_path):
    write_folder(tmp_path, 1)
    for name in (".DS_Store", "._00.png", "Thumbs.db", "notes.txt"):
        (tmp_path / "depth" / name).write_bytes(b"\0")
    (frame,) = list_frames(tmp_path)
    assert (frame.name, frame.camera, frame.color(), frame.pose()) == ("00", CAMERA, None, None)


def test_two_depth_images_of_one_name_are_ambiguous(tmp_path):
    np.save(write_folder(tmp_path, 1) / "depth" / "00.npy", DEPTH)
    with pytest.raises(InputError, match=r"00\.png: 00\.npy has the same name"):
        list_frames(tmp_path)


def test_frames_of_inner_folders_carry_their_folders_name(tmp_path):
    for name in ("wide", "narrow"):
        write_folder(tmp_path / name, 1)
    assert [frame.name for frame in find_frames(tmp_path)] == ["narrow/00", "wide/00"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pose_reads_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "pose.txt").write_bytes("1 0 0 0\r\n0\t1 0 0 \r\n0 0 1e0 0\r\n0 0 0 1\r\n\r\n".encode(encoding))
    assert np.array_equal(read_pose(tmp_path / "pose.txt"), np.eye(4))
