"""Quantiles of one variate: of the predictive distribution, and of each draw."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from finetti.errors import InputError
from finetti.events import Events
from finetti.progress import progress_bar
from finetti.questions import asking
from finetti.questions.asking import QUANTILES, log_conditional, naming_impossible
from finetti.questions.axis import Axis
from finetti.questions.pace import Pace
from finetti.results.draws import Draws, Floats, Positions
from finetti.results.quantile import Quantile, p_side
from finetti.results.summary import Summary, summarise
from finetti.threads import thread_count
from finetti.variates import Ordinal

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge
    from finetti.posterior import Posterior

_CLOSENESS = 1e-6  # of an unrounded quantile's CDF to p, as a share of the smaller tail
_SECANT_ROUNDS = 7  # after these, every other round halves the bracket
_SEARCH_COST = 6  # probabilities that a search takes, roughly


def quantile(
    knowledge: Knowledge,
    name: Hashable,
    p: Any,
    x: Any = None,
    *,
    tails: Mapping[Any, Any] | None = None,
    n_samples: int | float | str | None = "all",
    quantiles: Sequence[float] | float | None = QUANTILES,
    threads: int | None = None,
    progress: bool | None = None,
) -> Quantile:
    """The least value v of a variate with Pr(variate <= v | x) >= p, for each p and row of `x`.

    The samples are each draw's own quantile: what it could be in the whole population.

    Args:
        name: A continuous or ordinal variate. The answer is on its grid, or one of its levels.
        p: One or more probabilities between 0 and 1. The median is at 0.5.
        x: The conditions. They may confine the variate itself, as in survival given T >= 2.
        tails, n_samples, quantiles, threads, progress: As in `pr`.
    """
    axis = Axis.of(knowledge, knowledge.metadata.resolve(name))
    if not axis.variate.ordered:
        raise InputError(
            f"{axis.name!r} is nominal: its levels have no order, and so no quantiles. "
            "Ask pr for their probabilities, or declare the variate ordinal."
        )
    shares = _shares(p)
    conditions = asking.ask(knowledge, x, "x", "condition", tails)
    asking.check_tails_are_used(knowledge, tails, conditions)
    shape, levels = (len(shares), len(conditions)), asking.quantile_levels(quantiles)
    asking.check_size(shape, levels)
    draws = asking.draws_of(knowledge)
    kept = asking.draws_to_keep(draws, n_samples, shape[0] * shape[1])
    posterior, threads = knowledge.posterior, thread_count(threads)

    summary = Summary.empty(shape, draws, levels, kept)
    with progress_bar(shape[0] * shape[1], "Answering", progress) as bar:
        for ps, xs in Pace(summary.values.size, len(draws), _SEARCH_COST).tiles(*shape):
            search = Search(posterior, axis, shares[ps], conditions.rows(xs), threads)
            with naming_impossible(posterior, conditions, xs):
                values = search.values()
                errors = search.batch_errors(values, draws)
            out = summary.map(itemgetter((ps, xs)))
            summarise(
                search.samples.reshape(*out.values.shape, -1),
                draws,
                levels,
                kept,
                values=values,
                errors=errors,
                discrete=axis.step > 0,
                out=out,
            )
            bar.update(len(values))
    return Quantile(
        summary=summary,
        sides=(p_side(shares), conditions.side),
        knowledge_id=knowledge.id,
        asked_tails=dict(tails or {}),
        name=axis.name,
        levels=axis.variate.levels if isinstance(axis.variate, Ordinal) else None,
        step=axis.step,
    )


def _shares(p: Any) -> Floats:
    given = np.array(list(p) if np.iterable(p) else [p], dtype=object)
    for share in given:
        if not (isinstance(share, float | np.floating) and 0 < share < 1):
            raise InputError(
                f"p must be numbers above 0 and below 1, such as 0.5 for the median, "
                f"not {share!r:.80}."
            )
    return given.astype(np.float64)


@dataclass(frozen=True)
class Search:
    """Finds where the mean CDF first reaches p. Its entries are every p with every row of x."""

    posterior: Posterior
    axis: Axis
    p: Floats
    x: Events
    threads: int

    @cached_property
    def samples(self) -> Floats:
        """Each draw's own quantile, as entries by draws."""
        found = self.posterior.quantile(self.axis.name, self.p, self.x, threads=self.threads)
        found = self.axis.within(found, self.x, np.arange(self.x.n_rows)[:, None])
        return found.reshape(-1, self.posterior.n_draws)

    def values(self) -> Floats:
        """The secant method, kept within a bracket that starts as the range of the samples."""
        p = self.p.repeat(self.x.n_rows) * (1 - 1e-12)  # 0.2 + 0.5 must reach 0.7
        slack = np.minimum(p, 1 - p) * (0 if self.axis.step else _CLOSENESS)
        low, high = self.axis.before(self._ordered[:, 0]), self._ordered[:, -1].copy()
        # Each entry's last two probes, and by how much their CDF overshot.
        probes, excess = np.full((2, 2, len(p)), np.nan)
        at, rounds = np.arange(len(p)), 0
        while len(at := at[self._has_room(low[at], high[at])]):
            with np.errstate(all="ignore"):
                slope = np.diff(excess[:, at], axis=0)[0] / np.diff(probes[:, at], axis=0)[0]
                guess = probes[1, at] - excess[1, at] / slope
            trusted = (guess > low[at]) & (guess < high[at])
            trusted &= rounds < _SECANT_ROUNDS or rounds % 2 == 0
            guess = np.where(trusted, guess, self._middle(at, low[at], high[at]))
            probe = self._value_inside(guess, low[at], high[at])
            over = self._cdf(at, probe).mean(axis=-1) - p[at]
            low[at[over < 0]], high[at[over >= 0]] = probe[over < 0], probe[over >= 0]
            probes[:, at] = probes[1, at], probe
            excess[:, at] = excess[1, at], over - slack[at] / 2
            at, rounds = at[(over < 0) | (over >= slack[at])], rounds + 1
        return high

    def batch_errors(self, values: Floats, draws: Draws) -> Floats:
        """The errors of the CDF at the values, turned into errors of the values."""
        entries, last = np.arange(len(values)), len(draws) - 1
        spread = self._ordered[:, last - last // 20] - self._ordered[:, last // 20]
        width = np.full(len(values), self.axis.step) if self.axis.step else spread / 20
        below, reached = self._cdf(entries, values - width), self._cdf(entries, values)
        p = self.p.repeat(self.x.n_rows)
        gaps = np.abs([below.mean(axis=-1) - p, reached.mean(axis=-1) - p])
        errors = draws.batch_errors(np.where((gaps[0] < gaps[1])[:, None], below, reached))
        error = np.maximum(draws.standard_error(errors), 1e-300)
        with np.errstate(over="ignore"):
            accuracy = width * (error / np.maximum((reached - below).mean(axis=-1), 1e-300))
            # On a grid, a CDF within its error of p could as well have given the next value.
            slip = self.axis.step * np.sqrt(0.5 * np.exp(-0.5 * (gaps.min(axis=0) / error) ** 2))
        accuracy = np.maximum(accuracy, slip).clip(max=np.ptp(self._ordered, axis=-1))
        accuracy = accuracy.clip(max=1e300)  # a far tail's errors must not overflow when summed
        errors /= error[:, None]
        errors *= -accuracy[:, None]
        return errors

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.samples, axis=-1)

    def _cdf(self, entries: Positions, values: Floats) -> Floats:
        y, x = self.axis.up_to(values), self.x.take(entries % self.x.n_rows)
        return np.exp(log_conditional(self.posterior, y, x, paired=True, threads=self.threads))

    def _has_room(self, low: Floats, high: Floats) -> Any:
        return self.axis.before(high) - self.axis.step / 2 > low

    def _middle(self, entries: Positions, low: Floats, high: Floats) -> Floats:
        """The middle one of the samples in the bracket, which no long tail can mislead."""
        ordered = self._ordered[entries]
        start, stop = (ordered <= low[:, None]).sum(axis=-1), (ordered < high[:, None]).sum(axis=-1)
        sample = ordered[np.arange(len(entries)), (start + stop) // 2]
        return np.where(start < stop, sample, low / 2 + high / 2)

    def _value_inside(self, guess: Floats, low: Floats, high: Floats) -> Floats:
        """A value near the guess, strictly between the ends. Jumps of the CDF are tried first."""
        axis = self.axis
        above_low = -axis.before(-low)
        probe = axis.snapped(guess.clip(above_low, axis.before(high)))
        if not len(axis.atoms):
            return probe
        jumps = np.concatenate([axis.atoms, axis.before(axis.atoms)])
        inside = (jumps > low[:, None]) & (jumps < high[:, None])
        nearest = np.where(inside, np.abs(jumps - probe[:, None]), np.inf).argmin(axis=-1)
        return np.where(inside.any(axis=-1), jumps[nearest], probe)
