"""Writes a small file of each model with its answers, which every later release must reproduce.

Run it once for each new format version, and keep the files of the earlier ones.
"""

import hashlib
import json
import warnings
from pathlib import Path

import numpy as np

import finetti as ft
from finetti.storage import VERSION

FOLDER = Path(__file__).parent


def digest(knowledge):
    posterior = knowledge.posterior
    arrays = posterior.first, posterior.components, posterior.cutpoints
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def answers(knowledge):
    """Levels, cells, tails, a density, a heap and a bound."""
    questions = [
        ({"kind": ["a", "b", "NA"]}, None),
        ({"kind": "a"}, {"size": [0.5, 2.0], "count": 3}),
        ({"grade": ft.at_least("mid")}, {"size": ft.at_most(1.0)}),
        ({"count": [0, 2, 5]}, {"grade": "low"}),
        ({"size": [0.7, 1.5]}, {"kind": {"a", "b"}}),
        ({"share": [0.0, 0.5, ft.between(0.2, 0.6)]}, None),
    ]
    return np.concatenate([knowledge.pr(y, x).values.ravel() for y, x in questions]).tolist()


def learn(model):
    random, rows = np.random.default_rng(0), 30
    data = {
        "kind": random.choice(["a", "b", "NA"], rows),
        "grade": random.choice(["low", "mid", "high"], rows),
        "count": random.poisson(3, rows),
        "size": random.lognormal(0, 0.5, rows),
        "share": np.where(np.arange(rows) < 6, 0.5, random.normal(0.3, 0.3, rows).clip(0, 0.99)),
    }
    metadata = {
        "kind": ft.Nominal(["a", "b", "NA"]),
        "grade": ft.Ordinal(["low", "mid", "high"]),
        "count": ft.Continuous(min=0, step=1),
        "size": ft.Continuous(min=0),
        "share": ft.Continuous(min=0, max=1, min_included=True),
    }
    with warnings.catch_warnings(action="ignore", category=ft.ConvergenceWarning):
        return ft.learn(
            data, metadata, model=model, n_samples=8, n_chains=2, max_sweeps=200, seed=1, threads=1
        )


if __name__ == "__main__":
    for model in ("factor", "product"):
        knowledge, path = learn(model), FOLDER / f"{model}-v{VERSION}.npz"
        knowledge.save(path)
        expected = {"draws": digest(knowledge), "answers": answers(knowledge)}
        path.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")
