"""Imputation beside IterativeImputer; quantiles beside LightGBM."""

import sys
import time
from collections.abc import Iterator
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import finetti as ft
import tables

# The numeric variate whose quantiles are asked for, and whose mean the imputations estimate.
TARGETS = {
    "CPS1988": "wage",
    "HI": "husby",
    "DoctorContacts": "mdu",
    "yrbss": "weight",
    "gss_wages": "realrinc",
    "diamonds": "price",
}
PARTS = ["imputation", "quantiles"]
SHARES = [0.1, 0.5, 0.9]
TEST_ROWS = 500
IMPUTATIONS = 20
COVERAGE = 0.89


def _population(name: str) -> tuple[pd.DataFrame, ft.Metadata]:
    """Levels and bounds come from all rows, so that no row of a sample is impossible."""
    table = tables.population(name)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    metadata = ft.guess_metadata(table)
    return table[list(metadata)], metadata


def _with_gaps(rows: pd.DataFrame, target: str, rng: np.random.Generator) -> pd.DataFrame:
    """The number that goes most with the target stays whole, and sets each row's rate of gaps."""
    ranks = rows.select_dtypes("number").rank(pct=True)
    cause = ranks.corr()[target].drop(target).abs().idxmax()
    gaps = rng.random(rows.shape) < 0.4 * ranks[[cause]].to_numpy()
    return rows.mask(gaps & (rows.columns != cause))


def _iterative(gappy: pd.DataFrame, seed: int, at_random: bool = False) -> pd.DataFrame:
    """Levels go in as indicator columns, and come out as the one with the largest indicator."""
    levelled = list(gappy.select_dtypes("category"))
    blocks = {name: column.to_frame() for name, column in gappy.items()} | {
        name: pd.get_dummies(gappy[name], dtype=float).mask(gappy[name].isna()) for name in levelled
    }
    wide = pd.concat(blocks, axis=1)
    imputer = IterativeImputer(sample_posterior=at_random, random_state=seed)
    filled = pd.DataFrame(imputer.fit_transform(wide.to_numpy()), wide.index, wide.columns)
    return pd.DataFrame(
        {n: filled[n].idxmax(axis=1) if n in levelled else filled[n, n] for n in gappy}
    )


def _errors(filled: pd.DataFrame, gappy: pd.DataFrame, truth: pd.DataFrame) -> dict:
    """Over the gaps: numbers' errors in standard deviations, and the share of wrong levels."""
    numbers, levels = truth.select_dtypes("number"), truth.select_dtypes("category")
    errors = ((filled[numbers.columns] - numbers) / numbers.std()).where(gappy.isna()).stack()
    wrong = filled[levels.columns].astype(object) != levels.astype(object)
    return {
        "absolute_error": errors.abs().mean(),
        "rmse": (errors**2).mean() ** 0.5,
        "wrong_levels": wrong.sum().sum() / gappy[levels.columns].isna().sum().sum(),
    }


def _pooled(frames: list[pd.DataFrame], truths: pd.Series) -> dict:
    """The share of the numbers' means that lie in their intervals by Rubin's rules (1987)."""
    values = np.array([frame[truths.index].to_numpy(dtype=float) for frame in frames])
    means = values.mean(axis=1)
    between = (1 + 1 / len(frames)) * means.var(axis=0, ddof=1)
    total = values.var(axis=1, ddof=1).mean(axis=0) / values.shape[1] + between
    freedom = (len(frames) - 1) * (total / between) ** 2
    low, high = stats.t.interval(COVERAGE, freedom, means.mean(axis=0), total**0.5)
    return {"coverage": truths.between(low, high).mean()}


