"""`pr` over many draws: their reduction, base rates, and the division of large questions."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import finetti as ft
from finetti.questions import asking
from finetti.results.draws import all_draws
from handmade import product_knowledge

FIGURES = ("values", "log_values", "values_accuracy", "quantiles", "quantiles_accuracy", "samples")
METADATA = {
    "state": ft.Nominal(["ill", "well"]),
    "test": ft.Nominal(["positive", "negative"]),
    "t": ft.Continuous(),
}
N_DRAWS = 400
RANDOM = np.random.default_rng(1)
ILL, TRUE_POSITIVE, FALSE_POSITIVE = RANDOM.beta([[3], [9], [2]], [[3], [1], [8]], (3, N_DRAWS))


def screening(ill, true_positive, false_positive, n_chains=1):
    """Draws with a component for the ill and another for the well."""
    draws = [
        [
            (share, {"state": [1.0, 0.0], "test": [hit, 1 - hit], "t": (1.0, 1.0)}),
            (1 - share, {"state": [0.0, 1.0], "test": [alarm, 1 - alarm], "t": (0.0, 1.0)}),
        ]
        for share, hit, alarm in zip(ill, true_positive, false_positive, strict=True)
    ]
    return product_knowledge(METADATA, draws, n_chains)


@pytest.fixture(scope="module")
def knowledge():
    return screening(ILL, TRUE_POSITIVE, FALSE_POSITIVE, n_chains=8)


def assert_same(first, second, names=FIGURES):
    for name in names:
        assert getattr(first, name) == pytest.approx(getattr(second, name), rel=1e-9, abs=1e-14)


def test_the_value_is_the_plain_mean_of_each_draws_conditional(knowledge):
    p = knowledge.pr({"state": "ill"}, {"test": "positive"})
    per_draw = ILL * TRUE_POSITIVE / (ILL * TRUE_POSITIVE + (1 - ILL) * FALSE_POSITIVE)
    assert p.samples[0, 0] == pytest.approx(per_draw)
    assert p.values == pytest.approx(per_draw.mean())
    assert p.quantiles[0, 0] == pytest.approx(np.quantile(per_draw, [0.055, 0.25, 0.75, 0.945]))


@pytest.mark.parametrize(("n_samples", "kept"), [(np.inf, 400), (1000, 400), (50, 50), (None, 0)])
def test_n_samples_changes_only_the_samples(knowledge, n_samples, kept):
    whole, thin = (knowledge.pr("state", "test", n_samples=n) for n in ("all", n_samples))
    assert_same(thin, whole, FIGURES[:-1])
    assert np.array_equal(thin.samples, whole.samples[..., :: N_DRAWS // max(kept, 1)][..., :kept])


@pytest.mark.parametrize(("quantiles", "count"), [(None, 0), (0.5, 1), (np.array([0.9, 0.1]), 2)])
def test_quantiles_are_those_asked_for(knowledge, quantiles, count):
    p = knowledge.pr({"state": "ill"}, quantiles=quantiles)
    assert p.quantiles.shape == p.quantiles_accuracy.shape == (1, 1, count)
    assert p.quantiles[0, 0] == pytest.approx(np.quantile(ILL, quantiles) if count else [])


@pytest.mark.parametrize("n", [0, 1, 20])
def test_any_number_of_rows_gives_that_many_answers(knowledge, n):
    y, x = {"t": np.linspace(0, 1, n)}, {"test": ["positive"] * n}
    shapes = {
        (n, 2): knowledge.pr(y, "test"),
        (2, n): knowledge.pr("state", x, prior_y=True),
        (n,): knowledge.pr(y, x, paired=True),
    }
    for shape, p in shapes.items():
        assert type(p) is ft.Probability
        assert p.values.shape == p.log_values.shape == p.samples.shape[:-1] == shape
        assert len(p.to_frame()) == p.values.size


def test_rows_together_singly_and_paired_give_the_same_answers(knowledge):
    y = {"test": ["positive", "negative", "positive"] * 3}
    x = {"t": [*np.linspace(-2, 2, 8), None]}
    together, paired = knowledge.pr(y, x), knowledge.pr(y, x, paired=True)
    for row in range(9):
        single = knowledge.pr({"test": y["test"][row]}, {"t": [x["t"][row]]})
        for name in FIGURES:
            assert getattr(together, name)[row, row] == pytest.approx(getattr(single, name)[0, 0])
            assert getattr(paired, name)[row] == pytest.approx(getattr(single, name)[0, 0])


def test_base_rates_in_a_screening_test():
    knowledge = screening([0.5], [0.9], [0.2])
    for rates in [(0.01, 0.99), {"well": 99, "ill": 1}]:
        p = knowledge.pr("state", "test", prior_y=rates)
        assert p.values[0] == pytest.approx([0.043478, 0.001261], abs=1e-6)
    assert knowledge.pr("state", "test", prior_y=True).values[0] == pytest.approx([9 / 11, 1 / 9])
    assert knowledge.pr("state", "test", prior_y=[0, 1]).values.tolist() == [[0, 0], [1, 1]]


def test_base_rates_act_on_the_mean_likelihood_and_within_each_draw(knowledge):
    def bayes(true_positive, false_positive):
        return true_positive / (true_positive + 99 * false_positive)

    p, thin = (knowledge.pr("state", "test", prior_y=[0.01, 0.99], n_samples=n) for n in (400, 7))
    assert p.values[0, 0] == pytest.approx(bayes(TRUE_POSITIVE.mean(), FALSE_POSITIVE.mean()))
    assert p.samples[0, 0] == pytest.approx(bayes(TRUE_POSITIVE, FALSE_POSITIVE))
    assert_same(thin, p, FIGURES[:-1])

    # The delta method, by numerical derivatives.
    means, h = np.array([TRUE_POSITIVE.mean(), FALSE_POSITIVE.mean()]), 1e-6
    slopes = [(bayes(*(means + step)) - bayes(*(means - step))) / (2 * h) for step in h * np.eye(2)]
    draws = all_draws(N_DRAWS, 8)
    errors = draws.batch_errors(slopes[0] * TRUE_POSITIVE + slopes[1] * FALSE_POSITIVE)
    assert p.values_accuracy[0, 0] == pytest.approx(draws.standard_error(errors))


def test_base_rates_far_in_the_tail(knowledge):
    p = knowledge.pr("state", {"t": 1000}, prior_y=[0.5, 0.5])
    assert p.log_values[:, 0] == pytest.approx([0, np.diff(stats.norm.logpdf(1000, [1, 0]))[0]])


def test_a_condition_that_no_row_of_y_allows_is_refused(knowledge):
    with pytest.raises(ft.InputError, match="row 1 of x"):
        knowledge.pr({"t": [ft.at_most(0), ft.between(0, 1)]}, {"t": [0.5, 2]}, prior_y=True)


def test_utilities_with_their_columns_in_another_order_give_the_same_decision(knowledge):
    p = knowledge.pr("state", "test")
    for outcomes in (["ill", "well"], ["well", "ill"]):
        u = {action: {o: float(o == action) for o in outcomes} for action in ("ill", "well")}
        assert p.expected_utility(u).best.tolist() == ["ill", "well"]


@pytest.mark.parametrize(
    "options",
    [
        {"x": {"test": ["positive", "negative", None] * 3}},
        {"x": {"test": ["positive", "negative", None] * 3}, "prior_y": range(1, 10)},
        {"x": {"test": ["positive", "negative", None] * 3}, "paired": True},
        {"x": {"t": [ft.at_least(t) for t in range(-3, 2)]}},
    ],
)
def test_chunks_change_no_answer(knowledge, monkeypatch, options):
    y = {"t": np.linspace(-2, 2, 9)}
    whole = knowledge.pr(y, **options)
    monkeypatch.setattr(asking, "CHUNK_NUMBERS", 5 * N_DRAWS)
    assert_same(knowledge.pr(y, **options), whole)


@pytest.mark.parametrize("prior_y", [None, True])
def test_a_large_question_keeps_fewer_samples_in_bounded_memory(knowledge, monkeypatch, prior_y):
    monkeypatch.setattr(asking, "CHUNK_NUMBERS", 20_000)
    monkeypatch.setattr(asking, "SAMPLE_NUMBERS", 200_000)
    tracemalloc.start()
    p = knowledge.pr({"t": np.linspace(-2, 2, 2000)}, "test", prior_y=prior_y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < p.samples.size <= 200_000
    assert peak < 8 * p.values.size * N_DRAWS / 3


def test_a_question_beyond_the_limit_is_refused(knowledge):
    rows = {"t": np.zeros(100_000)}
    with pytest.raises(ft.InputError, match=r"100,000 x 100,000 answers.*paired=True"):
        knowledge.pr(rows, rows)
