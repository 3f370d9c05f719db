"""Geweke's (2004) test of a mixture sampler.

Sweeping given the data, then drawing new data given the state, leaves the joint distribution of
both as it is. So any feature of them has the same mean along such a chain as in direct draws from
the prior. Many short chains each start from the prior, which makes their means independent and
unbiased however slowly they mix.

States and data are held for all chains at once, along the first axis. A state has the names of
`Chain.save`, but its "weights" and "parameters" are those of each row's component, and its last
axes lack the core's padding.

A model under test is an object with:
    model, prior                      the core's Model and component prior
    draw_components(rng, n, slots)    {"parameters": n by slots by parameters, shared values...}
    draw_data(rng, states)            a Column for each variate
    features(states, columns)         {name: n by rows or n}, bounded where tails are heavy
"""

from typing import NamedTuple

import numpy as np

from finetti import _core

LIMIT = 4.6  # standard errors: a right sampler passes a thousand features 99 times in 100


class Weights(NamedTuple):
    components: int
    concentrations: list[float]
    log_probabilities: list[float]


class Column(NamedTuple):
    codes: np.ndarray  # chains by rows
    first: np.ndarray  # the same for all chains
    low: np.ndarray  # chains by pieces
    high: np.ndarray


def scores(joint, weights, *, rows=11, chains=400, steps=50, sweeps=4, direct=30_000, seed=0):
    """For each feature, by how many standard errors the sampler's mean is off."""
    rng = np.random.default_rng(seed)
    states = _from_prior(rng, joint, weights, direct, rows)
    expected = _features(joint, states, joint.draw_data(rng, states))

    states = _from_prior(rng, joint, weights, chains, rows)
    seeds = rng.integers(2**63, size=(chains, 3)).tolist()
    core_weights = _core.WeightPrior(*weights)
    saved, visited = None, []
    for _ in range(steps):
        columns = joint.draw_data(rng, states)
        running = [
            _core.start_chains(
                joint.model, _events(columns, i), core_weights, joint.prior, [seeds[i]]
            )[0]
            for i in range(chains)
        ]
        saved = saved or [_overwritten(chain.save(), states, i) for i, chain in enumerate(running)]
        for chain, state in zip(running, saved, strict=True):
            chain.restore(state)
        until = running[0].sweeps + sweeps
        _core.advance(running, until=until, keep_after=until, thinning=1, seconds=np.inf, threads=1)
        saved = [chain.save() for chain in running]
        states = _by_row(saved, states)
        visited.append(_features(joint, states, columns))

    found = {}
    for name, draws in expected.items():
        means = np.mean([features[name] for features in visited], axis=0)
        error = np.sqrt(means.var(ddof=1) / chains + draws.var(ddof=1) / direct)
        found[name] = float((means.mean() - draws.mean()) / error)
    return found


def failures(found):
    return {name: round(score, 1) for name, score in found.items() if not abs(score) < LIMIT}


def pick(rng, odds):
    """An index along the last axis, with probability proportional to the odds."""
    running = odds.cumsum(axis=-1)
    return (running < rng.random((*odds.shape[:-1], 1)) * running[..., -1:]).sum(axis=-1)


def _from_prior(rng, joint, weights, n, rows):
    """Labels from Polya's urn, then the weights of the components that it opened."""
    odds = np.exp(weights.log_probabilities)
    concentration = pick(rng, np.tile(odds, (n, 1)))
    shape = np.take(weights.concentrations, concentration)[:, None] / weights.components
    slots = min(rows, weights.components)
    counts, labels = np.zeros((n, slots)), np.zeros((n, rows), int)
    for row in range(rows):
        opened = (counts > 0).sum(axis=1, keepdims=True)
        fresh = (np.arange(slots) == opened) * (weights.components - opened) * shape
        labels[:, row] = pick(rng, np.where(counts > 0, counts + shape, fresh))
        counts[np.arange(n), labels[:, row]] += 1
    masses = rng.gamma(np.where(counts > 0, counts + shape, 0))
    rest = rng.gamma((weights.components - (counts > 0).sum(axis=1, keepdims=True)) * shape)
    own = np.arange(n)[:, None], labels
    components = joint.draw_components(rng, n, slots)
    return components | {
        "labels": labels,
        "concentration": concentration[:, None],
        "weights": (masses / (masses.sum(axis=1, keepdims=True) + rest))[own],
        "parameters": components["parameters"][own],
    }


def _events(columns, i):
    arrays = [(each.codes[i], each.first, each.low[i], each.high[i]) for each in columns]
    return _core.Events(columns[0].codes.shape[1], arrays)


def _overwritten(saved, states, i):
    labels, weights = states["labels"][i], saved["weights"]
    weights[labels] = states["weights"][i]
    parameters = saved["parameters"].reshape(-1, len(weights))
    parameters[:, labels] = states["parameters"][i].T
    for name in states.keys() - {"weights", "parameters"}:
        _unpadded(saved[name], states[name].shape[1:])[:] = states[name][i]
    return saved


def _unpadded(values, shape):
    return values.reshape(*shape[:-1], -1)[..., : shape[-1]]


def _by_row(saved, like):
    states = {name: np.array([state[name] for state in saved]) for name in like}
    n, capacity = states["weights"].shape
    labels = states["labels"].astype(int)
    own = np.arange(n)[:, None], labels
    states["parameters"] = states["parameters"].reshape(n, -1, capacity).swapaxes(1, 2)[own]
    states["weights"] = states["weights"][own]
    return {name: _unpadded(states[name], like[name].shape) for name in like} | {"labels": labels}


def _features(joint, states, columns):
    labels, weights = states["labels"], states["weights"]
    sizes = (labels[:, :, None] == labels[:, None, :]).sum(axis=2)
    features = {
        "components": 1 / sizes,
        "size": sizes,
        "alone": sizes == 1,
        "first row with last": labels[:, 0] == labels[:, -1],
        "concentration": states["concentration"],
        "concentration by components": states["concentration"] / sizes,
        "weight": weights,
        "weight when alone": np.sqrt(weights) * (sizes == 1),
        "weight against size": (weights - sizes / labels.shape[1]) ** 2,
    }
    for name, values in joint.features(states, columns).items():
        features[name] = values
        if values.shape == sizes.shape:  # a fault may show only in the small components
            features[f"{name}, by component"] = values / sizes
    return {name: values.reshape(len(labels), -1).mean(axis=1) for name, values in features.items()}
