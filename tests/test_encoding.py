from itertools import pairwise
from math import inf

import numpy as np
import pandas as pd
import pytest

from finetti.encoding import align, encode, event_table
from finetti.errors import InputError
from finetti.intervals import at_least, at_most, between
from finetti.metadata import Metadata
from finetti.variates import Continuous, Nominal, Ordinal

METADATA = Metadata(
    {
        "colour": Nominal(["red", "green", "blue", "NA"]),
        "grade": Ordinal(["low", "mid", "high"]),
        "year": Ordinal([2007, 2008, 2009]),
        "count": Continuous(min=0, max=10, step=1),
        "length": Continuous(step=0.1),
        "share": Continuous(min=0, max=1, min_included=True),
        0: Continuous(),
    }
)


def pieces(cells, row=0):
    code = cells.codes[row]
    if code < 0:
        return None
    return [(cells.low[i], cells.high[i]) for i in range(*cells.first[code : code + 2])]


def column(name, cells, role="outcome", **options):
    metadata = Metadata({name: METADATA[name]})
    return encode(event_table({name: cells}), metadata, role=role, **options).columns[name]


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("colour", "red", [(-inf, 0.5)]),
        ("colour", "NA", [(2.5, inf)]),
        ("colour", {"blue", "red"}, [(-inf, 0.5), (1.5, 2.5)]),
        ("colour", {"blue", "green"}, [(0.5, 2.5)]),
        ("colour", set(), []),
        ("grade", at_least("mid"), [(0.5, inf)]),
        ("grade", between("low", "mid"), [(-inf, 1.5)]),
        ("year", 2008.0, [(0.5, 1.5)]),
        ("year", "2008", [(0.5, 1.5)]),
        ("year", 2010, []),
        ("year", at_most(2008.7), [(-inf, 1.5)]),
        ("year", at_most(2020), [(-inf, inf)]),
        ("year", at_most(2000), []),
        ("year", pd.Interval(2007, 2009, "neither"), [(0.5, 1.5)]),
        ("count", 0, [(-inf, 0.5)]),
        ("count", 10, [(9.5, inf)]),
        ("count", -0.3, []),
        ("count", 11, []),
        ("count", inf, []),
        ("count", at_most(-0.3), []),
        ("count", at_most(2.5), [(-inf, 2.5)]),
        ("count", at_least(2.5), [(2.5, inf)]),
        ("count", at_most(inf), [(-inf, inf)]),
        ("count", pd.Interval(2, 5), [(2.5, 5.5)]),
        ("count", pd.Interval(2, 3, "neither"), []),
        ("count", {1, 3, 99}, [(0.5, 1.5), (2.5, 3.5)]),
        ("length", 43.27, [(43.25, 43.35)]),
        ("length", at_most(43.27), [(-inf, 43.35)]),
        ("length", pd.Interval(0.1 + 0.2, 0.5, "left"), [(0.25, 0.45)]),
        ("share", 0, [(-inf, 0)]),
        ("share", 0.0001, [(0.0001, 0.0001)]),
        ("share", 1, []),
        ("share", -1e-9, []),
        ("share", at_least(0), [(-inf, inf)]),
        ("share", pd.Interval(0, 1), [(0, inf)]),
        ("share", at_least(1), []),
        (0, -inf, []),
        (0, at_least(5), [(5, inf)]),
    ],
)
def test_a_cell_becomes_pieces_of_the_axis(name, cell, expected):
    for cells in ([cell], [cell, None, cell]):
        np.testing.assert_allclose(pieces(column(name, cells)), expected, rtol=1e-14)


def test_an_unrounded_interval_keeps_its_open_end():
    cells = column(0, [pd.Interval(1, 2, "right")])
    assert (cells.low_closed[0], cells.high_closed[0]) == (False, True)


def test_neighbouring_bins_share_no_cell():
    cells = column("count", pd.IntervalIndex.from_breaks([-1, 2.7, 5.2, 10]))
    edges = [-inf, 2.5, 5.5, inf]
    assert [pieces(cells, row)[0] for row in range(3)] == list(pairwise(edges))


def test_gaps_are_anything_and_the_text_na_is_a_level():
    cells = column("colour", [pd.NA, None, np.nan, pd.NaT, "", "NA"], role="data")
    assert cells.codes.tolist() == [-1, -1, -1, -1, -1, 0]


def test_each_distinct_cell_is_held_once():
    assert column("length", [0.3, 0.1 + 0.2, 0.31, 1]).codes.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "dtype", ["float32", "Float32", "Float64", "float32[pyarrow]", "category", "object", "float16"]
)
def test_any_dtype_is_on_the_grid(dtype):
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    cells = column("length", pd.Series([0.1, None, 43.3], dtype=dtype), role="data")
    assert pieces(cells, 1) is None
    np.testing.assert_allclose(pieces(cells, 0) + pieces(cells, 2), [(0.05, 0.15), (43.25, 43.35)])


