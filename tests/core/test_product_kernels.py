"""The product model's probability kernel against its slow twin, at every CPU level."""

import numpy as np
import pytest

from core.cells import above, below, level, log_probability, point
from core.cpu import cpu_level  # noqa: F401
from core.twin import LEVELS, LINES, Twin, random_rows

pytestmark = pytest.mark.usefixtures("cpu_level")
SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 64]  # on both sides of every pack's width
OUTCOMES, CONDITIONS = (
    ["plain", "floor", "both", "five"],
    ["scaled", "ceiling", "long tails", "two"],
)


def assert_agrees(found, twin, y, x):
    """To seven digits of the probability, or ten of its logarithms where they are large."""
    joint, condition = twin.log_probability(y | x), twin.log_probability(x)
    tolerance = 1e-7 + 1e-10 * (abs(joint) + abs(condition))
    assert (abs(found - (joint - condition)) < tolerance).all(), (y, x, found, joint - condition)


def assert_all_agree(twin, outcomes, conditions=({},)):
    found = log_probability(twin.posterior, outcomes, conditions)
    for i, y in enumerate(outcomes):
        for j, x in enumerate(conditions):
            assert_agrees(found[i, j], twin, y, x)


@pytest.mark.parametrize("reach", [4, 60])
@pytest.mark.parametrize("name", [*LINES, *LEVELS])
def test_one_variate(name, reach):
    rng = np.random.default_rng(reach)
    assert_all_agree(Twin(rng, SIZES), random_rows(rng, [name], 60, reach))


@pytest.mark.parametrize("reach", [4, 60])
def test_every_outcome_with_every_condition(reach):
    rng = np.random.default_rng(reach)
    outcomes = random_rows(rng, OUTCOMES, 13, reach)
    assert_all_agree(Twin(rng, SIZES), outcomes, random_rows(rng, CONDITIONS, 9, reach))


@pytest.mark.parametrize("reach", [4, 60])
def test_paired(reach):
    rng = np.random.default_rng(reach)
    twin = Twin(rng, SIZES, least_log_weight=-2000)
    outcomes, conditions = (random_rows(rng, names, 70, reach) for names in (CONDITIONS, OUTCOMES))
    found = log_probability(twin.posterior, outcomes, conditions, paired=True)
    for answers, y, x in zip(found, outcomes, conditions, strict=True):
        assert_agrees(answers, twin, y, x)


def test_very_narrow_cells():
    rows = [
        {"plain": [(start, start + width)]}
        for start in (-35, -2.5, -1e-13, 0, 0.7, 9)
        for width in 10.0 ** np.arange(-12, 0, 0.5)
    ]
    twin = Twin(np.random.default_rng(0), SIZES)
    assert_all_agree(twin, rows)
    assert_all_agree(twin, [{"five": level(3)}], rows)


def test_far_beyond_underflow():
    rows = [
        {"plain": cell}
        for far in (1e2, 1e4, 1e8, 1e30)
        for cell in (point(far), above(far), below(-far), [(far, 1.01 * far)], below(far))
    ]
    assert_all_agree(Twin(np.random.default_rng(0), SIZES), rows)


def test_more_distinct_cells_than_are_cached():
    rng = np.random.default_rng(0)
    twin = Twin(rng, [3, 9])
    rows = [{"plain": [(z, z + 0.1)], "two": level(int(z > 0))} for z in rng.normal(0, 4, 1100)]
    assert_all_agree(twin, rows, [{"five": level(1)}])
    assert_all_agree(twin, [{"five": level(1)}], rows)


def test_an_impossible_outcome_has_probability_zero():
    twin = Twin(np.random.default_rng(0), SIZES)
    found = log_probability(twin.posterior, [{"plain": []}, {"five": []}], [{"two": level(0)}])
    assert (found == -np.inf).all()


def test_threads_and_batches_change_nothing():
    rng = np.random.default_rng(0)
    posterior = Twin(rng, SIZES * 9).posterior
    y, x = (random_rows(rng, names, 6, 4) for names in (OUTCOMES, CONDITIONS))
    together = log_probability(posterior, y, x)
    np.testing.assert_array_equal(log_probability(posterior, y, x, threads=2), together)
    alone = [[log_probability(posterior, [a], [b])[0, 0] for b in x] for a in y]
    np.testing.assert_allclose(alone, together, rtol=1e-12, atol=1e-12)
