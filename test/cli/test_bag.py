import shutil

import numpy as np
import pytest
from recordings import DEMO, room

from support_surfaces.cli.main import main
from support_surfaces.formats.bags.frames import DepthFrames
from support_surfaces.formats.datasets import NYU_CAMERA, TUM_CAMERA
from support_surfaces.formats.folder import write_pose
from support_surfaces.formats.images import write_image
from support_surfaces.formats.messages.geometry import SECOND, rigid

pytest.importorskip("rosbags")
DEPTH, CAMERA, COLOR = room(1)
POSE = rigid((1, 2, 3), (0.5, -0.5, 0.5, -0.5))


def bagged(source, *options):
    assert main(["bag", str(source), "--out", str(source.parent / "bag"), *options]) == 0
    frames = DepthFrames(source.parent / "bag", fixed_frame="auto")
    assert (frames.depth_topic, frames.color_topic) == ("/camera/depth/image_raw", "/camera/rgb/image_raw")
    return list(frames)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(DEMO, tmp_path / "frames", ignore=shutil.ignore_patterns("pose"))
    write_image(tmp_path / "frames" / "depth" / "second.png", DEPTH // 2)
    return tmp_path / "frames"


def test_stills_are_a_second_apart(folder):
    first, second = bagged(folder)
    assert second.stamp - first.stamp == SECOND and first.camera == CAMERA and first.pose is None
    assert np.array_equal(first.color, COLOR) and np.array_equal(second.depth, DEPTH // 2)


def test_poses_become_tf(folder):
    for image in (folder / "depth").iterdir():
        write_pose(folder / "pose" / f"{image.stem}.txt", POSE)
    first, second = bagged(folder)
    assert second.stamp - first.stamp == SECOND // 10 and second.frame_id == "world"
    assert second.pose == pytest.approx(POSE)


def test_nyu_s_mat_file(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "nyu.mat", "w", userblock_size=512) as file:
        file["depths"], file["images"] = np.stack([DEPTH.T / np.float32(1000)] * 3), np.stack([COLOR.T] * 3)
    first, second = bagged(tmp_path / "nyu.mat", "--frames", "2")
    assert second.stamp - first.stamp == SECOND and first.camera == NYU_CAMERA
    assert np.array_equal(first.depth, DEPTH) and np.array_equal(first.color, COLOR)


@pytest.fixture
def tum(tmp_path):
    folder = tmp_path / "tum"
    write_image(folder / "depth" / "a.png", DEPTH * np.uint16(5))
    write_image(folder / "rgb" / "a.png", COLOR)
    (folder / "depth.txt").write_text("# depth maps\n1305031102.160407 depth/a.png\n1305031103.5 depth/a.png\n")
    (folder / "rgb.txt").write_text("\ufeff1305031102.175304 rgb/a.png\r\n")
    (folder / "groundtruth.txt").write_text("1305031102.1558 1 2 3 0.5 -0.5 0.5 -0.5\n")
    return folder


def test_a_tum_folder(tum):
    first, second = bagged(tum)
    assert first.stamp == 1305031102_160407000 and first.camera == TUM_CAMERA and first.pose == pytest.approx(POSE)
    assert np.array_equal(np.nan_to_num(first.depth * 1000).round(), DEPTH) and np.array_equal(first.color, COLOR)
    assert second.color is None and second.pose is None


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("groundtruth.txt", "1305031102.1558 1 2 3", "groundtruth.txt: line 1 is not a time"),
        ("groundtruth.txt", "1305031102.1558 1 2 3 0 0 0 0", "not of unit length"),
        ("depth.txt", "1 depth/a.png\n2 depth/gone.png", "gone.png: No such file"),
        ("depth.txt", "", "no frames"),
        ("x.mat", "MATLAB 5.0", "not NYUv2's labelled set"),
    ],
)
def test_bad_sources_get_one_line_and_no_bag(tum, capsys, name, text, cause):
    if name == "x.mat":
        pytest.importorskip("h5py")
    (tum / name).write_text(text)
    assert main(["bag", str(tum / name if name == "x.mat" else tum), "--out", str(tum.parent / "bag")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and [path.name for path in tum.parent.iterdir()] == ["tum"]
