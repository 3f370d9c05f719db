"""Mutual information between two groups of variates, and between all pairs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from finetti.errors import InputError
from finetti.events import Events
from finetti.progress import progress_bar
from finetti.questions import asking
from finetti.questions.asking import QUANTILES
from finetti.questions.axis import Axis
from finetti.questions.information_sums import Estimate, bin_count, by_sums, chance_share
from finetti.questions.information_units import by_units
from finetti.questions.thinning import only_draws
from finetti.questions.units import axes_of
from finetti.results.draws import Draws
from finetti.results.information import Associations, Information, nats_per_unit, pairs_side
from finetti.results.summary import Summary, summarise
from finetti.threads import thread_count

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge
    from finetti.posterior import Posterior

_FEW_DRAWS = 256  # they put a value within a sixteenth of its revisability


def mutual_information(
    knowledge: Knowledge,
    y1: Hashable | Iterable[Hashable],
    y2: Hashable | Iterable[Hashable],
    x: Any = None,
    unit: str | float = "Sh",
    *,
    tails: Mapping[Any, Any] | None = None,
    n_samples: int | float | str | None = "all",
    quantiles: Sequence[float] | float | None = QUANTILES,
    threads: int | None = None,
    progress: bool | None = None,
) -> Information:
    """How much one group of variates says about another, for each row of `x`.

    The value is that of the predictive distribution, and the samples are each draw's own. Where
    the data show little dependence, the value may lie below the band: every candidate population
    has some, but they do not agree on which. The accuracy includes the error of integration.

    Two numbers that all but fix each other, as with a correlation beyond 0.999, are understated.
    Groups with more than two numeric variates in all, or with thousands of joint outcomes, are
    integrated by simulation in 256 evenly spaced draws, and so have that many samples.

    Args:
        y1, y2: A name or a list of names each, with none in common.
        x: The conditions.
        unit: "Sh" (bits), "nat", "Hart" or the base of the logarithm.
        tails, n_samples, quantiles, threads, progress: As in `pr`.
    """
    first, second = axes_of(knowledge, y1, "y1"), axes_of(knowledge, y2, "y2")
    names = [tuple(axis.name for axis in group) for group in (first, second)]
    if shared := [name for name in names[0] if name in names[1]]:
        raise InputError(f"y1 and y2 both have {shared[0]!r}. Keep it in only one of them.")
    conditions = asking.ask(knowledge, x, "x", "condition", tails)
    asking.check_tails_are_used(knowledge, tails, conditions)
    draws = _few_draws(knowledge) if bin_count(first + second) is None else None
    job = _Job.of(knowledge, draws, unit, len(conditions), n_samples, quantiles, threads)
    rows = (conditions.rows(slice(row, row + 1)) for row in range(len(conditions)))
    with asking.naming_impossible(knowledge.posterior, conditions, slice(0, len(conditions))):
        summary = job.run(((first, second, row) for row in rows), progress)
    return Information(
        summary=summary,
        sides=(conditions.side,),
        knowledge_id=knowledge.id,
        asked_tails=dict(tails or {}),
        unit=unit,
        y1=names[0],
        y2=names[1],
    )


def associations(
    knowledge: Knowledge,
    names: Iterable[Hashable] | None = None,
    x: Any = None,
    unit: str | float = "Sh",
    *,
    tails: Mapping[Any, Any] | None = None,
    quantiles: Sequence[float] | float | None = QUANTILES,
    threads: int | None = None,
    progress: bool | None = None,
) -> Associations:
    """The mutual information of every pair of variates, from 256 evenly spaced draws.

    Args:
        names: The variates to pair; by default all that `x` does not name.
        x: One condition, in a table of one row.
        unit, tails, quantiles, threads, progress: As in `mutual_information`.
    """
    condition = asking.ask(knowledge, x, "x", "condition", tails)
    asking.check_tails_are_used(knowledge, tails, condition)
    if len(condition) != 1:
        raise InputError(
            f"associations takes one condition, and x has {len(condition)} rows. Ask row by row."
        )
    if names is None:
        names = [name for name in knowledge.metadata if name not in condition.events.columns]
    axes = axes_of(knowledge, names, "names")
    if len(axes) < 2:
        raise InputError(f"associations needs two variates or more, and has only {axes[0].name!r}.")
    pairs = list(combinations(axes, 2))
    job = _Job.of(knowledge, _few_draws(knowledge), unit, len(pairs), "all", quantiles, threads)
    return Associations(
        summary=job.run((([a], [b], condition.events) for a, b in pairs), progress),
        sides=(pairs_side([(a.name, b.name) for a, b in pairs]),),
        knowledge_id=knowledge.id,
        asked_tails=dict(tails or {}),
        unit=unit,
        names=tuple(axis.name for axis in axes),
    )


def _few_draws(knowledge: Knowledge) -> Draws:
    draws = asking.draws_of(knowledge)
    return draws.thinned(max(_FEW_DRAWS, 2 * draws.n_batches))  # no batch may be left empty


@dataclass(frozen=True)
class _Job:
    """Answers in one unit, from the same draws."""

    posterior: Posterior
    draws: Draws
    nats: float
    summary: Summary
    threads: int

    @classmethod
    def of(
        cls,
        knowledge: Knowledge,
        draws: Draws | None,
        unit: Any,
        n_answers: int,
        n_samples: Any,
        quantiles: Any,
        threads: int | None,
    ) -> _Job:
        draws = asking.draws_of(knowledge) if draws is None else draws
        kept = asking.draws_to_keep(draws, n_samples, n_answers)
        summary = Summary.empty((n_answers,), draws, asking.quantile_levels(quantiles), kept)
        posterior = only_draws(knowledge.posterior, draws.positions)
        return cls(posterior, draws, nats_per_unit(unit), summary, thread_count(threads))

    def run(
        self, questions: Iterable[tuple[list[Axis], list[Axis], Events]], progress: bool | None
    ) -> Summary:
        with progress_bar(len(self.summary.values), "Answering", progress) as bar:
            for row, (y1, y2, x) in enumerate(questions):
                self._put(row, self._estimate(y1, y2, x))
                bar.update()
        return self.summary

    def _estimate(self, y1: list[Axis], y2: list[Axis], x: Events) -> Estimate:
        def left_open(axes: list[Axis]) -> list[Axis]:
            return [axis for axis in axes if not self.posterior.densities(x.only([axis.name]))[0]]

        y1, y2 = left_open(y1), left_open(y2)
        if not (y1 and y2):
            # An impossible condition is refused all the same.
            asking.log_conditional(self.posterior, x, x, paired=True, threads=self.threads)
            return Estimate(np.zeros(len(self.draws)), np.zeros(len(self.draws)), 0.0)
        method = by_units if bin_count(y1 + y2) is None else by_sums
        return method(self.posterior, y1, y2, x, self.threads)

    def _put(self, row: int, estimate: Estimate) -> None:
        part = summarise(
            np.maximum(estimate.samples[None], 0) / self.nats,
            self.draws,
            self.summary.levels,
            self.summary.kept,
            values=np.maximum([estimate.terms.mean()], 0) / self.nats,
            errors=self.draws.batch_errors(estimate.terms[None]) / self.nats,
            out=self.summary.map(lambda array: array[row : row + 1]),
        )
        error = math.hypot(estimate.error, chance_share(estimate.terms.mean(), estimate.excess))
        part.add_integration_error(np.array([error / self.nats]))
