"""The kinds of variate. Each knows how its values lie on its axis: see `events.Cells`."""

import math
import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from finetti import spelling
from finetti.errors import InputError
from finetti.pieces import BadValueError, Flags, Floats, Lattice, Pieces
from finetti.spelling import Level

GRID_SIZE = 200


@dataclass(frozen=True, init=False)
class _Levelled:
    """What nominal and ordinal variates share. Level j lies at position j of the axis."""

    levels: tuple[Level, ...]
    kind: ClassVar[str]
    ordered: ClassVar[bool]
    discrete: ClassVar[bool] = True

    def __init__(self, levels: Iterable[Any]) -> None:
        if isinstance(levels, str | bytes) or not isinstance(levels, Iterable):
            raise InputError(f"Give the levels as a list, not as {levels!r}.")
        if isinstance(levels, set | frozenset):
            if self.ordered:
                raise InputError("A set has no order. Give an ordinal's levels as a list.")
            levels = sorted(levels, key=str)
        found = tuple(spelling.plain(level) for level in levels)
        seen: set[Level] = set()
        for level in found:
            finite = isinstance(level, float) and math.isfinite(level)
            if not (finite or (isinstance(level, str | int) and str(level).strip())):
                raise InputError(
                    f"The level {level!r} is blank, or not a text, finite number or truth value. "
                    "Leave it out if it stands for a gap, and otherwise write it as text."
                )
            if isinstance(level, int) and abs(level) > sys.float_info.max:
                raise InputError(
                    "A level is a whole number too large for a float. Write it as text."
                )
            if level in seen:
                raise InputError(f"The level {level!r} is listed twice. List each level once.")
            seen.add(level)
        if len(found) < 2:
            raise InputError(
                f"A variate needs two levels or more, not {list(found)}. "
                "List every level that could occur, seen or not."
            )
        object.__setattr__(self, "levels", found)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self.levels)})"

    def describe(self) -> str:
        """The domain in words."""
        return spelling.listing(self.levels)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which `variate_from_dict` reads."""
        return {"kind": self.kind, "levels": list(self.levels)}

    def aligned(self, values: ArrayLike) -> Self:
        """The variate itself: levels have no grid to shift."""
        return self

    def decode(self, axis_values: ArrayLike) -> NDArray[Any]:
        """The level whose piece holds each axis position."""
        index = self._lattice.holding(np.asarray(axis_values, dtype=np.float64))
        levels: NDArray[Any] = self._array[index.astype(np.intp)]
        return levels

    def grid(self, low: float = -math.inf, high: float = math.inf) -> NDArray[Any]:
        """All levels, whatever the range."""
        return self._array.copy()

    def position(self, value: Any, *, loosely: bool = False) -> int | None:
        """Where a level is. Files carry no types, so 1 and "1" find each other.

        Spaces round it do not count. With `loosely`, nor does case, unless it tells levels apart.
        """
        found = self._positions.get(value)
        if found is None:
            found = self._by_meaning.get(spelling.meaning(value))
        if found is None and isinstance(value, str):
            found = self._positions.get(value.strip())
        if found is None and loosely:
            found = self._by_loose_meaning.get(spelling.loose(value))
        return found

    def has_level(self, value: Any) -> bool:
        """Whether the value is a level."""
        return self.position(value) is not None

    def locate(self, values: NDArray[Any], *, ends: bool = False, loosely: bool = False) -> Floats:
        """The axis positions of values, or with `ends` of the ends of intervals."""
        positions = np.empty(len(values))
        for index, value in enumerate(values):
            found = self.position(value, loosely=loosely)
            place = self._place_among_levels(value, ends) if found is None else found
            if place is None:
                raise BadValueError(
                    index,
                    "is not a declared level. The nearest is "
                    f"{spelling.nearest(value, self.levels)!r}; the levels are {self.describe()}",
                )
            positions[index] = place
        return positions

    def off_grid(self, positions: Floats) -> Flags:
        """Which positions lie between the variate's values: none that `locate` gives."""
        return np.zeros(len(positions), dtype=np.bool_)

    def pieces(self, asked: Pieces) -> tuple[Pieces, Flags]:
        """The piece for each interval of positions, and whether that interval is possible."""
        return self._lattice.cover(asked)

    def _place_among_levels(self, value: Any, ends: bool) -> float | None:
        return None

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @cached_property
    def _by_meaning(self) -> dict[Hashable, int]:
        return spelling.lookup(self.levels, spelling.meaning)

    @cached_property
    def _by_loose_meaning(self) -> dict[Hashable, int]:
        return spelling.lookup(self.levels, spelling.loose)

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(0.0, 1.0, 0.0, len(self.levels) - 1.0)

    @cached_property
    def _array(self) -> NDArray[Any]:
        types = {type(level) for level in self.levels}
        return np.array(self.levels, dtype=None if types in ({int}, {float}, {bool}) else object)


class Nominal(_Levelled):
    """A variate whose levels have no order, such as a species. Levels may be unobserved."""

    kind = "nominal"
    ordered = False


