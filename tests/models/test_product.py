"""The product model describes variates, and starts from the prior, as its mathematics says."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finetti as ft
from finetti.models.coordinates import Categories, Line

VALUES = np.array([1.0, 2.0, 2.5, 4.0, 4.5, 6.0, 7.0, 9.5, 9.75])
LIMIT = 4  # standard errors


def coordinate(variate, values):
    options = {"n_samples": 400, "min_ess": 1}
    knowledge = ft.learn(
        pd.DataFrame({"v": values}), {"v": variate}, model="product", seed=1, **options
    )
    return knowledge.posterior.layout.coordinates["v"]


@pytest.mark.parametrize(
    ("variate", "transform"),
    [
        (ft.Continuous(), lambda x: x),
        (ft.Continuous(min=0, max=10, step=0.25), lambda x: x),
        (ft.Continuous(min=0, max=10, min_included=True, max_included=True), lambda x: x),
        (ft.Continuous(min=-1), lambda x: np.log(x + 1)),
        (ft.Continuous(min=0, max=10, min_included=True), lambda x: -np.log(10 - x)),
    ],
)
def test_latent_values_have_median_zero_and_the_quartile_range_of_the_prior(variate, transform):
    t = transform(VALUES)
    lower, upper = t[1:3].mean(), t[6:8].mean()  # at the positions 2.5 and 7.5 of nine
    expected = (t - t[4]) / ((upper - lower) / 4.266)
    np.testing.assert_allclose(coordinate(variate, VALUES).from_axis(VALUES), expected, atol=1e-12)


@pytest.mark.parametrize("values", [[3, 3, 3, 3, 3, 3, 3, 8], [3, 3, 3]])
def test_the_scale_of_tied_values_does_not_depend_on_their_units(values):
    values = np.array(values, float)
    latent = [coordinate(ft.Continuous(), values * k).from_axis(VALUES * k) for k in (1, 1000)]
    np.testing.assert_allclose(*latent)


def test_only_ordinals_of_over_ten_levels_have_a_latent_normal():
    assert coordinate(ft.Ordinal(range(10)), [1, 4, 5]) == Categories(10)
    assert coordinate(ft.Nominal(range(11)), [1, 4, 5]) == Categories(11)
    assert isinstance(coordinate(ft.Ordinal(range(11)), [1, 4, 5]), Line)


@pytest.fixture(scope="module")
def prior():
    metadata = {
        "x": ft.Continuous(),
        "two": ft.Nominal(["a", "b"]),
        "four": ft.Nominal(range(4)),
    }
    return ft.learn(None, metadata, model="product", n_samples=16_000, n_chains=40, seed=1)


def test_without_data_the_components_follow_the_prior(prior):
    _, means, deviations, *log_shares = prior.posterior.components[:, :60_000]
    floor = stats.halfcauchy.cdf(0.001)
    ranks = {
        "mean": stats.norm.cdf(means, 0, 3),
        "deviation": (stats.halfcauchy.cdf(deviations) - floor) / (1 - floor),
        "two levels": np.exp(log_shares[0]),
        "four levels": stats.beta.cdf(np.exp(log_shares[4]), 1 / 4, 3 / 4),
    }
    assert deviations.min() >= 0.001
    for name, values in ranks.items():
        assert stats.kstest(values, "uniform").pvalue > 1e-3, name


def test_without_data_the_weights_follow_the_prior(prior):
    posterior, ranks = prior.posterior, np.arange(1, 10)
    weights, total = np.exp(posterior.components[0]), 2 ** ((ranks - 9) / 2)
    np.testing.assert_allclose(np.add.reduceat(weights, posterior.first[:-1]), 1)
    together = np.ones(9)  # the probability that this many units share a component
    for units in (2, 3, 4):
        together *= (total / 64 + units - 1) / (total + units - 1)
        sums = np.add.reduceat(weights**units, posterior.first[:-1])
        means = sums.reshape(posterior.n_chains, -1).mean(axis=1)
        expected = np.average(together, weights=ranks**2.25)
        assert means.mean() == pytest.approx(expected, abs=LIMIT * stats.sem(means))


def test_without_data_all_levels_are_equally_probable(prior):
    answer = prior.pr("four", {"two": "a", "x": ft.at_least(0)})
    assert (abs(answer.values - 0.25) < LIMIT * answer.values_accuracy).all()
