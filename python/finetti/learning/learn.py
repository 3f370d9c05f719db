"""`learn`: checks its arguments, runs the chains stage by stage, and stops when they agree."""

from __future__ import annotations

import math
import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from finetti.arguments import positive_number, whole_number
from finetti.diagnostics import LARGEST_R_HAT, Diagnostics, diagnose
from finetti.errors import ConvergenceWarning, InputError
from finetti.knowledge import Knowledge
from finetti.learning.monitors import monitored
from finetti.learning.run import Run, as_posterior
from finetti.learning.sample import prepare_sample
from finetti.learning.schedule import Stage, default_cap, stages
from finetti.metadata import Metadata
from finetti.models import Model, as_model
from finetti.posterior import Posterior
from finetti.progress import ProgressBar, progress_bar
from finetti.threads import thread_count

_SLICE_SECONDS = 0.08
_DEFAULT_ESS = 400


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
) -> Knowledge:
    """Learn a population's joint distribution from a sample.

    Args:
        data: A frame or a path, with one unit a row. `None` with metadata gives the prior.
        metadata: The variates to use. By default `guess_metadata(data)`.
        model: "factor", "product", or a `FactorModel` or `ProductModel`.
        n_samples: How many draws to keep, rounded up to equally many for each chain.
        n_chains: How many chains, each from its own start.
        seed: The same seed gives the same draws on one CPU level, whatever the threads.
        threads: By default OMP_NUM_THREADS, or else all cores that the process may use.
        min_ess: The effective sample size that every monitored probability must reach.
        max_sweeps: A cap on the sweeps of all chains together. By default it follows the shape.
        max_seconds: A cap on the time. It gives up repeatability, and may leave fewer draws.
        aux_data: More rows, used only to set scales.
        progress: Whether to show a bar. By default only in terminals and notebooks.
    """
    started = time.monotonic()
    model = as_model(model)
    n_chains = whole_number("n_chains", n_chains, most=1024)
    draws = math.ceil(whole_number("n_samples", n_samples, most=1e6) / n_chains)
    target = _Target(
        min(_DEFAULT_ESS, draws * n_chains / 4)
        if min_ess is None
        else positive_number("min_ess", min_ess),
        started
        + (math.inf if max_seconds is None else positive_number("max_seconds", max_seconds)),
    )
    seeds = np.random.SeedSequence(None if seed is None else whole_number("seed", seed, 0))
    threads = thread_count(threads)
    if max_sweeps is not None and whole_number("max_sweeps", max_sweeps) < draws * n_chains:
        raise InputError(
            f"max_sweeps ({max_sweeps}) is too few for {draws * n_chains} draws, as each takes a "
            "sweep. Raise it, or lower n_samples."
        )

    sample = prepare_sample(data, metadata, aux_data)
    layout = model.layout(sample.metadata, sample.seen)
    rows = sample.events.n_rows
    cap = max(
        default_cap(model.sweep_cost(layout, rows), rows, len(sample.metadata)), 3 * draws // 2
    )
    if max_sweeps is not None:
        cap = int(max_sweeps) // n_chains
    run = Run(model, layout, sample.events, seeds.spawn(n_chains))
    with progress_bar(None, "Learning", progress) as bar:
        posterior, diagnostics = _settle(
            run, sample.metadata, stages(draws, cap), target, threads, bar
        )
    if not diagnostics.converged:
        warnings.warn(_shortfall(diagnostics, target), ConvergenceWarning, stacklevel=2)
    return Knowledge(sample.metadata, model, posterior, diagnostics, rows, sample.dtypes)


@dataclass(frozen=True)
class _Target:
    min_ess: float
    deadline: float  # on the monotonic clock


def _settle(
    run: Run, metadata: Metadata, plan: list[Stage], target: _Target, threads: int, bar: ProgressBar
) -> tuple[Posterior, Diagnostics]:
    timed = math.isfinite(target.deadline)
    for stage in plan:
        bar.total = stage.until * len(run.chains)
        while run.sweeps < stage.until * len(run.chains):
            left = target.deadline - time.monotonic()
            if left <= 0 and all(run.draws):
                break
            before = run.sweeps
            # A run that the clock may stop needs draws in hand at all times.
            keep_after = 0 if timed else stage.warm_up
            seconds = min(_SLICE_SECONDS, max(left, 0))
            run.advance(stage, keep_after=keep_after, seconds=seconds, threads=threads)
            bar.update(run.sweeps - before)
        out_of_time = time.monotonic() >= target.deadline
        if math.isinf(target.min_ess) and stage is not plan[-1] and not out_of_time:
            continue
        chains = run.settled_draws(stage)
        posterior = as_posterior(run.layout, chains)
        diagnostics = diagnose(
            *monitored(metadata, posterior, threads),
            target.min_ess,
            sweeps=run.sweeps,
            warm_up=max(0, min(chain[0].sweep for chain in chains) - stage.thinning),
            thinning=stage.thinning,
        )
        bar.set_postfix_str(f"ESS {diagnostics.ess:.0f}, R-hat {diagnostics.r_hat:.2f}")
        if diagnostics.converged or out_of_time:
            break
    return posterior, diagnostics


def _shortfall(diagnostics: Diagnostics, target: _Target) -> str:
    return (
        f"The chains stopped after {diagnostics.sweeps:,} sweeps, short of their target. The "
        f"smallest ESS is {diagnostics.ess:.0f} (wanted: {target.min_ess:g}) and the largest R-hat "
        f"{diagnostics.r_hat:.2f} (wanted: {LARGEST_R_HAT}). Answers still state their true "
        "accuracy. For a better one, allow more with max_sweeps or max_seconds."
    )
