"""From values on a variate's axis to a column with the dtype of the user's data."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.pieces import BadValueError, Flags, Floats
from finetti.tables import distinct_cells
from finetti.variates import Continuous, Nominal, Ordinal, Variate


def new_column(variate: Variate, values: Floats, dtype_name: str | None) -> pd.Series[Any]:
    """The values in the dtype of this name, or in the nearest one that holds them."""
    dtype = _dtype_named(dtype_name)
    if isinstance(variate, Continuous):
        numeric = dtype is not None and dtype.kind in "iuf"
        return _fitted(_inside_bounds(variate, values, dtype), dtype if numeric else None)
    codes = values.astype(np.intp)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = pd.Index(variate.grid())
        return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=variate.ordered))
    return _fitted(variate.grid(), dtype).take(codes).reset_index(drop=True)


def filled_column(
    column: pd.Series[Any], variate: Variate, gaps: Flags, values: Floats
) -> pd.Series[Any]:
    """The column with values in its gaps. Its dtype widens only if one of them does not fit."""
    if isinstance(variate, Continuous):
        cells = _inside_bounds(variate, values, column.dtype)
    else:
        cells = _levels_as_spelt(column, variate)[values.astype(np.intp)]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = _with_categories(column, variate, cells)
    else:
        fitted = _fitted(cells, column.dtype)
        column, cells = column.astype(fitted.dtype), fitted.to_numpy()
    filled = column.array.copy()
    filled[gaps] = cells
    return pd.Series(filled, index=column.index, dtype=column.dtype)


def _dtype_named(name: str | None) -> Any:
    """None where the name does not say enough, as for an Arrow dictionary."""
    try:
        dtype = None if name is None else pd.api.types.pandas_dtype(name)
    except TypeError, ValueError, NotImplementedError, ImportError:
        return None
    return None if isinstance(dtype, np.dtype) and dtype.kind == "U" else dtype


def _fitted(cells: NDArray[Any], dtype: Any) -> pd.Series[Any]:
    """The cells in the first dtype that holds them: the one asked for, or else a wider one."""
    if dtype is None:
        return pd.Series(cells)
    whole, real = ("int64", "float64") if isinstance(dtype, np.dtype) else ("Int64", "Float64")
    wider: dict[str, list[Any]] = {"i": [whole, real], "u": [whole, real], "f": [real]}
    plain = pd.Series(cells, dtype=cells.dtype)
    for candidate in [dtype, *wider.get(dtype.kind, [])]:
        with suppress(TypeError, ValueError, OverflowError, NotImplementedError):
            with np.errstate(all="ignore"):
                cast: pd.Series[Any] = plain.astype(candidate)
            if _same(cast.to_numpy(), cells):
                return cast
    return plain.astype(object)


def _same(cast: NDArray[Any], cells: NDArray[Any]) -> bool:
    if cast.dtype in (np.float16, np.float32) and cells.dtype == np.float64:  # 0.1 is still 0.1
        limits = np.finfo(cast.dtype)
        return np.allclose(cast, cells, rtol=limits.eps, atol=limits.smallest_subnormal)
    return bool(np.array_equal(cast, cells))


def _inside_bounds(variate: Continuous, values: Floats, dtype: Any) -> Floats:
    """Single precision must not round a value onto an excluded bound."""
    if variate.step or getattr(dtype, "numpy_dtype", dtype) != np.float32:
        return values
    with np.errstate(over="ignore"):
        low, high = np.array([variate.min, variate.max], dtype=np.float32)
    return values.clip(
        variate.min if variate.min_included else np.nextafter(low, np.inf),
        variate.max if variate.max_included else np.nextafter(high, -np.inf),
    )


def _levels_as_spelt(column: pd.Series[Any], variate: Nominal | Ordinal) -> NDArray[Any]:
    """The levels as the column writes them, such as "1" for 1, where it has them."""
    levels = variate.grid().astype(object)
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    seen = column.cat.categories if categorical else distinct_cells(column)[1]
    for cell in seen[::-1]:
        if (position := variate.position(cell)) is not None:
            levels[position] = cell
    return levels


def _with_categories(
    column: pd.Series[Any], variate: Variate, cells: NDArray[Any]
) -> pd.Series[Any]:
    """A new category of an ordered variate goes in its place, and any other at the end."""
    known = list(column.cat.categories)
    new = [cell for cell in pd.unique(cells) if cell not in known]
    if not new:
        return column
    categories = np.fromiter(known + new, dtype=object)
    if variate.ordered:
        with suppress(BadValueError):  # an unused category may be no value of the variate
            categories = categories[variate.locate(categories, loosely=True).argsort()]
    return column.cat.set_categories(categories.tolist())
