"""Tables that are already in memory, as pandas frames."""

from collections import Counter
from collections.abc import Hashable, Iterable, KeysView, Mapping, Set
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.extras import missing_extra

Plain = str | int | float
Record = dict[Hashable, Plain]


def is_record(table: Any) -> TypeGuard[Record]:
    """Whether this is one row of plain values, which takes less time to read than to frame."""
    return isinstance(table, dict) and all(
        isinstance(name, str) and _is_plain(cell) for name, cell in table.items()
    )


def event_table(table: Any) -> pd.DataFrame:
    """A frame with one joint event a row.

    It takes a frame of any library, a structured array, a Series or a record as one row, a list
    of dicts, or a dict of single cells and equally long lists. A set is a single cell.
    """
    try:
        frame = _as_frame(table)
    except OverflowError:
        raise InputError("A whole number is too large for a float. Correct it.") from None
    check_names(frame.columns)
    return frame


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        frame = table
    elif isinstance(table, Mapping):
        frame = _from_columns(table)
    elif isinstance(table, pd.Series):
        check_names(table.index)
        frame = _from_columns(dict(table.items()))
    elif isinstance(table, np.ndarray | np.void) and table.dtype.names:
        records = np.atleast_1d(table)
        frame = _from_columns({name: records[name] for name in table.dtype.names})
    elif isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        frame = pd.DataFrame(table)
    else:
        frame = _from_foreign(table)
    return frame


def check_names(names: pd.Index[Any]) -> None:
    """Refuse a table in which two columns have one name."""
    if not names.is_unique:
        name = Counter(names).most_common(1)[0][0]
        places = [place for place, other in enumerate(names, 1) if other == name]
        raise InputError(f"Duplicate column name {name!r}, in columns {places}. Rename them.")


def distinct_cells(column: pd.Series[Any] | Plain) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """A column's distinct cells, and each row's place among them or -1 for a gap or a blank."""
    if not isinstance(column, pd.Series):
        cells = np.array([column], dtype=object if isinstance(column, str) else None)
        return np.zeros(1, dtype=np.intp), cells
    values: Any = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if len(values) == 1 and _is_plain(cell := values[0]):  # common, and factorising is slow
        return distinct_cells(cell)
    if values.dtype == np.float16:
        values = np.asarray(values).astype(str).astype(np.float64)
    try:
        codes, found = pd.factorize(values)
    except TypeError, NotImplementedError:
        codes, found = pd.factorize(_objects(_hashable(column)))
    cells = np.asarray(found)
    if cells.dtype.kind not in "iufbO":
        cells = _objects(pd.Index(found))  # keeps dates from passing for numbers
    gaps = pd.isna(cells)  # Arrow and nullable columns tell NaN from missing
    if cells.dtype == object:
        gaps |= np.array([isinstance(c, str) and not c.strip() for c in cells], dtype=np.bool_)
    if gaps.any():
        places = np.append(np.where(gaps, -1, np.cumsum(~gaps) - 1), -1)
        return places[codes], cells[~gaps]
    return codes, cells


def _is_plain(cell: Any) -> bool:
    """Whether the cell is a text or a number that is no gap, and that any frame keeps as it is."""
    if type(cell) is str:
        return bool(cell.strip())
    return type(cell) in (int, float, np.int64, np.float64) and -(2**63) <= cell < 2**63


def _hashable(column: pd.Series[Any]) -> list[Hashable]:
    cells = [frozenset(cell) if isinstance(cell, Set) else cell for cell in column]
    for row, cell in zip(column.index, cells, strict=True):
        if isinstance(cell, tuple) or not isinstance(cell, Hashable):
            raise InputError(
                f"Column {column.name!r}, row {row!r}: {cell!r:.80} is not a value, an interval "
                "or a set. Write 'any of these' as a set, such as {'a', 'b'}."
            )
    return cells


def _objects(cells: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(cells, dtype=object)


def _from_columns(table: Mapping[Any, Any]) -> pd.DataFrame:
    lists = {name: _as_array(name, cells) for name, cells in table.items() if _is_list(cells)}
    lengths = {name: len(cells) for name, cells in lists.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"The columns have different lengths: {lengths}. "
            "Give each a single value, or a list with one value for every row."
        )
    n_rows = next(iter(lengths.values()), 1)
    columns = {
        name: lists[name] if name in lists else _as_array(name, [cell]).repeat(n_rows)
        for name, cell in table.items()
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)


def _is_list(cells: Any) -> bool:
    single = isinstance(cells, str | bytes | Set | Mapping) or getattr(cells, "ndim", 1) == 0
    return isinstance(cells, Iterable) and (not single or isinstance(cells, KeysView))


def _as_array(name: Hashable, cells: Any) -> Any:
    """A column without its index, in which a mixture of types keeps each cell's own."""
    if isinstance(cells, pd.Series | pd.Index):
        return cells.array.copy()
    if isinstance(cells, pd.api.extensions.ExtensionArray):
        return cells.copy()
    if hasattr(cells, "__array__"):
        array = np.array(cells)
        if array.ndim != 1:
            raise InputError(f"Column {name!r} has shape {array.shape}. Give it one dimension.")
        return array
    cells = [cell[()] if isinstance(cell, np.ndarray) else cell for cell in cells]
    types = set(map(type, cells))
    numbers = all(issubclass(t, int | float | np.number) and t is not bool for t in types)
    return np.array(cells) if numbers or types == {bool} else _objects(cells)


def _from_foreign(table: Any) -> pd.DataFrame:
    import narwhals

    frame = narwhals.from_native(table, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        raise InputError(
            f"Expected a table with named columns, such as a frame or a dict, not {table!r:.80}."
        )
    try:
        return frame.to_pandas()
    except ModuleNotFoundError as error:
        raise InputError(missing_extra("Reading this frame", "pyarrow", "parquet")) from error
