"""The tables that are timed, and the questions that are asked of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import finetti as ft
import tables
from timing import VALUES_ONLY

CLUSTERS = 32
QUESTION_ROWS = 1000


class Case(NamedTuple):
    """A real table, with the variates that questions name."""

    name: str
    data: pd.DataFrame
    level: str
    other_level: str
    number: str
    other_number: str


def penguins() -> Case:
    return Case("penguins", ft.datasets.penguins(), "species", "island", "bill_len", "body_mass")


def flights() -> Case:
    data = tables.population("nycflights")
    return Case("nycflights", data, "origin", "carrier", "air_time", "arr_delay")


def generated(rows: int, variates=10, levels=4, missing=0.0) -> pd.DataFrame:
    """Clusters that differ in every variate. Numbers with two decimals alternate with nominals."""
    rng = np.random.default_rng(0)
    cluster, factor = rng.integers(CLUSTERS, size=rows), rng.normal(size=rows)
    columns = {}
    for v in range(variates):
        if v % 2:
            usual = rng.integers(levels, size=CLUSTERS)[cluster]
            codes = np.where(rng.random(rows) < 0.7, usual, rng.integers(levels, size=rows))
            cells = pd.Categorical.from_codes(codes, [f"level {i}" for i in range(levels)])
        else:
            centres = rng.normal(0, 3, CLUSTERS)[cluster]
            cells = (centres + rng.normal() * factor + rng.normal(size=rows)).round(2)
        columns[f"v{v}"] = pd.Series(cells).mask(rng.random(rows) < missing)
    return pd.DataFrame(columns)


def large_questions(k: ft.Knowledge, case: Case) -> dict[str, Callable]:
    """Each takes `threads`."""
    rows = case.data.dropna().head(QUESTION_ROWS)
    n, level, number = f"{len(rows):,}", case.level, case.number
    rest, some = rows.drop(columns=level), rows.drop(columns=number).head(20)
    gappy = k.sample(3000, seed=0)
    gappy = gappy.mask(np.random.default_rng(0).random(gappy.shape) < 0.15)
    return {
        f"pr, {n} whole rows": partial(k.pr, rows, **VALUES_ONLY),
        f"pr, a nominal given the rest, {n} rows": partial(k.pr, level, rest, **VALUES_ONLY),
        "quantile given the rest, 20 rows": partial(k.quantile, number, 0.5, some, **VALUES_ONLY),
        "sample, a million rows": partial(k.sample, 1_000_000, seed=0),
        "impute, 15% of 3,000 rows": partial(k.impute, gappy),
        "impute, the same 20 times at random": partial(k.impute, gappy, 20, seed=0),
        "information, two numbers": partial(k.mutual_information, number, case.other_number),
        "associations, all pairs": k.associations,
    }


def small_questions(k: ft.Knowledge, case: Case) -> dict[str, Callable]:
    level, number = case.level, case.number
    row = case.data.dropna().iloc[0].to_dict()
    outcome = {level: row.pop(level)}
    grid = k.pr(level, number)
    return {
        "pr, one row, one condition": partial(k.pr, outcome, {number: row[number]}),
        "pr, one row, given the rest": partial(k.pr, outcome, row),
        "pr, a grid of a nominal by a number": partial(k.pr, level, number),
        "expected_utility, on that grid": partial(grid.expected_utility, np.eye(len(grid.y))),
        "quantile": partial(k.quantile, number, 0.5),
        "quantile, one condition": partial(k.quantile, number, 0.5, outcome),
        "information, two nominals": partial(k.mutual_information, level, case.other_level),
        "information, one number": partial(k.mutual_information, level, number),
    }
