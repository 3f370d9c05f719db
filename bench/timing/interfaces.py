"""Every operation through Python, scikit-learn and the command line, on one table."""

import io
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import finetti as ft
import tables
from finetti.tables import read_table
from timing.cases import QUESTION_ROWS, Case, large_questions, small_questions
from timing.measure import measured, measured_python, peak_mb

# The sampler is the same behind every interface, so only Python's `learn` gets a longer run.
BRIEF_RUN = {"n_chains": 2, "n_samples": 64, "max_sweeps": 128}

Figures = dict[str, dict]


def _draw(plot: Callable) -> None:
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    plot()
    plt.savefig(io.BytesIO(), format="png")
    plt.close()


def _operations(k: ft.Knowledge, case: Case, folder: Path) -> Iterator[tuple[str, Callable]]:
    case.data.to_csv(folder / "data.csv", index=False)
    yield "read a CSV file", partial(read_table, folder / "data.csv")
    yield "guess_metadata", partial(ft.guess_metadata, case.data)
    yield "save", partial(k.save, folder / "k.npz")
    yield "load", partial(ft.load, folder / "k.npz")
    yield from small_questions(k, case).items()
    yield from large_questions(k, case).items()
    yield "plot, the grid", partial(_draw, k.pr(case.level, case.number).plot)
    yield "plot, all margins", partial(_draw, k.plot)


def python(case: Case, model: str, run: dict) -> Figures:
    k, learnt = tables.timed_learn(case.data, model=model, seed=0, progress=False, **run)
    name = f"learn, {'a short run' if run else 'default'}, {k.posterior.n_draws:,} draws"
    figures = {name: {"seconds": learnt["learn_seconds"], "peak_mb": peak_mb()}}
    with tempfile.TemporaryDirectory() as folder:
        return figures | {name: measured(work) for name, work in _operations(k, case, Path(folder))}


def scikit_learn(case: Case, model: str) -> Figures:
    from finetti.sklearn import Classifier, Imputer, Regressor

    warnings.simplefilter("ignore", ft.ConvergenceWarning)
    figures = {}
    for estimator, method, target in [
        (Classifier, "predict_proba", case.level),
        (Regressor, "predict", case.number),
        (Imputer, "transform", case.other_number),
    ]:
        data = case.data.dropna(subset=target)
        x, y = data.drop(columns=target), data[target]
        rows = x.head(QUESTION_ROWS).copy()
        if estimator is Imputer:
            rows[case.number] = float("nan")
        fitted, name = estimator(model=model, random_state=0, **BRIEF_RUN), estimator.__name__
        figures[f"{name}.fit, a brief run"] = measured(partial(fitted.fit, x, y))
        figures[f"{name}.{method}, {len(rows):,} rows"] = measured(
            partial(getattr(fitted, method), rows)
        )
    return figures


def command_line(case: Case, model: str) -> Figures:
    """The times include Python's start and the imports."""
    brief = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in BRIEF_RUN.items())
    rows = case.data.head(QUESTION_ROWS)
    commands = {
        "metadata": "data.csv",
        "learn, a brief run": f"data.csv -o k.npz --seed 0 --model {model} {brief}",
        "info": "k.npz",
        "pr, a grid": f"k.npz {case.level} --given {case.number}",
        f"predict, a nominal, {len(rows):,} rows": f"k.npz rows.csv {case.level}",
        f"predict, a number, {len(rows):,} rows": f"k.npz rows.csv {case.number}",
        "sample, 100,000 rows": "k.npz 100000",
        f"impute, a number, {len(rows):,} rows": "k.npz gaps.csv",
    }
    with tempfile.TemporaryDirectory() as folder:
        files = {"data": case.data, "rows": rows, "gaps": rows.assign(**{case.number: None})}
        for name, table in files.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        finetti = partial(measured_python, "-m", "finetti", folder=folder)
        return {name: finetti(name.split(",")[0], *rest.split()) for name, rest in commands.items()}
