"""The one reduction of per-draw answers to a value, quantiles, and the accuracy of each."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from finetti.results.draws import Draws, Floats, all_draws

_BLOCK_NUMBERS = 2**18  # stays in the cache through all passes, and seldom waits for the GIL
_ARRAYS = ("values", "values_accuracy", "quantiles", "quantiles_accuracy", "samples", "errors")


@dataclass(frozen=True, eq=False)
class Summary:
    """Answers of any shape. Each array has that shape, and the last four have one more axis."""

    values: Floats
    values_accuracy: Floats
    quantiles: Floats
    quantiles_accuracy: Floats
    samples: Floats
    errors: Floats  # the values' batch errors over all draws; dropped along with the samples
    levels: tuple[float, ...]  # of the quantiles
    kept: Draws  # of the samples

    @classmethod
    def empty(
        cls, shape: tuple[int, ...], draws: Draws, levels: tuple[float, ...], kept: Draws
    ) -> Summary:
        """Room for answers that arrive in chunks."""
        n_errors = draws.n_batches if len(kept) else 0
        return cls(
            values=np.empty(shape),
            values_accuracy=np.empty(shape),
            quantiles=np.empty((*shape, len(levels))),
            quantiles_accuracy=np.empty((*shape, len(levels))),
            samples=np.empty((*shape, len(kept))),
            errors=np.empty((*shape, n_errors)),
            levels=levels,
            kept=kept,
        )

    @property
    def arrays(self) -> list[Floats]:
        return [getattr(self, name) for name in _ARRAYS]

    def add_integration_error(self, error: Floats) -> None:
        """Widen each answer's accuracies by an error that its draws do not show."""
        np.hypot(self.values_accuracy, error, out=self.values_accuracy)
        np.hypot(self.quantiles_accuracy, error[..., None], out=self.quantiles_accuracy)

    def integration_error(self) -> Floats:
        """What `add_integration_error` has added. It needs the samples."""
        shown = all_draws(self.kept.total, self.kept.n_chains).standard_error(self.errors)
        whole = np.maximum(self.values_accuracy, shown)
        error: Floats = np.sqrt(whole - shown) * np.sqrt(whole + shown)  # no square to underflow
        return error

    def map(self, change: Callable[[Floats], Floats]) -> Summary:
        """The same change to every array, such as a selection or a change of unit."""
        changed = {name: change(getattr(self, name)) for name in _ARRAYS}
        return Summary(**changed, levels=self.levels, kept=self.kept)


def summarise(
    answers: Floats,
    draws: Draws,
    levels: tuple[float, ...],
    kept: Draws | None = None,
    *,
    values: Floats | None = None,
    errors: Floats | None = None,
    logarithms: bool = False,
    discrete: bool = False,
    pool: Executor | None = None,
    out: Summary | None = None,
) -> Summary:
    """Reduce `answers`, whose last axis runs over `draws`, keeping the samples `kept` (or all).

    A value is the mean answer unless `values` gives another. Then `errors` gives its batch errors:
    `all_draws.batch_errors(...)` of the value's first-order change in each draw.
    With `logarithms`, the answers (not the values) come as logarithms.
    With `discrete`, each quantile is one of the answers rather than a point between two.
    `pool` has threads to share the work.
    `out` is a part of a larger summary to write into, as from `whole.map(lambda a: a[rows])`.
    """
    kept = draws if kept is None else kept
    shape = answers.shape[:-1]
    rows = answers.reshape(-1, len(draws))
    error_draws = draws if errors is None else all_draws(draws.total, draws.n_chains)
    summary = out or Summary.empty(shape, error_draws, levels, kept)
    given_values = None if values is None else values.reshape(-1)
    given_errors = None if errors is None else errors.reshape(-1, errors.shape[-1])

    def reduce(at: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            block = np.exp(rows[at]) if logarithms else rows[at]
            means = block.sum(axis=-1) / len(draws) if given_values is None else given_values[at]
            block_errors = draws.batch_errors(block) if given_errors is None else given_errors[at]
            found = {"values": means, "values_accuracy": error_draws.standard_error(block_errors)}
            if len(kept):
                found["samples"], found["errors"] = draws.pick(block, kept), block_errors
            if levels:
                quantiles = _quantiles(block, draws, np.array(levels), discrete)
                found["quantiles"], found["quantiles_accuracy"] = quantiles
        if np.isinf(means).any():  # a density overflowed, and so does what is computed from it
            found = {name: np.where(np.isnan(a), np.inf, a) for name, a in found.items()}
        index = np.unravel_index(np.arange(at.start, at.start + len(block)), shape)
        for name, array in found.items():
            getattr(summary, name)[index] = array

    step = max(1, _BLOCK_NUMBERS // len(draws))
    blocks = [slice(start, start + step) for start in range(0, len(rows), step)]
    if pool is not None and len(blocks) > 2:
        list(pool.map(reduce, blocks))
    else:
        for at in blocks:
            reduce(at)
    return summary


def _quantiles(
    block: Floats, draws: Draws, levels: Floats, discrete: bool
) -> tuple[Floats, Floats]:
    """Quantiles, and the error of the share of draws below each, mapped through the draws."""
    ordered = np.sort(block, axis=-1)
    quantiles = _at_levels(ordered, levels, discrete)
    below = block[:, None, :] <= quantiles[:, :, None]
    error = draws.standard_error(draws.batch_errors(below))
    ends = np.concatenate([np.maximum(levels - error, 0), np.minimum(levels + error, 1)], axis=1)
    ends = _at_levels(ordered, ends, discrete=False)
    return quantiles, (ends[:, len(levels) :] - ends[:, : len(levels)]) / 2


def _at_levels(ordered: Floats, levels: Floats, discrete: bool) -> Floats:
    last = ordered.shape[1] - 1
    position = np.rint(levels * last) if discrete else levels * last
    left = position.astype(np.intp)
    rows = np.arange(len(ordered))[:, None]
    low, high = ordered[rows, left], ordered[rows, np.minimum(left + 1, last)]
    between: Floats = low + (position - left) * (high - low)
    return between
