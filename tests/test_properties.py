"""What holds for any metadata, table and question."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import finetti as ft

pytestmark = [
    pytest.mark.parametrize("model", ["factor", "product"]),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

INTEGRATION_ERROR = {"factor": 2e-3, "product": 1e-9}
seeded = settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])


@st.composite
def variates(draw):
    """A variate, and some of its values in rising order."""
    kind = draw(st.sampled_from([ft.Continuous, ft.Nominal, ft.Ordinal, ft.Continuous]))
    if kind is not ft.Continuous:
        levels = [f"l{j}" for j in range(draw(st.sampled_from([2, 3, 5, 14])))]
        return kind(levels), levels
    unit = draw(st.sampled_from([1, 2.0**-30, 2.0**40]))
    variate = ft.Continuous(
        min=draw(st.sampled_from([None, 0])),
        max=draw(st.sampled_from([None, 1000 * unit])),
        step=draw(st.sampled_from([0, unit])),
        min_included=draw(st.booleans()),
        max_included=draw(st.booleans()),
    )
    first = int(variate.min == 0 and not (variate.step or variate.min_included))
    last = 1000 - int(variate.max < np.inf and not (variate.step or variate.max_included))
    return variate, [float(k * unit) for k in (first, 2, 3, 10, 500, last)]


def cells(variate, values):
    value = st.sampled_from(values)
    options = [value, value, st.none()]
    if variate.ordered:
        options += [value.map(ft.at_most), value.map(ft.at_least)]
    if variate.discrete:
        options.append(st.sets(value, min_size=1, max_size=3))
    return st.one_of(options)


@st.composite
def studies(draw):
    """Metadata, each variate's values, a table, and a condition on all but the first variate."""
    found = dict(zip("abcd", draw(st.lists(variates(), min_size=1, max_size=4)), strict=False))
    rows = draw(st.sampled_from([12, 5, 2, 1, 0]))
    columns = {
        name: draw(st.lists(cells(*each), min_size=rows + 1, max_size=rows + 1))
        for name, each in found.items()
    }
    table = pd.DataFrame(columns, dtype=object)
    metadata = {name: variate for name, (variate, _) in found.items()}
    condition = table.iloc[:1, 1:] if len(found) > 1 else None
    return metadata, found["a"][1], table.iloc[1:], condition


def learn(model, *given):
    return ft.learn(*given, model=model, n_samples=6, n_chains=2, max_sweeps=40, threads=1, seed=1)


@seeded
@given(studies())
def test_probabilities_sum_to_one_cdfs_rise_and_saving_changes_nothing(
    model, tmp_path_factory, study
):
    metadata, values, table, x = study
    knowledge, error = learn(model, table, metadata), INTEGRATION_ERROR[model]
    parts = values
    if isinstance(metadata["a"], ft.Continuous):
        parts = pd.IntervalIndex.from_breaks([-np.inf, *values, np.inf]).tolist()
    shares = knowledge.pr({"a": parts}, x, threads=1).samples
    assert ((shares >= 0) & (shares <= 1)).all()
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=error)
    if metadata["a"].ordered:
        cdf = knowledge.pr({"a": values}, x, tails={"a": "<="}, threads=1).samples
        np.testing.assert_allclose(cdf, shares.cumsum(axis=0)[: len(values)], atol=error)
        assert (np.diff(cdf, axis=0) >= -error).all()
    knowledge.save(path := tmp_path_factory.getbasetemp() / "property.npz")
    np.testing.assert_array_equal(ft.load(path).pr({"a": parts}, x, threads=1).samples, shares)


@seeded
@given(variates(), st.data(), st.sampled_from([2.0**-200, 8.0, 2.0**200]))
def test_a_change_of_units_changes_nothing(model, other, data, factor):
    variate, values = data.draw(variates().filter(lambda v: isinstance(v[0], ft.Continuous)))
    numbers = [*values[1:3], *data.draw(st.lists(st.sampled_from(values), min_size=6, max_size=6))]
    others = data.draw(st.lists(cells(*other), min_size=8, max_size=8))

    def answer(unit):
        scaled = replace(
            variate, min=variate.min * unit, max=variate.max * unit, step=variate.step * unit
        )
        table = {"a": np.array(numbers) * unit, "b": others}
        knowledge = learn(model, table, {"a": scaled, "b": other[0]})
        y = {"a": np.array(values) * unit}
        return knowledge.pr(y, {"b": others[:1]}, tails={"a": "<="}, threads=1)

    plain, scaled = answer(1), answer(factor)
    # A logarithm's last digit may send the chains another way.
    allowed = 1e-6 + 4 * np.hypot(plain.values_accuracy, scaled.values_accuracy)
    assert (abs(plain.values - scaled.values) <= allowed).all()


NUMBERS = st.floats() | st.integers(-3, 3) | st.sampled_from([1e308, -1e308, 5e-324, 10**400])
ANYTHING = st.one_of(
    NUMBERS,
    st.sampled_from(
        [None, pd.NA, True, "", "l0", "l1", "1", b"x", 1j, (1, 2), [], set(), {1, "l0"}]
    ),
    st.sampled_from([ft.at_most(0), ft.at_least("l1"), pd.Interval(0, 1), pd.Timestamp(0)]),
)


@settings(seeded, max_examples=60)
@given(st.lists(NUMBERS, min_size=3, max_size=6) | st.lists(ANYTHING, max_size=5), st.data())
def test_the_only_exception_is_input_error(model, column, data):
    metadata = data.draw(st.none() | variates().map(lambda found: {"a": found[0]}))
    with suppress(ft.InputError):
        knowledge = learn(model, {"a": column}, metadata)
        for cell in [*column, data.draw(ANYTHING)]:
            with suppress(ft.InputError):
                assert not np.isnan(knowledge.pr({"a": [cell]}, threads=1).values).any()
        assert not np.isnan(knowledge.pr("a", threads=1).values).any()
