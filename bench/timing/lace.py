"""Beside Lace on the prediction tables, with one thread each."""

import os
import time
from argparse import Namespace
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import finetti as ft
import peers
import prediction
import tables
from finetti.questions.thinning import thinned
from timing import QUICK_RUN, VALUES_ONLY, Tables
from timing.measure import best_seconds, in_fresh_process

QUESTION_ROWS = 1000
NEW_ROWS = 100_000
FACTOR_DRAWS = 200  # at most, in questions; all of them would take minutes
PRODUCT_RUN = {"n_chains": 2, "max_sweeps": 5400}  # as short as gives all 3,600 draws
TITLES = {
    "joint": "Joint probabilities, rows x draws a second",
    "conditional": "One variate given the rest, rows x draws a second",
    "new_rows": "New rows a second",
}


def _log_loss(probabilities: np.ndarray, outcomes: pd.Series) -> float:
    return -np.log(probabilities[np.arange(len(outcomes)), outcomes.cat.codes]).mean()


def _rates(rows: int, draws: int, joint, conditional, new_rows) -> dict:
    return {
        "joint": rows * draws / best_seconds(joint),
        "conditional": rows * draws / best_seconds(conditional),
        "new_rows": NEW_ROWS / best_seconds(new_rows),
    }


def _lace_rates(engine, rows: pd.DataFrame, target: str) -> dict:
    """Lace takes one condition a call. The rows are converted before the clock starts."""
    outcomes, cells = pd.Series(rows[target].cat.categories, name=target), peers.for_lace(rows)
    conditions = cells.drop(columns=target).to_dict("records")
    return _rates(
        len(rows),
        engine.n_states,
        partial(engine.logp, cells),
        lambda: [engine.logp(outcomes, given=given) for given in conditions],
        partial(engine.simulate, list(rows), n=NEW_ROWS),
    )


def _finetti_rates(k: ft.Knowledge, rows: pd.DataFrame, target: str) -> dict:
    return _rates(
        len(rows),
        k.posterior.n_draws,
        partial(k.pr, rows, threads=1, progress=False, **VALUES_ONLY),
        partial(k.pr, target, rows.drop(columns=target), threads=1, progress=False, **VALUES_ONLY),
        partial(k.sample, NEW_ROWS, threads=1),
    )


def compare(name: str, quick: bool) -> dict[str, dict]:
    train, test, target = prediction.split(name)
    x = test.drop(columns=target)
    guessed = ft.guess_metadata(pd.concat([train, test]))
    metadata = {variate: guessed[variate] for variate in train}
    learn = partial(tables.timed_learn, train, metadata, seed=0, threads=1, progress=False)
    # The product model goes first, so that the imports of a first run stay out of the race.
    product, _ = learn(model="product", **(QUICK_RUN if quick else PRODUCT_RUN))

    start = time.perf_counter()
    engine = peers.lace_engine(train, 0, "sams", 10 if quick else peers.LACE_SWEEPS)
    lace_seconds = time.perf_counter() - start
    factor, learnt = learn(max_seconds=lace_seconds / 2)
    factor = replace(factor, posterior=thinned(factor.posterior, FACTOR_DRAWS))

    outcomes = {target: list(test[target].cat.categories)}
    ours = _log_loss(factor.pr(outcomes, x, **VALUES_ONLY).values.T, test[target])
    theirs = _log_loss(peers.lace_predictor(engine, train, target)(x), test[target])
    losses = {
        "lace_seconds": lace_seconds,
        "finetti_seconds": learnt["learn_seconds"],
        "draws_used": factor.posterior.n_draws,
        "lace": theirs,
        "finetti": ours,
        "finetti_lower": bool(ours < theirs),
    }
    # Training rows, since Lace knows only the levels that it has seen.
    rows = train.dropna().head(QUESTION_ROWS)
    rates = {
        "lace": _lace_rates(engine, rows, target),
        "factor": _finetti_rates(factor, rows, target),
        "product": _finetti_rates(product, rows, target),
    }
    return {"losses": losses} | pd.DataFrame(rates).to_dict("index")


def run(arguments: Namespace) -> Tables:
    os.environ |= {"RAYON_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    names = arguments.tables[: 2 if arguments.quick else None]
    runs = {name: in_fresh_process(compare, name, arguments.quick) for name in names}

    def table_of(measure: str) -> pd.DataFrame:
        return pd.DataFrame([{"table": name} | each[measure] for name, each in runs.items()])

    yield "Held-out log-loss, given half of the time of Lace's sams fit", table_of("losses")
    for measure, title in TITLES.items():
        table = table_of(measure)
        ratios = table[["factor", "product"]].div(table["lace"], axis=0)
        yield title, table.join(ratios.add_suffix("_over_lace"))
