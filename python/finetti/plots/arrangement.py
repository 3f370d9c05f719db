"""How a result's answers divide into rows, series and bands."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from finetti.errors import InputError
from finetti.plots.style import INK, LABEL_WIDTH, plain
from finetti.results.draws import Floats, Positions
from finetti.results.result import Contrast, Result
from finetti.results.side import Texts, join
from finetti.results.tables import percent

_MOST_ANSWERS = 200_000
_MOST_ROWS = 120


@dataclass(frozen=True, eq=False)
class Column:
    """One variate of the question, with an entry for each answer in `values.ravel()`."""

    side: int
    name: Hashable
    sign: str
    texts: Texts
    n_distinct: int
    numbers: Floats | None  # if a curve can run along it
    term: str  # its name, or the whole statement if it is the same for all answers


@dataclass(frozen=True, eq=False)
class Groups:
    """The answers, divided by their cells in some columns."""

    title: str
    labels: list[str]
    codes: Positions  # each answer's group

    def __len__(self) -> int:
        return len(self.labels)


def columns_of(result: Result) -> list[Column]:
    size = result.summary.values.size
    if not 0 < size <= _MOST_ANSWERS:
        raise InputError(
            f"A plot shows 1 to {_MOST_ANSWERS:,} answers, and this result has {size:,}. "
            "Ask another question, or pick rows with sel()."
        )
    columns = []
    for place, rows in enumerate(result.rows_of(np.arange(size))):
        side = result.sides[place]
        for name in side.columns:
            texts = side.texts(name)
            n_distinct = len(set(texts))
            numbers = side.numbers(name)
            term = side.statements(name)[0] if n_distinct == 1 else str(name)
            numbers = None if numbers is None else numbers[rows]
            columns.append(
                Column(place, name, side.sign(name), texts[rows], n_distinct, numbers, term)
            )
    return columns


def varying(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.n_distinct > 1]


def grouped(columns: Sequence[Column], size: int) -> Groups:
    sides = [list(side) for _, side in groupby(columns, key=lambda column: column.side)]
    texts = join([join([c.texts for c in side], ", ", size) for side in sides], " | ", size)
    codes, labels = pd.factorize(texts)
    title = " | ".join(", ".join(str(column.name) for column in side) for side in sides)
    return Groups(title, list(labels), codes)


def rows_for(columns: Sequence[Column], result: Result) -> Groups:
    """Groups that become the labelled rows of a plot."""
    rows = grouped(columns, result.summary.values.size)
    if len(rows) > _MOST_ROWS:
        raise InputError(
            f"This plot would have {len(rows):,} rows, and {_MOST_ROWS} is the most that can be "
            "read. Pick some with sel()."
        )
    dimensions = result.dimensions().ravel()
    is_density = np.bincount(rows.codes, dimensions) > 0
    if is_density.all() or not is_density.any():
        return rows
    kinds = np.where(is_density, " (density)", " (probability)")
    return Groups(rows.title, [a + b for a, b in zip(rows.labels, kinds, strict=True)], rows.codes)


def title_of(result: Result, columns: Sequence[Column]) -> str:
    places = range(len(result.sides))
    return result.title_with([[c.term for c in columns if c.side == place] for place in places])


def bands_of(result: Result) -> list[tuple[Floats, Floats]]:
    """The low and high ends of nested bands for all answers, widest first."""
    quantiles = result.summary.quantiles.reshape(result.summary.values.size, -1)
    return [(quantiles[:, low], quantiles[:, high]) for low, high in _band_places(result)]


def band_note(result: Result, kind: str) -> str:
    """Such as "bands: 50% and 89% revisability"."""
    levels = result.quantile_levels
    names = [
        percent(levels[high] - levels[low])
        if np.isclose(levels[low] + levels[high], 1)
        else f"{percent(levels[low])} to {percent(levels[high])}"
        for low, high in reversed(_band_places(result))
    ]
    return f"{kind}: {' and '.join(names)} revisability" if names else ""


def label_values(ax: Axes, result: Result, note: str, *, vertical: bool) -> None:
    """Set up the axis that carries the result's numbers. Call it after drawing them."""
    axis = ax.yaxis if vertical else ax.xaxis
    label = plain(result.quantity, 44 if vertical else 60, 2)
    axis.set_label_text(f"{label}\n({note})" if note else label)
    set_limits = ax.set_ylim if vertical else ax.set_xlim
    levels = result.ordinal_levels
    if levels is not None:
        axis.set_ticks(range(len(levels)), [plain(level, LABEL_WIDTH // 2, 2) for level in levels])
        set_limits(-0.5, len(levels) - 0.5)
        if not vertical and len(levels) > 5:
            ax.tick_params(axis="x", labelrotation=90)
    elif isinstance(result, Contrast):
        (ax.axhline if vertical else ax.axvline)(
            result.reference, color=INK, linewidth=0.8, zorder=1
        )
        if on_log_scale(result):
            (ax.set_yscale if vertical else ax.set_xscale)("log")
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")


def on_log_scale(result: Result) -> bool:
    """Whether the result is a ratio that spreads too widely for a linear axis."""
    if not isinstance(result, Contrast) or result.operation != "ratio":
        return False
    least, low, high = np.quantile(result.samples, [0, 0.03, 0.97])
    return bool(least > 0 and high > 5 * low)


def start_at_zero(ax: Axes, result: Result, *, vertical: bool) -> None:
    """Show probabilities and information from 0, so that their sizes can be compared by eye."""
    if result.reference is None or isinstance(result, Contrast):
        return
    axis = ax.yaxis if vertical else ax.xaxis
    high = axis.get_view_interval()[1]
    room = 0 if vertical else 0.015 * high  # for a point that lies on 0
    low = min(axis.get_data_interval()[0], 0) - room
    # Autoscaling stays on, or a later plot on this axis or a shared one would be cut off.
    (ax.set_ylim if vertical else ax.set_xlim)(low, high, auto=None)


def _band_places(result: Result) -> list[tuple[int, int]]:
    order = np.argsort(result.quantile_levels).tolist()
    return [(order[place], order[-1 - place]) for place in range(len(order) // 2)]
