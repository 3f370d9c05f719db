"""The factor model's prior and likelihood, written apart from the sampler, for Geweke tests."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammaincinv, ndtr

from core import geweke
from finetti import _core

ROWS = 11
SETTLED = 1000  # a chain's first sweeps are not Gibbs steps
WIDTH_DEVIATION = 1.5


class Scales(NamedTuple):
    mean_variance: float
    mean_spread: float
    loading_variance: float
    loading_spread: float
    freedom: float
    noise_shape: float
    stick_variance: float
    least_deviation: float
    roughness: float


class Number:
    """One latent coordinate behind a margin. The `anchors` are the cutpoints that never move."""

    coordinates = 1

    def __init__(self, observe, knots, scores, anchors, heaps=()):
        self.observe, self.anchors = observe, anchors
        self.knots, self.scores = np.array(knots), np.array(scores)
        self.heaps = np.isin(np.arange(len(knots) - 1), heaps)
        self.smooth = np.flatnonzero(~self.heaps)
        self.widths = np.diff(self.scores)
        self.slopes = self.widths / np.diff(self.knots)
        self.distances = np.diff((self.scores[1:] - self.widths / 2)[self.smooth])

    def core(self):
        return _core.Variate.normal(self.knots.tolist(), self.scores.tolist(), self.heaps.tolist())

    def draw_margins(self, rng, n, scale):
        """By rejection. The anchors fix the log widths' common level, with a constant Jacobian."""
        lower, upper = self.anchors
        found = np.empty((0, 1 + len(self.knots)))
        while len(found) < n:
            tries = 4 * n
            roughness = scale / rng.gamma(2, size=(tries, 1))
            steps = rng.standard_t(4, (tries, len(self.distances)))
            walk = np.cumsum(steps * np.sqrt(roughness * self.distances), axis=1)
            stretch = rng.uniform(-10, 10, (tries, len(self.widths)))  # flat wherever it matters
            first = np.argmin(self.heaps)
            stretch[:, first] = 0
            stretch[:, self.smooth[1:]] = walk - np.log(
                self.slopes[self.smooth[1:]] / self.slopes[first]
            )
            stretch = stretch.clip(-100, 100)
            inner = np.exp(stretch[:, lower:upper]) @ self.widths[lower:upper]
            stretch -= np.log(inner / self.widths[lower:upper].sum())[:, None]
            kept = rng.exponential(size=tries) > ((stretch / WIDTH_DEVIATION) ** 2).sum(axis=1) / 2
            edges = np.pad(self.widths * np.exp(stretch[kept]), [(0, 0), (1, 0)]).cumsum(axis=1)
            cutpoints = edges - edges[:, [lower]] + self.scores[lower]
            found = np.vstack([found, np.hstack([roughness[kept], cutpoints])])
        return found[:n, 0], found[:n, 1:]

    def values(self, latent, cutpoints):
        knots = np.broadcast_to(self.knots, cutpoints.shape)
        return _piecewise(latent[..., 0], cutpoints, knots, 1 / self.slopes)

    def latent_bounds(self, low, high, cutpoints):
        knots = np.broadcast_to(self.knots, cutpoints.shape)
        return [_piecewise(end, knots, cutpoints, self.slopes)[..., None] for end in (low, high)]

    def margin_features(self, roughness, cutpoints):
        stretch = np.log(np.diff(cutpoints) / self.widths)
        steps = np.diff((stretch + np.log(self.slopes))[:, self.smooth])
        found = {"roughness": np.log(roughness)}
        for b, own in enumerate(stretch.T):
            found |= {f"width {b}": own, f"width {b} squared": own**2}
        for b in np.setdiff1d(np.arange(len(self.knots)), self.anchors):
            found[f"cutpoint {b}"] = np.arcsinh(cutpoints[:, b])
        for b, (step, distance) in enumerate(zip(steps.T, self.distances, strict=True)):
            found[f"step {b} over roughness"] = np.log1p(step**2 / (roughness * distance))
        return found


def _piecewise(x, edges, images, slopes):
    """Straight between each chain's edges, and with the outer slopes beyond them."""
    along = ((x[..., None] - edges[:, None, :-1]) / np.diff(edges)[:, None]).clip(0, 1)
    below, above = np.minimum(x - edges[:, :1], 0), np.maximum(x - edges[:, -1:], 0)
    inside = images[:, :1] + (along * np.diff(images)[:, None]).sum(axis=-1)
    return inside + below * slopes[0] + above * slopes[-1]


class Sticks:
    def __init__(self, observe, order, scores):
        self.observe, self.order, self.scores = observe, np.array(order), np.array(scores)
        self.coordinates = len(scores)

    def core(self):
        return _core.Variate.sticks(self.order.tolist(), self.scores.tolist())

    def values(self, latent, _):
        return self.order[np.cumprod(latent > self.scores, axis=-1).sum(axis=-1)]

    def latent_bounds(self, low, high, _):
        own = np.argsort(self.order)[np.ceil(low.clip(0)).astype(int)][..., None]
        sticks = np.arange(self.coordinates)
        return (
            np.where(sticks < own, self.scores, -np.inf),
            np.where(sticks == own, self.scores, np.inf),
        )


