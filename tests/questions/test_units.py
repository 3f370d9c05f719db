from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finetti as ft
from finetti.models.coordinates import Line
from handmade import gaussian_knowledge, one_component, product_knowledge

METADATA = {
    "kind": ft.Nominal(["a", "b", "c"]),
    "size": ft.Continuous(min=0, max=3, step=0.1),
    "score": ft.Continuous(),
}
N = 20_000


def mixture():
    draws = [
        [
            (weight, {"kind": [0.7, 0.2, 0.1], "size": (0.5, 1), "score": (0, 1)}),
            (1 - weight, {"kind": [0.1, 0.3, 0.6], "size": (2.5, 0.5), "score": (2, 1)}),
        ]
        for weight in (0.1, 0.5, 0.8)
    ]
    return product_knowledge(METADATA, draws)


def correlated():
    metadata = METADATA | {"kind": ft.Ordinal(["a", "b", "c"])}
    return gaussian_knowledge(metadata, [(1.0, [1, 1.5, 1], [0.5] * 3, [[0.8, 0]] * 3)])


@pytest.mark.parametrize("knowledge", [mixture(), correlated()], ids=["product", "factor"])
@pytest.mark.parametrize(
    "x", [None, {"score": 1.5}, {"size": ft.between(1, 2)}, {"kind": {"a", "c"}}]
)
def test_frequencies_of_units_follow_pr(knowledge, x):
    units = knowledge.sample(N, x=x, seed=0)
    y = {"kind": ["a", "b", "c"], "size": ft.at_most(1.5)}
    expected = knowledge.pr(y, x).values[:, 0]
    found = [((units["kind"] == kind) & (units["size"] <= 1.5)).mean() for kind in "abc"]
    assert (np.abs(found - expected) <= 4 * np.sqrt(expected * (1 - expected) / N)).all()


def test_units_keep_to_steps_bounds_and_their_own_condition():
    x = {"size": [ft.between(1, 2), 2.27, None], "score": [None, 0.1, ft.at_least(4)]}
    units = mixture().sample(500, x=x, seed=0)
    assert units.index.equals(pd.RangeIndex(1500))
    assert set(units["size"][:500]) == set(np.arange(10, 21) / 10)
    assert set(units["size"][500:1000]) == {2.3}
    assert set(units["size"]) <= set(np.arange(31) / 10)
    assert units["score"][1000:].min() >= 4


def test_exact_values_come_back_exactly():
    variate = ft.Continuous(min=0, max=700, max_included=True)
    lines = {"t": Line(floor=0.0, centre=0.3, spread=0.7)}
    given = [*np.random.default_rng(0).exponential(size=200), 700]
    units = one_component({"t": variate}, {"t": (0, 1)}, lines=lines).sample(1, x={"t": given})
    assert units["t"].tolist() == given


def test_units_come_evenly_from_all_draws_and_in_no_order():
    draws = [[(1.0, {"t": (draw, 0.01)})] for draw in range(10)]
    knowledge = product_knowledge({"t": ft.Continuous(step=1)}, draws)
    owners = knowledge.sample(1000, seed=0)["t"]
    assert owners.value_counts().tolist() == [100] * 10
    assert abs(owners.corr(owners.index.to_series())) < 4 / np.sqrt(1000)
    singles = knowledge.sample(1, x={"t": [None] * 1000}, seed=0)["t"]
    assert stats.chisquare(np.bincount(singles.astype(int), minlength=10)).pvalue > 1e-4


def test_a_seed_repeats_whatever_the_threads():
    knowledge = mixture()
    units = knowledge.sample(2000, seed=1, threads=1)
    assert units.equals(knowledge.sample(2000, seed=1, threads=2))
    assert not units.equals(knowledge.sample(2000, seed=2))


def test_names_choose_the_columns():
    assert list(mixture().sample(3, ["score", "kind"])) == ["score", "kind"]
    assert mixture().sample(3, "size").shape == (3, 1)
    assert mixture().sample(0).shape == mixture().sample(5, x={"kind": []}).shape == (0, 3)


def test_units_have_the_datas_dtypes():
    words, truths, counts = ["x", "y"] * 3, [True, False] * 3, [1, 2, 3, 4, 5, 6]
    columns = {
        **{dtype: pd.Series(words, dtype=dtype) for dtype in ("object", "string", "category")},
        "ordered": pd.Categorical(words, ["y", "x", "unseen"], ordered=True),
        **{dtype: pd.Series(truths, dtype=dtype) for dtype in ("bool", "boolean", "bool[pyarrow]")},
        **{
            dtype: pd.Series(counts, dtype=dtype)
            for dtype in ("uint8", "int32", "Int64", "float32", "Float64", "int16[pyarrow]")
        },
    }
    data = pd.DataFrame(columns)
    numbers = dict.fromkeys(list(data)[-6:], ft.Continuous(min=0, max=9, step=1))
    options = {"model": "product", "n_samples": 16, "max_sweeps": 16, "seed": 0}
    with pytest.warns(ft.ConvergenceWarning):
        knowledge = ft.learn(data, ft.guess_metadata(data) | numbers, **options)
    assert knowledge.sample(50, seed=0).dtypes.to_dict() == data.dtypes.to_dict()


@pytest.mark.parametrize(
    ("dtype", "step", "wider"),
    [("uint8", 1, "int64"), ("UInt8", 1, "Int64"), ("int64", 0.5, "float64"), ("object", 1, "f8")],
)
def test_a_dtype_widens_rather_than_change_a_value(dtype, step, wider):
    knowledge = one_component({"t": ft.Continuous(step=step)}, {"t": (0, 200)})
    units = replace(knowledge, dtypes={"t": dtype}).sample(100, seed=0)["t"]
    assert units.dtype == wider
    assert units.tolist() == knowledge.sample(100, seed=0)["t"].tolist()


def test_single_precision_keeps_inside_excluded_bounds():
    lines = {"t": Line(floor=0.0, ceiling=1.0)}
    knowledge = one_component({"t": ft.Continuous(min=0, max=1)}, {"t": (0, 100)}, lines=lines)
    units = replace(knowledge, dtypes={"t": "float32"}).sample(1000, seed=0)["t"]
    assert units.dtype == "float32"
    assert units.between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"n": -1}, "n must be a whole number"),
        ({"n": 10**10}, "Ask in parts"),
        ({"n": 1, "seed": "one"}, "seed must be"),
        ({"n": 1, "names": ["kind", "kind"]}, "different variates"),
        ({"n": 1, "names": {"kind": "a"}}, "Give conditions as x="),
        ({"n": 1, "x": {"size": 4}}, "outside the domain"),
        ({"n": 1, "tails": {"size": "<="}}, "gives it no value"),
    ],
)
def test_bad_arguments_are_refused(options, why):
    with pytest.raises(ft.InputError, match=why):
        mixture().sample(**options)
