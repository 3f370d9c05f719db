"""How many threads a call uses."""

from __future__ import annotations

import os

from finetti.arguments import whole_number

_MOST_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number asked for; else OMP_NUM_THREADS; else the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, most=_MOST_THREADS)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), _MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
