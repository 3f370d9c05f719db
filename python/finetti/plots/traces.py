"""`Diagnostics.plot`: how each monitored quantity moved along each chain."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from finetti.errors import InputError
from finetti.plots import style


def plot_traces(traces: ArrayLike, labels: Sequence[str], ax: Axes | None = None) -> Axes:
    """A row for each monitor in `traces[monitor, chain, draw]`, with its range on the right.

    Chains that agree overlap into one even band.
    """
    array = np.asarray(traces, dtype=float)
    if array.ndim != 3 or not array.size or len(array) != len(labels):
        raise InputError(
            f"Traces need the axes monitor, chain and draw, and a label for each monitor. "
            f"These have shape {array.shape} and {len(labels)} labels."
        )
    own_figure = ax is None
    ax = style.row_axes(ax, labels, 0.6)
    ax.grid(False)
    ax.tick_params(axis="y", labelsize="small", pad=6)
    array = np.ma.masked_invalid(array)
    low, high = array.min(axis=(1, 2)), array.max(axis=(1, 2))
    spread = np.where(high > low, high - low, 1)[:, None, None]
    heights = np.arange(len(array))[:, None, None] - 0.84 * (
        (array - (low + high)[:, None, None] / 2) / spread
    )
    colours = [style.COLOURS[chain % len(style.COLOURS)] for chain in range(array.shape[1])]
    for chain, colour in enumerate(colours):
        ax.plot(heights[:, chain].T, color=colour, linewidth=0.5, alpha=0.65)
    for row, ends in enumerate(zip(high.filled(0), low.filled(0), strict=True)):
        for end, offset in zip(ends, (-0.32, 0.32), strict=True):
            where = ax.get_yaxis_transform()
            ax.text(1.01, row + offset, f"{end:.3g}", transform=where, va="center", size="x-small")
    ax.margins(x=0)
    ax.set_xlabel("draw")
    if own_figure and 1 < len(colours) <= len(style.COLOURS):
        handles = [Line2D([], [], color=colour) for colour in colours]
        names = [str(chain + 1) for chain in range(len(colours))]
        ax.figure.legend(
            handles,
            names,
            title="chain",
            loc="outside upper right",
            ncols=len(names),
            frameon=False,
            fontsize="small",
            title_fontsize="small",
            handlelength=1,
            columnspacing=1,
        )
    return ax
