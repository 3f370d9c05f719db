"""Other libraries' predictions of one variate from all the rest.

Each peer learns from a training table, whose text columns are categorical with all their levels,
and returns a function from rows to probabilities: rows by the target's levels.
"""

from collections.abc import Callable
from functools import partial

import lace
import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

Predictor = Callable[[pd.DataFrame], np.ndarray]
LACE_SWEEPS = 1000


def _labelled(train: pd.DataFrame, target: str) -> tuple[pd.DataFrame, pd.Series]:
    rows = train.dropna(subset=target)
    return rows.drop(columns=target), rows[target].cat.codes


def logistic(train: pd.DataFrame, target: str, seed: int) -> Predictor:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    features = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    regression = LogisticRegression(max_iter=2000, random_state=seed)
    return make_pipeline(features, regression).fit(*_labelled(train, target)).predict_proba


def boosted_trees(train: pd.DataFrame, target: str, seed: int) -> Predictor:
    """The last fifth of the training rows chooses the number of trees; all rows then fit them."""
    x, y = _labelled(train, target)
    n = int(0.8 * len(x))
    trees = lightgbm.LGBMClassifier(
        n_estimators=1000,
        learning_rate=0.03,
        num_leaves=15,
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    )
    stop = lightgbm.early_stopping(30, verbose=False)
    trees.fit(x.iloc[:n], y.iloc[:n], eval_X=x.iloc[n:], eval_y=y.iloc[n:], callbacks=[stop])
    return trees.set_params(n_estimators=trees.best_iteration_).fit(x, y).predict_proba


def for_lace(table: pd.DataFrame) -> pd.DataFrame:
    """Lace refuses categoricals, and panics on the penguins unless their year is text."""

    def convert(column: pd.Series) -> pd.Series:
        if column.dtype == "category" or column.name == "year":
            return column.astype(object).map(str, na_action="ignore").replace({np.nan: None})
        return column.astype(float)

    return table.apply(convert).reset_index(drop=True)


def lace_engine(
    train: pd.DataFrame, seed: int, transitions: str | None, sweeps: int = LACE_SWEEPS
) -> lace.Engine:
    engine = lace.Engine.from_df(for_lace(train), rng_seed=seed)
    engine.update(sweeps, transitions=transitions, quiet=True)
    return engine


def lace_predictor(engine: lace.Engine, train: pd.DataFrame, target: str) -> Predictor:
    outcomes = pd.Series(train[target].cat.categories, name=target)

    def predict(rows: pd.DataFrame) -> np.ndarray:
        conditions = (row.dropna().to_dict() for _, row in for_lace(rows).iterrows())
        return np.exp([engine.logp(outcomes, given=given).to_numpy() for given in conditions])

    return predict


def cross_categorisation(
    train: pd.DataFrame, target: str, seed: int, transitions: str | None = None
) -> Predictor:
    return lace_predictor(lace_engine(train, seed, transitions), train, target)


PEERS = {
    "logistic": logistic,
    "lightgbm": boosted_trees,
    "lace": cross_categorisation,
    "lace-sams": partial(cross_categorisation, transitions="sams"),
}
