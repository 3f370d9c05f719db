"""Answers as points with intervals, in rows so that long labels stay readable."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from finetti.plots import style
from finetti.plots.arrangement import (
    Column,
    band_note,
    bands_of,
    grouped,
    label_values,
    rows_for,
    start_at_zero,
)
from finetti.results.draws import Floats, Positions
from finetti.results.result import Result
from finetti.results.utility import ExpectedUtility

_MOST_NOTES = 40


def plot_points(result: Result, ax: Axes | None, columns: list[Column]) -> Axes:
    own_figure = ax is None
    size = result.summary.values.size
    row_columns, series_columns = _divide(columns, result)
    rows, series = rows_for(row_columns, result), grouped(series_columns, size)
    ax = style.row_axes(ax, rows.labels, 0.16 + 0.13 * len(series))
    ax.set_ylabel(style.plain(rows.title, 24 + 2 * len(rows), 2))

    heights = rows.codes + (series.codes - (len(series) - 1) / 2) * 0.75 / len(series)
    handles = [
        draw_points(ax, result, np.flatnonzero(series.codes == k), heights, k, vertical=False)
        for k in range(len(series))
    ]
    if isinstance(result, ExpectedUtility) and size <= _MOST_NOTES:
        _note_best(ax, result, heights)
    label_values(ax, result, band_note(result, "bars"), vertical=False)
    start_at_zero(ax, result, vertical=False)
    if len(series) > 1:
        for row in range(1, len(rows)):
            ax.axhline(row - 0.5, color=style.FAINT, linewidth=0.8, zorder=0)
        style.add_legend(ax, handles, series.labels, series.title, outside=own_figure)
    return ax


def draw_points(
    ax: Axes,
    result: Result,
    answers: Positions,
    places: Floats,
    series: int,
    *,
    vertical: bool,
    colour: Any = None,
) -> Line2D:
    """Some answers at their `places`, with a thicker bar for each narrower band."""
    colour = style.COLOURS[series] if colour is None else colour
    bars = ax.vlines if vertical else ax.hlines
    for depth, (low, high) in enumerate(bands_of(result)):
        bars(places[answers], low[answers], high[answers], colors=[colour], lw=1.2 + 2.2 * depth)
    coordinates = result.summary.values.ravel()[answers], places[answers]
    return ax.plot(
        *(coordinates[::-1] if vertical else coordinates),
        linestyle="none",
        marker=style.MARKERS[series % len(style.MARKERS)],
        markersize=5.5,
        markerfacecolor="white",
        markeredgewidth=1.4,
        color=colour,
        zorder=3,
    )[0]


def _divide(columns: list[Column], result: Result) -> tuple[list[Column], list[Column]]:
    """The columns that label the rows, and those that tell the series within a row apart."""
    size = result.summary.values.size
    first, second = ([c for c in columns if c.side == side] for side in (0, 1))
    options = [(first, second), (second, first), (columns[:-1], columns[-1:])]
    for rows, series in [] if result.paired else options:
        n_rows, n_series = len(grouped(rows, size)), len(grouped(series, size))
        if rows and series and n_series <= len(style.COLOURS) and n_rows * n_series <= size:
            return rows, series
    return columns, []


def _note_best(ax: Axes, result: ExpectedUtility, heights: Floats) -> None:
    """Beside each action, how probable it is that it is the best."""
    chosen = result.values == result.values.max(axis=0)
    where = ax.get_yaxis_transform()
    ax.margins(x=0.05)
    low, high = ax.get_xlim()
    ax.set_xlim(low, high + 0.16 * (high - low))
    ax.text(1, 1, "Pr(best)", transform=ax.transAxes, ha="right", va="bottom", size="small")
    for height, share, bold in zip(heights, result.probability_best.flat, chosen.flat, strict=True):
        weight = "bold" if bold else "normal"
        ax.text(
            0.99,
            height,
            f"{share:.2f}",
            transform=where,
            ha="right",
            va="center",
            size="small",
            weight=weight,
        )
