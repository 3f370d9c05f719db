"""The maps between a variate's axis and the coordinate on which the core works."""

import numpy as np
import pytest

from core.cells import events
from core.twin import LINES
from finetti.models.coordinates import Line

LATENT = np.linspace(-30, 30, 61)


@pytest.mark.parametrize("name", LINES)
def test_each_line_with_its_inverse_and_jacobian(name):
    line, _, slope, to_axis = LINES[name]
    positions = to_axis(LATENT)
    np.testing.assert_allclose(line.from_axis(positions), LATENT, atol=1e-9)
    np.testing.assert_allclose(line.to_axis(LATENT), positions, atol=1e-9)
    np.testing.assert_allclose(line.log_slope(positions), np.log(slope(positions)), atol=1e-9)


@pytest.mark.parametrize("name", LINES)
def test_extremes_stay_finite_and_infinities_stay_infinite(name):
    line = LINES[name][0]
    assert np.isfinite(line.to_axis(np.array([-1e300, 1e300]))).all()
    assert np.isfinite(line.from_axis(np.array([-1e308, 1e308])) ** 2).all()
    assert line.from_axis(np.array([-np.inf, np.inf])).tolist() == [-np.inf, np.inf]


def test_long_tails_are_let_out_again_beyond_the_knots():
    line = Line(long_tails=True, heaps=(0.5,), knots=(-2.0, 3.0))
    positions, h = np.array([-1e6, -50, -3, 0.1, 2, 5, 80, 1e6]), 1e-6
    coordinates = line.from_axis(positions)
    np.testing.assert_allclose(line.to_axis(coordinates), positions)
    slopes = (line.from_axis(positions * (1 + h)) - coordinates) / (positions * h)
    np.testing.assert_allclose(np.exp(line.log_slope(positions)), slopes, rtol=2 * h)
    np.testing.assert_allclose(slopes[[0, -1]], 2 * np.exp(-2), rtol=2 * h)


def test_a_heap_is_a_stretch_of_length_one():
    line = Line(heaps=(2.0, 5.0))
    cells = events([{"v": [piece]} for piece in [(1, 1), (2, 2), (2, 5), (6, 7)]]).columns["v"]
    assert np.transpose(line.ends(cells)).tolist() == [[1, 1], [2, 3], [2, 7], [8, 9]]
    assert line.to_axis(np.array([1, 2.1, 2.9, 4, 6.5, 8])).tolist() == [1, 2, 2, 3, 5, 6]


def test_an_interval_never_shrinks_to_a_point():
    cells = events([{"v": [(0, 1e-30)]}]).columns["v"]
    low, high = Line(centre=1).ends(cells)
    assert low < high
