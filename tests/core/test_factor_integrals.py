"""The factor model's probability integrals against SciPy's multivariate normal."""

from itertools import product

import numpy as np
import pytest

from core.cells import above, below, events, level, log_probability, point
from core.cpu import cpu_level  # noqa: F401
from core.gaussians import STRAIGHT, correlated, factor_posterior, mixture, probability, scattered
from core.observing import bins
from finetti.models.coordinates import Categories, Line, Sticks

pytestmark = pytest.mark.usefixtures("cpu_level")
TOLERANCE = 0.002
STICKS = Sticks(order=(2, 0, 3, 1), scores=(-0.2, 0.3, 0.1))


def straight(count):
    return dict.fromkeys(range(count), STRAIGHT)


def as_row(pieces):
    return {c: [piece] for c, piece in pieces.items()}


def draw_unit(rng, component):
    _, mean, deviations, loadings = component
    return rng.normal(mean + loadings @ rng.normal(size=loadings.shape[1]), deviations)


def wide_piece(rng, value):
    """A tail or an interval that holds the value."""
    low, high = value - rng.uniform(0.1, 1.5), value + rng.uniform(0.1, 1.5)
    return [(-np.inf, high), (low, np.inf), (low, high)][rng.integers(3)]


def errors(components, pieces):
    """Of every split of the pieces into outcome and condition."""
    posterior = factor_posterior(straight(len(pieces)), [components])
    joint, found = probability(components, pieces), {}
    for given in range(len(pieces)):
        x = {c: pieces[c] for c in range(given)}
        y = {c: pieces[c] for c in range(given, len(pieces))}
        condition = probability(components, x)
        # Densities are left out, and conditions so rare that SciPy's own error would count.
        if condition > 0.003 and all(low < high for low, high in y.values()):
            answer = np.exp(log_probability(posterior, [as_row(y)], [as_row(x)])).item()
            found[str((y, x))] = answer - joint / condition
    return found


def assert_small(found):
    worst = max(found, key=lambda question: abs(found[question]))
    assert abs(found[worst]) < TOLERANCE, worst


@pytest.mark.parametrize("factors", [2, 4, 8, 16])
def test_points_are_exact(factors):
    rng = np.random.default_rng(factors)
    draws = [mixture(rng, 6, factors, count) for count in (1, 3, 9)]
    posterior = factor_posterior(straight(6), draws)
    for values in rng.normal(0, 0.7, (5, 6)):
        pieces = {c: (value, value) for c, value in enumerate(values)}
        y, x = ({c: pieces[c] for c in side} for side in ([0, 4], [1, 2, 5]))
        expected = [np.log(probability(draw, y | x) / probability(draw, x)) for draw in draws]
        found = log_probability(posterior, [as_row(y)], [as_row(x)])[0, 0]
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)  # parameters are floats


@pytest.mark.parametrize("correlation", [0.5, 0.9, 0.98])
@pytest.mark.parametrize(("points", "wide"), [(0, 1), (0, 2), (0, 3), (2, 3)])
def test_wide_intervals_at_one_correlation_of_either_sign(points, wide, correlation):
    rng, found = np.random.default_rng(0), {}
    for _ in range(15):
        signs = rng.choice([-1, 1], points + wide)
        component = correlated(rng, signs, correlation, rng.choice([2, 4, 8, 16]))
        unit = draw_unit(rng, component).tolist()
        pieces = {c: (z, z) if c < points else wide_piece(rng, z) for c, z in enumerate(unit)}
        found |= errors([component], pieces)
    assert_small(found)


