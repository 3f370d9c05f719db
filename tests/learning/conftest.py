import numpy as np
import pytest

import finetti as ft


@pytest.fixture(params=["factor", "product"])
def model(request):
    return request.param


@pytest.fixture(scope="session")
def table():
    return ft.datasets.penguins()[["species", "bill_len", "sex", "year"]].iloc[::9]


@pytest.fixture(scope="session")
def tiny():
    """Options for a run that takes a fraction of a second."""
    return {"n_samples": 40, "n_chains": 2, "max_sweeps": 400, "threads": 1, "seed": 1}


@pytest.fixture(scope="session")
def assert_same():
    def check(one, other):
        for name in ("first", "components", "cutpoints"):
            np.testing.assert_array_equal(
                getattr(one.posterior, name), getattr(other.posterior, name)
            )
        assert one.diagnostics.sweeps == other.diagnostics.sweeps
        np.testing.assert_array_equal(one.diagnostics.traces, other.diagnostics.traces)

    return check
