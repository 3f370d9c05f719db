"""`finetti demo`: a first look, on the Palmer penguins."""

import argparse
import os
import time
from itertools import count
from pathlib import Path

from finetti import at_least, datasets, learn
from finetti.results import Probability

_LEGEND = """\
'value' is the answer for the next penguin, and '+/-' is its numerical accuracy. The four
percentages are its revisability: with a probability of 89%, the figure for the whole population
lies between the first and the last."""


def demo(_: argparse.Namespace) -> None:
    penguins = datasets.penguins()
    source = "Gorman, Williams and Fraser 2014"
    print(f"Learning from {len(penguins)} Palmer penguins ({source}).", flush=True)
    started = time.monotonic()
    knowledge = learn(penguins)
    print(f"{knowledge.diagnostics}. It took {time.monotonic() - started:.1f} s.")

    species = knowledge.pr("species", {"bill_len": 45})
    print(f"\nWhich species has a bill of 45 mm?\n\n{species}\n\n{_LEGEND}")
    answers = {
        "Any variates can be conditions, also as intervals. Long flippers settle the question:": (
            knowledge.pr("species", {"bill_len": 45, "flipper_len": at_least(215)})
        ),
        "Any variate can be the outcome, with no more learning. Which penguins reach 4 kg?": (
            knowledge.pr({"body_mass": at_least(4000)}, ["species", "sex"])
        ),
    }
    for explanation, answer in answers.items():
        print(f"\n{explanation}\n\n{answer}")

    path = _save_plot(knowledge.pr("species", "bill_len"))
    print(f"\nThe plot of each species' probability at every bill length is in {path}")
    print("For your own table, start with: finetti learn data.csv -o k.npz")


def _save_plot(answer: Probability) -> Path:
    """Save under the first name that is free."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    answer.plot(figure.subplots())
    names = (f"finetti-demo{f'-{n}' if n > 1 else ''}.png" for n in count(1))
    path = Path(next(name for name in names if not os.path.lexists(name))).absolute()
    with path.open("xb") as file:
        figure.savefig(file, format="png", dpi=150)
    return path
