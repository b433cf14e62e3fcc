import numpy as np
import pytest

from support_surfaces.core.overlap import MaskBank

SHAPE = (3, 6, 7)


@pytest.fixture
def items():
    masks = np.random.default_rng(0).random((20, *SHAPE)) < 0.4
    masks[0], masks[1] = False, True
    return masks


def test_overlaps_are_the_papers_sums_of_minima_over_sums_of_maxima(items):
    beliefs = np.random.default_rng(1).random(SHAPE)
    by_class, overall = MaskBank.of(items, SHAPE).overlaps(beliefs)
    least, most = np.minimum(items, beliefs), np.maximum(items, beliefs)
    assert by_class == pytest.approx(least.sum(axis=(2, 3)) / most.sum(axis=(2, 3)))
    assert overall == pytest.approx(least.sum(axis=(1, 2, 3)) / most.sum(axis=(1, 2, 3)))


def test_masks_come_back_as_they_went_in(items):
    bank = MaskBank.of(items, SHAPE)
    assert np.array_equal([[bank.mask(item, label) for label in range(3)] for item in range(20)], items)


def test_runs_past_the_end_of_a_mask_are_refused(items):
    bank = MaskBank.of(items, SHAPE)
    with pytest.raises(ValueError, match="do not fit together"):
        MaskBank(SHAPE, bank.runs + 1, bank.first_run)
