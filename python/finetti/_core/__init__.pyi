from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

level: str
levels: tuple[str, ...]
has_threads: bool

class Events:
    def __init__(self, rows: int, columns: Sequence[tuple[ArrayLike, ...] | None]) -> None: ...

class Variate:
    @staticmethod
    def categorical(levels: int, /) -> Variate: ...
    @staticmethod
    def normal(knots: ArrayLike, scores: ArrayLike, heaps: ArrayLike, /) -> Variate: ...
    @staticmethod
    def sticks(order: ArrayLike, scores: ArrayLike, /) -> Variate: ...

class Model:
    def __init__(self, variates: Sequence[Variate], factors: int, /) -> None: ...
    @property
    def coordinates(self) -> int: ...
    @property
    def parameters(self) -> int: ...
    @property
    def cutpoints(self) -> int: ...
    def deviation(self, coordinate: int, /) -> int: ...

class WeightPrior:
    def __init__(
        self,
        components: int,
        concentrations: Sequence[float],
        log_probabilities: Sequence[float],
        /,
    ) -> None: ...

class ProductPrior:
    def __init__(
        self, mean_scale: float, deviation_scale: float, least_deviation: float
    ) -> None: ...

class FactorPrior:
    def __init__(self, **scales: float) -> None: ...

class Chain:
    @property
    def sweeps(self) -> int: ...
    def save(self) -> dict[str, NDArray[np.float64]]: ...
    def restore(self, state: Mapping[str, ArrayLike], /) -> None: ...

def start_chains(
    model: Model,
    data: Events,
    weights: WeightPrior,
    prior: ProductPrior | FactorPrior,
    seeds: Sequence[Sequence[int]],
    /,
) -> list[Chain]: ...
def advance(
    chains: Sequence[Chain],
    *,
    until: int,
    keep_after: int,
    thinning: int,
    seconds: float,
    threads: int,
) -> list[list[tuple[int, NDArray[np.float64], NDArray[np.float64]]]]: ...

class Draws:
    def __init__(
        self, model: Model, first: ArrayLike, components: ArrayLike, cutpoints: ArrayLike, /
    ) -> None: ...
    def log_probability(
        self, y: Events, x: Events, paired: bool, threads: int, /
    ) -> NDArray[np.float64]: ...
    def quantile(
        self, variate: int, p: ArrayLike, x: Events, threads: int, /
    ) -> NDArray[np.float64]: ...
    def sample(
        self,
        variates: Sequence[int],
        x: Events,
        draws: ArrayLike,
        rows: ArrayLike,
        seed: int,
        threads: int,
        /,
    ) -> NDArray[np.float64]: ...

class Random:
    def __init__(self, seed: Sequence[int], /) -> None: ...
    def bits(self) -> int: ...
    def normal(self) -> float: ...
    def log_gamma(self, shape: float, /) -> float: ...
    def gamma_below(self, shape: float, rate: float, limit: float, /) -> float: ...
    def normal_between(self, low: float, high: float, /) -> float: ...
