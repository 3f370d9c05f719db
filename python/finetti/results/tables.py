"""Results as tables: rounded text, HTML, pandas frames and xarray data sets."""

from __future__ import annotations

import html
import math
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from finetti.extras import missing_extra
from finetti.results.side import cell_text

if TYPE_CHECKING:
    import xarray

    from finetti.results.result import Result

_ROWS_SHOWN = 60
_GAP = "..."
_AFTER_WHOLE_PART = re.compile(r"-?\d+([.e][-+e\d]+)")


def rounded(value: float, accuracy: float) -> str:
    """The digits of `value` that its accuracy supports."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if not math.isfinite(accuracy):
        return f"{value:.1g}"
    if _is_exact(value, accuracy):
        return f"{value:.6g}" if abs(value) < 1e4 else f"{value:.12g}"
    # The last place is the accuracy's first digit, or its second where the first is a 1.
    last_place = math.floor(math.log10(accuracy) - math.log10(2))
    first_place = math.floor(math.log10(abs(value)))
    if not -5 < max(first_place, last_place) < 15:
        return f"{value:.{max(first_place - last_place, 0)}e}"
    return f"{value:z.{max(-last_place, 0)}f}"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def as_text(result: Result) -> str:
    labels, numbers = _cells(result)
    columns = [_padded(column, "<") for column in labels]
    columns += [_padded([heading, *_points_aligned(cells)], ">") for heading, *cells in numbers]
    lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([result.title, *lines, *_footnotes(result)])


def as_html(result: Result) -> str:
    labels, numbers = _cells(result)
    header, *body = zip(*labels, *numbers, strict=True)

    def row(cells: tuple[str, ...], tag: str) -> str:
        sides = ["left"] * len(labels) + ["right"] * len(numbers)
        return "".join(
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )

    rows = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in body)
    notes = "".join(f"<p>{html.escape(note)}</p>" for note in _footnotes(result))
    # The classes keep MathJax from reading a level such as $x$ as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><caption>{html.escape(result.title)}</caption>"
        f"<thead><tr>{row(header, 'th')}</tr></thead><tbody>{rows}</tbody></table>{notes}</div>"
    )


def as_frame(result: Result, sep: str, solidus: str) -> pd.DataFrame:
    everything = np.arange(result.values.size)
    labels = [
        side.labels(sep)[rows]
        for side, rows in zip(result.sides, result.rows_of(everything), strict=True)
        if side.columns
    ]
    index = labels[0] + solidus + labels[1] if len(labels) == 2 else next(iter(labels), None)
    columns = {"value": result.values, "+/-": result.values_accuracy}
    for place, level in enumerate(result.quantile_levels):
        columns[percent(level)] = result.quantiles[..., place]
    columns |= result.extra_columns()
    return pd.DataFrame({name: array.ravel() for name, array in columns.items()}, index=index)


def as_dataset(result: Result) -> xarray.Dataset:
    try:
        import xarray
    except ImportError as error:
        raise ImportError(missing_extra("to_xarray", "xarray", "xarray")) from error

    axes = ("row",) if result.paired else tuple(side.name for side in result.sides)
    arrays: dict[str, Any] = {
        "values": (axes, result.values),
        "values_accuracy": (axes, result.values_accuracy),
        "quantiles": ((*axes, "quantile"), result.quantiles),
        "quantiles_accuracy": ((*axes, "quantile"), result.quantiles_accuracy),
        "samples": ((*axes, "sample"), result.samples),
        **{name: (axes, array) for name, array in result.extra_columns().items()},
    }
    coordinates: dict[str, Any] = {"quantile": list(result.quantile_levels)}
    names = [str(column) for side in result.sides for column in side.columns]
    taken = {*arrays, *axes, "quantile", "sample"}
    for side in result.sides:
        axis = "row" if result.paired else side.name
        if not result.paired:
            own_column = side.columns == [axis] and axis not in ("y", "x")
            coordinates[axis] = side.table[axis].to_numpy() if own_column else side.labels()
            if own_column:
                continue
        for column in side.columns:
            clashes = str(column) in taken or names.count(str(column)) > 1
            name = f"{side.name}_{column}" if clashes else str(column)
            cells = side.table[column]
            plain = isinstance(cells.dtype, np.dtype) and cells.dtype != object
            coordinates[name] = (axis, cells.to_numpy() if plain else side.texts(column))
    attributes = {"title": result.title, "knowledge_id": result.knowledge_id}
    return xarray.Dataset(arrays, coordinates, attributes)


def _cells(result: Result) -> tuple[list[list[str]], list[list[str]]]:
    """Columns of labels and of numbers, each under its heading. A long table loses its middle."""
    size = result.values.size
    half = _ROWS_SHOWN // 4
    shown = np.r_[:half, size - half : size] if size > _ROWS_SHOWN else np.arange(size)
    shape = result.values.shape
    # All the answers for one condition stand together.
    index = np.unravel_index(shown, shape, order="F") if size else (shown,) * len(shape)
    rows = result.rows_of(np.ravel_multi_index(index, shape) if size else shown)

    labels: list[list[str]] = []
    for side, side_rows in zip(result.sides, rows, strict=True):
        if labels and side.columns:
            labels.append(["|"] * (len(shown) + 1))
        labels += [[str(column), *side.take(side_rows).texts(column)] for column in side.columns]

    summary = result.summary
    values, accuracy = summary.values[index], summary.values_accuracy[index]
    step = result.grid_step
    numbers = [
        ["value", *_texts(result.values[index], accuracy, step)],
        ["+/-", *map(_accuracy_text, values, accuracy, strict=True)],
    ]
    quantiles, quantiles_accuracy = result.quantiles[index], summary.quantiles_accuracy[index]
    for place, level in enumerate(summary.levels):
        texts = _texts(quantiles[:, place], quantiles_accuracy[:, place], step)
        numbers.append([percent(level), *texts])
    for name, array in result.extra_columns().items():
        style = ".2f" if array.dtype.kind == "f" else "d"
        numbers.append([name, *(format(cell, style) for cell in array[index])])

    if size > _ROWS_SHOWN:
        for column in labels + numbers:
            column.insert(half + 1, _GAP)
    return labels, numbers


def _texts(values: Any, accuracy: Any, step: float) -> list[str]:
    if values.dtype == object:  # ordinal levels
        return [cell_text(level) for level in values]
    if step and (np.abs(values) < 1e15).all():
        decimals = _grid_decimals(np.append(values, step), step)
        return [f"{value:z.{decimals}f}" for value in values]
    return list(map(rounded, values, accuracy, strict=True))


def _grid_decimals(values: Any, step: float) -> int:
    """The fewest decimals that give each value to a thousandth of the step."""
    enough = max(math.ceil(3 - math.log10(step)), 0)
    fitting = (n for n in range(enough) if (abs(values.round(n) - values) < step / 1000).all())
    return next(fitting, enough)


def _accuracy_text(value: float, accuracy: float) -> str:
    return "0" if _is_exact(value, accuracy) else rounded(accuracy, accuracy)


def _is_exact(value: float, accuracy: float) -> bool:
    """Whether an accuracy is only the rounding error of summing equal draws."""
    return math.isfinite(accuracy) and accuracy <= 1e-13 * abs(value)


def _footnotes(result: Result) -> list[str]:
    size = result.values.size
    return [f"{size:,} answers; to_frame() holds them all."] if size > _ROWS_SHOWN else []


def _points_aligned(cells: list[str]) -> list[str]:
    """Pad numbers so that their whole parts end in one column."""
    ends = [len(tail[1]) if (tail := _AFTER_WHOLE_PART.fullmatch(cell)) else 0 for cell in cells]
    return [cell + " " * (max(ends) - end) for cell, end in zip(cells, ends, strict=True)]


def _padded(column: list[str], alignment: str) -> list[str]:
    width = max(map(len, column))
    return [f"{cell:{alignment}{width}}" for cell in column]
