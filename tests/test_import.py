"""Importing is light, and an absent extra says how to install it."""

import importlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import finetti as ft
from finetti.tables import read_parts
from handmade import one_component

HEAVY = {"scipy", "matplotlib", "arviz", "arviz_stats", "xarray", "sklearn", "narwhals", "tqdm"}
K = one_component({"a": ft.Nominal([0, 1])}, {"a": [0.5, 0.5]})


def test_neither_the_library_nor_its_command_loads_a_heavy_package():
    code = "import sys, finetti, finetti.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "finetti" in loaded
    assert HEAVY.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("package", "extra", "feature"),
    [
        ("sklearn", "sklearn", lambda: importlib.import_module("finetti.sklearn")),
        ("xarray", "xarray", lambda: K.diagnostics.to_datatree()),
        ("xarray", "xarray", lambda: K.pr("a").to_xarray()),
        ("pyarrow", "parquet", lambda: ft.guess_metadata("data.parquet")),
        ("pyarrow", "parquet", lambda: next(read_parts("data.parquet", K.metadata))),
    ],
)
def test_an_absent_extra_gives_its_command(monkeypatch, package, extra, feature):
    for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "finetti.sklearn", raising=False)
    with pytest.raises((ImportError, ft.InputError), match=re.escape(f'pip install ".[{extra}]"')):
        feature()
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert extra in project["optional-dependencies"]
