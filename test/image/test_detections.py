import numpy as np
import pytest
from toy_photos import CAR, CLASSES

from support_surfaces import InputError
from support_surfaces.image.detections import Box, ObjectDetector, box_overlaps, confidence_map, propose


def test_each_cell_has_the_highest_score_of_the_boxes_over_it():
    boxes = [Box(1, 0, 3, 1, 0.75), Box(-9, -9, 4, 2, 0.25), Box(50, 0, 60, 2), Box(-9, 0, -2, 2)]
    assert confidence_map(boxes, (2, 5)).tolist() == [[0.25, 0.75, 0.75, 0.25, 0], [0.25] * 4 + [0]]


def test_overlap_is_intersection_over_union():
    assert box_overlaps([Box(0, 0, 2, 2)], [Box(1, 0, 3, 2), Box(5, 5, 6, 6)])[0] == pytest.approx([1 / 3, 0])


def test_a_blob_of_foreground_is_proposed_under_its_name():
    labels = np.zeros((60, 80), int)
    labels[20:40, 10:50] = CAR
    boxes, _ = propose(np.eye(4, dtype=np.float32)[labels], CLASSES)
    assert Box(10, 20, 50, 40, name="car") in boxes


@pytest.mark.parametrize(("name", "voted"), [("Car", [CAR]), ("giraffe", [CAR]), ("building", [])])
def test_shape_masks_vote_only_for_foreground(name, voted):
    detector = ObjectDetector(np.zeros(12, np.float32), np.ones((3, 16, 16), np.float32))
    votes = detector.shape_votes([Box(2, 2, 6, 4, 0.5, name)], (8, 8), CLASSES).sum(axis=(0, 1))
    assert votes.tolist() == [4 * (label in voted) for label in range(4)]


@pytest.mark.parametrize("values", [(5, 0, 1, 1), (0, 0, float("nan"), 1), (0, 0, 1, 1, 87)])
def test_impossible_boxes_are_refused(values):
    with pytest.raises(InputError, match="a box"):
        Box(*values)
