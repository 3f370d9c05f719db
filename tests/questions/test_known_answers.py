"""From data to answers, for populations whose truth is known, with both models."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finetti as ft

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")


@pytest.fixture(params=["product", "factor"])
def learn(request):
    def quickly(data, metadata=None, **options):
        settings = {"n_samples": 400, "n_chains": 4, "max_sweeps": 4000, "seed": 0} | options
        return ft.learn(data, metadata, model=request.param, min_ess=np.inf, **settings)

    return quickly


def normal_pair(n, correlation, seed):
    """A sample whose own correlation is exactly the population's."""
    noise = np.random.default_rng(seed).normal(size=(n, 2))
    white = np.linalg.qr(noise - noise.mean(axis=0)).Q * np.sqrt(n)
    t = correlation * white[:, 0] + np.sqrt(1 - correlation**2) * white[:, 1]
    return pd.DataFrame({"s": white[:, 0], "t": t})


def counted(columns, counts):
    return pd.DataFrame([row for row, n in counts.items() for _ in range(n)], columns=columns)


def test_r_gauss_of_a_normal_sample_is_its_correlation(learn):
    information = learn(normal_pair(2000, 0.8, seed=0)).mutual_information("s", "t")
    assert information.r_gauss[0] == pytest.approx(0.8, abs=0.02)


def test_independent_variates_share_almost_no_information(learn):
    data = normal_pair(1000, 0, seed=1).assign(coin=["heads", "tails"] * 500)
    assert learn(data).associations().values.max() < 0.005


def test_70_heads_in_100_tosses(learn):
    tosses = counted(["coin"], {("heads",): 70, ("tails",): 30})
    p = learn(tosses, n_samples=2000, max_sweeps=20_000).pr({"coin": "heads"})
    beta = stats.beta(71, 31)
    assert p.quantiles.ravel() == pytest.approx(beta.ppf(p.quantile_levels), abs=0.3 * beta.std())


def test_a_base_rate_corrects_a_case_control_study(learn):
    counts = {("ill", True): 700, ("ill", False): 300, ("well", True): 55, ("well", False): 945}
    knowledge = learn(counted(["state", "fever"], counts))
    p = knowledge.pr({"state": ["ill", "well"]}, {"fever": True}, prior_y=[0.07, 0.93])
    # The prior may move it by half of what the study itself leaves open, which is 0.033.
    assert p.values[0, 0] == pytest.approx(0.07 * 0.7 / (0.07 * 0.7 + 0.93 * 0.055), abs=0.017)


def test_true_weights_correct_a_stratified_sample(learn):
    counts = {("town", True): 100, ("town", False): 400, ("farm", True): 300, ("farm", False): 200}
    p = learn(counted(["home", "dog"], counts)).pr({"dog": True}, {"home": ["town", "farm"]})
    # Half of the standard error of the weighted count.
    assert p.average([0.9, 0.1]).values.item() == pytest.approx(0.9 * 0.2 + 0.1 * 0.6, abs=0.008)


def rubin_interval(estimates, variances, level):
    n = len(estimates)
    between = (1 + 1 / n) * np.var(estimates, ddof=1)
    total = np.mean(variances) + between
    return stats.t.interval(level, (n - 1) * (total / between) ** 2, np.mean(estimates), total**0.5)


def test_pooled_intervals_cover_when_cells_are_missing_at_random(learn):
    random, repeats, level, n = np.random.default_rng(2), 100, 0.8, 200
    metadata = {"group": ft.Nominal([False, True]), "t": ft.Continuous()}
    covered = covered_by_complete_rows = 0
    for seed in range(repeats):
        group = random.random(n) < 0.5
        t = random.normal(group - 0.5, 1)
        t[random.random(n) < np.where(group, 0.75, 0.15)] = np.nan
        data = pd.DataFrame({"group": group, "t": t})
        knowledge = learn(data, metadata, n_samples=20, n_chains=2, max_sweeps=2000, seed=seed)
        filled = np.array([frame["t"] for frame in knowledge.impute(data, 10, seed)])
        low, high = rubin_interval(filled.mean(axis=1), filled.var(axis=1, ddof=1) / n, level)
        covered += low < 0 < high
        covered_by_complete_rows += stats.ttest_1samp(t, 0, nan_policy="omit").pvalue > 1 - level
    assert covered == pytest.approx(level * repeats, abs=3 * stats.binom.std(repeats, level))
    assert covered_by_complete_rows < 0.4 * repeats
