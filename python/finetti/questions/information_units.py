"""Mutual information as a mean over simulated units, for groups with too many outcomes to list.

Each draw makes its own units. Units shared by all draws would need importance weights, and with
many variates a single unit takes all the weight.
"""

import math

import numpy as np

from finetti.events import Events
from finetti.pieces import Floats
from finetti.posterior import Posterior
from finetti.questions.asking import log_conditional
from finetti.questions.axis import Axis, joined
from finetti.questions.information_sums import Estimate, chance_share
from finetti.questions.thinning import only_draws
from finetti.questions.units import generator, new_values
from finetti.results.draws import Positions

_UNITS_A_DRAW = 2048
_FEWEST_UNITS = 2**17
_MOST_ROUNDS = 4
_PREDICTIVE_UNITS = 2048
_LEAST_LOG = -1e100  # stands for the log of 0, without making a ratio NaN


def by_units(
    posterior: Posterior, y1: list[Axis], y2: list[Axis], x: Events, threads: int
) -> Estimate:
    """The information given the one row of x."""
    n_draws, random = posterior.n_draws, generator(0)

    def log_probabilities(some: Posterior, draws: Positions) -> Floats:
        """Of new units from these draws: y1 with y2, y1 and y2, by units by all draws of `some`."""
        axes, rows = y1 + y2, np.zeros(len(draws), np.int32)
        values = new_values(some, axes, x, rows, draws, random, threads)
        parts = [axis.at(column) for axis, column in zip(axes, values, strict=True)]
        groups = map(joined, (parts, parts[: len(y1)], parts[len(y1) :]))
        logs = [log_conditional(some, y, x, paired=False, threads=threads)[:, 0] for y in groups]
        return np.array(logs)

    def own_ratios(draw: int) -> Floats:
        count = max(_UNITS_A_DRAW, _FEWEST_UNITS // n_draws)
        some = only_draws(posterior, np.array([draw]))
        return _ratio(log_probabilities(some, np.zeros(count, np.intp)))[:, 0]

    # More units follow while their noise outweighs the differences between the draws.
    ratios = np.empty((n_draws, 0))
    for _ in range(_MOST_ROUNDS):
        ratios = np.hstack([ratios, [own_ratios(draw) for draw in range(n_draws)]])
        means, noise = ratios.mean(axis=1), ratios.var(axis=1) / ratios.shape[1]
        if n_draws == 1 or noise.mean() < means.var() / 2:
            break

    # The predictive information is the draws' mean less a gap, which few units can measure.
    owners = np.arange(n_draws).repeat(math.ceil(_PREDICTIVE_UNITS / n_draws))
    logs = log_probabilities(posterior, owners)
    units = np.arange(len(owners))
    predictive = _ratio(_log_mean(logs, n_draws))
    gaps = _ratio(logs[:, units, owners]) - predictive
    terms = means - gaps.reshape(n_draws, -1).mean(axis=-1)
    chance = 0.0
    if n_draws > 1:
        logs[:, units, owners] = _LEAST_LOG
        chance = chance_share(
            terms.mean(), (predictive - _ratio(_log_mean(logs, n_draws - 1))).mean()
        )

    # The noise of simulation is known, and is taken out of the band.
    signal = max(means.var() - noise.mean(), 0) / max(means.var(), 1e-300)
    samples = means.mean() + math.sqrt(signal) * (means - means.mean())
    # Among many draws that noise shows in the terms' scatter, but one draw has none.
    error = math.hypot(math.sqrt(noise.mean()) / n_draws, chance)
    return Estimate(samples, terms - chance, 0.0, error)


def _log_mean(logs: Floats, count: int) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=-1) - math.log(count))


def _ratio(logs: Floats) -> Floats:
    ratio: Floats = logs[0] - logs[1] - logs[2]
    return ratio
