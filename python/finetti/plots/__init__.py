"""Pictures of results and of knowledge. Importing this package imports matplotlib."""

from finetti.plots.margins import plot_margins
from finetti.plots.traces import plot_traces

__all__ = ["plot_margins", "plot_traces"]
