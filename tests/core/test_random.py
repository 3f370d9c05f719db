"""The core's random numbers against NumPy's generator and SciPy's distributions."""

import numpy as np
import pytest
from scipy import special, stats

from core.cpu import cpu_level  # noqa: F401
from finetti import _core

pytestmark = pytest.mark.usefixtures("cpu_level")
LEAST_P = 1e-4  # for about a hundred comparisons in all


def generator(seed=0):
    return _core.Random(np.random.SeedSequence(seed).generate_state(3, np.uint64).tolist())


def draws(name, *arguments, count=30_000):
    draw = getattr(generator(), name)
    return np.array([draw(*arguments) for _ in range(count)])


def assert_uniform(ranks):
    """In bins that narrow towards both ends, where a fault is likeliest."""
    ends = np.array([0, 0.001, 0.004, 0.015])
    edges = np.concatenate([ends, np.linspace(0.05, 0.95, 19), 1 - ends[::-1]])
    counts = np.histogram(ranks, edges)[0]
    assert counts.sum() == len(ranks)
    assert stats.chisquare(counts, np.diff(edges) * len(ranks)).pvalue > LEAST_P
    assert abs(ranks.mean() - 0.5) < 4.2 / np.sqrt(12 * len(ranks))


@pytest.mark.parametrize("seed", [0, 1, 2**80 + 7])
def test_bits_are_those_of_numpy(seed):
    random = generator(seed)
    expected = np.random.SFC64(np.random.SeedSequence(seed)).random_raw(1000)
    assert [random.bits() for _ in expected] == expected.tolist()


def test_normal():
    values = draws("normal", count=400_000)
    assert_uniform(special.ndtr(values))
    far = stats.binomtest(int((abs(values) > 3.7).sum()), len(values), 2 * special.ndtr(-3.7))
    assert far.pvalue > LEAST_P
    # Neighbours come from the halves of one word, and from the lanes of one pack.
    for lag in (1, 2, 4, 8, 16):
        for series in (values, values**2):
            assert abs(np.corrcoef(series[lag:], series[:-lag])[0, 1]) < 4.2 / np.sqrt(len(values))


@pytest.mark.parametrize("shape", [1e-9, 1 / 1024, 0.05, 1 / 3, 0.999, 1, 1.5, 7, 1e3, 1e7])
def test_log_gamma(shape):
    values = draws("log_gamma", shape)
    # Where the draw itself underflows, the CDF is the first term of its series.
    tiny = np.exp(np.minimum(shape * values - special.gammaln(shape + 1), 0))
    assert_uniform(np.where(values < -40, tiny, special.gammainc(shape, np.exp(values))))


@pytest.mark.parametrize(
    ("shape", "rate", "limit"),
    [
        (0.5, 2.0, 1e6),
        (0.5, 1.0, 0.16),
        (0.5, 1.0, 0.13),
        (1.0, 1e-9, 1e6),
        (4.0, 0.5, 6.1),
        (4.0, 0.5, 5.9),
        (100.0, 3.0, 32.0),
        (100.0, 3.0, 31.0),
        (50.0, 1e-6, 1e6),
    ],
)
def test_gamma_below_on_both_sides_of_the_bulk(shape, rate, limit):
    values = draws("gamma_below", shape, rate, limit)
    assert_uniform(special.gammainc(shape, rate * values) / special.gammainc(shape, rate * limit))


# The draws have single precision, in which these ends are exact.
INTERVALS = [
    (-np.inf, np.inf),
    (-1, 2),
    (0, np.inf),
    (-np.inf, 1.5),
    (3, 4),
    (5, np.inf),
    (-np.inf, -9),
    (12, 12.125),
    (-41, -40),
    (100, np.inf),
    (-(2**-8), 2**-8),
    (1, 1 + 2**-8),
    (-6 - 2**-7, -6),
]


@pytest.mark.parametrize(("low", "high"), INTERVALS)
def test_normal_between(low, high):
    values = draws("normal_between", low, high)
    # Far out, single precision is as coarse as the outer bins, so its rounding is smoothed over.
    steps = np.spacing(values.astype(np.float32))
    values += steps * np.random.default_rng(0).uniform(-0.5, 0.5, len(values))
    side = -1 if low > 0 else 1
    start, stop = np.sort(special.log_ndtr([side * low, side * high]))
    above_start = np.exp(special.log_ndtr(side * values) - stop) - np.exp(start - stop)
    assert_uniform((above_start / -np.expm1(start - stop)).clip(0, 1))


def test_normal_between_stays_between():
    for low, high in [*INTERVALS, (0, 2**-20)]:
        values = draws("normal_between", low, high, count=10_000)
        assert low <= values.min() < values.max() <= high
