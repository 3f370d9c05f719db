import math

import numpy as np
import pytest
from scipy import stats

import finetti as ft
from handmade import gaussian_knowledge, knowledge_of, one_component, product_knowledge

BIT = ft.Nominal([0, 1])


def bits(agreements, n_chains=1):
    """Two fair bits that agree with a probability for each draw, and a third that is noise."""
    draws = [
        [
            (0.5, {"a": [1, 0], "b": [p, 1 - p], "c": [0.5, 0.5]}),
            (0.5, {"a": [0, 1], "b": [1 - p, p], "c": [0.5, 0.5]}),
        ]
        for p in agreements
    ]
    return product_knowledge(dict.fromkeys("abc", BIT), draws, n_chains)


def normals(correlations, size=2, variate=None):
    """Standard normals named 0, 1, ..., with one correlation between all of them in each draw."""
    metadata = dict.fromkeys(range(size), variate or ft.Continuous())
    posteriors = [
        gaussian_knowledge(
            metadata, [(1.0, [0] * size, [(1 - r) ** 0.5] * size, [[r**0.5, 0]] * size)]
        ).posterior
        for r in correlations
    ]
    components = np.hstack([posterior.components for posterior in posteriors])
    return knowledge_of(metadata, posteriors[0].layout, np.arange(len(posteriors) + 1), components)


def normal_information(r, first=1, second=1):
    def log_determinant(size):
        return (size - 1) * np.log(1 - r) + np.log(1 + (size - 1) * r)

    return (log_determinant(first) + log_determinant(second) - log_determinant(first + second)) / 2


@pytest.mark.parametrize(
    ("unit", "value"), [("Sh", 1), ("nat", 0.693147), ("Hart", 0.30103), (4, 0.5)]
)
def test_two_copies_of_a_fair_bit(unit, value):
    information = bits([1]).mutual_information("a", "b", unit=unit)
    assert information.values == pytest.approx([value], abs=1e-6)
    assert information.r_gauss == pytest.approx([math.sqrt(0.75)])
    assert str(unit) in str(information)
    assert str(value) in str(information)


def test_the_value_is_the_predictives_and_the_samples_each_draws_own():
    agreements = np.array([0.1, 0.8, 0.95])
    information = bits(agreements).mutual_information("a", ["b", "c"], unit="nat")
    entropy = stats.bernoulli.entropy
    assert information.values[0] == pytest.approx(math.log(2) - entropy(agreements.mean()))
    assert information.samples[0] == pytest.approx(math.log(2) - entropy(agreements))


def test_the_accuracy_is_the_scatter_of_repeated_runs():
    random = np.random.default_rng(0)
    runs = [bits(random.beta(16, 4, 64), 4).mutual_information("a", "b") for _ in range(100)]
    stated = np.sqrt(np.mean([run.values_accuracy**2 for run in runs]))
    # A scatter of 100 runs is good to 7%, and accuracies lean high: they are the larger of two.
    assert 0.8 < stated / np.std([run.values for run in runs]) < 1.5


@pytest.mark.parametrize("step", [0, 0.01])
@pytest.mark.parametrize("r", [0, 0.3, 0.8, 0.95, 0.99, 0.999])
def test_a_normal_pair_has_its_correlation(r, step):
    information = normals([r], variate=ft.Continuous(step=step)).mutual_information(
        0, 1, unit="nat"
    )
    assert information.r_gauss[0] == pytest.approx(r, abs=0.003)
    error = abs(information.values[0] - normal_information(r))
    assert error <= 2 * information.values_accuracy[0] + 1e-5


def test_a_coarsely_rounded_pair_is_summed_over_its_own_cells():
    knowledge = normals([0.9], variate=ft.Continuous(min=-1, max=1, step=1))
    edges = np.array([-9, -0.5, 0.5, 9])
    corners = np.stack(np.meshgrid(edges, edges), axis=-1)
    cdf = stats.multivariate_normal(cov=[[1, 0.9], [0.9, 1]], seed=0).cdf(corners)
    joint = np.diff(np.diff(cdf), axis=0)
    exact = 2 * stats.entropy(joint.sum(axis=0)) - stats.entropy(joint.ravel())
    assert knowledge.mutual_information(0, 1, unit="nat").values == pytest.approx([exact], abs=1e-3)


def test_the_mass_of_a_bound_is_told_from_the_values_beside_it():
    variate = ft.Continuous(min=0, max=1, min_included=True, max_included=True)
    parts = [([1, 0], (-9, 1)), ([0, 1], (0.5, 0.05)), ([1, 0], (9, 1))]
    draw = [(w, {"a": a, "t": t}) for w, (a, t) in zip([0.25, 0.5, 0.25], parts, strict=True)]
    knowledge = product_knowledge({"a": BIT, "t": variate}, [draw])
    assert knowledge.mutual_information("a", "t").values == pytest.approx([1], abs=1e-6)


def test_the_band_is_that_of_the_draws_and_not_of_the_bins():
    correlations = np.random.default_rng(1).uniform(0.9, 0.97, 48)
    information = normals(correlations).mutual_information(0, 1, unit="nat")
    exact = normal_information(correlations)
    assert np.abs(information.samples[0] - exact).max() < 0.1 * exact.std()