class Ordinal(_Levelled):
    """A variate whose levels are listed from lowest to highest. Levels may be unobserved."""

    kind = "ordinal"
    ordered = True

    def _place_among_levels(self, value: Any, ends: bool) -> float | None:
        """Among rising numbers, any other number has a place too."""
        number = spelling.meaning(value)
        if not (self._rising and isinstance(number, int | float)):
            return None
        above = int(np.searchsorted(self._array.astype(np.float64), number))
        return above - 0.5 if ends or above in (0, len(self.levels)) else None

    @cached_property
    def _rising(self) -> bool:
        numbers = [level for level in self.levels if not isinstance(level, str)]
        return len(numbers) == len(self.levels) and all(a < b for a, b in pairwise(numbers))


@dataclass(frozen=True, kw_only=True, repr=False)
class Continuous:
    """A number, perhaps bounded, and perhaps rounded to a grid of spacing `step`.

    The bounds of a rounded variate are possible values. An unrounded one excludes a bound unless
    its flag says otherwise; an included bound can carry probability of its own. `origin` is a
    value of the grid, needed only where no bound fixes it and it is not the multiples of `step`.
    """

    min: float = -math.inf
    max: float = math.inf
    step: float = 0.0
    min_included: bool = False
    max_included: bool = False
    origin: float | None = None
    kind: ClassVar[str] = "continuous"
    ordered: ClassVar[bool] = True
    _lattice: Lattice | None = field(init=False, compare=False, default=None)

    def __post_init__(self) -> None:
        for name, unset in (("min", -math.inf), ("max", math.inf), ("step", 0.0), ("origin", None)):
            given = spelling.plain(getattr(self, name))
            if given is not None and not (isinstance(given, Real | Decimal) and given == given):
                raise InputError(f"{name} must be a number or None, not {given!r}.")
            object.__setattr__(self, name, unset if given is None else float(given))
        for name, bound in (("min_included", self.min), ("max_included", self.max)):
            flag = spelling.plain(getattr(self, name))
            if not (isinstance(flag, int) and flag in (0, 1)):
                raise InputError(f"{name} must be True or False, not {flag!r}.")
            object.__setattr__(self, name, bool(flag) and math.isfinite(bound))
        if not self.min < self.max:
            raise InputError(f"min ({self.min}) must be less than max ({self.max}).")
        if not (self.step == 0 or 1e-300 <= self.step < math.inf):
            raise InputError(f"step must be a positive number, or 0 if unrounded, not {self.step}.")
        if self.origin is not None and not (self.step and math.isfinite(self.origin)):
            raise InputError(f"origin ({self.origin}) must be a finite number, and needs a step.")
        if self.step:
            object.__setattr__(self, "_lattice", self._build_lattice())

    def __repr__(self) -> str:
        given = [
            f"{name}={spelling.number(value) if isinstance(value, float) else value}"
            for name, value in self.to_dict().items()
            if name != "kind"
        ]
        return f"Continuous({', '.join(given)})"

    @property
    def discrete(self) -> bool:
        """Whether every value has a probability, rather than a density."""
        return self.step > 0

    def describe(self) -> str:
        """The domain in words."""
        low = "at least" if self.step or self.min_included else "above"
        high = "at most" if self.step or self.max_included else "below"
        parts = [
            f"{word} {spelling.number(bound)}"
            for word, bound in ((low, self.min), (high, self.max))
            if math.isfinite(bound)
        ] or ["any number"]
        if self.step:
            shift = f" from {spelling.number(self.origin)}" if self.origin else ""
            parts.append(f"in steps of {spelling.number(self.step)}{shift}")
        return ", ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which `variate_from_dict` reads. It leaves defaults out."""
        unset = asdict(Continuous())
        given = {name: getattr(self, name) for name in unset if name != "_lattice"}
        return {"kind": self.kind} | {k: v for k, v in given.items() if v != unset[k]}

    def aligned(self, values: ArrayLike) -> Continuous:
        """The variate with its grid shifted onto these numbers, if nothing else has fixed it."""
        numbers = np.asarray(values, dtype=np.float64)
        finite = np.isfinite(numbers)
        best, off = self, self.off_grid(numbers) & finite
        if off.any() and self.origin is None and math.isinf(self.min) and math.isinf(self.max):
            shifted = replace(self, origin=_offset(numbers[finite], self.step))
            still_off = shifted.off_grid(numbers) & finite
            if still_off.sum() < off.sum():
                best, off = shifted, still_off
        if off.any():
            raise off_grid_error(self, int(off.argmax()))
        return best

    def decode(self, axis_values: ArrayLike) -> Floats:
        """The value that each axis position stands for, always inside the domain."""
        positions = np.asarray(axis_values, dtype=np.float64)
        if self._lattice is not None:
            values = self._lattice.values(self._lattice.holding(positions))
            values += 0.0  # turns -0.0 into 0.0
            return values.clip(self.min, self.max)
        low = self.min if self.min_included else math.nextafter(self.min, math.inf)
        high = self.max if self.max_included else math.nextafter(self.max, -math.inf)
        return positions.clip(low, high)

    def grid(self, low: float, high: float) -> Floats:
        """About 200 values or fewer, evenly spaced from one finite axis position to another."""
        far = min(1e300 * (self.step or 1.0), 1e307)  # so that a count of steps cannot overflow
        low, high = self.decode(np.clip([low, high], -far, far)).tolist()
        if low == high:
            return np.array([low])
        stride = _round_up((high - low) / (self.step or 1.0) / GRID_SIZE)
        if self._lattice is None:
            lattice, stride = Lattice(0.0, stride), 1
        else:
            lattice, stride = self._lattice, math.ceil(stride)
        first, last = lattice.index(np.array([low, high])) / stride
        values = lattice.values(np.arange(math.ceil(first), math.floor(last) + 1.0) * stride)
        inside = values[(values > self.min) & (values < self.max)]
        bounds = [end for end in (low, high) if end in (self.min, self.max)]
        return np.unique(np.array([*inside, *bounds], dtype=np.float64) + 0.0)

    def has_level(self, value: Any) -> bool:
        """Whether the value is a level: never."""
        return False

    def locate(self, values: NDArray[Any], *, ends: bool = False, loosely: bool = False) -> Floats:
        """The axis positions of values, or with `ends` of the ends of intervals."""
        if values.dtype.kind not in "fiub":
            return np.array([_as_float(index, value) for index, value in enumerate(values)])
        positions = values.astype(np.float64)
        if values.dtype == np.float32:  # where 0.1 is not quite the bound 0.1
            with np.errstate(over="ignore"):
                for bound in (self.min, self.max):
                    positions[values == np.float32(bound)] = bound
        return positions

    def off_grid(self, positions: Floats) -> Flags:
        """Which positions lie between the values of the grid."""
        if self._lattice is None:
            return np.zeros(len(positions), dtype=np.bool_)
        index = self._lattice.index(positions)
        return np.not_equal(index, np.rint(index))

    def pieces(self, asked: Pieces) -> tuple[Pieces, Flags]:
        """The piece for each interval of positions, and whether that interval is possible."""
        if self._lattice is not None:
            return self._lattice.cover(asked)
        low, high, low_closed, high_closed = asked
        possible = (low < high) | ((low == high) & low_closed & high_closed)
        possible &= (high > self.min) | ((high == self.min) & high_closed & self.min_included)
        possible &= (low < self.max) | ((low == self.max) & low_closed & self.max_included)
        takes_min = (low < self.min) | ((low == self.min) & (low_closed | (not self.min_included)))
        takes_max = (high > self.max) | (
            (high == self.max) & (high_closed | (not self.max_included))
        )
        low, high = np.where(takes_min, -np.inf, low), np.where(takes_max, np.inf, high)
        return Pieces(low, high, low_closed | takes_min, high_closed | takes_max), possible

    def _build_lattice(self) -> Lattice:
        fixed = [x for x in (self.origin, self.min, self.max) if x is not None and math.isfinite(x)]
        for origin in (0.0, *fixed[:1]):
            index = Lattice(origin, self.step).index(np.array([self.min, self.max, *fixed]))
            if (index == np.rint(index)).all() and index[0] < index[1]:
                return Lattice(origin, self.step, float(index[0]), float(index[1]))
        raise InputError(
            f"{spelling.listing(fixed)} must be values of the grid, but are not whole steps of "
            f"{spelling.number(self.step)} apart. Correct the step or the bounds."
        )


