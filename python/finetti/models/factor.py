"""The factor model: latent factors within each component, and flexible margins."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from finetti import _core
from finetti.arguments import positive_number, whole_number
from finetti.errors import InputError
from finetti.metadata import Metadata
from finetti.models.coordinates import Categories, Coordinate, Sticks
from finetti.models.layout import Layout
from finetti.models.margins import with_margin
from finetti.models.scales import Seen
from finetti.variates import Continuous, Variate

_FACTOR_COUNTS = (2, 4, 8, 16)
_NUMBERS_IN_A_DRAW = 70_000  # 1 GB for 3,600 draws
_MOST_STICK_LEVELS = 12
_MOST_STICK_RANKS = 7
_ROWS_PER_STICK_RANK = 150


@dataclass(frozen=True, kw_only=True)
class FactorModel:
    """The default model. docs/models.md explains the hyperparameters.

    `components` and `factors` are upper limits, which by default follow the table's shape. The
    data decide how many of each are used.
    """

    components: int | None = None
    factors: int | None = None
    mean_variance: float = 0.4
    mean_spread: float = 0.4
    loading_variance: float = 0.04
    loading_spread: float = 0.015
    freedom: float = 3.0
    noise_shape: float = 1.5
    stick_variance: float = 0.7
    least_deviation: float = 0.005
    roughness: float = 0.02
    name: ClassVar[str] = "factor"

    def __post_init__(self) -> None:
        if self.components is not None:
            count = whole_number("components", self.components, 1, 1024)
            object.__setattr__(self, "components", count)
        if self.factors is not None:
            object.__setattr__(self, "factors", whole_number("factors", self.factors))
            if self.factors not in _FACTOR_COUNTS:
                raise InputError(f"factors must be one of {_FACTOR_COUNTS}, not {self.factors}.")
        for scale, value in self._scales().items():
            object.__setattr__(self, scale, positive_number(scale, value, 1e3))

    def layout(self, metadata: Metadata, seen: Mapping[Hashable, Seen]) -> Layout:
        coordinates = {name: _coordinate(metadata[name], seen[name]) for name in metadata}
        latent = Layout(coordinates, _FACTOR_COUNTS[0]).core.coordinates
        needed = 2 if latent <= 3 else 4 if latent <= 6 else 8 if latent <= 60 else 16
        return Layout(coordinates, self.factors or needed)

    def weight_prior(self, layout: Layout, rows: int) -> _core.WeightPrior:
        concentrations = (2.0 ** np.arange(1, 4.5, 0.5)).tolist()
        return _core.WeightPrior(
            self._components(layout, rows), concentrations, [0.0] * len(concentrations)
        )

    def component_prior(self) -> _core.FactorPrior:
        return _core.FactorPrior(**self._scales())

    def sweep_cost(self, layout: Layout, rows: int) -> float:
        """About how many microseconds a sweep takes, from the shape alone."""
        components = self._components(layout, rows)
        per_row = 0.11 + layout.core.parameters * (0.001 + 0.000015 * components)
        return 0.022 * components * layout.core.parameters + rows * per_row

    def _components(self, layout: Layout, rows: int) -> int:
        wanted = 16 if rows < 500 else 32 if rows < 4000 else 48 if rows < 30_000 else 64
        return self.components or max(8, min(wanted, _NUMBERS_IN_A_DRAW // layout.core.parameters))

    def _scales(self) -> dict[str, float]:
        return {k: v for k, v in asdict(self).items() if k not in ("components", "factors")}


def _coordinate(variate: Variate, seen: Seen) -> Coordinate:
    if isinstance(variate, Continuous):
        return with_margin(seen)
    levels = len(variate.levels)
    # Enough rows can show that a rank's bearing on other variates does not rise with it.
    plenty = levels <= _MOST_STICK_RANKS and len(seen.positions) >= _ROWS_PER_STICK_RANK * levels
    if variate.ordered and levels > 2 and not plenty:
        return with_margin(seen, ranks=True)
    if levels > _MOST_STICK_LEVELS:
        return Categories(levels)
    counts = np.bincount(seen.positions[seen.exact].astype(np.intp), minlength=levels) + 0.5
    order = np.argsort(-counts, kind="stable")
    shares = counts[order] / np.cumsum(counts[order][::-1])[::-1]
    return Sticks(tuple(order.tolist()), tuple(map(NormalDist().inv_cdf, shares[:-1].tolist())))
