"""Imports, default runs of `learn`, and every operation through every interface."""

import tempfile
from argparse import Namespace

import pandas as pd

import tables
from timing import MODELS, QUICK_RUN, Tables, cases, interfaces
from timing.measure import in_fresh_process, measured_python, peak_mb

SHORT_RUN = {"n_chains": 2, "n_samples": 64, "max_sweeps": 600}


def learn(data: pd.DataFrame, model: str, **options) -> dict:
    _, figures = tables.timed_learn(data, model=model, seed=0, progress=False, **options)
    shape = "{:,} x {}".format(*data.shape)
    return {"table": shape, "model": model} | figures | {"peak_mb": peak_mb()}


def _starts(quick: bool) -> pd.DataFrame:
    best = {}
    for code in ["import pandas", "import finetti"]:
        runs = [measured_python("-c", code) for _ in range(1 if quick else 5)]
        best[code] = min(runs, key=lambda run: run["seconds"])
    if not quick:
        with tempfile.TemporaryDirectory() as folder:
            best["finetti demo"] = measured_python("-m", "finetti", "demo", folder=folder)
    table = pd.DataFrame(best).T.reset_index(names="process")
    return table.assign(over_pandas=table["seconds"] / table["seconds"][0])


def _side_by_side(by_model: dict[str, interfaces.Figures]) -> pd.DataFrame:
    columns = [pd.DataFrame(each).T.add_prefix(f"{model}_") for model, each in by_model.items()]
    return pd.concat(columns, axis=1).reset_index(names="operation")


def run(arguments: Namespace) -> Tables:
    quick = arguments.quick
    yield "A process from start to exit", _starts(quick)

    penguins, flights = cases.penguins(), cases.flights()
    samples = [
        penguins.data,
        tables.population("DoctorContacts").sample(2000, random_state=0),
        tables.wide_population().sample(10_000, random_state=0),
    ]
    if quick:
        samples, flights = samples[:1], flights._replace(data=flights.data.head(300))
    options = QUICK_RUN if quick else {}
    runs = [in_fresh_process(learn, data, model, **options) for data in samples for model in MODELS]
    yield "A default learn, as the first of a process", pd.DataFrame(runs)

    for case, length in [(penguins, {}), (flights, SHORT_RUN)]:
        label = "{}, {:,} x {}".format(case.name, *case.data.shape)
        for name, interface, extra in [
            ("Python", interfaces.python, [options or length]),
            ("scikit-learn", interfaces.scikit_learn, []),
            ("The command line", interfaces.command_line, []),
        ]:
            by_model = {model: in_fresh_process(interface, case, model, *extra) for model in MODELS}
            yield f"{name}: {label}", _side_by_side(by_model)
