"""Wall time of a default `learn` on three shapes of table, and of `pr` afterwards."""

import argparse
import timeit

import pandas as pd

import finetti as ft
import tables

SHAPES = {
    "penguins": ft.datasets.penguins,
    "2000x15": lambda: tables.population("DoctorContacts").sample(2000, random_state=0),
    "10000x20": lambda: tables.wide_population().sample(10_000, random_state=0),
}


def run(shape: str, model: str, seed: int) -> dict:
    data = SHAPES[shape]()
    knowledge, figures = tables.timed_learn(data, model=model, seed=seed)
    row = data.dropna().iloc[0].to_dict()
    outcome, condition, *_ = ({name: value} for name, value in row.items())
    given_the_rest = {name: value for name, value in row.items() if name not in outcome}

    def milliseconds(x: dict) -> float:
        return 1000 * min(timeit.repeat(lambda: knowledge.pr(outcome, x), number=1, repeat=5))

    return (
        {"table": shape, "model": model}
        | figures
        | {
            "one_condition_ms": milliseconds(condition),
            "all_conditions_ms": milliseconds(given_the_rest),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--models", nargs="+", default=["factor", "product"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    runs = [run(s, model, arguments.seed) for s in arguments.tables for model in arguments.models]
    tables.print_markdown(pd.DataFrame(runs))


if __name__ == "__main__":
    main()
