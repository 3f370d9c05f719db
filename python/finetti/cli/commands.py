"""What each command does, given its options. `predict` and `demo` have files of their own."""

import re
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import finetti as ft
from finetti.cli.console import say
from finetti.cli.output import check_output, write_tables
from finetti.cli.terms import events
from finetti.results.side import cell_text
from finetti.results.tables import percent
from finetti.tables import read_parts, read_table

LEARN_OPTIONS = (
    "model",
    "n_samples",
    "n_chains",
    "seed",
    "threads",
    "min_ess",
    "max_sweeps",
    "max_seconds",
    "aux_data",
    "checkpoint",
    "progress",
)


def metadata(options: Namespace) -> None:
    guess = ft.guess_metadata(options.data)
    if options.format != "table":
        _warn_of_left_out(guess)
    write_tables(options, [guess.to_frame()], repr(guess))


def learn(options: Namespace) -> None:
    if options.checkpoint and Path(options.checkpoint).resolve() == check_output(options):
        raise ft.InputError("The checkpoint and the output need a file each.")
    variates = None if options.metadata is None else ft.Metadata.read_csv(options.metadata)
    data = _numbered(read_table(options.data, variates))
    if variates is None:
        variates = ft.guess_metadata(data)
        _warn_of_left_out(variates)
    given = {name: value for name in LEARN_OPTIONS if (value := getattr(options, name)) is not None}
    knowledge = ft.learn(data, variates, **given)
    knowledge.save(check_output(options))
    say(
        f"Saved {options.output}, learnt from {knowledge.n_rows:,} rows of {len(variates)} "
        f"variates. {knowledge.diagnostics}."
    )


def pr(options: Namespace) -> None:
    knowledge = ft.load(options.knowledge)
    y, x = events(knowledge, options.outcome), events(knowledge, options.given)
    answer = knowledge.pr(y, x, n_samples=None, threads=options.threads, progress=options.progress)
    # A spreadsheet would take the headings +/- and 25% for a formula and a number.
    headings = {"+/-": "accuracy"} | {percent(p): f"q{percent(p)}" for p in answer.quantile_levels}
    table = answer.to_frame().rename(columns=headings).reset_index(drop=True)
    labels = {}
    for side, rows in zip(answer.sides, answer.rows_of(np.arange(len(table))), strict=True):
        for name, column in side.table.items():
            heading = f"given {name}" if side.name == "x" else str(name)
            cells = column.map(lambda cell: cell if np.isscalar(cell) else cell_text(cell))
            labels[f"outcome {heading}" if heading in table else heading] = cells.to_numpy()[rows]
    readable = repr(answer).replace("to_frame() holds", "--format csv shows")
    write_tables(options, [pd.DataFrame(labels).join(table)], readable)


def sample(options: Namespace) -> None:
    knowledge = ft.load(options.knowledge)
    x = events(knowledge, options.given)
    names = options.names or None
    units = knowledge.sample(options.n, names, x, options.seed, threads=options.threads)
    write_tables(options, [units])


def impute(options: Namespace) -> None:
    knowledge = ft.load(options.knowledge)
    data = pd.concat(numbered_parts(options.data, knowledge.metadata))
    if options.n is not None and "imputation" in data:
        raise ft.InputError("The data have a column 'imputation' already. Rename it.")
    filled = knowledge.impute(
        data, options.n, options.seed, threads=options.threads, progress=options.progress
    )
    if isinstance(filled, pd.DataFrame):
        write_tables(options, [filled])
    else:
        write_tables(options, (one.assign(imputation=n) for n, one in enumerate(filled, 1)))


def info(options: Namespace) -> None:
    knowledge = ft.load(options.knowledge)
    diagnostics = knowledge.diagnostics
    facts = {
        "id": knowledge.id,
        "model": knowledge.model.name,
        "rows": knowledge.n_rows,
        "variates": len(knowledge.metadata),
        "draws": knowledge.posterior.n_draws,
        "chains": knowledge.posterior.n_chains,
        **{name: getattr(diagnostics, name) for name in ("converged", "ess", "r_hat", "sweeps")},
    }
    write_tables(options, [pd.DataFrame([facts])], repr(knowledge))


def numbered_parts(path: str, variates: ft.Metadata) -> Iterator[pd.DataFrame]:
    """The parts of a file, with their rows counted through."""
    done = 0
    for part in read_parts(path, variates):
        _refuse_near_names(part, variates)
        yield _numbered(part, done)
        done += len(part)


def _refuse_near_names(part: pd.DataFrame, variates: ft.Metadata) -> None:
    """A column "Bill Len" must not be passed over while bill_len is taken as unknown."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name).casefold()

    headings, names = set(map(str, part.columns)), set(map(str, variates))
    absent = {letters(name): name for name in names - headings}
    for heading in sorted(headings - names):
        if name := absent.get(letters(heading)):
            raise ft.InputError(f"The column {heading!r} looks like {name!r}. Rename it.")


def _numbered(frame: pd.DataFrame, done: int = 0) -> pd.DataFrame:
    """Messages count a file's rows from 1, as its user does."""
    return frame.set_axis(pd.RangeIndex(done + 1, done + len(frame) + 1))


def _warn_of_left_out(guess: ft.Metadata) -> None:
    for name, why in guess.left_out.items():
        warnings.warn(f"The column {name!r} is left out ({why}).", stacklevel=1)
