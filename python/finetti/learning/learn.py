"""`learn`: checks its arguments, and puts a run together."""

import math
import os
import secrets
import time
import warnings
from concurrent.futures import Executor
from typing import Any

from finetti import limits
from finetti.arguments import whole_number
from finetti.diagnostics import LARGEST_R_HAT, Diagnostics
from finetti.errors import ConvergenceWarning, InputError
from finetti.files import path_to_write
from finetti.knowledge import Knowledge
from finetti.learning.chains import LocalChains, Problem
from finetti.learning.checkpoint import Checkpoint
from finetti.learning.checks import Checker
from finetti.learning.remote import RemoteChains
from finetti.learning.run import Run
from finetti.learning.sample import prepare_sample
from finetti.learning.schedule import default_cap
from finetti.learning.target import Target
from finetti.models import Model, as_model
from finetti.progress import progress_bar
from finetti.threads import thread_count


def learn(
    data: Any,
    metadata: Any = None,
    *,
    model: str | Model = "factor",
    n_samples: int = 3600,
    n_chains: int = 8,
    seed: int | None = None,
    threads: int | None = None,
    min_ess: float | None = None,
    max_sweeps: int | None = None,
    max_seconds: float | None = None,
    aux_data: Any = None,
    progress: bool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
) -> Knowledge:
    """Learn a population's joint distribution from a sample.

    Args:
        data: A frame or a path, with one unit a row. `None` with metadata gives the prior.
        metadata: The variates to use. By default `guess_metadata(data)`.
        model: "factor", "product", or a `FactorModel` or `ProductModel`.
        n_samples: How many draws to keep, rounded up to equally many for each chain.
        n_chains: How many chains, each from its own start.
        seed: The same seed gives the same draws on one CPU level, whatever runs the chains.
        threads: By default OMP_NUM_THREADS, or else all cores that the process may use.
        min_ess: The effective sample size that every monitored probability must reach.
        max_sweeps: A cap on the sweeps of all chains together. By default it follows the shape,
            is higher with `min_ess`, and is lifted by `max_seconds`.
        max_seconds: A cap on the time. It gives up repeatability, and may leave fewer draws.
        aux_data: More rows, used only to set scales.
        progress: Whether to show a bar. By default only in terminals and notebooks.
        checkpoint: A file for the run's progress, from which the same call goes on.
        executor: Runs the chains, one task each at a time: a process pool, or a Dask client's.
    """
    started = time.monotonic()
    model = as_model(model)
    n_chains = whole_number("n_chains", n_chains, most=1024)
    draws = math.ceil(whole_number("n_samples", n_samples, most=1e6) / n_chains)
    target = Target.of(draws, n_chains, min_ess, max_sweeps, max_seconds)
    seed = None if seed is None else whole_number("seed", seed, 0)
    threads = thread_count(threads)
    path = None if checkpoint is None else path_to_write(checkpoint)
    if not isinstance(executor, Executor | None):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, not {executor!r:.80}. "
            "For a Dask client, pass client.get_executor()."
        )

    sample = prepare_sample(data, metadata, aux_data)
    layout = model.layout(sample.metadata, sample.seen)
    rows = sample.events.n_rows
    limits.check_run(
        layout, rows, n_chains, draws * n_chains, model.components, local=executor is None
    )
    plan, cap = target.plan(default_cap(model.sweep_cost(layout, rows), rows, len(sample.metadata)))

    saved = None
    if path is not None:
        saved = Checkpoint(
            path, sample, seed, model=model, n_chains=n_chains, n_samples=draws * n_chains
        )
        seed = saved.entropy if seed is None else seed
    entropy = secrets.randbits(128) if seed is None else seed
    problem = Problem(model, layout, sample.events, entropy, n_chains)
    chains = LocalChains(problem, threads) if executor is None else RemoteChains(problem, executor)
    run = Run(
        chains,
        plan if saved is None else saved.resume(chains, plan, cap),
        Checker(sample.metadata, layout, target.min_ess, threads),
        target=target,
        deadline=started + target.seconds,
        checkpoint=saved,
    )
    with progress_bar(None, "Learning", progress) as bar:
        posterior, diagnostics = run.finish(bar)
    if not diagnostics.converged:
        warnings.warn(_shortfall(diagnostics, target), ConvergenceWarning, stacklevel=2)
    return Knowledge(sample.metadata, model, posterior, diagnostics, rows, sample.dtypes)


def _shortfall(diagnostics: Diagnostics, target: Target) -> str:
    return (
        f"The chains stopped after {diagnostics.sweeps:,} sweeps, short of their target. The "
        f"smallest ESS is {diagnostics.ess:.0f} (wanted: {target.min_ess:g}) and the largest R-hat "
        f"{diagnostics.r_hat:.2f} (wanted: {LARGEST_R_HAT}). Answers still state their true "
        "accuracy. For a better one, allow more with max_sweeps or max_seconds, or, if R-hat "
        "stays high, raise n_chains."
    )
