"""How the cost follows the table's shape, on one thread and with the same number of components."""

import time
from argparse import Namespace
from functools import partial

import numpy as np
import pandas as pd

import finetti as ft
from finetti import _core
from finetti.learning.chains import Problem
from finetti.learning.held import Draw, as_posterior
from finetti.learning.sample import prepare_sample
from finetti.models import MODELS
from timing import VALUES_ONLY, Tables
from timing.cases import generated
from timing.measure import best_seconds, in_fresh_process, measured, peak_mb

USUAL = {"rows": 1000, "variates": 10, "levels": 4, "missing": 0.0}
VARIED = {
    "rows": [10, 100, 1000, 10_000, 100_000, 1_000_000],
    "variates": [2, 20, 200],
    "levels": [2, 10, 100, 1000],
    "missing": [0.0, 0.25, 0.5],
}
COMPONENTS = 16
WARM_UP, WARM_UP_SECONDS = 250, 4  # whichever comes first
DRAWS = 4


def _sweep(chain: _core.Chain, sweeps: int, seconds: float = 1e9, keep: bool = False) -> list:
    until = chain.sweeps + sweeps
    stretch = {"until": until, "keep_after": 0 if keep else until, "thinning": 1}
    return _core.advance([chain], **stretch, seconds=seconds, threads=1)[0]


def measure(model_name: str, shape: dict) -> dict:
    data, model = generated(**shape), MODELS[model_name](components=COMPONENTS)
    # Declared, since a guess would take a column of 1,000 levels in 1,000 rows for an identifier.
    metadata = {
        name: ft.Nominal(list(cells.cat.categories))
        if cells.dtype == "category"
        else ft.Continuous(step=0.01)
        for name, cells in data.items()
    }

    def prepare() -> tuple[ft.Metadata, Problem]:
        sample = prepare_sample(data, metadata, None)
        layout = model.layout(sample.metadata, sample.seen)
        return sample.metadata, Problem(model, layout, sample.events, entropy=0, n_chains=1)

    figures = {"prepare_seconds": best_seconds(prepare, budget=0.05)}
    variates, problem = prepare()
    (chain,) = problem.start([0])
    _sweep(chain, WARM_UP, WARM_UP_SECONDS)
    figures |= {
        "factors": problem.layout.factors,
        "warm_up": chain.sweeps,
        "chain_peak_mb": peak_mb(),
    }
    # The factor model's first sweeps do other work, so a long table skips what is left of them.
    chain.restore(chain.save() | {"sweeps": [WARM_UP]})

    # In pairs, because the factor model's odd and even sweeps differ.
    pairs = []
    while len(pairs) < 2 or sum(pairs) < 0.2:
        start = time.perf_counter()
        _sweep(chain, 2)
        pairs.append(time.perf_counter() - start)
    figures["occupied_components"] = len(np.unique(chain.save()["labels"]))
    figures["sweep_seconds"] = np.median(pairs) / 2

    draws = [Draw(*each) for each in _sweep(chain, DRAWS, keep=True)]
    del chain
    posterior = as_posterior(problem.layout, [draws])
    knowledge = ft.Knowledge(variates, model, posterior, None, len(data), {})
    question = partial(knowledge.pr, data, threads=1, progress=False, **VALUES_ONLY)
    return figures | {f"pr_{name}": value for name, value in measured(question).items()}


def _tenfold(results: pd.DataFrame) -> pd.DataFrame:
    sizes = results[results["varied"].isin(["rows", "variates"])]
    steps = sizes.groupby(["varied", "model"])
    costs = ["prepare_seconds", "sweep_seconds", "pr_seconds"]
    ratios = (sizes[costs] / steps[costs].shift()).rename(columns=lambda c: c.split("_")[0])
    return sizes[["varied", "value", "model"]].join(ratios).dropna()


def run(arguments: Namespace) -> Tables:
    runs = [
        {"varied": varied, "value": value, "model": model}
        | in_fresh_process(measure, model, USUAL | {varied: value})
        for varied, values in VARIED.items()
        for model in MODELS
        for value in values[: 2 if arguments.quick else None]
    ]
    results = pd.DataFrame(runs)
    usual = ", ".join(f"{name} {value:,g}" for name, value in USUAL.items())
    yield f"Shapes (unless varied: {usual}); pr is of all rows over {DRAWS} draws", results
    yield "Cost over that with a tenth of the rows or variates", _tenfold(results)
    if arguments.picture:
        from timing.scaling_plot import draw

        draw(results, arguments.picture)
