"""Two threads over one, for learning and for large questions."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd

import tables
from timing import MODELS, QUICK_RUN, Tables, cases
from timing.measure import best_seconds

ROWS = 2000
SWEEPS = {"factor": 5400, "product": 16_000}
DRAWS = {"factor": 64, "product": 512}  # that the questions use


def _compare(name: str, model: str, work: Callable) -> dict:
    one, two = (best_seconds(partial(work, threads=threads)) for threads in (1, 2))
    return {"work": name, "model": model, "one_thread": one, "two": two, "ratio": one / two}


def run(arguments: Namespace) -> Tables:
    quick, flights = arguments.quick, cases.flights()
    case = flights._replace(data=flights.data.sample(200 if quick else ROWS, random_state=0))
    runs = []
    for model in MODELS:
        options = {"model": model, "min_ess": float("inf"), "seed": 0, "progress": False}
        learn = partial(tables.timed_learn, case.data, **options)
        short = {"n_chains": 2, "n_samples": 8 if quick else DRAWS[model], "max_sweeps": 800}
        long = QUICK_RUN if quick else {"max_sweeps": SWEEPS[model]}
        runs.append(
            _compare(f"learn, {long['max_sweeps']:,} sweeps", model, partial(learn, **long))
        )
        for name, work in cases.large_questions(learn(**short)[0], case).items():
            runs.append(_compare(f"{name}, {short['n_samples']} draws", model, work))
    yield (
        f"Seconds on one thread and on two: {len(case.data):,} rows of {case.name}",
        pd.DataFrame(runs),
    )
