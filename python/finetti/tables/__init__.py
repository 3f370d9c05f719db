"""The one reader for tables, whether frames or files, and the one writer of CSV files."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import error as ZlibError

import pandas as pd

from finetti.errors import InputError
from finetti.tables.columns import typed_frame
from finetti.tables.csv_files import FilePath, read_text_table, write_csv
from finetti.tables.frames import check_names, distinct_cells, event_table
from finetti.variates import Variate

__all__ = ["check_names", "distinct_cells", "event_table", "read_table", "reading", "write_csv"]


def read_table(data: Any, metadata: Mapping[Hashable, Variate] | None = None) -> pd.DataFrame:
    """A pandas frame from a frame of any library, a dict of columns, or a file's path.

    A file is Parquet or delimited text. The metadata, if given, say how to read the text.
    """
    if not isinstance(data, str | os.PathLike):
        return event_table(data)
    with reading(data) as path:
        if path.suffix.lower() in (".parquet", ".pq"):
            return event_table(_read_parquet(path))
        return typed_frame(read_text_table(path), metadata)


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Put the file's name to whatever goes wrong while it is read."""
    try:
        yield Path(path).expanduser()
    except (InputError, OSError, EOFError, ZlibError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {os.fspath(path)}: {reason}") from None


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except ImportError:
        raise InputError("Parquet needs pyarrow: pip install 'finetti[parquet]'") from None
    except ValueError as error:
        raise InputError(str(error)) from None
