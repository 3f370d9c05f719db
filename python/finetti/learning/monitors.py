"""Questions like those that users ask, by whose answers a run is judged."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from finetti.encoding import encode
from finetti.intervals import Interval, at_least, at_most
from finetti.metadata import Metadata
from finetti.pieces import Floats
from finetti.posterior import Posterior
from finetti.variates import Variate

_QUESTIONS = 40
_UNITS = 200
_LEAST_DOUBT = 0.02


def monitored(metadata: Metadata, posterior: Posterior, threads: int) -> tuple[list[str], Floats]:
    """The questions' labels, and their answers as question by chain by draw.

    They are Pr(A), Pr(A | B) and Pr(A | B, C) for levels and tails, and Pr(A | B) for single
    values of B. They are about invented units, so they reveal no row of the data.
    """
    random = np.random.default_rng(0)
    units = posterior.typical_units(_UNITS)
    names = list(metadata)

    def cell(name: Hashable, unit: int, single: bool) -> Any:
        variate, position = metadata[name], units[name][unit]
        if single or not variate.ordered:
            return _value(variate, position)
        edge = np.quantile(units[name], random.uniform(0.1, 0.9))
        value = _value(variate, edge)
        return at_most(value) if position <= edge else at_least(value)

    outcomes, conditions = [], []
    turn = random.permutation(len(names))
    for question in range(_QUESTIONS):
        outcome = names[turn[question % len(names)]]
        style = (question + question // len(names)) % 4
        others = [names[i] for i in random.permutation(len(names)) if names[i] != outcome]
        unit = int(random.integers(_UNITS))
        outcomes.append({outcome: cell(outcome, unit, single=False)})
        given = others[: (0, 1, 2, 1)[style]]
        conditions.append({name: cell(name, unit, single=style == 3) for name in given})

    y = encode(_frame(outcomes), metadata, role="outcome")
    x = encode(_frame(conditions), metadata, role="condition")
    answers = np.exp(posterior.log_probability(y, x, paired=True, threads=threads))
    labels = [
        f"Pr({_words(a)} | {_words(b)})" if b else f"Pr({_words(a)})"
        for a, b in zip(outcomes, conditions, strict=True)
    ]
    # The rank of a near certainty may wander long after its value has settled.
    doubt = np.minimum(answers.mean(axis=1), 1 - answers.mean(axis=1))
    kept = np.flatnonzero(doubt >= min(_LEAST_DOUBT, np.median(doubt)))
    places = {labels[i]: i for i in kept}  # few variates allow few different questions
    return list(places), answers[list(places.values())].reshape(len(places), posterior.n_chains, -1)


def _value(variate: Variate, position: Any) -> Any:
    """The user's value, with a whole number as such, so that its label reads well."""
    value = variate.decode([position]).tolist()[0]
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if whole else value


def _frame(rows: list[dict[Hashable, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, dtype=object)


def _words(event: dict[Hashable, Any]) -> str:
    return ", ".join(
        f"{name} {cell}" if isinstance(cell, Interval) else f"{name} = {cell}"
        for name, cell in event.items()
    )
