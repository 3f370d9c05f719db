"""`Associations.plot`: the mutual information of every pair."""

import numpy as np
from matplotlib.axes import Axes

from finetti.errors import InputError
from finetti.plots import style
from finetti.results.information import Associations

_MOST_NUMBERED = 14  # variates whose cells still have room for a number


def plot_associations(result: Associations, ax: Axes | None) -> Axes:
    if not result.values.size:
        raise InputError("There is no pair to plot. Associations need two variates or more.")
    # Each pair once: the triangle below the diagonal.
    matrix = result.to_matrix().to_numpy(dtype=float, na_value=np.nan)[1:, :-1]
    n = len(matrix)
    matrix[np.triu_indices(n, 1)] = np.nan
    numbered = n < _MOST_NUMBERED
    labels = [style.plain(name, style.LABEL_WIDTH, 2 if numbered else 1) for name in result.names]
    side = max(2.6, n * (0.5 if numbered else 0.2))
    margin = style.text_width(labels)
    ax = style.new_axes(ax, side + margin + 1.4, side + 0.7 * margin + 0.5)

    top = max(float(np.nanmax(matrix)), 0.05)  # so that mere noise does not look strong
    image = ax.imshow(matrix, cmap="Blues", vmin=0, vmax=top)
    ax.set_xticks(range(n), labels[:-1], rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(n), labels[1:])
    ax.tick_params(length=0, labelsize="medium" if numbered else "small")
    ax.spines[:].set_visible(False)
    ax.hlines(np.arange(n) + 0.5, -0.5, n - 0.5, color="white")
    ax.vlines(np.arange(n) + 0.5, -0.5, n - 0.5, color="white")
    ax.figure.colorbar(
        image, cax=ax.inset_axes((1.04, 0.2, 0.12 / side, 0.6)), label=result.quantity
    )
    if numbered:
        for row, column in np.argwhere(np.isfinite(matrix)).tolist():
            value = matrix[row, column]
            colour = "white" if value > 0.55 * top else "black"
            ax.text(column, row, f"{value:z.2f}", ha="center", va="center", c=colour, size="small")
    return ax
