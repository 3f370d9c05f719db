"""What a run aims for, and which caps hold, given the options that the user set."""

import math
from dataclasses import dataclass
from typing import Any

from finetti.arguments import positive_number, whole_number
from finetti.diagnostics import Diagnostics
from finetti.errors import InputError
from finetti.learning.schedule import Stage, stages, up_to

_DEFAULT_ESS = 100  # an accuracy of a tenth of the revisability
_AMPLE = 4  # times that, for a default run to end before its usual length
_HOPELESS = 0.4  # times that, under which twice the usual length would not help
_PATIENCE = 16  # times the usual cap, for an ESS that the user chose
_ENDLESS = 2**40  # sweeps of a chain


@dataclass(frozen=True)
class Target:
    draws: int  # of each chain
    min_ess: float
    seconds: float
    cap: int | None  # the sweeps of each chain, if the user set them
    patient: bool
    by_default: bool  # whether the user left all of this to us

    @classmethod
    def of(
        cls, draws: int, n_chains: int, min_ess: Any, max_sweeps: Any, max_seconds: Any
    ) -> Target:
        total = draws * n_chains
        ess = (
            min(_DEFAULT_ESS, total / 8) if min_ess is None else positive_number("min_ess", min_ess)
        )
        seconds = math.inf if max_seconds is None else positive_number("max_seconds", max_seconds)
        cap = None if max_sweeps is None else whole_number("max_sweeps", max_sweeps) // n_chains
        if cap is not None and cap < draws:
            raise InputError(
                f"max_sweeps ({max_sweeps}) is too few for {total} draws, as each takes a sweep. "
                "Raise it, or lower n_samples."
            )
        if total < ess < math.inf and cap is None and math.isinf(seconds):
            raise InputError(
                f"{total} draws cannot have an ESS of {ess:g}. "
                "Raise n_samples to about twice min_ess or more, or lower min_ess."
            )
        by_default = min_ess is None and max_sweeps is None and max_seconds is None
        patient = min_ess is not None and math.isfinite(ess)
        return cls(draws, ess, seconds, cap and min(cap, _ENDLESS), patient, by_default)

    def plan(self, usual_cap: int) -> tuple[list[Stage], int]:
        """The stages, and the cap on each chain's sweeps.

        A run that may pass the usual cap starts with the usual stages, so it keeps their draws if
        it settles as soon.
        """
        if self.cap is not None:
            return stages(self.draws, self.cap), self.cap
        usual = max(usual_cap, 3 * self.draws // 2)
        cap = (
            _ENDLESS if math.isfinite(self.seconds) else usual * (_PATIENCE if self.patient else 1)
        )
        plan = stages(self.draws, usual)
        cap = 2 * plan[-1].until if self.by_default else cap
        return up_to(plan, cap), cap

    def ends_run(self, diagnostics: Diagnostics, stages_left: int) -> bool:
        """Whether a run should stop at this check, though its cap allows more stages."""
        if not self.by_default:
            return diagnostics.converged
        if stages_left > 1:
            return diagnostics.converged and diagnostics.ess >= _AMPLE * self.min_ess
        return diagnostics.converged or diagnostics.ess < _HOPELESS * self.min_ess
