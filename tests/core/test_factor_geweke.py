"""The factor sampler leaves the joint distribution of parameters and data as it is."""

import numpy as np
import pytest

from core import geweke
from core.cpu import cpu_level  # noqa: F401
from core.factor_prior import ROWS, Categorical, Factor, Number, Scales, Sticks
from core.observing import as_points, bins, in_cells, levels, merged
from finetti import _core

# No two scales are alike, the factors matter, and the floor cuts off half of the deviations.
SCALES = Scales(
    mean_variance=0.6,
    mean_spread=0.2,
    loading_variance=0.3,
    loading_spread=0.08,
    freedom=3.5,
    noise_shape=2.5,
    stick_variance=0.25,
    least_deviation=0.65,
    roughness=0.5,
)
WEIGHTS = geweke.Weights(12, [0.7, 1.5, 3.0, 6.0], [0.0, 1.0, 0.3, 0.8])

MARGIN = {
    "knots": [-2.0, -1.2, -0.5, 0.0, 0.5, 1.0, 1.5, 2.5],
    "scores": [-2.1, -1.5, -0.9, -0.2, 0.3, 0.9, 1.4, 2.2],
    "anchors": (2, 5),
}
FINE = bins(*np.arange(-3, 3.1, 0.5))  # some edges are knots, and some cells hold a knot
WIDE = bins(-1.5, -0.2, 0.6, 2.0)
POINTS = Number(as_points(), **MARGIN)
BOUNDED = Number(as_points(least=-1.7, most=1.2, gaps=0.2), **MARGIN, heaps=[4])
ROUNDED = Number(in_cells(FINE), **MARGIN, heaps=[3, 5])
CENSORED = Number(in_cells(FINE, merged(WIDE, [0, 2, 4], [1, 3]), bins(0.3), gaps=0.1), **MARGIN)
RANKS = Number(
    in_cells(levels(5), bins(1.5), gaps=0.1),
    knots=[0.5, 1.5, 2.5, 3.5],
    scores=[-1.0, 0.1, 0.9, 1.5],
    anchors=(0, 2),
    heaps=[0, 1, 2],
)
BINARY = Sticks(in_cells(levels(2)), [1, 0], [0.3])
STICKS = Sticks(in_cells(levels(4), gaps=0.1), [2, 0, 3, 1], [-0.5, -0.2, 0.4])
SETS = in_cells(levels(4), merged(levels(4), [0, 2, 3], [1]), bins(1.5), gaps=0.2)
SETS_OF_STICKS = Sticks(SETS, [1, 3, 0, 2], [-0.6, 0.1, -0.3])
CATEGORICAL = Categorical(SETS, 4)

CASES = {
    "points": ([POINTS, BOUNDED], None),
    "rounded and censored": ([ROUNDED, CENSORED], None),
    "coarse": ([RANKS, STICKS, BINARY, BINARY], None),
    "sets and a categorical": ([SETS_OF_STICKS, BINARY, POINTS], CATEGORICAL),
}


def scores(joint, weights=WEIGHTS, **options):
    # An odd number of sweeps, so that the features follow each way of drawing labels in turn.
    usual = {"rows": ROWS, "chains": 600, "steps": 16, "sweeps": 5, "direct": 24_000}
    return geweke.scores(joint, weights, **usual | options)


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_variate(case):
    variates, categorical = CASES[case]
    joint = Factor(*variates, categorical=categorical, factors=2, scales=SCALES)
    assert not geweke.failures(scores(joint))


@pytest.mark.usefixtures("cpu_level")
def test_eight_factors_with_more_coordinates_and_components_than_lanes():
    variates = BOUNDED, ROUNDED, CENSORED, RANKS, STICKS, BINARY, BINARY
    scales = SCALES._replace(loading_variance=0.05, loading_spread=0.02, least_deviation=0.005)
    joint = Factor(*variates, categorical=CATEGORICAL, factors=8, scales=scales)
    weights = geweke.Weights(20, [4.0, 15.0, 60.0], [0.0, 0.0, 0.0])
    assert not geweke.failures(scores(joint, weights, chains=200, steps=10, direct=3000))


def test_the_test_notices_a_roughness_that_is_a_fifth_off():
    joint = Factor(POINTS, factors=2, scales=SCALES)
    joint.prior = _core.FactorPrior(*SCALES._replace(roughness=1.2 * SCALES.roughness))
    assert geweke.failures(scores(joint, steps=10, direct=5000))
