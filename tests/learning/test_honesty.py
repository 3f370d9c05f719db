"""Stated accuracies match how answers differ between seeds, and a seed fixes the draws."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import finetti as ft
import published

MODELS = ["product", "factor"]
SEEDS = range(4)
# Draws and sweeps, by whether the chains are to stick. The factor model needs fewer sweeps to mix.
RUNS = {
    ("product", False): (800, 16_000),
    ("product", True): (800, 4000),
    ("factor", False): (400, 8000),
    ("factor", True): (200, 2400),
}

pytestmark = [
    pytest.mark.parametrize("model", MODELS),
    pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning"),
]


def penguins():
    return ft.datasets.penguins().dropna(), published.METADATA


def sticky_table():
    """Skewed variates, one the sum of two, which many sets of components fit about as well."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 8)) + rng.normal(0, 0.5, (2000, 8))
    columns = {f"size{i}": np.exp(latent[:, i] / 3).round(2) for i in range(5)}
    columns["size_of_both"] = (columns["size0"] + columns["size1"]).round(2)
    columns |= {f"kind{i}": np.digitize(latent[:, i], [-1, 0.5]) for i in range(5, 8)}
    size, kind = ft.Continuous(min=0, step=0.01), ft.Nominal(range(3))
    return pd.DataFrame(columns), {name: size if "size" in name else kind for name in columns}


def questions(data, metadata):
    """Levels and tails, alone, given one other variate, and given all else of a row."""
    cells = {
        name: [ft.at_most(v) for v in data[name].quantile([0.2, 0.7], interpolation="lower")]
        if isinstance(variate, ft.Continuous)
        else list(variate.levels[:2])
        for name, variate in metadata.items()
    }
    for name in metadata:
        yield {name: cells[name]}, None
        yield {name: cells[name][:1]}, data.iloc[:: len(data) // 8].drop(columns=name)
    for name, other in permutations(metadata, 2):
        yield {name: cells[name]}, {other: [*cells[other][:1], data[other].iloc[7]]}


def answers(knowledge, asked):
    """The values and their accuracies."""
    results = [knowledge.pr(y, x, quantiles=None) for y, x in asked]
    return np.hstack([[each.values.ravel(), each.values_accuracy.ravel()] for each in results])


@pytest.mark.parametrize(("table", "sticks"), [(penguins, False), (sticky_table, True)])
def test_accuracies_are_neither_too_small_nor_inflated(model, table, sticks):
    data, metadata = table()
    asked = list(questions(data, metadata))
    draws, sweeps = RUNS[model, sticks]
    fits = [
        ft.learn(data, metadata, model=model, seed=seed, n_samples=draws, max_sweeps=sweeps)
        for seed in SEEDS
    ]
    if sticks:
        assert min(fit.diagnostics.r_hat for fit in fits) > 1.1
    # The answers of one run err together, so several pairs of seeds are pooled.
    differences = np.array(
        [
            (a[0] - b[0]) / np.hypot(a[1], b[1])
            for a, b in combinations([answers(fit, asked) for fit in fits], 2)
        ]
    )
    assert differences.shape[1] > 300
    assert (abs(differences) < 3).mean() >= 0.95
    assert np.sqrt((differences**2).mean()) > 0.7


def test_a_seed_fixes_the_draws_whatever_the_threads_and_the_chains_differ(model):
    options = {"model": model, "n_samples": 400, "max_sweeps": 2000}
    one, two, other = (
        ft.learn(*penguins(), seed=seed, threads=threads, **options)
        for seed, threads in [(1, 1), (1, 2), (2, 1)]
    )
    for name in ("first", "components", "cutpoints"):
        np.testing.assert_array_equal(getattr(one.posterior, name), getattr(two.posterior, name))
    samples = np.concatenate([each.pr({"sex": "male"}).samples.ravel() for each in (one, other)])
    assert len(np.unique(samples)) == len(samples)
