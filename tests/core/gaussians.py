"""Factor posteriors written by hand, with the probabilities that SciPy gives them."""

import numpy as np
from scipy import stats

from finetti.models.coordinates import Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior

STRAIGHT = Line(knots=(-1.0, 1.0), scores=(-1.0, 1.0), heap_segments=(False,))


def factor_posterior(coordinates, draws, cutpoints=None):
    """Each draw is a list of components (weight, means, deviations, loadings, *log levels)."""
    columns = [
        np.concatenate([[np.log(weight)], np.column_stack(rest[:3]).ravel(), *rest[3:]])
        for draw in draws
        for weight, *rest in draw
    ]
    scores = [s for each in coordinates.values() if isinstance(each, Line) for s in each.scores]
    return Posterior(
        Layout(coordinates, np.shape(draws[0][0][3])[1]),
        1,
        np.cumsum([0, *map(len, draws)]),
        np.ascontiguousarray(np.transpose(columns), np.float32),
        np.array([scores] * len(draws) if cutpoints is None else cutpoints, np.float32),
    )


def correlated(rng, signs, correlation, factors, weight=1.0):
    """A component with unit variances, whose correlations are this one times the signs."""
    direction = rng.normal(size=factors)
    loadings = np.outer(signs, direction / np.linalg.norm(direction)) * np.sqrt(correlation)
    deviations = np.full(len(signs), np.sqrt(1 - correlation))
    return weight, rng.normal(0, 0.3, len(signs)), deviations, loadings


def scattered(rng, coordinates, factors, weight=1.0):
    """A component with unit variances, of which the factors explain from 60% to 98%."""
    explained = 1 - np.exp(rng.uniform(np.log(0.02), np.log(0.4), coordinates))
    loadings = rng.normal(size=(coordinates, factors)) + rng.normal(size=factors)
    loadings *= (np.sqrt(explained) / np.linalg.norm(loadings, axis=1))[:, None]
    return weight, rng.normal(0, 0.3, coordinates), np.sqrt(1 - explained), loadings


def mixture(rng, coordinates, factors, components):
    return [scattered(rng, coordinates, factors, w) for w in rng.dirichlet([3] * components)]


def probability(components, pieces):
    """Of a piece (low, high) on each of some coordinates. Points count as densities."""
    points = [c for c, (low, high) in pieces.items() if low == high]
    wide = [c for c in pieces if c not in points]
    values = np.array([pieces[c][0] for c in points])
    total = 0.0
    for weight, mean, deviations, loadings in components:
        covariance = loadings @ loadings.T + np.diag(deviations**2)
        if points:
            among = covariance[np.ix_(points, points)]
            weight = weight * stats.multivariate_normal(mean[points], among).pdf(values)
            slopes = np.linalg.solve(among, covariance[points]).T
            mean = mean + slopes @ (values - mean[points])
            covariance = covariance - slopes @ covariance[points]
        if wide:
            low, high = np.transpose([pieces[c] for c in wide])
            rest = stats.multivariate_normal(mean[wide], covariance[np.ix_(wide, wide)], seed=0)
            weight = weight * rest.cdf(high, lower_limit=low)
        total += weight
    return total
