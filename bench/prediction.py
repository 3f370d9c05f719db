"""Held-out log-loss, in nats, of one variate given all the others, beside other libraries."""

import sys
import time

import numpy as np
import pandas as pd

import finetti as ft
import tables
from peers import PEERS

TRAINING_SHARE = 0.8


def split(name: str) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Training rows, test rows and the target. Both parts know all levels of the text columns."""
    table, target = tables.task(name)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    shuffled = table.iloc[np.random.default_rng(0).permutation(len(table))]
    n_training = int(TRAINING_SHARE * len(table))
    return shuffled.iloc[:n_training], shuffled.iloc[n_training:].dropna(subset=target), target


def _score(probabilities: np.ndarray, outcomes: pd.Series) -> dict:
    losses = -np.log(probabilities[np.arange(len(outcomes)), outcomes.cat.codes])
    return {"log_loss": losses.mean(), "standard_error": losses.std(ddof=1) / len(losses) ** 0.5}


def run(name: str, seed: int = 0, **learn_options) -> dict:
    """finetti's log-loss and times on one table."""
    train, test, target = split(name)
    # Levels and bounds come from all rows, so that no test row is impossible.
    guessed = ft.guess_metadata(pd.concat([train, test]))
    metadata = {variate: guessed[variate] for variate in train}
    knowledge, figures = tables.timed_learn(train, metadata, seed=seed, **learn_options)
    start = time.perf_counter()
    outcomes = {target: list(test[target].cat.categories)}
    answer = knowledge.pr(outcomes, test.drop(columns=target), quantiles=None, n_samples=0)
    figures["predict_seconds"] = time.perf_counter() - start
    return {"table": name, "learner": "finetti"} | _score(answer.values.T, test[target]) | figures


def run_peer(name: str, peer: str, seed: int = 0) -> dict:
    """A peer's log-loss and times on one table."""
    train, test, target = split(name)
    start = time.perf_counter()
    predict = PEERS[peer](train, target, seed)
    learnt = time.perf_counter()
    probabilities = predict(test.drop(columns=target))
    times = {"learn_seconds": learnt - start, "predict_seconds": time.perf_counter() - learnt}
    return {"table": name, "learner": peer} | _score(probabilities, test[target]) | times


def report(results: pd.DataFrame) -> None:
    for measure in ["log_loss", "learn_seconds", "predict_seconds"]:
        table = results.pivot_table(measure, "table", "learner", sort=False)
        table.loc["mean"] = table.mean()
        tables.print_markdown(table.reset_index(names=measure))


def main() -> None:
    parser = tables.command_line(__doc__, [*tables.TASKS, *tables.FRESH_TASKS])
    parser.add_argument("--fresh", action="store_true", help="tables that nothing was tuned to")
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all; empty: none"
    )
    parser.add_argument("--peers-only", action="store_true", help="leave finetti out")
    arguments = parser.parse_args()
    runs = []
    for name in arguments.tables or (tables.FRESH_TASKS if arguments.fresh else tables.TASKS):
        print(name, file=sys.stderr)
        runs += [run_peer(name, peer, arguments.seed) for peer in arguments.peers]
        if not arguments.peers_only:
            runs.append(run(name, **tables.learn_options(arguments)))
    results = pd.DataFrame(runs)
    tables.save(results, arguments.out)
    report(results)


if __name__ == "__main__":
    main()
