import cv2
import numpy as np
import pytest
from boxroom import CAMERA, HIDDEN_TOP, SEEN_TOP, cell_at, depth_of, standing, truth_of, write_folder

from support_surfaces import Detector
from support_surfaces.cli.main import main
from support_surfaces.core.fitting import IGNORED
from support_surfaces.formats.folder import list_frames
from support_surfaces.formats.images import write_image
from support_surfaces.room.heights import BIN_HEIGHTS, FLOOR_HEIGHT, RAISED_HEIGHT
from support_surfaces.room.model import Model
from support_surfaces.room.settings import Settings
from support_surfaces.room.view import working_view
from support_surfaces.training.rooms.extent import EarlyStages, read_lessons, with_guesses, write_lessons
from support_surfaces.training.rooms.pasting import paste_clutter
from support_surfaces.training.rooms.samples import make_samples, split_frames
from support_surfaces.training.rooms.targets import height_targets


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp("frames"), 14, truth=True)
    for frame in list_frames(folder):
        write_image(folder / "visible" / f"{frame.name}.png", np.where(frame.depth() > 3500, 1, 3).astype(np.uint8))
    return folder


def train(folder, out, *options):
    return main(["train", str(folder), "--out", str(out), "--jobs", "1", *map(str, options)])


def test_training_from_nothing_learns_the_room_and_repeats_exactly(folder, tmp_path):
    options = "--effort", 0.02, "--held-out", 0, "--rounds", 1, "--radius", 6
    assert train(folder, tmp_path / "a.npz", *options) == train(folder, tmp_path / "b.npz", *options) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npz", "b.npz"]
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    scene = Detector(tmp_path / "a.npz").detect(depth_of(standing()), CAMERA, up=standing()[2, :3])
    assert scene.probability[cell_at(scene, standing(), SEEN_TOP)] > scene.probability[1:].mean()


def test_fine_tuning_keeps_the_early_stages_and_reports_before_and_after(folder, tmp_path, capsys):
    assert train(folder, tmp_path / "tuned.npz", "--from", "default", "--effort", 0.2) == 0
    printed = capsys.readouterr().out
    assert "held-out frames, before:" in printed and "held-out frames, after:" in printed
    tuned, default = Model.load(tmp_path / "tuned.npz"), Model.load("default")
    assert np.array_equal(tuned.up.weights[0], default.up.weights[0])
    assert not np.array_equal(tuned.context.rounds[0].weights[0], default.context.rounds[0].weights[0])
    scene = Detector(tuned).detect(depth_of(standing()), CAMERA)
    assert scene.probability[cell_at(scene, standing(), HIDDEN_TOP)] > 0.5


def test_a_folder_without_truth_is_refused(tmp_path, capsys):
    assert train(write_folder(tmp_path / "frames", 1), tmp_path / "model.npz") == 1
    assert "no frame has a file in truth/" in capsys.readouterr().err


def test_held_out_frames_are_never_samples(folder):
    kept, held = split_frames([list_frames(folder)], 0.2)
    samples = make_samples(kept, 0)
    assert len(held) + len(samples) == 14 and held and not {sample.frame for sample in samples} & set(held)
    assert {sample.fold for sample in samples} == {0, 1}


def test_pasted_clutter_only_ever_hides(tmp_path):
    classes = cv2.rectangle(np.zeros((240, 320), np.uint8), (145, 80), (175, 105), 29, -1)  # on the carton
    write_image(write_folder(tmp_path, 1) / "nyu40" / "00.png", classes)
    view = working_view(depth_of(standing()), CAMERA, Settings())
    pasted = paste_clutter(view, truth_of(standing()), list_frames(tmp_path), np.random.default_rng(0))
    assert (pasted <= view.depth).all() and 200 < np.count_nonzero(pasted < view.depth) < 10000


def test_the_floor_and_each_top_become_height_targets():
    view = working_view(depth_of(standing()), CAMERA, Settings())
    labels, _ = height_targets(truth_of(standing()), view, standing()[2, :3], exact=True)
    floor, raised = (BIN_HEIGHTS[labels == wanted] + 1.45 for wanted in (FLOOR_HEIGHT, RAISED_HEIGHT))
    assert floor.mean() == pytest.approx(0, abs=0.015)
    assert [raised[raised < 0.6].mean(), raised[raised > 0.6].mean()] == pytest.approx([0.45, 0.75], abs=0.015)


def test_unjudged_cells_take_the_model_s_own_guesses(folder, tmp_path):
    model = Model.load("default")
    write_lessons(
        (tmp_path / "0.npz", make_samples([list_frames(folder)], 0)[:1]),
        EarlyStages(model.up, model.labels, model.heights),
    )
    (lesson,) = read_lessons(tmp_path / "0.npz")
    truth = lesson.example.labels.copy()
    lesson.example.labels[::2] = IGNORED
    lesson.example.labels[1] = 1
    filled = with_guesses([lesson], model.context, model.shapes, 0)[0].example.labels
    assert IGNORED not in filled and filled[1] == 1
    assert filled[::2][truth[::2] == 1].mean() > 0.7 > 0.1 > filled[::2][truth[::2] == 0].mean()
