"""Parts of a question that take a fifth of a second each, so that Ctrl-C is soon heard.

An answer's cost ranges over orders of magnitude with the model and the events, so it is measured.
The clock decides only where the parts are cut, which no answer depends on.
"""

import math
from collections.abc import Iterator
from time import perf_counter

from finetti.questions import asking

_SECONDS = 0.2
_UNDIVIDED_NUMBERS = 2**16  # per-draw answers of a question too small to gain from parts
_FIRST_NUMBERS = 2**12
_MOST_GROWTH = 16


class Pace:
    """Hands out parts, and sizes each by how long the caller took over the one before."""

    def __init__(self, n_answers: int, n_draws: int, cost: int = 1) -> None:
        """`cost` is about how many probabilities an answer takes as long as."""
        small = n_answers * n_draws * cost <= _UNDIVIDED_NUMBERS
        self._most = max(asking.CHUNK_NUMBERS // n_draws, 1)
        self._answers = self._within_limits(n_answers if small else _FIRST_NUMBERS / n_draws / cost)
        self._quickest = math.inf

    def runs(self, n_rows: int, answers_per_row: int = 1) -> Iterator[slice]:
        start = 0
        while start < n_rows:
            stop = min(start + max(self._answers // answers_per_row, 1), n_rows)
            began = perf_counter()
            yield slice(start, stop)
            self._adapt((stop - start) * answers_per_row, perf_counter() - began)
            start = stop

    def tiles(self, n_y: int, n_x: int) -> Iterator[tuple[slice, slice]]:
        """Tiles as near to square as may be, since the posterior works once on each side's rows."""
        short, long = sorted((n_y, n_x))
        start = 0
        while short and start < long:
            width = max(math.isqrt(self._answers), self._answers // short)
            strip = slice(start, min(start + width, long))
            for run in self.runs(short, strip.stop - start):
                yield (strip, run) if n_y > n_x else (run, strip)
            start = strip.stop

    def _adapt(self, answers: int, seconds: float) -> None:
        # Where even the smallest part is slow, many small ones would only repeat its fixed cost.
        self._quickest = min(self._quickest, seconds)
        wanted = answers * max(_SECONDS, 2 * self._quickest) / max(seconds, 1e-9)
        self._answers = self._within_limits(min(wanted, _MOST_GROWTH * self._answers))

    def _within_limits(self, answers: float) -> int:
        return max(min(round(answers), self._most), 1)
