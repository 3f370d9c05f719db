"""Draws the manual's calibration picture from files that `calibration.py --out` wrote."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from calibration import summarise

PANELS = {
    "coverage": ("89% bands that hold the truth", 0.89),
    "error_over_counting": ("error over counting's", 1.0),
}
COLOURS = {"factor": "#0072B2", "product": "#D55E00"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (*COLOURS, "picture"):
        parser.add_argument(name, type=Path)
    paths = vars(parser.parse_args())
    figure, axes = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
    for ax, (measure, (label, ideal)) in zip(axes, PANELS.items(), strict=True):
        ax.axvline(ideal, color="grey", linewidth=0.8)
        ax.set_xlabel(label)
        ax.spines[["top", "right"]].set_visible(False)
        for model, colour in COLOURS.items():
            for size, rows in summarise(pd.read_json(paths[model])).groupby("size"):
                style = {"color": colour, "markerfacecolor": "none" if size < 1000 else colour}
                name = f"{model}, {size:,} rows"
                ax.plot(rows[measure], rows["population"], "o", label=name, **style)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(paths["picture"], dpi=110)


if __name__ == "__main__":
    main()
