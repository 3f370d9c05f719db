"""The check of a run's draws, and how long the next one will take."""

import math
import time
from collections.abc import Sequence

import numpy as np

from finetti.diagnostics import Diagnostics, diagnose
from finetti.events import Events
from finetti.learning.held import Draw, as_posterior
from finetti.learning.monitors import monitored
from finetti.metadata import Metadata
from finetti.models.layout import Layout
from finetti.pieces import Floats
from finetti.posterior import Posterior

_DRAWS_AT_ONCE = 64
_ENOUGH_DRAWS = 1200
_MARGIN = 1.15  # on the time that a check is expected to take


class _Interruptible(Posterior):
    """Answers for a few draws at a time, between which Python sees Ctrl-C."""

    def log_probability(self, y: Events, x: Events, *, paired: bool, threads: int) -> Floats:
        answers = []
        for start in range(0, self.n_draws, _DRAWS_AT_ONCE):
            first = self.first[start : start + _DRAWS_AT_ONCE + 1]
            components = self.components[:, first[0] : first[-1]]
            cutpoints = self.cutpoints[start : start + _DRAWS_AT_ONCE]
            part = Posterior(self.layout, 1, first - first[0], components, cutpoints)
            answers.append(part.log_probability(y, x, paired=paired, threads=threads))
        return np.concatenate(answers, axis=-1)


class Checker:
    def __init__(self, metadata: Metadata, layout: Layout, min_ess: float, threads: int) -> None:
        self._metadata, self._layout = metadata, layout
        self._min_ess, self._threads = min_ess, threads
        self._timings: list[tuple[int, float]] = []  # draws and seconds

    def check(
        self, chains: Sequence[Sequence[Draw]], sweeps: int, thinning: int
    ) -> tuple[Posterior, Diagnostics]:
        started = time.monotonic()
        # The factor model's answers are dear, and a few draws per effective sample tell enough.
        enough = (
            max(_ENOUGH_DRAWS, 4 * self._min_ess) if math.isfinite(self._min_ess) else _ENOUGH_DRAWS
        )
        stride = max(1, int(len(chains) * len(chains[0]) / enough)) if self._layout.factors else 1
        thinned = as_posterior(self._layout, [chain[::-stride][::-1] for chain in chains])
        in_parts = _Interruptible(
            thinned.layout, thinned.n_chains, thinned.first, thinned.components, thinned.cutpoints
        )
        diagnostics = diagnose(
            *monitored(self._metadata, in_parts, self._threads),
            self._min_ess,
            sweeps=sweeps,
            warm_up=max(0, min(chain[0].sweep for chain in chains) - thinning),
            thinning=thinning,
        )
        joined = thinned if stride == 1 else as_posterior(self._layout, chains)
        self._timings.append((joined.n_draws, time.monotonic() - started))
        return joined, diagnostics

    @property
    def most_draws(self) -> int:
        """In any check so far."""
        return max(self._timings, default=(0, 0.0))[0]

    def rehearse(self, chains: Sequence[Sequence[Draw]], draws: int) -> None:
        """Time a check of this many draws, which may repeat the latest ones."""
        each = draws // len(chains)
        self.check([(list(chain[-each:]) * each)[:each] for chain in chains], 0, 1)

    def seconds(self, draws: int) -> float:
        """How long checking this many draws should take: a line through two earlier timings."""
        if not self._timings:
            return 0.0
        few, least = min(self._timings)
        many, most = self._timings[-1]
        # Half of a small check is taken as fixed, until a larger one tells better.
        slope = max(most - least, 0) / (many - few) if many >= 2 * few else most / (2 * many)
        return _MARGIN * (most + slope * (draws - many))


def load_diagnostics() -> None:
    """Import what the statistics need, which takes longer than many a check."""
    diagnose([""], np.zeros((1, 1, 1)), 1, sweeps=0, warm_up=0, thinning=1)
