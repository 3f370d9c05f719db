"""The variates as the core sees them."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from finetti import _core
from finetti.events import Events
from finetti.models.coordinates import Coordinate, Line
from finetti.pieces import Flags, Floats


@dataclass(frozen=True)
class Layout:
    """Each variate's coordinate, and the number of factors: none in the product model."""

    coordinates: Mapping[Hashable, Coordinate]
    factors: int

    @cached_property
    def core(self) -> _core.Model:
        return _core.Model([each.core() for each in self.coordinates.values()], self.factors)

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (self.coordinates, self.factors)

    def index(self, name: Hashable) -> int:
        return list(self.coordinates).index(name)

    def for_core(self, events: Events) -> _core.Events:
        columns = [
            coordinate.for_core(events.columns[name]) if name in events.columns else None
            for name, coordinate in self.coordinates.items()
        ]
        return _core.Events(events.n_rows, columns)

    def points(self, events: Events) -> Iterator[tuple[Line, Flags, Floats]]:
        """For each variate with densities: its line, the rows that have one, and their values."""
        for name, cells in events.columns.items():
            line = self.coordinates[name]
            is_point = cells.low == cells.high
            if not (isinstance(line, Line) and is_point.any()):
                continue
            is_point &= ~np.isin(cells.low, line.heaps)
            # The appended entries serve impossible cells, and the code -1 of "anything".
            piece = np.append(np.where(np.diff(cells.first) > 0, cells.first[:-1], -1), -1)
            rows = np.append(is_point, False)[piece[cells.codes]]
            yield line, rows, cells.low[piece[cells.codes[rows]]]
