"""Encoded events: what a row says about each variate, in training data and in questions alike."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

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

    def take(self, rows: NDArray[np.integer]) -> Cells:
        """These rows, without the cells that they do not use."""
        used, codes = _renumber(self.codes[rows])
        counts = self.first[used + 1] - self.first[used]
        kept = self.first[used].repeat(counts) + _counting_up(counts)
        ends = self.low[kept], self.high[kept], self.low_closed[kept], self.high_closed[kept]
        return Cells(codes, _starts(counts), *ends)

    def intersection(self, other: Cells) -> Cells:
        """Row by row, what both columns allow."""
        a, b = self._with_anything(), other._with_anything()
        n_b = len(b.first) - 1
        keys = a.codes.astype(np.int64) * n_b + b.codes
        pairs, codes = _renumber(np.where((self.codes < 0) & (other.codes < 0), -1, keys))
        cell_a, cell_b = np.divmod(pairs, n_b)

        # Every piece of the one cell meets every piece of the other, which keeps them in order.
        count_b = np.diff(b.first)[cell_b]
        meetings = np.diff(a.first)[cell_a] * count_b
        owner = np.arange(len(pairs)).repeat(meetings)
        i, j = np.divmod(_counting_up(meetings), count_b[owner])
        i, j = i + a.first[cell_a[owner]], j + b.first[cell_b[owner]]

        low, high = np.maximum(a.low[i], b.low[j]), np.minimum(a.high[i], b.high[j])
        low_closed = (a.low_closed[i] | (a.low[i] < low)) & (b.low_closed[j] | (b.low[j] < low))
        high_closed = a.high_closed[i] | (a.high[i] > high)
        high_closed &= b.high_closed[j] | (b.high[j] > high)
        # Pieces that only touch share nothing: a point would turn a probability into a density.
        has_point = (a.low[i] == a.high[i]) | (b.low[j] == b.high[j])
        kept = (low < high) | ((low == high) & has_point & low_closed & high_closed)
        first = _starts(np.bincount(owner[kept], minlength=len(pairs)))
        return Cells(codes, first, low[kept], high[kept], low_closed[kept], high_closed[kept])

    def _with_anything(self) -> Cells:
        """The same column, with "anything" written as a last cell that covers the axis."""
        return Cells(
            np.where(self.codes < 0, np.int32(len(self.first) - 1), self.codes),
            np.append(self.first, self.first[-1] + 1),
            np.append(self.low, -np.inf),
            np.append(self.high, np.inf),
            np.append(self.low_closed, True),
            np.append(self.high_closed, True),
        )


@dataclass(frozen=True)
class Events:
    """A table of joint events. A variate without a column is "anything" in every row."""

    n_rows: int
    columns: Mapping[Hashable, Cells]

    def take(self, rows: NDArray[np.integer]) -> Events:
        """These rows, in this order. A row may be taken more than once."""
        return Events(len(rows), {name: cells.take(rows) for name, cells in self.columns.items()})

    def only(self, names: Iterable[Hashable]) -> Events:
        """What the rows say about these variates."""
        kept = set(names)
        return Events(self.n_rows, {k: cells for k, cells in self.columns.items() if k in kept})

    def without(self, names: Iterable[Hashable]) -> Events:
        """What the rows say about all other variates."""
        return self.only(self.columns.keys() - set(names))

    def intersection(self, other: Events) -> Events:
        """Row by row, the event that both happen."""
        if self.n_rows != other.n_rows:
            raise ValueError(f"Cannot pair {self.n_rows} rows with {other.n_rows}.")
        columns = dict(self.columns)
        for name, cells in other.columns.items():
            columns[name] = columns[name].intersection(cells) if name in columns else cells
        return Events(self.n_rows, columns)


def _renumber(keys: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The distinct keys other than -1, and each row's place among them, where -1 stays."""
    distinct, places = np.unique(keys, return_inverse=True)
    gaps = int(len(distinct) > 0 and distinct[0] < 0)
    return distinct[gaps:].astype(np.int64), (places - gaps).astype(np.int32)


def _starts(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _counting_up(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """0, 1, ..., count - 1 for each count in turn."""
    starts = _starts(counts)
    return np.arange(starts[-1]) - starts[:-1].repeat(counts)
