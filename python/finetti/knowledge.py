"""What `learn` returns, and the questions that it answers."""

import hashlib
import math
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from finetti.diagnostics import Diagnostics
from finetti.errors import InputError
from finetti.metadata import Metadata
from finetti.models import Model
from finetti.posterior import Posterior
from finetti.questions.imputation import impute
from finetti.questions.information import associations, mutual_information
from finetti.questions.probability import pr
from finetti.questions.quantile import quantile
from finetti.questions.units import sample

_MOST_GRID_ROWS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """Posterior draws, each a complete candidate for the population's joint frequencies.

    It is immutable, safe to query from several threads, and holds no training rows.
    """

    metadata: Metadata
    model: Model
    posterior: Posterior
    diagnostics: Diagnostics
    n_rows: int  # of the sample
    dtypes: Mapping[Hashable, str]  # of the sample's columns

    pr = pr
    quantile = quantile
    sample = sample
    impute = impute
    mutual_information = mutual_information
    associations = associations

    def __repr__(self) -> str:
        return (
            f"Knowledge from {self.n_rows:,} rows: {self.posterior.n_draws:,} draws of the "
            f"{self.model.name} model\n{self.diagnostics}\n{self.metadata}"
        )

    @cached_property
    def id(self) -> str:
        """The same for the same draws, after saving too."""
        digest = hashlib.blake2b(repr(dict(self.metadata)).encode(), digest_size=8)
        digest.update(repr(self.posterior.layout).encode())
        components = self.posterior.components
        digest.update(components[0].tobytes() + components[:, 0].tobytes())
        return digest.hexdigest()

    def grid(self, names: Hashable | Iterable[Hashable]) -> pd.DataFrame:
        """Every combination of the variates' levels, and for numbers of a plotting range."""
        several = isinstance(names, Iterable) and not isinstance(names, str)
        listed: Any = names if several else [names]
        resolved = [self.metadata.resolve(name) for name in listed]
        if not resolved or len(set(resolved)) < len(resolved):
            raise InputError(f"A grid needs one or more different variates, not {resolved}.")
        axes = [self.metadata[name].grid(*self._plotting_ranges[name]) for name in resolved]
        if (rows := math.prod(map(len, axes))) > _MOST_GRID_ROWS:
            raise InputError(
                f"The grid of {resolved} has {rows:,} rows, and the limit is "
                f"{_MOST_GRID_ROWS:,}. Name fewer variates, or give a table of the values wanted."
            )
        places = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
        return pd.DataFrame(
            {n: axis[at] for n, axis, at in zip(resolved, axes, places, strict=True)}
        )

    def plot(self, names: Hashable | Sequence[Hashable] = None, ax: Any = None) -> Any:
        """Each variate's distribution with its bands."""
        from finetti.plots import plot_margins

        return plot_margins(self, names, ax=ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `load` reads. A failure leaves an older file whole."""
        from finetti.storage import save

        save(self, path)

    @cached_property
    def _plotting_ranges(self) -> dict[Hashable, tuple[float, float]]:
        ranges = {}
        for name, values in self.posterior.typical_units(4000).items():
            shares = [0.004, 0.05, 0.95, 0.996]
            least, low, high, most = np.quantile(values, shares, method="nearest").tolist()
            # After few rows the tails are so long that they would hide the bulk.
            bulk = high - low or most - least
            least, most = max(least, low - bulk), min(most, high + bulk)
            ranges[name] = least - 0.06 * (most - least), most + 0.06 * (most - least)
        return ranges
