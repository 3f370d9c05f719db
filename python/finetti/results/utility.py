"""Decisions: the expected utility of each action."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.results.draws import Floats
from finetti.results.result import Result
from finetti.results.side import Side
from finetti.results.summary import summarise

if TYPE_CHECKING:
    from finetti.results.probability import Probability

_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExpectedUtility(Result):
    """Expected utilities, with the axes action and x."""

    @property
    def actions(self) -> NDArray[Any]:
        """The labels of the actions, or their row numbers if the utilities had none."""
        return self.sides[0].table["action"].to_numpy(copy=True)

    @property
    def best(self) -> NDArray[Any]:
        """For each row of x, the action with the highest expected utility."""
        actions: NDArray[Any] = self.actions[self.values.argmax(axis=0)]
        return actions

    @property
    def probability_best(self) -> Floats:
        """How probable it is that each action is the best for the population. Ties are shared."""
        samples = self.summary.samples
        tie = 1e-12 * np.abs(samples).max(axis=0, initial=0)
        wins = samples >= samples.max(axis=0, initial=-np.inf) - tie
        shares: Floats = (wins / wins.sum(axis=0)).mean(axis=-1)
        return shares

    @property
    def value_of_information(self) -> Floats:
        """For each row of x, the utility to be gained by knowing the population exactly."""
        samples = self.summary.samples
        chosen = samples[self.values.argmax(axis=0), np.arange(samples.shape[1])]
        regret: Floats = (samples.max(axis=0) - chosen).mean(axis=-1)
        return regret

    @property
    def quantity(self) -> str:
        return "expected utility"

    @property
    def notation(self) -> tuple[str, str]:
        return "expected utility(", ")"

    def extra_columns(self) -> dict[str, Floats]:
        return {"probability_best": self.probability_best}


def expected_utility(p: Probability, u: Any) -> ExpectedUtility:
    _check_outcomes(p)
    p.require_samples("expected_utility")
    y, x = p.sides
    actions, utilities = _utility_table(u, y)
    old = p.summary
    summary = summarise(
        np.tensordot(utilities, old.samples, axes=1),
        old.kept,
        old.levels,
        values=utilities @ old.values,
        errors=np.tensordot(utilities, old.errors, axes=1),
    )
    side = Side("action", pd.DataFrame({"action": actions.to_flat_index()}))
    return ExpectedUtility(
        summary=summary, sides=(side, x), knowledge_id=p.knowledge_id, asked_tails=p.asked_tails
    )


def _check_outcomes(p: Probability) -> None:
    if p.paired:
        raise InputError(
            "expected_utility needs every outcome for each condition. Do not pair them."
        )
    if p.densities.any():
        raise InputError(
            "expected_utility needs probabilities, and these are densities. "
            "Ask for intervals that divide up the outcome's range."
        )
    totals = p.values.sum(axis=0)
    off = np.abs(totals - 1) > _SUM_TOLERANCE
    if off.any():
        raise InputError(
            f"The outcomes' probabilities in {p.title} sum to {totals[off.argmax()]:.4g}, not 1. "
            "For expected_utility, the rows of y must cover every possible outcome once."
        )


def _utility_table(u: Any, outcomes: Side) -> tuple[pd.Index[Any], Floats]:
    """The actions, and their utilities with a column for each outcome in order."""
    try:
        if isinstance(u, Mapping):
            table = pd.DataFrame(dict(u)).T
            labelled = any(isinstance(row, Mapping | pd.Series) for row in u.values())
        else:
            labelled = isinstance(u, pd.DataFrame)
            table = u if labelled else pd.DataFrame(np.array(u, dtype=float, ndmin=2))
        numbers = table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The utilities must be a table of numbers, with a row for each action and a column "
            "for each outcome."
        ) from error
    if not len(table):
        raise InputError("The utilities have no rows. Give one for each action.")
    numbers = numbers[:, outcomes.order_of(table.columns, "columns of utilities", labelled)]
    if not np.isfinite(numbers).all():
        action, outcome = np.argwhere(~np.isfinite(numbers))[0].tolist()
        raise InputError(
            f"The utility of action {table.index[action]} for {outcomes.labels()[outcome]} is "
            f"{numbers[action, outcome]}. Give a finite number."
        )
    return table.index, numbers
