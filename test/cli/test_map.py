import json
import shutil

import numpy as np
import pytest
from boxroom import HIDDEN_TOP, TOP
from drives import BEHIND, FRONT, WALK, write_posed

from support_surfaces.cli.main import main
from support_surfaces.formats.folder import write_pose
from support_surfaces.formats.images import read_color, write_image
from support_surfaces.formats.maps import load_map
from support_surfaces.formats.truth import Space, Truth
from support_surfaces.room.poses import moved


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture
def source(tmp_path):
    return write_posed(tmp_path / "source", [FRONT, BEHIND, WALK[0], WALK[1]])


def test_it_writes_the_map_and_a_prediction_from_the_frames_so_far(source, tmp_path):
    assert run("map", source, "--out", tmp_path / "out") == 0
    assert load_map(tmp_path / "out/map.npz").frames == 4
    assert len(np.unique(read_color(tmp_path / "out/map.png").reshape(-1, 3), axis=0)) > 10
    table = json.loads((tmp_path / "out/map.json").read_text())["surfaces"][1]
    assert (table["kind"], table["height"]) == ("table", pytest.approx(0.75, abs=0.01))
    for name, pose, state in (("00", FRONT, 1), ("02", WALK[0], 2)):
        arrays = np.load(tmp_path / f"out/frames/{name}.npz")
        x, y, z = moved(np.linalg.inv(pose @ arrays["camera_from_grid"]), np.array(HIDDEN_TOP))
        at = np.abs(arrays["heights"] - z).argmin(), int(y / arrays["resolution"]), int(x / arrays["resolution"])
        assert arrays["probability"][at] > 0.5 and arrays["state"][at] == state


def test_a_bag_gives_the_same_map_as_its_folder(source, tmp_path):
    pytest.importorskip("rosbags")
    assert run("bag", source, "--out", tmp_path / "drive.mcap") == 0
    for given, out in ((source, "a"), (tmp_path / "drive.mcap", "b")):
        assert run("map", given, "--out", tmp_path / out, "--no-frames") == 0
    one, other = (json.loads((tmp_path / out / "map.json").read_text())["surfaces"][1] for out in "ab")
    assert one["area"] == pytest.approx(other["area"], abs=0.03)


def test_truth_labels_hidden_cells_from_other_viewpoints_and_never_from_guesses(source, tmp_path):
    def labelled(out):
        assert run("map", source, "--out", out, "--truth") == 0
        truth = Truth.load(out / "training/truth/00.npz")
        points = np.c_[(truth.cell[:, ::-1] + 0.5) * truth.resolution, truth.height]
        return truth, moved(FRONT @ truth.camera_from_grid, points)

    truth, points = labelled(tmp_path / "both")
    assert truth.hidden[np.linalg.norm(points - HIDDEN_TOP, axis=1) < 0.05].tolist()[:1] == [True]
    table = points[np.abs(points[:, 2] - 0.75) < 0.05, :2]
    assert (table > np.array(TOP[0][:2]) - 0.11).all() and (table < np.array(TOP[1][:2]) + 0.11).all()
    column, row, level = moved(np.linalg.inv(FRONT @ truth.camera_from_grid), np.array([0, 3.1, 0.45])) // 0.05
    assert truth.space[int(row), int(column), int(level)] == Space.HIDDEN

    for name in ("01", "02", "03"):
        (source / "pose" / f"{name}.txt").unlink()
    assert np.linalg.norm(labelled(tmp_path / "alone")[1] - HIDDEN_TOP, axis=1).min() > 0.1


def test_bad_frames_are_named_and_the_rest_are_mapped(source, tmp_path, capsys):
    (source / "pose/01.txt").unlink()
    write_pose(source / "pose/02.txt", WALK[0] @ np.diag([1.05, 1, 1, 1]))
    assert run("map", source, "--out", tmp_path / "out") == 1
    out, error = capsys.readouterr()
    assert "1 frames without a pose were skipped" in out
    assert f"error: {source}/pose/02.txt: the pose is not rigid: it scales or shears by 0.05" in error
    assert load_map(tmp_path / "out/map.npz").frames == 2


def test_poses_whose_z_is_not_up_are_named(source, tmp_path, capsys):
    assert run("map", source, "--out", tmp_path / "right", "--floor", 0) == 0
    assert "warning" not in capsys.readouterr().err
    for path in (source / "pose").iterdir():
        write_pose(path, np.eye(4)[[1, 2, 0, 3]] @ np.loadtxt(path))
    run("map", source, "--out", tmp_path / "wrong")
    assert "from what looks like up" in capsys.readouterr().err


def test_it_refuses_a_source_without_poses_and_never_writes_over_one(source, tmp_path, capsys):
    shutil.copytree(source, tmp_path / "out/training")
    assert run("map", tmp_path / "out/training", "--out", tmp_path / "out", "--truth") == 1
    shutil.rmtree(source / "pose")
    assert run("map", source, "--out", tmp_path / "other") == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "is there already" in first and "no frame has a pose" in second
    assert not (tmp_path / "other").exists()


def test_predict_answers_a_robots_questions(source, tmp_path, capsys):
    options = "--place", 0.1, 0.1, 0.2, "--count", 2, "--heights", 0.7, 0.8, "--track", "--hazards"
    assert run("predict", source, "--out", tmp_path / "out", *options) == 0
    documents = [json.loads(path.read_text()) for path in sorted((tmp_path / "out").glob("*.json"))]
    assert len({document["placements"][0]["surface"] for document in documents}) == 1
    assert (FRONT @ documents[0]["placements"][1]["pose"])[2, 3] == pytest.approx(0.75, abs=0.005)
    assert documents[0]["objects"] and documents[0]["hazards"]["obstacle"]

    mask = np.zeros((240, 320), np.uint8)
    mask[:200] = 255
    write_image(tmp_path / "mask.png", mask)
    assert run("predict", source / "depth/00.png", "--mask", tmp_path / "mask.png", *options) == 0
    assert "No place: " in capsys.readouterr().out
    assert run("predict", source, "--place", 0.1, -1, 0.2) == run("predict", source, "--reach", 1) == 1
    assert capsys.readouterr().err.splitlines() == [
        "error: a size must be positive and finite, not 0.1 x -1 x 0.2",
        "error: --reach goes with --place",
    ]
