"""Cells that say less than a value does: "at most 43", "at least 5", "from 2 to 5"."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from finetti.errors import InputError


@dataclass(frozen=True, slots=True, repr=False)
class Interval:
    """The values from `low` to `high`, both included. `None` is no limit on that side."""

    low: Any
    high: Any

    def __repr__(self) -> str:
        if self.low is None:
            return f"≤ {self.high}"
        return f"≥ {self.low}" if self.high is None else f"{self.low} to {self.high}"


def at_most(value: Any) -> Interval:
    """The event that a continuous or ordinal variate is `value` or less."""
    return Interval(None, _end(value))


def at_least(value: Any) -> Interval:
    """The event that a continuous or ordinal variate is `value` or more."""
    return Interval(_end(value), None)


def between(low: Any, high: Any) -> Interval:
    """The event that a continuous or ordinal variate is from `low` to `high`, both included."""
    return Interval(_end(low), _end(high))


def _end(value: Any) -> Any:
    if hasattr(value, "item") and getattr(value, "ndim", 1) == 0:
        value = value.item()
    if not isinstance(value, str | Real) or pd.isna(value):
        raise InputError(f"An interval ends at one number or one level, not at {value!r}.")
    return value
