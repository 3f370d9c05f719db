"""Which posterior draws an array holds, and the Monte Carlo error of a mean over them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

_BATCHES = 32


@dataclass(frozen=True, eq=False)
class Draws:
    """Some of a posterior's `total` draws, which lie chain after chain, equally many each."""

    total: int
    n_chains: int
    positions: Positions

    def __len__(self) -> int:
        return len(self.positions)

    def thinned(self, count: int) -> Draws:
        """`count` of these draws, evenly spaced."""
        if count >= len(self):
            return self
        picks = np.arange(count) * len(self) // max(count, 1)
        return Draws(self.total, self.n_chains, self.positions[picks])

    def shared_with(self, other: Draws) -> Draws:
        return Draws(self.total, self.n_chains, np.intersect1d(self.positions, other.positions))

    def pick(self, per_draw: Floats, subset: Draws) -> Floats:
        """The part of an array over these draws that belongs to a subset of them."""
        if len(subset) == len(self):
            return per_draw
        return per_draw[..., np.searchsorted(self.positions, subset.positions)]

    @property
    def n_batches(self) -> int:
        return len(self._batches[0])

    def batch_errors(self, per_draw: NDArray[Any]) -> Floats:
        """What each batch of consecutive draws adds to the error of the mean over the last axis.

        They are linear in `per_draw`, so those of a sum of answers are the sum of theirs.
        """
        starts, shares, _ = self._batches
        sum_type: np.dtype[Any] = np.dtype(np.float64)
        if per_draw.dtype == bool:  # counting is three times as quick where a byte holds the count
            per_draw, sum_type = per_draw.view(np.uint8), self._count_type
        parts = np.add.reduceat(per_draw, starts, axis=-1, dtype=sum_type) / len(self)
        errors: Floats = parts - shares * parts.sum(axis=-1, keepdims=True)
        return errors

    def standard_error(self, batch_errors: Floats) -> Floats:
        """The larger of the batch-means and the between-chain standard error.

        Batches see slow mixing and are many, so they are steady. Only whole chains show the full
        gap between chains that are stuck apart.
        """
        chain_errors = np.add.reduceat(batch_errors, self._batches[2], axis=-1)
        return np.maximum(_error_of_sum(batch_errors), _error_of_sum(chain_errors))

    @cached_property
    def _count_type(self) -> np.dtype[Any]:
        """The narrowest type that holds the size of every batch."""
        return np.min_scalar_type(np.diff(self._batches[0], append=len(self)).max())

    @cached_property
    def _batches(self) -> tuple[Positions, Floats, Positions]:
        """Each batch's first draw and share of the draws, and each chain's first batch."""
        per_chain = max(1, round(_BATCHES / self.n_chains))
        batch = self.positions * (self.n_chains * per_chain) // self.total
        batches, starts, sizes = np.unique(batch, return_index=True, return_counts=True)
        return starts, sizes / len(self), np.unique(batches // per_chain, return_index=True)[1]


@lru_cache(maxsize=16)
def all_draws(total: int, n_chains: int) -> Draws:
    return Draws(total, n_chains, np.arange(total))


def _error_of_sum(errors: Floats) -> Floats:
    count = errors.shape[-1]
    # Scaled, because the squares of the errors of tiny probabilities would underflow.
    scale = np.minimum(np.einsum("...i->...", np.abs(errors)) + 1e-300, 1e300)
    scaled = errors / scale[..., None]
    squares = np.einsum("...i,...i->...", scaled, scaled)
    norm: Floats = scale * np.sqrt(squares * (count / max(count - 1, 1)))
    return norm
