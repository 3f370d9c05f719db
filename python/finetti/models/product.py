"""The product model: a mixture of components within which all variates are independent."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from finetti import _core
from finetti.arguments import positive_number, whole_number
from finetti.errors import InputError
from finetti.metadata import Metadata
from finetti.models.coordinates import Categories, Coordinate
from finetti.models.layout import Layout
from finetti.models.scales import Seen, standardised
from finetti.variates import Continuous, Variate

_MOST_CATEGORICAL_RANKS = 10
_QUARTILE_RANGE = 4.266  # that of a latent value under the default prior


@dataclass(frozen=True, kw_only=True)
class ProductModel:
    """The model of the R package Prova. docs/models.md explains the hyperparameters."""

    components: int = 64
    mean_scale: float = 3.0
    deviation_scale: float = 1.0
    least_deviation: float = 0.001
    name: ClassVar[str] = "product"

    def __post_init__(self) -> None:
        object.__setattr__(self, "components", whole_number("components", self.components, 1, 1024))
        for scale in ("mean_scale", "deviation_scale", "least_deviation"):
            object.__setattr__(self, scale, positive_number(scale, getattr(self, scale), 1e6))
        if not 1e-6 <= self.least_deviation < self.deviation_scale:
            raise InputError("least_deviation must be from 1e-6 to below deviation_scale.")

    def layout(self, metadata: Metadata, seen: Mapping[Hashable, Seen]) -> Layout:
        return Layout({name: _coordinate(metadata[name], seen[name]) for name in metadata}, 0)

    def weight_prior(self, layout: Layout, rows: int) -> _core.WeightPrior:
        ranks = range(1, 10)
        concentrations = [2 ** ((j - 9) / 2) for j in ranks]
        return _core.WeightPrior(
            self.components, concentrations, [2.25 * math.log(j) for j in ranks]
        )

    def component_prior(self) -> _core.ProductPrior:
        return _core.ProductPrior(self.mean_scale, self.deviation_scale, self.least_deviation)

    def sweep_cost(self, layout: Layout, rows: int) -> float:
        """About how many microseconds a sweep takes, from the shape alone."""
        return 0.25 * layout.core.parameters + rows * (0.015 + 0.003 * len(layout.coordinates))


def _coordinate(variate: Variate, seen: Seen) -> Coordinate:
    if isinstance(variate, Continuous) or (
        variate.ordered and len(variate.levels) > _MOST_CATEGORICAL_RANKS
    ):
        return standardised(seen, _QUARTILE_RANGE)
    return Categories(len(variate.levels))
