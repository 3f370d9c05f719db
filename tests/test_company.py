"""The library among other threads and processes, and under a memory cap."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import finetti as ft
from finetti import _core
from finetti.threads import thread_count
from stored import make

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")

THREADED = {"n_samples": 40, "n_chains": 2, "max_sweeps": 60, "threads": 2, "seed": 1}


@pytest.fixture(scope="module", params=["factor", "product"])
def model(request):
    return request.param


def learn(model):
    return ft.learn(ft.datasets.penguins().iloc[::9], model=model, **THREADED)


def ask(knowledge, threads=2):
    return np.concatenate(
        [
            knowledge.pr("species", {"bill_len": [40, 50]}, threads=threads).samples.ravel(),
            knowledge.grid("body_mass").to_numpy().ravel(),
            knowledge.sample(3, ["bill_len"], seed=1).to_numpy().ravel(),
        ]
    )


def test_a_knowledges_first_questions_may_come_from_several_threads(model):
    expected, fresh = ask(learn(model)), learn(model)
    with ThreadPoolExecutor(4) as pool:
        for answer in pool.map(ask, [fresh] * 8, [1, 2] * 4):
            np.testing.assert_array_equal(answer, expected)


def test_runs_in_several_threads_do_not_disturb_each_other(model):
    with ThreadPoolExecutor(3) as pool:
        assert {make.digest(k) for k in pool.map(learn, [model] * 3)} == {make.digest(learn(model))}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_after_a_threaded_call(model, method):
    knowledge = learn(model)
    question = {"species": "Adelie"}, {"bill_len": [40, 50]}
    expected = knowledge.pr(*question, threads=2).samples
    with multiprocessing.get_context(method).Pool(1) as pool:
        asked = pool.apply_async(ft.Pr, (*question, knowledge), {"threads": 2})
        np.testing.assert_array_equal(asked.get(timeout=60).samples, expected)
        if method == "fork":
            data = ft.datasets.penguins().iloc[::9]
            learnt = pool.apply_async(ft.learn, (data,), THREADED | {"model": model})
            assert learnt.get(timeout=60).id == knowledge.id
    np.testing.assert_array_equal(knowledge.pr(*question, threads=2).samples, expected)


def test_a_failed_or_interrupted_call_leaves_all_as_it_was(model, monkeypatch):
    def ctrl_c(*arguments, **options):
        raise KeyboardInterrupt

    knowledge = learn(model)
    expected = ask(knowledge)
    with pytest.raises(ft.InputError):
        knowledge.pr({"species": "Emperor"})
    with monkeypatch.context() as patch:
        patch.setattr(_core, "advance", ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            learn(model)
    np.testing.assert_array_equal(ask(knowledge), expected)
    np.testing.assert_array_equal(ask(learn(model)), expected)


@pytest.mark.parametrize(
    ("setting", "expected"), [("3", 3), ("2,1", 2), ("", 5), ("0", 5), ("x", 5), ("99999", 1024)]
)
def test_default_threads_follow_the_environment_or_the_affinity(monkeypatch, setting, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4, 6, 8}, raising=False)
    assert thread_count(None) == expected
    assert thread_count(7) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
def test_jobs_past_the_limits_are_refused_under_a_memory_cap():
    script = """
import resource, numpy as np, pandas as pd, finetti as ft
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
def zeros(rows, columns):
    return pd.DataFrame(np.broadcast_to(np.int8(0), (rows, columns)), copy=False)
def bits(count):
    return {j: ft.Nominal([0, 1]) for j in range(count)}
small = dict(n_samples=8, n_chains=2, max_sweeps=8)
knowledge = ft.learn(None, bits(30), **small)
for job in [
    lambda: ft.learn(zeros(50_000_001, 1)),
    lambda: ft.learn(zeros(2, 5001)),
    lambda: ft.learn(None, {"code": ft.Nominal(range(100_001))}),
    lambda: ft.learn(None, {"code": ft.Nominal(range(100_000))}, n_samples=10**5),
    lambda: ft.learn(None, bits(500), model="product", n_samples=10**4),
    lambda: ft.learn(zeros(200_000, 2), bits(2), n_chains=1024),
    lambda: knowledge.grid(range(30)),
    lambda: knowledge.pr(zeros(10**5, 1), zeros(10**5, 1)),
]:
    try:
        job()
    except ft.InputError as error:
        print(error)
"""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | threads,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    mends = [
        "random part of the rows",
        "Choose the columns",
        "Group its rare levels",
        "limit is 32.0 GB. Lower n_samples",
        "may use 2.0 GB. Lower n_samples",
        "may use 2.0 GB. Lower n_chains",
        "Name fewer variates",
        "ask in parts",
    ]
    for mend, message in zip(mends, done.stdout.splitlines(), strict=True):
        assert mend in message
