"""Results built straight from per-draw answers, with no knowledge behind them."""

import itertools

import numpy as np
import pandas as pd

from finetti.results import Associations, Information, Probability, Quantile
from finetti.results.draws import all_draws
from finetti.results.information import pairs_side
from finetti.results.quantile import p_side
from finetti.results.side import NO_CONDITION, Side
from finetti.results.summary import summarise

LEVELS = (0.055, 0.25, 0.75, 0.945)
DRAWS = all_draws(400, 8)


def side(name, columns):
    if columns is None:
        return NO_CONDITION
    table = pd.DataFrame(columns)
    return Side(name, table, numeric=frozenset(table.select_dtypes("number")))


def probability(y, x=None, answers=None, *, n_samples=400, densities=0, knowledge_id="one"):
    """Pr(y | x) whose draws are `answers`, or else Dirichlet over the rows of y."""
    sides = side("y", y), side("x", x)
    n_y, n_x = map(len, sides)
    if answers is None:
        shares = np.random.default_rng(0).dirichlet(5 + np.arange(n_y), (n_x, len(DRAWS)))
        answers = shares.transpose(2, 0, 1)
    answers = np.broadcast_to(answers, (n_y, n_x, len(DRAWS)))
    summary = summarise(answers, DRAWS, LEVELS, DRAWS.thinned(n_samples))
    with np.errstate(divide="ignore"):
        log_values = np.log(summary.values)
    return Probability(
        summary=summary,
        sides=sides,
        knowledge_id=knowledge_id,
        log_values=log_values,
        densities=np.broadcast_to(densities, n_y),
    )


def ordinal_quantile():
    """A median that is "mid" in three draws out of four, and otherwise "high"."""
    positions = np.tile([1.0, 1, 1, 2], (1, 1, 100))
    return Quantile(
        summary=summarise(positions, DRAWS, LEVELS, values=np.ones((1, 1)), discrete=True),
        sides=(p_side([0.5]), NO_CONDITION),
        knowledge_id="one",
        name="grade",
        levels=("low", "mid", "high"),
    )


def information(value, unit):
    summary = summarise(np.full((1, len(DRAWS)), value), DRAWS, LEVELS)
    return Information(
        summary=summary, sides=(NO_CONDITION,), knowledge_id="one", unit=unit, y1=("a",), y2=("b",)
    )


def associations(names):
    """The pairs have 0.1, 0.2, ... Sh, in the order of `itertools.combinations`."""
    pairs = list(itertools.combinations(names, 2))
    answers = np.arange(1, len(pairs) + 1)[:, None].repeat(len(DRAWS), axis=1) / 10
    return Associations(
        summary=summarise(answers, DRAWS, LEVELS),
        sides=(pairs_side(pairs),),
        knowledge_id="one",
        unit="Sh",
        names=tuple(names),
    )
