"""A variate's own values as positions on its axis, and events made from positions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from finetti.events import Cells, Events
from finetti.models.coordinates import Line
from finetti.pieces import Floats, Pieces
from finetti.variates import Continuous, Variate

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge


@dataclass(frozen=True)
class Axis:
    """Numbers lie at their own value, and level j at position j."""

    name: Hashable
    variate: Variate
    step: float  # 0 for an unrounded variate
    atoms: Floats  # the values of an unrounded variate that have a probability of their own

    @classmethod
    def of(cls, knowledge: Knowledge, name: Hashable) -> Axis:
        variate, line = knowledge.metadata[name], knowledge.posterior.layout.coordinates[name]
        if not isinstance(variate, Continuous):
            return cls(name, variate, 1.0, np.empty(0))
        if variate.step or not isinstance(line, Line):
            return cls(name, variate, variate.step, np.empty(0))
        bounds = [variate.min] * variate.min_included + [variate.max] * variate.max_included
        return cls(name, variate, 0.0, np.sort([*bounds, *line.heaps]))

    def snapped(self, positions: Floats) -> Floats:
        """The value that each position stands for."""
        if isinstance(self.variate, Continuous):
            return self.variate.decode(positions)
        return np.floor(positions + 0.5).clip(0, len(self.variate.levels) - 1)

    def within(self, positions: Floats, x: Events, rows: NDArray[np.integer]) -> Floats:
        """The values of positions that belong in these rows of x.

        A position has been to the model's scale and back, which would blur an exact value.
        """
        if (cells := x.columns.get(self.name)) is not None and not self.step:
            low = np.append(cells.low[cells.first[:-1]], -np.inf)
            high = np.append(cells.high[cells.first[1:] - 1], np.inf)
            positions = positions.clip(low[cells.codes[rows]], high[cells.codes[rows]])
        return self.snapped(positions)

    def before(self, values: Floats) -> Floats:
        """The next value down, be it inside the domain or not."""
        return np.minimum(values - self.step, np.nextafter(values, -np.inf))

    def at(self, values: Floats) -> Events:
        """A row for each value."""
        distinct, places = np.unique(values, return_inverse=True)
        cells = self._cells(distinct, distinct, low_closed=True)
        return Events(len(values), {self.name: replace(cells, codes=cells.codes[places])})

    def up_to(self, values: Floats) -> Events:
        """A row for each value: that value or less."""
        low = np.full(len(values), -np.inf)
        return Events(len(values), {self.name: self._cells(low, values, low_closed=True)})

    def bins(self, edges: Floats) -> Events:
        """Rows that divide up the domain, each from above one of the rising edges to the next."""
        cells = self._cells(np.append(-np.inf, edges), np.append(edges, np.inf), low_closed=False)
        return Events(len(edges) + 1, {self.name: cells})

    def _cells(self, low: Floats, high: Floats, *, low_closed: bool) -> Cells:
        closed = np.ones(len(low), np.bool_)
        pieces, possible = self.variate.pieces(Pieces(low, high, closed & low_closed, closed))
        first = np.append(0, possible.cumsum()).astype(np.int64)
        return Cells(np.arange(len(low), dtype=np.int32), first, *pieces.take(possible))


def joined(parts: Sequence[Events]) -> Events:
    """Equally long tables about different variates, side by side."""
    return Events(parts[0].n_rows, {k: v for part in parts for k, v in part.columns.items()})


def crossed(parts: Sequence[Events]) -> Events:
    """Every combination of the rows of tables about different variates, the last one fastest."""
    places = np.indices([part.n_rows for part in parts]).reshape(len(parts), -1)
    return joined([part.take(rows) for part, rows in zip(parts, places, strict=True)])
