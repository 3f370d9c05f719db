"""Delimited text files: finding the table in one, and writing one."""

import csv
import gzip
import io
import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice, tee
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti import spelling
from finetti.errors import InputError
from finetti.tables.frames import check_names
from finetti.tables.text import escape, escape_heading, strip, unescape

FilePath = str | os.PathLike[str]

_DELIMITERS = "\t;|,"  # a comma is last, because the others' files have commas inside numbers
_SAMPLE_LINES = 200
_HEAD_ROWS = 2500  # more than any rule of the reader looks at, even with every other row empty
_NOT_TEXT = "The file is not UTF-8 text. Save it as 'CSV UTF-8'."
_LINE = re.compile(r".*\n|.+")
_QUOTED = re.compile(r'"[^"]*"')
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.I)


@dataclass(frozen=True)
class TextTable:
    """A file's cells as stripped text, with each row labelled by its line."""

    cells: pd.DataFrame
    delimiter: str


def write_csv(frame: pd.DataFrame, path: FilePath | TextIO, *, header: bool = True) -> None:
    """Write a frame's columns, without its index, so that `read_table` gives them back.

    Text that a spreadsheet would run as a formula, or that would be read as a number or a gap,
    gets an apostrophe in front.
    """
    table = frame.set_axis(range(frame.shape[1]), axis=1)
    escaped = cache(escape)
    for place, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            cells = [escaped(cell) if isinstance(cell, str) else cell for cell in column.tolist()]
            table[place] = pd.Series(cells, index=table.index, dtype=object)
    headings = [escape_heading(str(name)) for name in frame.columns]
    # Quotes keep a semicolon or a tab inside a text from being taken for the delimiter.
    texts = (*headings, *(cell for cell in table.head(_SAMPLE_LINES).to_numpy().flat))
    risky = any(isinstance(text, str) and re.search(r"[\t;|]", text) for text in texts)
    quoting = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
    end = "\r\n" if isinstance(path, str | os.PathLike) else "\n"  # a stream has its own custom
    table.to_csv(path, index=False, header=header and headings, quoting=quoting, lineterminator=end)  # type: ignore[call-overload]


def read_text_table(path: FilePath) -> TextTable:
    """Find the delimiter and the header, and drop titles, empty rows and unnamed row names."""
    with _opened(Path(path)) as file:
        return _text_table(file.read())


def read_text_parts(path: FilePath, rows: int) -> Iterator[tuple[TextTable, int]]:
    """The file's head, and then the head again with each further run of rows below it.

    So every part has the same delimiter, names and decimal mark. Each comes with the count of its
    rows that were given before.
    """
    with _opened(Path(path)) as file:
        sampled, lines = tee(file)
        sample = _checked("".join(islice(sampled, _SAMPLE_LINES)))
        del sampled  # or it would hold on to every line
        scanned, lines = tee(lines)
        # A quoted cell may run over several lines, and only a parser knows where its row ends.
        delimiter = _find_delimiter(list(io.StringIO(sample)))
        parser = csv.reader(scanned, delimiter=delimiter, skipinitialspace=True)

        def text_of(count: int) -> str:
            start = parser.line_num
            try:
                deque(islice(parser, count), maxlen=0)
            except csv.Error as error:
                raise InputError(
                    f"Line {parser.line_num}: {error}. Look for an open quote above it."
                ) from None
            return "".join(islice(lines, parser.line_num - start))

        head, skipped = text_of(_HEAD_ROWS), 0
        first = _text_table(head)
        yield first, 0
        while text := text_of(rows):
            yield _text_table(head + text, skipped), len(first.cells)
            skipped += rows


