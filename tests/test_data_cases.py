"""Awkward tables, all the way through `learn` and `pr`, with both models."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import finetti as ft
from finetti.learning.chains import Problem
from finetti.learning.sample import LeftOutWarning

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")

NORMAL = np.random.default_rng(0).normal(size=40)
AB = ft.Nominal(["a", "b"])


@pytest.fixture(params=["factor", "product"])
def learn(request):
    tiny = {"n_samples": 40, "n_chains": 2, "max_sweeps": 160, "threads": 1, "seed": 1}
    return lambda *given, **options: ft.learn(*given, model=request.param, **tiny | options)


def values(knowledge, y, x=None):
    p = knowledge.pr(y, x, threads=1)
    for part in (p.values, p.values_accuracy, p.quantiles):
        assert np.isfinite(part).all()
    return p.values.ravel()


def assert_sound(knowledge):
    """Each variate's answers are finite, and its levels or its two tails sum to 1."""
    for name in list(knowledge.metadata)[:5]:
        variate, grid = knowledge.metadata[name], knowledge.grid(name)
        found = values(knowledge, grid)
        if isinstance(variate, ft.Continuous):
            middle = grid[name][len(grid) // 2]
            halves = [ft.at_most(middle), pd.Interval(middle, np.inf, closed="neither")]
            found = values(knowledge, {name: halves})
        assert found.sum() == pytest.approx(1, abs=1e-3)


def same_draws(one, other):
    return np.array_equal(one.posterior.components, other.posterior.components)


def test_columns_that_say_next_to_nothing(learn):
    data = {"constant": [5.0] * 20, "once": [5.0] + [None] * 19, "empty": [None] * 20}
    for variate in (ft.Continuous(), ft.Continuous(min=0, step=1), ft.Ordinal([4, 5, 6])):
        assert_sound(learn(data, dict.fromkeys(data, variate)))
    with pytest.warns(LeftOutWarning, match="(?s)'constant': only one.*'once'.*'empty': empty"):
        assert list(learn(data | {"x": NORMAL[:20]}).metadata) == ["x"]
    with pytest.raises(ft.InputError, match="no variate"):
        learn(data)


def test_tables_of_extreme_shapes(learn):
    assert values(learn({"k": ["a"] * 15 + ["b"] * 5}), {"k": "a"}) > 0.55
    assert_sound(learn({"k": ["a"], "x": [1.5]}, {"k": AB, "x": ft.Continuous()}))
    assert_sound(learn({"k": ["a", None, "b"], "x": [1.5, None, 2.7]}))
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 40)))
    assert_sound(learn(wide, n_samples=8, max_sweeps=40))


