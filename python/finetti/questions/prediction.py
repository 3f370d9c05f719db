"""Predictions for many rows, as the command line and the scikit-learn estimators make them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import wraps
from statistics import NormalDist
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from finetti.arguments import whole_number
from finetti.events import Events
from finetti.pieces import Floats
from finetti.questions import asking
from finetti.questions.axis import Axis
from finetti.questions.thinning import thinned

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge

_UNITS = 20_000
_BIN_SHARES = [NormalDist().cdf(score) for score in np.linspace(-3.2, 3.2, 49)]


def with_fewer_draws(knowledge: Knowledge, n_draws: int) -> Knowledge:
    """The knowledge with about so many draws, equally many from each chain."""
    chains = knowledge.posterior.n_chains
    return _thinned(knowledge, math.ceil(whole_number("n_draws", n_draws) / chains) * chains)


def level_probabilities(
    knowledge: Knowledge, name: Hashable, x: pd.DataFrame, threads: int | None
) -> Floats:
    """The probabilities of a variate's levels, as rows of `x` by levels."""
    y = knowledge.grid([name])
    answer = knowledge.pr(y, x, n_samples=None, quantiles=None, threads=threads, progress=False)
    return answer.values.T


def means(knowledge: Knowledge, name: Hashable, x: pd.DataFrame, threads: int) -> Floats:
    """A number's predictive mean for each row of `x`, summed over 50 bins or fewer.

    A bin stands for the population's mean within it. So a tail too long to have a mean does no
    harm, and a variate with few values, each in its own bin, gets its exact mean.
    """
    posterior, (bins, centres) = knowledge.posterior, _bins(knowledge, name)
    conditions = asking.ask(knowledge, x, "x", "condition", None)
    found = np.empty(len(x))
    for rows in asking.chunks(len(x), bins.n_rows * posterior.n_draws):
        logs = posterior.log_probability(bins, conditions.rows(rows), paired=False, threads=threads)
        found[rows] = centres @ np.exp(logs).mean(axis=-1)
    return found


def _remembered[T](make: Callable[[Knowledge, Any], T]) -> Callable[[Knowledge, Any], T]:
    """Keeps what is made for as long as its knowledge lives, as rows may come one at a time."""
    made: WeakKeyDictionary[Knowledge, dict[Hashable, T]] = WeakKeyDictionary()

    @wraps(make)
    def recall(knowledge: Knowledge, key: Hashable) -> T:
        known = made.setdefault(knowledge, {})
        if key not in known:
            known[key] = make(knowledge, key)
        return known[key]

    return recall


@_remembered
def _thinned(knowledge: Knowledge, count: int) -> Knowledge:
    posterior = replace(thinned(knowledge.posterior, count), n_chains=knowledge.posterior.n_chains)
    return replace(knowledge, posterior=posterior)


@_remembered
def _bins(knowledge: Knowledge, name: Hashable) -> tuple[Events, Floats]:
    """Bins that divide up a number's domain, and the population's mean within each."""
    axis = Axis.of(knowledge, name)
    units = axis.snapped(knowledge.posterior.typical_units(_UNITS)[name])
    ends = np.quantile(units, [_BIN_SHARES[0] / 2, 1 - _BIN_SHARES[0] / 2], method="nearest")
    units = units.clip(*ends)
    edges = np.unique(np.quantile(units, _BIN_SHARES, method="nearest"))
    edges = edges[edges < ends[1]]
    places = np.searchsorted(edges, units)
    return axis.bins(edges), np.bincount(places, units) / np.bincount(places)
