"""`Result.hist`: the revisability of each answer as a histogram of its samples."""

import numpy as np
from matplotlib.axes import Axes

from finetti.errors import InputError
from finetti.plots import style
from finetti.plots.arrangement import (
    columns_of,
    label_values,
    on_log_scale,
    rows_for,
    title_of,
    varying,
)
from finetti.results.draws import Floats
from finetti.results.result import Result

_BINS = 40
_HEIGHT = 0.85  # of a row


def plot_histograms(result: Result, ax: Axes | None) -> Axes:
    """One row for each answer, all equally tall, so that a sharp one does not flatten the rest."""
    if not len(result.summary.kept):
        raise InputError('hist needs samples. Ask again with n_samples="all" and fewer rows.')
    columns = columns_of(result)
    rows = rows_for(varying(columns), result)
    ax = style.row_axes(ax, rows.labels, float(np.clip(2.4 / len(rows), 0.3, 2)))
    ax.set_ylabel(style.plain(rows.title, 24 + 2 * len(rows), 2))
    values = result.summary.values.ravel()
    samples = result.summary.samples.reshape(len(values), -1)
    if not np.isfinite(samples).all():
        raise InputError("These densities overflow, so they have no histogram. See log_values.")
    colour, logarithmic = style.COLOURS[0], on_log_scale(result)
    for row, answer in enumerate(np.unique(rows.codes, return_index=True)[1]):
        floor = row + 0.45
        ax.axhline(floor, color=style.FAINT, linewidth=0.8, zorder=0)
        if np.ptp(samples[answer]) > 1e-12 * abs(samples[answer]).max():
            scaled = np.log(samples[answer]) if logarithmic else samples[answer]
            counts, edges = np.histogram(scaled, _edges(scaled))
            edges = np.exp(edges) if logarithmic else edges
            tops = floor - _HEIGHT * counts / counts.max()
            ax.stairs(tops, edges, baseline=floor, fill=True, color=colour, alpha=0.45)
        ax.vlines(values[answer], floor, floor - _HEIGHT, color=colour, linewidth=1.6)
    label_values(ax, result, "histogram: possible populations; line: value", vertical=False)
    style.set_title(ax, title_of(result, columns))
    return ax


def _edges(samples: Floats) -> Floats:
    """Bins over the samples. Those on a grid get whole cells of it, to avoid a false comb."""
    distinct = np.unique(samples)
    low, span = distinct[0], np.ptp(distinct)
    if 2 * len(distinct) > len(samples):
        return np.linspace(low, distinct[-1], min(_BINS, 2 * int(len(samples) ** 0.5)) + 1)
    step = max(np.diff(distinct).min(), 1e-6 * span)
    width = step * np.ceil(span / step / _BINS)
    edges: Floats = low - step / 2 + width * np.arange((span + step / 2) // width + 2)
    return edges