def test_single_precision_meets_an_included_bound():
    metadata = Metadata({"a": Continuous(max=0.1, max_included=True)})
    events = encode(event_table({"a": np.float32([0.1])}), metadata, role="data")
    assert pieces(events.columns["a"]) == [(0.1, inf)]


@pytest.mark.parametrize(("unit", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_a_change_of_units_moves_the_pieces_likewise(unit, shift):
    values = np.array([0, 0.3, 43.2])
    metadata = Metadata({"a": Continuous(min=shift, step=0.1 * unit)})
    frame = event_table({"a": values * unit + shift})
    cells = encode(frame, align(metadata, frame), role="data").columns["a"]
    np.testing.assert_allclose((cells.high - shift) / unit, values + 0.05, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "cell", "message"),
    [
        ("length", inf, "inf is infinite"),
        ("length", 0.25, "0.25 is not on the declared grid"),
        ("length", "long", "'long' is not a number"),
        ("length", pd.Timestamp(0), "is not a number"),
        ("count", 11, "11.* is outside the domain"),
        ("count", {1, 11}, "is outside the domain"),
        ("count", between(5, 2), "5 to 2 runs backwards"),
        ("share", {0.5}, "is a set"),
        ("colour", "gren", "'gren' is not a declared level. The nearest is 'green'"),
        ("colour", at_most("red"), "no order"),
        ("colour", ["red", "blue"], "as a set"),
        ("year", 2007.5, "not a declared level"),
    ],
)
def test_bad_data_are_named_by_column_row_and_value(name, cell, message):
    frame = pd.DataFrame({name: [None, cell]}, index=["first", "second"])
    with pytest.raises(InputError, match=f"Column '{name}', row 'second': .*{message}"):
        encode(frame, Metadata({name: METADATA[name]}), role="data")


def test_data_forgive_case_and_spaces_but_questions_do_not():
    assert pieces(column("colour", [" Red"], role="data")) == [(-inf, 0.5)]
    with pytest.raises(InputError, match="nearest is 'red'"):
        column("colour", ["Red"])


@pytest.mark.parametrize("cell", [-1, inf, at_least(11), set()])
def test_an_impossible_condition_is_an_error(cell):
    with pytest.raises(InputError, match="'count', row 0"):
        column("count", [cell], role="condition")


def test_a_maximum_typed_as_the_step_is_caught():
    for variate in (Continuous(step=236), Continuous(min=0, step=236)):
        with pytest.raises(InputError, match=r"'age', row \d.*not on the declared grid"):
            align(Metadata({"age": variate}), event_table({"age": range(12, 81)}))


def test_alignment_blames_the_one_value_off_a_shifted_grid():
    metadata = Metadata({"a": Continuous(step=1)})
    cells = [0.5, at_least(3), 1.5, 2.5]
    assert align(metadata, event_table({"a": cells}))["a"].origin == 0.5
    with pytest.raises(InputError, match=r"row 4: 7\.2"):
        align(metadata, event_table({"a": [*cells, 7.2]}))


def test_names_are_checked():
    with pytest.raises(InputError, match=r"no variate 'color'. The nearest is 'colour'"):
        encode(event_table({"color": "red"}), METADATA, role="outcome")
    with pytest.raises(InputError, match=r"no column 'colour'. The nearest is 'color'"):
        encode(event_table({"color": "red"}), METADATA, role="data")
    with pytest.raises(InputError, match="Duplicate column name 'year'"):
        encode(pd.DataFrame([[1, 2]], columns=["year", "year"]), METADATA, role="data")
    events = encode(event_table({"0": 1, "junk": [[]]}), Metadata({0: Continuous()}), role="data")
    assert list(events.columns) == [0]


@pytest.mark.parametrize(
    ("tails", "expected"),
    [
        (["<=", "lower", "left", -1], (-inf, 3.5)),
        ([">=", "upper", "right", 1], (2.5, inf)),
        (["==", 0, None], (2.5, 3.5)),
    ],
)
def test_tails_include_the_value(tails, expected):
    for tail in tails:
        assert pieces(column("count", [3], tails={"count": tail})) == [expected]


@pytest.mark.parametrize("tails", [{"count": "<"}, {"cont": "<="}, {"colour": -1}, "<="])
def test_bad_tails_are_refused(tails):
    with pytest.raises(InputError):
        encode(event_table({"count": 3}), METADATA, role="outcome", tails=tails)


@pytest.mark.parametrize("role", ["data", "outcome", "condition"])
def test_no_rows(role):
    events = encode(pd.DataFrame(columns=list(METADATA)), METADATA, role=role)
    assert events.n_rows == 0
    assert all(cells.first.tolist() == [0] for cells in events.columns.values())


def test_intervals_print_and_compare_as_values():
    assert [str(at_most(43)), str(at_least(5)), str(between(2, 5))] == ["≤ 43", "≥ 5", "2 to 5"]
    assert len({at_most(2), at_most(np.float32(2)), at_least(2)}) == 2
    for bad in (None, np.nan, [1, 2]):
        with pytest.raises(InputError):
            at_most(bad)
