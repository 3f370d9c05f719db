import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import finetti as ft
from finetti.questions.prediction import means, with_fewer_draws
from finetti.sklearn import Classifier, Imputer, Regressor
from handmade import gaussian_knowledge, product_knowledge

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")

TINY = {"n_samples": 40, "n_chains": 2, "max_sweeps": 400, "random_state": 0, "n_jobs": 1}
QUICK = TINY | {"n_samples": 4, "max_sweeps": 100}
PENGUINS = ft.datasets.penguins()[::2]


@pytest.mark.filterwarnings("ignore:The column", "ignore:In column")
@estimator_checks.parametrize_with_checks(
    [Classifier(**QUICK), Regressor(**QUICK), Imputer(**QUICK)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:The column", "ignore:X (has|does not have valid) feature")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_scikit_learns_checks_of_names(check):
    check("Imputer", Imputer(**QUICK))


def test_thinned_draws_are_made_once_and_go_with_their_knowledge():
    X, y = PENGUINS[["bill_len"]], PENGUINS["year"]
    regressor = Regressor(**TINY, n_draws=4).fit(X, y)
    regressor.predict(X[:1])
    few = weakref.ref(with_fewer_draws(regressor.knowledge_, 4))
    assert few() is with_fewer_draws(regressor.knowledge_, 4)
    assert with_fewer_draws(regressor.knowledge_, 8).posterior.n_draws == 8
    del regressor.knowledge_
    assert few() is None


def test_cross_validation_survives_a_new_level_and_a_number_beyond_a_guessed_bound():
    X, y = PENGUINS.drop(columns="species"), PENGUINS["species"]
    X.loc[0, ["island", "body_mass"]] = "Anvers", -25
    folds = KFold(3, shuffle=True, random_state=0)
    with pytest.warns(UserWarning, match="count as gaps") as caught:
        scores = cross_val_score(Classifier(**TINY), X, y, cv=folds, error_score="raise")
    said = " ".join(str(warning.message) for warning in caught)
    assert "gaps: 'Anvers'" in said
    assert "gaps: -25" in said
    assert scores.mean() > 0.9


def test_probabilities_are_those_of_the_knowledge_whatever_holds_the_table():
    X, y = PENGUINS[["island", "bill_len", "sex"]], PENGUINS["species"]
    classifier = Classifier(n_draws=40, **TINY).fit(X, y)
    expected = classifier.knowledge_.pr({"species": classifier.classes_}, X).values.T
    np.testing.assert_allclose(classifier.predict_proba(X), expected, rtol=1e-5)
    np.testing.assert_allclose(classifier.predict_proba(pl.from_pandas(X)), expected, rtol=1e-5)
    for rows in (X.to_numpy(), X.to_numpy().tolist()):
        unnamed = Classifier(**TINY).fit(rows, y.tolist())
        assert list(unnamed.knowledge_.metadata) == ["x0", "x1", "x2", "y"]
        assert unnamed.score(rows, y) > 0.9


def test_declared_levels_may_be_more_than_the_classes_and_in_another_order():
    X, y = PENGUINS[["bill_len", "bill_dep"]], PENGUINS["species"]
    levels = ft.Nominal(["Gentoo", "Emperor", "Chinstrap", "Adelie"])
    classifier = Classifier(metadata={"species": levels}, **TINY).fit(X, y)
    assert classifier.knowledge_.metadata["species"] == levels
    np.testing.assert_allclose(classifier.predict_proba(X).sum(axis=1), 1)
    assert classifier.score(X, y) > 0.9
    assert list(X) == ["bill_len", "bill_dep"]


def test_the_mean_of_a_bivariate_normal():
    numbers = {"x": ft.Continuous(), "y": ft.Continuous()}
    K = gaussian_knowledge(numbers, [(1.0, [0, 3], [0.6, 0.6], [[0.8, 0], [0.8, 0]])])
    x = np.linspace(-2, 2, 9)
    # Half a bin is 0.07 standard deviations, and the errors on either side largely cancel.
    np.testing.assert_allclose(means(K, "y", pd.DataFrame({"x": x}), 1), 3 + 0.64 * x, atol=0.02)


def test_the_mean_is_not_the_median():
    metadata = {"x": ft.Nominal([0, 1]), "y": ft.Continuous(step=1)}
    parts = [
        (0.7, {"x": [0.5, 0.5], "y": (0.0, 0.01)}),
        (0.3, {"x": [0.9, 0.1], "y": (10.0, 0.01)}),
    ]
    found = means(product_knowledge(metadata, [parts]), "y", pd.DataFrame({"x": [0, 1]}), 1)
    np.testing.assert_allclose(found, [10 * 0.27 / 0.62, 10 * 0.03 / 0.38])


def test_the_regressor_learns_a_known_line():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 1))
    regressor = Regressor(**TINY).fit(x, 1 + 2 * x[:, 0] + random.normal(size=300))
    at = np.array([-1.0, 0.0, 1.0])
    # Four standard errors of a straight line's fit.
    tolerance = 4 * np.sqrt((1 + at**2) / 300)
    assert (np.abs(regressor.predict(at[:, None]) - (1 + 2 * at)) < tolerance).all()


@pytest.mark.filterwarnings("ignore:The column", "ignore:In column")
def test_the_imputer_fills_gaps_and_changes_nothing_else():
    train = PENGUINS.astype({"sex": "category"}).assign(site="Palmer")
    imputer = Imputer(**TINY).fit(train)
    rows = train.head(3).set_axis([7, 7, 5])
    rows["island"], rows["site"] = ["Anvers", None, "Dream"], [None, "Palmer", "Palmer"]
    rows["body_mass"] = [np.nan, -25, 3450]
    before = rows.copy()
    filled = imputer.transform(rows)
    pd.testing.assert_frame_equal(rows, before)
    assert filled.notna().all(axis=None)
    assert (filled.dtypes == rows.dtypes).all()
    assert (filled.to_numpy()[rows.notna()] == rows.to_numpy()[rows.notna()]).all()


def test_the_imputer_feeds_a_pipeline_from_an_array():
    random = np.random.default_rng(0)
    y = random.normal(size=200)
    X = y[:, None] + 0.1 * random.normal(size=(200, 2))
    X[::3, 0] = np.nan
    pipeline = make_pipeline(Imputer(**TINY), LinearRegression()).fit(X, y)
    assert np.corrcoef(pipeline[0].transform(X)[::3, 0], y[::3])[0, 1] > 0.95
    assert pipeline.score(X, y) > 0.95
