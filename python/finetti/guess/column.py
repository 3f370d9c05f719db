"""What the guess knows of one column, and what it concludes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from finetti.variates import Variate

MAX_LEVELS = 200
MAX_UNITS = 20  # more subjects than this are not levels: the next unit will be a new one


@dataclass(frozen=True)
class Column:
    """A column's distinct values and how often each occurs.

    The members of sets and the ends of intervals count as values, and make it `coarse`.
    """

    name: Hashable
    values: NDArray[Any]
    counts: NDArray[np.int64]
    coarse: bool = False

    @property
    def size(self) -> int:
        """How many values there are, repeats included."""
        return int(self.counts.sum())


class Guess(NamedTuple):
    """A variate and the reason for it, or None and the reason to leave the column out."""

    variate: Variate | None
    reason: str
