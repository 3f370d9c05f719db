"""Some of a posterior's draws, for work that would gain nothing from all of them."""

import numpy as np

from finetti.posterior import Posterior
from finetti.results.draws import Positions


def only_draws(posterior: Posterior, positions: Positions) -> Posterior:
    """The draws at these rising positions, as one chain."""
    if len(positions) == posterior.n_draws:
        return posterior
    starts = posterior.first[positions]
    counts = posterior.first[positions + 1] - starts
    first = np.append(0, counts.cumsum())
    kept = (starts - first[:-1]).repeat(counts) + np.arange(first[-1])
    components = posterior.components.take(kept, axis=1)
    return Posterior(posterior.layout, 1, first, components, posterior.cutpoints[positions])


def thinned(posterior: Posterior, count: int) -> Posterior:
    """At most so many draws, evenly spaced."""
    count = min(count, posterior.n_draws)
    return only_draws(posterior, np.arange(count) * posterior.n_draws // count)
