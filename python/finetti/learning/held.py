"""The draws that a chain holds while it runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finetti.learning.schedule import Stage
from finetti.models.layout import Layout
from finetti.posterior import Posterior

_JOINED_AT_ONCE = 256  # draws, so that Ctrl-C is seen in between


class Draw(NamedTuple):
    sweep: int
    components: NDArray[np.floating]
    cutpoints: NDArray[np.float32]


NewDraws = Iterable[tuple[int, NDArray[np.floating], NDArray[np.floating]]]


def merged(held: Sequence[Draw], new: NewDraws, stage: Stage, layout: Layout) -> list[Draw]:
    """The draws that the stage still needs. Merging the same ones again changes nothing."""
    dtype = np.float32 if layout.factors else np.float64
    latest = held[-1].sweep if held else 0
    draws = [*held]
    draws += [
        Draw(sweep, components.astype(dtype, copy=False), cutpoints.astype(np.float32, copy=False))
        for sweep, components, cutpoints in new
        if sweep > latest
    ]
    if len(draws) <= stage.draws:
        return draws
    return [draw for draw in draws if draw.sweep % stage.thinning == 0][-stage.draws :]


def as_posterior(layout: Layout, chains: Sequence[Sequence[Draw]]) -> Posterior:
    """The draws joined, where every chain has equally many and at least one."""
    draws = [draw for chain in chains for draw in chain]
    first = np.cumsum([0, *(draw.components.shape[1] for draw in draws)])
    components = np.empty((layout.core.parameters, first[-1]), draws[0].components.dtype)
    for start in range(0, len(draws), _JOINED_AT_ONCE):
        part = [draw.components for draw in draws[start : start + _JOINED_AT_ONCE]]
        np.concatenate(part, axis=1, out=components[:, first[start] : first[start + len(part)]])
    return Posterior(layout, len(chains), first, components, np.array([d.cutpoints for d in draws]))


def split(posterior: Posterior, sweeps: Sequence[int]) -> list[Draw]:
    """The reverse of `as_posterior`. The draws are copies, so that each can be let go singly."""
    parts = np.split(posterior.components, posterior.first[1:-1], axis=1)
    return [
        Draw(sweep, components.copy(), cutpoints)
        for sweep, components, cutpoints in zip(sweeps, parts, posterior.cutpoints, strict=True)
    ]
