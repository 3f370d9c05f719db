import math
import sys

import numpy as np
import pytest

from finetti.errors import InputError
from finetti.results.information import nats_per_unit
from finetti.results.tables import rounded
from made_results import associations, information, ordinal_quantile, probability

Y = {"species": ["a", "b"], "sex": ["f", "m"]}
X = {"length": [43.0, 43.5, np.nan]}


@pytest.mark.parametrize(
    ("value", "accuracy", "text"),
    [
        (0.463530, 0.0034, "0.464"),
        (0.463530, 0.0011, "0.4635"),
        (0.99999991, 3e-8, "0.99999991"),
        (1.23456e-30, 4e-32, "1.23e-30"),
        (-0.00003, 0.004, "0.000"),
        (4025, 25, "4025"),
        (1e9 + 0.25, 0.03, "1000000000.25"),
        (0.1 + 0.2, 1e-17, "0.3"),
        (math.inf, math.inf, "inf"),
        (1.234e300, math.inf, "1e+300"),
    ],
)
def test_a_number_is_rounded_to_its_accuracy(value, accuracy, text):
    assert rounded(value, accuracy) == text


def test_a_table_groups_the_answers_by_condition():
    p = probability(Y, X)
    title, header, *rows = (line.split() for line in str(p).splitlines())
    assert " ".join(title) == "Pr(species, sex | length)"
    assert " ".join(header) == "species sex | length value +/- 5.5% 25% 75% 94.5%"
    assert [row[3] for row in rows] == ["43", "43", "43.5", "43.5", "any", "any"]
    printed = np.array([float(row[4]) for row in rows])
    assert (abs(printed - p.values.T.ravel()) < p.values_accuracy.T.ravel()).all()


def test_numbers_with_and_without_an_exponent_line_up():
    answers = np.array([2e-7, 0.25])[:, None, None]
    _, _, tiny, plain = str(probability(Y, answers=answers)).splitlines()
    assert tiny.index("2e-07") == plain.index("0.25")


def test_a_long_table_loses_its_middle_and_says_so():
    text = str(probability(Y, {"length": np.arange(500)}))
    assert len(text.splitlines()) < 40
    assert "499" in text
    assert "1,000 answers" in text


def test_users_text_stays_text_in_html():
    page = probability({"<b>": ["<script>alert(1)</script>", "$x$"]})._repr_html_()
    assert "<script>" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;" in page
    assert "mathjax_ignore" in page


def test_a_frame_has_every_digit_and_joined_labels():
    p = probability(Y, X)
    frame = p.to_frame(sep=" & ", solidus=" given ")
    assert frame.index[1] == "species=a & sex=f given length=43.5"
    assert list(frame) == ["value", "+/-", "5.5%", "25%", "75%", "94.5%"]
    assert np.array_equal(frame["value"], p.values.ravel())
    assert np.array_equal(frame["75%"], p.quantiles[..., 2].ravel())


def test_a_data_set_keeps_apart_variates_whose_names_clash():
    pytest.importorskip("xarray")
    p = probability({"t": [1, 2], "x": ["u", "v"]}, {"t": [0, 1, 2], "values": [5, 6, 7]})
    data = p.to_xarray()
    assert data["samples"].dims == ("y", "x", "sample")
    assert np.array_equal(data["quantiles"].sel(quantile=0.25), p.quantiles[..., 1])
    assert data["y_t"].values.tolist() == [1, 2]
    assert data["x_values"].values.tolist() == [5, 6, 7]
    assert data["y_x"].values.tolist() == ["u", "v"]


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[xarray\]"'):
        probability(Y).to_xarray()


def test_every_kind_of_result_has_every_table():
    pytest.importorskip("xarray")
    p = probability(Y, X)
    kinds = [p / p, p.expected_utility(np.eye(2)), ordinal_quantile(), information(1, 3.0)]
    for result in [*kinds, associations(["a", 0, "c"]), p.sel(sex=[])]:
        assert str(result).startswith(result.title)
        assert result._repr_html_().count("<tr>") == result.values.size + 1
        assert np.array_equal(result.to_frame()["value"], result.values.ravel())
        assert np.array_equal(result.to_xarray()["values"], result.values)


def test_the_quantile_of_an_ordinal_is_a_level():
    median = ordinal_quantile()
    assert median.values.tolist() == [["mid"]]
    assert median.quantiles[0, 0, [0, -1]].tolist() == ["mid", "high"]
    assert median.probability_above("mid") == 0.25
    assert str(median).splitlines()[2].split()[:2] == ["0.5", "mid"]


@pytest.mark.parametrize(("unit", "text"), [("Sh", "1"), ("nat", "0.693147"), ("Hart", "0.30103")])
def test_one_bit_prints_in_each_unit(unit, text):
    bit = information(math.log(2) / nats_per_unit(unit), unit)
    title, _, row = str(bit).splitlines()
    assert title.endswith(unit)
    assert row.split()[:2] == [text, "0"]
    assert bit.r_gauss == pytest.approx(math.sqrt(0.75))


@pytest.mark.parametrize("unit", ["bits", 1, -2, None, math.nan])
def test_an_unknown_unit_is_refused(unit):
    with pytest.raises(InputError, match="unit"):
        nats_per_unit(unit)


def test_associations_form_a_symmetric_matrix():
    matrix = associations(["a", "b", "c"]).to_matrix()
    assert matrix.loc["c", "b"] == matrix.loc["b", "c"] == pytest.approx(0.3)
    assert np.array_equal(matrix.isna(), np.eye(3))
