"""Ways to record simulated values as cells, for Geweke tests. Values are chains by rows."""

import numpy as np

from core.geweke import Column

MANY_CELLS = 30  # with this many, the product sampler no longer tabulates a numeric variate


def bins(*edges):
    """The cells between these edges, of which the outer two run to infinity."""
    return [[piece] for piece in zip([-np.inf, *edges], [*edges, np.inf], strict=True)]


def levels(count):
    return bins(*np.arange(count - 1) + 0.5)


def merged(cells, *groups):
    return [[piece for i in group for piece in cells[i]] for group in groups]


def in_cells(*partitions, gaps=0.0):
    """Each row reports its cell in one of the partitions, chosen at random."""
    cells = [cell for partition in partitions for cell in partition]
    first = np.cumsum([0, *map(len, cells)])
    low, high = np.array([piece for cell in cells for piece in cell]).T
    cell_of_piece = np.arange(len(cells)).repeat(np.diff(first))
    partition_of_cell = np.arange(len(partitions)).repeat(list(map(len, partitions)))

    def observe(rng, values):
        chosen = rng.integers(len(partitions), size=values.shape)
        codes = np.full(values.shape, -1, np.int32)
        for partition in range(len(partitions)):
            pieces = np.flatnonzero(partition_of_cell[cell_of_piece] == partition)
            pieces = pieces[np.argsort(low[pieces])]
            rows = chosen == partition
            codes[rows] = cell_of_piece[pieces[np.searchsorted(high[pieces], values[rows])]]
        codes[rng.random(values.shape) < gaps] = -1
        shape = len(values), len(low)
        return Column(codes, first, np.broadcast_to(low, shape), np.broadcast_to(high, shape))

    return observe


def as_points(*, least=-np.inf, most=np.inf, gaps=0.0, unused=0):
    """Each row reports its value, or the tail beyond an included bound."""

    def observe(rng, values):
        codes = np.where(rng.random(values.shape) < gaps, -1, np.arange(values.shape[1]))
        values = np.pad(values, [(0, 0), (0, unused)])
        low = np.where(values <= least, -np.inf, np.minimum(values, most))
        high = np.where(values >= most, np.inf, np.maximum(values, least))
        return Column(codes.astype(np.int32), np.arange(values.shape[1] + 1), low, high)

    return observe
