"""Filling the gaps of a table, once with the best guess or many times at random."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from finetti import spelling
from finetti.arguments import whole_number
from finetti.encoding import encode
from finetti.errors import InputError
from finetti.events import Events
from finetti.metadata import Metadata
from finetti.pieces import Flags, Floats
from finetti.posterior import Posterior
from finetti.progress import ProgressBar, progress_bar
from finetti.questions.axis import Axis, joined
from finetti.questions.dtypes import filled_column
from finetti.questions.quantile import Search
from finetti.questions.thinning import thinned
from finetti.questions.units import generator, new_values, spread_draws
from finetti.tables import read_table
from finetti.threads import thread_count
from finetti.variates import Continuous, Nominal

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge

_DRAWS_OF_A_GUESS = 32
_ROWS_AT_A_TIME = 1024


@overload
def impute(
    knowledge: Knowledge,
    data: Any,
    n: None = None,
    seed: int | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame: ...


@overload
def impute(
    knowledge: Knowledge,
    data: Any,
    n: int,
    seed: int | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> list[pd.DataFrame]: ...


def impute(
    knowledge: Knowledge,
    data: Any,
    n: int | None = None,
    seed: int | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame | list[pd.DataFrame]:
    """A pandas frame of the data with each gap filled in the light of the rest of its row.

    The index, other columns and all cells that are not gaps stay as they are; censored cells count
    as conditions. A dtype widens only if a value does not fit. A variate may lack a column.

    Args:
        data: A frame or a path.
        n: Without it, a gap gets its median, or for a nominal variate its likeliest level. These
            come from 32 evenly spaced draws, which moves them by about a sixth of their
            revisability, and never vary. With `n`, the result is a list of n frames for multiple
            imputation: each is drawn from one candidate population, as Rubin's rules require.
        seed: The same seed gives the same n frames.
        threads, progress: As in `pr`.
    """
    count = None if n is None else whole_number("n", n)
    random, threads = generator(seed), thread_count(threads)
    table = _Table.read(knowledge, data)
    axes = [Axis.of(knowledge, name) for name, gaps in table.gaps.items() if gaps.any()]
    if count is None:
        few = thinned(knowledge.posterior, _DRAWS_OF_A_GUESS)
        with progress_bar(sum(map(np.sum, table.gaps.values())), "Imputing", progress) as bar:
            guesses = [table.guesses(few, axis, threads, bar) for axis in axes]
        return table.filled(axes, guesses)

    incomplete = np.flatnonzero(np.any(list(table.gaps.values()), axis=0))
    x, rows = table.events.take(incomplete), np.arange(len(incomplete))
    frames = []
    with progress_bar(count, "Imputing", progress) as bar:
        for draw in spread_draws(knowledge.posterior, count, 1, random)[0]:
            draws = np.full(len(rows), draw)
            units = new_values(knowledge.posterior, axes, x, rows, draws, random, threads)
            values = [u[table.gaps[a.name][incomplete]] for a, u in zip(axes, units, strict=True)]
            frames.append(table.filled(axes, values))
            bar.update()
    return frames


@dataclass(frozen=True)
class _Table:
    frame: pd.DataFrame
    labels: dict[Hashable, Hashable]  # of each variate's column
    events: Events
    gaps: dict[Hashable, Flags]

    @classmethod
    def read(cls, knowledge: Knowledge, data: Any) -> _Table:
        frame = read_table(data, knowledge.metadata)
        # A heading that only nearly matches a name is then refused, rather than passed over.
        exact = {str(name) for name in knowledge.metadata}
        headings = {str(label) for label in frame.columns}
        nearly = {spelling.loose(heading) for heading in headings - exact}
        present = {
            name: variate
            for name, variate in knowledge.metadata.items()
            if str(name) in headings or spelling.loose(name) in nearly
        }
        if not present:
            raise InputError(
                f"The data have no column for any variate. Name them as in the metadata: "
                f"{spelling.listing(list(knowledge.metadata))}."
            )
        labels = Metadata(present).find_columns(frame)
        # Levels may be spelt as loosely as in training data, and numbers may be off their grid.
        levelled = {k: v for k, v in present.items() if not isinstance(v, Continuous)}
        numbers = frame[[label for name, label in labels.items() if name not in levelled]]
        events = joined(
            [
                encode(frame, Metadata(levelled), role="data"),
                encode(numbers, knowledge.metadata, role="condition"),
            ]
        )
        return cls(frame, labels, events, {k: events.columns[k].codes < 0 for k in present})

    def guesses(self, posterior: Posterior, axis: Axis, threads: int, bar: ProgressBar) -> Floats:
        rows, others = np.flatnonzero(self.gaps[axis.name]), self.events.without([axis.name])
        parts = []
        for part in np.split(rows, range(_ROWS_AT_A_TIME, len(rows), _ROWS_AT_A_TIME)):
            parts.append(_best_guesses(posterior, axis, others.take(part), threads))
            bar.update(len(part))
        return np.concatenate(parts)

    def filled(self, axes: list[Axis], values: list[Floats]) -> pd.DataFrame:
        frame = self.frame.copy()
        for axis, new in zip(axes, values, strict=True):
            label = self.labels[axis.name]
            frame[label] = filled_column(frame[label], axis.variate, self.gaps[axis.name], new)
        return frame


def _best_guesses(posterior: Posterior, axis: Axis, x: Events, threads: int) -> Floats:
    if not isinstance(axis.variate, Nominal):
        return Search(posterior, axis, np.array([0.5]), x, threads).values()
    levels = axis.at(np.arange(len(axis.variate.levels), dtype=np.float64))
    logs = posterior.log_probability(levels, x, paired=False, threads=threads)
    likeliest: Floats = np.exp(logs).sum(axis=-1).argmax(axis=0).astype(np.float64)
    return likeliest
