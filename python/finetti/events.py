"""Encoded events: what a row says about each variate, in training data and in questions alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Hashable

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Cells:
    """One variate's column. Each distinct cell is held once, as a union of disjoint pieces.

    Pieces lie on the variate's axis. That is the user's units for a continuous variate, where a
    rounded value x is the piece from x - step/2 to x + step/2. For levels it is their position,
    where level j is the piece from j - 1/2 to j + 1/2. A piece that takes in an end of the domain
    (an end level, an end cell, a bound) runs to infinity on that side. `low == high` is a point of
    an unrounded variate. A cell with no pieces is impossible.
    """

    codes: NDArray[np.int32]  # per row: its cell, or -1 for "anything"
    first: NDArray[np.int64]  # cell c has the pieces first[c]:first[c + 1], in rising order
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    low_closed: NDArray[np.bool_]  # the two flags matter only for unrounded variates
    high_closed: NDArray[np.bool_]


@dataclass(frozen=True)
class Events:
    """A table of joint events. A variate without a column is "anything" in every row."""

    n_rows: int
    columns: Mapping[Hashable, Cells]
