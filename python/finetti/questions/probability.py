"""Pr(y | x): the probability of any event given any other."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.progress import progress_bar
from finetti.questions import asking
from finetti.questions.asking import QUANTILES, Asked, chunks, log_conditional, naming_impossible
from finetti.questions.pace import Pace
from finetti.results.draws import Draws, Floats
from finetti.results.probability import Probability, shares_of
from finetti.results.summary import Summary, summarise
from finetti.threads import thread_count

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge
    from finetti.posterior import Posterior

_SMALLEST_PLAIN_VALUE = 1e-280  # below it, the terms of a mean start to underflow


def pr(
    knowledge: Knowledge,
    y: Any,
    x: Any = None,
    *,
    tails: Mapping[Any, Any] | None = None,
    prior_y: Any = None,
    paired: bool = False,
    n_samples: int | float | str | None = "all",
    quantiles: Sequence[float] | float | None = QUANTILES,
    threads: int | None = None,
    progress: bool | None = None,
) -> Probability:
    """The probability of each row of `y` given each row of `x`, with its revisability.

    Args:
        y, x: Tables with one joint event a row, or names, which stand for their grid.
        tails: Turns a variate's values into intervals: `{"age": "<="}` asks for "at most".
        prior_y: Base rates for the rows of `y`, or `True` for equal ones. They take the place of
            the sample's own rates, through Bayes's theorem.
        paired: Row i of `y` meets only row i of `x`, and the result has one axis less.
        n_samples: How many draws' answers to keep: "all", a count, or `None`. A result keeps at
            most 40 million samples. Values and quantiles always use every draw.
        quantiles: The levels at which to state the revisability, or `None` to save their time.
        threads: How many threads to use; all by default.
        progress: Whether to show a bar; by default in terminals and notebooks, if the job is slow.

    A result holds at most 45 million answers with four quantiles, or 166 million without any.
    """
    if y is None:
        raise InputError("y is None. Give the outcome to ask about, such as {'name': value}.")
    base_rates = prior_y is not None and prior_y is not False
    outcomes = asking.ask(knowledge, y, "y", "condition" if base_rates else "outcome", tails)
    conditions = asking.ask(knowledge, x, "x", "condition", tails)
    asking.check_tails_are_used(knowledge, tails, outcomes, conditions)
    shape = _shape(outcomes, conditions, paired, base_rates)
    levels = asking.quantile_levels(quantiles)
    asking.check_size(shape, levels)
    draws = asking.draws_of(knowledge)
    kept = asking.draws_to_keep(draws, n_samples, math.prod(shape))

    summary, log_values = Summary.empty(shape, draws, levels, kept), np.empty(shape)
    threads = thread_count(threads)
    pool = ThreadPoolExecutor(threads)  # one for all parts: new threads are slow to get going
    job = _Job(knowledge.posterior, outcomes, conditions, draws, summary, threads, pool)
    if base_rates:
        rates = np.ones(len(outcomes)) if prior_y is True else prior_y
        densities: NDArray[np.integer] = np.zeros(len(outcomes), dtype=np.int64)
        parts = job.with_base_rates(shares_of(outcomes.side, rates, "base rates in prior_y"))
    else:
        densities = job.densities()
        parts = job.plain(paired, densities)

    with pool, progress_bar(log_values.size, "Answering", progress) as bar:
        for at, part_log_values in parts:
            log_values[at] = part_log_values
            bar.update(part_log_values.size)
    return Probability(
        summary=summary,
        sides=(outcomes.side, conditions.side),
        knowledge_id=knowledge.id,
        paired=bool(paired),
        asked_tails=dict(tails or {}),
        log_values=log_values,
        densities=densities,
    )


def Pr(Y: Any, X: Any = None, K: Any = None, **options: Any) -> Probability:
    """`K.pr(Y, X, **options)` in the notation Pr(Y | X, K).

    `K` is knowledge, the file that it was saved in, or a folder that holds that file.
    """
    from finetti.knowledge import Knowledge
    from finetti.storage import load

    knowledge = load(K) if isinstance(K, str | os.PathLike) else K
    if not isinstance(knowledge, Knowledge):
        raise InputError(f"K must be what learn returned, or the path of its file, not {K!r:.80}.")
    return pr(knowledge, Y, X, **options)


def _shape(y: Asked, x: Asked, paired: bool, base_rates: bool) -> tuple[int, ...]:
    if not y.events.columns:
        raise InputError(
            "y names no variate. Give the outcome to ask about, such as {'name': value}."
        )
    if base_rates and (paired or not x.events.columns):
        raise InputError(
            "prior_y weighs the rows of y against each other in the light of x. "
            "Give x, and do not set paired."
        )
    if base_rates and len(y) == 1:
        raise InputError(
            "prior_y weighs the rows of y against each other, so one row would always get 1. "
            "List the alternatives in y too, each with its base rate."
        )
    if not paired:
        return len(y), len(x)
    if len(y) != len(x) and x.events.columns:
        raise InputError(
            f"paired=True needs equally many rows, but y has {len(y)} and x has {len(x)}."
        )
    if len(y) != len(x):
        raise InputError("paired=True needs x. Without a condition, leave paired out.")
    return (len(y),)


_Part = tuple[tuple[slice, ...], Floats]  # a part just summarised, and its log values


@dataclass(frozen=True)
class _Job:
    """A question that is answered part by part."""

    posterior: Posterior
    y: Asked
    x: Asked
    draws: Draws
    summary: Summary
    threads: int
    pool: Executor

    def densities(self) -> NDArray[np.integer]:
        """The dimension of each row of y. A point that every condition fixes does not count."""
        y, x = self.y.events, self.x.events
        shared = y.columns.keys() & x.columns.keys()
        fixed = [name for name in shared if self.posterior.densities(x.only([name])).all()]
        return self.posterior.densities(y.without(fixed) if fixed else y)

    def plain(self, paired: bool, densities: NDArray[np.integer]) -> Iterator[_Part]:
        pace, n_y = Pace(self.summary.values.size, len(self.draws)), len(self.y)
        tiles = ((at, at) for at in pace.runs(n_y)) if paired else pace.tiles(n_y, len(self.x))
        for ys, xs in tiles:
            y, x = self.y.rows(ys), self.x.rows(xs)
            with naming_impossible(self.posterior, self.x, xs):
                logs = log_conditional(self.posterior, y, x, paired=paired, threads=self.threads)
            # Rounding must not lift a probability above 1.
            if not densities[ys].all() and logs.max() > 0:
                np.minimum(logs.T, np.where(densities[ys], np.inf, 0), out=logs.T)
            at = (ys,) if paired else (ys, xs)
            yield at, _log_means(logs, self._summarise(at, logs, logarithms=True).values)

    def with_base_rates(self, rates: Floats) -> Iterator[_Part]:
        with np.errstate(divide="ignore"):
            log_rates = np.log(rates)
        # Sums run over y, so its chunks must not follow the clock.
        square_side = math.isqrt(asking.CHUNK_NUMBERS // len(self.draws))
        y_chunks = chunks(len(self.y), len(self.draws) * min(len(self.x), square_side))
        pace = Pace(self.summary.values.size, len(self.draws))
        for xs in pace.runs(len(self.x), y_chunks[0].stop):
            yield from self._bayes(log_rates, y_chunks, xs)

    def _bayes(self, log_rates: Floats, y_chunks: list[slice], xs: slice) -> Iterator[_Part]:
        """Bayes's theorem for some conditions: one pass over y to normalise, and one to answer."""
        x = self.x.rows(xs)

        @lru_cache(maxsize=1)  # usually all of y is one chunk, and the second pass is free
        def log_joint(chunk: int) -> Floats:
            ys = y_chunks[chunk]
            y = self.y.rows(ys)
            with naming_impossible(self.posterior, self.y, ys):
                logs = log_conditional(self.posterior, x, y, paired=False, threads=self.threads)
            return np.add(logs.transpose(1, 0, 2), log_rates[ys, None, None], order="C")

        sums = (_log_sum(log_joint(chunk), axis=0) for chunk in range(len(y_chunks)))
        log_evidence = reduce(np.logaddexp, sums)
        impossible = np.flatnonzero(np.isinf(log_evidence).any(axis=-1))
        if len(impossible):
            why = " under every row of y with a base rate above 0"
            raise asking.impossible_condition(self.x.side, xs.start + impossible[0], why)
        log_total = _log_sum(log_evidence, axis=-1)[:, None]
        weights = np.exp(log_evidence - log_total) * len(self.draws)
        for chunk, ys in enumerate(y_chunks):
            log_values = np.minimum(_log_sum(log_joint(chunk), axis=-1) - log_total[:, 0], 0)
            values = np.exp(log_values)
            log_samples = log_joint(chunk) - log_evidence
            samples = _exp_in_place(np.minimum(log_samples, 0, out=log_samples))
            # The value is a ratio of two means; this is its first-order change in each draw.
            errors = self.draws.batch_errors(weights * (samples - values[..., None]))
            self._summarise((ys, xs), samples, values=values, errors=errors)
            yield (ys, xs), log_values

    def _summarise(self, at: tuple[slice, ...], answers: Floats, **options: Any) -> Summary:
        out = self.summary.map(lambda array: array[at])
        pool = self.pool if self.threads > 1 else None
        return summarise(answers, self.draws, out.levels, out.kept, pool=pool, out=out, **options)


def _log_means(logs: Floats, means: Floats) -> Floats:
    """The logarithms of the means, taken from the draws' own where the means are out of range."""
    plain = (means > _SMALLEST_PLAIN_VALUE) & (means < np.inf)
    if plain.all():
        return np.log(means)
    log_means = np.log(np.where(plain, means, 1.0))
    log_means[~plain] = _log_sum(logs[~plain], axis=-1) - math.log(logs.shape[-1])
    return log_means


def _log_sum(logs: Floats, axis: int) -> Floats:
    """SciPy's logsumexp, without the import that would outlast the whole question."""
    peak = logs.max(axis=axis, keepdims=True)
    peak[np.isinf(peak)] = 0
    with np.errstate(divide="ignore"):
        total: Floats = np.log(_exp_in_place(logs - peak).sum(axis=axis)) + peak.squeeze(axis)
    return total


def _exp_in_place(logs: Floats) -> Floats:
    """A fresh array as large as a part takes longer to map than to fill."""
    return np.exp(logs, out=logs)
