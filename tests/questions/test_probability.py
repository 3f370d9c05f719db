"""`pr` on posteriors built by hand, whose answers are known exactly."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import finetti as ft
from finetti.models.coordinates import Line
from handmade import one_component, product_knowledge

STANDARD = (0.0, 1.0)
FIGURES = ("values", "log_values", "values_accuracy", "quantiles", "quantiles_accuracy", "samples")


def normal(**domain):
    return one_component({"t": ft.Continuous(**domain)}, {"t": STANDARD})


def value(knowledge, *question, **options):
    return knowledge.pr(*question, **options).values.item()


def exactly(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


@pytest.fixture(scope="module")
def nominals():
    metadata = {"A": ft.Nominal(["a1", "a2", "a3"]), "B": ft.Nominal(["b1", "b2", "b3", "b4"])}
    return one_component(metadata, {"A": [0.2, 0.3, 0.5], "B": [0.1, 0.2, 0.3, 0.4]})


def test_a_joint_probability_in_either_column_order(nominals):
    assert value(nominals, {"A": "a1", "B": "b1"}) == exactly(0.02)
    assert value(nominals, {"B": "b1", "A": "a1"}) == exactly(0.02)
    cells = nominals.pr(["A", "B"]).values
    assert cells.shape == (12, 1)
    assert cells.sum() == exactly(1)


def test_names_and_quantiles_may_come_in_other_containers(nominals):
    p = nominals.pr(pd.Index(["A", "B"]), quantiles=(level for level in (0.1, 0.9)))
    assert p.quantiles.shape == (12, 1, 2)


@pytest.mark.parametrize("cell", [1, 0.5, np.float64(2), " 1.5", " ", np.nan, np.inf, 2**70, "x"])
def test_a_record_is_read_as_its_frame_is(cell):
    def outcome(table):
        try:
            p = normal().pr(table)
        except ft.InputError as error:
            return str(error)
        return repr(p), p.values.tolist(), p.y.dtypes.tolist()

    assert outcome({"t": cell}) == outcome({"t": [cell]})


def test_a_result_keeps_the_record_as_it_was_asked(nominals):
    record = {"A": "a1"}
    p = nominals.pr(record)
    record["A"] = "a2"
    assert p.y["A"].tolist() == ["a1"]


def test_sets_and_missing_cells(nominals):
    p = nominals.pr({"A": [{"a1", "a3"}, None, None], "B": ["b4", "b4", None]})
    assert p.values[:, 0] == exactly([0.28, 0.4, 1])


def test_every_form_of_table_gives_the_same_answer(nominals):
    frame = pd.DataFrame({"A": ["a1", "a2"], "B": "b1"}, index=[7, 3])
    for table in (frame, frame.to_records(index=False), {"A": ["a1", "a2"], "B": "b1"}):
        assert nominals.pr(table).values[:, 0] == exactly([0.02, 0.03])


def test_tails_of_ordinals():
    metadata = {"four": ft.Ordinal(["a", "b", "c", "d"]), "two": ft.Ordinal(["no", "yes"])}
    knowledge = one_component(metadata, {"four": [0.1, 0.2, 0.3, 0.4], "two": [0.3, 0.7]})
    spellings = {0.3: ["<=", "lower", "left", -1], 0.9: [">=", "upper", "right", 1]}
    for expected, tails in (spellings | {0.2: ["==", 0, None]}).items():
        for tail in tails:
            assert value(knowledge, {"four": "b"}, tails={"four": tail}) == exactly(expected)
    assert value(knowledge, {"two": ft.at_most("yes")}) == exactly(1)


def test_the_cells_of_a_rounded_normal():
    assert value(normal(step=1), {"t": 0}) == pytest.approx(0.382925, abs=1e-6)
    assert value(normal(step=1), {"t": ft.at_most(0)}) == pytest.approx(0.691462, abs=1e-6)
    assert value(normal(step=1, min=0), {"t": 0}) == pytest.approx(0.691462, abs=1e-6)


def test_far_cells_keep_their_logarithm_and_print_it():
    far = normal(step=1).pr({"t": [50, -50]})
    assert far.log_values[:, 0] == exactly([special.log_ndtr(-49.5)] * 2)
    assert not far.values.any()
    assert "-1229.9" in str(far)


@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
def test_included_bounds_carry_mass_in_any_units(unit):
    variate = ft.Continuous(min=-unit, max=unit, min_included=True, max_included=True)
    knowledge = one_component({"t": variate}, {"t": STANDARD}, lines={"t": Line(spread=unit)})
    p = knowledge.pr({"t": [-unit, 0, unit]})
    tail = stats.norm.cdf(-1)
    assert p.values[:, 0] == exactly([tail, stats.norm.pdf(0) / unit, tail])
    assert p.densities.tolist() == [0, 1, 0]
    assert value(knowledge, {"t": ft.at_least(-unit)}) == exactly(1)
    assert value(knowledge, {"t": pd.Interval(-unit, unit, "right")}) == exactly(1 - tail)


def two_normals(**domain):
    metadata = {"t": ft.Continuous(**domain), "c": ft.Nominal(["u", "v"])}
    first, second = {"t": (0.0, 1.0), "c": [0.9, 0.1]}, {"t": (1.0, 1.0), "c": [0.2, 0.8]}
    return product_knowledge(metadata, [[(0.5, first), (0.5, second)]])


@pytest.mark.parametrize("step", [0, 0.1])
def test_a_far_condition_gives_the_nearer_components_answer(step):
    assert two_normals(step=step).pr({"c": "u"}, {"t": [50, -50]}).values[0] == exactly([0.2, 0.9])


def test_a_condition_between_grid_points_means_the_cell_that_holds_it():
    metadata = {"t": ft.Continuous(step=0.1), "c": ft.Nominal(["u", "v"])}
    first, second = {"t": (43.0, 1.0), "c": [0.9, 0.1]}, {"t": (44.0, 1.0), "c": [0.2, 0.8]}
    knowledge = product_knowledge(metadata, [[(0.5, first), (0.5, second)]])
    cell = np.diff(stats.norm.cdf([[43.25], [43.35]], [43, 44]), axis=0)[0]
    assert value(knowledge, {"c": "u"}, {"t": 43.27}) == exactly(cell @ [0.9, 0.2] / cell.sum())


def test_a_number_outside_the_domain_is_never_the_bounds_mass():
    knowledge = two_normals(min=0, min_included=True)
    outside = knowledge.pr({"t": -1})
    assert outside.log_values == -np.inf
    assert not any(getattr(outside, name).any() for name in FIGURES if name != "log_values")
    with pytest.raises(ft.InputError, match=r"'t'.*-1.*outside"):
        knowledge.pr({"c": "u"}, {"t": -1})


def test_an_undeclared_level_is_named_with_the_nearest():
    knowledge = one_component({"s": ft.Nominal(["Adelie", "Gentoo"])}, {"s": [0.5, 0.5]})
    with pytest.raises(ft.InputError, match=r"Gento\b.*Gentoo"):
        knowledge.pr({"s": "Gento"})


def test_rows_far_out_in_thirty_columns_have_finite_ordered_log_densities():
    names = [f"v{n}" for n in range(30)]
    knowledge = one_component(dict.fromkeys(names, ft.Continuous()), dict.fromkeys(names, STANDARD))
    p = knowledge.pr(dict.fromkeys(names, (50, 100)))
    assert p.log_values[:, 0] == exactly(30 * stats.norm.logpdf([50, 100]))
    assert p.densities.tolist() == [30, 30]


def test_a_variate_on_both_sides():
    knowledge = two_normals()
    y = {"t": [ft.at_least(2), ft.at_most(0), ft.at_least(-5), 1.5, None]}
    x = {"t": ft.at_least(1), "c": ["u", "v"]}
    weights = np.array([[0.9, 0.2], [0.1, 0.8]])
    survival, density = (f(t, [0, 1]) for f, t in [(stats.norm.sf, 2), (stats.norm.pdf, 1.5)])
    known = weights @ stats.norm.sf(1, [0, 1])
    expected = np.array([weights @ survival, [0, 0], known, weights @ density, known]) / known
    p = knowledge.pr(y, x)
    assert p.values == exactly(expected)
    assert p.densities.tolist() == [0, 0, 0, 1, 0]
    pairs = knowledge.pr({"t": [ft.at_least(2), 1.5]}, x, paired=True)
    assert pairs.values == exactly([expected[0, 0], expected[3, 1]])


def test_a_point_given_itself_is_certain():
    p = normal().pr({"t": [3.0, 2.0, ft.at_least(1)]}, {"t": 3.0})
    assert p.values[:, 0] == exactly([1, 0, 1])
    assert not p.densities.any()


@pytest.mark.parametrize("y", [{"B": "b1"}, {"A": "a1"}])
def test_a_condition_of_probability_zero_is_named(y):
    metadata = {"A": ft.Nominal(["a1", "a2", "a3"]), "B": ft.Nominal(["b1", "b2"])}
    knowledge = one_component(metadata, {"A": [0.5, 0.5, 0.0], "B": [0.5, 0.5]})
    with pytest.raises(ft.InputError, match=r"row 1 of x \(A=a3\)"):
        knowledge.pr(y, {"A": ["a1", "a3"]})


def test_pr_takes_knowledge_its_file_or_its_folder(nominals, tmp_path):
    nominals.save(tmp_path / "k.npz")
    for source in (nominals, tmp_path / "k.npz", str(tmp_path)):
        p = ft.Pr({"A": "a2"}, {"B": "b1"}, K=source, quantiles=None)
        assert p.values == exactly(0.3)
        assert p.knowledge_id == nominals.id
    with pytest.raises(ft.InputError, match="K must be"):
        ft.Pr({"A": "a2"})


def test_a_result_keeps_the_question_as_it_was_asked():
    y, tails = pd.DataFrame({"t": [1.0, 2.0]}), {"t": "lower"}
    p = two_normals().pr(y, {"c": "u"}, tails=tails)
    y.iloc[0, 0], tails["t"] = 99.0, "upper"
    assert p.y["t"].tolist() == [1, 2]
    assert p.x["c"].tolist() == ["u"]
    assert p.tails == {"t": "lower"}
    assert p.to_frame().index[0] == "t≤1|c=u"


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"y": None}, "y is None"),
        ({"y": {}}, "no variate"),
        ({"y": "nosuch"}, "nosuch"),
        ({"x": {"t": [1, 2, 3]}, "paired": True}, "y has 2 and x has 3"),
        ({"paired": True}, "needs x"),
        ({"tails": {"t": "<="}}, "gives it no value"),
        ({"prior_y": True}, "Give x"),
        ({"x": {"t": [1, 2]}, "prior_y": True, "paired": True}, "paired"),
        *(({"x": {"t": 1}, "prior_y": bad}, "prior_y") for bad in ([1], [0, 0], [-1, 2], "ab")),
        *(({"n_samples": bad}, "n_samples") for bad in (-1, 2.5, "some", np.nan, True)),
        *(({"quantiles": bad}, "quantiles") for bad in ([5, 95], "median", [np.nan], -0.1)),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_options_are_refused(options, why):
    with pytest.raises(ft.InputError, match=why):
        two_normals().pr(**({"y": "c"} | options))


def test_a_base_rate_for_a_single_outcome_is_refused():
    two = ft.Nominal([False, True])
    knowledge = one_component({"ill": two, "test": two}, {"ill": [0.5, 0.5], "test": [0.5, 0.5]})
    with pytest.raises(ft.InputError, match="List the alternatives"):
        knowledge.pr({"ill": True}, {"test": True}, prior_y=[0.1])
