import numpy as np
import pytest

from support_surfaces.core.classifier import NO_FLOOR, Classifier, grid_cells, probabilities, weighted_sums
from support_surfaces.core.descent import add_gradients
from support_surfaces.core.template import build_template


def scattered_cells(random, shape=(2, 13, 17)):
    return np.ascontiguousarray(np.argwhere(random.random(shape) < 0.7), np.int16)


def random_classifier(random, channels=5, classes=3, widths=(16, 32, 16), **options):
    classifier = Classifier.untrained(channels, classes, widths, random, **options)
    classifier.weights[-1][:] = random.normal(0, 0.3, classifier.weights[-1].shape)
    return classifier


@pytest.mark.parametrize("rows", [1, 2, 6, 7, 8, 50])
def test_weighted_sums_equal_matrix_products(rows):
    random = np.random.default_rng(rows)
    table, weights, biases = (random.normal(size=shape).astype(np.float32) for shape in [(20, 7), (4, 7, 32), 32])
    taps = random.integers(0, 20, (rows, 4), np.int32)
    expected = np.einsum("ntc,tco->no", table[taps], weights) + biases
    expected[0] = 0
    for least in (NO_FLOOR, np.float32(0)):
        result = weighted_sums(table, taps, weights, biases, least, np.full((rows, 32), np.nan, np.float32))
        np.testing.assert_allclose(result, expected.clip(least), atol=1e-4)


def test_rings_name_the_neighbours_in_the_same_layer():
    cells = scattered_cells(np.random.default_rng(0))
    row_of = {tuple(cell): index + 1 for index, cell in enumerate(cells.tolist())}
    ring = build_template(cells, 1)[0].ring
    for (layer, row, column), index in row_of.items():
        around = [row_of.get((layer, row + down, column + across), 0) for down in (-1, 0, 1) for across in (-1, 0, 1)]
        assert ring[index].tolist() == around


@pytest.mark.parametrize("options", [{}, {"linear": True}, {"context": False}])
def test_gradients_agree_with_finite_differences(options):
    random = np.random.default_rng(1)
    cells = scattered_cells(random)
    classifier = random_classifier(random, **options)
    evidence = random.integers(0, 256, (len(cells), 5), np.uint8)
    slope = random.normal(size=(len(cells), 3)).astype(np.float32)
    template = build_template(cells, classifier.levels)
    parameters = classifier.weights + classifier.biases
    for biases in classifier.biases:
        biases += 0.1  # off the rectifier's corner
    gradients = [np.zeros_like(array) for array in parameters]
    add_gradients(classifier, template, classifier.trace(template, evidence), slope, gradients)

    for values, gradient in zip(parameters, gradients, strict=True):
        nudge = 1e-3 * gradient / np.linalg.norm(gradient)
        losses = []
        for move in (nudge, -2 * nudge):
            values += move
            losses.append(np.sum(classifier.logits(cells, evidence) * slope, dtype=float))
        values += nudge
        assert (losses[0] - losses[1]) / 2e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.05)


def test_a_linear_classifier_is_linear():
    random = np.random.default_rng(2)
    classifier, cells = random_classifier(random, linear=True), grid_cells(9, 9)
    a, b = (2 * random.integers(0, 64, (81, 5), np.uint8) for _ in range(2))
    halfway = (classifier.logits(cells, a) + classifier.logits(cells, b)) / 2
    np.testing.assert_allclose(classifier.logits(cells, (a + b) // 2), halfway, atol=1e-4)


@pytest.mark.parametrize(("distance", "felt"), [(49, True), (130, False)])
def test_six_levels_reach_the_papers_radius(distance, felt):
    classifier = random_classifier(np.random.default_rng(3), widths=(16,) * 6, linear=True)
    evidence = np.zeros((200, 5), np.uint8)
    evidence[10 + distance] = 255
    assert classifier.logits(grid_cells(1, 200), evidence)[10].any() == felt


def test_probabilities_survive_huge_logits():
    np.testing.assert_allclose(probabilities(np.float32([[1e4], [-1e4], [0]])), [[1], [0], [0.5]])
    np.testing.assert_allclose(probabilities(np.float32([[1e4, 0, 1e4]])), [[0.5, 0, 0.5]])


def test_weights_that_do_not_fit_together_never_reach_the_kernel():
    arrays = random_classifier(np.random.default_rng(4)).arrays()
    arrays["weights3"] = arrays["weights3"][:, :8]
    with pytest.raises(ValueError, match="do not fit together"):
        Classifier.from_arrays(arrays)
