"""The error of the factor model's probability integral, by the number of wide intervals.

All latent coordinates share one factor, with either sign, so that a fine quadrature over that
factor gives the truth. Each event is a set of tails and intervals around a unit drawn from the
population. It is asked as one joint outcome, and as its last interval given all the others.

    python bench/integrals.py
"""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr

from finetti.events import Cells, Events
from finetti.models.coordinates import Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior

CORRELATIONS = (0.5, 0.8, 0.98)
MOST_INTERVALS = 8
QUESTIONS = 500
FACTOR, STEP = np.linspace(-7, 7, 701, retstep=True)


def population(loadings: np.ndarray, noise: float) -> Posterior:
    """One normal component, under margins that change nothing."""
    count = len(loadings)
    line = Line(knots=(-1.0, 1.0), scores=(-1.0, 1.0), heap_segments=(False,))
    parameters = [0.0, *(value for loading in loadings for value in (0.0, noise, loading, 0.0))]
    return Posterior(
        Layout(dict.fromkeys(range(count), line), 2),
        1,
        np.array([0, 1]),
        np.array(parameters, np.float32)[:, None],
        np.array([line.scores * count], np.float32),
    )


def as_events(low: np.ndarray, high: np.ndarray) -> Events:
    """From the ends, as coordinates by questions."""
    codes, first = np.arange(QUESTIONS, dtype=np.int32), np.arange(QUESTIONS + 1)
    closed = np.ones(QUESTIONS, bool)
    columns = [Cells(codes, first, a, b, closed, closed) for a, b in zip(low, high, strict=True)]
    return Events(QUESTIONS, dict(enumerate(columns)))


def errors(count: int, correlation: float) -> dict[str, np.ndarray]:
    rng, shape = np.random.default_rng(count), (count, QUESTIONS)
    loadings, noise = rng.choice([-1, 1], count) * np.sqrt(correlation), np.sqrt(1 - correlation)
    units = rng.normal(np.outer(loadings, rng.normal(size=QUESTIONS)), noise)
    kinds = rng.integers(3, size=shape)
    low = np.where(kinds == 0, -np.inf, units - rng.uniform(0.1, 1.5, shape))
    high = np.where(kinds == 1, np.inf, units + rng.uniform(0.1, 1.5, shape))

    means = loadings[:, None, None] * FACTOR
    masses = ndtr((high[..., None] - means) / noise) - ndtr((low[..., None] - means) / noise)
    joint, given = (
        part.prod(axis=0) @ stats.norm.pdf(FACTOR) * STEP for part in (masses, masses[:-1])
    )

    posterior, events = population(loadings, noise), as_events(low, high)

    def answer(y: Events, x: Events) -> np.ndarray:
        return np.exp(posterior.log_probability(y, x, paired=True, threads=1))[:, 0]

    last = [count - 1]
    return {
        "joint": abs(answer(events, events.only([])) - joint),
        "conditional": abs(answer(events.only(last), events.without(last)) - joint / given),
    }


def main() -> None:
    rows = [
        (kind, count, correlation, np.median(found), found.max())
        for count in range(1, MOST_INTERVALS + 1)
        for correlation in CORRELATIONS
        for kind, found in errors(count, correlation).items()
    ]
    table = pd.DataFrame(rows, columns=["kind", "intervals", "correlation", "median", "largest"])
    table = table.pivot(index=["kind", "intervals"], columns="correlation").swaplevel(axis=1)
    print(f"Absolute error in the probability, over {QUESTIONS} questions each")
    print(table[list(CORRELATIONS)].to_string(float_format="{:.1e}".format))


if __name__ == "__main__":
    main()
