"""What all results share: their arrays, tables and plots, selection and comparison."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.results import tables
from finetti.results.draws import Draws, Floats, Positions
from finetti.results.side import Side
from finetti.results.summary import Summary, summarise

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes

_FEWEST_SAMPLES = 100  # below this, thinned samples say too little about a band


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Answers with their revisability (quantiles and samples) and their accuracy.

    There is one axis for each side of the question, or one for both if their rows are paired.
    """

    summary: Summary
    sides: tuple[Side, ...]
    knowledge_id: str
    paired: bool = False
    asked_tails: Mapping[Hashable, Any] | None = None

    __array_ufunc__: ClassVar[None] = None  # numpy must not treat a result as a number

    def __post_init__(self) -> None:
        for array in [*self.summary.arrays, *vars(self).values()]:
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def values(self) -> NDArray[Any]:
        return self.in_users_terms(self.summary.values)

    @property
    def values_accuracy(self) -> Floats:
        """The Monte Carlo standard error of each value."""
        return self.summary.values_accuracy

    @property
    def quantiles(self) -> NDArray[Any]:
        """The revisability: quantiles of the draws' answers, at `quantile_levels`."""
        return self.in_users_terms(self.summary.quantiles)

    @property
    def quantiles_accuracy(self) -> Floats:
        return self.summary.quantiles_accuracy

    @property
    def quantile_levels(self) -> tuple[float, ...]:
        return self.summary.levels

    @property
    def samples(self) -> NDArray[Any]:
        """The answer of each kept draw, chain after chain."""
        return self.in_users_terms(self.summary.samples)

    @property
    def x(self) -> pd.DataFrame | None:
        """The conditions as asked."""
        side = self.sides[-1]
        return side.table.copy() if side.name == "x" and side.columns else None

    @property
    def tails(self) -> dict[Hashable, Any]:
        return dict(self.asked_tails or {})

    def sel(self, cells: Mapping[Any, Any] | None = None, /, **named: Any) -> Self:
        """The answers whose variates have these values, or any of a list of values.

        A dict serves for names that cannot be keywords.
        """
        result = self
        for column, wanted in {**(cells or {}), **named}.items():
            result = result._select(column, wanted)
        return result

    def __sub__(self, other: Result) -> Contrast:
        return _compare(self, other, "difference") if isinstance(other, Result) else NotImplemented

    def __truediv__(self, other: Result) -> Contrast:
        return _compare(self, other, "ratio") if isinstance(other, Result) else NotImplemented

    def probability_above(self, threshold: float) -> Floats:
        """For each answer, the probability that the population's own figure exceeds `threshold`."""
        self.require_samples("probability_above")
        above: Floats = (self.summary.samples > self._as_number(threshold)).mean(axis=-1)
        return above

    def to_frame(self, sep: str = ",", solidus: str = "|") -> pd.DataFrame:
        """One unrounded row for each answer, in the order of `values.ravel()`.

        In its label, `sep` joins the variates and `solidus` sets off the condition.
        """
        return tables.as_frame(self, sep, solidus)

    def to_xarray(self) -> xarray.Dataset:
        return tables.as_dataset(self)

    def plot(self, ax: Axes | None = None, *, against: Hashable = None, curves: int = 0) -> Axes:
        """The values with their revisability: curves along a numeric variate, or else points.

        `against` chooses that variate. `curves` draws so many sampled curves in place of bands.
        """
        from finetti.plots.answers import plot_answers

        return plot_answers(self, ax, against, curves)

    def hist(self, ax: Axes | None = None) -> Axes:
        """Histograms of what each figure could be in the whole population."""
        from finetti.plots.histograms import plot_histograms

        return plot_histograms(self, ax)

    def __repr__(self) -> str:
        return tables.as_text(self)

    def _repr_html_(self) -> str:
        return tables.as_html(self)

    # The rest is how each kind of result describes itself to tables and plots.

    @property
    def quantity(self) -> str:
        """What the numbers are, as the label of a plot's axis."""
        raise NotImplementedError

    @property
    def notation(self) -> tuple[str, str]:
        """What stands before and after the variates in a title, such as "Pr(" and ")"."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.title_with([map(str, side.columns) for side in self.sides])

    def title_with(self, terms: Sequence[Iterable[str]]) -> str:
        """The title, with these terms for the variates of each side."""
        texts = {side.name: ", ".join(part) for side, part in zip(self.sides, terms, strict=True)}
        given = texts.pop("x", "")
        opening, closing = self.notation
        title = opening + "".join(texts.values()) + (f" | {given}" if given else "") + closing
        return title.removesuffix(" ()")  # a contrast of two kinds may have no variate to list

    @property
    def reference(self) -> float | None:
        """The value that means "nothing": no probability, no information, no difference."""
        return None

    @property
    def ordinal_levels(self) -> tuple[Any, ...] | None:
        """The levels that the summary's numbers are positions of, if they are."""
        return None

    @property
    def grid_step(self) -> float:
        """The step of the grid that the values and quantiles lie on, or 0 if there is none."""
        return 0.0

    def extra_columns(self) -> dict[str, Floats]:
        return {}

    def dimensions(self) -> NDArray[np.integer]:
        """For each answer: n if it is an n-dimensional density, and otherwise 0."""
        return np.broadcast_to(0, self.summary.values.shape)

    def in_users_terms(self, numbers: Floats) -> NDArray[Any]:
        if self.ordinal_levels is None:
            return numbers
        positions = np.rint(numbers).astype(np.intp)
        levels: NDArray[Any] = np.array(self.ordinal_levels, dtype=object)[positions]
        return levels

    def rows_of(self, answers: Positions) -> list[Positions]:
        """For positions in `values.ravel()`, the row of each side."""
        if self.paired or len(self.sides) == 1:
            return [answers] * len(self.sides)
        return list(np.divmod(answers, max(len(self.sides[1]), 1)))

    def require_samples(self, purpose: str, kept: Draws | None = None) -> None:
        kept = self.summary.kept if kept is None else kept
        if len(kept) < min(kept.total, _FEWEST_SAMPLES):
            raise InputError(
                f"{purpose} needs at least {min(kept.total, _FEWEST_SAMPLES)} samples, and has "
                f'{len(kept)}. Ask again with n_samples="all", and with fewer rows at a time '
                "if the question is large."
            )

    def _as_number(self, threshold: Any) -> float:
        levels = self.ordinal_levels
        if levels is not None and threshold in levels:
            return levels.index(threshold)
        if levels is None and isinstance(threshold, Real) and not math.isnan(threshold):
            return float(threshold)
        expected = "a number" if levels is None else f"one of the levels {list(levels)}"
        raise InputError(f"The threshold is {threshold!r}. Give {expected}.")

    def _select(self, column: Hashable, wanted: Any) -> Self:
        places = [place for place, side in enumerate(self.sides) if column in side.columns]
        if not places:
            columns = [name for side in self.sides for name in side.columns]
            raise InputError(f"This result has no variate {column!r}. Select by one of {columns}.")
        several = isinstance(wanted, list | tuple | range | np.ndarray | pd.Series | pd.Index)
        cells = list(wanted) if several else [wanted]
        for place in places:  # a variate on both sides is taken from the first that has the cells
            found = [self.sides[place].rows_with(column, cell) for cell in cells]
            if all(len(rows) for rows in found):
                rows = np.concatenate([np.empty(0, np.intp), *found])
                return self._take(0 if self.paired else place, rows)
        missing = next(cell for cell, rows in zip(cells, found, strict=True) if not len(rows))
        present = list(dict.fromkeys(self.sides[place].texts(column)))
        raise InputError(
            f"This result has no row with {column} = {missing!r}. Its rows have {present[:20]}."
        )

    def _take(self, axis: int, rows: Positions) -> Self:
        sides = tuple(
            side.take(rows) if self.paired or place == axis else side
            for place, side in enumerate(self.sides)
        )
        summary = self.summary.map(lambda array: array.take(rows, axis))
        return replace(self, summary=summary, sides=sides)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Result):
    """A difference or a ratio of two results, taken draw by draw."""

    operation: str  # "difference" or "ratio"
    compared: str  # the quantity of the two
    compared_notation: tuple[str, str]

    @property
    def quantity(self) -> str:
        return f"{self.operation} of {self.compared}"

    @property
    def notation(self) -> tuple[str, str]:
        opening, closing = self.compared_notation
        return f"{self.operation} of {opening}", closing

    @property
    def reference(self) -> float:
        return 0.0 if self.operation == "difference" else 1.0


