"""A run's chains, advanced in short slices between which Python sees Ctrl-C."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from finetti import _core
from finetti.events import Events
from finetti.learning.held import Draw, NewDraws, merged
from finetti.learning.schedule import Stage
from finetti.models import Model
from finetti.models.layout import Layout
from finetti.pieces import Floats

SLICE_SECONDS = 0.08

State = dict[str, Floats]  # what `_core.Chain.save` gives


@dataclass(frozen=True)
class Problem:
    """All that is needed to start any of the chains, in any process."""

    model: Model
    layout: Layout
    data: Events
    entropy: int
    n_chains: int

    def start(self, chains: Sequence[int]) -> list[_core.Chain]:
        seeds = (np.random.SeedSequence(self.entropy, spawn_key=[chain]) for chain in chains)
        return _core.start_chains(
            self.layout.core,
            self.layout.for_core(self.data),
            self.model.weight_prior(self.layout, self.data.n_rows),
            self.model.component_prior(),
            [seed.generate_state(3, np.uint64).tolist() for seed in seeds],
        )


class Chains(ABC):
    """Wherever Ctrl-C strikes, `close` leaves every chain's state and draws in step."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.draws: list[list[Draw]] = [[] for _ in range(problem.n_chains)]

    @property
    @abstractmethod
    def sweeps(self) -> list[int]:
        """Of each chain."""

    @abstractmethod
    def state(self, chain: int) -> State:
        """All that the chain needs to go on, once it has made a sweep."""

    @abstractmethod
    def restore(self, chain: int, state: State, sweeps: int) -> None: ...

    @abstractmethod
    def advance(self, stage: Stage, *, keep_after: int, seconds_left: float) -> None:
        """Go on towards the stage's end, and return within about `SLICE_SECONDS`."""

    @abstractmethod
    def close(self) -> None: ...

    def _keep(self, chain: int, new: NewDraws, stage: Stage) -> None:
        self.draws[chain] = merged(self.draws[chain], new, stage, self.problem.layout)


class LocalChains(Chains):
    """Chains on this process's threads."""

    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        self._chains = problem.start(range(problem.n_chains))
        self._threads = threads
        self._unmerged: list[tuple[Stage, Sequence[NewDraws]]] = []

    @property
    def sweeps(self) -> list[int]:
        return [chain.sweeps for chain in self._chains]

    def state(self, chain: int) -> State:
        return self._chains[chain].save()

    def restore(self, chain: int, state: State, sweeps: int) -> None:
        self._chains[chain].restore(state)

    def advance(self, stage: Stage, *, keep_after: int, seconds_left: float) -> None:
        advance = partial(
            _core.advance,
            until=stage.until,
            keep_after=keep_after,
            thinning=stage.thinning,
            seconds=min(SLICE_SECONDS, max(seconds_left / 4, 0.002)),
            threads=self._threads,
        )
        # With a plain assignment, Ctrl-C would strike between the core's return and the storing of
        # its draws. Here no Python code runs between the two.
        self._unmerged.extend(zip([stage], map(advance, [self._chains]), strict=False))
        self.close()

    def close(self) -> None:
        for stage, by_chain in self._unmerged:
            for chain, new in enumerate(by_chain):
                self._keep(chain, new, stage)
        self._unmerged.clear()
