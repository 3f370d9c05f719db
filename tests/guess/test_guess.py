import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finetti.datasets import penguins
from finetti.encoding import align, encode, event_table
from finetti.guess import guess_metadata
from finetti.intervals import at_least, at_most, between
from finetti.variates import Continuous, Nominal, Ordinal

rng = np.random.default_rng(1)
NORMAL = rng.normal(size=300)
TENTHS = np.round(NORMAL * 5, 1)
COUNTS = rng.poisson(3, 300)


def guessed(cells, name="v"):
    """The guess for one column, after checking that the column fits it."""
    frame = event_table({name: cells})
    metadata = guess_metadata(frame)
    encode(frame, align(metadata, frame), role="data")
    assert (metadata.reasons | metadata.left_out)[name] in str(metadata)
    return metadata.get(name) or metadata.left_out[name]


def test_the_penguins():
    assert guess_metadata(penguins()) == {
        "species": Nominal(["Adelie", "Chinstrap", "Gentoo"]),
        "island": Nominal(["Biscoe", "Dream", "Torgersen"]),
        "bill_len": Continuous(min=0, step=0.1),
        "bill_dep": Continuous(step=0.1),
        "flipper_len": Continuous(min=0, step=1),
        "body_mass": Continuous(min=0, step=25),
        "sex": Nominal(["female", "male"]),
        "year": Continuous(min=0, step=1),
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (NORMAL, Continuous()),
        (NORMAL.astype("float32"), Continuous()),
        (NORMAL * 1e150, Continuous()),
        (NORMAL * 1e-150, Continuous()),
        (np.append(NORMAL, [NORMAL[0]] * 100), Continuous()),
        (TENTHS, Continuous(step=0.1)),
        (TENTHS * 3 / 3 + 0.1 + 0.2, Continuous(step=0.1)),
        ((TENTHS + 1000) - 1000, Continuous(step=0.1)),
        (TENTHS.astype("float32"), Continuous(step=0.1)),
        (TENTHS.astype("float32").astype("float64"), Continuous(step=0.1)),
        (TENTHS * 1e-150, Continuous(step=1e-151)),
        (TENTHS * 1e150, Continuous(step=1e149)),
        (TENTHS + 1e9, Continuous(step=0.1)),
        (TENTHS.astype(str), Continuous(step=0.1)),
        ([Decimal(str(x)) for x in TENTHS], Continuous(step=0.1)),
        (np.round(NORMAL * 9) / 3, Continuous(step=1 / 3)),
        (COUNTS, Continuous(min=0, step=1)),
        (pd.array([*COUNTS, None], dtype="Int64"), Continuous(min=0, step=1)),
        ([100, 300] * 20, Continuous(min=0, step=1)),
        ([2007, 2008, 2009] * 20, Continuous(min=0, step=1)),
        ([0] * 90 + list(np.exp(NORMAL[:10])), Continuous(min=0, min_included=True)),
        ([0] * 500 + list(rng.integers(1, 900, 500)), Continuous(min=0, step=1)),
        (np.exp(NORMAL / 2), Continuous(min=0)),
        ([150.5, 150.5, *np.round(175 + NORMAL * 5, 1)], Continuous(step=0.1)),
        (rng.random(300), Continuous(min=0, max=1, min_included=True, max_included=True)),
        ([0, 1] * 5, Nominal([0, 1])),
        ([True, False], Nominal([False, True])),
        (pd.array([True, False, None]), Nominal([False, True])),
        (["red", "yellow", "blue"], Nominal(["blue", "red", "yellow"])),
        (["site 10", "site 2", "site 1"], Nominal(["site 1", "site 2", "site 10"])),
        (["NA", "EU", None, pd.NA, np.nan, pd.NaT, ""], Nominal(["EU", "NA"])),
        (["Male", "Male", "male ", "MALE", "Female"], Nominal(["Female", "Male"])),
        (["AA", "Aa", "aa"], Nominal(["AA", "Aa", "aa"])),
        (pd.Categorical(["b"], ["b", "a", "c"]), Nominal(["b", "a", "c"])),
        (pd.Categorical([3, 1], [3, 2, 1], ordered=True), Ordinal([3, 2, 1])),
        (pd.cut([1, 7], [0, 5, 10]), Ordinal(["(0, 5]", "(5, 10]"])),
    ],
    ids=lambda value: str(value)[:30],
)
def test_kinds_steps_and_bounds(cells, expected):
    assert guessed(cells) == expected


