import sys

import numpy as np
import pytest
from toy_photos import street

from support_surfaces import InputError, Labeler
from support_surfaces.formats.photos import list_labelled
from support_surfaces.image import dino
from support_surfaces.image.classes import GEOMETRIC
from support_surfaces.image.detections import Box, box_overlaps
from support_surfaces.image.model import PhotoModel, model_path
from support_surfaces.image.settings import SHIPPED
from support_surfaces.training.photos.metrics import accuracies, count_pixels

RGB = street(0)[0]


@pytest.fixture(scope="module")
def labeler():
    return Labeler("outdoor")


@pytest.fixture(scope="module")
def dino_extra():
    for module in ("torch", "transformers"):
        pytest.importorskip(module, reason="needs the dino extra")


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_models_are_small_and_whole(name):
    assert model_path(name).stat().st_size < 3e6
    model = PhotoModel.load(name)
    assert bool(model.unary.vocabularies) != name.endswith("-dino")
    assert model.completer.bank.one_photo == name.startswith("indoor")
    assert len(model.completer.context.rounds) == 3


@pytest.mark.parametrize(
    "same",
    [
        RGB.astype(np.uint16) * 257,
        RGB / 255,
        np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)]),
        np.asfortranarray(RGB),
        np.frombuffer(RGB.tobytes(), np.uint8).reshape(RGB.shape),
    ],
    ids=["16-bit", "float", "RGBA", "strided", "read-only"],
)
def test_every_form_of_a_photo_gets_the_same_labels(labeler, same):
    assert np.array_equal(labeler.label(same).complete, labeler.label(RGB).complete)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 1), (1, 700, 3), (900, 5, 3), (240, 320), (1500, 1001, 3)])
@pytest.mark.parametrize("spread", [1, 256], ids=["black", "noise"])
def test_labels_come_back_at_the_photos_size(labeler, shape, spread):
    labeling = labeler.label(np.random.default_rng(0).integers(spread, size=shape, dtype=np.uint8))
    assert labeling.visible.shape == labeling.complete.shape == labeling.regrouped(GEOMETRIC).shape == shape[:2]
    assert labeling.complete.max() < len(labeler.classes.background)
    assert labeling.complete_probability.sum(axis=2) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (np.zeros((0, 4, 3), np.uint8), "shape"),
        (RGB[None], "shape"),
        (RGB * 1.0, "0 to 1"),
        (RGB.astype(int), "int64"),
        (RGB * np.nan, "0 to 1"),
    ],
)
def test_what_is_no_photo_is_refused(labeler, photo, cause):
    with pytest.raises(InputError, match=cause):
        labeler.label(photo)


def test_a_callers_boxes_replace_the_detectors(labeler):
    box = Box(20, 30, 90, 100, 0.9, "person")
    boxed, bare = labeler.label(RGB, [box, Box(0, 0, 9, 9, name="tree")]), labeler.label(RGB, [])
    assert [each.corners for each in boxed.boxes] == [pytest.approx(box.corners)]
    assert bare.boxes == ()
    assert not np.array_equal(boxed.complete_probability, bare.complete_probability)


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(InputError, match="no model 'outdor': give one of outdoor, indoor"):
        Labeler("outdor")


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [
        ("torch", {"model": "msrc-dino"}, "dino"),
        ("torch", {"detector": "detr"}, "dino"),
        ("maxflow", {"solver": "graph-cut"}, "graphcut"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    dino.load.cache_clear()
    with pytest.raises(InputError, match=rf"pip install \"\.\[{extra}\]\""):
        Labeler(**arguments)


def pixel_accuracy(labeler, folder, every):
    counts = []
    for files in list_labelled([folder])[::every]:
        photo = files.read()
        labeling = labeler.label(photo.rgb)
        counts.append(count_pixels(photo, labeling.visible, labeling.complete, labeler.classes))
    return {group: figures["pixel"] for group, figures in accuracies(counts).items()}


@pytest.mark.parametrize(
    ("model", "folder", "group", "least"),
    [
        ("outdoor", "stanford-val", "visible", 0.79),
        ("outdoor", "stanford-occluded-val", "occluded", 0.68),
        ("msrc", "msrc-val", "visible", 0.82),
        ("indoor", "nyu-val", "occluded", 0.85),
    ],
)
def test_shipped_models_keep_their_accuracy(shared_data, model, folder, group, least):
    assert pixel_accuracy(Labeler(model), shared_data / folder, 1)[group] > least


def test_dino_features_label_real_photos(shared_data, dino_extra):
    assert pixel_accuracy(Labeler("msrc-dino"), shared_data / "msrc-val", 10)["visible"] > 0.93


def test_detr_finds_a_cow_and_names_it(shared_data, dino_extra):
    labeler = Labeler("msrc", detector="detr")
    photos = (files.read() for files in list_labelled([shared_data / "msrc-val"]))
    photo = next(photo for photo in photos if np.mean(photo.visible == labeler.classes.find("cow")) > 0.15)
    rows, columns = np.nonzero(photo.visible == labeler.classes.find("cow"))
    cows = [box for box in labeler.label(photo.rgb).boxes if box.name == "cow"]
    assert box_overlaps(cows, [Box(columns.min(), rows.min(), columns.max(), rows.max())]).max() > 0.5
