"""The factor model recovers populations whose answers are known.

Tolerances are the sampling error of a plain estimator, with the answer's Monte Carlo error.
"""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finetti as ft

LIMIT = 4  # standard errors
NUMBER = ft.Continuous()
BINARY = ft.Nominal([False, True])

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def learn(data, **metadata):
    options = {"n_samples": 400, "n_chains": 4, "max_sweeps": 3200, "seed": 1, "threads": 1}
    return ft.learn(data and pd.DataFrame(data), metadata, model="factor", **options)


def cdf(knowledge, name, values, x=None):
    return knowledge.pr({name: values}, x, tails={name: "<="})


def counting_error(shares, rows):
    return np.sqrt(np.multiply(shares, np.subtract(1, shares)) / rows)


def assert_near(answer, expected, error):
    scores = (answer.values.ravel() - expected) / np.hypot(error, answer.values_accuracy.ravel())
    np.testing.assert_array_less(abs(scores), LIMIT)


def test_a_skewed_margin_is_recovered_when_half_is_missing_at_random(rng):
    rows, shares = 1500, np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    x, latent = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], rows).T
    chance = 0.15 + 0.7 * stats.norm.cdf(-2 * x)
    seen, y = rng.random(rows) < chance, np.exp(latent)
    values = np.exp(stats.norm.ppf(shares))
    # The least error that assumes nothing about the regression (Robins, Rotnitzky and Zhao 1994).
    given_x = stats.norm.cdf(np.log(values), 0.8 * x[:, None], 0.6)
    lost = ((1 / chance[:, None] - 1) * given_x * (1 - given_x)).mean(axis=0)
    error = np.sqrt((shares * (1 - shares) + lost) / rows)
    complete_rows = (y[seen, None] <= values).mean(axis=0)
    assert ((complete_rows - shares) / error).mean() > 1.5 * LIMIT

    knowledge = learn({"x": x, "y": np.where(seen, y, np.nan)}, x=NUMBER, y=ft.Continuous(min=0))
    assert_near(cdf(knowledge, "y", values), shares, error)


def kaplan_meier(times, died, at):
    """The survival at these times, and Greenwood's standard error. No times may be tied."""
    order = np.argsort(times)
    at_risk = np.arange(len(times), 0, -1)
    deaths = died[order] & (times[order] <= at[:, None])
    survival = (1 - deaths / at_risk).prod(axis=1)
    return survival, survival * np.sqrt((deaths / (at_risk * (at_risk - deaths))).sum(axis=1))


def test_survival_with_censored_rows_agrees_with_kaplan_meier(rng):
    rows, at = 800, np.array([0.5, 1, 2, 4, 6, 8])
    death = np.where(rng.random(rows) < 0.25, rng.exponential(1, rows), 8 * rng.weibull(3, rows))
    end = rng.uniform(0, 11, rows)
    times, died = np.minimum(death, end), death < end
    survival, error = kaplan_meier(times, died, at)
    assert (times > 6).mean() < survival[4] - LIMIT * error[4]

    cells = [time if exact else ft.at_least(time) for time, exact in zip(times, died, strict=True)]
    answer = learn({"t": cells}, t=ft.Continuous(min=0)).pr({"t": at}, tails={"t": ">="})
    # Both estimates come from one sample, so they differ by less than either errs.
    assert_near(answer, survival, error / 2)
    np.testing.assert_allclose(answer.samples.std(axis=-1).ravel(), error, rtol=0.35)


@pytest.mark.parametrize(
    "variate",
    [NUMBER, ft.Continuous(min=0, min_included=True), ft.Continuous(min=0, step=0.5)],
    ids=["unbounded", "bounded", "rounded"],
)
def test_heaps_and_a_spike_at_zero_keep_their_own_mass(rng, variate):
    rows, heaps = 1000, [0.0, 10.0, 20.0]
    kind = rng.choice(4, rows, p=[0.3, 0.1, 0.05, 0.55])
    values = variate.decode(np.choose(kind, [*heaps, rng.gamma(3, 5, rows)]))
    knowledge = learn({"v": values}, v=variate)

    on_heaps = knowledge.pr({"v": heaps})
    shares = (values[:, None] == heaps).mean(axis=0)
    assert_near(on_heaps, shares, counting_error(shares, rows) / 2)
    assert not on_heaps.densities.any()
    assert knowledge.pr({"v": 11.0}).densities.item() == (0 if variate.step else 1)

    ends = [pd.Interval(10, 20, closed) for closed in ("neither", "left", "right")]
    inside = knowledge.pr({"v": [*ends, ft.between(10, 20)]}).samples
    _, low, high = on_heaps.samples
    np.testing.assert_allclose(inside[1:] - inside[0], [low, high, low + high], atol=1e-6)

    beside = [pd.Interval(low, low + 2, "neither") for low in (0, 8, 10, 18, 20)]
    cut = variate.step / 2
    smooth = stats.gamma(3, scale=5).cdf([[each.left + cut, each.right - cut] for each in beside])
    shares = 0.55 * np.diff(smooth).ravel()
    assert_near(knowledge.pr({"v": beside}), shares, counting_error(shares, rows))


