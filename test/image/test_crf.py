import numpy as np
import pytest

from support_surfaces.image import baselines
from support_surfaces.image.crf import Crf, Field, Weights
from support_surfaces.image.settings import LabelSettings

SHAPE = (60, 80)
TRUTH = (np.indices(SHAPE)[1] >= 40).astype(int)
SUPERPIXELS = (np.indices(SHAPE)[0] * 25 // 60 * 20 + np.indices(SHAPE)[1] // 4).astype(np.int32)


def field(probabilities, votes=0):
    colour = np.dstack([50.0 * TRUTH] * 3).astype(np.float32)
    return Field(
        np.log(probabilities).astype(np.float32), colour, SUPERPIXELS, np.zeros_like(probabilities, "f4") + votes
    )


def solve(given, weights, cooccurrence=0, **settings):
    classes = given.scores.shape[2]
    crf = Crf(np.array(weights, np.float32), np.zeros((classes, classes), np.float32) + cooccurrence)
    probabilities = crf.solve(given, LabelSettings(**settings))
    assert probabilities.sum(axis=2) == pytest.approx(1, abs=1e-4)
    return probabilities.argmax(axis=2)


@pytest.fixture
def noisy():
    flipped = TRUTH ^ (np.random.default_rng(0).random(SHAPE) < 0.15)
    return field(0.3 + 0.4 * np.eye(2)[flipped])


@pytest.mark.parametrize(
    ("weights", "settings"),
    [
        (Weights(contrast=1.5), {}),
        (Weights(contrast=1.5), {"neighbours": 8}),
        (Weights(dense=4), {}),
        (Weights(contrast=1.5), {"solver": "graph-cut"}),
        (Weights(superpixels=2), {"solver": "graph-cut"}),
    ],
)
def test_each_smoothing_term_removes_noise(noisy, weights, settings):
    if "solver" in settings:
        pytest.importorskip("maxflow", reason="needs the graphcut extra")
    assert np.mean(solve(noisy, weights, **settings) == TRUTH) > 0.99
    assert np.mean(solve(noisy, weights, **settings, terms="unary") == TRUTH) < 0.87


def test_cooccurrence_and_shapes_each_settle_a_close_call():
    probabilities = np.where(TRUTH[:, :, None], [0.02, 0.5, 0.48], [0.96, 0.02, 0.02])
    company = np.array([[0, -1, 1], [-1, 0, 0], [1, 0, 0]], np.float32)
    assert solve(field(probabilities), Weights(), company)[0, -1] == 1
    assert solve(field(probabilities), Weights(cooccurrence=1), company)[0, -1] == 2
    voted = field(probabilities, np.array([0, 0, 0.5], np.float32))
    assert solve(voted, Weights(shapes=1))[0, -1] == 2
    assert solve(voted, Weights(shapes=1), terms="pairwise")[0, -1] == 1


@pytest.mark.parametrize(("method", "behind"), [("most-confident", 0), ("nearest", 1), ("graph-cut", 1)])
def test_baselines_fill_in_behind_an_object(method, behind):
    if method == "graph-cut":
        pytest.importorskip("maxflow", reason="needs the graphcut extra")
    visible = np.where(TRUTH[:, :, None], [0.05, 0.9, 0.05], [0.9, 0.05, 0.05]).astype(np.float32)
    visible[20:30, 60:70] = 0.12, 0.08, 0.8
    expected = TRUTH.copy()
    expected[20:30, 60:70] = behind
    assert np.array_equal(baselines.complete(method, visible, 2, field(visible).colour).argmax(axis=2), expected)
