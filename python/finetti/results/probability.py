"""The result of `pr`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.results.draws import Floats, Positions
from finetti.results.result import Contrast, Result
from finetti.results.side import Side
from finetti.results.summary import summarise
from finetti.results.utility import ExpectedUtility, expected_utility


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Probability(Result):
    """Pr(y | x), with the axes y and x, or one axis if their rows were paired."""

    log_values: Floats  # finite where `values` underflows
    densities: NDArray[
        np.integer
    ]  # per row of y: 0 for a probability, n for a density in n variates

    @property
    def y(self) -> pd.DataFrame:
        """The outcomes as asked."""
        return self.sides[0].table.copy()

    def __rsub__(self, other: float) -> Contrast:
        """`1 - p`: the probability that the outcome does not happen."""
        if not (isinstance(other, Real) and other == 1):
            return NotImplemented
        if self.densities.any():
            raise InputError("A density has no complement. Ask about an interval or a tail.")
        zeros = self.summary.map(np.zeros_like)
        ones = replace(zeros, values=zeros.values + 1, samples=zeros.samples + 1)
        complement = replace(self, summary=ones) - self
        return replace(complement, compared="1 vs probability", compared_notation=("1 vs Pr(", ")"))

    def average(self, weights: Any) -> Probability:
        """The weighted mean over the rows of x, draw by draw.

        With each stratum's share of the population as its weight, it corrects a sample whose strata
        are out of proportion. A dict or a Series is matched to the rows of x by label.
        """
        y, x = self.sides
        if self.paired or not x.columns:
            raise InputError("average needs a result with an axis x. Ask with x, and not paired.")
        self.require_samples("average")
        shares = shares_of(x, weights, "weights")
        old = self.summary
        summary = summarise(
            (shares @ old.samples)[:, None],
            old.kept,
            old.levels,
            values=old.values @ shares,
            errors=shares @ old.errors,
        )
        used = shares > 0
        terms = self.log_values[:, used] + np.log(shares[used])
        log_values = np.logaddexp.reduce(terms, axis=1, keepdims=True)
        return replace(self, summary=summary, sides=(y, x.averaged()), log_values=log_values)

    def expected_utility(self, u: Any) -> ExpectedUtility:
        """What each action is worth under each condition, if the rows of y are the outcomes.

        `u` has a row for each action and a column for each outcome. It is an array, or a frame or
        a dict of actions whose outcomes are matched by label.
        """
        return expected_utility(self, u)

    @property
    def quantity(self) -> str:
        if not self.densities.any():
            return "probability"
        return "probability density" if self.densities.all() else "probability or density"

    @property
    def notation(self) -> tuple[str, str]:
        return "density(" if self.densities.size and self.densities.all() else "Pr(", ")"

    @property
    def reference(self) -> float:
        return 0.0

    def extra_columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        if self.densities.size and self.densities.min() != self.densities.max():
            columns["densities"] = self.dimensions()
        out_of_range = (self.values == 0) | np.isinf(self.values)
        if np.isfinite(self.log_values[out_of_range]).any():
            columns["log_value"] = self.log_values
        return columns

    def dimensions(self) -> NDArray[np.integer]:
        per_row = self.densities if self.paired else self.densities[:, None]
        return np.broadcast_to(per_row, self.values.shape)

    def _take(self, axis: int, rows: Positions) -> Self:
        return replace(
            super()._take(axis, rows),
            log_values=self.log_values.take(rows, axis),
            densities=self.densities[rows] if axis == 0 else self.densities,
        )


def shares_of(side: Side, weights: Any, what: str) -> Floats:
    """One weight for each row of a side, matched by label if they have labels, summing to 1."""
    try:
        column = pd.Series(dict(weights) if isinstance(weights, Mapping) else weights)
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers, one for each row of {side.name}.") from error
    labelled = isinstance(weights, Mapping | pd.Series)
    numbers = numbers[side.order_of(column.index, what, labelled)]
    bad = ~(np.isfinite(numbers) & (numbers >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise InputError(
            f"The {what} give {numbers[row]} to {side.labels()[row]}. Give numbers from 0 up."
        )
    if not numbers.any():
        raise InputError(f"The {what} are all 0. At least one must be positive.")
    numbers = numbers / numbers.max()
    shares: Floats = numbers / numbers.sum()
    return shares
