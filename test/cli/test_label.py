import json
import shutil

import numpy as np
import pytest
from PIL import Image
from recordings import DEMO
from toy_photos import CAR, street, write_folder

from support_surfaces import Labeler
from support_surfaces.cli.main import main
from support_surfaces.formats.images import read_labels, write_image


def run(command, *words):
    return main([command, "--labels", *map(str, words)])


def label(*words):
    return main(["label", *map(str, words)])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model that has only seen what is visible, with a folder of other photos to score it on."""
    root = tmp_path_factory.mktemp("streets")
    lessons = write_folder(root / "train", range(8), hidden=False)
    assert run("train", lessons, "--out", root / "model.npz", "--effort", 0.08, "--radius", 60) == 0
    return root / "model.npz", write_folder(root / "val", range(100, 103))


def test_a_trained_model_continues_the_background_behind_objects(trained):
    rgb, visible, complete = street(200)
    labeling = Labeler(trained[0]).label(rgb)
    assert np.mean(labeling.visible == visible) > 0.97
    assert np.mean(labeling.complete[visible == CAR] == complete[visible == CAR]) > 0.75
    assert np.mean(labeling.inferred == (visible == CAR)) > 0.93
    assert {polygon.name for polygon in labeling.layouts[0]} == {"sky", "building", "road"}
    assert labeling.boxes[0].name == "car"


def test_evaluate_reports_ablations_polygons_and_plots(trained, tmp_path, capsys):
    pytest.importorskip("maxflow", reason="needs the graphcut extra")
    assert run("evaluate", trained[1], "--model", trained[0], "--ablations", "--out", tmp_path) == 0
    figures = json.loads((tmp_path / "figures.json").read_text())
    occluded = {name: each["occluded"]["pixel"] for name, each in figures["labels"].items()}
    assert occluded["model"] > occluded["baseline: most confident"]
    assert figures["polygons"]["road"]["recall_at"][0] == 1
    assert f"{occluded['baseline: nearest']:.3f}" in capsys.readouterr().out
    assert Image.open(tmp_path / "polygons.png").size == (900, 360)


def test_evaluate_scores_again_only_the_photos_that_changed(trained, tmp_path):
    folder, out = write_folder(tmp_path / "val", range(3)), tmp_path / "out"

    def rescored(*options):
        before = {path: path.stat().st_ino for path in out.glob("scores/*")}
        assert run("evaluate", folder, "--model", trained[0], "--out", out, *options) == 0
        return sorted(path.stem for path in out.glob("scores/*") if path.stat().st_ino != before.get(path))

    assert rescored() == ["000", "001", "002"]
    figures = (out / "figures.json").read_text()
    (out / "scores/000.npz").write_text("damaged")
    assert rescored() == ["000"]
    assert (out / "figures.json").read_text() == figures
    write_image(folder / "complete/001.png", street(7)[2])
    assert rescored() == ["001"]
    assert rescored("--completion", "nearest") == ["000", "001", "002"]


def test_the_sweep_scores_each_radius_after_each_round(trained, tmp_path):
    options = "--radii", 7, 49, "--rounds", 2, "--effort", 0.01, "--linear"
    assert (
        run(
            "evaluate",
            trained[1],
            "--sweep",
            write_folder(tmp_path / "few", range(4)),
            *options,
            "--out",
            tmp_path,
        )
        == 0
    )
    sweep = json.loads((tmp_path / "figures.json").read_text())["sweep"]
    assert {radius: len(rounds) for radius, rounds in sweep.items()} == {"7": 2, "49": 2}
    assert (tmp_path / "sweep.png").is_file()


def test_evaluate_refuses_another_models_classes(trained, capsys):
    assert run("evaluate", trained[1]) == 1
    assert "its classes are not the model's" in capsys.readouterr().err


def test_failed_training_leaves_the_old_model(tmp_path, capsys):
    (tmp_path / "model.npz").write_text("old")
    assert run("train", write_folder(tmp_path / "few", range(2)), "--out", tmp_path / "model.npz") == 1
    assert "at least 4 photos" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.glob("*.npz")] == ["old"]


def test_label_writes_every_file_and_obeys_exif(trained, tmp_path):
    rgb, visible, _ = street(200)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(rgb)).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    options = "--model", trained[0], "--geometric", "--camera-height", 1.5
    assert label(tmp_path / "turned.jpg", "--out", tmp_path, *options) == 0
    assert np.mean(read_labels(tmp_path / "visible/turned.png") == visible) > 0.95
    assert np.mean(read_labels(tmp_path / "geometric/turned.png") == np.array([0, 2, 1, 2])[visible]) > 0.95
    seen, complete = (read_labels(tmp_path / f"overhead-{kind}/turned.png") for kind in ("visible", "complete"))
    assert np.sum(complete == 2) > np.sum(seen == 2) > 0
    document = json.loads((tmp_path / "layouts/turned.json").read_text())
    assert np.max(document["layouts"][0][-1]["points"], axis=0) == pytest.approx([160, 120], abs=1)
    assert Image.open(tmp_path / "pictures/turned.jpg").width > 2000


def test_a_corrupt_photo_stops_nothing_and_a_second_run_does_only_what_changed(tmp_path, capsys, caplog):
    folder, out = write_folder(tmp_path / "photos", range(3)), tmp_path / "out"
    (folder / "rgb/001.png").write_bytes((folder / "rgb/001.png").read_bytes()[:200])
    assert label(folder, "--out", out) == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("error")]
    assert "001.png: corrupt image" in line
    write_image(folder / "rgb/001.png", street(1)[0])
    (out / "complete/002.png").unlink()
    for options, summary in (((), "2 labelled, 1 already"), (("--completion", "nearest"), "3 labelled, 0 already")):
        assert label(folder, "--out", out, *options) == 0
        assert summary in caplog.messages[-1]


def test_label_never_overwrites_its_input(tmp_path, capsys):
    folder = write_folder(tmp_path / "data", [0])
    shutil.copytree(folder / "rgb", tmp_path / "pictures")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert label(folder, "--out", folder) == label(tmp_path / "pictures", "--out", tmp_path) == 1
    assert capsys.readouterr().err.count("choose another --out") == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_label_reads_a_bag_and_resumes(tmp_path, caplog):
    pytest.importorskip("rosbags", reason="needs the bags extra")
    assert main(["bag", str(DEMO), "--out", str(tmp_path / "room.mcap")]) == 0
    for source, out in ((tmp_path / "room.mcap", tmp_path / "bag"), (DEMO, tmp_path / "folder")):
        assert label(source, "--out", out, "--model", "indoor", "--no-pictures") == 0
    (from_bag,), (from_folder,) = (map(read_labels, tmp_path.glob(f"{out}/complete/*")) for out in ("bag", "folder"))
    assert np.mean(from_bag == from_folder) > 0.98
    assert label(tmp_path / "room.mcap", "--out", tmp_path / "bag", "--model", "indoor", "--no-pictures") == 0
    assert "0 labelled, 1 already" in caplog.messages[-1]
