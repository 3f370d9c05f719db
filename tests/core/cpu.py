"""Runs a test once at each CPU level. Import `cpu_level` into a module to use it there."""

import importlib

import pytest

from finetti import _core


@pytest.fixture(params=_core.levels)
def cpu_level(request, monkeypatch):
    """Layouts and posteriors hold objects of one level, so build them inside the test."""
    module = importlib.import_module(f"finetti._core._{request.param}")
    for name, value in vars(module).items():
        if not name.startswith("_"):
            monkeypatch.setattr(_core, name, value)
