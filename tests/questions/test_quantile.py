import numpy as np
import pytest
from scipy import optimize, stats

import finetti as ft
from finetti.models.coordinates import Line
from finetti.progress import ProgressBar
from finetti.questions import asking, pace
from handmade import gaussian_knowledge, one_component, product_knowledge

P = [0.001, 0.25, 0.5, 0.9]
GRADES = {"grade": ft.Ordinal(["low", "mid", "high"])}


def shifted_normals(means, variate=None, n_chains=1):
    """Each draw is t ~ N(mean, 1) in group a and N(mean + 5, 2) in group b."""
    metadata = {"t": variate or ft.Continuous(), "group": ft.Nominal(["a", "b"])}
    draws = [
        [(0.5, {"t": (m, 1), "group": [1, 0]}), (0.5, {"t": (m + 5, 2), "group": [0, 1]})]
        for m in means
    ]
    return product_knowledge(metadata, draws, n_chains)


def test_the_value_inverts_the_mean_cdf_and_the_samples_each_draws_own():
    means = np.random.default_rng(0).exponential(2, 40)
    q = shifted_normals(means).quantile("t", P, {"group": ["a", "b"]})
    assert q.values.shape == (4, 2)
    for column, draws in enumerate([stats.norm(means, 1), stats.norm(means + 5, 2)]):
        roots = [optimize.brentq(lambda t, p=p, d=draws: d.cdf(t).mean() - p, -20, 40) for p in P]
        assert q.values[:, column] == pytest.approx(roots, abs=1e-4)
        assert q.samples[:, column] == pytest.approx(draws.ppf(np.c_[P]), abs=1e-6)


@pytest.mark.parametrize("step", [0.001, 0.1, 3])
def test_a_rounded_quantile_is_the_first_grid_value_that_reaches_p(step):
    means = np.random.default_rng(1).normal(0, 2, 40)
    q = shifted_normals(means, ft.Continuous(step=step)).quantile("t", P, {"group": "a"})
    grid = np.arange(-round(21 / step), round(21 / step)) * step
    cdf = stats.norm.cdf(grid[:, None] + step / 2, means).mean(axis=1)
    assert q.values[:, 0] == pytest.approx(grid[np.searchsorted(cdf, P)])
    assert np.isin(np.append(q.samples, q.quantiles), grid.round(3)).all()


def test_an_ordinals_quantiles_are_its_levels():
    knowledge = one_component(GRADES, {"grade": [0.2, 0.5, 0.3]})
    q = knowledge.quantile("grade", [0.2, 0.21, 0.5, 0.7, 0.71])
    assert q.values[:, 0].tolist() == ["low", "mid", "mid", "mid", "high"]
    assert "mid" in str(q)
    confined = knowledge.quantile("grade", 0.5, {"grade": {"low", "high"}})
    assert confined.values.item() == "high"


def test_an_ordinals_median_may_be_no_draws_own():
    draws = [[(1.0, {"grade": shares})] for shares in ([0.6, 0.2, 0.2], [0.2, 0.2, 0.6])]
    q = product_knowledge(GRADES, draws).quantile("grade", 0.5)
    assert (q.values.item(), q.samples.ravel().tolist()) == ("mid", ["low", "high"])


def test_median_survival_given_survival_so_far():
    means = np.array([0.0, 1.0, 3.0])
    q = shifted_normals(means).quantile("t", 0.5, {"t": 2, "group": "a"}, tails={"t": ">="})
    survivors = stats.truncnorm(2 - means, np.inf, means)
    median = optimize.brentq(lambda t: survivors.cdf(t).mean() - 0.5, 2, 9)
    assert q.values.item() == pytest.approx(median, abs=1e-5)
    assert q.samples.ravel() == pytest.approx(survivors.median())


def test_a_variate_fixed_by_the_condition_is_its_own_quantile():
    lines = {"t": Line(floor=0.0, centre=0.3, spread=0.7)}
    knowledge = one_component({"t": ft.Continuous(min=0)}, {"t": (0, 1)}, lines=lines)
    q = knowledge.quantile("t", P, {"t": [0.1, 43.27]})
    assert (q.values == [0.1, 43.27]).all()
    assert not q.values_accuracy.any()


def test_a_quantile_in_the_mass_of_a_bound_is_that_bound():
    variate = ft.Continuous(min=-1, max=1, min_included=True, max_included=True)
    means = np.linspace(-1, 1, 9)
    at_bound = stats.norm.cdf(-1, means).mean()
    p = [at_bound - 0.001, at_bound + 0.001, 1 - at_bound - 0.001, 1 - at_bound + 0.001]
    values = shifted_normals(means, variate).quantile("t", p, {"group": "a"}).values[:, 0]
    assert (values[0], values[3]) == (-1, 1)
    assert stats.norm.cdf(np.c_[values[1:3]], means).mean(axis=1) == pytest.approx(p[1:3], abs=1e-6)


def test_a_quantile_in_a_heap_is_that_heap():
    draws = [[(1.0, {"t": (mean, 1)})] for mean in (-0.4, 0.6, 1.6)]
    knowledge = product_knowledge({"t": ft.Continuous()}, draws, lines={"t": Line(heaps=(0.1,))})
    assert knowledge.quantile("t", [0.4, 0.5, 0.6]).values.ravel().tolist() == [0.1] * 3


