"""The product model gives the probabilities that Prova's documentation prints."""

import numpy as np
import pytest

import published


@pytest.mark.parametrize(
    ("name", "y", "x", "value", "quantiles"),
    [(name, *figure) for name, figures in published.PROBABILITIES.items() for figure in figures],
)
def test_probability(name, y, x, value, quantiles):
    levels = published.QUANTILE_LEVELS[len(quantiles)]
    answer = published.fit(name).pr(y, x, quantiles=levels or None)
    spread, tolerance = answer.samples.std(), published.tolerance(name)
    assert answer.values.item() == pytest.approx(value, abs=tolerance.value * spread)
    if levels:
        np.testing.assert_allclose(
            answer.quantiles.ravel(), quantiles, rtol=0, atol=tolerance.quantile * spread
        )
