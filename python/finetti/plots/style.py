"""The look that all plots share. It is set on each plot, never in matplotlib's own settings."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
# Its yellow is too faint on white, so a grey stands in for it.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
MARKERS = ("o", "s", "D", "^", "v", "P", "X", "*")
DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
INK = "#444444"
FAINT = "#E6E6E6"

LABEL_WIDTH = 34  # characters in a line of a tick label or a legend entry
_INCHES_PER_CHARACTER = 0.075
_TITLE_WIDTH = 62
_LEGEND_ROWS = 16


def plain(text: Any, width: int = 70, lines: int = 3) -> str:
    """Users' text, wrapped, and safe from being read as a formula."""
    whole, half = str(text), (width * lines - 1) // 2
    if len(whole) > width * lines:  # long labels tend to differ at their ends
        whole = f"{whole[:half]}…{whole[-half:]}"
    while len(wrapped := textwrap.wrap(whole, width, break_on_hyphens=False)) > lines:
        width += 1
    return "\n".join(wrapped).replace("$", r"\$")


def new_axes(ax: Axes | None, width: float = 6.0, height: float = 3.8) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def row_axes(ax: Axes | None, labels: Sequence[str], row_height: float) -> Axes:
    """Axes with a labelled row at 0, 1, ... from the top, and room for long labels."""
    wrapped = [plain(label, LABEL_WIDTH, 2) for label in labels]
    if any("\n" in label for label in wrapped):
        row_height = max(row_height, 0.38)
    ax = new_axes(ax, 5.0 + text_width(wrapped), 1.4 + row_height * len(labels))
    ax.set_yticks(range(len(labels)), wrapped)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=FAINT)
    return ax


def text_width(texts: Sequence[str]) -> float:
    """Roughly the inches that the longest line takes."""
    lines = [line for text in texts for line in text.split("\n")]
    return _INCHES_PER_CHARACTER * max(map(len, lines), default=0)


def set_title(ax: Axes, title: str) -> None:
    lines = min(-(-len(title) // _TITLE_WIDTH), 3)
    even_width = min(len(title) // lines + 10, _TITLE_WIDTH)
    ax.set_title(plain(title, even_width), fontsize="medium")


def add_legend(
    ax: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str, *, outside: bool
) -> None:
    """A legend. `outside` is for a figure of our own, which grows to hold it."""
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1.02, 0.5)} if outside else {}
    columns = -(-len(labels) // _LEGEND_ROWS)
    legend = ax.legend(
        handles, ["-"] * len(labels), frameon=False, fontsize="small", ncols=columns, **place
    )
    legend.set_title(plain(title, LABEL_WIDTH), prop=FontProperties(size="small"))
    # Set afterwards, since a legend drops labels that start with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(plain(label, LABEL_WIDTH, 2))
    if outside:
        figure: Any = ax.figure
        width, height = legend.get_window_extent().size / figure.dpi
        figure.set_size_inches(
            figure.get_figwidth() + width, max(figure.get_figheight(), height + 1)
        )
