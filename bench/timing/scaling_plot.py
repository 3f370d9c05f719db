"""The manual's picture of how the cost of a sweep follows the table's shape."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter, StrMethodFormatter

STYLES = {
    "factor": {"color": "#0072B2", "marker": "o"},
    "product": {"color": "#D55E00", "marker": "s"},
}


def draw(results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots(1, 4, sharey=True, width_ratios=[2, 1, 1.2, 1])
    for ax, (varied, runs) in zip(axes, results.groupby("varied", sort=False), strict=True):
        for model, line in runs.groupby("model"):
            ax.plot(line["value"], 1000 * line["sweep_seconds"], label=model, **STYLES[model])
        if varied in ("rows", "variates"):
            last = runs[runs["model"] == "factor"].iloc[-1]
            ends = runs["value"].agg(["min", "max"])
            slope = 2000 * last["sweep_seconds"] / last["value"]
            ax.plot(ends, slope * ends, ":", color="grey", label="slope of a proportional cost")
        is_share = varied == "missing"
        ax.set(xscale="linear" if is_share else "log", yscale="log")
        ax.set_xlabel("cells missing" if is_share else varied)
        ax.set_xticks(runs["value"].unique())
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0) if is_share else EngFormatter(sep=""))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.minorticks_off()
        ax.grid(axis="y", color="0.92")
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("milliseconds a sweep")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=110)
