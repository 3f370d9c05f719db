"""Chains on an executor give the draws of a local run."""

import multiprocessing
import os
import signal
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import finetti as ft
from finetti.files import read_arrays
from finetti.learning import checkpoint, remote

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")


def fatal_task(executor, number, marker):
    """An executor whose task of this number kills its worker, the first time that it runs."""

    def work_then_die(function, task):
        result = function(task)
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    class Fatal(Executor):
        count = 0

        def submit(self, function, task):
            self.count += 1
            if self.count == number:
                return executor.submit(work_then_die, function, task)
            return executor.submit(function, task)

    return Fatal()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_process_pool(table, tiny, method, assert_same):
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        for model in ("factor", "product"):
            options = tiny | {"model": model, "n_chains": 3}
            assert_same(ft.learn(table, executor=pool, **options), ft.learn(table, **options))


def test_a_state_carries_everything_from_one_sweep_to_the_next(
    table, tiny, model, monkeypatch, assert_same
):
    monkeypatch.setattr(remote, "_TASK_SECONDS", 0)
    monkeypatch.setattr(remote, "_WORK_PER_SETUP", 0)
    table = table.assign(coarse=([ft.at_least(2.5), 1.25, None, ft.between(1, 4), 3.5] * 8)[:39])
    options = tiny | {"model": model, "max_sweeps": 200}
    with ThreadPoolExecutor(1) as pool:
        assert_same(ft.learn(table, executor=pool, **options), ft.learn(table, **options))


def test_a_broken_pool_raises_and_its_checkpoint_goes_on_anywhere(
    table, tiny, tmp_path, monkeypatch, assert_same
):
    monkeypatch.setattr(checkpoint, "_LEAST_INTERVAL", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    options = tiny | {"max_sweeps": 3328, "min_ess": 1e6, "model": "product"}
    path = tmp_path / "run"

    class Breaking(ProcessPoolExecutor):
        def submit(self, function, task):
            if task.stage.until > 960:
                return super().submit(os._exit, 1)
            return super().submit(function, task)

    with Breaking(1, multiprocessing.get_context("fork")) as pool, pytest.raises(BrokenExecutor):
        ft.learn(table, executor=pool, checkpoint=path, **options)
    assert read_arrays(path)[0]["sweeps"] == [960, 960]
    stopped, expected = path.read_bytes(), ft.learn(table, **options)
    assert_same(ft.learn(table, checkpoint=path, **options), expected)
    path.write_bytes(stopped)
    with ThreadPoolExecutor(1) as pool:
        assert_same(ft.learn(table, executor=pool, checkpoint=path, **options), expected)


def test_only_an_executor_is_taken(table):
    with pytest.raises(ft.InputError, match="get_executor"):
        ft.learn(table, executor="dask")


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_dask_with_a_worker_killed_midway(table, tiny, model, client, tmp_path, assert_same):
    options = tiny | {"model": model, "max_sweeps": 3328, "min_ess": 1e6}
    executor = fatal_task(client.get_executor(), 3, marker := tmp_path / "killed")
    assert_same(ft.learn(table, executor=executor, **options), ft.learn(table, **options))
    assert marker.exists()


def test_dask_scores_a_frame_by_partitions(table, tiny, client):
    import dask
    import dask.dataframe as dd

    def score(part, knowledge):
        p = knowledge.pr({"species": "Adelie"}, part[["bill_len", "sex"]], n_samples=0, threads=1)
        return part.assign(adelie=p.values[0])

    knowledge = ft.learn(table, executor=client.get_executor(), **tiny)
    frame = dd.from_pandas(table, npartitions=3)
    meta = dict(frame.dtypes) | {"adelie": float}
    scored = frame.map_partitions(score, dask.delayed(knowledge, traverse=False), meta=meta)
    np.testing.assert_array_equal(scored.compute()["adelie"], score(table, knowledge)["adelie"])
