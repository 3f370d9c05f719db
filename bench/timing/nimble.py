"""Effective samples per CPU second of the product model on the penguins: finetti and NIMBLE.

Both run on one thread with the same number of chains and the same thinning, and discard up to the
first third of each chain. Warm-up counts towards the time; NIMBLE's compilation does not. The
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
N_CHAINS = 2
THINNING = 12
NIMBLE_SWEEPS = 2400  # of all chains together
FINETTI_SWEEPS = 120_000  # enough for a CPU second or more


def _figures(draws: np.ndarray, sweeps: int, cpu_seconds: float) -> dict:
    """`draws` is rows by draws, chain after chain."""
    ess = gmean(array_stats.ess(draws.reshape(len(draws), N_CHAINS, -1), method="bulk"))
    return {
        "sweeps": sweeps,
        "cpu_seconds": cpu_seconds,
        "ess": ess,
        "sweeps_per_second": sweeps / cpu_seconds,
        "ess_per_sweep": ess / sweeps,
        "ess_per_second": ess / cpu_seconds,
    }


def run_nimble(
    data: pd.DataFrame, rows: pd.DataFrame, sweeps: int, seed: int = 0, rscript: str = "Rscript"
) -> dict:
    """`sweeps` counts all chains together."""
    length = sweeps // N_CHAINS
    warm_up = length // 3
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False, na_rep="NA")
        rows.to_csv(Path(folder, "rows.csv"), index=False, na_rep="NA")
        arguments = [R_SCRIPT, folder, N_CHAINS, length, warm_up, THINNING, seed]
        subprocess.run(
            [*shlex.split(rscript), *map(str, arguments)],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
        draws = pd.read_csv(Path(folder, "draws.csv")).to_numpy().T
        seconds = pd.read_csv(Path(folder, "seconds.csv")).iloc[0]
    print(f"NIMBLE's compilation, not counted, took {seconds['compiling']:.0f} CPU seconds.\n")
    figures = _figures(draws, length * N_CHAINS, seconds["sampling"])
    return {"sampler": "NIMBLE", "warm_up": warm_up, "thinning": THINNING} | figures


def run_finetti(data: pd.DataFrame, rows: pd.DataFrame, sweeps: int, seed: int = 0) -> dict:
    """`sweeps` counts all chains together."""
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
    draws_per_chain = 2 * sweeps // (3 * N_CHAINS * THINNING)
    knowledge, run = tables.timed_learn(
        data,
        metadata,
        model="product",
        n_chains=N_CHAINS,
        n_samples=N_CHAINS * draws_per_chain,
        max_sweeps=sweeps,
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
    ours = run_finetti(data, rows, FINETTI_SWEEPS)
    theirs = run_nimble(data, rows, NIMBLE_SWEEPS, rscript=arguments.rscript)
    results = pd.DataFrame([ours, theirs])
    results["over_nimble"] = results["ess_per_second"] / theirs["ess_per_second"]
    yield "Effective samples per CPU second: the product model on the penguins", results
