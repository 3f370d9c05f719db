"""Sets a number's scale from the values seen."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from finetti.events import Cells
from finetti.models.coordinates import Line
from finetti.pieces import Flags, Floats
from finetti.variates import Continuous, Variate


@dataclass(frozen=True)
class Seen:
    """A variate's domain on its axis, with one position for each row that says anything."""

    domain: Continuous
    positions: Floats
    exact: Flags  # false where the position stands for an interval or a set

    @classmethod
    def of(cls, variate: Variate, columns: list[Cells]) -> Seen:
        domain = (
            variate
            if isinstance(variate, Continuous)
            else Continuous(min=0, max=len(variate.levels) - 1, step=1)
        )
        parts = [_typical(domain, cells) for cells in columns]
        positions = np.concatenate([np.empty(0), *(part[0] for part in parts)])
        exact = np.concatenate([np.empty(0, np.bool_), *(part[1] for part in parts)])
        known = np.isfinite(positions)
        return cls(domain, positions[known], exact[known])


def _typical(domain: Continuous, cells: Cells) -> tuple[Floats, Flags]:
    """The middle of each row's cell, or its last value on the side where it ends."""
    low = cells.low[cells.first[:-1]] + domain.step / 2
    high = cells.high[cells.first[1:] - 1] - domain.step / 2
    start, stop = np.where(np.isinf(low), high, low), np.where(np.isinf(high), low, high)
    with np.errstate(invalid="ignore"):
        middle = np.where(start == stop, start, start / 2 + stop / 2)
    known = np.isfinite(middle)
    middle[known] = domain.decode(middle[known])
    exact = np.minimum(high, domain.max) - np.maximum(low, domain.min) <= domain.step / 2
    codes = cells.codes[cells.codes >= 0]
    return middle[codes], exact[codes]


def standardised(seen: Seen, quartile_range: float) -> Line:
    """The line on which the values have median 0 and this interquartile range."""
    domain = seen.domain

    def excluded(bound: float, included: bool) -> float | None:
        return None if domain.step or included or math.isinf(bound) else bound

    line = Line(
        excluded(domain.min, domain.min_included), excluded(domain.max, domain.max_included)
    )
    values = line.unbounded(seen.positions)
    bounds = line.unbounded(np.array([domain.min, domain.max]))
    bounds = bounds[np.isfinite(bounds)]
    if len(values) == 0:
        centre = float(bounds.mean()) if len(bounds) else 0.0
        spread = float(np.ptp(bounds)) / 2 if len(bounds) == 2 else 10 * domain.step or 1.0
        return replace(line, centre=centre, spread=spread / quartile_range)

    lower, centre, upper = np.quantile(values, [0.25, 0.5, 0.75], method="weibull").tolist()
    others = np.abs(values[values != centre] - centre)
    to_bound = np.abs(bounds[bounds != centre] - centre)
    logarithmic = line.floor is not None or line.ceiling is not None
    # Where most values are tied, the first spread that exists and does not depend on the units.
    spread = (
        upper - lower
        or (float(np.median(others)) if len(others) else domain.step)
        or (1.0 if logarithmic else 0.0)
        or (float(to_bound.min()) if len(to_bound) else abs(centre))
        or 1.0
    )
    return replace(line, centre=centre, spread=spread / quartile_range)
