"""The gain from 2, 4, 8 and more threads, for learning and for large questions."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd

import tables
from finetti.threads import thread_count
from timing import MODELS, QUICK_RUN, Tables, cases
from timing.measure import best_seconds

ROWS = 2000
SWEEPS = {"factor": 5400, "product": 16_000}
DRAWS = {"factor": 64, "product": 512}  # that the questions use, on up to four cores
CHAINS = 8


def _compare(name: str, model: str, work: Callable) -> dict:
    counts = [2**power for power in range(thread_count(None).bit_length())]
    seconds = {threads: best_seconds(partial(work, threads=threads)) for threads in counts}
    gains = {f"gain_{threads}": seconds[1] / seconds[threads] for threads in counts[1:]}
    return {"work": name, "model": model, "one_thread": seconds[1]} | gains


def run(arguments: Namespace) -> Tables:
    quick, flights = arguments.quick, cases.flights()
    case = flights._replace(data=flights.data.sample(200 if quick else ROWS, random_state=0))
    runs, cores = [], thread_count(None)
    scale = max(1, cores // 4)
    for model in MODELS:
        options = {"model": model, "min_ess": float("inf"), "seed": 0, "progress": False}
        learn = partial(tables.timed_learn, case.data, **options)
        short = {
            "n_chains": 2,
            "n_samples": 8 if quick else DRAWS[model] * scale,
            "max_sweeps": 800 * scale,
        }
        for chains in sorted({CHAINS, max(CHAINS, cores)}):
            long = QUICK_RUN if quick else {"n_chains": chains, "max_sweeps": SWEEPS[model]}
            name = f"learn, {long['max_sweeps']:,} sweeps of {long['n_chains']} chains"
            runs.append(_compare(name, model, partial(learn, **long)))
        for name, work in cases.large_questions(learn(**short)[0], case).items():
            runs.append(_compare(f"{name}, {short['n_samples']} draws", model, work))
    yield (
        f"Seconds on one thread, and the gain from more: {len(case.data):,} rows of {case.name}",
        pd.DataFrame(runs),
    )
