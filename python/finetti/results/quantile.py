"""The result of `quantile`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from finetti.results.draws import Floats
from finetti.results.result import Result
from finetti.results.side import Side


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Quantile(Result):
    """Quantiles of one variate, with the axes p and x.

    For an ordinal, the summary holds positions among `levels`. The values, quantiles and samples
    are then the levels themselves, and an accuracy counts steps from level to level.
    """

    name: Hashable
    levels: tuple[Any, ...] | None = None
    step: float = 0.0

    @property
    def p(self) -> Floats:
        return self.sides[0].table["p"].to_numpy(dtype=float, copy=True)

    @property
    def quantity(self) -> str:
        return f"quantile of {self.name}"

    @property
    def notation(self) -> tuple[str, str]:
        return f"quantile({self.name}; ", ")"

    @property
    def ordinal_levels(self) -> tuple[Any, ...] | None:
        return self.levels

    @property
    def grid_step(self) -> float:
        return self.step


def p_side(p: Floats) -> Side:
    """The first side of a `Quantile`."""
    return Side("p", pd.DataFrame({"p": np.array(p)}), numeric=frozenset({"p"}))
