"""Metadata as a table in Prova's format: a row per variate, and its levels under V1, V2, ..."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from finetti import spelling
from finetti.errors import InputError
from finetti.tables import check_names, event_table, reading
from finetti.tables.columns import typed_frame
from finetti.tables.csv_files import FilePath, TextTable, read_text_table
from finetti.tables.text import unescape
from finetti.variates import KINDS, Continuous, Ordinal, Variate, variate_from_dict

MAX_LEVELS = 100_000  # of an ordinal given by its range, where a slip could ask for billions
_NUMBERS = {"min": "domainmin", "max": "domainmax", "step": "datastep", "origin": "origin"}
_FLAGS = {"min_included": "minincluded", "max_included": "maxincluded"}
_COLUMNS = ["name", "type", "domainmin", "domainmax", "datastep", "minincluded", "maxincluded"]
_TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


def to_frame(variates: Mapping[Hashable, Variate]) -> pd.DataFrame:
    """The table. It has a column `origin` only where a grid is shifted."""
    headings = {"kind": "type"} | _NUMBERS | _FLAGS
    rows = []
    for name, variate in variates.items():
        fields = variate.to_dict()
        levels = {f"V{place}": level for place, level in enumerate(fields.pop("levels", []), 1)}
        rows.append({"name": name} | {headings[k]: v for k, v in fields.items()} | levels)
    columns = list(dict.fromkeys([*_COLUMNS, *(heading for row in rows for heading in row)]))
    columns.sort(key=lambda heading: heading == "origin")
    cells = [[row.get(heading) for heading in columns] for row in rows]
    return pd.DataFrame(cells, columns=columns, dtype=object)


def read(path: FilePath) -> dict[Hashable, Variate]:
    """The variates that a CSV file describes."""
    with reading(path) as file:
        table = read_text_table(file)
        cells = _with_plain_headings(table.cells)
        numeric = [heading for heading in _NUMBERS.values() if heading in cells]
        declared: dict[Hashable, Variate] = dict.fromkeys(numeric, Continuous())
        numbers = typed_frame(TextTable(cells[numeric], table.delimiter), declared)
        # R fills every unused cell with NA. In any other file, NA among the levels is a level.
        from_r = (cells.filter(_COLUMNS[2:]).to_numpy() == "NA").any()
        texts = {
            heading: [
                None if from_r and cell == "NA" and heading != "name" else _typed(cell)
                for cell in column
            ]
            for heading, column in cells.drop(columns=numeric).items()
        }
        return from_frame(pd.DataFrame(texts, dtype=object).join(numbers))


def _typed(cell: str) -> spelling.Level:
    """A name or level. Digits with a leading zero are a code, and stay text."""
    value = spelling.parse(cell)
    is_text = isinstance(value, str) or re.match(r"0[0-9]|[+-]?inf", cell, re.I)
    return unescape(cell) if is_text else value


def _with_plain_headings(frame: pd.DataFrame) -> pd.DataFrame:
    plain = frame.rename(columns=lambda heading: re.sub(r"[\s_]", "", str(heading)).lower())
    check_names(plain.columns)
    return plain


def _level_headings(headings: Iterable[Any]) -> list[str]:
    found = [heading for heading in headings if re.fullmatch(r"v[0-9]{1,9}", heading)]
    return sorted(found, key=lambda heading: int(heading[1:]))


def from_frame(table: Any) -> dict[Hashable, Variate]:
    """The variates that a frame describes."""
    frame = _with_plain_headings(event_table(table))
    for heading in ("name", "type"):
        if heading not in frame:
            raise InputError(
                f"The metadata table has no column {heading!r}; it has "
                f"{spelling.listing(list(frame))}. It needs the columns {', '.join(_COLUMNS)}."
            )
    variates: dict[Hashable, Variate] = {}
    for place, cells in enumerate(frame.astype(object).to_dict("records"), 1):
        row = {str(heading): cell for heading, cell in cells.items() if not _is_empty(cell)}
        if not row:
            continue
        if "name" not in row:
            raise InputError(f"Row {place} of the metadata table has no name. Give it one.")
        name = row["name"]
        try:
            if not isinstance(name, str | int):
                raise InputError("a name is a text or an integer.")
            if name in variates:
                raise InputError("it has two rows. Keep one.")
            variates[name] = _variate(row)
        except InputError as error:
            raise InputError(f"Metadata of {name!r}: {error}") from None
    return variates


def _is_empty(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _variate(row: dict[str, Any]) -> Variate:
    kind = str(row.get("type", "")).strip().lower()
    levels = [row[heading] for heading in _level_headings(row)]
    if kind == "binary" and len(levels) != 2:
        raise InputError(f"a binary variate has two levels, not {levels}. Make it nominal.")
    kind = "nominal" if kind == "binary" else kind
    if kind not in KINDS:
        raise InputError(f"the type is {kind!r}. Use nominal, ordinal or continuous.")
    if kind == "continuous":
        return _continuous(row)
    if kind == "ordinal" and not levels:
        return _ordinal_range(row)
    return variate_from_dict({"kind": kind, "levels": levels})


def _continuous(row: dict[str, Any]) -> Continuous:
    fields: dict[str, Any] = {}
    for field, heading in _NUMBERS.items():
        if heading in row:
            fields[field] = spelling.loose(row[heading])
            if isinstance(fields[field], str | bool):
                raise InputError(f"{heading} is {row[heading]!r}. Give a number, or nothing.")
    for field, heading in _FLAGS.items():
        fields[field] = _TRUTH.get(str(row.get(heading, False)).strip().lower())
        if fields[field] is None:
            raise InputError(f"{heading} is {row[heading]!r}. Give true, false or nothing.")
    return Continuous(**fields)


def _ordinal_range(row: dict[str, Any]) -> Ordinal:
    span = _continuous(row)
    if not (span.step and math.isfinite(span.max - span.min)):
        raise InputError(
            "an ordinal needs its levels under V1, V2, ..., or domainmin, domainmax and datastep."
        )
    steps = (span.max - span.min) / span.step
    if steps >= MAX_LEVELS:
        raise InputError(f"{steps + 1:.0f} levels are too many. Make it continuous, with a step.")
    levels = span.decode(span.min + span.step * np.arange(round(steps) + 1)).tolist()
    return Ordinal(map(int, levels) if all(x.is_integer() for x in levels) else levels)