class Categorical(NamedTuple):
    observe: object
    levels: int

    def core(self):
        return _core.Variate.categorical(self.levels)


class Factor:
    """Variates with latent coordinates, and then at most one categorical."""

    def __init__(self, *variates, factors, scales, categorical=None):
        self.variates, self.categorical = variates, categorical
        self.factors, self.scales = factors, scales
        every = [*variates, categorical] if categorical else variates
        self.model = _core.Model([variate.core() for variate in every], factors)
        self.prior = _core.FactorPrior(*scales)
        counts = [each.coordinates for each in variates]
        self.is_stick = np.repeat([isinstance(each, Sticks) for each in variates], counts)
        self.first_level = 1 + sum(counts) * (2 + factors)

    def draw_components(self, rng, n, slots):
        scales, width, factors = self.scales, len(self.is_stick), self.factors
        variance = scales.loading_variance / rng.exponential(size=(n, 1 + factors))
        variance[:, 0] = scales.mean_variance
        shared = rng.normal(0, np.sqrt(variance)[..., None], (n, 1 + factors, width))
        spread = [[scales.mean_spread], [scales.loading_spread]] / rng.gamma(1, 1, (n, 2, width))
        spread = spread.repeat([1, factors], axis=1)
        own = rng.chisquare(scales.freedom, (n, slots, 2, width)).repeat([1, factors], axis=2)
        terms = rng.normal(shared[:, None], np.sqrt(spread[:, None] * scales.freedom / own))

        noise_scale = rng.gamma(5, 1 / 5, (n, width))
        rate = noise_scale[:, None]
        allowed = gammainc(scales.noise_shape, rate / scales.least_deviation**2)
        precision = gammaincinv(scales.noise_shape, allowed * rng.random((n, slots, width))) / rate
        deviation = np.sqrt(np.where(self.is_stick, scales.stick_variance, 1 / precision))
        normals = np.insert(terms, 1, deviation, axis=2).swapaxes(2, 3).reshape(n, slots, -1)
        parameters = np.pad(normals, [(0, 0), (0, 0), (1, 0)])

        states = {
            "sweeps": np.full((n, 1), SETTLED),
            "factors": rng.normal(size=(n, ROWS * factors)),
            "shared": shared,
            "spread": spread,
            "shared_variance": variance,
            "noise_scale": noise_scale,
            "roughness": np.ones((n, len(self.variates))),
            "cutpoints": np.empty((n, 0)),
        }
        for v, variate in enumerate(self.variates):
            if isinstance(variate, Number):
                states["roughness"][:, v], edges = variate.draw_margins(rng, n, scales.roughness)
                states["cutpoints"] = np.hstack([states["cutpoints"], edges])
        if self.categorical:
            shapes = rng.gamma(0.5, 2, (n, 1, self.categorical.levels))
            # In logarithms, since a gamma variable with a tiny shape underflows.
            size = n, slots, self.categorical.levels
            logs = np.log(rng.gamma(shapes + 1, size=size)) - rng.exponential(size=size) / shapes
            logs -= np.logaddexp.reduce(logs, axis=-1, keepdims=True)
            parameters = np.concatenate([parameters, logs], axis=-1)
            states["level_shapes"] = np.pad(shapes[:, 0], [(0, 0), (self.first_level, 0)])
        return states | {"parameters": parameters}

    def draw_data(self, rng, states):
        mean, deviation, loadings, factors = self._rows(states)
        latent = rng.normal(mean + (loadings * factors).sum(axis=-1), deviation)
        columns = [
            variate.observe(rng, variate.values(latent[..., own], cutpoints))
            for variate, own, cutpoints in self._split(states)
        ]
        if self.categorical:
            shares = np.exp(states["parameters"][..., self.first_level :])
            columns.append(self.categorical.observe(rng, geweke.pick(rng, shares)))
        return columns

    def features(self, states, columns):
        found, bounds = {}, []
        for v, (variate, _, cutpoints) in enumerate(self._split(states)):
            bounds.append(variate.latent_bounds(*_first_pieces(columns[v]), cutpoints))
            if isinstance(variate, Number):
                margin = variate.margin_features(states["roughness"][:, v], cutpoints)
                found |= {f"{name} of variate {v}": values for name, values in margin.items()}
        by_coordinate = self._hierarchy(states) | self._fit(states, np.concatenate(bounds, axis=-1))
        for name, values in by_coordinate.items():
            found[name] = values.mean(axis=-1)
            found |= {f"{name} of coordinate {c}": values[..., c] for c in range(values.shape[-1])}
        found |= self._factors(states)
        return found | (self._levels(states, columns[-1]) if self.categorical else {})

    def _hierarchy(self, states):
        mean, deviation, loadings, _ = self._rows(states)
        shared, spread = states["shared"], states["spread"]
        centre, shared_loadings = shared[:, :1], shared[:, 1:].swapaxes(1, 2)[:, None]
        gap, gaps = mean - centre, loadings - shared_loadings
        deviation = deviation[..., ~self.is_stick]
        noise_scale = states["noise_scale"][:, None, ~self.is_stick]
        return {
            "shared mean": centre,
            "shared mean squared": centre**2,
            "shared loadings": np.log((shared_loadings**2).sum(axis=-1)),
            "mean's spread": np.log(spread[:, :1]),
            "loadings' spread": np.log(spread[:, 1:2]),
            "mean": np.arcsinh(mean),
            "mean squared": np.log1p(mean**2),
            "mean over spread": np.log1p(gap**2 / spread[:, :1]),
            "mean's gap by shared mean": np.tanh(gap) * centre,
            "loadings": np.log((loadings**2).sum(axis=-1)),
            "loadings over spread": np.log((gaps**2).sum(axis=-1) / spread[:, 1:2]),
            "loadings' gap by shared": np.tanh((gaps * shared_loadings).sum(axis=-1)),
            "gaps of mean and loadings": np.tanh(gap**2) * np.tanh(gaps[..., 0] ** 2),
            "noise scale": np.log(noise_scale),
            "noise scale's spread": np.log(noise_scale) ** 2,
            "deviation": np.log(deviation),
            "floor over deviation": self.scales.least_deviation / deviation,
            "precision by noise scale": noise_scale / deviation**2,
        }

    def _fit(self, states, bounds):
        """Where each cell lies in its row's distribution, with the factors and without them."""
        mean, deviation, loadings, factors = self._rows(states)
        pull = (loadings * factors).sum(axis=-1)
        low, high = ndtr((bounds - mean - pull) / deviation)
        rank = (low + high - 1) / 2
        whole = np.hypot(deviation, np.linalg.norm(loadings, axis=-1))
        open_rank = ndtr((bounds - mean) / whole).mean(axis=0) - 0.5
        alike = np.tanh((loadings * np.roll(loadings, 1, axis=2)).sum(axis=-1))
        return {
            "rank": rank,
            "misfit": rank**2,
            "fit": high - low - 2 * np.abs(rank),
            "rank by factors": rank * np.tanh(pull),
            "rank by mean": rank * np.tanh(mean),
            "rank by neighbour's": rank * np.roll(rank, 1, axis=2) * alike,
            "misfit without factors": open_rank**2,
            "dependence": open_rank * np.roll(open_rank, 1, axis=2) * alike,
        }

    def _factors(self, states):
        factors = self._rows(states)[3][:, :, 0]
        variance, shared = states["shared_variance"][:, 1:], states["shared"][:, 1:]
        found = {
            "factors": factors.mean(axis=-1),
            "factors squared": (factors**2).mean(axis=-1),
            "two factors' product squared": (factors[..., 0] * factors[..., -1]) ** 2,
            "loadings' variance": np.log(variance),
            "shared loadings over their variance": shared**2 / variance[..., None],
        }
        for j in range(self.factors):
            found[f"factor {j} squared"] = factors[..., j] ** 2
            found[f"variance of loadings {j}"] = np.log(variance[:, j])
        return found

    def _levels(self, states, column):
        shapes = states["level_shapes"][:, None, self.first_level :]
        shares = np.exp(states["parameters"][..., self.first_level :])
        low, high = (end[..., None] for end in _first_pieces(column))
        levels = np.arange(self.categorical.levels)
        expected = shapes / shapes.sum(axis=-1, keepdims=True)
        found = {
            "shapes' sum": np.log(shapes.sum(axis=-1)),
            "purity": (shares**2).sum(axis=-1),
            "shares against shapes": ((shares - expected) ** 2).sum(axis=-1),
            "fit of levels": (shares * (low < levels) * (levels < high)).sum(axis=-1),
        }
        for j in levels:
            found |= {f"shape {j}": np.sqrt(shapes[..., j]), f"level {j}": shares[..., j]}
        return found

    def _rows(self, states):
        """Each is chains by rows by coordinates, and then by factors where it has them."""
        n = len(states["parameters"])
        own = states["parameters"][..., 1 : self.first_level].reshape(n, ROWS, -1, 2 + self.factors)
        return own[..., 0], own[..., 1], own[..., 2:], states["factors"].reshape(n, ROWS, 1, -1)

    def _split(self, states):
        coordinate = cutpoint = 0
        for variate in self.variates:
            knots = len(variate.knots) if isinstance(variate, Number) else 0
            own = slice(coordinate, coordinate + variate.coordinates)
            yield variate, own, states["cutpoints"][:, cutpoint : cutpoint + knots]
            coordinate, cutpoint = own.stop, cutpoint + knots


def _first_pieces(column):
    """The ends of each row's first piece. A gap reaches everywhere."""
    pieces = column.first[np.maximum(column.codes, 0)]
    return [
        np.where(column.codes < 0, far, np.take_along_axis(ends, pieces, axis=1))
        for ends, far in [(column.low, -np.inf), (column.high, np.inf)]
    ]