def _text_table(text: str, skipped: int = 0) -> TextTable:
    """The table in a text, from which so many rows below the head were left out."""

    def in_file(line: Any) -> Any:
        return line + skipped * (line > _HEAD_ROWS)

    text = _checked(text)
    lines = [line[0] for line in islice(_LINE.finditer(text), _SAMPLE_LINES)]
    try:
        delimiter = _find_delimiter(lines)
        rows = [
            list(map(strip, row))
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
        start = _find_header(rows)
        body = pd.read_csv(
            io.BytesIO(_mark_quoted_na(text, lines, delimiter).encode()),  # a quarter of StringIO
            sep=delimiter,
            header=None,
            names=range(max(map(len, rows))),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        reason = re.sub(r"(line|row) (\d+)", lambda m: f"{m[1]} {in_file(int(m[2]))}", str(error))
        raise InputError(
            f"{reason.strip()}. Look for an open quote, or a {delimiter!r} outside quotes."
            if isinstance(error, pd.errors.ParserError)
            else f"The file is not a table of text: {error}."
        ) from None
    body.index = in_file(pd.RangeIndex(1, len(body) + 1))
    cells = pd.DataFrame({place: _stripped(column) for place, column in body.items()}, copy=False)
    return TextTable(_below_header(cells.iloc[start + 1 :], rows[start]), delimiter)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(_NOT_TEXT) from None


def _checked(text: str) -> str:
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    return text if "\n" in text else text.replace("\r", "\n")


def _find_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most lines, and among those the most evenly."""
    bare = [line.strip(" \r") for line in _QUOTED.sub("x", "".join(lines)).split("\n")]
    bare = [line for line in bare if line]
    if not bare:
        raise InputError("The file is empty.")
    if "," not in bare[0] and all(re.fullmatch(r"-?\d+(,\d+)?|NA", line) for line in bare[1:]):
        return ";"  # one column, perhaps with decimal commas

    def merit(delimiter: str) -> tuple[int, int]:
        counts = Counter(line.count(delimiter) for line in bare if delimiter in line)
        return counts.total(), max(counts.values(), default=0)

    best = max(_DELIMITERS, key=merit)
    if merit(best)[0] * 3 >= len(bare):
        return best
    words = {len(line.split()) for line in bare[1:]}
    if len(bare) > 2 and len(words) == 1 and len(bare[0].split()) + 1 >= max(words) > 2:
        raise InputError("The columns seem to be separated by spaces. Use commas or tabs.")
    return ","


def _find_header(rows: list[list[str]]) -> int:
    """The first row that is not a title, a comment or empty."""
    filled = [[place for place, cell in enumerate(row) if cell] for row in rows]
    used = {place for places in filled for place in places}
    for start, places in enumerate(filled):
        if not places or (re.match(r"#\s+\S|##", rows[start][0]) and len(places) < len(used)):
            continue
        if len(places) * 2 > len(used) or (len(used) == 2 and places == [max(used)]):
            _check_header(rows[start], rows[start + 1 :], start + 1)
            return start
    raise InputError("No line names the columns. Put their names on the first line.")


def _check_header(header: list[str], below: list[list[str]], line: int) -> None:
    numbers = [cell for cell in header if spelling.NUMBER.fullmatch(cell.replace(",", "."))]
    recurs = any(a == b != "" for row in below if row != header for a, b in zip(header, row))  # noqa: B905
    counts_up = numbers == [str(place) for place in range(len(numbers))]
    if numbers and not counts_up and (recurs or re.search("[.,]", "".join(numbers))):
        raise InputError(
            f"Line {line} looks like data, not like column names: {spelling.listing(header)}. "
            "Put the names on the first line."
        )


def _mark_quoted_na(text: str, lines: list[str], delimiter: str) -> str:
    """R writes a gap as NA and the text as "NA". Keep them apart, unless all is in quotes."""
    if '"NA"' not in text or not _QUOTED.sub("", "".join(lines)).strip(delimiter + " \r\n"):
        return text
    edge = re.escape(delimiter)
    return re.sub(rf'(?<![^{edge}\n])"NA"(?![^{edge}\r\n])', "'NA", text)


def _stripped(column: pd.Series[Any]) -> pd.Series[Any]:
    joined = "".join(column.tolist())
    if joined.split(maxsplit=1) == [joined]:  # the quickest way to see that it has no spaces
        return column
    codes, texts = pd.factorize(column.to_numpy())
    stripped = np.fromiter(map(strip, texts), dtype=object)
    return pd.Series(stripped[codes], index=column.index, dtype=object)


def _below_header(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    names = header + [""] * (cells.shape[1] - len(header))
    dropped = _rows_equal_to([""] * len(names), cells)
    if len(header) > 1:
        dropped |= _rows_equal_to(names, cells)
    cells = cells[~dropped] if dropped.any() else cells
    beyond = cells.iloc[:, len(header) :].to_numpy(dtype=bool).any(axis=1)
    if beyond.any():
        if not (len(names) == len(header) + 1 and cells[0].is_unique and beyond.mean() > 0.5):
            line = cells.index[int(beyond.argmax())]
            raise InputError(
                f"Line {line} has more cells than there are column names. "
                "Look for a delimiter outside quotes."
            )
        names = ["", *header]  # R's write.table gives row names no heading at all
    places = [place for place, name in enumerate(names) if name or any(cells[place])]
    if len(places) > 1 and not names[places[0]] and cells[places[0]].is_unique:
        places = places[1:]
    leading = cells[places[0]].tolist()
    if len(leading) > 1 and _TOTAL.fullmatch(leading[-1]) and leading.count(leading[-1]) == 1:
        raise InputError(f"Line {cells.index[-1]} ({leading[-1]!r}) looks like a total. Delete it.")
    labels = [unescape(names[place]) or f"column {place + 1}" for place in places]
    check_names(pd.Index(labels))
    columns = {label: cells[place] for label, place in zip(labels, places, strict=True)}
    return pd.DataFrame(columns, copy=False)


def _rows_equal_to(texts: list[str], cells: pd.DataFrame) -> NDArray[np.bool_]:
    equal = np.ones(len(cells), dtype=np.bool_)
    for text, (_, column) in zip(texts, cells.items(), strict=True):
        equal[equal] = column.to_numpy()[equal] == text
    return equal
