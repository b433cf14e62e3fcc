import itertools

import numpy as np
import pytest

from support_surfaces.image.energy import Energy
from support_surfaces.image.segments import neighbour_pairs

SHAPE = (3, 3)


def random_energy(seed, classes=3, shape=SHAPE):
    rng = np.random.default_rng(seed)
    first, second = neighbour_pairs(shape, (4, 8)[seed % 2])
    cells = shape[0] * shape[1]
    cliques = rng.integers(cells // 3, size=cells).astype(np.int32)
    unary, edges, clique_costs = (rng.random(size, np.float32) for size in ((cells, classes), len(first), cells // 3))
    return Energy(3 * unary, first, second, edges * np.float32(rng.choice([0.2, 1])), cliques, 2 * clique_costs)


def test_the_energy_adds_up_its_terms():
    first, second = neighbour_pairs((1, 4), 4)
    unary = np.array([[1, 0], [2, 0], [0, 3], [0, 4]], np.float32)
    energy = Energy(unary, first, second, np.array([10, 20, 30.0]), np.array([0, 1, 1, 1]), np.array([100, 200.0]))
    assert energy.of(np.array([0, 0, 0, 0])) == 3
    assert energy.of(np.array([1, 0, 0, 0])) == 2 + 10
    assert energy.of(np.array([0, 0, 1, 1])) == 10 + 20 + 200


@pytest.mark.parametrize("seed", range(16))
def test_each_move_is_the_best_one_by_brute_force(seed):
    pytest.importorskip("maxflow", reason="needs the graphcut extra")
    energy, rng = random_energy(seed), np.random.default_rng(seed)
    # Half the starts have cliques of one label, which is when a move has their reward to lose.
    labels = rng.integers(3, size=9) if seed % 4 < 2 else rng.integers(3, size=3)[energy.cliques]
    for label in range(3):
        best = min(energy.of(np.where(takes, label, labels)) for takes in itertools.product((0, 1), repeat=9))
        assert energy.of(energy.expand(labels, label)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_moves_never_raise_the_energy_and_end_where_none_helps(seed):
    pytest.importorskip("maxflow", reason="needs the graphcut extra")
    energy = random_energy(seed, classes=5, shape=(12, 12))
    start = energy.unary.argmin(axis=1)
    values = [energy.of(labels) for labels in [start, *energy.moves(start)]]
    assert (np.diff(values) <= 1e-9).all()
    assert values[-1] < values[0]
    final = energy.graph_cut()
    assert all(energy.of(energy.expand(final, label)) == pytest.approx(values[-1]) for label in range(5))


@pytest.mark.parametrize(("edge_cost", "clique_cost", "expected"), [(0, 0, 1), (1, 0, 0), (0, 3, 0)])
def test_mean_field_overrules_a_weak_outlier_by_edges_or_by_a_clique(edge_cost, clique_cost, expected):
    first, second = neighbour_pairs(SHAPE, 4)
    unary = np.tile(np.array([0, 5], np.float32), (9, 1))
    unary[4] = 1, 0
    edges, cliques = np.full(len(first), edge_cost, np.float32), np.array([clique_cost], np.float32)
    labels = Energy(unary, first, second, edges, np.zeros(9, np.int32), cliques).mean_field().argmax(axis=1)
    assert labels.tolist() == [0] * 4 + [expected] + [0] * 4
