import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import finetti as ft
from handmade import gaussian_knowledge, one_component, product_knowledge

METADATA = {
    "kind": ft.Nominal(["a", "b", "c"]),
    "grade": ft.Ordinal(["low", "mid", "high"]),
    "size": ft.Continuous(step=0.5),
}
SMALL = {"kind": [0.9, 0.05, 0.05], "grade": [0.45, 0.15, 0.4], "size": (2, 1)}
LARGE = {"kind": [0.0, 0.4, 0.6], "grade": [0.1, 0.1, 0.8], "size": (20.5, 1)}
KNOWLEDGE = product_knowledge(METADATA, [[(0.7, SMALL), (0.3, LARGE)]])


@pytest.fixture
def data():
    columns = {
        "note": [None, "kept", None, None],
        "size": [None, 21.27, ft.at_least(15), None],
        "kind": ["a", None, None, " A"],
        "grade": [None, "low", None, "low"],
    }
    return pd.DataFrame(columns, index=pd.Index(["p", "q", "q", "r"], name="patient"))


def test_gaps_get_the_median_or_the_likeliest_level(data):
    filled = KNOWLEDGE.impute(data)
    assert filled["size"].tolist() == [2, 21.27, ft.at_least(15), 2]
    assert filled["kind"].tolist() == ["a", "c", "c", " A"]
    assert filled["grade"].tolist() == ["mid", "low", "high", "low"]


@pytest.mark.parametrize("n", [None, 2])
def test_all_but_the_gaps_is_kept_and_the_input_is_untouched(data, n):
    before = data.copy()
    frames = KNOWLEDGE.impute(data, n) if n else [KNOWLEDGE.impute(data)]
    pd.testing.assert_frame_equal(data, before)
    assert len(frames) == (n or 1)
    for frame in frames:
        assert frame[list(METADATA)].notna().all(axis=None)
        assert frame["note"].equals(data["note"])
        assert frame.dtypes.equals(data.dtypes)
        assert frame.index.identical(data.index)
        given = data.notna().to_numpy()
        assert (frame.to_numpy()[given] == data.to_numpy()[given]).all()


@pytest.mark.parametrize("rows", [0, 2])
def test_a_table_without_gaps_comes_back_as_it_is(rows):
    data = KNOWLEDGE.sample(rows)
    for frame in [KNOWLEDGE.impute(data), *KNOWLEDGE.impute(data, 2)]:
        pd.testing.assert_frame_equal(frame, data)


def test_the_median_is_that_of_the_predictive_distribution():
    component = (1.0, [0, 0], [0.6, 0.6], [[0.8, 0], [0.8, 0]])
    knowledge = gaussian_knowledge({"s": ft.Continuous(), "t": ft.Continuous()}, [component])
    s = np.linspace(-3, 3, 2500)
    filled = knowledge.impute({"s": s, "t": np.nan})
    assert filled["t"].to_numpy() == pytest.approx(0.64 * s, abs=1e-5)


def test_each_imputation_comes_from_one_draw_and_they_span_the_chains():
    draws = [[(1.0, {"t": (draw, 0.01)})] for draw in range(40)]
    knowledge = product_knowledge({"t": ft.Continuous(step=1)}, draws, n_chains=4)
    frames = knowledge.impute({"t": [np.nan] * 50}, 4, seed=0)
    assert [frame["t"].nunique() for frame in frames] == [1] * 4
    assert [frame["t"][0] // 10 for frame in frames] == [0, 1, 2, 3]


def test_imputations_of_a_row_are_drawn_together_and_a_seed_repeats_them():
    empty = pd.DataFrame(np.nan, index=range(2000), columns=list(METADATA))
    first, second = KNOWLEDGE.impute(empty, 2, seed=0)
    assert stats.binomtest((first["size"] > 10).sum(), 2000, 0.3).pvalue > 1e-4
    assert not ((first["size"] > 10) & (first["kind"] == "a")).any()
    assert not first.equals(second)
    assert first.equals(KNOWLEDGE.impute(empty, 2, seed=0)[0])


ARROW_CATEGORY = pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))


@pytest.mark.parametrize(
    ("name", "seen", "dtype", "guess", "wider"),
    [
        *(("size", 1, dtype, 2.5, None) for dtype in ("f4", "Float32", "double[pyarrow]", "O")),
        ("size", 1, "Int8", 2.5, "Float64"),
        ("size", 1, "int8[pyarrow]", 2.5, "Float64"),
        ("size", 1, "category", 2.5, "category"),
        ("size", "1", "string", 2.5, "object"),
        *(("kind", "b", dtype, "a", None) for dtype in ("string", "string[pyarrow]", "O")),
        ("kind", "b", ARROW_CATEGORY, "a", None),
        ("kind", "b", "category", "a", "category"),
        ("kind", None, "float64", "a", "object"),
    ],
)
def test_a_dtype_widens_only_where_the_value_does_not_fit(name, seen, dtype, guess, wider):
    column = pd.Series([seen, None], dtype=dtype)
    filled = KNOWLEDGE.impute(column.to_frame(name))[name]
    assert filled.tolist() == [seen or guess, guess]
    assert filled.dtype == (wider or column.dtype)


@pytest.mark.parametrize(
    ("levels", "column"),
    [
        ([1, 2], pd.Series([2, 1, None], dtype="Int8")),
        ([1, 2], pd.Series([2, 1, None], dtype="float64")),
        ([1, 2], pd.Series(["2", "1", None], dtype="string")),
        ([False, True], pd.Series([True, False, None], dtype="boolean")),
        (["(0, 1]", "(1, 2]"], pd.cut(pd.Series([2, 1, None]), [0, 1, 2])),
    ],
)
def test_a_level_is_written_as_its_column_writes_it(levels, column):
    knowledge = one_component({"v": ft.Nominal(levels)}, {"v": [0.1, 0.9]})
    filled = knowledge.impute(column.to_frame("v"))["v"]
    assert filled.dtype == column.dtype
    assert filled[2] == column[0]


def test_a_new_category_takes_its_place_in_the_order():
    grade = pd.Categorical(["high", None], ["low", "high"], ordered=True)
    filled = KNOWLEDGE.impute({"grade": grade, "kind": "a"})["grade"]
    assert filled.dtype == pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


def test_other_frames_and_files_give_the_same_values(tmp_path):
    data = pd.DataFrame({"kind": ["a", None], "size": [None, 20.0]})
    data.to_csv(tmp_path / "data.csv", index=False)
    for source in (data, pl.from_pandas(data), tmp_path / "data.csv"):
        assert KNOWLEDGE.impute(source).to_numpy().tolist() == [["a", 2], ["c", 20]]


@pytest.mark.parametrize(
    ("table", "n", "why"),
    [
        ({"kind": [None]}, 0, "n must be a whole number"),
        ({"other": [None]}, None, "no column for any variate"),
        ({"kind": [None], "Size": [20]}, None, "no column 'size'. The nearest is 'Size'"),
        ({"kind": [None, "d"]}, None, "row 1: 'd' is not a declared level"),
        ({"size": [None, np.inf]}, 2, "row 1: inf is outside the domain"),
    ],
)
def test_bad_input_is_refused(table, n, why):
    with pytest.raises(ft.InputError, match=why):
        KNOWLEDGE.impute(table, n)
