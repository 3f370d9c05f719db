import sys

import pytest

from finetti import progress
from finetti.progress import progress_bar


def work(show):
    with progress_bar(10, "Working", show) as bar:
        bar.update(4)
        bar.total = 20
        bar.set_postfix_str("ESS 7")
        bar.update(16)


@pytest.fixture
def terminal(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_someone_is_watching", lambda: True)


def test_a_forced_bar_follows_its_total_and_postfix(capsys):
    work(True)
    shown = capsys.readouterr()
    assert all(part in shown.err for part in ("Working", "20/20", "ESS 7"))
    assert shown.out == ""


def test_pipelines_stay_silent_however_slow_the_job(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    work(None)
    assert capsys.readouterr().err == ""


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize(
    ("show", "patience", "shown"), [(None, 0, True), (None, 1e6, False), (False, 0, False)]
)
def test_a_terminal_shows_only_slow_jobs(capsys, monkeypatch, show, patience, shown):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", patience)
    work(show)
    assert ("20/20" in capsys.readouterr().err) == shown
