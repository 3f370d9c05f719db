"""A file read in parts gives what it gives when read whole."""

import gzip
import io
import tracemalloc

import pandas as pd
import pytest

import finetti as ft
from finetti.tables import read_parts, read_table, write_csv

VARIATES = {"size": ft.Continuous(), "land": ft.Nominal(["NA", "DE", "two\nlines"])}
ROWS = 2700
FILES = {
    "plain": "size,land\n" + "1.5,DE\n2,DE\n" * (ROWS // 2),
    "title, decimal commas": "Survey\n\n Size ;land\n1,5;de\n" + "1.234;DE\n" * ROWS,
    "line ends inside quotes": "size,land\r\n" + '1,"two\nlines"\r\n' * ROWS,
    "old Mac line ends": "size\tland\r" + "1\tDE\r" * ROWS,
    "a late quoted NA": "size,land\n" + "1,NA\n" * ROWS + '2,"NA"\n',
    "row names": ",size,land\n" + "".join(f"{n},<{n},DE\n" for n in range(ROWS)),
    "no rows": "size,land\n",
}


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_parts_add_up_to_the_whole(tmp_path, text):
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(text.encode()))
    parts = list(read_parts(path, VARIATES, rows=75))
    assert len(parts) > 2 or len(text) < 100
    joined = {name: [c for part in parts for c in cells(part)[name]] for name in VARIATES}
    assert joined == cells(read_table(path, VARIATES))


@pytest.mark.parametrize("line", ["oops,DE", "1,DE,3", '1,"DE'])
def test_a_late_fault_gets_the_same_message(tmp_path, line):
    path = tmp_path / "data.csv"
    path.write_text(FILES["plain"] + line + "\n")
    with pytest.raises(ft.InputError, match=r"270[12]") as whole:
        read_table(path, VARIATES)
    with pytest.raises(ft.InputError) as in_parts:
        list(read_parts(path, VARIATES, rows=75))
    assert str(in_parts.value) == str(whole.value)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_other_columns_are_written_as_they_were_unless_they_are_formulas(tmp_path, name):
    frame = pd.DataFrame({"id": ["007", "12", "-3", "NA", "=1+1", None], "size": range(6)})
    path = tmp_path / name
    (frame.to_csv if name.endswith("csv") else frame.to_parquet)(path, index=False)
    write_csv(pd.concat(read_parts(path, VARIATES, rows=4)), written := io.StringIO())
    assert written.getvalue() == "id,size\n007,0\n12,1\n-3,2\nNA,3\n'=1+1,4\n,5\n"


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        path = tmp_path / f"{rows}.csv"
        path.write_text("size,note\n" + f"1,{'x' * 200}\n" * rows)
        tracemalloc.start()
        try:
            assert sum(map(len, read_parts(path, {"size": ft.Continuous()}, rows=2500))) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(40_000) < 1.2 * peak(10_000)
