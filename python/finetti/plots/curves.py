"""Answers as curves along a numeric variate, with nested bands or sampled curves."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from finetti.errors import InputError
from finetti.plots import style
from finetti.plots.arrangement import (
    Column,
    band_note,
    bands_of,
    grouped,
    label_values,
    start_at_zero,
)
from finetti.plots.points import draw_points
from finetti.results.draws import Floats, Positions
from finetti.results.result import Result

_MOST_NAMED_CURVES = len(style.COLOURS) * len(style.DASHES)
_MOST_MARKED_POINTS = 25
_SCALE = ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 256)))  # without pale yellow


def plot_curves(
    result: Result, ax: Axes | None, along: Column, others: list[Column], curves: int
) -> Axes:
    assert along.numbers is not None
    size, own_figure = result.summary.values.size, ax is None
    series = grouped(others, size)
    few = len(series) <= len(style.COLOURS)
    shades = None if few or len(others) > 1 else others[0].numbers
    if shades is None and len(series) > _MOST_NAMED_CURVES:
        raise InputError(
            f"This plot would have {len(series):,} curves, and {_MOST_NAMED_CURVES} is the most "
            "that can be told apart. Pick some with sel()."
        )
    if curves and not len(result.summary.kept):
        raise InputError('Sampled curves need samples. Ask again with n_samples="all".')
    ax = style.new_axes(ax)
    scale = ScalarMappable(cmap=_SCALE)
    if shades is not None:
        scale.set_clim(shades.min(), shades.max())
        ax.figure.colorbar(scale, ax=ax, label=_axis_label(others[0]))

    dimensions = result.dimensions().ravel()
    handles, masses = [], []
    for k in range(len(series)):
        answers = np.flatnonzero(series.codes == k)
        answers = answers[np.argsort(along.numbers[answers], kind="stable")]
        is_mass = dimensions[answers] < dimensions.max()
        dash, hue = divmod(k, len(style.COLOURS))
        colour = style.COLOURS[hue] if shades is None else scale.to_rgba(shades[answers[0]])
        line = answers[~is_mass]
        if curves:
            _draw_samples(ax, result, line, along.numbers, colour, curves)
        elif few:  # the bands of many curves would hide each other
            for low, high in bands_of(result):
                ends = low[line], high[line]
                ax.fill_between(along.numbers[line], *ends, color=colour, alpha=0.2, linewidth=0)
        handles += ax.plot(
            along.numbers[line],
            result.summary.values.ravel()[line],
            color=colour,
            linestyle=style.DASHES[dash if shades is None else 0],
            marker="o" if few and len(line) <= _MOST_MARKED_POINTS else "",
            markersize=3.5,
            linewidth=1.8 if few else 1.2,
            zorder=3,
        )
        masses.append((answers[is_mass], colour))

    note = band_note(result, "bands") if few else ""
    if curves:
        note = f"thin lines: {min(curves, len(result.summary.kept))} possible populations"
    ax.set_xlabel(_axis_label(along))
    ax.margins(x=0.02)
    ax.autoscale_view()
    ax.grid(axis="y", color=style.FAINT)
    label_values(ax, result, note, vertical=True)
    start_at_zero(ax, result, vertical=True)
    has_masses = dimensions.min() < dimensions.max()
    if has_masses:
        _draw_masses(ax, result, masses, along.numbers)
    if len(series) > 1 and shades is None:
        outside = own_figure and not has_masses  # the masses' axis takes that place
        style.add_legend(ax, handles, series.labels, series.title, outside=outside)
    return ax


def _axis_label(column: Column) -> str:
    return style.plain(f"{column.name} {column.sign}this value" if column.sign else column.name, 50)


def _draw_samples(
    ax: Axes, result: Result, answers: Positions, places: Floats, colour: Any, count: int
) -> None:
    kept = result.summary.kept
    samples = kept.pick(result.summary.samples, kept.thinned(count))
    samples = samples.reshape(len(places), -1)[answers].T
    lines = np.stack(np.broadcast_arrays(places[answers], samples), axis=-1)
    alpha = float(np.clip(1.5 / np.sqrt(len(lines)), 0.03, 0.5))
    ax.add_collection(LineCollection(list(lines), colors=[colour], linewidths=0.6, alpha=alpha))


def _draw_masses(
    ax: Axes, result: Result, masses: list[tuple[Positions, Any]], places: Floats
) -> None:
    """Masses at bounds are not densities, so they get points and an axis of their own."""
    twin = ax.twinx()
    twin.spines[["top", "left", "bottom"]].set_visible(False)
    gap = np.ptp(places) * min(0.025, 0.12 / len(masses))
    outward = gap * ((places == places.max()) * 1.0 - (places == places.min()))
    for k, (answers, colour) in enumerate(masses):
        # Masses at the curve's own ends stand just outside it, one series beside the next.
        beside = places + (k + 1) * outward if outward[answers].all() else places
        draw_points(twin, result, answers, beside, k, vertical=True, colour=colour)
    start_at_zero(twin, result, vertical=True)
    twin.set_ylabel("mass at a bound")
    ax.set_ylabel(ax.get_ylabel().replace("probability or density", "probability density"))
