"""From a file's columns of text to columns of numbers, truth values, intervals and levels."""

import re
from collections.abc import Hashable, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from finetti import spelling
from finetti.errors import InputError
from finetti.tables import text as texts
from finetti.tables.csv_files import TextTable
from finetti.variates import Continuous, Variate

_SAMPLE = 1000
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # digits that a number would lose


def typed_frame(table: TextTable, declared: Mapping[Hashable, Variate] | None) -> pd.DataFrame:
    """Give each column its type. With `declared` variates, no other column can be at fault."""
    names = {spelling.loose(name): name for name in declared or ()}
    exact = {str(name): name for name in declared or ()}
    mark = decimal_mark(table)
    columns: dict[Hashable, Any] = {}
    for heading, column in table.cells.items():
        name = exact.get(str(heading), names.get(spelling.loose(heading), heading))
        if name in columns or (str(name) != heading and str(name) in table.cells):
            name = heading
        variate = declared.get(name) if declared else None
        codes, cells = pd.factorize(column.to_numpy())
        try:
            values = _values(cells.tolist(), variate, mark, table.delimiter)
        except _UnclearError as error:
            if declared is None or variate is not None:
                text, reason = error.args
                line = (column == text).idxmax()
                raise InputError(f"Column {heading!r}, line {line}: {text!r} {reason}.") from None
            values = _as_texts(cells.tolist())
        columns[name] = _array(values).take(codes)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table.cells)), copy=False)


def decimal_mark(table: TextTable) -> str | None:
    """The one decimal mark that the file's numbers show beyond doubt, if there is one."""
    shown = set()
    for _, column in table.cells.head(_SAMPLE).items():
        cells = set(column) - texts.GAPS
        counts = {m: sum(texts.read_number(c, m) is not None for c in cells) for m in ".,"}
        if counts["."] != counts[","] and max(counts.values()) * 2 > len(cells):
            shown.add(max(counts, key=counts.__getitem__))
    return shown.pop() if len(shown) == 1 else None


class _UnclearError(Exception):
    """A text, and why the reader cannot tell what it stands for."""


def _values(cells: list[str], variate: Variate | None, mark: str | None, delimiter: str) -> Any:
    if isinstance(variate, Continuous):
        return _as_numbers(cells, mark, delimiter, declared=True)
    if variate is not None:
        return _as_levels(cells, variate, mark or ".")
    return _as_numbers(cells, mark, delimiter, declared=False) or _as_texts(cells)


def _as_levels(cells: list[str], variate: Any, mark: str) -> list[Any]:
    """Declared levels, however spelt. Anything else is left for the encoder to name."""
    # Where a file marks the text NA as text, its bare NA is a gap.
    gaps = {gap for gap in texts.GAPS if f"'{gap}" in cells}
    values = []
    for cell in cells:
        text = texts.unescape(cell)
        position = variate.position(text, loosely=cell not in texts.GAPS)
        if position is None and (number := texts.read_number(text, mark)) is not None:
            position = variate.position(number)
        if position is None or cell in gaps:
            gap = cell in texts.GAPS or cell.lower() in texts.GAPS_AMONG_NUMBERS - {"none"}
            values.append(None if gap else text)
        else:
            values.append(variate.levels[position])
    return values


def _as_texts(cells: list[str]) -> list[Any]:
    if all(cell in texts.GAPS or cell.lower() in spelling.TRUTH_VALUES for cell in cells):
        return [spelling.TRUTH_VALUES.get(cell.lower()) for cell in cells]
    return [None if cell in texts.GAPS else texts.unescape(cell) for cell in cells]


def _as_numbers(
    cells: list[str], file_mark: str | None, delimiter: str, *, declared: bool
) -> list[Any] | None:
    """Numbers and intervals, or None where a column that nobody declared holds something else."""
    filled = [c not in texts.GAPS and c.lower() not in texts.GAPS_AMONG_NUMBERS for c in cells]
    given = list(compress(cells, filled))
    if not declared and _are_codes(given):
        return None
    values = texts.read_plain_numbers(given) if delimiter == "," or file_mark == "." else None
    if values is None:
        values = _read_numbers(given, file_mark, delimiter, declared)
    if not values and not declared:
        return None
    whole = all(len(cell) <= 18 and cell.lstrip("+-").isdecimal() for cell in given)
    found = map(int, given) if whole else iter(values)
    return [next(found) if has_value else None for has_value in filled]


def _are_codes(cells: list[str]) -> bool:
    """Whether these are digits of one length with leading zeros, or too long for a number."""
    if not all(map(str.isdecimal, cells)):
        return False
    same_length = len(set(map(len, cells))) == 1
    return any((same_length or len(cell) > 15) and _CODE.fullmatch(cell) for cell in cells)


def _read_numbers(
    cells: list[str], file_mark: str | None, delimiter: str, declared: bool
) -> list[Any]:
    sample = cells[:_SAMPLE]
    if not declared and all(texts.read_number(c, m) is None for c in sample for m in ".,"):
        return []
    readings = {m: [texts.read_number(cell, m) for cell in cells] for m in ".,"}
    failures = {m: readings[m].count(None) for m in ".,"}
    mark = min((file_mark or ".", ".", ","), key=failures.__getitem__)
    values: dict[str, Any] = dict(zip(cells, readings[mark], strict=True))
    numbers = [number for number in readings[mark] if number is not None]
    values |= {cell: texts.read_interval(cell, mark) for cell in cells if values[cell] is None}
    strays = [cell for cell in cells if values[cell] is None]
    if strays and (declared or spelling.strays_among_numbers(numbers, strays)):
        raise _UnclearError(
            strays[0], "is not a number like the rest of its column. Correct it, or empty the cell"
        )
    # A few classes, such as 0, 1, 2 and "3+", are levels.
    classes = len(numbers) * 2 <= len(cells) or any(cell.endswith("+") for cell in cells)
    if not declared and (strays or (classes and len(cells) <= 10)):
        return []
    if len({texts.unit_of(cell) for cell in cells} - {""}) > 1:
        other = next(c for c in cells if texts.unit_of(c) not in ("", texts.unit_of(cells[0])))
        raise _UnclearError(other, "is not in the unit of the rest of its column. Convert it")
    if failures["."] == failures[","] and file_mark is None:
        for cell, point, comma in zip(cells, readings["."], readings[","], strict=True):
            if point != comma and ("," in cell or delimiter == ";"):
                raise _UnclearError(
                    cell,
                    f"could be {point} or {comma}. Save the file without thousands separators, "
                    "or read it with pandas.read_csv(decimal=..., thousands=...)",
                )
    return list(values.values())


def _array(values: list[Any]) -> Any:
    """The distinct values in the dtype that pandas would give them."""
    types = set(map(type, values))
    if types in ({int}, {bool}):
        return np.array(values)
    if types <= {int, float, type(None)}:
        return np.array(values, dtype=np.float64)
    if types == {bool, type(None)}:
        return pd.array(values, dtype="boolean")
    return np.fromiter((np.nan if v is None else v for v in values), dtype=object)
