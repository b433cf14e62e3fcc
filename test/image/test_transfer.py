import numpy as np
import pytest

from support_surfaces.image.polygons import Polygon, fill_nearest, paint, trace
from support_surfaces.image.transfer import BEST_PHOTOS, PolygonBank

NAMES = ("sky", "wall", "road")


def band(label, top, bottom, left=0, right=1):
    return Polygon(label, NAMES[label], np.array([(left, top), (right, top), (right, bottom), (left, bottom)], "f4"))


def bands(roof, kerb):
    return [band(0, 0, roof), band(1, roof, kerb), band(2, kerb, 1)]


def beliefs(polygons):
    return np.eye(3, dtype=np.float32)[paint(polygons, np.zeros((60, 80), np.uint8))]


def sources(guess):
    return {match.label: match.photo for match in guess}


def test_each_class_comes_from_the_photo_that_fits_it_best():
    bank = PolygonBank.of([bands(0.3, 0.9), bands(0.05, 0.6), bands(0.2, 0.65)], 3, one_photo=False)
    first, second = bank.guesses(beliefs(bands(0.3, 0.6)), 2)
    assert sources(first) == {0: 0, 1: 2, 2: 1}
    assert sources(second)[2] == 2
    assert np.array_equal(bank.polygons(first, NAMES)[0].points, bands(0.3, 0.9)[0].points)


def test_a_rooms_guess_comes_whole_from_one_photo():
    bank = PolygonBank.of([bands(0.3, 0.9), bands(0.05, 0.6), bands(0.2, 0.65)], 3, one_photo=True)
    assert sources(bank.guesses(beliefs(bands(0.3, 0.6)), 1)[0]) == {0: 2, 1: 2, 2: 2}


def test_poor_overlaps_and_the_photo_itself_are_left_out():
    bank = PolygonBank.of([bands(0.3, 0.6), bands(0.05, 0.6)], 3, one_photo=False)
    assert [sources(guess) for guess in bank.guesses(beliefs(bands(0.3, 0.6)), 3, without=0)] == [{1: 1, 2: 1}]


def test_only_the_photos_that_fit_best_overall_give_polygons():
    perfect_sky = [band(0, 0, 0.3)]
    bank = PolygonBank.of([perfect_sky] + [bands(0.25, 0.6)] * BEST_PHOTOS, 3, one_photo=False)
    assert sources(bank.guesses(beliefs(bands(0.3, 0.6)), 1)[0])[0] != 0


def test_two_buildings_stay_two_polygons():
    photo = [band(1, 0, 1, right=0.5), band(1, 0, 1, left=0.5)]
    bank = PolygonBank.of([photo], 3, one_photo=False)
    (guess,) = bank.guesses(beliefs(photo), 1)
    assert [(each.name, each.score) for each in bank.polygons(guess, NAMES)] == [("wall", pytest.approx(1))] * 2


def test_an_empty_bank_guesses_nothing():
    assert PolygonBank.of([[]], 3, one_photo=False).guesses(beliefs(bands(0.3, 0.6)), 5) == []


def test_traced_polygons_paint_the_same_labels():
    labels = paint([*bands(0.3, 0.6), band(0, 0.7, 0.9, 0.2, 0.5)], np.zeros((120, 160), np.uint8))
    assert np.mean(paint(trace(labels, NAMES), np.full_like(labels, 9)) == labels) > 0.99


def test_gaps_take_the_nearest_known_label():
    labels = np.array([[4, 4, 0, 0, 0, 0, 7]] * 3)
    assert fill_nearest(labels, labels > 0).tolist() == [[4, 4, 4, 4, 7, 7, 7]] * 3
