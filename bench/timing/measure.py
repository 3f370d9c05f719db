"""Clocks, peak memory and fresh processes."""

import math
import multiprocessing
import re
import subprocess
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# A child's peak starts at its parent's, so commands are run from this small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_LINUX = sys.platform == "linux"


def best_seconds(work: Callable, budget: float = 0.2) -> float:
    """The best of as many calls as fill the budget, since other work only ever adds time.

    The first call may import or cache something, so it stands alone only if it is long.
    """
    times = [timeit.timeit(work, number=1)]
    while times[0] < 2 and sum(times[1:]) < budget:
        times.append(timeit.timeit(work, number=1))
    return min(times)


def peak_mb() -> float:
    """The most memory that this process has held since its start or the last `measured`."""
    if not _LINUX:
        return math.nan
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(work: Callable) -> dict:
    if _LINUX:
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    return {"seconds": best_seconds(work), "peak_mb": peak_mb()}


def measured_python(*arguments, folder: str | None = None) -> dict:
    """One run of Python with these arguments, from its start to its exit."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    return {"seconds": seconds, "peak_mb": kilobytes / 1024 if _LINUX else math.nan}


def in_fresh_process(function: Callable, *arguments, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()