@pytest.mark.parametrize(
    "levels",
    [
        "low|mid|high",
        "None|Mild|Moderate|Severe",
        "Fair|Good|Very Good|Premium|Ideal",
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "very_unlikely|somewhat_unlikely|somewhat_likely|very_likely",
        "never|rarely|sometimes|often|always",
        "<18|18-25|26-100|100+",
        "Under $5,000|$5,000 to $19,999|$20,000 or more",
        "4 or less hours|5 hours|6 hours|10 or more hours",
        "0|1|2|3+",
        "Stage I|Stage IIa|Stage IIb|Stage IV|Stage IX",
        "1st|2nd|3rd|10th",
        "5 mg|10 mg|100 mg",
    ],
)
def test_ordered_texts_are_ordinal(levels):
    assert guessed(sorted(levels.split("|")) * 3) == Ordinal(levels.split("|"))


@pytest.mark.parametrize(
    "levels",
    ["low|high|unknown", "B1|B2|B3", "site 1|site 2|site 3", "1-2 years|6 months|3+ years"],
)
def test_other_texts_are_nominal(levels):
    assert isinstance(guessed(levels.split("|") * 3), Nominal)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("v", [7] * 20, "only one value"),
        ("v", [1.5] + [None] * 19, "only one value"),
        ("v", [None] * 20, "empty"),
        ("v", range(1, 101), "identifier"),
        ("v", [f"P{n:03}" for n in range(50)], "identifier"),
        ("patientID", rng.integers(10**6, size=50).repeat(3), "identifier"),
        ("v", [f"This is what patient {n} said to us on the day" for n in range(9)] * 3, "text"),
        ("v", pd.date_range("2020", periods=5), "dates"),
        ("v", pd.date_range("2020", periods=5, tz="UTC"), "dates"),
        ("v", pd.to_timedelta([1, 2], "D"), "dates"),
        ("v", [datetime.date(2020, 1, n) for n in (1, 2)], "dates"),
        ("v", ["2020-01-01", "2020-01-02"] * 9, "dates"),
        ("v", [*TENTHS, "n.d."], "'n.d.'"),
        ("v", [[1], [2]], "list"),
        ("v", [1j, 2j], "complex"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_columns_left_out_say_why(name, cells, reason):
    assert reason in guessed(cells, name)


def test_names_keep_future_values_possible():
    assert guessed(COUNTS + 1, "temperature") == Continuous(step=1)
    assert guessed([0, 1] * 20, "n_deaths") == Continuous(min=0, step=1)
    assert guessed(range(1950, 2000), "v") == Continuous(min=0, step=1)
    assert guessed([*range(80, 100), *[100] * 9], "age").max == np.inf
    assert guessed([*range(100), *[100] * 30], "adherence").max == 100
    assert guessed([1, 2, 3] * 9, "site") == Nominal([1, 2, 3])


@pytest.mark.parametrize("name", ["y", "index", "a b", "größe", 0])
def test_plain_names_change_nothing(name):
    assert guessed(COUNTS, name) == guessed(COUNTS)
    assert guessed(NORMAL, name) == guessed(NORMAL)


def test_censored_columns():
    assert guessed([*COUNTS, at_least(8), between(1, 3), {1, 4}]) == Continuous(min=0, step=1)
    assert guessed([*NORMAL, at_most(-1), pd.Interval(0, 1)]) == Continuous()
    assert guessed(["a", {"b", "c"}]) == Nominal(["a", "b", "c"])
    assert guessed(["low", "high", at_least("mid")]) == Ordinal(["low", "mid", "high"])
    assert "order" in guessed(["a", "b", at_least("c")])


def test_arrow_and_polars_types():
    polars, pyarrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    frame = polars.DataFrame(
        {"e": ["z", "a", None], "f": [0.1, 0.3, None], "b": [True, None, False], "s": list("xyx")},
        schema_overrides={"e": polars.Enum(["z", "m", "a"]), "f": polars.Float32},
    )
    expected = {
        "e": Ordinal(["z", "m", "a"]),
        "f": Continuous(step=0.1),
        "b": Nominal([False, True]),
        "s": Nominal(["x", "y"]),
    }
    arrow = pyarrow.table(frame.to_pandas())
    for table in (frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype)):
        assert guess_metadata(table) == expected
        assert encode(event_table(table), guess_metadata(table), role="data").n_rows == 3


number = (
    st.integers(-2, 12)
    | st.floats(allow_infinity=False)
    | st.integers(0, 99).map(lambda n: n * 0.1)
)
coarse = st.integers(0, 5).flatmap(
    lambda n: st.sampled_from([at_most(n), at_least(n), pd.Interval(n - 1, n, "neither")])
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(number | coarse) | st.lists(st.text("aA1 -<.") | st.booleans() | st.none()))
def test_any_column_fits_its_own_guess(cells):
    assert guessed(cells)
