"""The rows along one axis of a result: their labels, and finding rows by label."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti.errors import InputError
from finetti.results.draws import Floats, Positions
from finetti.tables import Record, event_table

Texts = NDArray[np.object_]

_SIGNS = {-1: "≤ ", 0: "", 1: "≥ "}
_RELATIONS = ("≤ ", "≥ ", "< ", "> ")


@dataclass(frozen=True, eq=False)
class Side:
    """One side of a question, such as y or x: a table with a row for each answer along an axis."""

    name: str
    source: pd.DataFrame | Record
    tails: Mapping[Hashable, int] = field(default_factory=dict)  # -1 at most, 1 at least
    numeric: frozenset[Hashable] = frozenset()  # the columns that a curve can run along

    @cached_property
    def table(self) -> pd.DataFrame:
        """A record becomes a frame only once its labels are wanted."""
        return self.source if isinstance(self.source, pd.DataFrame) else event_table(self.source)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> list[Hashable]:
        return list(self.table.columns)

    def take(self, rows: Positions) -> Side:
        return replace(self, source=self.table.iloc[rows])

    def sign(self, column: Hashable) -> str:
        """What goes before the values of a column of tails."""
        return _SIGNS[self.tails.get(column, 0)]

    def texts(self, column: Hashable) -> Texts:
        """Each cell of a column as text, such as "Adelie", "≤ 43" or "any"."""
        cells = self.table[column]
        if cells.dtype == object:  # may hold sets, which cannot be hashed
            codes, distinct = np.where(cells.isna(), -1, np.arange(len(cells))), cells.to_numpy()
        else:
            codes, uniques = pd.factorize(cells)
            distinct = uniques.to_numpy()
        texts = [self.sign(column) + cell_text(cell) for cell in distinct]
        by_row: Texts = np.array([*texts, "any"], dtype=object)[codes]
        return by_row

    def numbers(self, column: Hashable) -> Floats | None:
        """The column as numbers, if a curve can run along it."""
        cells = self.table[column]
        if column not in self.numeric or not all(map(pd.api.types.is_number, cells)):
            return None
        numbers = cells.to_numpy(dtype=float)
        return numbers if np.isfinite(numbers).all() else None

    def statements(self, column: Hashable, space: str = " ") -> Texts:
        """Each cell with the name of its variate, such as "species = Adelie"."""
        codes, texts = pd.factorize(self.texts(column))
        return np.array([_statement(column, text, space) for text in texts], dtype=object)[codes]

    def labels(self, sep: str = ",") -> Texts:
        """Each row as one text, such as "species=Adelie,bill_len≤43"."""
        return join([self.statements(column, "") for column in self.columns], sep, len(self))

    def rows_with(self, column: Hashable, wanted: Any) -> Positions:
        """The rows whose cell in the column is `wanted`."""
        cells = self.table[column]
        if isinstance(wanted, float) and pd.api.types.is_numeric_dtype(cells):
            # Computed grids are a rounding error away from the numbers that people type.
            numbers = cells.to_numpy(dtype=float, na_value=np.nan)
            precision = 1e-7 if cells.dtype == np.float32 else 1e-14
            return np.flatnonzero(np.isclose(numbers, wanted, rtol=precision, atol=0))
        if cells.dtype == object or not pd.api.types.is_scalar(wanted):
            present = cells.notna()
            return np.flatnonzero([p and c == wanted for c, p in zip(cells, present, strict=True)])
        return np.flatnonzero((cells == wanted).fillna(False))

    def order_of(self, labels: pd.Index[Any], what: str, labelled: bool) -> Positions:
        """For each row, its place among `labels`: values, or tuples of them for several columns."""
        if len(labels) != len(self):
            raise InputError(
                f"There are {len(labels)} {what} but {len(self)} rows in {self.name}. "
                "Give one for each row."
            )
        if not labelled:
            return np.arange(len(self))
        side = self
        if labels.nlevels > 1 and set(labels.names) == set(self.columns):
            side = replace(self, source=self.table[list(labels.names)])
        keys = [label if isinstance(label, tuple) else (label,) for label in labels]
        places = {key: place for place, key in enumerate(keys)}
        rows = side.table.itertuples(index=False, name=None)
        order = [places.get(tuple(map(_hashable, row)), -1) for row in rows]
        if len(order) == len(self) and -1 not in order:
            if len(set(order)) == len(order):
                return np.array(order)
        elif isinstance(labels, pd.RangeIndex) or labels.equals(self.table.index):
            return np.arange(len(self))  # pandas's own numbering is not a label
        raise InputError(
            f"The labels of the {what}, {list(labels[:10])}, are not the rows of {self.name}, "
            f"{list(self.labels()[:10])}. Use each row's value as its label, or give an "
            "unlabelled list in the order of the rows."
        )

    def versus(self, other: Side, n_rows: int) -> Side:
        """The rows of a comparison. A cell that differs reads "this vs that"."""
        first, second = (side.take(np.arange(n_rows) % max(len(side), 1)) for side in (self, other))
        columns: dict[Hashable, Any] = {}
        same = set()
        for column in dict.fromkeys(first.columns + second.columns):
            ours, theirs = (
                side.texts(column) if column in side.columns else np.full(n_rows, "any", object)
                for side in (first, second)
            )
            if column in first.columns and (ours == theirs).all():
                columns[column] = first.table[column].array
                same.add(column)
            else:
                columns[column] = np.where(ours == theirs, ours, ours + " vs " + theirs)
        tails = {column: tail for column, tail in self.tails.items() if column in same}
        table = pd.DataFrame(columns, index=range(n_rows))
        return Side(self.name, table, tails, self.numeric & same)

    def averaged(self) -> Side:
        """The one row that stands for a weighted mean of all rows."""
        same = [column for column in self.columns if len(set(self.texts(column))) == 1]
        table = self.table.iloc[:1].reset_index(drop=True).astype(object)
        for column in self.columns:
            if column not in same:
                table[column] = "(averaged)"
        return Side(self.name, table, {c: self.tails[c] for c in same if c in self.tails})


NO_CONDITION = Side("x", pd.DataFrame(index=range(1)))


def cell_text(cell: Any) -> str:
    if isinstance(cell, np.float32):
        cell = float(str(cell))
    if isinstance(cell, float):
        return f"{cell:.12g}"
    if isinstance(cell, set | frozenset):
        return "in {" + ", ".join(sorted(map(cell_text, cell))) + "}"
    if isinstance(cell, pd.Interval):
        if cell.left == -np.inf:
            return f"{'≤' if cell.closed_right else '<'} {cell_text(cell.right)}"
        if cell.right == np.inf:
            return f"{'≥' if cell.closed_left else '>'} {cell_text(cell.left)}"
        return f"in {cell}"
    return str(cell)


def join(parts: Sequence[Texts], sep: str, n_rows: int) -> Texts:
    """Join texts row by row."""
    joined = parts[0] if parts else np.full(n_rows, "", dtype=object)
    for part in parts[1:]:
        joined = joined + sep + part
    return joined


def _statement(column: Hashable, text: str, space: str) -> str:
    if text.startswith("in "):
        return f"{column} {text}"
    relation, value = text.split(" ", 1) if text.startswith(_RELATIONS) else ("=", text)
    return space.join([str(column), relation, value])


def _hashable(cell: Any) -> Any:
    return frozenset(cell) if isinstance(cell, set) else cell
