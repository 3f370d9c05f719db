"""Stretches of a variate's axis, and the grid of a variate that takes separate values."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finetti.errors import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_HALF = 0.5 + 1e-9  # an end on the border between two cells takes in only the inner one


class Pieces(NamedTuple):
    """Intervals, one per entry. A value is the closed interval from itself to itself."""

    low: Floats
    high: Floats
    low_closed: Flags
    high_closed: Flags

    def take(self, entries: NDArray[np.intp] | Flags) -> Pieces:
        """These entries."""
        return Pieces._make(part[entries] for part in self)


class BadValueError(InputError):
    """Entry `index` of an array cannot be used. The encoder words it with its column and row."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index, self.reason = index, reason

    def __str__(self) -> str:
        return f"Value {self.index} {self.reason}."


def decimals(number: float) -> int:
    """The number of decimal places in the shortest spelling of a finite number."""
    return -int(Decimal(repr(float(number))).normalize().as_tuple().exponent)


@dataclass(frozen=True)
class Lattice:
    """The values origin + k * step, for whole k from `first` to `last`, and their cells."""

    origin: float
    step: float
    first: float = -math.inf
    last: float = math.inf

    def index(self, values: Floats) -> Floats:
        """Each value's k: whole where the value is on the grid but for floating-point noise."""
        with np.errstate(over="ignore", invalid="ignore"):
            index = (values - self.origin) / self.step
            whole = np.rint(index)
            # Wide enough for values that have passed through single precision.
            noise = np.minimum(1e-6 + np.abs(values) * (2.4e-7 / self.step), 0.1)
            return np.where(np.abs(index - whole) <= noise, whole, index)

    def values(self, index: Floats) -> Floats:
        """The grid values, each as the double nearest to its decimal spelling."""
        values = self.origin + index * self.step
        places = max(decimals(self.origin), decimals(self.step), 0)
        if places > 22:  # 10**22 is the last power of ten that a double holds exactly
            return values
        exact = np.abs(values) < 2.0**52 / 10.0**places
        return np.where(exact, np.round(np.where(exact, values, 0.0), places), values)

    def holding(self, positions: Floats) -> Floats:
        """The k of the cell that holds each position. The end cells take in all beyond them."""
        index = np.floor((positions - self.origin) / self.step + 0.5)
        return np.clip(index, self.first, self.last)

    def cover(self, asked: Pieces) -> tuple[Pieces, Flags]:
        """The run of cells that each interval stands for, and whether it has any.

        A closed interval runs between the cells that hold its ends. One with an open end takes
        the grid values inside it, so that neighbouring bins never share a cell.
        """
        low = self.index(asked.low)
        first = np.floor(low + _HALF)
        if asked.high is asked.low:  # plain values, by far the commonest case
            last = first
            possible = (low >= self.first) & (low <= self.last) & np.isfinite(low)
        else:
            high = self.index(asked.high)
            last = np.where(low == high, first, np.ceil(high - _HALF))
            closed = asked.low_closed & asked.high_closed
            inner_first = np.where(asked.low_closed, np.ceil(low), np.floor(low) + 1)
            inner_last = np.where(asked.high_closed, np.floor(high), np.ceil(high) - 1)
            first, last = np.where(closed, first, inner_first), np.where(closed, last, inner_last)
            possible = (first <= last) & (low < np.inf) & (high > -np.inf)
            possible &= (np.maximum(low, first) <= self.last) & (
                np.minimum(high, last) >= self.first
            )
        start = self.origin + (first - 0.5) * self.step
        # A cell too far out for doubles to resolve must not turn into a point.
        with np.errstate(over="ignore"):
            stop = np.maximum(self.origin + (last + 0.5) * self.step, np.nextafter(start, np.inf))
        start[first <= self.first] = -np.inf
        stop[last >= self.last] = np.inf
        return Pieces(start, stop, possible, possible), possible
