"""The results of `mutual_information` and `associations`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from finetti.errors import InputError
from finetti.results.draws import Floats
from finetti.results.result import Result
from finetti.results.side import Side

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BASES = {"Sh": 2.0, "nat": math.e, "Hart": 10.0}


def nats_per_unit(unit: Any) -> float:
    base = _BASES.get(unit) if isinstance(unit, str) else unit
    if not (isinstance(base, Real) and 1 < float(base) < math.inf):
        raise InputError(f'unit must be "Sh", "nat", "Hart" or a base above 1, not {unit!r:.80}.')
    return math.log(base)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _InUnits(Result):
    unit: str | float  # of the summary's numbers

    @property
    def r_gauss(self) -> Floats:
        """The correlation of a normal pair with the same information: from 0 to 1."""
        nats = np.maximum(self.summary.values, 0) * nats_per_unit(self.unit)
        return np.sqrt(-np.expm1(-2 * nats))

    @property
    def quantity(self) -> str:
        return f"mutual information ({self._unit_text})"

    @property
    def reference(self) -> float:
        return 0.0

    def extra_columns(self) -> dict[str, Floats]:
        return {"r_gauss": self.r_gauss}

    @property
    def _unit_text(self) -> str:
        return self.unit if isinstance(self.unit, str) else f"base {self.unit:g}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Information(_InUnits):
    """The mutual information between two groups of variates, with the axis x."""

    y1: tuple[Hashable, ...]
    y2: tuple[Hashable, ...]

    @property
    def notation(self) -> tuple[str, str]:
        groups = "; ".join(", ".join(map(str, group)) for group in (self.y1, self.y2))
        return f"mutual information({groups}", f") in {self._unit_text}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Associations(_InUnits):
    """The mutual information of pairs of variates, with one axis: the pairs."""

    names: tuple[Hashable, ...]

    @property
    def notation(self) -> tuple[str, str]:
        return "mutual information(", f") in {self._unit_text}"

    def to_matrix(self, *, r_gauss: bool = False) -> pd.DataFrame:
        """The values, or their `r_gauss`, as a symmetric table.

        It is empty where a pair is not in the result, as on the diagonal.
        """
        names = pd.Index(self.names, dtype=object)
        pairs = self.sides[0].table
        first, second = (names.get_indexer(pd.Index(pairs[column])) for column in ("y1", "y2"))
        matrix = np.full((len(names), len(names)), np.nan)
        matrix[first, second] = matrix[second, first] = self.r_gauss if r_gauss else self.values
        return pd.DataFrame(matrix, index=names, columns=names, dtype="Float64")

    def plot(self, ax: Axes | None = None) -> Axes:  # type: ignore[override]
        """A heat map of the pairs."""
        from finetti.plots.heat_map import plot_associations

        return plot_associations(self, ax)


def pairs_side(pairs: Sequence[tuple[Hashable, Hashable]]) -> Side:
    """The one side of `Associations`."""
    return Side("pair", pd.DataFrame(list(pairs), columns=["y1", "y2"], dtype=object))
