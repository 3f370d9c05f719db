import datetime
import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finetti.errors import InputError
from finetti.variates import Continuous, Nominal, Ordinal, variate_from_dict


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Nominal("ab"), "as a list"),
        (lambda: Nominal(["a"]), "two levels"),
        (lambda: Nominal(["a", "b", "a"]), "'a' is listed twice"),
        (lambda: Nominal(["a", None]), "None"),
        (lambda: Nominal([1.0, math.nan]), "nan"),
        (lambda: Nominal(["a", datetime.date(2020, 1, 1)]), "write it as text"),
        (lambda: Ordinal({"a", "b"}), "no order"),
        (lambda: Continuous(min=1, max=1), "less than max"),
        (lambda: Continuous(min="0"), "must be a number"),
        (lambda: Continuous(max=math.nan), "must be a number"),
        (lambda: Continuous(step=-1), "positive"),
        (lambda: Continuous(min=0, max=1, step=0.3), "whole steps"),
        (lambda: Continuous(min=0, step=1, origin=0.5), "whole steps"),
        (lambda: Continuous(origin=0.5), "needs a step"),
        (lambda: Continuous(min=0, min_included="no"), "True or False"),
    ],
)
def test_bad_declarations_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "variate",
    [
        Nominal(["NA", "1", 2, 2.5, False]),
        Ordinal(np.arange(3)),
        Continuous(),
        Continuous(min=0, max=1, min_included=True),
        Continuous(step=0.1, origin=0.05),
    ],
)
def test_a_variate_survives_json_and_pickle_with_its_types(variate):
    stored = json.dumps(variate.to_dict(), allow_nan=False)
    for copy in (variate_from_dict(json.loads(stored)), pickle.loads(pickle.dumps(variate))):
        assert (copy, repr(copy), hash(copy)) == (variate, repr(variate), hash(variate))


def test_the_kinds_differ_and_are_frozen():
    assert Nominal(["a", "b"]) != Ordinal(["a", "b"])
    with pytest.raises(AttributeError):
        Nominal(["a", "b"]).levels = ()


def test_levels_decode_to_their_own_types():
    assert Ordinal(["lo", "mid", "hi"]).decode([-9, 0.6, np.inf]).tolist() == ["lo", "mid", "hi"]
    assert Nominal([False, True]).decode([1]).dtype == bool
    assert Nominal([1, "a"]).grid(0, 0).tolist() == [1, "a"]


def test_rounded_values_decode_cleanly_and_within_bounds():
    variate = Continuous(min=0, max=50, step=0.1)
    assert variate.decode([0.31, 43.27, -5, np.inf]).tolist() == [0.3, 43.3, 0, 50]


def test_decoding_stays_inside_an_excluded_bound():
    low, high = Continuous(min=0, max=1, max_included=True).decode([-1, 2])
    assert 0 < low < 1e-300
    assert high == 1


def test_the_grid_is_shifted_only_where_data_or_a_bound_lie_off_it():
    assert Continuous(step=1).aligned([1, 2, np.nan]) == Continuous(step=1)
    assert Continuous(step=1).aligned([1.3, 40.3, -0.7]) == Continuous(step=1, origin=0.3)
    assert Continuous(min=0.5, step=1).decode([2.2]).tolist() == [2.5]
    with pytest.raises(InputError, match="not on the declared grid"):
        Continuous(min=0, step=1).aligned([1.5, 2.5])


def test_a_plotting_grid_has_an_included_bound_but_no_excluded_one():
    assert Continuous(min=0, min_included=True).grid(-1, 1)[0] == 0
    assert Continuous(min=0).grid(-1, 1)[0] > 0
    assert Continuous(min=0, step=1).grid(-3, 3.2).tolist() == [0, 1, 2, 3]


@settings(derandomize=True, deadline=None)
@given(
    step=st.sampled_from([0, 0.1, 1, 25, 1 / 3]),
    unit=st.sampled_from([1, 1e-150, 1e150]),
    low=st.floats(-1e4, 1e4),
    width=st.floats(0.01, 1e5),
)
def test_a_plotting_grid_is_short_rising_and_on_the_variate(step, unit, low, width):
    variate = Continuous(min=0, step=step * unit)
    values = variate.grid(low * unit, (low + width) * unit)
    assert 1 <= len(values) <= 203
    assert (np.diff(values) > 0).all()
    assert values.min() >= 0
    assert not variate.off_grid(values).any()