def test_unseen_values_and_levels_are_possible_but_rare(rng):
    rows = 300
    data = {
        "number": rng.normal(size=rows),
        "count": rng.choice([1, 2, 3, 5, 6], rows),
        "rank": rng.choice([1, 2, 4], rows),
        "few": rng.choice(2, rows),
        "many": rng.choice(15, rows),
    }
    knowledge = learn(
        data,
        number=NUMBER,
        count=ft.Continuous(min=0, step=1),
        rank=ft.Ordinal(range(6)),
        few=ft.Nominal(range(3)),
        many=ft.Nominal(range(20)),
    )
    unseen = {
        "number": [ft.at_least(data["number"].max() + 0.5), ft.at_most(data["number"].min() - 0.5)],
        "count": [0, 4, 7, ft.at_least(8)],
        "rank": [0, 3, 5],
        "few": [2],
        "many": [15, 19],
    }
    for name, cells in unseen.items():
        # An event with the upper limit's probability is missed by all rows once in 3,000 samples.
        in_rows = rows * knowledge.pr({name: cells}).values
        assert ((in_rows > 1e-3) & (in_rows < 8)).all(), (name, in_rows)
    assert np.isfinite(knowledge.pr({"number": [-1e3, 1e3]}).log_values).all()


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_very_few_rows_give_vague_and_coherent_answers(rows):
    data = {
        "number": [3.1, 2.2, 4.7, 3.4, 2.9][:rows],
        "count": [2, 0, 3, 2, 6][:rows],
        "rank": [1, 1, 2, 1, 0][:rows],
        "kind": list("aaaab")[:rows],
    }
    knowledge = learn(
        data if rows else None,
        number=NUMBER,
        count=ft.Continuous(min=0, max=10, step=1),
        rank=ft.Ordinal(range(4)),
        kind=ft.Nominal(list("abc")),
    )
    outcomes = {
        "number": pd.IntervalIndex.from_breaks([-np.inf, 0, 3, 4, np.inf]).tolist(),
        "count": list(range(11)),
        "rank": list(range(4)),
        "kind": list("abc"),
    }
    for name, other in permutations(outcomes, 2):
        answer = knowledge.pr({name: outcomes[name]}, {other: [None, outcomes[other][1]]})
        np.testing.assert_allclose(answer.samples.sum(axis=0), 1, atol=1e-6)
    for name, cells in outcomes.items():
        # So few rows can rule nothing out, nor pin down the commonest outcome's frequency.
        answer = knowledge.pr({name: cells})
        assert answer.values.min() > 0, name
        assert np.ptp(answer.quantiles[answer.values.argmax()]) > 0.15, name
    if rows:
        assert knowledge.pr({"kind": outcomes["kind"]}).values.argmax() == 0
        assert 2.2 < knowledge.quantile("number", 0.5).values.item() < 4.7
        # In any population, the next unit is the largest so far with probability 1 / (rows + 1).
        ends = [ft.at_most(min(data["number"])), ft.at_least(max(data["number"]))]
        beyond = knowledge.pr({"number": ends}).values * (rows + 1)
        assert ((beyond > 0.5) & (beyond < 2)).all()


@pytest.mark.parametrize(
    "variate", [ft.Ordinal(range(11)), ft.Continuous(min=0, max=10, step=1)], ids=["rank", "count"]
)
def test_without_data_no_value_of_a_short_scale_is_favoured_as_if_seen(variate):
    # One row would raise an even share of 1/11 to 1/6 by Laplace's rule, and leave others 1/12.
    shares = learn(None, v=variate).pr({"v": list(range(11))}).values.ravel()
    assert ((shares > 1 / 44) & (shares < 1 / 4)).all(), shares


