"""How each variate's axis is turned into the coordinate on which the core works."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from finetti import _core
from finetti.events import Cells
from finetti.pieces import Flags, Floats

_FARTHEST = 1e100  # squares of coordinates must not overflow


class _OnLevels:
    """The core takes the positions of levels as they are."""

    def ends(self, cells: Cells) -> tuple[Floats, Floats]:
        return cells.low, cells.high

    def for_core(self, cells: Cells) -> tuple[ArrayLike, ...]:
        return cells.codes, cells.first, *self.ends(cells)

    def to_axis(self, coordinates: Floats) -> Floats:
        return coordinates


@dataclass(frozen=True)
class Categories(_OnLevels):
    """Levels with a probability each."""

    levels: int
    kind: ClassVar[str] = "categories"

    def core(self) -> _core.Variate:
        return _core.Variate.categorical(self.levels)


@dataclass(frozen=True)
class Sticks(_OnLevels):
    """Levels as yes/no coordinates: the j-th says "level order[j]" when below scores[j]."""

    order: tuple[int, ...]
    scores: tuple[float, ...]
    kind: ClassVar[str] = "sticks"

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.scores)):
            raise ValueError("a score must be finite")

    @property
    def levels(self) -> int:
        return len(self.order)

    def core(self) -> _core.Variate:
        return _core.Variate.sticks(self.order, self.scores)


@dataclass(frozen=True)
class Line:
    """A number with a latent normal.

    Logarithms send the excluded bounds `floor` and `ceiling` to infinity, and the result is
    standardised. The factor model then draws in long tails with asinh, widens each value of
    `heaps` into a stretch of length 1, and lays a margin on the `knots`. It also needs the `step`.
    Beyond the knots the tails are let out again, or a rare far component would give absurd values.
    """

    floor: float | None = None
    ceiling: float | None = None
    centre: float = 0.0
    spread: float = 1.0
    long_tails: bool = False
    step: float = 0.0
    heaps: tuple[float, ...] = ()
    knots: tuple[float, ...] = ()
    scores: tuple[float, ...] = ()
    heap_segments: tuple[bool, ...] = ()
    kind: ClassVar[str] = "line"

    def __post_init__(self) -> None:
        ends = [end for end in (self.floor, self.ceiling) if end is not None]
        numbers = [
            *ends,
            self.centre,
            self.spread,
            self.step,
            *self.heaps,
            *self.knots,
            *self.scores,
        ]
        rising = all(list(values) == sorted(set(values)) for values in (ends, self.heaps))
        if not (all(map(math.isfinite, numbers)) and self.spread > 0 and rising):
            raise ValueError("a scale must be finite and rise")

    def core(self) -> _core.Variate:
        return _core.Variate.normal(self.knots, self.scores, self.heap_segments)

    def unbounded(self, positions: Floats) -> Floats:
        """The positions with the excluded bounds sent to infinity."""
        if self.floor is None and self.ceiling is None:
            return positions
        with np.errstate(divide="ignore"):
            below = 0 if self.floor is None else np.log(np.maximum(positions - self.floor, 0))
            above = 0 if self.ceiling is None else np.log(np.maximum(self.ceiling - positions, 0))
        return np.where(np.isinf(positions), positions, below - above)

    def from_axis(self, positions: Floats, past_heap: Flags | bool = False) -> Floats:
        """A position on a heap goes to the start of its stretch, or with `past_heap` its end."""
        return self._beyond_knots(self._drawn_in(positions, past_heap), np.expm1)

    def _drawn_in(self, positions: Floats, past_heap: Flags | bool = False) -> Floats:
        coordinates = self._standard(positions)
        if self.long_tails:
            coordinates = np.arcsinh(coordinates)
        if self.heaps:
            before, after = (np.searchsorted(self.heaps, positions, s) for s in ("left", "right"))
            coordinates = coordinates + np.where(past_heap, after, before)
        return coordinates

    def ends(self, cells: Cells) -> tuple[Floats, Floats]:
        low = self.from_axis(cells.low, ~cells.low_closed)
        high = self.from_axis(cells.high, cells.high_closed)
        # An interval too narrow to resolve must not turn into a point, whose answer is a density.
        return low, np.where(
            (high <= low) & (cells.high > cells.low), np.nextafter(low, np.inf), high
        )

    def for_core(self, cells: Cells) -> tuple[ArrayLike, ...]:
        rounding_cells = [cells.high - cells.low < 1.5 * self.step] if self.step else []
        return cells.codes, cells.first, *self.ends(cells), *rounding_cells

    def log_slope(self, positions: Floats) -> Floats:
        """The log Jacobian of `from_axis`, inside the domain."""
        total = np.full(len(positions), -math.log(self.spread))
        if self.floor is not None:
            total -= np.log(positions - self.floor)
        if self.ceiling is not None:
            total -= np.log(self.ceiling - positions)
        if self.floor is not None and self.ceiling is not None:
            total += math.log(self.ceiling - self.floor)
        if self.long_tails:
            total -= np.log(np.hypot(1, self._standard(positions)))
        if self.long_tails and self.knots:
            drawn_in = self._drawn_in(positions)
            total += np.abs(drawn_in - drawn_in.clip(self.knots[0], self.knots[-1]))
        return total

    def to_axis(self, coordinates: Floats) -> Floats:
        coordinates = self._beyond_knots(coordinates, np.log1p)
        if not self.heaps:
            return self._smooth_to_axis(coordinates)
        heaps = np.array(self.heaps)
        starts = self.from_axis(heaps)
        passed = np.searchsorted(starts, coordinates, "right")
        on_heap = (passed > 0) & (coordinates <= starts[passed - 1] + 1)
        return np.where(on_heap, heaps[passed - 1], self._smooth_to_axis(coordinates - passed))

    def _beyond_knots(self, coordinates: Floats, change: np.ufunc) -> Floats:
        """Changes each coordinate's distance from the outermost knots."""
        if not (self.long_tails and self.knots):
            return coordinates
        changed = coordinates.clip(self.knots[0], self.knots[-1])
        beyond = changed != coordinates
        distances = coordinates[beyond] - changed[beyond]
        changed[beyond] += np.copysign(change(np.abs(distances)), distances)
        return changed

    def _standard(self, positions: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard = (self.unbounded(positions) - self.centre) / self.spread
        return np.where(np.isinf(positions), positions, standard.clip(-_FARTHEST, _FARTHEST))

    def _smooth_to_axis(self, coordinates: Floats) -> Floats:
        largest = np.finfo(np.float64).max
        with np.errstate(over="ignore"):
            standard = np.sinh(coordinates) if self.long_tails else coordinates
            free = self.centre + self.spread * standard
            if self.floor is not None and self.ceiling is not None:
                free = self.floor + (self.ceiling - self.floor) / (1 + np.exp(-free))
            elif self.floor is not None:
                free = self.floor + np.exp(free)
            elif self.ceiling is not None:
                free = self.ceiling - np.exp(-free)
        return free.clip(-largest, largest)


Coordinate = Categories | Sticks | Line
COORDINATES: dict[str, type[Coordinate]] = {each.kind: each for each in (Categories, Sticks, Line)}
