"""`Knowledge.plot`: each variate's own distribution."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.layout_engine import ConstrainedLayoutEngine
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.plots import style
from finetti.plots.answers import FEWEST_POINTS_OF_A_CURVE
from finetti.plots.arrangement import band_note
from finetti.questions.probability import pr
from finetti.results.probability import Probability

if TYPE_CHECKING:
    from finetti.knowledge import Knowledge

_MOST_LEVELS = 30
_PANEL_HEIGHT = 2.1  # inches
_LEVEL_HEIGHT = 0.18


def plot_margins(
    knowledge: Knowledge, names: Hashable | Sequence[Hashable] = None, ax: Any = None
) -> NDArray[np.object_]:
    """A panel for each variate, or for those named. `ax` takes one axes for each panel."""
    if names is None:
        names = list(knowledge.metadata)
    listed = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
    if not listed:
        raise InputError("names is empty. Name a variate, or give None for all of them.")
    margins = [pr(knowledge, [name], n_samples=0) for name in listed]
    shown = [_commonest(margin) for margin in margins]
    panels = _new_panels(shown) if ax is None else np.ravel(ax)[: len(listed)]
    if len(panels) < len(listed):
        raise InputError(
            f"ax has {len(panels)} axes for {len(listed)} variates. Give one for each."
        )

    for panel, name, margin, part in zip(panels, listed, margins, shown, strict=True):
        part.plot(panel)
        left_out = f" (commonest {_MOST_LEVELS} levels)" if part is not margin else ""
        panel.set_title(style.plain(f"{name}{left_out}", style.LABEL_WIDTH, 2), fontsize="medium")
        if _is_curve(part):
            density = part.densities.any()
            panel.set(xlabel="", ylabel="density" if density else "probability")
        else:
            panel.set(xlabel="probability", ylabel="")
            panel.set_yticklabels(_level_labels(part))
            panel.locator_params(axis="x", nbins=4)
    if ax is None:
        panels[0].figure.supxlabel(band_note(margins[0], "Bands and bars"), size="small")
    return panels


def _is_curve(margin: Probability) -> bool:
    return bool(margin.sides[0].numeric) and len(margin.values) >= FEWEST_POINTS_OF_A_CURVE


def _level_labels(margin: Probability) -> list[str]:
    y = margin.sides[0]
    return [style.plain(text, style.LABEL_WIDTH, 1) for text in y.texts(y.columns[0])]


def _commonest(margin: Probability) -> Probability:
    if _is_curve(margin) or len(margin.values) <= _MOST_LEVELS:
        return margin
    name, levels = next(margin.y.items())
    rows = np.sort(np.argsort(-margin.values[:, 0], kind="stable")[:_MOST_LEVELS])
    return margin.sel({name: levels.iloc[rows]})


def _new_panels(margins: list[Probability]) -> NDArray[np.object_]:
    """A grid in which a variate with many levels takes the height of several panels."""
    labels = [[] if _is_curve(margin) else _level_labels(margin) for margin in margins]
    spans = [math.ceil((_LEVEL_HEIGHT * len(texts) + 0.5) / _PANEL_HEIGHT) for texts in labels]
    n_columns = min(len(margins), max(3, round(math.sqrt(sum(spans) / 1.5))))
    filled, widths, places = [0] * n_columns, [0.5] * n_columns, []
    for span, texts in zip(spans, labels, strict=True):
        column = filled.index(min(filled))
        places.append((slice(filled[column], filled[column] + span), column))
        filled[column] += span
        widths[column] = max(widths[column], style.text_width(texts))
    size = 2.9 * n_columns + sum(widths), _PANEL_HEIGHT * max(filled) + 0.4
    figure = plt.figure(figsize=size, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
    grid = figure.add_gridspec(max(filled), n_columns)
    return np.array([figure.add_subplot(grid[place]) for place in places], dtype=object)
