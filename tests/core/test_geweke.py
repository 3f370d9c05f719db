"""The product sampler leaves the joint distribution of parameters and data as it is."""

import numpy as np
import pytest
from scipy.special import ndtr

from core import geweke
from core.cpu import cpu_level  # noqa: F401
from core.observing import MANY_CELLS, as_points, bins, in_cells, levels, merged
from finetti import _core

# No two scales are alike and the floor bites, so that a scale in the wrong place shows.
SCALES = (1.6, 0.6, 0.15)
DEFAULT_SCALES = (3.0, 1.0, 0.001)
WEIGHTS = geweke.Weights(64, [0.3, 0.7, 1.5, 3.0], [0.0, 1.0, 0.3, 0.8])


class Number:
    width = 2

    def __init__(self, observe):
        self.observe = observe

    def core(self):
        return _core.Variate.normal([], [], [])

    def draw_parameters(self, rng, shape, scales):
        mean_scale, scale, least = scales
        angles = rng.uniform(np.arctan(least / scale), np.pi / 2, shape)
        return np.stack([rng.normal(0, mean_scale, shape), scale * np.tan(angles)], axis=-1)

    def draw_values(self, rng, parameters):
        return rng.normal(parameters[..., 0], parameters[..., 1])

    def cdf(self, parameters, positions):
        return ndtr((positions - parameters[..., 0]) / parameters[..., 1])

    def features(self, parameters):
        mean, deviation = np.tanh(parameters[..., 0] / 3), np.arctan(parameters[..., 1])
        return {
            "mean": mean,
            "mean squared": mean**2,
            "deviation": deviation,
            "deviation's spread": (deviation - 0.7) ** 2,
            "deviation near its floor": parameters[..., 1] < 0.2,
            "mean by deviation": (mean**2 - 0.2) * (deviation - 0.7),
        }


class Levels:
    def __init__(self, count, observe=None):
        self.width = count
        self.observe = observe or in_cells(levels(count))

    def core(self):
        return _core.Variate.categorical(self.width)

    def draw_parameters(self, rng, shape, scales):
        each = 1 if self.width == 2 else 1 / self.width
        return np.log(np.maximum(rng.dirichlet([each] * self.width, shape), 1e-300))

    def draw_values(self, rng, parameters):
        return geweke.pick(rng, np.exp(parameters))

    def cdf(self, parameters, positions):
        return (np.exp(parameters) * (np.arange(self.width) < positions[..., None])).sum(axis=-1)

    def features(self, parameters):
        shares = np.exp(parameters)
        each = {f"level {j}": shares[..., j] for j in range(self.width)}
        return each | {"purity": (shares**2).sum(axis=-1)}


class Product:
    """Numbers must come before levels, as their parameters do."""

    def __init__(self, *variates, scales=SCALES):
        self.variates, self.scales = variates, scales
        self.model = _core.Model([variate.core() for variate in variates], 0)
        self.prior = _core.ProductPrior(*scales)

    def draw_components(self, rng, n, slots):
        parts = [each.draw_parameters(rng, (n, slots), self.scales) for each in self.variates]
        return {"parameters": np.concatenate([np.zeros((n, slots, 1)), *parts], axis=-1)}

    def draw_data(self, rng, states):
        return [each.observe(rng, each.draw_values(rng, own)) for each, own in self._split(states)]

    def features(self, states, columns):
        found = {}
        for v, (variate, own) in enumerate(self._split(states)):
            column, seen = columns[v], columns[v].codes >= 0
            pieces = column.first[np.maximum(column.codes, 0)]
            low, high = (
                variate.cdf(own, np.take_along_axis(ends, pieces, axis=1))
                for ends in (column.low, column.high)
            )
            rank = seen * ((low + high) / 2 - 0.5)
            features = variate.features(own) | {"rank": rank, "misfit": rank**2}
            features["fit"] = seen * (high - low + 1 - 2 * np.abs(rank))
            found |= {f"{name} of variate {v}": values for name, values in features.items()}
        return found

    def _split(self, states):
        ends = np.cumsum([variate.width for variate in self.variates])[:-1]
        parts = np.split(states["parameters"][..., 1:], ends, axis=-1)
        return zip(self.variates, parts, strict=True)


COARSE = bins(-1.5, -0.2, 0.6, 2.0)
FINE = bins(*np.linspace(-3, 3.5, MANY_CELLS))
SPLIT = merged(COARSE, [0, 2, 4], [1, 3])
CENSORED = bins(0.3)
KINDS = {
    "two levels": Levels(2),
    "nominal": Levels(4),
    "nominal, sets and gaps": Levels(
        4, in_cells(levels(4), merged(levels(4), [0, 2, 3], [1]), bins(1.5), gaps=0.2)
    ),
    "unrounded, few cells": Number(as_points()),
    "unrounded, many cells": Number(as_points(unused=MANY_CELLS)),
    "rounded, few cells": Number(in_cells(COARSE)),
    "rounded, many cells": Number(in_cells(FINE)),
    "bounds and gaps, few cells": Number(as_points(least=-1, most=1.5, gaps=0.3)),
    "bounds and gaps, many cells": Number(
        as_points(least=-1, most=1.5, gaps=0.3, unused=MANY_CELLS)
    ),
    "sets, few cells": Number(in_cells(COARSE, SPLIT, CENSORED, gaps=0.1)),
    "sets, many cells": Number(in_cells(FINE, SPLIT, CENSORED, gaps=0.1)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_variate(kind):
    assert not geweke.failures(geweke.scores(Product(KINDS[kind]), WEIGHTS))


@pytest.mark.usefixtures("cpu_level")
def test_several_kinds_with_more_components_than_lanes():
    names = "sets, many cells", "sets, few cells", "bounds and gaps, many cells", "two levels"
    joint = Product(*(KINDS[name] for name in names), scales=DEFAULT_SCALES)
    weights = geweke.Weights(40, [4.0, 15.0, 60.0], [0.0, 0.0, 0.0])
    found = geweke.scores(joint, weights, rows=21, chains=300, steps=15, direct=6000)
    assert not geweke.failures(found)


def test_components_that_run_out():
    weights = geweke.Weights(3, [0.5, 2.0, 6.0], [0.0, 0.0, 0.0])
    assert not geweke.failures(geweke.scores(Product(Levels(2)), weights))


def test_the_test_notices_a_prior_that_is_a_tenth_off():
    joint = Product(KINDS["rounded, many cells"])
    joint.prior = _core.ProductPrior(1.1 * SCALES[0], *SCALES[1:])
    assert geweke.failures(geweke.scores(joint, WEIGHTS))
