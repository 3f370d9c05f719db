"""The C++ core, from the module built for the best CPU level that this processor runs."""

import importlib
import importlib.util
import os

from finetti._core import _baseline

_LEVELS = ("baseline", "avx2", "avx512")
levels = tuple(
    name
    for name in _LEVELS[: 1 + _baseline.levels_above_baseline()]
    if importlib.util.find_spec(f"{__name__}._{name}")
)
level = os.environ.get("FINETTI_CPU") or levels[-1]
if level not in levels:
    raise ImportError(f"FINETTI_CPU is {level!r}, but this machine runs only {', '.join(levels)}.")

_module = importlib.import_module(f"{__name__}._{level}")
globals().update({name: value for name, value in vars(_module).items() if name[0] != "_"})

if hasattr(os, "register_at_fork"):
    # A child that inherits OpenMP's idle threads would wait for them for ever.
    os.register_at_fork(before=_module.release_threads)
