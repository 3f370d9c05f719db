"""The product model's probabilities, slowly and plainly with SciPy, and inputs to try them on."""

import numpy as np
from scipy import special, stats

from core.cells import above, below, level, point
from finetti.models.coordinates import Categories, Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior

# For each line: the map to its latent value, that map's slope, and its inverse.
LINES = {
    "plain": (Line(), lambda x: x, lambda x: 1.0, lambda z: z),
    "scaled": (
        Line(centre=40, spread=2.5),
        lambda x: (x - 40) / 2.5,
        lambda x: 1 / 2.5,
        lambda z: 40 + 2.5 * z,
    ),
    "floor": (
        Line(floor=-2, centre=1, spread=0.1),
        lambda x: (np.log(x + 2) - 1) / 0.1,
        lambda x: 10 / (x + 2),
        lambda z: np.exp(1 + 0.1 * z) - 2,
    ),
    "ceiling": (
        Line(ceiling=7, centre=-1, spread=0.1),
        lambda x: (1 - np.log(7 - x)) / 0.1,
        lambda x: 10 / (7 - x),
        lambda z: 7 - np.exp(1 - 0.1 * z),
    ),
    "both": (
        Line(floor=1, ceiling=5, centre=0.5, spread=0.1),
        lambda x: (special.logit((x - 1) / 4) - 0.5) / 0.1,
        lambda x: 40 / ((x - 1) * (5 - x)),
        lambda z: 1 + 4 * special.expit(0.5 + 0.1 * z),
    ),
    "long tails": (
        Line(centre=3, spread=2, long_tails=True),
        lambda x: np.arcsinh((x - 3) / 2),
        lambda x: 1 / np.sqrt(4 + (x - 3) ** 2),
        lambda z: 3 + 2 * np.sinh(z),
    ),
}
LEVELS = {"two": 2, "five": 5}


def log_normal_mass(low, high, mean, deviation):
    """With all its digits in either tail, and in cells too narrow for a difference of CDFs."""
    a, b, width = (low - mean) / deviation, (high - mean) / deviation, (high - low) / deviation
    with np.errstate(all="ignore"):
        middle = (a + b) / 2
        far, near = special.log_ndtr(np.where(a > 0, [-b, -a], [a, b]))
        wide = near + np.log(-np.expm1(far - near))
        narrow = -(middle**2) / 2 + np.log(width / np.sqrt(2 * np.pi))
        narrow += (middle**2 - 1) * width**2 / 24
        return np.where(width * (1 + np.abs(middle)) < 1e-2, narrow, wide)


class Twin:
    """Random draws with these numbers of components, both as arrays and as a `posterior`."""

    def __init__(self, rng, sizes, deviations=(1e-3, 30), least_log_weight=-40):
        self.first = np.cumsum([0, *sizes])
        count = self.first[-1]
        odds = least_log_weight * rng.random(count) ** 4
        self.log_weights = odds - self._by_draw(odds).repeat(sizes)
        self.parameters = {
            name: [rng.normal(0, 3, count), np.exp(rng.uniform(*np.log(deviations), count))]
            for name in LINES
        } | {
            name: special.log_softmax(least_log_weight * rng.random((levels, count)) ** 4, axis=0)
            for name, levels in LEVELS.items()
        }
        coordinates = {name: line for name, (line, *_) in LINES.items()}
        coordinates = {name: Categories(levels) for name, levels in LEVELS.items()} | coordinates
        self.posterior = Posterior(
            Layout(coordinates, 0),
            1,
            self.first,
            np.vstack([self.log_weights, *self.parameters.values()]),
            np.empty((len(sizes), 0), np.float32),
        )

    def log_probability(self, row):
        """Of a joint event, in each draw."""
        terms = self.log_weights.copy()
        for name, cell in row.items():
            terms += np.logaddexp.reduce([self._log_piece(name, *piece) for piece in cell])
        return self._by_draw(terms)

    def _by_draw(self, terms):
        return np.logaddexp.reduceat(terms, self.first[:-1])

    def _log_piece(self, name, low, high):
        if name in LEVELS:
            positions = np.arange(LEVELS[name])
            return np.logaddexp.reduce(
                self.parameters[name][(low < positions) & (positions < high)]
            )
        _, to_latent, slope, _ = LINES[name]
        if low == high:
            return stats.norm.logpdf(to_latent(low), *self.parameters[name]) + np.log(slope(low))
        ends = [end if np.isinf(end) else to_latent(end) for end in (low, high)]
        return log_normal_mass(*ends, *self.parameters[name])


def random_cell(rng, name, reach):
    """A point, cell, interval, tail or set, out to `reach` on the latent scale."""
    if name in LEVELS:
        count = rng.integers(1, LEVELS[name] + 1)
        return level(*sorted(rng.choice(LEVELS[name], count, replace=False).tolist()))
    latent = np.sort(rng.uniform(-reach, reach, 4))
    a, b, c, d = LINES[name][3](latent)
    cell = [(b, LINES[name][3](latent[1] + 0.05))]
    kinds = [point(b), cell, [(a, c)], below(b), above(c), [*below(a), (b, c), *above(d)]]
    return kinds[rng.integers(len(kinds))]


def random_rows(rng, names, count, reach):
    return [
        {name: random_cell(rng, name, reach) for name in names if rng.random() < 0.7}
        for _ in range(count)
    ]
