"""Metadata proposed from the data, each variate with its reason."""

import datetime
import math
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from finetti import spelling
from finetti.errors import InputError
from finetti.guess import names
from finetti.guess.column import Column, Guess
from finetti.guess.levels import guess_levels, why_not_levels
from finetti.guess.numeric import guess_numbers
from finetti.intervals import Interval
from finetti.metadata import Metadata
from finetti.tables import distinct_cells, read_table
from finetti.variates import Continuous, Nominal, Ordinal

_TIMES = (datetime.date, datetime.time, datetime.timedelta, pd.Period, np.datetime64)


def guess_metadata(data: Any) -> Metadata:
    """Propose metadata for a table, which may be anything that `learn` takes.

    Print the result to see the reason for each guess and the columns left out. Correct it with
    `guess_metadata(data) | {"age": Continuous(min=0, step=1)}`.
    """
    guesses = {name: _guess(series) for name, series in read_table(data).items()}
    reasons = {name: guess.reason for name, guess in guesses.items()}
    variates = {name: guess.variate for name, guess in guesses.items() if guess.variate}
    return Metadata(variates, reasons=reasons, left_out=reasons)


def _guess(series: pd.Series[Any]) -> Guess:
    try:
        codes, cells = distinct_cells(series)
    except InputError:
        return Guess(None, "lists or other containers")
    if not len(cells):
        return Guess(None, "empty")
    if names.names_row_labels(series.name) and len(cells) == len(series):
        return Guess(None, "row names")
    column = Column(series.name, cells, np.bincount(codes[codes >= 0], minlength=len(cells)))
    if declared := _from_categories(series, column):
        return declared
    if cells.dtype == object:
        column = _open_up(column)
    types = set(map(type, column.values)) if column.values.dtype == object else set()
    if any(issubclass(kind, _TIMES) for kind in types):
        return Guess(None, "dates or times: turn them into numbers, such as days since the start")
    for kind in types:
        if not issubclass(kind, str | Real | Decimal | np.bool_):
            return Guess(None, f"values of type {kind.__name__}")
    if len(column.values) < 2:
        return Guess(None, f"only one value, {spelling.listing(list(cells[:1]))}")
    if column.values.dtype == np.bool_ or (types and types <= {bool, np.bool_}):
        return Guess(Nominal([False, True]), "true or false")
    numbers = _as_numbers(column)
    if numbers is None:
        guess = guess_levels(column)
        if isinstance(guess.variate, Nominal) and any(map(_ends, cells)):
            return Guess(None, "intervals of levels whose order is not clear: declare an Ordinal")
        return guess
    if len(numbers.values) < 2:
        return Guess(None, "fewer than two different finite values")
    guess = guess_numbers(numbers)
    return _make_room(guess, cells) if column.coarse else guess


def _from_categories(series: pd.Series[Any], column: Column) -> Guess | None:
    """The levels that a categorical dtype declares, seen or not."""
    if isinstance(series.dtype, pd.ArrowDtype) and hasattr(series.dtype.pyarrow_dtype, "ordered"):
        series = series.array.__arrow_array__().to_pandas()
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return None
    categories = series.dtype.categories
    if isinstance(categories, pd.IntervalIndex):
        return Guess(Ordinal(map(str, categories)), "bins") if len(categories) > 1 else None
    levels = [spelling.plain(c) for c in categories.to_numpy() if str(c).strip()]
    usable = (
        isinstance(x, str | int) or (isinstance(x, float) and math.isfinite(x)) for x in levels
    )
    if len(levels) < 2 or categories.dtype.kind in "mM" or not all(usable):
        return None
    if series.dtype.ordered:
        return Guess(Ordinal(levels), "an ordered categorical")
    if reason := why_not_levels(column):
        return Guess(None, reason)
    return Guess(Nominal(levels), "a categorical")


def _open_up(column: Column) -> Column:
    """Count the members of sets and the ends of intervals as values."""
    if not any(isinstance(c, frozenset | Interval | pd.Interval) for c in column.values):
        return column
    counts: Counter[Any] = Counter()
    for cell, count in zip(column.values, column.counts, strict=True):
        for value in cell if isinstance(cell, frozenset) else _ends(cell) or [cell]:
            if value is not pd.NA and value == value and value not in (None, -math.inf, math.inf):
                counts[value] += count
    values = np.fromiter(counts, dtype=object)
    return Column(column.name, values, np.array(list(counts.values()), np.int64), coarse=True)


def _ends(cell: Any) -> tuple[Any, ...]:
    if isinstance(cell, pd.Interval):
        return cell.left, cell.right
    return (cell.low, cell.high) if isinstance(cell, Interval) else ()


def _as_numbers(column: Column) -> Column | None:
    """The column's finite numbers in rising order, if it holds nothing but numbers."""
    if column.values.dtype == object:
        for value in column.values:
            # Digits with a leading zero are codes.
            if isinstance(value, str) and (
                not spelling.NUMBER.fullmatch(value.strip())
                or (value.isdecimal() and value != "0" and value.startswith("0"))
            ):
                return None
    try:
        numbers = column.values.astype(np.float64)
    except OverflowError:
        raise InputError(f"Column {column.name!r} has a number too large for a float.") from None
    finite = np.isfinite(numbers)
    values, places = np.unique(numbers[finite], return_inverse=True)
    counts = np.bincount(places, column.counts[finite]).astype(np.int64)
    return replace(column, values=values, counts=counts)


def _make_room(guess: Guess, cells: np.ndarray[Any, Any]) -> Guess:
    """Drop a step or a floor that would leave one of the column's intervals empty."""
    variate = guess.variate
    assert isinstance(variate, Continuous)
    spans = [cell for cell in cells if isinstance(cell, pd.Interval)]
    if len(spans) == len(cells) or any(
        s.closed == "neither" and s.length <= variate.step for s in spans
    ):
        variate = replace(variate, step=0.0, min_included=True)
    if any(span.right <= variate.min for span in spans):
        variate = replace(variate, min=-math.inf)
    reason = guess.reason if variate == guess.variate else "numbers"
    return Guess(variate, f"{reason}; with intervals or sets")
