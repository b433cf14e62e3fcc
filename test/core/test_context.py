import numpy as np

from support_surfaces.core import fitting
from support_surfaces.core.classifier import as_evidence, grid_cells, probabilities
from support_surfaces.core.context import Context, Stack, round_input
from support_surfaces.core.fitting import Example, Plan, fit_context


def half_hidden_bar(random, fold=0):
    """A bar that runs under a cover: only context can tell which covered cells it passes through."""
    bar, cover = np.zeros((2, 16, 16), bool)
    row, column = random.integers(0, 12), random.integers(3, 8)
    bar[row : row + 4], cover[:, column : column + 6] = True, True
    evidence = as_evidence(np.stack([bar & ~cover, cover], -1).reshape(-1, 2))
    return Example(Stack(grid_cells(16, 16), evidence), bar.ravel().astype(np.int8), fold=fold)


def bars(count, seed=0):
    random = np.random.default_rng(seed)
    return [half_hidden_bar(random, index % 2) for index in range(count)]


def errors(context, examples):
    return np.mean([(context.run(each.stack)[:, 0] > 0) != each.labels for each in examples])


def test_context_completes_what_a_cell_alone_cannot():
    with_rays, without = (fit_context(bars(60), [Plan(1, (16, 16, 16), 120, context=on)] * 2) for on in (True, False))
    assert errors(with_rays, bars(20, seed=1)) < 0.02 < 0.08 < errors(without, bars(20, seed=1))


def test_each_round_learns_on_examples_that_the_last_did_not_fit(monkeypatch):
    folds, fit = [], fitting.fit_classifier

    def watched(examples, *rest):
        folds.append({each.fold for each in examples})
        return fit(examples, *rest)

    monkeypatch.setattr(fitting, "fit_classifier", watched)
    fit_context(bars(6), [Plan(1, (16,), 2)] * 3)
    assert folds == [{0}, {1}, {0}]


def test_the_final_round_learns_to_trust_true_hints():
    examples = bars(40)
    plans = [Plan(1, (16,), 100, context=False, rate=0.02)] * 2
    context = fit_context(examples, plans, lambda index, _: as_evidence(examples[index].labels[:, None]))
    context = Context.from_arrays(context.arrays())
    fresh = bars(1, seed=2)[0]
    final = context.finish(fresh.stack, context.run(fresh.stack), as_evidence(fresh.labels[:, None]))
    assert np.array_equal(final[:, 0] > 0, fresh.labels)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    plans = [Plan(1, (16, 16), 5)] * 3
    fit_context(bars(6), plans[:2], checkpoints=tmp_path)
    resumed, unbroken = fit_context(bars(6), plans, checkpoints=tmp_path), fit_context(bars(6), plans)
    assert all(np.array_equal(array, unbroken.arrays()[name]) for name, array in resumed.arrays().items())


def test_a_layer_reads_the_beliefs_of_the_layer_it_is_coupled_to():
    cells = np.int16([[0, 0, 0], [1, 0, 0], [1, 5, 5]])
    reads_below = np.float32([[[0, 0], [1, 0]]])
    logits = np.float32([[1], [0], [20]])
    rows, _, read = round_input(Stack(cells, np.zeros((3, 1), np.uint8), reads_below), logits, None)
    assert rows.tolist() == [0, 1]  # the third is settled
    np.testing.assert_allclose(read[:, 2] / 255, [0, probabilities(logits)[0, 0]], atol=0.002)
