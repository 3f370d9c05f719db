"""What the text in a cell of a file stands for: a gap, a number, an interval or itself."""

import math
import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from finetti.intervals import at_least, at_most, between
from finetti.spelling import NUMBER, TRUTH_VALUES

GAPS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "<NA>", "#N/A", "NULL", "null", r"\N"})
GAPS |= {"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}  # a spreadsheet's failures
# Among texts these could be levels ("None" is a common one), but among numbers they are gaps.
GAPS_AMONG_NUMBERS = frozenset({".", "?", "-", "--", "\u2013", "\u2014", "na", "none", "missing"})

FORMULA_STARTS = ("=", "+", "-", "@")
_GROUPED = {
    mark: re.compile(
        rf"[+-]?(?:[1-9][0-9]{{0,2}}(?:[{group}\s'\u2019][0-9]{{3}})+|[0-9]+|(?=[{mark}][0-9]))"
        rf"(?:[{mark}][0-9]*)?(?:e[+-]?[0-9]+)?",
        re.I,
    )
    for mark, group in ((".", ","), (",", "."))
}
_UNIT = re.compile(r"[$€£¥]\s?|\s?[$€£¥%]$")
_ACCOUNTING = re.compile(r"\((\S+)\)|(\S+[.,][0-9]+)-")  # (20.25) and 20.25- are negative
_LIMITS: dict[str, Callable[[float], Any]] = {
    "<=": at_most,
    "≤": at_most,
    ">=": at_least,
    "≥": at_least,
    "<": lambda end: pd.Interval(-math.inf, end, "neither"),
    ">": lambda end: pd.Interval(end, math.inf, "neither"),
}
_LIMIT = re.compile(rf"({'|'.join(_LIMITS)})\s*(.+)")
_BRACKETS = re.compile(r"([(\[])(\S+), (\S+)([)\]])")
_CLOSED: dict[str, Any] = {"[]": "both", "[)": "left", "(]": "right", "()": "neither"}


def unit_of(text: str) -> str:
    """The currency or per cent sign that comes with a number, if any."""
    found = _UNIT.search(text)
    return found[0].strip() if found else ""


def read_number(text: str, mark: str) -> float | None:
    """The number that a text shows, given its decimal mark: 12% is 12."""
    if NUMBER.fullmatch(text) and (mark == "." or "." not in text):
        return float(text)
    if negative := _ACCOUNTING.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    text = _UNIT.sub("", text.replace("\u2212", "-"), count=1)
    if not _GROUPED[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(",", "."))


def read_plain_numbers(cells: list[str]) -> list[float] | None:
    """The numbers, if every text matches `NUMBER`. It is far quicker than matching each."""
    # Besides those, float takes only texts with other characters: nan, 1_000, foreign digits.
    if "".join(cells).encode().translate(None, b"0123456789+-.eEinftyINFTY"):
        return None
    try:
        return list(map(float, cells))
    except ValueError:
        return None


def read_interval(text: str, mark: str) -> Any:
    """The interval that a text such as "<5", "≥ 2", "90+", "2 to 5" or "(2, 5]" shows, if any."""
    if limit := _LIMIT.fullmatch(f"≥{text[:-1]}" if text.endswith("+") else text):
        end = read_number(limit[2], mark)
        return None if end is None else _LIMITS[limit[1]](end)
    brackets = _BRACKETS.fullmatch(text)
    ends = brackets.group(2, 3) if brackets else text.partition(" to ")[::2]
    low, high = (read_number(end, mark) for end in ends)
    if low is None or high is None or low > high:
        return None
    if brackets:
        return pd.Interval(low, high, _CLOSED[brackets[1] + brackets[4]])
    return between(low, high)


def strip(cell: str) -> str:
    """The cell without stray spaces. Those after an apostrophe are meant."""
    return cell if cell.startswith("'") else cell.strip()


def escape(text: str) -> str:
    """The text as a cell that neither a spreadsheet nor the reader takes for anything else."""
    return f"'{text}" if _needs_escape(text) else text


def escape_heading(text: str) -> str:
    """Like `escape`, for a column's name, where whole numbers are read as text anyway."""
    return text if text.isdecimal() else escape(text)


def unescape(cell: str) -> str:
    """The text that `escape` wrote. Any other apostrophe, as in 'tis, belongs to the text."""
    return cell[1:] if cell.startswith("'") and _needs_escape(cell) else cell


def _needs_escape(text: str) -> bool:
    text = text.lstrip("'")
    return (
        text in GAPS
        or text != text.strip()
        or text.startswith(FORMULA_STARTS)
        or text.lower() in TRUTH_VALUES
        or any(read_number(text, mark) is not None for mark in ".,")
    )
