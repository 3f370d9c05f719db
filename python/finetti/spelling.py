"""How names, levels and numbers are spelt, in files and in messages."""

import difflib
import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

Level = str | int | float | bool

NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)", re.I)
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
TRUTH_VALUES = {"true": True, "false": False}


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own. A float32 becomes the short decimal that it stands for."""
    if isinstance(value, np.floating):
        return float(str(value))
    return value.item() if isinstance(value, np.integer | np.bool_ | np.str_) else value


def parse(text: str) -> Level:
    """The number or truth value that a text spells, or else the text."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if NUMBER.fullmatch(text) else TRUTH_VALUES.get(text.lower(), text)


def meaning(value: Any) -> Hashable:
    """A key that a value shares with its spelling: 1, 1.0 and "1" have the same one."""
    value = plain(value)
    return value if isinstance(value, int | float) else parse(str(value))


def loose(value: Any) -> Hashable:
    """Like `meaning`, but also blind to letter case and stray spaces."""
    return meaning(tidy(value).casefold() if isinstance(value, str) else value)


def tidy(text: str) -> str:
    """The text with single spaces, and with one encoding for each accented letter."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def lookup(values: Sequence[Any], key: Callable[[Any], Hashable]) -> dict[Hashable, int]:
    """Each value's position under its key, or nothing if the keys do not tell them apart."""
    positions = {key(value): position for position, value in enumerate(values)}
    return positions if len(positions) == len(values) else {}


def strays_among_numbers(numbers: Sequence[float], others: Sequence[str]) -> bool:
    """Whether a few texts among distinct numbers look like slips, and not like more levels."""
    if len(numbers) > 10:
        return 0 < len(others) <= 5
    measured = len(numbers) >= 4 and any(number % 1 for number in numbers)
    return measured and len(others) == 1 and any(map(str.isdigit, others[0]))


def nearest(value: Any, choices: Iterable[Any]) -> Any:
    """The choice that `value` most resembles."""
    key = meaning(value)
    text = str(value).casefold()[:200]

    def distance(choice: Any) -> float:
        if isinstance(key, int | float) and isinstance(choice, int | float):
            return abs(key - choice)
        return -difflib.SequenceMatcher(None, text, str(choice).casefold()[:200]).ratio()

    return min(choices, key=distance)


def number(value: float) -> str:
    """A number in its shortest exact form: 25, 0.1, 1e-150."""
    whole = math.isfinite(value) and abs(value) < 1e16 and value == int(value)
    return str(int(value)) if whole else repr(float(value))


def listing(values: Sequence[Any], limit: int = 8) -> str:
    """Values for a message, cut short where there are many."""
    shown = ", ".join(repr(plain(value)) for value in values[:limit])
    return shown if len(values) <= limit else f"{shown}, ... ({len(values)} in all)"
