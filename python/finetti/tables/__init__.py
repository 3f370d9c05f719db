"""The one reader for tables, whether frames or files, and the one writer of CSV files."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from finetti.tables.csv_files import write_csv
from finetti.tables.frames import check_names, distinct_cells, event_table
from finetti.variates import Variate

__all__ = ["check_names", "distinct_cells", "event_table", "read_table", "write_csv"]


def read_table(data: Any, metadata: Mapping[Hashable, Variate] | None = None) -> pd.DataFrame:
    """A pandas frame from a frame of any library, a dict of columns or a path."""
    return pd.read_csv(data) if isinstance(data, str | os.PathLike) else event_table(data)
