"""The product sampler, under its default prior, against the exact posterior of five rows."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, ndtr

import finetti as ft
from core.cells import above, below, events, level, log_probability, point
from core.observing import MANY_CELLS
from finetti import _core
from finetti.models.coordinates import Categories, Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior

COMPONENTS = 64
CONCENTRATIONS = 2 ** ((np.arange(1, 10) - 9) / 2)
CONCENTRATION_ODDS = np.arange(1, 10) ** 2.25
COORDINATES = {"number": Line(), "two": Categories(2), "three": Categories(3)}
CHAINS, DRAWS, THINNING = 200, 150, 8
LIMIT = 4.5  # standard errors, for about 250 comparisons in all

LEVEL_ROWS = [
    {"two": level(0), "three": level(0)},
    {"two": level(0), "three": level(0, 2)},
    {"two": level(1), "three": level(1)},
    {"two": None, "three": level(1, 2)},
    {"two": level(1), "three": None},
]
LEVEL_QUESTIONS = [{"two": level(1)}, {"three": level(2)}, {"two": level(0), "three": level(0)}]
NUMBER_ROWS = [
    {"number": point(-1.2), "two": level(0)},
    {"number": point(-0.9)},
    {"number": [(-0.5, 0.5)], "two": level(0)},
    {"number": [(2.5, 3.0)]},
    {"number": above(2.0), "two": level(1)},
]
NUMBER_QUESTIONS = [{"number": [(-1.5, -0.5)]}, {"number": below(1.0), "two": level(1)}]


def partitions(rows):
    """As labels in order of first appearance."""
    found = [()]
    for _ in range(rows):
        found = [(*labels, k) for labels in found for k in range(max(labels, default=-1) + 2)]
    return found


def partition_prior(labels):
    """Jointly with each concentration."""
    sizes, shape = np.bincount(labels)[:, None], CONCENTRATIONS / COMPONENTS
    log_labelled = gammaln(CONCENTRATIONS) - gammaln(CONCENTRATIONS + len(labels))
    log_labelled += (gammaln(shape + sizes) - gammaln(shape)).sum(axis=0)
    namings = np.prod(COMPONENTS - np.arange(len(sizes)))
    return namings * np.exp(log_labelled) * CONCENTRATION_ODDS / CONCENTRATION_ODDS.sum()


@cache
def level_evidence(levels, cells):
    shape = 1 if levels == 2 else 1 / levels
    total = 0.0
    for pieces in product(*cells):
        counts = np.bincount([round(low + 0.5) for low, _ in pieces], minlength=levels)
        total += np.exp((gammaln(shape + counts) - gammaln(shape)).sum())
    return total * np.exp(gammaln(shape * levels) - gammaln(shape * levels + len(cells)))


@cache
def number_evidence(cells):
    """Points update the mean in closed form. The rest is quadrature over it and the deviation."""
    nodes, widths = np.polynomial.legendre.leggauss(60)
    start, span = np.log(1e-3), np.log(1e5 / 1e-3)
    deviation = np.exp(start + span * (nodes + 1) / 2)[:, None]
    mass = stats.halfcauchy.pdf(deviation) / stats.halfcauchy.sf(1e-3)
    mass *= deviation * widths[:, None] * span / 2
    centre, variance = 0.0, 9.0
    for value in [low for ((low, high),) in cells if low == high]:
        spread = variance + deviation**2
        mass *= stats.norm.pdf(value, centre, np.sqrt(spread))
        centre = centre + variance / spread * (value - centre)
        variance = variance * deviation**2 / spread
    z, step = np.linspace(-6, 6, 801, retstep=True)
    mean = centre + np.sqrt(variance) * z
    mass = mass * stats.norm.pdf(z) * step
    for ((low, high),) in cells:
        if low < high:
            mass *= ndtr((high - mean) / deviation) - ndtr((low - mean) / deviation)
    return mass.sum()


def component_evidence(rows):
    def cells(name):
        return tuple(tuple(row[name]) for row in rows if row.get(name))

    found = level_evidence(2, cells("two")) * level_evidence(3, cells("three"))
    return found * number_evidence(cells("number"))


def evidence(rows):
    """Pr(rows, partition, concentration), as partitions by concentrations."""
    of_block = cache(lambda block: component_evidence([rows[i] for i in block]))
    table = []
    for labels in partitions(len(rows)):
        blocks = [tuple(i for i, k in enumerate(labels) if k == own) for own in set(labels)]
        table.append(partition_prior(labels) * np.prod([of_block(block) for block in blocks]))
    return np.array(table)


def run(rows, unused):
    """The labels, concentrations and posterior, with the chains taking turns."""
    layout = Layout({name: each for name, each in COORDINATES.items() if name in rows[0]}, 0)
    model = ft.ProductModel()
    chains = _core.start_chains(
        layout.core,
        layout.for_core(events(rows, unused)),
        model.weight_prior(layout, len(rows)),
        model.component_prior(),
        np.random.default_rng(0).integers(2**63, size=(CHAINS, 3)).tolist(),
    )
    states, draws = [], []
    for until in 400 + THINNING * np.arange(DRAWS):
        new = _core.advance(
            chains, until=until, keep_after=until - 1, thinning=1, seconds=np.inf, threads=1
        )
        draws += [components for ((_, components, _),) in new]
        states += [(s["labels"], s["concentration"]) for s in (each.save() for each in chains)]
    labels, concentrations = (np.array(each) for each in zip(*states, strict=True))
    first = np.cumsum([0, *(draw.shape[1] for draw in draws)])
    no_margins = np.empty((len(draws), 0), np.float32)
    return labels, concentrations[:, 0], Posterior(layout, 1, first, np.hstack(draws), no_margins)


def sharing(labels):
    """A number that tells which pairs of rows share a component."""
    i, j = np.triu_indices(np.shape(labels)[-1], 1)
    return (np.take(labels, i, axis=-1) == np.take(labels, j, axis=-1)) @ 2 ** np.arange(len(i))


@pytest.mark.parametrize(
    ("rows", "questions", "unused"),
    [
        pytest.param(LEVEL_ROWS, LEVEL_QUESTIONS, 0, id="levels"),
        pytest.param(NUMBER_ROWS, NUMBER_QUESTIONS, 0, id="number with few cells"),
        pytest.param(NUMBER_ROWS, NUMBER_QUESTIONS, MANY_CELLS, id="number with many cells"),
    ],
)
def test_draws_follow_the_exact_posterior(rows, questions, unused):
    joint = evidence(rows)
    exact = joint / joint.sum()
    labels, concentrations, posterior = run(rows, unused)
    pairs = sharing(labels)
    compared = {}
    for partition, share in zip(partitions(len(rows)), exact.sum(axis=1), strict=True):
        if share > 0.003:  # rarer ones are too seldom seen for a normal error
            compared[partition] = pairs == sharing(partition), share
    for j, share in enumerate(exact.sum(axis=0)):
        if share > 0.003:
            compared[f"concentration {j}"] = concentrations == j, share
    # A frequency's mean is the probability of one more such row, and its square's of two more.
    for i, answers in enumerate(np.exp(log_probability(posterior, questions)[:, 0])):
        for power in (1, 2):
            truth = evidence(rows + [questions[i]] * power).sum() / joint.sum()
            compared[f"question {i} to the power {power}"] = answers**power, truth

    scores = {}
    for name, (draws, truth) in compared.items():
        means = draws.reshape(DRAWS, CHAINS).mean(axis=0)
        scores[name] = (means.mean() - truth) / stats.sem(means)
    assert len(scores) > 20
    assert not {name: score for name, score in scores.items() if not abs(score) < LIMIT}
