"""A default `learn` on a generated table of a million rows and ten variates."""

from argparse import Namespace

import pandas as pd

from timing import QUICK_RUN, Tables
from timing.cases import generated
from timing.measure import in_fresh_process
from timing.surface import learn


def run(arguments: Namespace) -> Tables:
    rows, options = (
        (min(arguments.rows, 5000), QUICK_RUN) if arguments.quick else (arguments.rows, {})
    )
    figures = in_fresh_process(learn, generated(rows), "factor", **options)
    yield "A default learn on a long table", pd.DataFrame([figures])