@pytest.mark.parametrize(("factor", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
@pytest.mark.parametrize("step", [0, 0.25])
def test_units_change_nothing(learn, factor, shift, step):
    def answer(factor, shift):
        x = np.round(NORMAL * 4) / 4 if step else NORMAL
        variate = ft.Continuous(min=-8 * factor + shift, step=step * factor)
        knowledge = learn({"x": x * factor + shift}, {"x": variate})
        return knowledge.pr({"x": np.array([-1, 0, 1]) * factor + shift}, tails={"x": "<="})

    plain, moved = answer(1, 0), answer(factor, shift)
    allowed = 4 * np.hypot(plain.values_accuracy, moved.values_accuracy)
    assert (abs(plain.values - moved.values) <= allowed).all()


def test_spikes_at_zero(learn):
    random = np.random.default_rng(0)
    for zeros, others in [(90, random.lognormal(size=10)), (500, random.integers(1, 300, 500))]:
        knowledge = learn({"x": np.append(np.zeros(zeros), others)})
        assert isinstance(knowledge.metadata["x"], ft.Continuous)
        rows = zeros + len(others)
        share = zeros / rows
        sampling_error = np.sqrt(share * (1 - share) / rows)
        assert values(knowledge, {"x": 0}) == pytest.approx(share, abs=2 * sampling_error)


def test_an_unrounded_value_repeated_100_times(learn):
    knowledge = learn({"x": np.append(NORMAL, [0.3] * 100)}, {"x": ft.Continuous()})
    assert np.isfinite(knowledge.posterior.components).all()
    assert (values(knowledge, {"x": [0.3, 0.3 + 1e-12, 2]}) > 0).all()
    assert values(knowledge, {"x": ft.between(0.25, 0.35)}) == pytest.approx(0.72, abs=0.08)


def test_a_value_near_an_open_bound(learn):
    knowledge = learn({"x": [0.0001, 0.2, 0.5, 0.7]}, {"x": ft.Continuous(min=0, max=1)})
    assert (values(knowledge, {"x": [0.0001, 1e-300, 1 - 1e-16]}) >= 0).all()
    assert values(knowledge, {"x": 0.0001}) > 0


def test_gaps_of_every_kind_and_the_level_na(learn, tmp_path):
    metadata = {"k": ft.Nominal(["NA", "EU"]), "x": ft.Continuous()}
    marked, plain = (
        learn({"k": ["NA"] * 9 + ["EU", *gaps], "x": [*gaps, *NORMAL[:10]]}, metadata)
        for gaps in ([pd.NA, None, np.nan, pd.NaT], [None] * 4)
    )
    assert same_draws(marked, plain)
    marked.save(tmp_path / "k")
    assert values(ft.load(tmp_path / "k"), {"k": "NA"}) > 0.6


def test_dtypes(learn):
    rows = np.arange(30)
    data = pd.DataFrame(
        {
            "ordered": pd.Categorical.from_codes(rows % 3, ["z", "m", "a"], ordered=True),
            "unordered": pd.Categorical.from_codes(rows % 2, ["u", "v"]),
            "flag": pd.array([True, False, None] * 10, "boolean"),
            "whole": pd.array([*(rows[1:] ** 2 % 23), None], "Int64"),
            "arrow": pd.array(NORMAL[:30], "float64[pyarrow]"),
            "single": NORMAL[:30].round(1).astype(np.float32),
        }
    )
    knowledge = learn(data)
    kinds = [variate.kind for variate in knowledge.metadata.values()]
    assert kinds == ["ordinal", "nominal", "nominal", "continuous", "continuous", "continuous"]
    assert knowledge.metadata["single"].step == 0.1
    assert values(knowledge, {"single": np.float32(0.1)}) == values(knowledge, {"single": 0.1})
    assert (values(knowledge, data) > 0).all()


@pytest.mark.parametrize("kind", [ft.Nominal, ft.Ordinal])
@pytest.mark.parametrize("levels", ["abc", "acb"])
def test_a_level_that_never_occurs(learn, kind, levels):
    knowledge = learn({"k": ["a", "b"] * 10}, {"k": kind(list(levels))})
    assert 0.001 < values(knowledge, {"k": "c"}) < 0.2
    assert "c" in set(knowledge.sample(5000, seed=1)["k"])


@pytest.mark.parametrize(
    ("data", "variate", "message"),
    [
        ([1, np.inf], ft.Continuous(), "'x', row 1: inf"),
        ([1, -1e308, 1e308], ft.Continuous(), "'x' has the value -1e.308"),
        ([1, -2], ft.Continuous(min=0), "'x', row 1: -2 is outside"),
        (["a", "c"], AB, "'x', row 1: 'c' is not a declared level"),
        ([12, 47, 80], ft.Continuous(step=236), "'x', row .*not on the declared grid"),
    ],
)
def test_bad_values_are_named(learn, data, variate, message):
    with pytest.raises(ft.InputError, match=message):
        learn({"x": data}, {"x": variate})


def test_a_whole_number_beyond_any_float(learn):
    column = [10**400, 1, 2]
    for data in ({"x": column}, pd.DataFrame({"x": pd.Series(column, dtype=object)})):
        with pytest.raises(ft.InputError, match="too large for a float"):
            learn(data)


def test_a_table_with_stray_spaces_can_be_scored_as_it_was_learnt(learn):
    knowledge = learn(data := {"k": ["a ", "a", " b"] * 5})
    np.testing.assert_array_equal(values(knowledge, data)[:3], values(knowledge, {"k": [*"aab"]}))


def test_two_columns_of_one_name(learn):
    with pytest.raises(ft.InputError, match="'x'"):
        learn(pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]))


def test_a_guess_leaves_the_future_possible(learn):
    heights = [151, 151, *(160 + 7 * np.arange(28) % 31)]
    data = {"year": [2007, 2008, 2009] * 10, "hue": ["red", "yellow", "blue"] * 10, "cm": heights}
    knowledge = learn(data)
    assert knowledge.metadata["year"].step == 1
    assert knowledge.metadata["hue"].kind == "nominal"
    assert values(knowledge, {"year": 2010}) > 1e-4
    assert values(knowledge, {"cm": ft.at_most(150)}) > 1e-4


def test_columns_left_out_are_named_unless_the_user_chose(learn, recwarn):
    data = {
        "id": range(40),
        "note": [f"seen at the clinic, visit {i}" for i in range(40)],
        "day": pd.date_range("2020-01-01", periods=40),
        "x": NORMAL,
    }
    with pytest.warns(LeftOutWarning, match="(?s)'id'.*'note'.*'day'") as caught:
        knowledge = learn(data)
    assert list(knowledge.metadata) == ["x"]
    assert all(name in repr(knowledge).partition("Left out")[2] for name in ("id", "note", "day"))
    assert caught.pop(LeftOutWarning).filename == __file__
    learn(data, ft.guess_metadata(data))
    assert not any(each.category is LeftOutWarning for each in recwarn)


def test_names_change_nothing(learn, tmp_path):
    data = pd.DataFrame(NORMAL.reshape(8, 5), columns=list("abcde"))
    odd = data.set_axis(["y", "index", "a b", "größe", 0], axis=1)
    learn(odd).save(tmp_path / "k")
    np.testing.assert_array_equal(
        values(ft.load(tmp_path / "k"), odd.iloc[:, 3:], odd.iloc[:, :3]),
        values(learn(data), data.iloc[:, 3:], data.iloc[:, :3]),
    )


