"""Accuracies against closed forms. Each row of an array is an independent repeat of a run."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import signal, stats

from finetti.results.draws import all_draws
from finetti.results.summary import summarise

LEVELS = (0.055, 0.25, 0.75, 0.945)
REPEATS, CHAINS, LENGTH = 400, 8, 450
DRAWS = all_draws(CHAINS * LENGTH, CHAINS)

# The larger of two unbiased variances is too large on average: by a factor of 1.18 for 7 and 31
# degrees of freedom, which is 9% in a standard error. The rest allows for the noise of 400 repeats.
HONEST = (0.96, 1.14)


def autoregressive(rho, n_chains=CHAINS, length=LENGTH):
    """Stationary AR(1) chains of unit variance, laid end to end."""
    noise = np.random.default_rng(1).normal(size=(REPEATS, n_chains, length))
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise).reshape(REPEATS, -1)


def error_of_mean(autocovariance, n_chains=CHAINS):
    """The exact standard error of the mean, from the autocovariance at lags 0, 1, ..."""
    n = len(autocovariance)
    variance = 2 * np.dot(1 - np.arange(n) / n, autocovariance) - autocovariance[0]
    return np.sqrt(variance / (n * n_chains))


def root_mean_square(array):
    return np.sqrt(np.mean(array**2))


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
@pytest.mark.parametrize("n_chains", [1, CHAINS])
def test_the_accuracy_of_a_mean_of_autoregressive_chains(rho, n_chains):
    length = len(DRAWS) // n_chains
    summary = summarise(autoregressive(rho, n_chains, length), all_draws(len(DRAWS), n_chains), ())
    truth = error_of_mean(rho ** np.arange(length), n_chains)
    # A batch of 112 draws misses the correlation across its two ends.
    unseen = np.sqrt(1 - 2 * rho / (1 - rho**2) / 112) if n_chains == 1 else 1
    assert HONEST[0] * unseen < root_mean_square(summary.values_accuracy) / truth < HONEST[1]


@pytest.mark.parametrize("rho", [0, 0.8])
def test_the_accuracy_of_a_median_of_autoregressive_chains(rho):
    summary = summarise(autoregressive(rho), DRAWS, (0.5,))
    # Sheppard's formula gives the covariance of the signs of two normal variates.
    truth = error_of_mean(np.arcsin(rho ** np.arange(LENGTH)) / (2 * np.pi)) / stats.norm.pdf(0)
    assert HONEST[0] < root_mean_square(summary.quantiles_accuracy) / truth < HONEST[1]


def test_the_accuracy_of_tail_quantiles_of_independent_draws():
    summary = summarise(autoregressive(0), DRAWS, LEVELS)
    for accuracy, p in zip(summary.quantiles_accuracy.T, LEVELS, strict=True):
        truth = np.sqrt(p * (1 - p) / len(DRAWS)) / stats.norm.pdf(stats.norm.ppf(p))
        assert HONEST[0] < root_mean_square(accuracy) / truth < HONEST[1]


def test_chains_stuck_apart_give_the_error_of_their_own_means():
    offsets = np.random.default_rng(2).normal(size=(5, CHAINS))
    summary = summarise(offsets.repeat(LENGTH, axis=1), DRAWS, ())
    assert summary.values_accuracy == pytest.approx(stats.sem(offsets, axis=1))


def test_offset_chains_widen_the_accuracy_of_values_and_quantiles():
    tau = 0.3
    offsets = np.random.default_rng(2).normal(0, tau, (REPEATS, CHAINS)).repeat(LENGTH, axis=1)
    summary = summarise(autoregressive(0) + offsets, DRAWS, (0.5,))
    # Eight chains estimate a variance to 53%, so 400 repeats give its root to 1.4%.
    truth = np.sqrt((tau**2 + 1 / LENGTH) / CHAINS)
    assert root_mean_square(summary.values_accuracy) == pytest.approx(truth, rel=0.05)
    correlation = np.append(1, np.full(LENGTH - 1, tau**2 / (1 + tau**2)))
    truth = error_of_mean(np.arcsin(correlation) / (2 * np.pi)) / stats.norm.pdf(
        0, 0, np.hypot(1, tau)
    )
    assert root_mean_square(summary.quantiles_accuracy) == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize(("n_chains", "length"), [(1, 1), (2, 1), (1, 7), (3, 50), (40, 3)])
def test_values_and_quantiles_are_numpys_for_any_layout(n_chains, length):
    answers = np.random.default_rng(3).random((2, 3, n_chains * length))
    levels = (0.0, 0.3, 1.0)
    summary = summarise(answers, all_draws(n_chains * length, n_chains), levels)
    assert summary.values == pytest.approx(answers.mean(axis=-1))
    assert summary.quantiles == pytest.approx(np.moveaxis(np.quantile(answers, levels, -1), 0, -1))
    assert np.array_equal(summary.samples, answers)
    assert all(np.isfinite(array).all() for array in summary.arrays)


def test_threads_and_thinning_change_no_figure():
    answers = autoregressive(0.5)[:150]
    whole = summarise(answers, DRAWS, LEVELS)
    with ThreadPoolExecutor(2) as pool:
        thin = summarise(answers, DRAWS, LEVELS, DRAWS.thinned(100), pool=pool)
    assert np.array_equal(thin.samples, answers[:, ::36])
    for name in ("values", "values_accuracy", "quantiles", "quantiles_accuracy"):
        assert np.array_equal(getattr(thin, name), getattr(whole, name))


@pytest.mark.parametrize("batch", [255, 256, 70_000])
def test_truth_values_are_counted_in_batches_of_any_size(batch):
    draws = all_draws(32 * batch, CHAINS)
    flags = np.arange(len(draws)) < len(draws) / 3
    assert np.array_equal(draws.batch_errors(flags), draws.batch_errors(flags.astype(float)))


def test_tiny_answers_keep_their_accuracy():
    answers = np.random.default_rng(4).random((1, len(DRAWS)))
    plain, tiny = (summarise(answers * scale, DRAWS, ()).values_accuracy for scale in (1, 1e-250))
    assert tiny * 1e250 == pytest.approx(plain)


def test_a_density_that_overflows_is_infinite_and_never_nan():
    logs = np.array([[800.0], [0.0]]) + autoregressive(0)[:2]
    summary = summarise(logs, DRAWS, LEVELS, logarithms=True)
    assert not any(np.isnan(array).any() for array in summary.arrays)
    assert np.isinf(summary.values).tolist() == [True, False]


def test_discrete_quantiles_are_among_the_answers():
    answers = np.array([[0.0, 0.0, 2.0, 2.0]])
    summary = summarise(answers, all_draws(4, 1), (0.1, 0.45, 0.6), discrete=True)
    assert summary.quantiles.tolist() == [[0, 0, 2]]
