"""Mutual information as a sum over a table of joint outcomes, with numbers put into bins.

All draws share one table, so their differences hold no noise of integration. What its bins hide is
measured on a much finer table in a few of the draws, and added.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from finetti.events import Events
from finetti.pieces import Floats
from finetti.posterior import Posterior
from finetti.questions.asking import chunks, log_conditional
from finetti.questions.axis import Axis, crossed
from finetti.questions.pace import Pace
from finetti.questions.thinning import thinned
from finetti.questions.units import generator, new_values
from finetti.variates import Continuous

_MOST_OUTCOMES = 4096
_MOST_BINNED_OUTCOMES = 1024
_BINS = 20
_FEWEST_BINS = 12
_REFINEMENT = 5
_REFINED_DRAWS = 24
_UNITS_FOR_EDGES = 8192


class Estimate(NamedTuple):
    """A mutual information in nats."""

    samples: Floats  # each draw's own
    terms: Floats  # for each draw; their mean is the value, and their scatter gives its error
    excess: float  # of that mean over the one in which no draw helps to predict its own outcomes
    error: float = 0.0  # of integration, as far as the terms do not show it


def chance_share(information: float, excess: float) -> float:
    """How much a mean of few draws overstates information, by taking their quirks for a pattern.

    Leaving each draw out understates it by as much, so the truth lies halfway.
    """
    return min(abs(excess), max(information, 0)) / 2


def bin_count(axes: list[Axis]) -> int | None:
    """How many bins each variate with many values gets, or None if no table is small enough."""
    listed = [len(values) for axis in axes if (values := _few_values(axis)) is not None]
    binned, outcomes = len(axes) - len(listed), math.prod(listed)
    if outcomes > _MOST_OUTCOMES:
        return None
    if not binned:
        return 0
    bins = min(_BINS, int((_MOST_BINNED_OUTCOMES / outcomes) ** (1 / binned)))
    return bins if bins >= _FEWEST_BINS else None


def by_sums(
    posterior: Posterior, y1: list[Axis], y2: list[Axis], x: Events, threads: int
) -> Estimate:
    """The information given the one row of x, for groups that have a `bin_count`."""
    axes, bins = y1 + y2, bin_count(y1 + y2) or 0
    rows = np.zeros(_UNITS_FOR_EDGES if bins else 0, np.int32)
    draws = np.linspace(0, posterior.n_draws, len(rows), endpoint=False).astype(np.int32)
    units = new_values(posterior, axes, x, rows, draws, generator(0), threads)

    def summed(some: Posterior, count: int) -> Estimate:
        parts = [_outcomes(axis, values, count) for axis, values in zip(axes, units, strict=True)]
        return _sum(some, crossed(parts[: len(y1)]), crossed(parts[len(y1) :]), x, threads)

    whole = summed(posterior, bins)
    if not bins:
        return whole
    few = thinned(posterior, _REFINED_DRAWS)
    return _refined(whole, summed(few, bins), summed(few, bins * _REFINEMENT))


def _refined(whole: Estimate, coarse: Estimate, fine: Estimate) -> Estimate:
    """Add to all draws what the finer table adds in a few."""
    gains = fine.terms - coarse.terms
    chance = chance_share(gains.mean(), fine.excess - coarse.excess)
    gain = gains.mean() - chance
    # Bins hide more in a draw with more information, so the gain is a line through the few draws.
    own_gains, offsets = fine.samples - coarse.samples, coarse.samples - coarse.samples.mean()
    slope = max(offsets @ own_gains / (offsets @ offsets + 1e-18), 0)
    samples = whole.samples + own_gains.mean() + slope * (whole.samples - coarse.samples.mean())
    # The fine bins still hide a 24th of the gain where densities are smooth, and more at an edge.
    error = math.hypot(gain / 8, gains.std() / math.sqrt(len(gains)), chance)
    return Estimate(np.maximum(samples, whole.samples), whole.terms + gain, whole.excess, error)


def _few_values(axis: Axis) -> Floats | None:
    """All the variate's values, unless they have an order and are more than its bins would be."""
    variate = axis.variate
    if not isinstance(variate, Continuous):
        few = len(variate.levels) <= _BINS or not variate.ordered
        return np.arange(len(variate.levels), dtype=np.float64) if few else None
    if variate.max - variate.min >= _BINS * axis.step:
        return None
    return np.arange(variate.min, variate.max + axis.step / 2, axis.step)


def _outcomes(axis: Axis, units: Floats, bins: int) -> Events:
    """Events of which exactly one happens: the variate's values, or bins at quantiles of units."""
    if (values := _few_values(axis)) is not None:
        return axis.at(values)
    # Bins of equal probability would be too wide in the tails.
    normal = NormalDist()
    shares = [normal.cdf(1.5 * normal.inv_cdf(k / bins)) for k in range(1, bins)]
    edges = np.quantile(units, shares, method="inverted_cdf")
    return axis.bins(np.union1d(edges, axis.before(edges[np.isin(edges, axis.atoms)])))


def _sum(posterior: Posterior, y1: Events, y2: Events, x: Events, threads: int) -> Estimate:
    n_draws = posterior.n_draws
    first, second = np.empty((y1.n_rows, n_draws)), np.zeros((y2.n_rows, n_draws))
    sums, pace = np.zeros((3, n_draws)), Pace(y1.n_rows * y2.n_rows, n_draws)
    for at in chunks(y1.n_rows, y2.n_rows * n_draws):
        y = crossed([y1.take(np.arange(at.start, at.stop)), y2])
        joint = np.empty((y.n_rows, n_draws))
        for run in pace.runs(y.n_rows):
            part = y.take(np.arange(run.start, run.stop))
            logs = log_conditional(posterior, part, x, paired=False, threads=threads)
            np.exp(logs[:, 0], out=joint[run])
        sums += _mean_logs(joint)
        table = joint.reshape(-1, y2.n_rows, n_draws)
        first[at] = table.sum(axis=1)
        second += table.sum(axis=0)
    own, predictive, left_out = sums - _mean_logs(first) - _mean_logs(second)
    # The probabilities of a table need not sum to exactly 1, as they come from quadrature.
    total = first.sum(axis=0)
    terms = predictive / total + np.log(total.mean())
    return Estimate(own / total + np.log(total), terms, (predictive - left_out).mean())


def _mean_logs(masses: Floats) -> Floats:
    """Each draw's expected log probability: by itself, by all draws, and by the other draws."""
    n_draws, total = masses.shape[-1], masses.sum(axis=-1, keepdims=True)
    others = (total - masses) / (n_draws - 1) if n_draws > 1 else masses
    judges = (masses, total / n_draws, others)
    return np.array([(masses * np.log(np.maximum(each, 1e-300))).sum(axis=0) for each in judges])
