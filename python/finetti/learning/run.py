"""Takes the chains through their stages, until they agree or a cap is reached."""

import math
import time
from dataclasses import dataclass

from finetti.diagnostics import Diagnostics
from finetti.learning.chains import Chains
from finetti.learning.checkpoint import Checkpoint
from finetti.learning.checks import Checker, load_diagnostics
from finetti.learning.held import Draw
from finetti.learning.schedule import Stage
from finetti.learning.target import Target
from finetti.posterior import Posterior
from finetti.progress import ProgressBar

_ENOUGH_TO_TIME = 256  # draws


@dataclass
class Run:
    chains: Chains
    plan: list[Stage]  # the stage under way, and those after it
    checker: Checker
    target: Target
    deadline: float  # on the monotonic clock
    checkpoint: Checkpoint | None

    def finish(self, bar: ProgressBar) -> tuple[Posterior, Diagnostics]:
        """The draws and their diagnostics. The checkpoint is saved at the end, and on Ctrl-C."""
        in_step = True
        try:
            return self._settle(bar)
        except Exception:
            in_step = False  # a failure inside the core loses the draws of its slice
            raise
        finally:
            self.chains.close()
            if self.checkpoint and in_step:
                self.checkpoint.save(self.chains, self.plan)

    def _settle(self, bar: ProgressBar) -> tuple[Posterior, Diagnostics]:
        if self._timed:
            load_diagnostics()
        bar.update(sum(self.chains.sweeps))
        while True:
            stage, is_last = self.plan[0], len(self.plan) == 1
            wanted = is_last or (stage.checked and math.isfinite(self.target.min_ess))
            if wanted or self._timed:
                self._advance(stage, bar)
                self._rehearse_if_due()
                is_last |= min(self.chains.sweeps) < stage.until or self._seconds_left() <= 0
            # A check that leaves no time for a further one might as well wait to be the last.
            due = is_last or (wanted and self._seconds_left() > self._closing_seconds())
            if due and (result := self._check(stage, is_last, bar)):
                return result
            self.plan = self.plan[1:]

    def _advance(self, stage: Stage, bar: ProgressBar) -> None:
        chains = self.chains
        bar.total = stage.until * chains.problem.n_chains
        # A run that the clock may stop needs draws in hand at all times.
        keep_after = 0 if self._timed else stage.warm_up
        while min(sweeps := chains.sweeps) < stage.until:
            self._rehearse_if_due()
            if self._seconds_left() <= 0 and all(chains.draws):
                return
            chains.advance(stage, keep_after=keep_after, seconds_left=self._seconds_left())
            bar.update(sum(chains.sweeps) - sum(sweeps))
            if self.checkpoint:
                self.checkpoint.save_if_due(chains, self.plan)

    def _check(
        self, stage: Stage, is_last: bool, bar: ProgressBar
    ) -> tuple[Posterior, Diagnostics] | None:
        """The result, if the run ends here. Otherwise the joined draws are let go at once."""
        posterior, diagnostics = self.checker.check(
            self._settled_draws(stage), sum(self.chains.sweeps), stage.thinning
        )
        bar.set_postfix_str(f"ESS {diagnostics.ess:.0f}, R-hat {diagnostics.r_hat:.2f}")
        ends = is_last or self.target.ends_run(diagnostics, len(self.plan) - 1)
        ends = ends or self._seconds_left() <= 0
        return (posterior, diagnostics) if ends else None

    def _settled_draws(self, stage: Stage) -> list[list[Draw]]:
        """Equally many draws of each chain: the stage's, or fewer where it was cut short."""
        kept = []
        for sweeps, held in zip(self.chains.sweeps, self.chains.draws, strict=True):
            warm_up = min(stage.warm_up, sweeps // 3) if sweeps < stage.until else 0
            kept.append([draw for draw in held if draw.sweep > warm_up] or held[-1:])
        count = min(map(len, kept))
        return [draws[-count:] for draws in kept]

    @property
    def _timed(self) -> bool:
        return math.isfinite(self.deadline)

    def _seconds_left(self) -> float:
        """For sweeps, once the last check and the last save are allowed for."""
        if not self._timed:
            return math.inf
        return self.deadline - time.monotonic() - self._closing_seconds()

    def _closing_seconds(self) -> float:
        if not (self._timed and all(self.chains.draws)):
            return 0.0
        draws = sum(map(len, self._settled_draws(self.plan[0])))
        return self.checker.seconds(draws) + (self.checkpoint.seconds if self.checkpoint else 0)

    def _rehearse_if_due(self) -> None:
        """Time a small check at once, and larger ones before a rough estimate ends the run."""
        while self._timed and all(self.chains.draws):
            timed = self.checker.most_draws
            draws = 4 * max(timed, self.chains.problem.n_chains)
            rough = timed < _ENOUGH_TO_TIME and draws <= sum(map(len, self.chains.draws))
            needed = not timed or (rough and self._seconds_left() <= self._closing_seconds())
            if not needed or self.deadline - time.monotonic() <= 1.5 * self.checker.seconds(draws):
                return
            self.checker.rehearse(self.chains.draws, draws)