def test_levels_stay_text(learn, tmp_path):
    from matplotlib.figure import Figure

    levels = ["<script>", "$x$", "_a", "=1+1"]
    knowledge = learn({"k": levels * 5})
    p = knowledge.pr("k")
    assert "<script>" not in p._repr_html_()
    assert "&lt;script&gt;" in p._repr_html_()
    ax = p.plot(ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    labels = [*ax.get_xticklabels(), *ax.get_yticklabels()]
    (dollars,) = [label for label in labels if "x" in label.get_text()]
    assert not dollars.get_parse_math() or dollars.get_text() == r"\$x\$"
    knowledge.metadata.to_csv(path := tmp_path / "metadata.csv")
    assert "'=1+1" in path.read_text(encoding="utf-8")
    assert same_draws(learn({"k": levels * 5}, path), knowledge)


def test_files_from_r_and_from_spreadsheets(learn, tmp_path):
    metadata = {"k": AB, "x": ft.Continuous(step=0.1)}
    clean = learn({"k": ["a", "b", None, "a"], "x": [1.5, None, 2.5, 0.7]}, metadata)
    for text in [
        '"","k","x"\n"1","a",1.5\n"2","b",NA\n"3",NA,2.5\n"4","a",0.7\n',
        "\ufeffOur study;\nk;x\n a;1,5\nB ;\n;\n;2,5\nA;0,7\n",
    ]:
        (path := tmp_path / "data.csv").write_text(text, encoding="utf-8")
        assert same_draws(learn(path, metadata), clean)


def test_censored_rows_give_the_survival_of_the_whole_population(learn):
    random = np.random.default_rng(0)
    times, ends = random.exponential(1, 300), random.uniform(0.1, 2.5, 300)
    cells = [t if t < end else ft.at_least(end) for t, end in zip(times, ends, strict=True)]
    knowledge = learn({"t": cells}, {"t": ft.Continuous(min=0)}, max_sweeps=400)
    # Three standard errors of the Kaplan-Meier estimate. The uncensored rows alone give 0.2.
    assert values(knowledge, {"t": ft.at_least(1)}) == pytest.approx(np.exp(-1), abs=0.095)


@pytest.mark.parametrize("kind", [ft.Nominal, ft.Ordinal])
def test_a_set_counts_for_its_members_together(learn, kind):
    cells = ["a"] * 5 + ["b"] * 30 + ["c"] * 5 + [{"a", "c"}] * 60
    knowledge = learn({"k": cells}, {"k": kind(list("abc"))})
    assert values(knowledge, {"k": "b"}) == pytest.approx(0.3, abs=2 * np.sqrt(0.21 / 100))


def test_the_prior(learn):
    metadata = {
        "k": AB,
        "rank": ft.Ordinal([1, 2, 3]),
        "x": ft.Continuous(),
        "share": ft.Continuous(min=0, max=1),
        "count": ft.Continuous(min=0, step=1),
    }
    prior = learn(None, metadata, n_samples=160)
    assert prior.n_rows == 0
    assert_sound(prior)
    for symmetric in ({"k": "a"}, {"x": ft.at_most(0)}, {"share": ft.at_most(0.5)}):
        p = prior.pr(symmetric)
        assert abs(p.values - 0.5) < 4 * p.values_accuracy


def test_aux_data_set_the_scale_and_nothing_else(learn):
    metadata = {"x": ft.Continuous(), "k": AB}
    prior = learn(None, metadata, aux_data={"x": 1000 + 50 * NORMAL})
    assert prior.n_rows == 0
    assert values(prior, {"x": ft.between(700, 1300)}) > 0.7
    knowledge = learn({"k": ["a"] * 20}, {"k": AB}, aux_data={"k": ["b"] * 500})
    assert values(knowledge, {"k": "a"}) > 0.7
    with pytest.raises(ft.InputError, match="aux_data has no column"):
        learn(None, metadata, aux_data={"other": [1, 2]})


def test_one_seed_gives_eight_different_chains_and_repeats(learn):
    one, again = (learn({"x": NORMAL}, n_chains=8, threads=threads) for threads in (1, 2))
    assert same_draws(one, again)
    assert len(np.unique(one.pr({"x": ft.at_most(0)}).samples)) == 40


def test_chains_stuck_apart_warn_and_state_the_gap(learn, monkeypatch):
    """Each chain sees only its own half of the population, so the two can never agree."""

    def start(problem, chains):
        halves = (problem.data.take(np.arange(100) + 100 * chain) for chain in chains)
        return [original(replace(problem, data=half), [0])[0] for half in halves]

    original = Problem.start
    monkeypatch.setattr(Problem, "start", start)
    with pytest.warns(ft.ConvergenceWarning, match="R-hat"):
        knowledge = learn({"k": ["a"] * 90 + ["b"] * 100 + ["a"] * 10})
    p = knowledge.pr({"k": "a"})
    one, other = p.samples.reshape(2, -1).mean(axis=1)
    assert one - other > 0.7
    assert p.values_accuracy > (one - other) / 4
