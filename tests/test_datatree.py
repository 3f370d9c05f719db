import numpy as np
import pytest
from arviz_stats.base import array_stats

from finetti.diagnostics import diagnose


def test_arviz_finds_each_monitor_and_the_same_statistics():
    traces = np.random.default_rng(0).uniform(size=(3, 4, 100))
    traces[1, 0] += 1  # one chain of one monitor lies apart
    labels = ["Pr(a=1/2)", "Pr(b)", "Pr(c | a)"]
    diagnostics = diagnose(labels, traces, 100, sweeps=400, warm_up=0, thinning=1)
    tree = diagnostics.to_datatree()

    probability = tree["posterior"]["probability"]
    assert probability.dims == ("chain", "draw", "monitor")
    for label, trace in zip(labels, traces, strict=True):
        np.testing.assert_array_equal(probability.sel(monitor=label), trace)
    r_hat = array_stats.rhat(probability.to_numpy(), chain_axis=0, draw_axis=1)
    assert probability["monitor"][r_hat.argmax()] == "Pr(b)"
    assert r_hat.max() == pytest.approx(diagnostics.r_hat)
