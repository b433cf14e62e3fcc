import numpy as np
import pytest
from recordings import HEADER, START, camera_rows, depth_forms, raw, room, write_bag

from support_surfaces import Detector
from support_surfaces.cli.main import main
from support_surfaces.formats.bags.storage import Bag
from support_surfaces.formats.messages.camera_info import info_fields
from support_surfaces.formats.messages.geometry import stamp_of
from support_surfaces.formats.messages.topics import INFO
from support_surfaces.room.scene import Scene

pytest.importorskip("rosbags")
DEPTH, CAMERA, _ = room()


def predict(bag, *options):
    return main(["predict", str(bag), "--out", str(bag.parent / "out"), *map(str, options)])


def scenes(folder):
    return [Scene.load(path) for path in sorted((folder / "out").glob("*.npz"))]


@pytest.mark.parametrize("container", ["a.bag", "a.mcap", "a.db3"])
def test_every_encoding_in_every_container_gives_the_same_surfaces(tmp_path, container):
    expected = [(one.kind, one.height, one.area) for one in Detector().detect(DEPTH, CAMERA).surfaces if one.area > 0.2]
    assert len(expected) > 2
    for name, form in depth_forms(DEPTH, CAMERA).items():
        rows = [("/depth/camera_info", START, INFO, info_fields(HEADER, CAMERA)), ("/depth/image", START, *form)]
        assert predict(write_bag(tmp_path / name / container, rows)) == 0
        (scene,) = scenes(tmp_path / name)
        found = [(one.kind, one.height, one.area) for one in scene.surfaces if one.area > 0.2]
        assert found == [(kind, pytest.approx(h, abs=0.002), pytest.approx(a, rel=0.03)) for kind, h, a in expected], (
            name
        )


def test_files_sort_by_time_and_the_new_bag_holds_the_node_s_topics(tmp_path):
    depths = [DEPTH, np.ascontiguousarray(DEPTH[:, ::-1])]
    assert (
        predict(write_bag(tmp_path / "in", camera_rows(depths, CAMERA)), "--out-bag", tmp_path / "surfaces.mcap") == 0
    )
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.npz")) == [
        "1700000000_000000000",
        "1700000000_100000000",
    ]
    with Bag(tmp_path / "surfaces.mcap") as bag:
        assert {"/tf", *(f"/support_surfaces/{name}" for name in ("raised", "layer_7", "markers", "overlay"))} < set(
            bag.topics
        )
        grids = [bag.decode(record) for record in bag.records(["/support_surfaces/floor"])]
    assert stamp_of(grids[0]) == START
    for depth, scene, grid in zip(depths, scenes(tmp_path), grids, strict=True):
        assert np.array_equal(scene.probability, Detector().detect(depth, CAMERA).probability)
        assert np.array_equal(grid.data.clip(0), np.rint(100 * scene.probability[0]).ravel())


def test_a_calibration_file_stands_in_for_camera_info(tmp_path, capsys):
    bag = write_bag(tmp_path / "in", [("/depth", START, *raw(DEPTH, "mono16"))])
    assert predict(bag) == 1 and "--camera" in capsys.readouterr().err
    CAMERA.to_yaml(tmp_path / "camera.yaml")
    assert predict(bag, "--camera", tmp_path / "camera.yaml") == 0 and scenes(tmp_path)[0].camera == CAMERA


def test_a_bad_frame_is_counted_and_the_source_is_never_overwritten(tmp_path, capsys):
    bag = write_bag(tmp_path / "in", camera_rows([DEPTH.astype(np.float32), DEPTH], CAMERA))
    assert predict(bag) == 1 and len(scenes(tmp_path)) == 1
    assert "1 frames of /camera/depth/image_raw; 1 messages were skipped" in capsys.readouterr().out
    assert predict(bag, "--out-bag", bag) == 1 and "never overwritten" in capsys.readouterr().err


def test_two_processes_give_the_same_files_and_a_second_run_makes_only_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("support_surfaces.cli.predict_bag_job._WINDOW_FRAMES", 2)
    depths = [DEPTH + np.uint16(10 * index) * (DEPTH > 0) for index in range(3)]
    bag = write_bag(tmp_path / "in", camera_rows(depths, CAMERA))
    assert predict(bag, "--jobs", 2) == 0
    for depth, scene in zip(depths, scenes(tmp_path), strict=True):
        assert np.array_equal(scene.probability, Detector().detect(depth, CAMERA).probability)
    *kept, lost = sorted((tmp_path / "out").glob("*.npz"))
    lost.unlink()
    written = [path.stat().st_mtime_ns for path in kept]
    assert predict(bag, "--jobs", 1) == 0 and lost.exists() and [path.stat().st_mtime_ns for path in kept] == written
