"""A set of chains with the draws that they hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finetti import _core
from finetti.events import Events
from finetti.learning.schedule import Stage
from finetti.models import Model
from finetti.models.layout import Layout
from finetti.posterior import Posterior


class Draw(NamedTuple):
    sweep: int
    components: NDArray[np.floating]
    cutpoints: NDArray[np.float32]


class Run:
    """Chains that are advanced in short slices, between which Python sees Ctrl-C."""

    def __init__(
        self, model: Model, layout: Layout, data: Events, seeds: Sequence[np.random.SeedSequence]
    ) -> None:
        self.layout = layout
        self.chains = _core.start_chains(
            layout.core,
            layout.for_core(data),
            model.weight_prior(data.n_rows),
            model.component_prior(),
            [seed.generate_state(3, np.uint64).tolist() for seed in seeds],
        )
        self.draws: list[list[Draw]] = [[] for _ in seeds]

    @property
    def sweeps(self) -> int:
        """Of all chains together."""
        return sum(chain.sweeps for chain in self.chains)

    def advance(self, stage: Stage, *, keep_after: int, seconds: float, threads: int) -> None:
        """Runs towards the stage's end for about this long."""
        new = _core.advance(
            self.chains,
            until=stage.until,
            keep_after=keep_after,
            thinning=stage.thinning,
            seconds=seconds,
            threads=threads,
        )
        dtype = np.float32 if self.layout.factors else np.float64
        for held, taken in zip(self.draws, new, strict=True):
            if not taken:
                continue
            held += [
                Draw(s, c.astype(dtype, copy=False), m.astype(np.float32)) for s, c, m in taken
            ]
            if len(held) > stage.draws:
                held[:] = [draw for draw in held if draw.sweep % stage.thinning == 0][
                    -stage.draws :
                ]

    def settled_draws(self, stage: Stage) -> list[list[Draw]]:
        """Equally many draws of each chain: the stage's, or fewer where it was cut short."""
        kept = []
        for chain, held in zip(self.chains, self.draws, strict=True):
            warm_up = min(stage.warm_up, chain.sweeps // 3) if chain.sweeps < stage.until else 0
            kept.append([draw for draw in held if draw.sweep > warm_up])
        count = min(map(len, kept))
        return [draws[len(draws) - count :] for draws in kept]


def as_posterior(layout: Layout, chains: Sequence[Sequence[Draw]]) -> Posterior:
    draws = [draw for chain in chains for draw in chain]
    return Posterior(
        layout,
        len(chains),
        np.cumsum([0, *(draw.components.shape[1] for draw in draws)]),
        np.concatenate([draw.components for draw in draws], axis=1),
        np.array([draw.cutpoints for draw in draws]),
    )
