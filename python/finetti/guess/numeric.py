"""Guessing what a column of numbers is: its rounding step and its bounds."""

import math

import numpy as np

from finetti.guess import names
from finetti.guess.column import MAX_LEVELS, MAX_UNITS, Column, Guess
from finetti.pieces import Floats
from finetti.variates import Continuous, Nominal

_CHANCE = 1e-4  # how seldom finer values may fall on a coarse grid by accident
_FINEST = 1e5  # with more steps than this between the quartiles, rounding is of no account


def guess_numbers(column: Column) -> Guess:
    """The guess for two or more distinct finite numbers, in rising order."""
    values = column.values
    whole = bool((values == np.rint(values)).all() and np.abs(values).max() < 2.0**53)
    if whole and not column.coarse and (labels := _as_labels(column)):
        return labels
    step = _decimal_step(column) or _fractional_step(column)
    ceiling = math.inf if column.coarse else _ceiling(column, step)
    floor, included, floor_reason = _floor(column, step) if ceiling == math.inf else (0.0, True, "")
    variate = Continuous(
        min=floor, max=ceiling, step=step, min_included=included and not step, max_included=not step
    )
    reasons = [
        "whole numbers" if step == 1 else f"multiples of {step:.6g}" if step else "not rounded",
        floor_reason,
        {1.0: "proportions", 100.0: "percentages"}.get(ceiling, ""),
    ]
    return Guess(variate, "; ".join(filter(None, reasons)))


def _as_labels(column: Column) -> Guess | None:
    """The guess for whole numbers that label things rather than measure them."""
    name, values, size = column.name, column.values, column.size
    all_differ = len(values) == size
    levels = [int(value) for value in values[: MAX_LEVELS + 1]]
    counted = names.hints(name, names.COUNT | names.SEQUENCE)
    if not counted and (levels == [0, 1] or (levels in ([1, 2], [-1, 1]) and size >= 30)):
        return Guess(Nominal(levels), "two values that look like codes")
    group = names.names_group(name)
    if group or names.names_identifier(name):
        if len(values) <= min(size / 2, MAX_LEVELS if group else MAX_UNITS):
            return Guess(Nominal(levels), "labels of groups, by its name")
        return Guess(None, "an identifier, by its name")
    consecutive = all_differ and values[-1] - values[0] == size - 1
    measured = counted or name in ("x", "y") or (values[0] > 1500 and values[-1] < 2200)
    if consecutive and size >= (10 if values[0] in (0, 1) else 20) and not measured:
        return Guess(None, "an identifier: consecutive numbers, each used once")
    return None


def _decimal_step(column: Column) -> float:
    """The coarsest step such as 0.1, 0.25 or 50 that the values are multiples of, or 0."""
    unit = _last_digit(column.values)
    if not unit:
        return 0.0
    multiples = np.unique(np.rint(column.values / unit).astype(np.int64))
    # A few values such as 100 and 300 are weak evidence of a step other than 1.
    finest = 1.0 if 1 < unit < 1e15 else unit
    factor = math.gcd(int(np.gcd.reduce(multiples)) * round(unit / finest), 10**15)
    witnesses = np.count_nonzero(multiples)
    if witnesses < 4 or witnesses * math.log(factor) < -math.log(_CHANCE):
        factor = 1
    step = float(f"{factor * finest:.12g}")
    low, high = np.quantile(column.values, [0.25, 0.75])
    return 0.0 if step < 1 and (high - low) / step > _FINEST else step


def _last_digit(values: Floats) -> float:
    """The power of ten of the last digit that any of the values needs, or 0 if they need all."""
    largest = float(np.abs(values).max())
    if not 1e-280 < largest < 1e280:
        return 0.0
    top = math.floor(math.log10(largest))
    single = 1e-30 < largest < 1e30 and bool((values.astype(np.float32) == values).all())
    whole = largest < 1e15 and bool((values == np.rint(values)).all())
    for digits in range(top + 1 if whole else 13):
        unit = float(f"1e{top - digits}")
        # Noise is a few roundings, in single precision while that leaves the digits clear.
        noise = 1.2e-7 if single and digits < 6 and not whole else 1e-15
        fits = all(_are_multiples(part, unit, noise) for part in (values[:100], values))
        if fits and np.ptp(np.rint(values / unit)) > 0:
            return unit
    return 0.0


def _are_multiples(values: Floats, unit: float, noise: float) -> bool:
    ratio = values / unit
    return bool((np.abs(ratio - np.rint(ratio)) <= 1e-9 + noise * np.abs(ratio)).all())


def _beyond_chance(factor: int, distinct: int) -> bool:
    return distinct >= 4 and distinct * math.log(factor) >= -math.log(_CHANCE)


def _fractional_step(column: Column) -> float:
    """A step such as 1/3 or 1/12, as in means of a few scores or months written as years."""
    values = column.values
    if not 4 <= len(values) <= column.size * 0.9 or np.abs(values).max() > 1e4:
        return 0.0
    for parts in range(3, 61):
        candidate = Continuous(step=1 / parts)
        fits = not any(candidate.off_grid(part).any() for part in (values[:100], values))
        if fits and values[-1] - values[0] > 2 / parts:
            return 1 / parts
    return 0.0


def _floor(column: Column, step: float) -> tuple[float, bool, str]:
    """Zero or no floor, whether zero itself is possible, and why. Never the least value seen."""
    values, counts, size = column.values, column.counts, column.size
    none = -math.inf, False, ""
    if values[0] < 0:
        return none
    zeros = int(counts[0]) if values[0] == 0 else 0
    if zeros >= 3 and zeros >= 2 * counts[1:4].max():
        return 0.0, True, "a spike at zero"
    if names.hints(column.name, names.SIGNED):
        return none
    if step >= 1 and size >= 5:
        return 0.0, True, "none negative"
    by_name = (
        (0.0, True, "an amount, by its name") if names.hints(column.name, names.AMOUNT) else none
    )
    if size < 20:
        return by_name
    lower, median, upper = values[np.searchsorted(np.cumsum(counts) / size, [0.05, 0.5, 0.95])]
    skewed = upper - median > max(1.5 * (median - lower), lower)
    crowded = counts[values <= upper / 20].sum() >= max(4, size / 50)
    if not (zeros >= 3 or crowded or skewed):
        return by_name
    if step or zeros or crowded:
        return 0.0, True, "values stop at zero"
    return 0.0, False, "positive, with a long upper tail"


def _ceiling(column: Column, step: float) -> float:
    """1 for proportions and 100 for percentages that press against it. Never the largest value."""
    values, counts = column.values, column.counts
    ceiling = 1.0 if values[-1] <= 1 else 100.0
    off_grid = Continuous(step=step).off_grid(np.array([ceiling])).any()
    if values[0] < 0 or values[-1] > ceiling or len(values) < 5 or off_grid:
        return math.inf
    spike = values[-1] == ceiling and counts[-1] >= max(5, 2 * counts[-4:-1].max())
    crowded = counts[values > 0.95 * ceiling].sum() >= max(5, column.size / 50)
    if ceiling == 1:
        bounded = (spike or crowded) and not names.hints(column.name, names.SIGNED)
    else:  # a count or an age may well pass 100
        named = names.hints(column.name, names.PERCENTAGE)
        piled = step < 1 or counts[-1] >= max(10, column.size / 10)
        bounded = (named and (spike or crowded)) or (spike and piled)
    return ceiling if bounded else math.inf
