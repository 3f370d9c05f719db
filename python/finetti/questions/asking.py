"""What all questions share: reading their tables and options, and dividing up their work."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from finetti.encoding import Role, encode, encode_record, event_table, tail_sides
from finetti.errors import InputError
from finetti.events import Events
from finetti.results.draws import Draws, Floats, all_draws
from finetti.results.side import NO_CONDITION, Side
from finetti.tables import Record, is_record
from finetti.variates import Continuous, Ordinal, Variate

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge
    from finetti.posterior import Posterior

QUANTILES = (0.055, 0.25, 0.75, 0.945)

CHUNK_NUMBERS = 2**21  # per-draw answers computed at a time: 16 MB
SAMPLE_NUMBERS = 40_000_000  # samples that one result keeps: 320 MB
RESULT_NUMBERS = 500_000_000  # values, quantiles and accuracies in one result: 4 GB

_FEWEST_LEVELS_OF_A_CURVE = 11


@dataclass(frozen=True)
class Asked:
    """One side of a question: its labels for the result, and its events for the posterior."""

    side: Side
    events: Events

    def __len__(self) -> int:
        return self.events.n_rows

    def rows(self, at: slice) -> Events:
        start, stop, _ = at.indices(len(self))
        return (
            self.events if stop - start == len(self) else self.events.take(np.arange(start, stop))
        )


def ask(
    knowledge: Knowledge, table: Any, name: str, role: Role, tails: Mapping[Any, Any] | None
) -> Asked:
    """Read a table of events, or the grid of some names. `None` is no condition."""
    if table is None:
        return Asked(NO_CONDITION, Events(1, {}))
    metadata = knowledge.metadata
    source: pd.DataFrame | Record
    if is_record(table):
        source = dict(table)
        events = encode_record(source, metadata, role=role, tails=tails)
    else:
        source = _own_frame(knowledge, table)
        events = encode(source, metadata, role=role, tails=tails)
    labels = list(source)
    if len(events.columns) < len(labels):
        raise InputError(f"Two columns of {name} name one variate: {labels}. Drop one.")
    names: dict[Hashable, Hashable] = dict(zip(labels, events.columns, strict=True))
    sides = tail_sides(tails, metadata)
    signs = {label: sides[variate] for label, variate in names.items() if variate in sides}
    numeric = frozenset(label for label, variate in names.items() if _is_numeric(metadata[variate]))
    return Asked(Side(name, source, signs, numeric), events)


def check_tails_are_used(
    knowledge: Knowledge, tails: Mapping[Any, Any] | None, *sides: Asked
) -> None:
    for name in tail_sides(tails, knowledge.metadata):
        if not any(name in side.events.columns for side in sides):
            raise InputError(
                f"tails names {name!r}, but the question gives it no value. "
                "Add it to the question or take it out of tails."
            )


def quantile_levels(quantiles: Any) -> tuple[float, ...]:
    if quantiles is None:
        return ()
    levels = list(quantiles) if np.iterable(quantiles) else [quantiles]
    if not all(_is_real(p) and 0 <= p <= 1 for p in levels):
        raise InputError(f"quantiles must be numbers from 0 to 1, or None, not {quantiles!r:.80}.")
    return tuple(map(float, levels))


def draws_of(knowledge: Knowledge) -> Draws:
    return all_draws(knowledge.posterior.n_draws, knowledge.posterior.n_chains)


def draws_to_keep(draws: Draws, n_samples: Any, n_answers: int) -> Draws:
    """The draws whose answers a result keeps: those asked for, or as many as fit in memory."""
    if n_samples is None:
        n_samples = 0
    elif isinstance(n_samples, str) and n_samples == "all":
        n_samples = math.inf
    if not (
        _is_real(n_samples) and n_samples >= 0 and (n_samples == math.inf or n_samples % 1 == 0)
    ):
        raise InputError(f'n_samples must be "all", a count or None, not {n_samples!r:.80}.')
    room = SAMPLE_NUMBERS // max(n_answers, 1) - draws.n_batches
    return draws.thinned(int(min(n_samples, max(room, 0))))


def check_size(shape: tuple[int, ...], levels: tuple[float, ...]) -> None:
    """Refuse, before any work, a result that would fill the memory even without its samples."""
    most = RESULT_NUMBERS // (3 + 2 * len(levels))
    if math.prod(shape) > most:
        raise InputError(
            f"This question has {' x '.join(f'{n:,}' for n in shape)} answers, and a result holds "
            f"at most {most:,}. Use paired=True if row i of y goes with row i of x, "
            "or ask in parts."
        )


def chunks(n_rows: int, numbers_per_row: int) -> list[slice]:
    """Runs of rows that are short enough to keep memory bounded."""
    step = max(1, CHUNK_NUMBERS // max(numbers_per_row, 1))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def log_conditional(
    posterior: Posterior, y: Events, x: Events, *, paired: bool, threads: int
) -> Floats:
    """Each draw's log Pr(y | x), where a variate may stand on both sides."""
    shared = y.columns.keys() & x.columns.keys()
    if not shared:
        return posterior.log_probability(y, x, paired=paired, threads=threads)
    rest = x.without(shared)
    known = posterior.log_probability(x.only(shared), rest, paired=True, threads=threads)
    if np.isinf(known).any():
        raise InputError("A condition is impossible.")
    shape = (x.n_rows,) if paired else (y.n_rows, x.n_rows)
    if not paired:
        y_rows, x_rows = np.divmod(np.arange(y.n_rows * x.n_rows), x.n_rows)
        y, x = y.take(y_rows), x.take(x_rows)
    both = y.intersection(x.only(shared))
    joint = posterior.log_probability(both, x.without(shared), paired=True, threads=threads)
    return joint.reshape(*shape, -1) - known


@contextmanager
def naming_impossible(posterior: Posterior, x: Asked, at: slice) -> Iterator[None]:
    """If the posterior refuses one of the conditions in the rows `at`, say which."""
    try:
        yield
    except InputError:
        logs = posterior.log_probability(x.rows(at), Events(1, {}), paired=False, threads=1)
        impossible = np.flatnonzero(np.isinf(logs).any(axis=(1, 2)))
        if not len(impossible):
            raise
        raise impossible_condition(x.side, at.start + impossible[0]) from None


def impossible_condition(x: Side, row: int, why: str = "") -> InputError:
    label = x.take(np.array([row])).labels(", ")[0]
    return InputError(
        f"The condition in row {x.table.index[row]} of {x.name} ({label}) has probability 0{why}, "
        "so nothing follows from it. Correct it or leave it out."
    )


def _own_frame(knowledge: Knowledge, table: Any) -> pd.DataFrame:
    if _is_name(table):
        return knowledge.grid([table])
    if isinstance(table, list | tuple | pd.Index) and len(table) and all(map(_is_name, table)):
        return knowledge.grid(list(table))
    frame = event_table(table)
    return frame.copy() if frame is table else frame


def _is_name(thing: Any) -> bool:
    return isinstance(thing, str | int | np.integer)


def _is_real(thing: Any) -> bool:
    return isinstance(thing, float | int | Real) and not isinstance(thing, bool)


def _is_numeric(variate: Variate) -> bool:
    if isinstance(variate, Ordinal):
        many = len(variate.levels) >= _FEWEST_LEVELS_OF_A_CURVE
        return many and all(map(_is_real, variate.levels))
    return isinstance(variate, Continuous)
