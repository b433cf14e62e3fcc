import cv2
import numpy as np
import pytest
from toy_photos import street

from support_surfaces.image.features import Appearance
from support_surfaces.image.photo import resize_labels, working_image
from support_surfaces.image.regions import region_indices, region_means
from support_surfaces.image.segments import COUNTS, Segments
from support_surfaces.image.upsampling import Upsampler
from support_surfaces.image.vanishing import edge_directions, vanishing_point


@pytest.fixture(scope="module")
def segments():
    return Segments.of(Appearance.of(working_image(street(0)[0])))


def test_segmentations_are_nested_and_of_the_stated_sizes(segments):
    assert [np.unique(labels).tolist() for labels in segments.labels] == [list(range(count)) for count in COUNTS]
    for fine, coarse, count in zip(segments.labels, segments.labels[1:], COUNTS, strict=False):
        assert len(set(zip(fine.ravel(), coarse.ravel(), strict=True))) == count


def test_superpixels_keep_to_one_class(segments):
    visible, labels = resize_labels(street(0)[1], (60, 80)), segments.labels[3]
    assert sum(np.bincount(visible[labels == region]).max() for region in range(COUNTS[3])) > 0.97 * visible.size


def test_region_means_are_the_means_of_their_cells(segments):
    maps = np.random.default_rng(0).random((60, 80, 2), np.float32)
    means = region_means(segments, maps)
    for level in region_indices(segments):
        assert means[level[9, 9]] == pytest.approx(maps[level == level[9, 9]].mean(axis=0), abs=1e-4)


@pytest.mark.parametrize("point", [(160, 120), (90, 70), (240, 170)])
def test_the_vanishing_point_is_where_the_lines_meet(point):
    lightness = np.zeros((240, 320), np.uint8)
    for angle in (0.4, 0.9, 2.2, 2.7, 3.6, 5.6):
        cv2.line(
            lightness,
            point,
            (int(point[0] + 400 * np.cos(angle)), int(point[1] + 400 * np.sin(angle))),
            90,
            2,
            cv2.LINE_AA,
        )
    assert vanishing_point(edge_directions(lightness.astype(np.float32))) == pytest.approx(np.divide(point, 4), abs=4)


def test_borders_follow_colour_only_where_the_surface_is_seen():
    rgb = np.zeros((40, 100, 3), np.uint8)
    rgb[:, 47:] = 255
    probabilities = np.eye(2, dtype=np.float32)[np.tile(np.arange(10) // 5, (4, 1))]
    upsampler = Upsampler(rgb, (4, 10))
    assert upsampler.labels(probabilities)[20].argmax() == 47
    assert upsampler.labels(probabilities, seen=np.zeros((4, 10), np.float32))[20].argmax() == 50
