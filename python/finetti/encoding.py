"""From tables of cells to `Events`, for training data and questions alike."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti import spelling
from finetti.errors import InputError
from finetti.events import Cells, Events
from finetti.intervals import Interval
from finetti.metadata import Metadata
from finetti.pieces import BadValueError, Flags, Pieces
from finetti.tables import Plain, Record, check_names, distinct_cells, event_table
from finetti.variates import Variate, off_grid_error

__all__ = ["Role", "align", "encode", "encode_column", "encode_record", "event_table", "tail_sides"]

Role = Literal["data", "outcome", "condition"]

_SIDES: dict[Hashable, int] = {
    **dict.fromkeys(["<=", "lower", "left", -1], -1),
    **dict.fromkeys([">=", "upper", "right", 1], 1),
    **dict.fromkeys(["==", 0, None], 0),
}
_COARSE = (Interval, pd.Interval, frozenset)


def encode(
    frame: pd.DataFrame,
    metadata: Metadata,
    *,
    role: Role,
    tails: Mapping[Any, Any] | None = None,
) -> Events:
    """Encode a frame as training data, as the outcomes of a question or as its conditions.

    Data must have a column for every variate, and their other columns are ignored. Only an
    outcome may be impossible. Only a question may have values between those of a grid.
    """
    check_names(frame.columns)
    sides = tail_sides(tails, metadata)
    if role == "data":
        columns = {name: frame[label] for name, label in metadata.find_columns(frame).items()}
    else:
        columns = {metadata.resolve(label): column for label, column in frame.items()}
    encoded = {
        name: encode_column(column.name, column, metadata[name], role, sides.get(name, 0))
        for name, column in columns.items()
    }
    return Events(len(frame), encoded)


def encode_record(
    record: Record, metadata: Metadata, *, role: Role, tails: Mapping[Any, Any] | None
) -> Events:
    """Encode the one row of a question, as `encode` would its frame."""
    sides = tail_sides(tails, metadata)
    labels = {metadata.resolve(label): label for label in record}
    encoded = {
        name: encode_column(label, record[label], metadata[name], role, sides.get(name, 0))
        for name, label in labels.items()
    }
    return Events(1, encoded)


def encode_column(
    label: Hashable, column: pd.Series[Any] | Plain, variate: Variate, role: Role, side: int = 0
) -> Cells:
    """Encode a frame's column or a record's cell. `side` is its tail, as from `tail_sides`."""
    codes, cells = distinct_cells(column)
    try:
        return _encode_cells(codes, cells, variate, role, side)
    except BadValueError as error:
        raise _blame(pd.Series(column, name=label), codes, cells, error) from None


def align(metadata: Metadata, frame: pd.DataFrame) -> Metadata:
    """The metadata with every rounded variate's grid shifted onto the data, where it must be."""
    check_names(frame.columns)
    shifted = {}
    for name, label in metadata.find_columns(frame).items():
        variate = metadata[name]
        codes, cells = distinct_cells(frame[label])
        exact = np.flatnonzero(~_coarse(cells, variate))
        try:
            shifted[name] = variate.aligned(variate.locate(cells[exact], loosely=True))
        except BadValueError as error:
            blamed = BadValueError(int(exact[error.index]), error.reason)
            raise _blame(frame[label], codes, cells, blamed) from None
    return metadata.updated(shifted)


def tail_sides(tails: Mapping[Any, Any] | None, metadata: Metadata) -> dict[Hashable, int]:
    """For each name in `tails`: -1 for "at most", 1 for "at least" and 0 for the value itself."""
    if tails is None:
        return {}
    if not isinstance(tails, Mapping):
        raise InputError(f"tails must be a dict such as {{'age': '<='}}, not {tails!r}.")
    sides = {}
    for label, tail in tails.items():
        name = metadata.resolve(label)
        if not isinstance(tail, Hashable) or tail not in _SIDES:
            raise InputError(
                f"The tail of {name!r} is {tail!r}. Use '<=', 'lower', 'left' or -1; "
                "'>=', 'upper', 'right' or 1; or '==', 0 or None."
            )
        if _SIDES[tail] and not metadata[name].ordered:
            raise InputError(f"{name!r} is nominal, so it has no tails. Use a set of levels.")
        sides[name] = _SIDES[tail]
    return sides


def _blame(
    column: pd.Series[Any], codes: NDArray[np.intp], cells: NDArray[Any], error: BadValueError
) -> InputError:
    row = spelling.plain(column.index[int(np.argmax(codes == error.index))])
    cell = spelling.plain(cells[error.index])
    shown = set(cell) if isinstance(cell, frozenset) else cell
    return InputError(f"Column {column.name!r}, row {row!r}: {shown!r:.200} {error.reason}.")


def _encode_cells(
    codes: NDArray[np.intp], cells: NDArray[Any], variate: Variate, role: Role, side: int
) -> Cells:
    """Encode each distinct cell once. A `BadValueError` gives the number of the cell at fault."""
    coarse = _coarse(cells, variate)
    mixed = np.count_nonzero(coarse) > 0
    if mixed:
        owner, asked = _unpack(cells, coarse, variate, role, side)
    else:
        owner = np.arange(len(cells))
        asked = _values(cells, owner, variate, role, side)
    pieces, possible = variate.pieces(asked)
    if np.count_nonzero(possible) < len(possible):
        if role == "data":  # a set in the data must not hide a value that cannot occur
            _refuse_impossible(owner[~possible], variate)
        owner, pieces = owner[possible], pieces.take(possible)
    elif not mixed:
        return _one_piece_each(codes, pieces, merge=variate.discrete and side == 0)
    if mixed and len(owner) > 1:
        owner, pieces = _join(owner, pieces)
    counts = np.bincount(owner, minlength=len(cells))
    if role != "outcome" and not counts.all():
        _refuse_impossible(np.flatnonzero(counts == 0), variate)
    first = np.zeros(len(cells) + 1, dtype=np.int64)
    counts.cumsum(out=first[1:])
    return Cells(codes.astype(np.int32), first, *pieces)


