"""Predictions for many rows, as the command line and the scikit-learn estimators make them."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from finetti.arguments import whole_number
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
    count = math.ceil(whole_number("n_draws", n_draws) / chains) * chains
    posterior = replace(thinned(knowledge.posterior, count), n_chains=chains)
    return replace(knowledge, posterior=posterior)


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
    posterior, axis = knowledge.posterior, Axis.of(knowledge, name)
    units = axis.snapped(posterior.typical_units(_UNITS)[name])
    ends = np.quantile(units, [_BIN_SHARES[0] / 2, 1 - _BIN_SHARES[0] / 2], method="nearest")
    units = units.clip(*ends)
    edges = np.unique(np.quantile(units, _BIN_SHARES, method="nearest"))
    edges = edges[edges < ends[1]]
    places = np.searchsorted(edges, units)
    centres = np.bincount(places, units) / np.bincount(places)

    bins, conditions = axis.bins(edges), asking.ask(knowledge, x, "x", "condition", None)
    found = np.empty(len(x))
    for rows in asking.chunks(len(x), bins.n_rows * posterior.n_draws):
        logs = posterior.log_probability(bins, conditions.rows(rows), paired=False, threads=threads)
        found[rows] = centres @ np.exp(logs).mean(axis=-1)
    return found
