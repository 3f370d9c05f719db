"""How well a run's chains agree."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from finetti.extras import missing_extra
from finetti.pieces import Floats

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes

LARGEST_R_HAT = 1.1
_LEAST_DRAWS = 4  # in a chain, for either statistic
_PLOTTED = 6


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """Rank-normalised statistics (Vehtari et al. 2021) of the monitored probabilities."""

    converged: bool
    ess: float  # the smallest effective sample size
    r_hat: float  # the largest
    sweeps: int  # of all chains together
    warm_up: int  # sweeps of each chain before its first draw
    thinning: int  # sweeps between draws
    labels: tuple[str, ...]  # the monitored probabilities, slowest first
    traces: Floats  # monitor by chain by draw

    def __post_init__(self) -> None:
        self.traces.flags.writeable = False

    def __repr__(self) -> str:
        return (
            f"{'Converged' if self.converged else 'Not converged'} after {self.sweeps:,} sweeps: "
            f"smallest ESS {self.ess:,.0f}, largest R-hat {self.r_hat:.3f}"
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The traces of the slowest monitored probabilities."""
        from finetti.plots import plot_traces

        return plot_traces(self.traces[:_PLOTTED], self.labels[:_PLOTTED], ax=ax)

    def to_datatree(self) -> xarray.DataTree:
        """The monitored probabilities for ArviZ: the group "posterior", by chain and draw."""
        try:
            import xarray
        except ImportError as error:
            raise ImportError(missing_extra("to_datatree", "xarray", "xarray")) from error

        _, chains, draws = self.traces.shape
        posterior = xarray.Dataset(
            {"probability": (("chain", "draw", "monitor"), self.traces.transpose(1, 2, 0).copy())},
            {"chain": range(chains), "draw": range(draws), "monitor": list(self.labels)},
            {"inference_library": "finetti", "warm_up": self.warm_up, "thinning": self.thinning},
        )
        return xarray.DataTree.from_dict({"posterior": posterior})


def diagnose(
    labels: Sequence[str],
    traces: Floats,
    min_ess: float,
    *,
    sweeps: int,
    warm_up: int,
    thinning: int,
) -> Diagnostics:
    """Converged means that every monitor reaches `min_ess`, and an R-hat of at most 1.1."""
    from arviz_stats.base import array_stats

    monitors, chains, draws = traces.shape
    ess = np.full(monitors, float(chains * draws if draws >= _LEAST_DRAWS else chains))
    r_hat = 1.0 if draws >= _LEAST_DRAWS else math.inf
    varies = np.ptp(traces, axis=(1, 2)) > 1e-9
    if draws >= _LEAST_DRAWS and varies.any():
        moving = traces[varies]
        if chains == 1:  # R-hat needs two chains
            moving = moving[:, :, draws % 2 :].reshape(len(moving), 2, -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            ess[varies] = np.nan_to_num(array_stats.ess(moving, method="bulk"), nan=chains)
            r_hat = float(np.nan_to_num(array_stats.rhat(moving), nan=np.inf, posinf=np.inf).max())
    order = np.argsort(ess, kind="stable")
    return Diagnostics(
        converged=bool(ess.min() >= min_ess and r_hat <= LARGEST_R_HAT),
        ess=float(ess.min()),
        r_hat=r_hat,
        sweeps=sweeps,
        warm_up=warm_up,
        thinning=thinning,
        labels=tuple(labels[i] for i in order),
        traces=traces[order],
    )