Variate = Nominal | Ordinal | Continuous
KINDS: dict[str, type[Variate]] = {kind.kind: kind for kind in (Nominal, Ordinal, Continuous)}


def variate_from_dict(fields: Mapping[str, Any]) -> Variate:
    """The variate whose `to_dict()` gave these fields."""
    try:
        return KINDS[fields["kind"]](**{k: v for k, v in fields.items() if k != "kind"})
    except (KeyError, TypeError, OverflowError) as error:
        raise InputError(f"{fields!r:.200} does not describe a variate.") from error


def off_grid_error(variate: Variate, index: int) -> BadValueError:
    """The error for a value of the data that lies between those of the variate's grid."""
    return BadValueError(
        index,
        f"is not on the declared grid ({variate.describe()}). "
        "Correct the value or the step, or declare no step",
    )


def _as_float(index: int, value: Any) -> float:
    number = value if isinstance(value, float | Decimal | Real) else spelling.loose(value)
    try:
        if isinstance(number, float | Decimal | Real):
            return float(number)
    except OverflowError:
        pass
    raise BadValueError(index, "is not a number. Correct it, or leave the cell empty if unknown")


def _offset(numbers: Floats, step: float) -> float:
    """The shortest decimal that puts a grid of this step through the middle one of the numbers."""
    middle = np.sort(numbers)[len(numbers) // 2, None]
    exact = float(middle[0]) % step
    for digits in range(1, 17):
        origin = float(f"{exact:.{digits}g}")
        if abs(origin - exact) <= 1e-9 * step + 4 * np.spacing(abs(middle[0])):
            return origin
    return exact


def _round_up(spacing: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that is no smaller than `spacing`."""
    power = math.floor(math.log10(max(spacing, 1e-300)))
    return next(x for digit in (1, 2, 5, 10) if (x := float(f"{digit}e{power}")) >= spacing)
