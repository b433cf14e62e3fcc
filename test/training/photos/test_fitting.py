import numpy as np
import pytest
from toy_photos import CAR, CLASSES, street

from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.photo import softmax
from support_surfaces.training.photos.boosting import average_trees, fit_trees
from support_surfaces.training.photos.crf import fit_cooccurrence
from support_surfaces.training.photos.examples import make_examples, shrink
from support_surfaces.training.photos.network import average, fit_network


@pytest.fixture
def corners():
    """Classes that no straight line separates."""
    samples = np.random.default_rng(0).uniform(-1, 1, (3000, 4)).astype(np.float32)
    labels = (np.abs(samples[:, 0]) > 0.5) * (1 + (samples[:, 1] > 0))
    return samples, labels, np.eye(3, dtype=np.float32)[labels]


def test_boosted_trees_learn_and_average(corners):
    samples, labels, targets = corners
    rngs = map(np.random.default_rng, (1, 2))
    forests = [fit_trees(samples[:2000], targets[:2000], 0 * targets[:2000], 30, rng) for rng in rngs]
    scores = average_trees(forests).scores(samples[2000:])
    assert np.mean(scores.argmax(axis=1) == labels[2000:]) > 0.93
    assert scores == pytest.approx(np.mean([forest.scores(samples[2000:]) for forest in forests], axis=0), abs=1e-4)


def test_networks_learn_only_from_weighted_rows_and_average(corners):
    samples, labels, targets = corners
    targets[1000:] = np.roll(targets[1000:], 1, axis=1)
    weights = 1.0 * (np.arange(3000) < 1000)
    networks = [fit_network(samples, targets, weights, 300, np.random.default_rng(seed)) for seed in (1, 2)]
    scores = average(networks).log_probabilities(samples)
    assert np.mean(scores.argmax(axis=1) == labels) > 0.85
    mean = np.mean([network.log_probabilities(samples) for network in networks], axis=0)
    assert np.exp(scores) == pytest.approx(softmax(mean), abs=0.01)


def test_pasted_objects_hide_known_background_and_real_ones_do_not():
    photos = [shrink(LabelledPhoto(*street(seed)[:2])) for seed in range(8)]
    examples = make_examples(photos, CLASSES, np.random.default_rng(0))
    assert sum(example.pasted for example in examples) == 8
    for example in examples:
        hidden = (example.visible == CAR) & (example.complete != 255)
        assert hidden.any() == example.pasted
        assert not example.pasted or example.image[hidden].mean(axis=0)[0] > 190
        assert np.array_equal(example.visible[example.visible < CAR], example.complete[example.visible < CAR])


def test_nothing_is_pasted_where_hidden_labels_are_given():
    photos = [shrink(LabelledPhoto(*street(seed))) for seed in range(8)]
    assert not any(example.pasted for example in make_examples(photos, CLASSES, np.random.default_rng(0)))


def test_cooccurrence_favours_classes_seen_together():
    information = fit_cooccurrence([np.array([[0, 1]]), np.array([[2, 255]])] * 10, 3)
    assert information[0, 1] > 0 > information[0, 2]
    assert not information.diagonal().any()
