import shlex
from types import SimpleNamespace

import pytest

import finetti as ft
from finetti.cli import main
from handmade import product_knowledge

METADATA = {
    "kind": ft.Nominal(["a", "b,c"]),
    "grade": ft.Ordinal(["low", "mid", "high"]),
    "size": ft.Continuous(step=1),
}
COMPONENTS = [
    (0.25, {"kind": [0.9, 0.1], "grade": [0.2, 0.5, 0.3], "size": (0.0, 1.0)}),
    (0.75, {"kind": [0.2, 0.8], "grade": [0.2, 0.5, 0.3], "size": (10.0, 1.0)}),
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, in which exact.npz stands for hand-built knowledge."""
    knowledge, load = product_knowledge(METADATA, [COMPONENTS]), ft.load
    monkeypatch.setattr(ft, "load", lambda path: knowledge if path == "exact.npz" else load(path))
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