def test_a_regression_line_of_the_factor_model():
    component = (1.0, [0, 0], [0.6, 0.6], [[0.8, 0], [0.8, 0]])
    knowledge = gaussian_knowledge({"s": ft.Continuous(), "t": ft.Continuous()}, [component])
    exact = stats.norm.ppf(np.c_[P], 0.64 * np.array([-1, 2]), np.sqrt(1 - 0.64**2))
    assert knowledge.quantile("t", P, {"s": [-1, 2]}).values == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("step", [0, 0.01, 0.1])
def test_the_accuracy_is_the_scatter_of_repeated_runs(step):
    random, variate = np.random.default_rng(2), ft.Continuous(step=step)
    runs = [
        shifted_normals(random.normal(0.05, 0.5, 64), variate, 4).quantile("t", 0.5, {"group": "a"})
        for _ in range(100)
    ]
    scatter = np.std([run.values for run in runs])
    stated = np.sqrt(np.mean([run.values_accuracy**2 for run in runs]))
    # A scatter of 100 runs is good to 7%, and accuracies lean high: they are the larger of two.
    assert 0.8 < stated / scatter < 1.5


def test_a_shift_common_to_two_medians_leaves_their_difference_certain():
    q = shifted_normals(np.random.default_rng(3).normal(0, 0.1, 128), n_chains=4).quantile(
        "t", 0.5, {"group": ["a", "b"]}
    )
    gain = q.sel(group="b") - q.sel(group="a")
    assert gain.samples == pytest.approx(5)
    assert gain.values_accuracy < 0.1 * q.values_accuracy.min()


def test_tails_too_long_for_numbers_still_print():
    draws = [[(1.0, {"t": (0, deviation)})] for deviation in (1, 1, 1, 1000) * 8]
    lines = {"t": Line(floor=0.0)}
    knowledge = product_knowledge({"t": ft.Continuous(min=0)}, draws, 4, lines)
    q = knowledge.quantile("t", [0.5, 1 - 1e-9])
    assert q.values[0, 0] == pytest.approx(1, abs=1e-5)
    assert np.isfinite(q.values_accuracy).all()
    assert "0.5" in str(q)


def test_slow_answers_come_in_small_parts_that_change_none(monkeypatch):
    knowledge, x = shifted_normals(np.arange(8.0)), {"group": ["a", "b", None]}
    whole, sizes = knowledge.quantile("t", P, x).to_frame(), []
    monkeypatch.setattr(pace, "_UNDIVIDED_NUMBERS", 0)
    monkeypatch.setattr(pace, "_FIRST_NUMBERS", 1)
    monkeypatch.setattr(pace, "perf_counter", lambda: 0.1 * sum(sizes))
    monkeypatch.setattr(ProgressBar, "update", lambda _, n: sizes.append(n))
    assert knowledge.quantile("t", P, x).to_frame().equals(whole)
    assert max(sizes) == 2


def test_chunks_change_no_answer(monkeypatch):
    knowledge, x = shifted_normals(np.arange(8.0)), {"group": ["a", "b", None]}
    whole = knowledge.quantile("t", P, x).to_frame()
    monkeypatch.setattr(asking, "CHUNK_NUMBERS", 20)
    assert knowledge.quantile("t", P, x).to_frame().equals(whole)
    assert knowledge.quantile("t", P, {"group": []}).values.shape == (4, 0)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (("group", 0.5), "'group' is nominal"),
        (("tt", 0.5), "nearest is 't'"),
        *((("t", p), "p must be") for p in (0, 1.0, 50, np.nan, "0.5", None, [[0.5]])),
        (("t", 0.5, {"group": "c"}), "not a declared level"),
    ],
)
def test_a_question_without_meaning_is_refused(arguments, why):
    with pytest.raises(ft.InputError, match=why):
        shifted_normals([0]).quantile(*arguments)


def test_an_impossible_condition_is_named():
    metadata = GRADES | {"t": ft.Continuous()}
    knowledge = one_component(metadata, {"grade": [0.5, 0.5, 0], "t": (0, 1)})
    with pytest.raises(ft.InputError, match=r"row 1 of x \(grade=high\)"):
        knowledge.quantile("t", 0.5, {"grade": ["low", "high"]})


@pytest.mark.parametrize(
    ("variate", "mean", "text"),
    [
        (ft.Continuous(step=0.1), 49.0, "49.0"),
        (ft.Continuous(step=25), 4525.0, "4525"),
        (ft.Continuous(step=1, origin=0.25), 3.25, "3.25"),
    ],
)
def test_values_on_a_grid_print_with_its_decimals(variate, mean, text):
    draws = [[(1.0, {"t": (mean + variate.step * (k % 2), variate.step)})] for k in range(40)]
    row = str(product_knowledge({"t": variate}, draws).quantile("t", 0.5)).splitlines()[-1]
    _, value, _, *band = row.split()
    assert band[0] == text
    assert {len(cell) for cell in (value, *band)} == {len(text)}
