"""When the chains are checked, and which of their sweeps are kept.

A run goes in stages of doubling length. Each keeps the same number of draws, from about the last
two thirds of every chain, so memory does not grow. Nothing here reads the clock.
"""

import math
from dataclasses import dataclass

_FIRST_CHECK = 600  # sweeps of each chain, unless the cap is lower
_LEAST_CAP = 675  # its warm-up covers the sweeps in which the factor model's chains settle


@dataclass(frozen=True)
class Stage:
    """Chains run to sweep `until`, and keep `draws` each, `thinning` apart and ending there."""

    until: int
    thinning: int
    draws: int
    checked: bool = True  # the last stage always is

    @property
    def warm_up(self) -> int:
        return self.until - self.draws * self.thinning


def stages(draws: int, cap: int) -> list[Stage]:
    """The stages for `draws` in each chain, within `cap` sweeps of each."""
    widest = max(1, int(cap / (1.25 * draws)))
    # Every thinning divides the next, so that a stage can reuse the draws of the one before.
    thinning = max(base << int(math.log2(widest / base)) for base in (1, 3, 5) if base <= widest)
    found = [Stage(cap // thinning * thinning, thinning, draws)]
    while thinning > 1:
        thinning = 1 if thinning % 2 else thinning // 2
        until = 3 * draws // 2 * thinning
        checked = until >= _FIRST_CHECK and found[-1].thinning == 2 * thinning
        found.append(Stage(until, thinning, draws, checked))
    return found[::-1]


def up_to(plan: list[Stage], cap: int) -> list[Stage]:
    """The plan cut or lengthened to end at another cap. It is empty if its first stage is past."""
    plan = [stage for stage in plan if stage.until <= cap]
    if not plan:
        return []
    while 2 * (last := plan[-1]).until <= cap:
        plan.append(Stage(2 * last.until, 2 * last.thinning, last.draws))
    if (until := cap // last.thinning * last.thinning) > last.until:
        plan.append(Stage(until, last.thinning, last.draws))
    return plan


def default_cap(sweep_cost: float, rows: int, variates: int) -> int:
    """The most sweeps of a chain: a few seconds' worth for a small table, more for a large one."""
    microseconds = 1e6 * max(0.9, 0.0057 * (rows * variates) ** 0.64)
    return max(_LEAST_CAP, min(int(microseconds / sweep_cost), 200_000))
