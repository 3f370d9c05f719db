"""Selection, comparison and averaging."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

from finetti.errors import InputError
from finetti.results.summary import summarise
from made_results import DRAWS, LEVELS, information, ordinal_quantile, probability

Y = {"species": ["a", "b", "c"]}
X = {"island": ["north", "south"]}


@pytest.fixture
def p():
    return probability(Y, X)


def test_results_cannot_be_changed(p):
    for result in (p, p.sel(species="a"), pickle.loads(pickle.dumps(p))):
        for array in (result.values, result.samples, result.quantiles, result.log_values):
            with pytest.raises(ValueError, match="read-only"):
                array[...] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        p.knowledge_id = "other"
    y = p.y
    y.iloc[0, 0] = "changed"
    assert p.y["species"].tolist() == Y["species"]


def test_sel_keeps_the_axes_and_follows_the_order_given(p):
    part = p.sel(species=["c", "a"], island="south")
    assert part.y["species"].tolist() == ["c", "a"]
    for name in ("values", "log_values", "values_accuracy", "quantiles", "samples"):
        assert np.array_equal(getattr(part, name), getattr(p, name)[[2, 0]][:, [1]])
    assert part.densities.shape == (2,)


def test_sel_finds_computed_numbers_sets_and_awkward_names():
    p = probability({0: [{"a", "b"}, "c", None]}, {"a b": np.arange(5) * 0.1})
    assert np.array_equal(p.sel({"a b": 0.3, 0: {"b", "a"}}).values, p.values[:1, 3:4])


@pytest.mark.parametrize(("cells", "named"), [({"sex": "f"}, "'sex'"), ({"species": "z"}, "'z'")])
def test_sel_names_what_it_cannot_find(p, cells, named):
    with pytest.raises(InputError, match=named):
        p.sel(**cells)


def test_a_difference_is_taken_draw_by_draw(p):
    difference = p.sel(species="c") - p.sel(species="a")
    per_draw = p.samples[2:] - p.samples[:1]
    direct = summarise(per_draw, DRAWS, LEVELS)
    for name in ("values", "values_accuracy", "quantiles", "quantiles_accuracy", "samples"):
        assert getattr(difference, name) == pytest.approx(getattr(direct, name))
    assert np.array_equal(difference.probability_above(0), (per_draw > 0).mean(axis=-1))
    assert difference.to_frame().index[0] == "species=c vs a|island=north"
    assert not (p - p).values_accuracy.any()


def test_one_minus_a_probability_is_its_complement(p):
    direct = summarise(1 - p.samples, DRAWS, LEVELS)
    for name in ("values", "values_accuracy", "quantiles", "quantiles_accuracy", "samples"):
        assert getattr(1 - p, name) == pytest.approx(getattr(direct, name))
    assert (1 - p).title == "difference of 1 vs Pr(species | island)"
    assert (p / (1 - p)).values == pytest.approx(p.values / (1 - p.values))
    with pytest.raises(InputError, match="density has no complement"):
        1 - dataclasses.replace(p, densities=np.ones(3, int))
    with pytest.raises(TypeError):
        2 - p


def test_a_ratio_divides_the_values_and_has_the_delta_methods_accuracy():
    rng = np.random.default_rng(1)
    x = {"repeat": range(400)}
    a, b = rng.normal(0.6, 0.03, (400, 400)), rng.normal(0.2, 0.02, (400, 400))
    ratio = probability({"y": [1]}, x, a) / probability({"y": [0]}, x, b)
    assert ratio.values[0] == pytest.approx(a.mean(axis=1) / b.mean(axis=1))
    assert ratio.samples[0] == pytest.approx(a / b)
    truth = 3 * np.hypot(0.03 / 0.6, 0.02 / 0.2) / np.sqrt(400)
    # The same limits as in test_summary.py, for the same reasons.
    assert 0.96 < np.sqrt(np.mean(ratio.values_accuracy**2)) / truth < 1.14


def test_one_row_is_compared_with_every_row(p):
    difference = p - p.sel(island="north")
    assert difference.values == pytest.approx(p.values - p.values[:, :1])
    assert difference.x["island"].tolist() == ["north", "south vs north"]


def test_thinned_results_meet_on_the_same_draws_and_keep_the_values_accuracy(p):
    thin = probability(Y, X, n_samples=100)
    exact = p.sel(species="c") - p.sel(species="a")
    mixed = thin.sel(species="c") - p.sel(species="a")
    assert np.array_equal(mixed.samples, exact.samples[..., ::4])
    assert np.array_equal(mixed.values, exact.values)
    assert np.array_equal(mixed.values_accuracy, exact.values_accuracy)


@pytest.mark.parametrize("n_samples", [0, 10])
@pytest.mark.parametrize(
    "use",
    [
        lambda p: p - p,
        lambda p: p / p,
        lambda p: p.average([1, 1]),
        lambda p: p.probability_above(0.5),
        lambda p: p.expected_utility(np.eye(3)),
    ],
)
def test_too_few_samples_are_refused(use, n_samples):
    with pytest.raises(InputError, match="n_samples"):
        use(probability(Y, X, n_samples=n_samples))


@pytest.mark.parametrize(
    ("compare", "why"),
    [
        (lambda p: p - probability(Y, X, knowledge_id="two"), "different knowledge"),
        (lambda p: p - p.sel(species=["a", "b"]), "shape"),
        (lambda p: p - probability(Y, X, densities=1), "units"),
        (lambda p: p / probability(Y, X, 0.0), "divisor is 0"),
        (lambda p: p - information(1, "Sh"), "different kinds"),
        (lambda p: information(1, "Sh") - information(1, "nat"), "units"),
        (lambda p: information(1, "Sh") / information(1, "nat"), "units"),
        (lambda p: ordinal_quantile() - ordinal_quantile(), "Ordinal"),
        (lambda p: p.probability_above("high"), "number"),
    ],
)
def test_comparisons_without_meaning_are_refused(p, compare, why):
    with pytest.raises(InputError, match=why):
        compare(p)


@pytest.mark.parametrize(
    "weights",
    [[0.75, 0.25], np.array([3, 1]), {"south": 1, "north": 3}, pd.Series({"south": 2, "north": 6})],
)
def test_an_average_weighs_the_conditions_draw_by_draw(p, weights):
    mean = p.average(weights)
    direct = summarise(0.75 * p.samples[:, :1] + 0.25 * p.samples[:, 1:], DRAWS, LEVELS)
    for name in ("values", "values_accuracy", "quantiles", "samples"):
        assert getattr(mean, name) == pytest.approx(getattr(direct, name))
    assert mean.log_values == pytest.approx(np.log(direct.values))


def test_weights_from_value_counts_find_their_strata():
    x = {"old": [True, True, False, False], "sex": ["f", "m", "f", "m"]}
    census = pd.DataFrame(x).iloc[[0, 1, 1, 2, 2, 2, 3, 3, 3, 3]]
    p = probability(Y, x)
    by_label = p.average(census[["sex", "old"]].value_counts())
    assert by_label.values == pytest.approx(p.average([1, 2, 3, 4]).values)


@pytest.mark.parametrize(
    "weights", [[1], [1, -1], [0, 0], [1, np.nan], ["a", "b"], {"north": 1, "west": 1}, np.eye(2)]
)
def test_bad_weights_are_refused(p, weights):
    with pytest.raises(InputError, match="weights"):
        p.average(weights)


def test_a_contrast_without_variates_has_no_empty_brackets():
    bit = information(1, "Sh")
    title = (dataclasses.replace(bit, y2=("c",)) - bit).title
    assert title.endswith("(a; c) in Sh vs mutual information(a; b) in Sh")
