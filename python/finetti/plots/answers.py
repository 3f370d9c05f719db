"""`Result.plot`: the choice between curves and points."""

from collections.abc import Hashable

from matplotlib.axes import Axes

from finetti.arguments import whole_number
from finetti.errors import InputError
from finetti.plots.arrangement import Column, columns_of, grouped, title_of, varying
from finetti.plots.curves import plot_curves
from finetti.plots.points import plot_points
from finetti.plots.style import set_title
from finetti.results.result import Result

FEWEST_POINTS_OF_A_CURVE = 6


def plot_answers(result: Result, ax: Axes | None, against: Hashable, curves: int) -> Axes:
    curves = whole_number("curves", curves, least=0)
    columns = columns_of(result)
    along = _longest_curve(columns) if against is None else _named(columns, against)
    if along is not None:
        others = [column for column in varying(columns) if column is not along]
        ax = plot_curves(result, ax, along, others, curves)
    elif curves:
        raise InputError(
            "Sampled curves run along a numeric variate. Ask for several of its values, "
            "and name it with against=."
        )
    else:
        ax = plot_points(result, ax, varying(columns))
    set_title(ax, title_of(result, columns))
    return ax


def _longest_curve(columns: list[Column]) -> Column | None:
    numeric = [column for column in varying(columns) if column.numbers is not None]
    for along in sorted(numeric, key=lambda column: -column.n_distinct):
        size = len(along.texts)
        series = grouped([column for column in varying(columns) if column is not along], size)
        if min(along.n_distinct, size / len(series)) >= FEWEST_POINTS_OF_A_CURVE:
            return along
    return None


def _named(columns: list[Column], name: Hashable) -> Column:
    numeric = [column for column in varying(columns) if column.numbers is not None]
    for column in numeric:
        if column.name == name:
            return column
    raise InputError(
        f"A curve cannot run along {name!r}. It needs a numeric variate with several values in "
        f"the question, and this result has {[column.name for column in numeric] or 'none'}."
    )
