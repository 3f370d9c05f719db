"""How many threads a call uses, and how NumPy's work is shared among them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from finetti.arguments import whole_number

_MOST_THREADS = 1024
_FEWEST_NUMBERS = 2**15  # shorter passes would spend their time waiting for the GIL


def thread_count(threads: int | None) -> int:
    """The number asked for; else OMP_NUM_THREADS; else the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, most=_MOST_THREADS)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), _MOST_THREADS)
    return os.process_cpu_count() or 1


def map_in_threads[Item, Made](
    work: Callable[[Item], Made], items: Sequence[Item], threads: int, numbers: int
) -> list[Made]:
    """The work on each item, which passes over arrays of about so many numbers."""
    if min(threads, len(items)) < 2 or numbers < _FEWEST_NUMBERS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
