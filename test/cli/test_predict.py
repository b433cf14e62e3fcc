import json
import subprocess
import sys

import numpy as np
import pytest
from boxroom import CAMERA, write_folder

from support_surfaces import Detector, Scene
from support_surfaces.cli.main import main
from support_surfaces.formats.images import read_color, read_depth, write_image


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames")


def run(*words):
    return main([str(word) for word in words])


def test_demo_prints_surfaces_and_keeps_an_earlier_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo.png").write_text("mine")
    assert run("demo") == 0
    assert "table  0.75 m" in capsys.readouterr().out
    assert (tmp_path / "demo.png").read_text() == "mine"
    assert read_color(tmp_path / "demo-2.png").std() > 10


def test_a_folder_gives_what_the_library_gives(folder, tmp_path):
    assert run("predict", folder, "--out", tmp_path / "out", "--pictures") == 0
    scene = Detector().detect(read_depth(folder / "depth" / "01.png"), CAMERA)
    assert np.array_equal(Scene.load(tmp_path / "out" / "01.npz").probability, scene.probability)
    listed = json.loads((tmp_path / "out" / "01.json").read_text())["surfaces"]
    assert [each["area"] for each in listed] == pytest.approx([each.area for each in scene.surfaces], abs=1e-4)
    assert (tmp_path / "out" / "pictures" / "01.png").exists()


def test_one_image_finds_the_calibration_of_its_folder(folder, capsys):
    assert run("predict", folder / "depth" / "00.png") == 0
    assert "The camera is 1.45 m above the floor." in capsys.readouterr().out


def test_a_second_run_redoes_only_what_is_missing_or_changed(folder, tmp_path):
    def written_by(*options):
        before = {path.name: path.stat().st_ino for path in (tmp_path / "out").glob("*.npz")}
        assert run("predict", folder, "--out", tmp_path / "out", *options) == 0
        return sorted(
            path.name for path in (tmp_path / "out").glob("*.npz") if before.get(path.name) != path.stat().st_ino
        )

    assert written_by() == ["00.npz", "01.npz"]
    (tmp_path / "out" / "01.json").unlink()
    assert written_by() == ["01.npz"]
    write_image(folder / "depth" / "00.png", read_depth(folder / "depth" / "01.png"))
    assert written_by() == ["00.npz"]
    assert written_by("--max-range", 5) == ["00.npz", "01.npz"]


@pytest.mark.parametrize("dask", [False, True])
def test_other_processes_give_identical_files(folder, tmp_path, dask):
    assert run("predict", folder, "--out", tmp_path / "here", "--jobs", 1) == 0
    if dask:
        distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
        with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
            assert run("predict", folder, "--out", tmp_path / "there", "--scheduler", cluster.scheduler_address) == 0
    else:
        assert run("predict", folder, "--out", tmp_path / "there", "--jobs", 2) == 0
    for name in ("00.npz", "01.json"):
        assert (tmp_path / "here" / name).read_bytes() == (tmp_path / "there" / name).read_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "corrupt image"),
        (lambda path: path.write_text("not a picture"), "not an image"),
        (lambda path: write_image(path, np.ones((240, 320), np.uint8)), "8 bits"),
        (lambda path: write_image(path, np.ones((240, 320, 3), np.uint16)), "one channel"),
        (lambda path: write_image(path, np.full((180, 320), 1000, np.uint16)), "another aspect ratio"),
        (lambda path: write_image(path, np.full((240, 320), 3, np.uint16)), "the median depth, 3, would be 0.003 m"),
    ],
)
def test_a_bad_frame_gets_one_line_and_the_rest_are_written(folder, tmp_path, capsys, damage, cause):
    damage(folder / "depth" / "00.png")
    assert run("predict", folder, "--out", tmp_path / "out") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "00.png" in line and cause in line
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["01.json", "01.npz"]


def test_missing_files_are_named(folder, tmp_path, capsys):
    assert run("predict", tmp_path / "nowhere") == 1
    (folder / "camera.yaml").unlink()
    assert run("predict", folder) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert first.endswith("nowhere: No such file or directory") and second.endswith(
        "camera.yaml: No such file or directory"
    )


def test_output_never_replaces_the_truth(tmp_path, capsys):
    folder = write_folder(tmp_path, 1, truth=True)
    before = (folder / "truth" / "00.npz").read_bytes()
    assert run("predict", folder, "--out", folder / "truth") == 1
    assert "would overwrite an input" in capsys.readouterr().err
    assert (folder / "truth" / "00.npz").read_bytes() == before


def test_bench_times_every_stage(capsys):
    assert run("bench", "--runs", 2) == 0
    lines = capsys.readouterr().out.splitlines()
    assert all(float(line.split()[-1]) > 0 for line in lines[-10:])
    assert lines[-10].startswith("depth and points")


@pytest.mark.parametrize("command", ["", "demo", "predict", "evaluate", "train", "bench"])
def test_help_does_not_wait_for_numba(command):
    words = [sys.executable, "-X", "importtime", "-m", "support_surfaces", *command.split(), "--help"]
    finished = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "usage:" in finished.stdout and "numba" not in finished.stderr
