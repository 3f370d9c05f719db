"""Guessing what a column of texts is: levels with or without an order, or nothing to learn from."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np

from finetti import spelling
from finetti.guess import names
from finetti.guess.column import MAX_LEVELS, MAX_UNITS, Column, Guess
from finetti.guess.order import ordered
from finetti.variates import Nominal, Ordinal

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|(19|20)\d\d-(0\d|1[0-2])"
    rf"|(\d\d?[ -]?)?{_MONTH}[ -]?(\d\d?,? )?\d{{2,4}})([ T].*)?|\d\d?:\d\d(:\d\d\S*)?( ?[ap]m)?",
    re.I,
)
_INITIALS = {"m", "f", "y", "n", "t", "no", "ok"}


def guess_levels(column: Column) -> Guess:
    """The guess for two or more distinct values that are not all numbers."""
    if reason := why_not_levels(column):
        return Guess(None, reason)
    levels = _one_spelling_each(column)
    if len(levels) < 2:
        return Guess(None, f"only one value, {levels[0]!r}")
    merged = "; spellings that differ in case or spaces are one level"
    note = merged if len(levels) < len(column.values) else ""
    if all(isinstance(level, str) for level in levels) and (rising := ordered(levels)):
        return Guess(Ordinal(rising), f"texts that show an order{note}")
    return Guess(Nominal(sorted(levels, key=_natural)), f"no order found{note}")


def why_not_levels(column: Column) -> str | None:
    """Why a population would not repeat these values, if it would not."""
    distinct, size = len(column.values), column.size
    sample = [str(value).strip() for value in column.values[:1000]]
    if sum(bool(_DATE.fullmatch(text)) for text in sample) > 0.9 * len(sample):
        return "dates or times: turn them into numbers, such as days since the start"
    strays = [text for text in sample if not spelling.NUMBER.fullmatch(text)]
    numbers = [float(text) for text in sample if spelling.NUMBER.fullmatch(text)]
    if spelling.strays_among_numbers(numbers, strays):
        return f"numbers mixed with text ({spelling.listing(strays)}): correct or empty those cells"
    if distinct > 8 and np.mean([len(text.split()) for text in sample]) > 8:
        return "free text"
    many = distinct == size or (distinct > MAX_UNITS and not names.names_group(column.name))
    if many and names.names_identifier(column.name):
        return "an identifier, by its name"
    mostly_unique = distinct > max(8, 0.9 * size) or distinct > max(MAX_UNITS, size / 2)
    if mostly_unique and not (distinct <= MAX_UNITS and ordered(sample)):
        return f"an identifier or free text: {distinct} different values in {size}"
    if distinct > MAX_LEVELS:
        return f"{distinct} different values: group them, or declare them as levels"
    return None


def _one_spelling_each(column: Column) -> list[Any]:
    """The commonest spelling of "male", "Male" and "male ". But "AA", "Aa" and "aa" all stay."""
    groups: dict[Hashable, list[Any]] = {}
    for index in np.argsort(-column.counts, kind="stable"):
        value = spelling.plain(column.values[index])
        groups.setdefault(spelling.loose(value), []).append(value)
    if not all(map(_same_word, groups.values())):
        return [value for group in groups.values() for value in group]
    return [_tidy(group[0]) for group in groups.values()]


def _same_word(spellings: list[Any]) -> bool:
    texts = {spelling.tidy(str(value)) for value in spellings}
    word = min(texts).lower()
    usual = {word, word.upper(), word.title(), word.capitalize()}
    is_word = word in _INITIALS or (len(word) > 2 and len(set(word)) > 1)
    return len(texts) == 1 or (is_word and (texts <= usual or len(word) > 6))


def _tidy(level: Any) -> Any:
    return level.strip() if isinstance(level, str) else level


def _natural(level: Any) -> list[Any]:
    """A sort key that puts "site 2" before "site 10"."""
    parts = re.split(r"([0-9]{1,18})", str(level))
    return [int(part) if place % 2 else part.casefold() for place, part in enumerate(parts)]
