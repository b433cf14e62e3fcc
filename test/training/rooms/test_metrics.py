import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from boxroom import CAMERA, depth_of, standing, truth_of, write_folder

from support_surfaces import Detector
from support_surfaces.cli.main import main
from support_surfaces.training.rooms.metrics import sample_scene, tally_scene

TRUTH = truth_of(standing())


@pytest.fixture(scope="module")
def scene():
    return Detector().detect(depth_of(standing()), CAMERA)


def tally(scene):
    return tally_scene(scene, TRUTH, sample_scene(scene, TRUTH))


def with_layers(scene, layers):
    grids = {name: getattr(scene, name)[layers] for name in ("probability", "state", "elevation", "kind", "heights")}
    return replace(scene, **grids)


def worst_cause(scene):
    lost = tally(scene).lost_by_cause("raised")
    return max(lost, key=lost.get)


def test_each_kind_of_error_is_put_down_to_its_cause(scene):
    every, table = list(range(len(scene.heights))), int(np.argmin(np.abs(scene.heights - 0.75)))
    assert tally(scene).figures("raised")["ap"] > 0.9
    assert worst_cause(with_layers(scene, [0])) == "missed height"
    assert worst_cause(with_layers(scene, [*every, table])) == "duplicate layer"
    assert worst_cause(replace(scene, probability=np.ones_like(scene.probability))) == "invented extent"
    assert worst_cause(replace(scene, probability=0 * scene.probability, state=0 * scene.state)) == "too little extent"
    assert worst_cause(Detector().detect(depth_of(standing()), CAMERA, up=(1, 0, 0))) == "alignment"


def test_evaluate_writes_figures_plots_and_the_worst_frames(tmp_path):
    folder = write_folder(tmp_path / "frames", truth=True)
    assert main(["evaluate", str(folder), "--out", str(tmp_path / "report"), "--worst", "1"]) == 0
    assert json.loads((tmp_path / "report" / "figures.json").read_text())["raised_hidden"]["ap"] > 0.7
    assert len(list((tmp_path / "report").rglob("*.png"))) == 3


def test_evaluate_agrees_with_the_referee(shared_data, tmp_path):
    for path in [shared_data / "kitchen" / "camera.yaml", *sorted((shared_data / "kitchen").glob("[dt]*/*0.*"))]:
        link = tmp_path / path.relative_to(shared_data)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    for extra in sorted((tmp_path / "kitchen" / "depth").iterdir())[6:]:
        extra.unlink()
        (tmp_path / "kitchen" / "truth" / f"{extra.stem}.npz").unlink()
    for command in ("predict", "evaluate"):
        assert main([command, str(tmp_path / "kitchen"), "--out", str(tmp_path / command)]) == 0
    referee = [sys.executable, shared_data.parent / "referee" / "score.py", "surfaces", "kitchen", "predict"]
    theirs = json.loads(subprocess.run(referee, cwd=tmp_path, capture_output=True, check=True).stdout)
    ours = json.loads((tmp_path / "evaluate" / "figures.json").read_text())
    for group in ("raised", "raised_hidden", "floor", "floor_hidden"):
        assert ours[group] == pytest.approx({name: theirs[group][name] for name in ours[group]}, abs=2e-4)
