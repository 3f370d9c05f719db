"""Files that are larger than memory, read a part at a time."""

from collections import UserString
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finetti import spelling
from finetti.tables import text as texts
from finetti.tables.columns import typed_frame
from finetti.tables.csv_files import TextTable, read_text_parts
from finetti.tables.frames import distinct_cells, event_table
from finetti.variates import Variate

_GAPS_MARKED_AS_TEXT = [texts.escape(gap) for gap in texts.GAPS]


def text_parts(
    path: Path, metadata: Mapping[Hashable, Variate], rows: int
) -> Iterator[pd.DataFrame]:
    witnesses = _rows_that_mark_text(path, metadata, rows)
    for part, repeated in read_text_parts(path, rows):
        cells = part.cells
        below = [row.reindex(columns=cells.columns, fill_value="") for row in witnesses]
        frame = typed_frame(TextTable(pd.concat([cells, *below]), part.delimiter), metadata)
        columns = {
            name: column.array if name in metadata else _as_written(cells[heading])
            for (name, column), heading in zip(frame[: len(cells)].items(), cells, strict=True)
        }
        yield pd.DataFrame(columns)[repeated:]


def parquet_parts(
    path: Path, metadata: Mapping[Hashable, Variate], rows: int
) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        empty = [file.schema_arrow.empty_table()]
        for batch in file.iter_batches(rows) if file.metadata.num_rows else empty:
            # A stored index stays a column, and long integers with gaps keep their digits.
            frame = event_table(batch.to_pandas(ignore_metadata=True, integer_object_nulls=True))
            for name in set(frame) - set(map(str, metadata)):
                if pd.api.types.infer_dtype(frame[name]) == "string":
                    frame[name] = _as_written(frame[name])
            yield frame


def _rows_that_mark_text(
    path: Path, metadata: Mapping[Hashable, Variate], rows: int
) -> list[pd.DataFrame]:
    """Where NA is a level, one "NA" anywhere in its column makes every bare NA a gap."""
    levels = (level for variate in metadata.values() for level in getattr(variate, "levels", ()))
    if texts.GAPS.isdisjoint(levels):
        return []
    found = {}
    for part, _ in read_text_parts(path, rows):
        for heading, column in part.cells.items():
            for line, cell in column[column.isin(_GAPS_MARKED_AS_TEXT)].drop_duplicates().items():
                found[heading, cell] = part.cells[part.cells.index == line]
    return list(found.values())


def _as_written(column: pd.Series[Any]) -> NDArray[np.object_]:
    """`write_csv` escapes only a `str`, so every text that is no formula becomes another type."""

    def kept(cell: str) -> str | UserString:
        signed = cell.lstrip().startswith(texts.FORMULA_STARTS)
        return cell if signed and not spelling.NUMBER.fullmatch(cell) else UserString(cell)

    codes, cells = distinct_cells(column)
    written: NDArray[np.object_] = np.fromiter([*map(kept, cells), None], dtype=object)[codes]
    return written