def _compare(first: Result, second: Result, operation: str) -> Contrast:
    shape = _common_shape(first, second, operation)
    a, b = first.summary, second.summary
    kept = a.kept.shared_with(b.kept)
    first.require_samples(f"A {operation}", kept)
    a_samples, b_samples = a.kept.pick(a.samples, kept), b.kept.pick(b.samples, kept)
    with np.errstate(all="ignore"):
        if operation == "difference":
            values, samples, errors = (
                a.values - b.values,
                a_samples - b_samples,
                a.errors - b.errors,
            )
            hidden = np.hypot(a.integration_error(), b.integration_error())
        else:
            values, samples = a.values / b.values, a_samples / b_samples
            errors = (a.errors - values[..., None] * b.errors) / b.values[..., None]
            hidden = np.hypot(a.integration_error(), values * b.integration_error()) / b.values
    if not (np.isfinite(samples).all() and np.isfinite(values).all()):
        raise InputError(
            f"This {operation} has no finite value: in some draws a divisor is 0 or a density "
            "overflows. Leave those rows out with sel(); probabilities also have log_values."
        )
    lengths = shape * len(first.sides) if first.paired else shape
    alike = first.notation == second.notation
    summary = summarise(samples, kept, a.levels or b.levels, values=values, errors=errors)
    summary.add_integration_error(hidden)
    return Contrast(
        summary=summary,
        sides=tuple(map(Side.versus, first.sides, second.sides, lengths, strict=True)),
        knowledge_id=first.knowledge_id,
        paired=first.paired,
        operation=operation,
        compared=first.quantity if alike else f"{first.quantity} vs {second.quantity}",
        compared_notation=first.notation if alike else (f"{first.title} vs {second.title} (", ")"),
    )


