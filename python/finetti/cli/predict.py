"""`finetti predict`: an answer for each row of a file, which may be larger than memory."""

import warnings
from argparse import Namespace
from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

import finetti as ft
from finetti import spelling
from finetti.cli.commands import numbered_parts
from finetti.cli.output import write_tables
from finetti.cli.terms import events, split
from finetti.progress import progress_bar
from finetti.questions.prediction import level_probabilities, with_fewer_draws
from finetti.results.tables import percent

_SHARES = (0.5, 0.055, 0.945)


def predict(options: Namespace) -> None:
    write_tables(options, _answered_parts(options))


def _answered_parts(options: Namespace) -> Iterator[pd.DataFrame]:
    knowledge = with_fewer_draws(ft.load(options.knowledge), options.n_draws)
    name, relation, _ = split(options.outcome, knowledge.metadata)
    y = events(knowledge, [options.outcome]) if relation else None
    conditions = None
    with progress_bar(None, "Predicting", options.progress) as bar:
        for part in numbered_parts(options.data, knowledge.metadata):
            if conditions is None:
                conditions = _conditions(knowledge.metadata, name, part)
            if y is None:
                answers = _of_variate(knowledge, name, part[conditions], options.threads)
            else:
                answers = _of_events(knowledge, y, part[conditions], options.threads)
            if taken := [heading for heading in answers if heading in part]:
                raise ft.InputError(f"The data have a column {taken[0]!r} already. Rename it.")
            yield part.join(pd.DataFrame(answers, index=part.index))
            bar.update(len(part))


def _conditions(metadata: ft.Metadata, outcome: Hashable, part: pd.DataFrame) -> list[Hashable]:
    """The columns to predict from. The outcome's own is never one of them."""
    labels = {str(label): label for label in part.columns}
    others = [str(name) for name in metadata if name != outcome]
    absent = [name for name in others if name not in labels]
    if absent == others:
        raise ft.InputError(
            f"The data have no column to predict from. The variates are {spelling.listing(others)}."
        )
    if absent:
        message = (
            f"Taken as unknown, since the data have no such column: {spelling.listing(absent)}."
        )
        warnings.warn(message, stacklevel=1)
    return [labels[name] for name in others if name in labels]


def _of_variate(
    knowledge: ft.Knowledge, name: Hashable, x: pd.DataFrame, threads: int | None
) -> dict[str, Any]:
    """A number's median and 89% interval, or the likeliest level and every level's probability."""
    variate = knowledge.metadata[name]
    if isinstance(variate, ft.Continuous):
        found = knowledge.quantile(
            name, _SHARES, x, n_samples=None, quantiles=None, threads=threads, progress=False
        )
        headings = [f"predicted {name}", *(f"{name} q{percent(p)}" for p in _SHARES[1:])]
        return dict(zip(headings, found.values, strict=True))
    shares = level_probabilities(knowledge, name, x, threads)
    by_level = {f"Pr({name}={level})": shares[:, at] for at, level in enumerate(variate.levels)}
    return {f"predicted {name}": variate.decode(shares.argmax(axis=1)), **by_level}


def _of_events(
    knowledge: ft.Knowledge, y: pd.DataFrame, x: pd.DataFrame, threads: int | None
) -> dict[str, Any]:
    """Each event's probability, with its accuracy and its revisability."""
    found = knowledge.pr(
        y, x, n_samples=None, quantiles=_SHARES[1:], threads=threads, progress=False
    )
    columns = {}
    for at, label in enumerate(found.sides[0].labels()):
        heading = f"{'density' if found.densities[at] else 'Pr'}({label})"
        columns[heading] = found.values[at]
        columns[f"{heading} accuracy"] = found.values_accuracy[at]
        for place, share in enumerate(found.quantile_levels):
            columns[f"{heading} q{percent(share)}"] = found.quantiles[at, :, place]
    return columns
