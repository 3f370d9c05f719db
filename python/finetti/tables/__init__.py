"""The one reader for tables, whether frames or files, and the one writer of CSV files."""

import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import error as ZlibError

import pandas as pd

from finetti.errors import InputError
from finetti.extras import missing_extra
from finetti.tables.columns import typed_frame
from finetti.tables.csv_files import FilePath, read_text_table, write_csv
from finetti.tables.frames import Plain, Record, check_names, distinct_cells, event_table, is_record
from finetti.tables.parts import parquet_parts, text_parts
from finetti.variates import Variate

__all__ = [
    "Plain",
    "Record",
    "check_names",
    "distinct_cells",
    "event_table",
    "is_record",
    "read_parts",
    "read_table",
    "reading",
    "write_csv",
]

_PARQUET = (".parquet", ".pq")


def read_table(data: Any, metadata: Mapping[Hashable, Variate] | None = None) -> pd.DataFrame:
    """A pandas frame from a frame of any library, a dict of columns, or a file's path.

    A file is Parquet or delimited text. The metadata, if given, say how to read the text.
    """
    if not isinstance(data, str | os.PathLike):
        return event_table(data)
    with reading(data) as path:
        if path.suffix.lower() in _PARQUET:
            with _parquet_errors():
                return event_table(pd.read_parquet(path))
        return typed_frame(read_text_table(path), metadata)


def read_parts(
    path: FilePath, metadata: Mapping[Hashable, Variate], rows: int = 10_000
) -> Iterator[pd.DataFrame]:
    """A file of any size, as one frame or more of about so many rows.

    The variates' columns are as `read_table` gives them. The text in other columns is only
    carried along, so that `write_csv` writes an identifier such as 007 as it was.
    """
    with reading(path) as file:
        if file.suffix.lower() in _PARQUET:
            with _parquet_errors():
                yield from parquet_parts(file, metadata, rows)
        else:
            yield from text_parts(file, metadata, rows)


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Put the file's name to whatever goes wrong while it is read."""
    try:
        yield Path(path).expanduser()
    except (InputError, OSError, EOFError, ZlibError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {os.fspath(path)}: {reason}") from None


@contextmanager
def _parquet_errors() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise InputError(missing_extra("Parquet", "pyarrow", "parquet")) from None
    except ValueError as error:
        raise InputError(str(error)) from None
