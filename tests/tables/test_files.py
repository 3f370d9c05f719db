import gzip
from math import inf

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finetti.errors import InputError
from finetti.intervals import at_least, at_most, between
from finetti.tables import read_table, write_csv
from finetti.variates import Continuous, Nominal

CLEAN = "kind,size,mass,ok\nA b,39.1,3750,TRUE\nNone,,3800,FALSE\n,-0.5,12000,TRUE\n"
EXPECTED = {
    "kind": ["A b", "None", None],
    "size": [39.1, None, -0.5],
    "mass": [3750, 3800, 12000],
    "ok": [True, False, True],
}


@pytest.fixture
def read(tmp_path):
    def read(text, metadata=None):
        (tmp_path / "data.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return lists(read_table(tmp_path / "data.csv", metadata))

    return read


def lists(frame):
    return {name: [None if pd.isna(c) else c for c in cells] for name, cells in frame.items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        "Survey, 2020\n\n" + CLEAN.replace("FALSE\n", "FALSE\n,,,\n\n"),
        "Title;;;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("12000", "12.000"),
        CLEAN.replace("12000", '"12,000"').replace("-0.5", "(0.5)").replace(",,", ",#DIV/0!,"),
        '"","kind","size","mass","ok"\n"1","A b",39.1,3750,TRUE\n"2","None",NA,3800,FALSE\n'
        '"3",NA,-0.5,12000,TRUE\n',
        "kind,size,mass,ok\n1,A b,39.1,3750,TRUE\n2,None,NA,3800,FALSE\n3,NA,-0.5,12000,TRUE\n",
    ],
    ids=range(11),
)
def test_files_as_r_and_spreadsheets_save_them(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("text", ["1_000", "NAN", "\u0663", "1e", "1-2", "tiny"])
def test_what_only_resembles_a_number_is_refused_among_numbers(read, text):
    with pytest.raises(InputError, match=r"line 3: .* is not a number"):
        read(f"a,b\n1.5,x\n{text},y\n", {"a": Continuous()})


def test_gzip(tmp_path):
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert lists(read_table(tmp_path / "data.csv.gz")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2\n", [1.5, 2]),
        (",x\n0,a\n1,b\n", ["a", "b"]),
        ("x\n007\n012\n", ["007", "012"]),
        ("x\n5%\n7.5%\n", [5, 7.5]),
        ("x\n0\n1\n2\n3+\n", ["0", "1", "2", "3+"]),
        ("x\n1\n2\n3\n<0.5\n", [1, 2, 3, pd.Interval(-inf, 0.5, "neither")]),
        ('"x"\n"NA"\nNA\n"EU"\n', ["NA", None, "EU"]),
    ],
)
def test_one_column(read, text, expected):
    assert read(text) == {"x": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("größe\n1\n".encode("latin-1"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("a,b,a\n1,2,3\n", "Duplicate column name 'a'"),
        ("x,1.5\ny,2.5\n", "Line 1 looks like data"),
        ("a,b\n1,2\n1,2\n1,2,3\n", "Line 4 has more cells"),
        ('a,b\n1,"2\n3,4\n', "open quote"),
        ("a b c\n1 2 3\n4 5 6\n", "separated by spaces"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "Line 4.*total"),
        ("a;b\nx;1,234\ny;5,678\n", "'b', line 2: '1,234' could be 1234.0 or 1.234"),
        ("a;b\nx;1.234\ny;5\n", "'1.234' could be"),
        ("a\n$5\n€6\n", "unit"),
        ("a\n" + "\n".join(map(str, range(20))) + "\n2O\n", "line 22: '2O' is not a number"),
    ],
)
def test_an_unclear_file_is_an_error_that_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")


def test_declared_levels_are_read_however_they_are_spelt(read):
    metadata = {"region": Nominal(["NA", "EU"]), "code": Nominal(["01", "2"]), 0: Nominal([1, 2])}
    text = 'Region,code,0,junk\nNA,01,1.0,"1,234"\n eu ,2,NA,\n,,2,\nAsia,2,2,\n'
    found = read(text, metadata)
    assert found["region"] == ["NA", "EU", None, "Asia"]
    assert found["code"] == ["01", "2", None, "2"]
    assert found[0] == [1, None, 2, 2]


def test_censored_cells_survive_a_file(tmp_path):
    cells = [1.5, at_most(2), at_least(-3), between(2, 5), pd.Interval(1.0, 2.0, "left")]
    write_csv(pd.DataFrame({"t": cells}), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv", {"t": Continuous()}).t.tolist() == cells


def test_text_stays_text_for_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", "<script>", "$x$", "_a", "NA", "007", "'=e"]
    frame = pd.DataFrame({"=name": texts, "n": range(-5, 6)})
    write_csv(frame, tmp_path / "out.csv")
    raw = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert not any(cell[0] in "=+-@\t" for cell in [*raw.columns, *raw.iloc[:, 0]])
    assert lists(read_table(tmp_path / "out.csv")) == lists(frame)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("aN1.,;'\" =A\t\n|é", min_size=1).filter(str.strip), min_size=1))
def test_any_text_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    frame = pd.DataFrame({"text": texts, "number": 1.234})
    write_csv(frame, path)
    assert lists(read_table(path)) == lists(frame)
