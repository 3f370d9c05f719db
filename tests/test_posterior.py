"""Quantiles and new units agree with the probabilities of the product model's slow twin."""

import pickle

import numpy as np
import pytest
from scipy import stats

from core.cells import above, below, events, level, log_probability, point
from core.cpu import cpu_level  # noqa: F401
from core.twin import LINES, Twin

pytestmark = pytest.mark.usefixtures("cpu_level")
P = np.array([1e-9, 0.001, 0.055, 0.5, 0.75, 0.999, 1 - 1e-9])
UNITS = 20_000
LEAST_P = 1e-4  # for under a hundred comparisons in all


def make_twin():
    return Twin(np.random.default_rng(0), [1, 3, 9, 20], (0.05, 4), least_log_weight=-5)


def within(cell, low, high):
    pieces = [(max(a, low), min(b, high)) for a, b in cell]
    return [(a, b) for a, b in pieces if a < b]


def share(twin, name, low, high, x):
    """Each draw's Pr(low < name < high | x), where x may speak of that variate too."""
    cell = within(x.get(name, below(np.inf)), low, high)
    if not cell:
        return np.zeros(twin.posterior.n_draws)
    return np.exp(twin.log_probability(x | {name: cell}) - twin.log_probability(x))


def conditions_for(name):
    a, b, c, d = LINES[name][3](np.array([-3.0, -1.0, 0.5, 2.0]))
    other = "scaled" if name == "plain" else "plain"
    return [
        {},
        {"five": level(0, 3), other: point(LINES[other][3](1.0))},
        {name: above(d), "two": level(1)},
        {name: [(a, b), (c, d)], other: below(LINES[other][3](-1.0))},
    ]


@pytest.mark.parametrize("name", LINES)
def test_quantiles_invert_the_cdf(name):
    twin, conditions = make_twin(), conditions_for(name)
    found = twin.posterior.quantile(name, P, events(conditions), threads=1)
    _, to_latent, _, to_axis = LINES[name]
    for (i, j, draw), value in np.ndenumerate(found):
        before, after = to_axis(to_latent(value) + np.array([-1e-6, 1e-6]))
        shares = [share(twin, name, -np.inf, end, conditions[j])[draw] for end in (before, after)]
        assert shares[0] - 1e-13 <= P[i] <= shares[1] + 1e-13, (P[i], conditions[j], draw)


def test_quantiles_given_the_variate_far_out_or_as_a_point():
    twin = make_twin()
    conditions = [{"plain": above(200)}, {"plain": below(-200)}, {"plain": point(1.25)}]
    medians = twin.posterior.quantile("plain", np.array([0.5]), events(conditions), threads=1)[0]
    for (j, draw), value in np.ndenumerate(medians[:2]):
        found = share(twin, "plain", -np.inf, value, conditions[j])[draw]
        assert found == pytest.approx(0.5, abs=1e-3)
    np.testing.assert_allclose(medians[2], 1.25)


def test_quantiles_of_levels():
    twin = make_twin()
    conditions = [{}, {"plain": above(1)}, {"five": level(1, 2, 4), "two": level(0)}]
    found = twin.posterior.quantile("five", P, events(conditions), threads=1)
    for j, x in enumerate(conditions):
        cdf = np.array([share(twin, "five", -np.inf, k + 0.5, x) for k in range(5)])
        np.testing.assert_array_equal(found[:, j], [(cdf < p).sum(axis=0) for p in P])


def units(posterior, names, x, draw, *, seed=1, threads=1):
    rows, draws = np.ones(UNITS, np.int32), np.full(UNITS, draw)
    return posterior.sample(
        names, events([{}, x]), rows=rows, draws=draws, seed=seed, threads=threads
    )


@pytest.mark.parametrize("name", LINES)
def test_units_have_the_joint_frequencies(name):
    twin, draw = make_twin(), 3
    edges = [-np.inf, *LINES[name][3](np.array([-6, -3, -2, -1, 0.5, 1, 2, 2.5, 4, 7])), np.inf]
    for x in conditions_for(name):
        found = units(twin.posterior, [name, "five"], x, draw)
        counts = np.histogram2d(found["five"], found[name], [np.arange(6) - 0.5, edges])[0]
        expected = np.zeros_like(counts)
        for k, i in np.ndindex(counts.shape):
            if level(k)[0] in x.get("five", level(k)):
                both = x | {"five": level(k)}
                of_level = share(twin, "five", k - 0.5, k + 0.5, x)
                expected[k, i] = (
                    UNITS * (of_level * share(twin, name, *edges[i : i + 2], both))[draw]
                )
        assert counts[expected == 0].sum() == 0
        often = expected > 10
        statistic = ((counts - expected)[often] ** 2 / expected[often]).sum()
        assert stats.chi2.sf(statistic, often.sum()) > LEAST_P, x


def test_units_lie_in_their_cells_however_far_or_narrow():
    posterior = make_twin().posterior
    for low, high in [(300, np.inf), (-1e6, -1e5), (1, 1 + 1e-9), (0.3, 0.3)]:
        values = units(posterior, ["plain"], {"plain": [(low, high)]}, 2)["plain"]
        assert np.isfinite(values).all()
        assert low <= values.min() <= values.max() <= high


def test_each_unit_comes_from_its_own_draw_and_row():
    twin, conditions = make_twin(), [{"plain": below(0)}, {"plain": above(0)}]
    draws, rows = np.random.default_rng(0).integers([4, 2], size=(UNITS, 2)).T
    found = twin.posterior.sample(
        ["two"], events(conditions), rows=rows, draws=draws, seed=1, threads=1
    )["two"]
    for draw, row in np.ndindex(4, 2):
        own = found[(draws == draw) & (rows == row)]
        expected = share(twin, "two", 0.5, np.inf, conditions[row])[draw]
        assert stats.binomtest(int(own.sum()), len(own), expected).pvalue > LEAST_P


def test_units_follow_the_seed_and_not_the_threads():
    posterior = make_twin().posterior
    first, threaded, other = (
        units(posterior, ["plain"], {}, 3, **options)["plain"]
        for options in ({}, {"threads": 2}, {"seed": 2})
    )
    np.testing.assert_array_equal(first, threaded)
    assert np.isin(first, other).mean() < 0.01
    assert len(np.unique(first)) > 0.99 * UNITS


def test_a_pickled_posterior_gives_the_same_answers():
    posterior, y = make_twin().posterior, [{"floor": point(1.0), "five": level(2)}]
    before = log_probability(posterior, y)
    np.testing.assert_array_equal(log_probability(pickle.loads(pickle.dumps(posterior)), y), before)
