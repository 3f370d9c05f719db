"""Sets a number's scale from the values seen."""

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
    exact: Flags  # false where the position only stands in for an interval or a set

    @classmethod
    def of(cls, variate: Variate, columns: list[Cells]) -> Seen:
        domain = (
            variate
            if isinstance(variate, Continuous)
            else Continuous(min=0, max=len(variate.levels) - 1, step=1)
        )
        least, most = np.hstack([np.empty((2, 0)), *(_ranges(domain, each) for each in columns)])
        exact = most - least <= domain.step / 2
        positions = least.copy()
        if not exact.all():
            positions[~exact] = _stand_ins(domain, least, most)[~exact]
        return cls(domain, domain.decode(positions), exact)


def _ranges(domain: Continuous, cells: Cells) -> Floats:
    """The least and the greatest value that each row allows, for the rows that rule any out."""
    low, high = cells.low[cells.first[:-1]], cells.high[cells.first[1:] - 1]
    ranges = np.array([low + domain.step / 2, high - domain.step / 2]).clip(domain.min, domain.max)
    codes = cells.codes[cells.codes >= 0]
    return ranges[:, codes[(np.isfinite(low) | np.isfinite(high))[codes]]]


def _stand_ins(domain: Continuous, least: Floats, most: Floats) -> Floats:
    """A value within each row's range. Rows that share a limit must not pile up on it.

    A finite range is filled evenly. An endless one is filled from a normal fitted to all rows, or
    a log-normal where the domain has a floor.
    """
    from scipy import special

    shares = (0.5 + 0.6180339887498949 * np.arange(len(least))) % 1  # even, whatever the count
    shares = shares.clip(1e-3, 1 - 1e-3)
    side = np.isinf(most).astype(np.int8) - np.isinf(least)
    least, most = np.where(side < 0, most, least), np.where(side > 0, least, most)
    positions: Floats = least + shares * (most - least)
    endless = side != 0
    if not endless.any():
        return positions

    floored = math.isfinite(domain.min)
    origin = domain.min if floored else float(np.median(positions))
    unit = float(np.abs(positions - origin).mean()) or domain.step or abs(origin) or 1.0
    values = (positions - origin) / unit
    values = np.log(values + 0.01) if floored else values
    limits, side, log_shares = values[endless], side[endless], np.log(shares[endless])
    for _ in range(30):
        mean, deviation = values.mean(), min(values.std() or 1.0, 3.0)
        log_beyond = special.log_ndtr(side * (mean - limits) / deviation)
        values[endless] = mean - side * deviation * special.ndtri_exp(log_shares + log_beyond)
    values = np.exp(values) - 0.01 if floored else values
    return np.where(endless, origin + unit * values, positions)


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
