"""Events written by hand. A cell is None for "anything", or a list of pieces (low, high)."""

import numpy as np

from finetti.events import Cells, Events


def point(value):
    return [(value, value)]


def level(*positions):
    return [(j - 0.5, j + 0.5) for j in positions]


def below(value):
    return [(-np.inf, value)]


def above(value):
    return [(value, np.inf)]


def events(rows, unused=0):
    """From a dict for each row. `unused` more cells, which no row has, pad every column."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        column = [None if row.get(name) is None else tuple(row[name]) for row in rows]
        distinct = dict.fromkeys(cell for cell in column if cell is not None)
        code_of = {cell: code for code, cell in enumerate(distinct)} | {None: -1}
        cells = [*distinct, *[below(0.5)] * unused]
        low, high = np.reshape([piece for cell in cells for piece in cell], (-1, 2)).astype(float).T
        closed = np.ones(len(low), bool)
        codes = np.array([code_of[cell] for cell in column], np.int32)
        first = np.cumsum([0, *map(len, cells)])
        columns[name] = Cells(codes, first, low, high, closed, closed)
    return Events(len(rows), columns)


def log_probability(posterior, y, x=({},), *, paired=False, threads=1):
    return posterior.log_probability(events(y), events(x), paired=paired, threads=threads)
