"""Posterior draws, and the few operations on them from which every question is answered."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finetti import _core
from finetti.errors import InputError
from finetti.events import Cells, Events
from finetti.models.coordinates import Line
from finetti.models.layout import Layout
from finetti.pieces import Floats
from finetti.threads import map_in_threads

NO_CONDITION = Events(1, {})


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws lie chain after chain, equally many of each. Values are on the variates' axes."""

    layout: Layout
    n_chains: int
    first: NDArray[np.int64]  # draw d has the components first[d]:first[d + 1]
    components: NDArray[
        np.floating
    ]  # parameters by components, as in cpp/include/finetti/model.hpp
    cutpoints: NDArray[np.float32]  # draws by the knots of all margins

    def __post_init__(self) -> None:
        for array in (self.first, self.components, self.cutpoints):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Posterior, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def n_draws(self) -> int:
        return len(self.first) - 1

    def densities(self, events: Events) -> NDArray[np.int64]:
        """For each row, how many of its cells have a density rather than a probability."""
        counts = np.zeros(events.n_rows, np.int64)
        for _, rows, _ in self.layout.points(events):
            counts += rows
        return counts

    def log_probability(self, y: Events, x: Events, *, paired: bool, threads: int) -> Floats:
        """Each draw's log Pr(y | x), as y by x by draws, or rows by draws if `paired`.

        No variate may stand on both sides.
        """
        with _refusals():
            answers = self._draws.log_probability(
                self.layout.for_core(y), self.layout.for_core(x), paired, threads
            )
        answers = answers.reshape(y.n_rows, 1 if paired else x.n_rows, self.n_draws)
        log_jacobian = np.zeros(y.n_rows)
        for line, rows, values in self.layout.points(y):
            log_jacobian[rows] += line.log_slope(values)
        if log_jacobian.any():
            answers += log_jacobian[:, None, None]
        return answers[:, 0] if paired else answers

    def quantile(self, name: Hashable, p: Floats, x: Events, *, threads: int) -> Floats:
        """Where each draw's CDF first reaches p, for 0 < p < 1, as p by x by draws."""
        coordinate = self.layout.coordinates[name]
        if not isinstance(coordinate, Line):
            return self._level_quantile(name, coordinate.levels, p, x, threads)
        with _refusals():
            found = self._draws.quantile(
                self.layout.index(name), p, self.layout.for_core(x), threads
            )
        return coordinate.to_axis(found).reshape(len(p), x.n_rows, self.n_draws)

    def sample(
        self,
        names: Sequence[Hashable],
        x: Events,
        *,
        rows: NDArray[np.integer],
        draws: NDArray[np.integer],
        seed: int,
        threads: int,
    ) -> dict[Hashable, Floats]:
        """New units: the i-th from `draws[i]`, given row `rows[i]` of x, whose cells it lies in.

        Runs of units with the same draw and row are fastest. The seed is below 2**64.
        """
        indices = [self.layout.index(name) for name in names]
        with _refusals():
            found = self._draws.sample(indices, self.layout.for_core(x), draws, rows, seed, threads)

        def to_axis(i: int) -> None:
            found[i] = self.layout.coordinates[names[i]].to_axis(found[i])

        map_in_threads(to_axis, range(len(names)), threads, len(rows))
        return dict(zip(names, found, strict=True))

    def typical_units(self, count: int) -> dict[Hashable, Floats]:
        """New units from all over the draws, the same at every call."""
        return self.sample(
            list(self.layout.coordinates),
            NO_CONDITION,
            rows=np.zeros(count, np.int32),
            draws=np.arange(count) * self.n_draws // count,
            seed=0,
            threads=1,
        )

    def _level_quantile(
        self, name: Hashable, levels: int, p: Floats, x: Events, threads: int
    ) -> Floats:
        edges = np.concatenate([[-np.inf], np.arange(1, levels) - 0.5, [np.inf]])
        closed = np.ones(levels, np.bool_)
        each = np.arange(levels, dtype=np.int32)
        cells = Cells(each, np.arange(levels + 1), edges[:-1], edges[1:], closed, closed)
        log_masses = self.log_probability(
            Events(levels, {name: cells}), x.without([name]), paired=False, threads=threads
        )
        for level in each if name in x.columns else ():
            both = x.columns[name].intersection(cells.take(np.full(x.n_rows, level)))
            log_masses[level, np.diff(both.first)[both.codes] == 0] = -np.inf
        if np.isneginf(log_masses).all(axis=0).any():
            raise InputError(f"The condition on {name!r} is impossible.")
        below = np.exp(log_masses - log_masses.max(axis=0)).cumsum(axis=0)
        return np.array([(below < (q - 1e-12) * below[-1]).sum(axis=0) for q in p], np.float64)

    @cached_property
    def _draws(self) -> _core.Draws:
        return _core.Draws(self.layout.core, self.first, self.components, self.cutpoints)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"This question has no answer: {error}.") from None
