"""New units from the predictive distribution."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.arguments import whole_number
from finetti.errors import InputError
from finetti.events import Events
from finetti.pieces import Floats
from finetti.questions import asking
from finetti.questions.axis import Axis
from finetti.questions.dtypes import new_column
from finetti.threads import map_in_threads, thread_count

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge
    from finetti.posterior import Posterior


def sample(
    knowledge: Knowledge,
    n: int,
    names: Hashable | Iterable[Hashable] | None = None,
    x: Any = None,
    seed: int | None = None,
    *,
    tails: Mapping[Any, Any] | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """New units, whose frequencies follow `pr`, with the data's dtypes, steps and bounds.

    A dtype widens only if a value does not fit, as -1 does not fit an unsigned integer.

    Args:
        n: How many units for each row of `x`. Those of its first row come first.
        names: The variates to draw; all by default.
        x: The conditions, which every unit meets.
        seed: The same seed gives the same units, whatever the threads.
        tails, threads: As in `pr`.
    """
    n = whole_number("n", n, least=0)
    axes = axes_of(knowledge, list(knowledge.metadata) if names is None else names, "names")
    conditions = asking.ask(knowledge, x, "x", "condition", tails)
    asking.check_tails_are_used(knowledge, tails, conditions)
    count = n * len(conditions)
    if count * len(axes) > asking.RESULT_NUMBERS:
        raise InputError(
            f"{count:,} units of {len(axes)} variates are more than the {asking.RESULT_NUMBERS:,} "
            "cells that one frame may have. Ask in parts, each with its own seed."
        )
    random, threads = generator(seed), thread_count(threads)

    # Units of one draw are made together, which is far quicker, and are shuffled afterwards.
    posterior = knowledge.posterior
    rows = np.arange(len(conditions)).repeat(n)
    draws = spread_draws(posterior, n, len(conditions), random).ravel()
    with asking.naming_impossible(posterior, conditions, slice(0, len(conditions))):
        values = new_values(posterior, axes, conditions.events, rows, draws, random, threads)
    order = random.permuted(np.arange(count).reshape(len(conditions), n), axis=1).ravel()

    def column(i: int) -> pd.Series[Any]:
        return new_column(axes[i].variate, values[i][order], knowledge.dtypes.get(axes[i].name))

    columns = map_in_threads(column, range(len(axes)), threads, count)
    return pd.DataFrame(dict(zip([axis.name for axis in axes], columns, strict=True)), copy=False)


def axes_of(knowledge: Knowledge, names: Any, argument: str) -> list[Axis]:
    """The axes of one name or of several."""
    if isinstance(names, Mapping | pd.DataFrame):
        raise InputError(f"{argument} takes names of variates, not values. Give conditions as x=.")
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    resolved = [knowledge.metadata.resolve(name) for name in listed]
    if not resolved or len(set(resolved)) < len(resolved):
        raise InputError(f"{argument} must name one or more different variates, not {resolved}.")
    return [Axis.of(knowledge, name) for name in resolved]


def generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, least=0))


def spread_draws(
    posterior: Posterior, count: int, sets: int, random: np.random.Generator
) -> NDArray[np.int64]:
    """Sets of `count` draws, each evenly spaced over all chains from a random start."""
    starts = random.integers(posterior.n_draws, size=(sets, 1))
    return (np.arange(count) * posterior.n_draws + starts) // max(count, 1)


def new_values(
    posterior: Posterior,
    axes: Sequence[Axis],
    x: Events,
    rows: NDArray[np.integer],
    draws: NDArray[np.integer],
    random: np.random.Generator,
    threads: int,
) -> list[Floats]:
    """On each axis, the values of units of which the i-th is from `draws[i]` given `rows[i]`."""
    names, seed = [axis.name for axis in axes], int(random.integers(2**63))
    found = posterior.sample(names, x, rows=rows, draws=draws, seed=seed, threads=threads)

    def snap(axis: Axis) -> None:
        found[axis.name][:] = axis.within(found[axis.name], x, rows)

    map_in_threads(snap, axes, threads, len(rows))
    return list(found.values())
