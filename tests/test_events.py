import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from finetti.encoding import encode, event_table
from finetti.intervals import at_least, at_most, between
from finetti.metadata import Metadata
from finetti.variates import Continuous

METADATA = Metadata({"n": Continuous(min=0, max=6, step=1), "t": Continuous()})
COUNTS = range(7)

number = st.integers(-1, 7)
# Each cell comes with the counts that it stands for.
cell_and_counts = st.one_of(
    st.just((None, set(COUNTS))),
    number.map(lambda n: (n, {n})),
    st.sets(number).map(lambda members: (members, members)),
    number.map(lambda n: (at_most(n), set(range(n + 1)))),
    number.map(lambda n: (at_least(n), set(range(n, 7)))),
    number.map(lambda n: (pd.Interval(n, n + 2), {n + 1, n + 2})),
)


def events(**columns):
    return encode(event_table(columns), METADATA, role="outcome")


def counts_in(cells, row):
    code = cells.codes[row]
    if code < 0:
        return set(COUNTS)
    span = slice(*cells.first[code : code + 2])
    assert (np.diff(cells.low[span]) > 0).all()
    return {n for n in COUNTS if ((cells.low[span] < n) & (n < cells.high[span])).any()}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(cell_and_counts, cell_and_counts), min_size=1, max_size=6))
def test_intersection_and_take_agree_with_sets(rows):
    both = events(n=[a[0] for a, _ in rows]).intersection(events(n=[b[0] for _, b in rows]))
    expected = [a[1] & b[1] & set(COUNTS) for a, b in rows]
    assert [counts_in(both.columns["n"], row) for row in range(len(rows))] == expected

    taken = both.take(np.array([len(rows) - 1] * 2)).columns["n"]
    assert counts_in(taken, 1) == expected[-1]
    assert len(taken.first) - 1 == taken.codes.max() + 1 <= 1


def test_intervals_that_touch_share_nothing_but_a_point_survives():
    left = events(t=[at_most(2), 2, 2, at_least(5)])
    right = events(t=[at_least(2), between(2, 3), pd.Interval(2, 3), at_least(2)])
    cells = left.intersection(right).columns["t"]
    assert np.diff(cells.first)[cells.codes].tolist() == [0, 1, 0, 1]
    assert sorted(zip(cells.low, cells.high, strict=True)) == [(2, 2), (5, np.inf)]


def test_columns_are_chosen_and_joined():
    both = events(n=1).intersection(events(t=2))
    assert list(both.columns) == ["n", "t"]
    assert list(both.only(["t", "other"]).columns) == list(both.without(["n"]).columns) == ["t"]
