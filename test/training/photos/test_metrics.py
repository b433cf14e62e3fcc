import numpy as np
import pytest
from toy_photos import CLASSES

from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.polygons import Polygon
from support_surfaces.training.photos.metrics import accuracies, count_pixels, match_polygons, polygon_figures


def counts(visible, complete, guessed_visible, guessed_complete):
    truth = LabelledPhoto(None, np.array([visible]), None if complete is None else np.array([complete]))
    return count_pixels(truth, np.array([guessed_visible]), np.array([guessed_complete]), CLASSES)


def test_accuracy_pooled_and_per_photo():
    first = counts([0, 0, 3, 3, 255], [0, 0, 1, 2, 2], [0, 0, 3, 0, 1], [0, 0, 1, 1, 2])
    figures = accuracies([first, counts([0], None, [1], [0])])
    expected = {
        "pixel": 3 / 5,
        "class_mean": (2 / 3 + 1 / 2) / 2,
        "pixel_per_photo": 3 / 8,
        "class_mean_per_photo": 3 / 8,
    }
    assert figures["visible"] == pytest.approx(expected)
    assert figures["complete"]["pixel"] == 4 / 5
    assert figures["occluded"]["pixel"] == figures["occluded"]["pixel_per_photo"] == 1 / 2


def strip(label, left, right, score=1.0):
    return Polygon(label, "", np.array([(left, 0), (right, 0), (right, 1), (left, 1)], np.float32), score)


def test_polygons_are_scored_like_detections():
    truths = [strip(0, 0, 0.4), strip(0, 0.6, 1), strip(1, 0.4, 0.6)]
    wrong_class, twice, too_small = strip(0, 0.4, 0.6, 0.9), strip(0, 0, 0.35, 0.7), strip(0, 0.85, 1, 0.6)
    layouts = [[wrong_class, twice, strip(0, 0, 0.3, 0.8), too_small], [], [strip(0, 0.65, 1)]]
    outcome = match_polygons(layouts, truths)
    assert [right for _, _, right in outcome.guessed] == [False, True, False, False]
    figures = polygon_figures([outcome], CLASSES, 3)
    assert figures["sky"]["ap"] == 1 / 4
    assert figures["sky"]["recall_at"] == [0.5, 0.5, 1]
    assert figures["building"]["ap"] == 0
    assert figures["(all)"]["recall_at"][-1] == 2 / 3
