import numpy as np
import pandas as pd
import pytest

from finetti.errors import InputError
from finetti.intervals import at_most
from finetti.tables import event_table, read_table


def rows(table):
    return event_table(table).to_dict("records")


def test_single_cells_are_repeated_beside_lists():
    table = {"a": [1, "x"], "b": {"u", "v"}, "c": at_most(2), 0: np.float64(0.5)}
    rest = {"b": {"u", "v"}, "c": at_most(2), 0: 0.5}
    assert rows(table) == [{"a": 1} | rest, {"a": "x"} | rest]


def test_columns_pair_up_by_position_whatever_their_index():
    table = {"a": pd.Series([1, 2], index=[9, 3]), "b": range(2)}
    assert rows(table) == [{"a": 1, "b": 0}, {"a": 2, "b": 1}]


def test_one_row_in_many_forms():
    records = np.array([(1, "x")], dtype=[("a", int), ("b", "U1")])
    row = {"a": 1, "b": "x"}
    for table in (row, [row], pd.Series(row), records, records[0]):
        assert rows(table) == [row]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "different lengths"),
        ({"a": np.zeros((2, 2))}, "one dimension"),
        (np.zeros((2, 2)), "named columns"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "a"]), r"'a', in columns \[1, 3\]"),
    ],
)
def test_other_things_are_not_tables(table, message):
    with pytest.raises(InputError, match=message):
        event_table(table)


def test_polars_arrow_and_parquet(tmp_path):
    polars, pyarrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    columns = {"a": [1.5, None], "b": ["x", "NA"]}
    frame = polars.DataFrame(columns)
    frame.write_parquet(tmp_path / "table.parquet")
    for source in (frame, frame.lazy(), pyarrow.table(columns), tmp_path / "table.parquet"):
        pd.testing.assert_frame_equal(read_table(source), pd.DataFrame(columns))