@pytest.mark.parametrize(("size", "width"), [(2, 1e-9), (4, 0.02)])
def test_draws_that_are_all_the_same_give_a_band_of_almost_no_width(size, width):
    information = normals([0.7] * 64, size).mutual_information(0, range(1, size), unit="nat")
    assert np.ptp(information.quantiles) < width


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 3), (1, 20)])
def test_groups_of_normals(first, second):
    size = first + second
    knowledge = normals([0.6] * 32, size)
    information = knowledge.mutual_information(range(first), range(first, size), unit="nat")
    error = abs(information.values[0] - normal_information(0.6, first, second))
    assert error < 4 * information.values_accuracy[0] < 0.02


def test_simulation_agrees_with_sums_where_extra_variates_say_nothing():
    metadata = {"a": BIT, "b": BIT} | dict.fromkeys("stu", ft.Continuous())
    agreements = np.random.default_rng(2).beta(4, 2, 400)
    noise = dict.fromkeys("stu", (0, 1))
    draws = [
        [
            (0.5, {"a": [1, 0], "b": [p, 1 - p]} | noise),
            (0.5, {"a": [0, 1], "b": [1 - p, p]} | noise),
        ]
        for p in agreements
    ]
    knowledge = product_knowledge(metadata, draws, 4)
    summed, simulated = (knowledge.mutual_information("a", list(y2)) for y2 in ("b", "bstu"))
    assert abs(simulated.values - summed.values) < 3 * simulated.values_accuracy
    assert simulated.samples.shape == (1, 256)
    assert (simulated - summed).samples.std() < 0.15 * summed.samples.std()


@pytest.mark.parametrize("y2", ["t", ["t", "u", "v"]])
def test_the_quirks_of_draws_are_not_taken_for_a_pattern(y2):
    """Each draw has narrow clusters of its own, but they lie anywhere, so nothing is predictive."""
    random, names = np.random.default_rng(3), "stuv"
    draws = [
        [(1 / 3, {name: (random.normal(), 0.02) for name in names}) for _ in range(3)]
        for _ in range(256)
    ]
    knowledge = product_knowledge(dict.fromkeys(names, ft.Continuous()), draws, 4)
    information = knowledge.mutual_information("s", y2)
    assert information.quantiles[0, 1] > 1
    assert information.values < 2 * information.values_accuracy


def test_information_given_a_third_variate():
    information = normals([0.6], 3).mutual_information(0, 1, {2: [0, 2.5, None]})
    partial = (0.6 - 0.6**2) / (1 - 0.6**2)
    assert information.r_gauss == pytest.approx([partial, partial, 0.6], abs=0.002)


@pytest.mark.parametrize("y2", [1, [1, 2]])
def test_a_condition_may_confine_or_fix_a_variate_of_a_group(y2):
    x = {0: [None, ft.between(0, 0.5), 1.5]}
    free, confined, fixed = normals([0.6], 3).mutual_information(0, y2, x).values
    assert 0 < confined < free / 10
    assert fixed == pytest.approx(0, abs=1e-9)


def test_associations_are_the_information_of_every_pair():
    knowledge = bits([0.8, 0.9])
    matrix = knowledge.associations().to_matrix()
    assert matrix.loc["b", "a"] == pytest.approx(knowledge.mutual_information("a", "b").values[0])
    assert matrix.loc["a", "c"] == matrix.loc["b", "c"] == pytest.approx(0, abs=1e-12)
    assert knowledge.associations(["c", "a"]).names == ("c", "a")
    assert normals([0.5], 3).associations(x={2: 0}).r_gauss == pytest.approx([1 / 3], abs=0.002)


@pytest.mark.parametrize(
    ("ask", "why"),
    [
        (lambda k: k.mutual_information("a", ["b", "a"]), "both have 'a'"),
        (lambda k: k.mutual_information([], "b"), "y1 must name one or more"),
        (lambda k: k.mutual_information("a", "d"), "no variate 'd'"),
        (lambda k: k.mutual_information("a", {"b": 1}), "y2 takes names"),
        (lambda k: k.mutual_information("a", "b", unit="bytes"), "unit must be"),
        (lambda k: k.mutual_information("a", "c", {"a": 0, "b": [0, 1]}), "row 1 of x"),
        (lambda k: k.associations("a"), "two variates or more"),
        (lambda k: k.associations(x={"c": [0, 1]}), "one condition"),
    ],
)
def test_a_question_without_meaning_is_refused(ask, why):
    with pytest.raises(ft.InputError, match=why):
        ask(bits([1]))


def test_nominals_with_very_many_levels():
    many = ft.Nominal(range(100))
    knowledge = one_component(dict.fromkeys("ab", many), dict.fromkeys("ab", [0.01] * 100))
    assert knowledge.associations().values == pytest.approx([0], abs=1e-9)


def test_contrasts_keep_the_error_of_integration():
    knowledge = normals([0.8], size=3)  # one draw, so no error comes from the draws
    a, b = knowledge.mutual_information(0, 1), knowledge.mutual_information(0, 2)
    assert a.values_accuracy > 0
    both = np.hypot(a.values_accuracy, b.values_accuracy)
    assert (a - b).values_accuracy == pytest.approx(both)
    relative = np.hypot(a.values_accuracy / a.values, b.values_accuracy / b.values)
    assert (a / b).values_accuracy == pytest.approx(relative * a.values / b.values)
    assert ((a - b).quantiles_accuracy >= 0.999 * both).all()
