"""Chains on an executor. Each task carries a chain's state, so a lost worker loses only time."""

import time
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass

from finetti import _core
from finetti.learning.chains import SLICE_SECONDS, Chains, Problem, State
from finetti.learning.held import Draw, merged
from finetti.learning.schedule import Stage

_TASK_SECONDS = 1.0
_WORK_PER_SETUP = 20  # a large table's tasks run longer, to repay starting a chain on its data


@dataclass(frozen=True)
class _Progress:
    stage: Stage
    state: State
    sweeps: int
    draws: list[Draw]


class _Task:
    """Not a dataclass or a tuple, whose fields Dask would search for tasks of its own."""

    def __init__(
        self,
        problem: Problem,
        chain: int,
        state: State,
        stage: Stage,
        keep_after: int,
        most_seconds: float,
    ) -> None:
        self.problem, self.chain, self.state = problem, chain, state
        self.stage, self.keep_after, self.most_seconds = stage, keep_after, most_seconds


def _advance_chain(task: _Task) -> _Progress:
    started = time.monotonic()
    (chain,) = task.problem.start([task.chain])
    if task.state:
        chain.restore(task.state)
    seconds = max(_TASK_SECONDS, _WORK_PER_SETUP * (time.monotonic() - started))
    (new,) = _core.advance(
        [chain],
        until=task.stage.until,
        keep_after=task.keep_after,
        thinning=task.stage.thinning,
        seconds=min(seconds, task.most_seconds),
        threads=1,
    )
    draws = merged([], new, task.stage, task.problem.layout)
    return _Progress(task.stage, chain.save(), chain.sweeps, draws)


class RemoteChains(Chains):
    """Each chain has one task under way at a time."""

    def __init__(self, problem: Problem, executor: Executor) -> None:
        super().__init__(problem)
        self._executor = executor
        self._positions: list[tuple[int, State]] = [(0, {})] * problem.n_chains
        self._tasks: dict[int, Future[_Progress]] = {}

    @property
    def sweeps(self) -> list[int]:
        return [sweeps for sweeps, _ in self._positions]

    def state(self, chain: int) -> State:
        return self._positions[chain][1]

    def restore(self, chain: int, state: State, sweeps: int) -> None:
        self._positions[chain] = sweeps, state

    def advance(self, stage: Stage, *, keep_after: int, seconds_left: float) -> None:
        # Every chain gets its turn in time, even on a single worker.
        share = max(seconds_left / (2 * self.problem.n_chains), 0.002)
        for chain, (sweeps, state) in enumerate(self._positions):
            if sweeps < stage.until and chain not in self._tasks:
                task = _Task(self.problem, chain, state, stage, keep_after, share)
                self._tasks[chain] = self._executor.submit(_advance_chain, task)
        wait(self._tasks.values(), min(SLICE_SECONDS, max(seconds_left, 0.01)), FIRST_COMPLETED)
        for chain in [chain for chain, task in self._tasks.items() if task.done()]:
            progress = self._tasks.pop(chain).result()
            # The draws come first: should Ctrl-C strike in between, they are only made again.
            self._keep(chain, progress.draws, progress.stage)
            self._positions[chain] = progress.sweeps, progress.state

    def close(self) -> None:
        while self._tasks:
            self._tasks.popitem()[1].cancel()
