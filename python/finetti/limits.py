"""The largest jobs that `learn` takes on. docs/running.md lists them."""

import math
import os
import sys
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from finetti.errors import InputError
from finetti.metadata import Metadata
from finetti.metadata_table import MAX_LEVELS
from finetti.models.layout import Layout
from finetti.pieces import Floats
from finetti.variates import Continuous

MAX_ROWS = 50_000_000
MAX_VARIATES = 5000
MAX_CELLS = 1_000_000_000  # rows times latent numbers in a row, well within the core's 32 bits
MAX_DRAW_BYTES = 32e9
MAX_VALUE = 1e300  # so that differences cannot overflow

_USUAL_COMPONENTS = 16  # in a draw


def check_shape(rows: int, variates: int) -> None:
    if variates > MAX_VARIATES:
        raise InputError(
            f"There are {variates:,} variates, and the limit is {MAX_VARIATES:,}. Choose the "
            "columns that matter, or transpose the table if its units are in the columns."
        )
    _check_rows(rows, variates)


def _check_rows(rows: int, width: int) -> None:
    if rows > (most := min(MAX_ROWS, MAX_CELLS // max(width, 1))):
        raise InputError(
            f"There are {rows:,} rows, and the limit for these variates is {most:,}. "
            "Learn from a random part of the rows, or from fewer columns."
        )


def check_levels(metadata: Metadata) -> None:
    for name, variate in metadata.items():
        if not isinstance(variate, Continuous) and len(variate.levels) > MAX_LEVELS:
            raise InputError(
                f"{name!r} has {len(variate.levels):,} levels, and the limit is {MAX_LEVELS:,}. "
                "Group its rare levels, make it continuous, or leave it out."
            )


def check_values(name: Hashable, values: Floats) -> None:
    if len(huge := values[abs(values) > MAX_VALUE]):
        raise InputError(
            f"Column {name!r} has the value {huge[0]:g}, and the limit is {MAX_VALUE:g} in size. "
            "Empty the cell if it stands for a gap, or change the units."
        )


def check_run(
    layout: Layout, rows: int, n_chains: int, n_draws: int, components: int | None, *, local: bool
) -> None:
    """Refuse a run whose draws, or whose chains if they are `local`, would not fit."""
    core = layout.core
    latent = core.coordinates + layout.factors
    _check_rows(rows, latent)
    count = min(components or _USUAL_COMPONENTS, _USUAL_COMPONENTS)
    draws = n_draws * count * core.parameters * (4 if layout.factors else 8)
    mend = "Lower n_samples, or use fewer variates or levels."
    if draws > MAX_DRAW_BYTES:
        raise InputError(
            f"{n_draws:,} draws would take about {_gigabytes(draws)}, and the limit is "
            f"{_gigabytes(MAX_DRAW_BYTES)}. {mend}"
        )
    # At a check, the draws are held both one by one and joined.
    joined = 2 * draws
    chains = 4 * n_chains * rows * (2 + (latent if local else layout.factors))
    if joined + chains > (memory := _memory()):
        raise InputError(
            f"This run needs about {_gigabytes(joined + chains)} of memory, and this process may "
            f"use {_gigabytes(memory)}. "
            + (mend if joined > chains else "Lower n_chains, or use fewer rows or variates.")
        )


def _memory() -> float:
    """The least of the machine's memory, the container's, and the process's own cap."""
    if sys.platform == "win32":
        return math.inf
    import resource

    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    sizes.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):  # no such file, or the word "max"
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min((size for size in sizes if size > 0), default=math.inf)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
