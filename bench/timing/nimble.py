"""Effective samples per CPU second of the product model on the penguins: finetti and NIMBLE.

Both run pairs of chains of one length on one thread, with the same thinning and warm-up. Equal
lengths matter, as short chains overstate the ESS; finetti runs more pairs, to take long enough to
time. Warm-up counts towards the time; NIMBLE's compilation does not. A pair's
effective sample size is the geometric mean of the bulk ESS of 30 rows' joint probabilities.
"""

import os
import shlex
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.stats import gmean

import finetti as ft
import tables
from timing import Tables

R_SCRIPT = Path(__file__).parents[1] / "nimble" / "product.R"
N_ROWS = 30
THINNING = 12
LENGTH = 1200  # sweeps of each chain
FINETTI_PAIRS = 100


def _figures(draws: np.ndarray, sweeps: int, cpu_seconds: float) -> dict:
    """`draws` is rows by draws, chain after chain."""
    pairs = draws.reshape(len(draws), sweeps // (2 * LENGTH), 2, -1)
    ess = gmean(array_stats.ess(pairs, method="bulk"), axis=0).sum()
    return {
        "sweeps": sweeps,
        "cpu_seconds": cpu_seconds,
        "ess": ess,
        "sweeps_per_second": sweeps / cpu_seconds,
        "ess_per_sweep": ess / sweeps,
        "ess_per_second": ess / cpu_seconds,
    }


def run_nimble(data: pd.DataFrame, rows: pd.DataFrame, rscript: str, seed: int = 0) -> dict:
    warm_up = LENGTH // 3
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False, na_rep="NA")
        rows.to_csv(Path(folder, "rows.csv"), index=False, na_rep="NA")
        arguments = [R_SCRIPT, folder, 2, LENGTH, warm_up, THINNING, seed]
        subprocess.run(
            [*shlex.split(rscript), *map(str, arguments)],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
        draws = pd.read_csv(Path(folder, "draws.csv")).to_numpy().T
        seconds = pd.read_csv(Path(folder, "seconds.csv")).iloc[0]
    print(f"NIMBLE's compilation, not counted, took {seconds['compiling']:.0f} CPU seconds.\n")
    figures = _figures(draws, 2 * LENGTH, seconds["sampling"])
    return {"sampler": "NIMBLE", "warm_up": warm_up, "thinning": THINNING} | figures


def run_finetti(data: pd.DataFrame, rows: pd.DataFrame, seed: int = 0) -> dict:
    metadata = {
        "species": ft.Nominal(["Adelie", "Chinstrap", "Gentoo"]),
        "island": ft.Nominal(["Biscoe", "Dream", "Torgersen"]),
        "bill_len": ft.Continuous(min=0, step=0.1),
        "bill_dep": ft.Continuous(min=0, step=0.1),
        "flipper_len": ft.Continuous(min=0, step=1),
        "body_mass": ft.Continuous(min=0, step=25),
        "sex": ft.Nominal(["female", "male"]),
        "year": ft.Ordinal([2007, 2008, 2009]),
    }
    n_chains, draws_per_chain = 2 * FINETTI_PAIRS, 2 * LENGTH // (3 * THINNING)
    knowledge, run = tables.timed_learn(
        data,
        metadata,
        model="product",
        n_chains=n_chains,
        n_samples=n_chains * draws_per_chain,
        max_sweeps=n_chains * LENGTH,
        min_ess=float("inf"),
        threads=1,
        seed=seed,
        progress=False,
    )
    draws = knowledge.pr(rows, quantiles=None).samples[:, 0]
    diagnostics = knowledge.diagnostics
    schedule = {"warm_up": diagnostics.warm_up, "thinning": diagnostics.thinning}
    figures = _figures(draws, run["sweeps"], run["learn_cpu_seconds"])
    return {"sampler": "finetti"} | schedule | figures


def _has_nimble(rscript: str) -> bool:
    command = [*shlex.split(rscript), "-e", "library(nimble)"]
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def run(arguments: Namespace) -> Tables:
    if not _has_nimble(arguments.rscript):
        print(f"NIMBLE is skipped: {arguments.rscript!r} is not R with nimble. See --rscript.\n")
        return
    data = ft.datasets.penguins()
    rows = data.dropna().sample(N_ROWS, random_state=0)
    ours = run_finetti(data, rows)
    theirs = run_nimble(data, rows, arguments.rscript)
    results = pd.DataFrame([ours, theirs])
    results["over_nimble"] = results["ess_per_second"] / theirs["ess_per_second"]
    yield "Effective samples per CPU second: the product model on the penguins", results
