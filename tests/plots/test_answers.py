import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection

from finetti.errors import InputError
from finetti.plots import plot_traces
from made_results import associations, information, ordinal_quantile, probability

# A collapsed layout is only a warning in matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LEVELS = {"species": ["a", "b", "c"]}
NUMBERS = {"length": np.arange(30.0, 40)}
AWKWARD = ["$x$", "_a", r"$\nosuch$", "<script>"]


def marked(ax):
    return [line for line in ax.lines if line.get_linestyle() == "None"]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_levels_are_points_with_nested_intervals():
    p = probability(LEVELS, {"island": ["north"]})
    ax = p.plot()
    assert ax.get_title() == "Pr(species | island = north)"
    assert [label.get_text() for label in ax.get_yticklabels()] == LEVELS["species"]
    assert np.array_equal(marked(ax)[0].get_xdata(), p.values[:, 0])
    wide, narrow = (np.array(bars.get_segments())[..., 0] for bars in ax.collections)
    assert np.array_equal(wide, p.quantiles[:, 0, [0, 3]])
    assert np.array_equal(narrow, p.quantiles[:, 0, [1, 2]])
    assert "50% and 89%" in ax.get_xlabel()


def test_several_conditions_get_a_legend():
    p = probability(LEVELS, {"island": ["north", "south"]})
    ax = p.plot()
    assert legend_of(ax) == ["north", "south"]
    assert np.array_equal([line.get_xdata() for line in marked(ax)], p.values.T)


def test_a_numeric_condition_gives_a_sorted_curve_for_each_outcome():
    p = probability(LEVELS, {"length": NUMBERS["length"][::-1]})
    ax = p.plot()
    assert legend_of(ax) == LEVELS["species"]
    assert np.array_equal(ax.lines[0].get_xdata(), NUMBERS["length"])
    assert np.array_equal([line.get_ydata() for line in ax.lines], p.values[:, ::-1])
    assert len(ax.collections) == 6


def test_sampled_curves_are_whole_draws():
    p = probability(NUMBERS)
    (curves,) = p.plot(curves=4).collections
    assert isinstance(curves, LineCollection)
    assert np.array_equal(np.array(curves.get_segments())[..., 1], p.samples[:, 0, ::100].T)


def test_masses_at_bounds_are_kept_apart_from_the_density():
    p = probability(NUMBERS, densities=[0, *[1] * 8, 0])
    ax, masses = p.plot().figure.axes
    assert np.array_equal(ax.lines[0].get_ydata(), p.values[1:-1, 0])
    assert np.array_equal(marked(masses)[0].get_ydata(), p.values[[0, -1], 0])
    assert ax.get_ylabel().startswith("probability density")


def test_against_chooses_the_curves_variate():
    p = probability(NUMBERS, {"dose": [1, 2, 3]})
    assert p.plot().get_xlabel() == "length"
    assert p.plot(against="dose").get_xlabel() == "dose"


def test_a_histogram_spans_its_samples():
    p = probability(LEVELS)
    for patch, samples in zip(p.hist().patches, p.samples[:, 0], strict=True):
        assert patch.get_data().edges[[0, -1]].tolist() == [samples.min(), samples.max()]


def test_a_widely_spread_ratio_gets_a_logarithmic_axis_and_bins():
    spread = np.exp(np.random.default_rng(0).normal(-4, 1, 400))
    ratio = probability({"a": ["u"]}, answers=0.5) / probability({"a": ["v"]}, answers=spread)
    assert ratio.plot().get_xscale() == "log"
    widths = np.diff(np.log(ratio.hist().patches[0].get_data().edges))
    assert widths == pytest.approx(widths[0])


def test_the_heat_map_shows_each_pair_once():
    shown = associations(["a", "b", "c"]).plot().images[0].get_array()
    assert shown.filled(0) == pytest.approx(np.array([[0.1, 0], [0.2, 0.3]]))


def test_every_plot_draws_on_the_axes_given():
    p = probability(LEVELS, NUMBERS)
    decision = p.expected_utility(np.eye(3))
    results = [p, p - p, decision.sel(length=30), ordinal_quantile(), information(1, "Sh")]
    plots = [plot for result in results for plot in (result.plot, result.hist)]
    plots += [associations("abc").plot, lambda ax: plot_traces(np.ones((1, 2, 3)), ["a"], ax)]
    figure, axes = plt.subplots(len(plots))
    assert [plot(ax=ax) for plot, ax in zip(plots, axes, strict=True)] == list(axes)
    assert all(ax.has_data() for ax in axes)
    assert plt.get_fignums() == [figure.number]


@pytest.mark.parametrize(
    "plot",
    [
        lambda: probability({"$y$": AWKWARD}).plot(),
        lambda: probability({"$y$": AWKWARD}).hist(),
        lambda: probability({"$y$": AWKWARD}, NUMBERS).plot(),
        lambda: associations(AWKWARD).plot(),
        lambda: plot_traces(np.arange(24).reshape(4, 2, 3), AWKWARD),
    ],
)
def test_users_text_stays_text(plot):
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot().figure.savefig(picture, format="svg")
    for text in ("$x$", "_a", r"$\nosuch$", "&lt;script&gt;"):
        assert f">{text}</text>" in picture.getvalue()


@pytest.mark.parametrize("x", [None, NUMBERS])
def test_thirty_long_labels_fit_in_the_figure(x):
    names = [
        f"A long description of an occupation, and then some more, number {n}" for n in range(30)
    ]
    figure = probability({"job": names}, x).plot().figure
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert (drawn.p0 >= 0).all()
    assert (drawn.p1 <= figure.get_size_inches()).all()


@pytest.mark.parametrize(
    ("plot", "why"),
    [
        (lambda: probability(LEVELS).plot(against="species"), "numeric"),
        (lambda: probability(LEVELS).plot(curves=5), "numeric"),
        (lambda: probability(NUMBERS).plot(curves=-1), "whole number"),
        (lambda: probability(NUMBERS, n_samples=0).plot(curves=5), "n_samples"),
        (lambda: probability(LEVELS, n_samples=0).hist(), "n_samples"),
        (lambda: probability(LEVELS).sel(species=[]).plot(), "has 0"),
        (lambda: probability({"a": list(map(str, range(200)))}).plot(), "sel"),
        (lambda: plot_traces(np.ones((2, 2, 2)), ["a"]), "label"),
    ],
)
def test_a_plot_that_cannot_be_made_says_why_and_leaves_no_figure(plot, why):
    with pytest.raises(InputError, match=why):
        plot()
    assert not plt.get_fignums()


def test_a_second_plot_on_a_shared_axis_is_not_cut_off():
    _, axes = plt.subplots(1, 2, sharey=True)
    for ax, height in zip(axes, [0.2, 0.9], strict=True):
        probability(NUMBERS, answers=height).plot(ax)
    low, high = axes[1].get_ylim()
    assert low == 0
    assert high >= 0.9