@pytest.mark.parametrize("components", [1, 5])
def test_three_wide_intervals_with_several_factors(components):
    rng, found = np.random.default_rng(0), {}
    for _ in range(30 // components):
        draw = mixture(rng, 3, rng.choice([2, 4, 8]), components)
        unit = draw_unit(rng, draw[0]).tolist()
        found |= errors(draw, {c: wide_piece(rng, z) for c, z in enumerate(unit)})
    assert_small(found)


@pytest.mark.parametrize("signs", [(1, 1, 1), (1, -1, 1)])
def test_tails_that_barely_overlap(signs):
    """Conditions against the grain of the correlation are the hardest for matching moments."""
    _, _, deviations, loadings = correlated(np.random.default_rng(0), signs, 0.98, 2)
    found = {}
    for cuts in [(0, 0, 0), (1, 1, 1), (0.5, 0.3, 0.4), (-1, 1, 1.2)]:
        for sides in product([below, above], repeat=3):
            pieces = {c: sides[c](signs[c] * cuts[c])[0] for c in range(3)}
            found |= errors([(1.0, np.zeros(3), deviations, loadings)], pieces)
    assert_small(found)


@pytest.mark.parametrize(
    ("correlation", "pieces"),
    [
        (0.98, [(-np.inf, -1.7), (-3.1, -2.5)]),
        (0.98, [(1.6, 4.9), (2.2, np.inf), (3.1, 3.6)]),
        (0.98, [(-np.inf, -2.5), (-3.5, np.inf), (-3.2, np.inf)]),
        (0.9, [(1.4, np.inf), (1.6, 2.6)]),
        (0.8, [(2.5, np.inf), (2.2, np.inf), (-np.inf, 2.7)]),
    ],
)
def test_outcomes_deep_within_a_tail_that_is_given(correlation, pieces):
    """The worst of some thousands of random questions."""
    count = len(pieces)
    _, _, deviations, loadings = correlated(np.random.default_rng(0), [1] * count, correlation, 2)
    assert_small(errors([(1.0, np.zeros(count), deviations, loadings)], dict(enumerate(pieces))))


def test_narrow_cells_act_as_points():
    rng, half = np.random.default_rng(0), 0.001
    for _ in range(10):
        component = correlated(rng, rng.choice([-1, 1], 5), 0.98, 4)
        posterior = factor_posterior(straight(5), [[component]])
        unit = draw_unit(rng, component)
        points = {c: (unit[c], unit[c]) for c in (1, 4)}
        cells = {c: [(unit[c] - half, unit[c] + half)] for c in points}
        wide = {c: wide_piece(rng, unit[c]) for c in (0, 2, 3)}
        density = probability([component], points)
        expected = probability([component], points | wide) / density
        found = np.exp(log_probability(posterior, [as_row(wide)], [cells])).item()
        assert found == pytest.approx(expected, abs=TOLERANCE)
        found = np.exp(log_probability(posterior, [cells])).item()
        assert found == pytest.approx(density * (2 * half) ** 2, rel=TOLERANCE)


def test_a_rounding_cell_beside_a_tail_in_the_outcome():
    """A rounded variate's curve, jointly with a tail of another. Its scale is that of a density."""
    rng, half = np.random.default_rng(0), 0.005
    component = correlated(rng, [1, 1], 0.98, 2)
    knots = tuple(np.arange(-8.0, 9))
    rounded = Line(step=2 * half, knots=knots, scores=knots, heap_segments=(False,) * 16)
    posterior = factor_posterior({0: rounded, 1: rounded}, [[component]])
    found = {}
    for (narrow, wide), z in product([(0, 1), (1, 0)], np.linspace(-5, 5, 41).tolist()):
        pieces = {narrow: (z - half, z + half), wide: (0.0, np.inf)}
        answer = np.exp(log_probability(posterior, [as_row(pieces)])).item()
        cell = probability([component], {narrow: pieces[narrow]})
        found[str(pieces)] = (answer - probability([component], pieces)) / cell
    assert_small(found)


def test_sticks_are_runs_of_no_that_end_in_yes():
    rng = np.random.default_rng(0)
    for _ in range(5):
        draw = [scattered(rng, 4, 4)]
        posterior = factor_posterior({"kind": STICKS, "size": STRAIGHT}, [draw])
        joint = np.zeros(4)
        for j, position in enumerate(STICKS.order):
            run = {
                i: (above if i < j else below)(s)[0] for i, s in enumerate(STICKS.scores[: j + 1])
            }
            joint[position] = probability(draw, run | {3: (0.4, 0.4)})
        cells = [{"kind": level(*chosen)} for chosen in ([0], [1], [2], [3], [0, 1], [1, 2, 3])]
        expected = np.array([*joint, joint[:2].sum(), joint[1:].sum()]) / joint.sum()
        found = np.exp(log_probability(posterior, cells, [{"size": point(0.4)}])).ravel()
        np.testing.assert_allclose(found, expected, atol=TOLERANCE)


def mixed_posterior(draws):
    """Three numbers, a nominal with sticks and one with a probability for each level."""
    rng = np.random.default_rng(0)
    made = [
        [(*each, np.log(rng.dirichlet([1] * 3))) for each in mixture(rng, 6, 4, 1 + draw % 5)]
        for draw in range(draws)
    ]
    return factor_posterior(straight(3) | {"kind": STICKS, "many": Categories(3)}, made)


CELLS = {
    0: bins(-2, -0.3, -0.29, 0.5, 3),
    1: bins(0.2),
    2: [[*below(-1), (0, 1)], [(-1, 0), *above(1)]],
    "kind": [level(j) for j in range(4)],
    "many": [level(0, 2), level(1)],
}
CONDITIONS = [
    {},
    {0: point(0.3), 1: [(0.1, 0.2)], 2: point(-0.5), "kind": level(2), "many": level(0)},
    {0: above(1), 1: below(0), 2: CELLS[2][0], "kind": level(0, 1), "many": level(1, 2)},
    {0: above(12), 1: point(-9), 2: below(-20), "kind": level(1)},
]


def grid(names):
    return [dict(zip(names, cells, strict=True)) for cells in product(*map(CELLS.get, names))]


def conditions_beside(names):
    return [{name: cell for name, cell in x.items() if name not in names} for x in CONDITIONS]


@pytest.mark.parametrize(
    "names",
    [[1], [2], ["kind"], [0, 1], [0, "kind"], [0, 1, 2], [1, "kind", "many"], [0, 1, 2, "kind"]],
    ids=str,
)
def test_exhaustive_outcomes_sum_to_one(names):
    found = log_probability(mixed_posterior(5), grid(names), conditions_beside(names))
    np.testing.assert_allclose(np.exp(found).sum(axis=0), 1, rtol=0, atol=1e-6)


@pytest.mark.parametrize("chosen", [(0,), (0, 2), (1, 3), (0, 3), (1, 2)])
def test_a_set_of_levels_and_the_rest_sum_to_one(chosen):
    sets = level(*chosen), level(*sorted({0, 1, 2, 3} - set(chosen)))
    y = [{"kind": cell, 1: tail} for cell in sets for tail in CELLS[1]]
    found = log_probability(mixed_posterior(5), y, conditions_beside(["kind", 1]))
    np.testing.assert_allclose(np.exp(found).sum(axis=0), 1, rtol=0, atol=1e-6)


def test_answers_do_not_depend_on_column_order_batch_or_threads():
    posterior = mixed_posterior(40)
    y = [*grid([0, "kind"])[::5], {0: point(0.1)}, {"kind": level(3)}]
    x = conditions_beside([0, "kind"])
    together = log_probability(posterior, y, x)
    backwards = ([dict(reversed(row.items())) for row in rows] for rows in (y, x))
    np.testing.assert_array_equal(log_probability(posterior, *backwards), together)
    np.testing.assert_array_equal(log_probability(posterior, y, x, threads=2), together)
    alone = [[log_probability(posterior, [a], [b])[0, 0] for b in x] for a in y]
    np.testing.assert_allclose(alone, together, rtol=1e-12, atol=1e-12)
    paired = log_probability(posterior, y[:4], x, paired=True)
    np.testing.assert_allclose(paired, together[range(4), range(4)], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    "x", [{}, {1: point(0.5), "many": level(0)}, {1: above(0), 0: CELLS[2][0], "kind": level(0, 1)}]
)
def test_units_have_the_joint_frequencies(x):
    posterior, count, draw = mixed_posterior(3), 40_000, 2
    order = {"rows": np.zeros(count, int), "draws": np.full(count, draw)}
    units = posterior.sample([0, "kind"], events([x]), **order, seed=1, threads=1)
    others = events([{name: cell for name, cell in x.items() if name not in (0, "kind")}])
    outcomes = events(grid([0, "kind"]))
    outcomes = outcomes.intersection(events([x] * outcomes.n_rows).only([0, "kind"]))
    expected = np.exp(posterior.log_probability(outcomes, others, paired=False, threads=1))
    expected = expected[:, 0, draw] / expected[:, 0, draw].sum()
    edges = [[-np.inf, *(high for ((_, high),) in CELLS[0])], np.arange(5) - 0.5]
    found = np.histogram2d(units[0], units["kind"], edges)[0].ravel() / count
    assert (abs(found - expected) <= 4 * np.sqrt(expected / count) + TOLERANCE).all()
    assert not found[expected == 0].any()
