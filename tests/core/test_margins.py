"""Curved margins with heaps and long tails: densities, CDFs, quantiles and units all agree."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from core.cells import above, below, events, log_probability, point
from core.cpu import cpu_level  # noqa: F401
from core.gaussians import STRAIGHT, factor_posterior, mixture

pytestmark = pytest.mark.usefixtures("cpu_level")
HEAPS = (2.0, 5.0)
KNOTS = np.array([-4.0, -1.0, 0.5, 2.0, 2.0, 2.5, 5.0, 5.0, 9.0, 30.0])  # on the axis
HEAPS_PASSED = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 2])
LINE = replace(
    STRAIGHT,
    centre=1.0,
    spread=3.0,
    long_tails=True,
    heaps=HEAPS,
    knots=tuple(np.arcsinh((KNOTS - 1) / 3) + HEAPS_PASSED),
    scores=tuple(np.linspace(-2, 2, len(KNOTS))),
    heap_segments=tuple(np.diff(KNOTS) == 0),
)
CONDITIONS = [{}, {"other": point(0.8)}, {"other": below(-0.5)}]


def curved():
    """The posterior, its draws, and their cutpoints, whose spacing varies twentyfold."""
    rng = np.random.default_rng(0)
    draws = [mixture(rng, 2, 2, count) for count in (1, 2, 5)]
    rises = np.exp(rng.uniform(-3, 0, (len(draws), len(KNOTS)))).cumsum(axis=1)
    cutpoints = 4.5 * rises / rises[:, -1:] - 2.4
    both = np.column_stack([cutpoints, [STRAIGHT.scores] * len(draws)])
    return factor_posterior({"curved": LINE, "other": STRAIGHT}, draws, both), draws, cutpoints


def ask(posterior, cells, conditions=CONDITIONS):
    return np.exp(log_probability(posterior, [{"curved": cell} for cell in cells], conditions))


def test_the_cdf_at_a_knot_is_the_latent_one_at_its_cutpoint():
    posterior, draws, cutpoints = curved()
    before_heap = np.append(np.diff(KNOTS) == 0, False)
    found = ask(posterior, map(below, KNOTS - 1e-9 * before_heap), [{}])[:, 0]
    for d, draw in enumerate(draws):
        expected = sum(
            weight * stats.norm.cdf(cutpoints[d], means[0], np.hypot.reduce([own[0], *shared[0]]))
            for weight, means, own, shared in draw
        )
        np.testing.assert_allclose(found[:, d], expected, atol=1e-6)


def test_density_and_heaps_integrate_to_the_cdf():
    posterior, _, _ = curved()
    nodes, widths = np.polynomial.legendre.leggauss(48)
    ends = np.unique([-300, -30, *KNOTS, 0.1, 2.2, 7, 100, 1000])
    starts, spans = ends[:-1, None], np.diff(ends)[:, None]
    densities = ask(posterior, map(point, (starts + spans * (nodes + 1) / 2).ravel()))
    masses = np.einsum("sn,snxd->sxd", spans * widths / 2, densities.reshape(-1, 48, 3, 3))
    masses[np.isin(ends[1:], HEAPS)] += ask(posterior, map(point, HEAPS))
    np.testing.assert_allclose(masses, np.diff(ask(posterior, map(below, ends)), axis=0), atol=1e-6)


def test_a_heap_has_a_mass_that_both_its_tails_include():
    posterior, _, _ = curved()
    lower, heap, upper = ask(posterior, [below(2.0), point(2.0), above(2.0)])
    np.testing.assert_allclose(lower + upper - heap, 1, atol=1e-6)
    assert heap[0].min() > 0.001
    assert posterior.densities(events([{"curved": point(v)} for v in (2.0, 2.1)])).tolist() == [
        0,
        1,
    ]


def test_the_density_has_no_jump_at_a_plain_knot():
    posterior, _, _ = curved()
    plain = KNOTS[~np.isin(KNOTS, HEAPS)]
    left, right = (ask(posterior, map(point, plain + shift)) for shift in (-1e-9, 1e-9))
    np.testing.assert_allclose(left, right, rtol=1e-5)


def test_quantiles_invert_the_cdf():
    posterior, _, _ = curved()
    p = np.array([1e-6, *np.linspace(0.01, 0.99, 25), 1 - 1e-6])
    found = posterior.quantile("curved", p, events(CONDITIONS), threads=1)
    assert np.isin(found, HEAPS).any()
    for j, d in np.ndindex(3, 3):
        before, after = (
            ask(posterior, map(below, found[:, j, d] + shift))[:, j, d] for shift in (-1e-5, 1e-5)
        )
        assert (before - 1e-9 <= p).all()
        assert (p <= after + 1e-9).all()


@pytest.mark.parametrize("own", [below(np.inf), [(0.0, 5.0)]])
@pytest.mark.parametrize("x", CONDITIONS)
def test_units_follow_the_cdf(x, own):
    posterior, count, draw = curved()[0], 40_000, 2
    order = {"rows": np.zeros(count, int), "draws": np.full(count, draw)}
    given = x if own == below(np.inf) else x | {"curved": own}
    units = posterior.sample(["curved"], events([given]), **order, seed=1, threads=1)["curved"]
    ((low, high),) = own
    ends = np.array(
        [end for end in (-8, -2, 0.3, 1, 1.99, 2, 2.2, 4, 5, 7, 50) if low < end <= high]
    )
    masses = ask(posterior, [*([(low, end)] for end in ends), own], [x])[:, 0, draw]
    assert low <= units.min() <= units.max() <= high
    found = (units <= ends[:, None]).mean(axis=1)
    np.testing.assert_allclose(found, masses[:-1] / masses[-1], atol=2.2 / np.sqrt(count))
