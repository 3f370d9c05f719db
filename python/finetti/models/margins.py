"""Lays the knots of a margin: where the factor model may bend a variate's distribution.

The data decide only where the knots go, and where the sampler starts. How much probability lies
between them is learnt with everything else, so gaps and censoring do not bias it.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from finetti.models.coordinates import Line
from finetti.models.scales import Seen, standardised
from finetti.pieces import Floats
from finetti.variates import Continuous

_QUARTILE_RANGE = 0.5  # so that asinh leaves a normal's bulk almost straight
_MOST_SEGMENTS = 56
_LEAST_ROWS = 5  # in a narrow segment
_MOST_HEAPS = 32
_MOST_FREE_RANKS = 12
_OUTER_SCORE = 0.5  # from the most extreme value to the outermost knot


def with_margin(seen: Seen, *, ranks: bool = False) -> Line:
    """The line with its heaps, knots and starting scores. Few `ranks` each get a free width."""
    domain = seen.domain
    line = replace(standardised(seen, _QUARTILE_RANGE), long_tails=True, step=domain.step)
    all_free = ranks and domain.max < _MOST_FREE_RANKS
    heaps = np.arange(1.0, domain.max) if all_free else _heaps(seen)
    line = replace(line, heaps=() if domain.step else tuple(heaps.tolist()))

    def edges(positions: Floats) -> Floats:
        half = domain.step / 2
        return np.array([line.from_axis(positions - half), line.from_axis(positions + half, True)])

    positions = seen.positions if len(seen.positions) else _stand_ins(line, domain)
    # The mass of an included bound lies beyond its knot.
    beyond = 1e-6 * (positions == domain.max) - 1e-6 * (positions == domain.min)
    values = np.sort(edges(positions).mean(axis=0) + beyond)
    limits = edges(np.array([domain.min, domain.max]))[[1, 0], [0, 1]]
    limits = np.where([line.floor is None, line.ceiling is None], limits, [-np.inf, np.inf])
    heap_edges = edges(heaps)
    candidates = np.concatenate([edges(np.unique(positions)).ravel(), heap_edges.ravel()])
    candidates = _distinct(candidates.clip(*limits))

    outer = _outer_knots(line, domain, candidates).clip(*limits)
    # The values next to a bound get knots too, so that an empty stretch there can show as one.
    inner = candidates[(candidates > limits[0]) & (candidates < limits[1])]
    knots = _distinct(np.concatenate([_spaced(inner, values), heap_edges.ravel(), outer]))
    if len(knots) == 1:  # a variate of two cells has a single edge
        knots = np.append(knots, knots + 1)
    scores = _scores(knots, values)
    # Unseen values get room beyond the data, and the outer segments set the slope of the tails.
    scores[0] -= _OUTER_SCORE * (knots[0] < values[0])
    scores[-1] += _OUTER_SCORE * (knots[-1] > values[-1])
    middles = (knots[:-1] + knots[1:]) / 2
    on_heap = ((middles > heap_edges[0, :, None]) & (middles < heap_edges[1, :, None])).any(axis=0)
    return replace(
        line,
        knots=tuple(knots.tolist()),
        scores=tuple(scores.tolist()),
        heap_segments=tuple(map(bool, np.ravel(on_heap))),
    )


def _stand_ins(line: Line, domain: Continuous) -> Floats:
    """Values on which to lay the knots when none was seen: over the domain, if it is bounded."""
    if math.isfinite(domain.max - domain.min):
        return domain.decode(np.linspace(domain.min, domain.max, 25)[1:-1])
    return domain.decode(line.to_axis(np.linspace(-0.5, 0.5, 9)))


def _heaps(seen: Seen) -> Floats:
    """The values inside the domain that are far commoner than their neighbours."""
    domain = seen.domain
    values, counts = np.unique(seen.positions[seen.exact], return_counts=True)
    expected = _neighbouring_rate(values, counts, domain.step)
    rows = counts.sum()
    stands_out = (counts > expected + 4 * np.sqrt(expected) + 1) & (counts >= 0.003 * rows)
    if not domain.step:  # smoothing such ties would move a tail by half its standard error
        stands_out |= counts >= 0.5 * math.sqrt(rows)
    found = np.flatnonzero(
        stands_out & (counts >= 4) & (values > domain.min) & (values < domain.max)
    )
    return np.sort(values[found[np.argsort(-counts[found], kind="stable")[:_MOST_HEAPS]]])


def _neighbouring_rate(values: Floats, counts: NDArray[np.intp], step: float) -> Floats:
    """The mean count about each value, out to the third distinct value on either side."""
    place = np.arange(len(values))
    first, last = np.maximum(place - 3, 0), np.minimum(place + 3, len(values) - 1)
    running = np.append(0, np.cumsum(counts))
    cells = (values[last] - values[first]) / step if step else last - first
    rate: Floats = (running[last + 1] - running[first] - counts) / np.maximum(cells, 1)
    return rate.clip(min=0.5)


def _distinct(knots: Floats) -> Floats:
    knots = np.unique(knots)
    return np.delete(knots, 1 + np.flatnonzero(np.diff(knots) <= 1e-9))


def _shares(knots: Floats, values: Floats) -> Floats:
    """The share of the values below each knot, with one more row spread over the whole range."""
    below = (np.searchsorted(values, knots, "left") + np.searchsorted(values, knots, "right")) / 2
    along = (knots - knots[0]) / (np.ptp(knots) or 1.0)
    evenly = (along + np.linspace(0, 1, len(knots))) / 2
    shares: Floats = (below + 0.25 + 0.5 * evenly) / (len(values) + 1)
    return shares


def _scores(knots: Floats, values: Floats) -> Floats:
    from scipy.special import ndtri

    return ndtri(_shares(knots, values))


def _spaced(candidates: Floats, values: Floats) -> Floats:
    """Knots evenly spread in a blend of probability, normal score and distance.

    The first resolves the bulk, the second the tails, and the third the edges of gaps.
    """
    segments = min(_MOST_SEGMENTS, math.ceil(1.2 * math.sqrt(len(values))))
    if len(candidates) <= segments + 1:
        return candidates
    measures = (_shares(candidates, values), _scores(candidates, values), candidates)
    blend = sum(
        w * (m - m[0]) / np.ptp(m) for w, m in zip((0.55, 0.25, 0.2), measures, strict=True)
    )
    places = np.interp(np.linspace(0, 1, segments + 1), blend, np.arange(len(candidates)))
    return _without_slivers(np.unique(candidates[np.rint(places).astype(np.intp)]), values)


def _without_slivers(knots: Floats, values: Floats) -> Floats:
    """A few values that lie close by chance get no segment, which would turn them into a spike."""
    rows, wide = np.searchsorted(values, knots), 1.5 * np.median(np.diff(knots))
    last = len(knots) - 1

    def apart(a: int, b: int) -> bool:
        return bool(rows[b] - rows[a] >= _LEAST_ROWS or knots[b] - knots[a] >= wide)

    kept = [0]
    for place in range(1, last):
        if apart(kept[-1], place) and apart(place, last):
            kept.append(place)
    return knots[[*kept, last]]


def _outer_knots(line: Line, domain: Continuous, candidates: Floats) -> Floats:
    """A knot beyond each extreme, about as far out as the last few values lie apart."""
    last = len(candidates) - 1
    inner = candidates[[min(3, last), max(last - 3, 0)]]
    least = np.ptp(candidates) / 20 or _QUARTILE_RANGE / 2
    reach = np.maximum(np.abs(inner - candidates[[0, -1]]) * min(1, last / 8), least)
    outer = candidates[[0, -1]] + reach.clip(max=1.0) * [-1, 1]
    if not domain.step:
        return outer
    half = np.array([-0.5, 0.5]) * domain.step
    return line.from_axis(domain.decode(line.to_axis(outer)) + half)