def _common_shape(first: Result, second: Result, operation: str) -> tuple[int, ...]:
    """The shape of a comparison, in which a single row meets every row of the other result."""
    if first.knowledge_id != second.knowledge_id:
        raise InputError(
            f"A {operation} is taken draw by draw, but these results come from different "
            "knowledge. Learn from all the data together, and ask both questions of that."
        )
    if first.ordinal_levels is not None or second.ordinal_levels is not None:
        raise InputError(f"Ordinal levels have no {operation}. Compare tail probabilities instead.")
    if [side.name for side in first.sides] != [side.name for side in second.sides]:
        raise InputError(f"{first.title} and {second.title} are different kinds of result.")
    shapes = first.summary.values.shape, second.summary.values.shape
    if first.paired != second.paired or any(
        m != n and 1 not in (m, n) for m, n in zip(*shapes, strict=True)
    ):
        raise InputError(
            f"A {operation} needs results of one shape, and these have {shapes[0]} and "
            f"{shapes[1]}. Ask with equally many rows, or pick rows with sel()."
        )
    mixed_densities = (
        operation == "difference" and (first.dimensions() != second.dimensions()).any()
    )
    if mixed_densities or getattr(first, "unit", None) != getattr(second, "unit", None):
        raise InputError(
            f"A {first.quantity} and a {second.quantity} differ in their units, so they cannot "
            "be compared. Ask both questions in the same form."
        )
    return np.broadcast_shapes(*shapes)