def test_the_density_of_a_normal_sample_is_smooth_and_near_the_truth(rng):
    rows, grid = 1000, np.linspace(-2, 2, 161)
    answer = learn({"v": rng.normal(size=rows)}, v=NUMBER).pr({"v": grid})
    truth, bandwidth = stats.norm.pdf(grid), 1.06 * rows**-0.2
    # That of a kernel estimate with the best bandwidth.
    error = np.sqrt(truth / (2 * np.sqrt(np.pi) * rows * bandwidth))
    assert_near(answer, truth, error)
    # Wiggles would add to the way that the curve travels up and down.
    travelled = abs(np.diff(answer.values.ravel())).sum()
    assert travelled < abs(np.diff(truth)).sum() + LIMIT * error.max()


def test_pure_noise_shows_no_dependence(rng):
    rows = 500
    data = {
        "normal": rng.normal(size=rows),
        "skewed": rng.exponential(size=rows),
        "flat": rng.random(rows),
        "count": rng.poisson(3, rows),
        "rank": rng.choice(5, rows),
        "binary": rng.choice(2, rows),
    }
    metadata = dict.fromkeys(data, NUMBER) | {
        "count": ft.Continuous(min=0, step=1),
        "rank": ft.Ordinal(range(5)),
        "binary": ft.Ordinal(range(2)),
    }
    knowledge = learn(data, **metadata)
    middle = {name: np.median(values) - 0.01 for name, values in data.items()} | {"binary": 0.5}
    halves = {name: [ft.at_most(value), ft.at_least(value)] for name, value in middle.items()}
    halves["count"] = [ft.at_most(2), ft.at_least(3)]
    gaps = np.array(
        [
            np.diff(knowledge.pr({y: halves[y][0]}, {x: halves[x]}).samples[0], axis=0)[0]
            for y, x in permutations(data, 2)
        ]
    )
    assert (abs(gaps.mean(axis=1)) < LIMIT * gaps.std(axis=1)).all()
    assert np.sqrt((gaps.mean(axis=1) ** 2).mean()) < rows**-0.5  # the gaps that counting finds


def test_exclusive_or_is_found(rng):
    rows = 600
    a, b, noise = rng.random((3, rows)) < [[0.5], [0.5], [0.1]]
    knowledge = learn({"a": a, "b": b, "y": a ^ b ^ noise}, a=BINARY, b=BINARY, y=BINARY)
    answer = knowledge.pr({"y": True}, knowledge.grid(["a", "b"]))
    assert_near(answer, [0.1, 0.9, 0.9, 0.1], counting_error(0.1, rows / 4))
    assert_near(knowledge.pr({"y": True}, "a"), 0.5, counting_error(0.5, rows / 2))


def test_a_ring_is_found(rng):
    def ring(rows):
        points = rng.normal(1, 0.1, rows) * np.exp(2j * np.pi * rng.random(rows))
        return {"x": points.real, "y": points.imag}

    rows, edges = 1000, [-np.inf, -0.9, -0.4, 0.4, 0.9, np.inf]
    knowledge = learn(ring(rows), x=NUMBER, y=NUMBER)
    cells = pd.IntervalIndex.from_breaks(edges).tolist()
    answer = knowledge.pr({"x": [x for x in cells for _ in cells], "y": cells * len(cells)})
    shares = np.histogram2d(*ring(10**6).values(), [edges, edges])[0].ravel() / 10**6
    assert_near(answer, shares, counting_error(np.maximum(shares, 1 / rows), rows))
    assert knowledge.pr({"y": cells[2]}, {"x": 0.0}).values.item() < 0.02
    assert knowledge.pr({"y": cells[2]}, {"x": 1.0}).values.item() > 0.6


@pytest.mark.parametrize("noise", [0.02, 0.001])
def test_nearly_collinear_variates_keep_their_margins(rng, noise):
    rows, shares = 800, np.array([0.03, 0.2, 0.5, 0.8, 0.97])
    x = rng.gamma(2, size=rows)
    data = {"x": x, "y": 3 * x + rng.normal(0, 3 * noise, rows), "z": np.exp(x / 2)}
    knowledge = learn(data, x=NUMBER, y=NUMBER, z=NUMBER)
    for name, values in data.items():
        answer = cdf(knowledge, name, np.quantile(values, shares))
        assert_near(answer, shares, counting_error(shares, rows) / 2)
    assert knowledge.pr({"y": ft.between(5.5, 6.5)}, {"x": 2.0}).values.item() > 0.95