def _one_piece_each(codes: NDArray[np.intp], pieces: Pieces, *, merge: bool) -> Cells:
    """The column of plain, possible values. With `merge`, values in one piece become one cell."""
    if merge and len(pieces.low) > 1:
        _, kept, places = np.unique(pieces.low, return_index=True, return_inverse=True)
        codes, pieces = np.append(places, -1)[codes], pieces.take(kept)
    return Cells(codes.astype(np.int32), np.arange(len(pieces.low) + 1, dtype=np.int64), *pieces)


def _refuse_impossible(cells: NDArray[np.intp], variate: Variate) -> None:
    raise BadValueError(
        int(cells.min()),
        f"is outside the domain ({variate.describe()}). Correct it, or declare a wider domain",
    )


def _coarse(cells: NDArray[Any], variate: Variate) -> Flags:
    """Which cells are intervals or sets. A bin of `pandas.cut` may be a level instead."""
    if cells.dtype != object:
        return np.zeros(len(cells), dtype=np.bool_)
    found = (isinstance(cell, _COARSE) and not variate.has_level(cell) for cell in cells)
    return np.fromiter(found, dtype=np.bool_, count=len(cells))


def _locate(
    variate: Variate, values: NDArray[Any], owner: NDArray[np.intp], **options: bool
) -> NDArray[np.float64]:
    try:
        return variate.locate(values, **options)
    except BadValueError as error:
        raise BadValueError(int(owner[error.index]), error.reason) from None


def _values(
    values: NDArray[Any], owner: NDArray[np.intp], variate: Variate, role: Role, side: int
) -> Pieces:
    """Plain values as intervals of positions."""
    positions = _locate(variate, values, owner, ends=side != 0, loosely=role == "data")
    if role == "data" and (infinite := np.isinf(positions)).any():
        raise BadValueError(int(owner[infinite.argmax()]), "is infinite. Correct it, or empty it")
    if role == "data" and (off := variate.off_grid(positions)).any():
        raise off_grid_error(variate, int(owner[off.argmax()]))
    closed = np.ones(len(positions), dtype=np.bool_)
    low = np.full(len(positions), -np.inf) if side < 0 else positions
    high = np.full(len(positions), np.inf) if side > 0 else positions
    return Pieces(low, high, closed, closed)


def _unpack(
    cells: NDArray[Any], coarse: Flags, variate: Variate, role: Role, side: int
) -> tuple[NDArray[np.intp], Pieces]:
    """A mixed column as intervals of positions, and the cell that each comes from."""
    values = [(cell, cells[cell]) for cell in np.flatnonzero(~coarse).tolist()]
    intervals = []
    for cell in np.flatnonzero(coarse).tolist():
        if side:
            raise BadValueError(cell, "is not a single value, so it has no tail. Drop the tail")
        if not isinstance(cells[cell], frozenset):
            if not variate.ordered:
                raise BadValueError(cell, "is an interval, but the levels have no order. Use a set")
            intervals.append(cell)
        elif variate.discrete:
            values += [(cell, member) for member in cells[cell]]
        else:
            raise BadValueError(cell, "is a set, but the variate is unrounded. Use an interval")
    value_owner = np.array([cell for cell, _ in values], dtype=np.intp)
    members = np.fromiter((member for _, member in values), dtype=object, count=len(values))
    interval_owner = np.array(intervals, dtype=np.intp)
    parts = zip(
        _values(members, value_owner, variate, role, side),
        _intervals(cells[interval_owner], interval_owner, variate),
        strict=True,
    )
    return np.concatenate([value_owner, interval_owner]), Pieces._make(map(np.concatenate, parts))


def _intervals(cells: NDArray[Any], owner: NDArray[np.intp], variate: Variate) -> Pieces:
    table = np.empty((len(cells), 4), dtype=object)
    for row, cell in enumerate(cells):
        if isinstance(cell, Interval):
            table[row] = cell.low, cell.high, True, True
        else:
            table[row] = cell.left, cell.right, cell.closed_left, cell.closed_right
    low, high = np.full(len(cells), -np.inf), np.full(len(cells), np.inf)
    for positions, ends in ((low, table[:, 0]), (high, table[:, 1])):
        limited = np.flatnonzero(~(pd.isna(ends) | (ends == positions)))
        positions[limited] = _locate(variate, ends[limited], owner[limited], ends=True)
    if (low > high).any():
        raise BadValueError(int(owner[np.argmax(low > high)]), "runs backwards. Swap its ends")
    return Pieces(low, high, table[:, 2].astype(np.bool_), table[:, 3].astype(np.bool_))


def _join(owner: NDArray[np.intp], pieces: Pieces) -> tuple[NDArray[np.intp], Pieces]:
    """Sort the pieces by cell and position, and make one of a set's neighbouring members."""
    order = np.lexsort((pieces.low, owner))
    owner = owner[order]
    low, high, low_closed, high_closed = pieces.take(order)
    apart = (owner[1:] != owner[:-1]) | (low[1:] > high[:-1])
    starts, stops = np.append(True, apart), np.append(apart, True)
    return owner[starts], Pieces(low[starts], high[stops], low_closed[starts], high_closed[stops])
