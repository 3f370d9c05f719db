"""Any column gets knots that the core accepts, and only true heaps are flagged."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import finetti as ft
from finetti.learning.sample import prepare_sample
from finetti.models.margins import with_margin

UNROUNDED = [
    ft.Continuous(),
    ft.Continuous(min=0),
    ft.Continuous(max=1),
    ft.Continuous(min=0, max=1),
    ft.Continuous(min=0, min_included=True),
    ft.Continuous(min=0, max=1, max_included=True),
    ft.Continuous(min=0, max=1, min_included=True, max_included=True),
]
ROUNDED = [
    ft.Continuous(step=1),
    ft.Continuous(min=0, step=0.1),
    ft.Continuous(min=0, max=1, step=1),
    ft.Continuous(min=0, max=1, step=0.5),
    ft.Continuous(min=-1, max=1, step=1e-6),
]
AWKWARD = [0.0, 5e-324, 1e-300, 1e-12, 0.3, 0.1 + 0.2, 0.5, 1 - 1e-16, 1.0, 1 + 3e-16, 1e9, 1e30]


def margin(variate, values, **options):
    sample = prepare_sample(pd.DataFrame({"v": values}), {"v": variate}, None)
    return with_margin(sample.seen["v"], **options)


@st.composite
def columns(draw):
    """Awkward values, each perhaps repeated, on their own or among ordinary ones."""
    variate = draw(st.sampled_from(UNROUNDED + ROUNDED))
    numbers = st.sampled_from(AWKWARD + [-x for x in AWKWARD]) | st.floats(-3, 3)
    runs = draw(st.lists(st.tuples(numbers, st.sampled_from([1, 2, 5, 60])), max_size=5))
    ordinary = np.random.default_rng(0).normal(0.5, 0.2, draw(st.sampled_from([0, 0, 3, 300])))
    values = np.concatenate([ordinary, *([value] * count for value, count in runs)])
    far = 1e12 * variate.step or np.inf  # beyond this a float no longer resolves the steps
    return variate, variate.decode(values.clip(-far, far))


def assert_valid(line):
    knots, scores = np.array(line.knots), np.array(line.scores)
    assert len(knots) == len(scores) == len(line.heap_segments) + 1 >= 2
    assert np.isfinite([knots, scores]).all()
    assert (np.diff(knots) > 0).all()
    assert (np.diff(scores.astype(np.float32)) > 0).all()  # the sampler works in single precision
    assert abs(scores).max() < 6


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(columns())
@example((ft.Continuous(), np.full(50, 7.0)))
@example((ft.Continuous(), np.repeat([0.0, 1.0], 50)))
@example((ft.Continuous(), np.repeat([0.3, 0.1 + 0.2], 50)))
@example((ft.Continuous(), np.append(np.arange(50.0), [-1e30, 1e30])))
@example((ft.Continuous(min=0, max=1), np.array([5e-324, 0.5, 1 - 1e-16])))
def test_any_column_gets_valid_knots(column):
    variate, values = column
    line = margin(variate, values)
    assert_valid(line)
    if not variate.step:
        assert sum(line.heap_segments) >= len(line.heaps)
        assert np.isfinite(line.from_axis(values)).all()


@pytest.mark.parametrize("levels", [3, 5, 12])
@pytest.mark.parametrize("values", [[], [0] * 9, [1], [0, 2] * 20])
def test_each_inner_one_of_few_ranks_has_a_free_width(levels, values):
    line = margin(ft.Ordinal(range(levels)), values, ranks=True)
    assert_valid(line)
    np.testing.assert_allclose(line.knots, line.from_axis(np.arange(levels - 1) + 0.5))
    assert all(line.heap_segments)


@pytest.mark.parametrize("variate", [ft.Continuous(), ft.Continuous(step=0.1)])
def test_only_values_that_stand_out_are_heaps(variate):
    smooth = variate.decode(np.random.default_rng(0).normal(size=1000))
    assert not any(margin(variate, smooth).heap_segments)
    line = margin(variate, np.append(smooth, np.repeat([-1.0, 0.5], 100)))
    knots = np.array(line.knots)
    middles = (knots[:-1] + knots[1:])[list(line.heap_segments)] / 2
    np.testing.assert_allclose(variate.decode(line.to_axis(middles)), [-1, 0.5])