def test_a_nominal_with_thirty_levels_keeps_its_shares_and_its_bearing(rng):
    rows, levels = 1500, np.arange(30)
    shares = 1 / (levels + 3) / (1 / (levels + 3)).sum()
    kind = rng.choice(levels, rows, p=shares)
    data = {"kind": kind, "x": rng.normal(3 * (kind % 2))}
    knowledge = learn(data, kind=ft.Nominal(range(30)), x=NUMBER)
    assert_near(knowledge.pr({"kind": levels}), shares, counting_error(shares, rows))
    below = stats.norm.cdf(1.5, 3 * (levels % 2))
    answer = cdf(knowledge, "x", 1.5, {"kind": levels})
    assert_near(answer, below, counting_error(below, rows * shares))


def test_a_component_of_one_row_with_almost_no_noise_keeps_finite_terms(rng):
    """Its regression is singular, and loose priors leave only rounding to hold it."""
    x = rng.normal(size=(60, 1)) + 1e-4 * rng.normal(size=(60, 4))
    model = ft.FactorModel(factors=8, least_deviation=0.001, mean_spread=100, freedom=1)
    options = {"n_samples": 40, "n_chains": 2, "max_sweeps": 3000, "min_ess": np.inf, "seed": 1}
    knowledge = ft.learn(pd.DataFrame(x), dict.fromkeys(range(4), NUMBER), model=model, **options)
    assert np.isfinite(knowledge.posterior.components).all()


@pytest.mark.parametrize("model", ["factor", "product"])
@pytest.mark.parametrize("kind", ["follow-up", "detection", "brackets"])
def test_rows_that_share_a_limit_do_not_pile_up_on_it(rng, kind, model):
    rows = 300
    values = np.ceil(rng.exponential(1000, rows))
    cells, inside, whole = {
        "follow-up": (
            [v if v <= 365 else ft.at_least(366) for v in values],
            ft.between(366, 400),
            ft.at_least(366),
        ),
        "detection": (
            [v if v > 700 else ft.at_most(700) for v in values],
            ft.between(680, 700),
            ft.at_most(700),
        ),
        "brackets": (
            [ft.between(v // 500 * 500, v // 500 * 500 + 499) for v in values],
            ft.between(740, 760),
            ft.between(500, 999),
        ),
    }[kind]
    options = {"n_samples": 400, "n_chains": 4, "max_sweeps": 3200, "seed": 1, "model": model}
    knowledge = ft.learn({"v": cells}, {"v": ft.Continuous(min=0, step=1)}, **options)
    # The truth is under 0.05 in each case. The data cannot show it, but nothing suggests a spike.
    assert knowledge.pr({"v": inside}, {"v": whole}).values.item() < 0.15
    share = np.mean([cell == whole for cell in cells])
    assert_near(knowledge.pr({"v": whole}), share, counting_error(share, rows))


def test_new_units_from_a_small_sample_are_never_absurdly_far_out(rng):
    """Under asinh alone, a far component would turn a latent 30 into a value of 1e13."""
    knowledge = learn({name: rng.exponential(size=30) for name in "ab"}, a=NUMBER, b=NUMBER)
    assert knowledge.pr({"a": [ft.at_most(-1e6), ft.at_least(1e6)]}).values.max() < 1e-12
    assert knowledge.sample(200_000, seed=0).abs().max(axis=None) < 1e6


def test_the_band_between_two_clusters_is_about_that_of_a_logistic_regression(rng):
    rows = 400
    kind = rng.random(rows) < 0.5
    x = rng.normal(np.where(kind, 2, -2))
    answer = learn({"kind": kind, "x": x}, kind=BINARY, x=NUMBER).pr({"kind": True}, {"x": 0.0})
    # From the Fisher information of the intercept. The true log odds are 4 x.
    error = 0.25 / np.sqrt(stats.logistic.pdf(4 * x).sum())
    assert_near(answer, 0.5, error)
    assert error / 2 < answer.samples.std() < 1.5 * error
