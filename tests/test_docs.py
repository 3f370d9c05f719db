"""The manual: its Python blocks run, its links lead somewhere, and its reference is complete."""

import inspect
import pickle
import re
from contextlib import ExitStack
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

import finetti as ft

matplotlib.use("Agg")

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
SHORT_RUN = {"n_samples": 104, "n_chains": 2, "max_sweeps": 600, "min_ess": None, "seed": 0}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def python_blocks(page):
    """Each block, compiled so that a traceback gives its line in the page."""
    text = text_of(page)
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        yield compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec")


@pytest.fixture(scope="module")
def short_learn():
    """`learn` with a short run, which pages that make the same call share."""
    learn, learnt = ft.learn, {}

    def short(data, metadata=None, **options):
        options |= SHORT_RUN
        if isinstance(data, str | Path) or options.keys() & {"checkpoint", "executor"}:
            return learn(data, metadata, **options)  # these belong to one page
        key = pickle.dumps((data, metadata, options))
        if key not in learnt:
            learnt[key] = learn(data, metadata, **options)
        return learnt[key]

    return short


def keep_dask_in_this_process(monkeypatch, stack):
    distributed = pytest.importorskip("dask.distributed")
    client = distributed.Client
    options = {"processes": False, "protocol": "inproc://", "dashboard_address": "127.0.0.1:0"}
    monkeypatch.setattr(distributed, "Client", lambda: stack.enter_context(client(**options)))


@every_page
@pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")
def test_the_python_blocks_run_in_order(page, short_learn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ft, "learn", short_learn)
    monkeypatch.setattr(plt, "show", lambda: None)
    names = {"__name__": "__main__"}
    with ExitStack() as stack:
        stack.callback(plt.close, "all")
        if "from dask.distributed" in text_of(page):
            keep_dask_in_this_process(monkeypatch, stack)
        for block in python_blocks(page):
            exec(block, names)


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_has_every_public_name_and_argument():
    methods = {
        name: member
        for name, member in vars(ft.Knowledge).items()
        if inspect.isfunction(member) and not name.startswith("_")
    }
    calls = [ft.learn, ft.Continuous, *methods.values()]
    arguments = {name for call in calls for name in inspect.signature(call).parameters}
    code = " ".join(re.findall(r"`([^`]+)`", text_of(ROOT / "docs/reference.md")))
    missing = {*ft.__all__, *methods, *arguments} - set(re.findall(r"\w+", code))
    assert missing <= {"self", "knowledge"}
