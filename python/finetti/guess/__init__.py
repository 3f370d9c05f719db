"""Metadata proposed from the data."""

from typing import Any

import numpy as np

from finetti.metadata import Metadata
from finetti.tables import distinct_cells, read_table
from finetti.variates import Continuous, Nominal, Variate


def guess_metadata(data: Any) -> Metadata:
    """Propose metadata for a table."""
    variates: dict[Any, Variate] = {}
    left_out = {}
    for name, column in read_table(data).items():
        cells = distinct_cells(column)[1]
        if len(cells) < 2:
            left_out[name] = "fewer than two values"
        elif cells.dtype.kind in "iuf" and len(cells) > 2:
            rounded = (Continuous(step=step) for step in (1, 0.1, 0.01, 0))
            variates[name] = next(v for v in rounded if not v.off_grid(cells).any())
        else:
            variates[name] = Nominal(np.sort(cells))
    return Metadata(variates, left_out=left_out)
