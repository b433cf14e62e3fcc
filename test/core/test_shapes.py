import numpy as np
import pytest

from support_surfaces.core.shapes import WINDOW, ShapeBank

ELL = np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 1]], bool)
BANK = ShapeBank.covering([ELL, np.ones((4, 3), bool), np.ones((9, 9), bool)], 50)


def test_the_bank_holds_each_turn_and_mirror_image_once():
    assert len(BANK.masks) == 8 + 2 + 1


@pytest.mark.parametrize("seed", range(3))
def test_fft_scores_equal_brute_force(seed):
    rewards = np.random.default_rng(seed).normal(size=(WINDOW, WINDOW)).astype(np.float32)
    matches = BANK.match(rewards[None], np.array([[4, 3]]), tried=11, best=11)
    assert (np.diff(matches.score[0]) <= 0).all()
    for shape, offset, score in zip(*(array[0] for array in matches), strict=True):
        mask = BANK.masks[shape]
        mask = mask[mask.any(axis=1)][:, mask.any(axis=0)]
        sums = (np.lib.stride_tricks.sliding_window_view(rewards, mask.shape) * mask).sum(axis=(2, 3))
        assert score == pytest.approx(sums.max(), abs=1e-3)
        assert sums[tuple(offset)] == sums.max()


def test_empty_space_turns_a_rectangle_into_an_ell():
    rewards = np.zeros((1, WINDOW, WINDOW), np.float32) - 0.1
    rewards[0, 10:14, 20:23] = np.where(ELL, 1, -1)
    matches = BANK.match(rewards, np.array([[4, 3]]), tried=8, best=1)
    assert np.array_equal(BANK.masks[matches.shape[0, 0], :4, :3], ELL)
    assert matches.offset[0, 0].tolist() == [10, 20]
