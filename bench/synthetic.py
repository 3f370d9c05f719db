"""Bands and errors of Pr(Y <= y | X = x) on made-up populations, where the answer is exact."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

import finetti as ft
import tables

N_QUESTIONS = 300
RAREST_ANSWER = 0.02


@dataclass(frozen=True)
class Blobs:
    """An equal mixture of round normals. The last coordinate of the centres is y."""

    centres: np.ndarray
    width: float

    def sample(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        *x, y = rng.normal(rng.choice(self.centres, n), self.width).T
        return pd.DataFrame({f"x{i}": column for i, column in enumerate(x)}).assign(y=y)

    def cdf(self, units: pd.DataFrame) -> np.ndarray:
        """Pr(Y <= y | X = x) at each unit's own x and y."""
        distances = (units.to_numpy()[:, None] - self.centres) / self.width
        weights = special.softmax(-0.5 * (distances[..., :-1] ** 2).sum(axis=2), axis=1)
        return (weights * special.ndtr(distances[..., -1])).sum(axis=1)


@dataclass(frozen=True)
class Regression:
    """Independent predictors, and the SciPy distribution of y given a table of them."""

    predictors: list
    outcome: Callable

    def sample(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        x = pd.DataFrame(
            {f"x{i}": law.rvs(size=n, random_state=rng) for i, law in enumerate(self.predictors)}
        )
        return x.assign(y=self.outcome(x).rvs(size=n, random_state=rng))

    def cdf(self, units: pd.DataFrame) -> np.ndarray:
        """Pr(Y <= y | X = x) at each unit's own x and y."""
        return self.outcome(units).cdf(units["y"])


_ANGLES = np.linspace(0, 2 * np.pi, 100, endpoint=False)
POPULATIONS = {
    "ring": Blobs(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), width=0.15),
    "xor": Blobs(np.array([[a, b, a * b] for a in (-1, 1) for b in (-1, 1)]), width=0.4),
    "two_modes": Blobs(np.array([[-0.5, -3], [0.5, 3]]), width=1),
    "heavy_tails": Regression([stats.t(3)], lambda x: stats.t(2, loc=x["x0"])),
    "heteroscedastic": Regression([stats.norm()], lambda x: stats.norm(0, np.exp(x["x0"] / 2))),
    "noise": Regression(
        [stats.norm(), stats.uniform(), stats.expon(), stats.t(3)], lambda x: stats.norm()
    ),
}


def run(name: str, size: int, repeat: int = 0, seed: int = 0, **learn_options) -> pd.DataFrame:
    """Learns from one sample. A row for each question, with the figures of the run.

    The questions are new units. `dependence` is the gap between Pr(Y <= y | X = x) and
    Pr(Y <= y), in half-widths of the former's band: for pure noise, all of it is invented.
    """
    population = POPULATIONS[name]
    rng = np.random.default_rng([seed, size, repeat])
    sample = population.sample(size, rng)
    units = population.sample(2 * N_QUESTIONS, rng)
    truth = population.cdf(units)
    asked = np.flatnonzero(np.minimum(truth, 1 - truth) >= RAREST_ANSWER)[:N_QUESTIONS]
    units = units.iloc[asked].reset_index(drop=True)

    knowledge, figures = tables.timed_learn(sample, seed=seed + repeat, **learn_options)
    y, x = {"y": [ft.at_most(value) for value in units["y"]]}, units.drop(columns="y")
    answers = tables.bands(knowledge.pr(y, x, paired=True, **tables.BAND_ONLY))
    gap = answers["value"] - knowledge.pr(y, quantiles=None, n_samples=0).values[:, 0]
    return answers.join(units).assign(
        truth=truth[asked],
        dependence=gap.abs() / ((answers["high"] - answers["low"]) / 2),
        population=name,
        size=size,
        repeat=repeat,
        **figures,
    )


def report(answers: pd.DataFrame) -> None:
    tables.print_markdown(tables.summarise_bands(answers))
    for size, noise in answers[answers["population"] == "noise"].groupby("size"):
        largest = noise["dependence"].max()
        print(f"Largest dependence invented from {size} rows of noise: {largest:.2f} half-bands")


def main() -> None:
    arguments = tables.sampling_command_line(__doc__, list(POPULATIONS)).parse_args()
    report(tables.run_samples(run, arguments.tables or POPULATIONS, arguments))


if __name__ == "__main__":
    main()