def imputation(name: str, size: int, repeat: int, **learn_options) -> Iterator[dict]:
    """Cells of a sample go missing at random, and each imputer learns from what is left."""
    population, metadata = _population(name)
    rng = np.random.default_rng([size, repeat])
    truth = population.sample(size, random_state=rng, ignore_index=True)
    gappy = _with_gaps(truth, TARGETS[name], rng)
    numbers = gappy.select_dtypes("number")
    means = population[numbers.columns[numbers.isna().any()]].mean()

    start = time.perf_counter()
    knowledge, _ = tables.timed_learn(gappy, metadata, **learn_options)
    filled = knowledge.impute(gappy)
    figures = {"learner": "finetti", "seconds": time.perf_counter() - start}
    frames = knowledge.impute(gappy, IMPUTATIONS, seed=repeat)
    yield figures | _errors(filled, gappy, truth) | _pooled(frames, means)

    start = time.perf_counter()
    filled = _iterative(gappy, repeat)
    figures = {"learner": "IterativeImputer", "seconds": time.perf_counter() - start}
    frames = [_iterative(gappy, seed, at_random=True) for seed in range(IMPUTATIONS)]
    yield figures | _errors(filled, gappy, truth) | _pooled(frames, means)


def _boosted_quantile(x: pd.DataFrame, y: pd.Series, share: float) -> lightgbm.LGBMRegressor:
    """The last fifth of the training rows chooses the number of trees; all rows then fit them."""
    n = int(0.8 * len(x))
    trees = lightgbm.LGBMRegressor(
        objective="quantile",
        alpha=share,
        n_estimators=1000,
        learning_rate=0.03,
        num_leaves=15,
        random_state=0,
        n_jobs=1,
        verbose=-1,
    )
    stop = lightgbm.early_stopping(30, verbose=False)
    trees.fit(x.iloc[:n], y.iloc[:n], eval_X=x.iloc[n:], eval_y=y.iloc[n:], callbacks=[stop])
    return trees.set_params(n_estimators=trees.best_iteration_).fit(x, y)


def _pinball(outcomes: pd.Series, predicted: np.ndarray) -> float:
    misses, shares = outcomes.to_numpy() - predicted, np.c_[SHARES]
    return np.maximum(shares * misses, (shares - 1) * misses).mean()


def quantiles(name: str, size: int, repeat: int, **learn_options) -> Iterator[dict]:
    """Held-out pinball loss, as a share of that of the training rows' plain quantiles."""
    (population, metadata), target = _population(name), TARGETS[name]
    rows = population.sample(size + TEST_ROWS, random_state=np.random.default_rng([size, repeat]))
    train, test = rows.iloc[:size], rows.iloc[size:]
    x, y, test_x = train.drop(columns=target), train[target], test.drop(columns=target)

    def by_finetti() -> np.ndarray:
        knowledge, _ = tables.timed_learn(train, metadata, **learn_options)
        return knowledge.quantile(target, SHARES, test_x, quantiles=None, n_samples=0).values

    def by_lightgbm() -> np.ndarray:
        return np.array([_boosted_quantile(x, y, share).predict(test_x) for share in SHARES])

    plain = _pinball(test[target], np.c_[y.quantile(SHARES)])
    for learner, predict in {"finetti": by_finetti, "lightgbm": by_lightgbm}.items():
        start = time.perf_counter()
        loss = _pinball(test[target], predict()) / plain
        yield {"learner": learner, "pinball": loss, "seconds": time.perf_counter() - start}


def report(results: pd.DataFrame) -> None:
    for measure in results.columns.drop(["population", "size", "learner"]):
        table = results.pivot_table(measure, ["population", "size"], "learner", sort=False)
        table.loc[("mean", ""), :] = table.mean()
        tables.print_markdown(table.reset_index(names=[measure, "rows"]))


def main() -> None:
    parser = tables.sampling_command_line(__doc__, list(TARGETS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    arguments = parser.parse_args()
    options, results = tables.learn_options(arguments), []
    samples = list(product(arguments.tables or TARGETS, arguments.sizes, range(arguments.repeats)))
    for part in (imputation, quantiles):
        if part.__name__ not in arguments.parts:
            continue
        runs = []
        for name, size, repeat in samples:
            print(f"{part.__name__}: {name}, {size} rows, sample {repeat + 1}", file=sys.stderr)
            sample = {"population": name, "size": size}
            runs += [sample | figures for figures in part(name, size, repeat, **options)]
        results.append(pd.DataFrame(runs))
        report(results[-1])
    tables.save(pd.concat(results), arguments.out)


if __name__ == "__main__":
    main()
