"""The parts of speed.py. Each has a `run(arguments)` that yields titles with their tables."""

from collections.abc import Iterator

import pandas as pd

Tables = Iterator[tuple[str, pd.DataFrame]]

MODELS = ["factor", "product"]
VALUES_ONLY = {"quantiles": None, "n_samples": 0}
QUICK_RUN = {"n_chains": 2, "n_samples": 32, "max_sweeps": 200}
