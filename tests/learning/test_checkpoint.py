"""Whatever ends a run, the same call goes on from its checkpoint to the same draws."""

import errno
import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import finetti as ft
from finetti import _core
from finetti.files import read_arrays
from finetti.learning import chains, checkpoint, checks

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")

# Checked at 960 sweeps of each chain, in vain, and again at 1,600.
TWO_STAGES = {"max_sweeps": 3328, "min_ess": 1e6}


def interrupt(monkeypatch, owner, name, at_call, error=KeyboardInterrupt):
    original, calls = getattr(owner, name), itertools.count(1)

    def interrupted(*arguments, **options):
        if next(calls) == at_call:
            raise error
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, interrupted)


def stored_sweeps(path):
    return sum(read_arrays(path)[0]["sweeps"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr(chains, "SLICE_SECONDS", 0.0)  # one sweep at a time


def test_ctrl_c_in_warm_up_in_a_check_and_in_a_later_stage(
    table, tiny, model, path, monkeypatch, short_slices, assert_same
):
    options = tiny | TWO_STAGES | {"model": model}
    reached = []
    for owner, name, at_call in [
        (_core, "advance", 2),  # one chain has not started
        (_core, "advance", 300),
        (chains, "merged", 1602),  # between the two chains' draws
        (checks, "monitored", 1),
        (_core, "advance", 700),
    ]:
        with monkeypatch.context() as patch:
            interrupt(patch, owner, name, at_call)
            with pytest.raises(KeyboardInterrupt):
                ft.learn(table, checkpoint=path, **options)
        reached.append(stored_sweeps(path))
    assert reached == [1, 300, 1101, 1920, 2619]
    assert_same(ft.learn(table, checkpoint=path, **options), ft.learn(table, **options))


def test_a_signal_during_a_slice_loses_none_of_its_draws(table, tiny, path, assert_same):
    options = tiny | {"n_samples": 400, "max_sweeps": 3000, "min_ess": np.inf}
    expected = ft.learn(table, **options)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for delay in (0.03, 0.05, 0.06, 0.07):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, delay)
                ft.learn(table, checkpoint=path, **options)
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            except KeyboardInterrupt:
                pass
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert_same(ft.learn(table, checkpoint=path, **options), expected)


def test_kill_9(table, tiny, model, path, tmp_path, assert_same):
    table.to_csv(data := tmp_path / "data.csv", index=False)
    options = tiny | {"model": model}
    script = f"""
import os, finetti as ft
from finetti.learning import chains, checkpoint
chains.SLICE_SECONDS = checkpoint._LEAST_INTERVAL = checkpoint._WORK_PER_SAVE = 0
saves = iter(range(130, -1, -1))
os.fsync = lambda file: next(saves) or os.kill(os.getpid(), 9)
ft.learn({str(data)!r}, checkpoint={str(path)!r}, **{options})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert stored_sweeps(path) == 129
    assert len(list(tmp_path.iterdir())) == 3
    assert_same(ft.learn(data, checkpoint=path, **options), ft.learn(data, **options))
    assert set(tmp_path.iterdir()) == {data, path}


def test_a_full_disk_costs_neither_the_run_nor_the_older_checkpoint(
    table, tiny, model, path, monkeypatch, short_slices, assert_same
):
    options = tiny | {"model": model}
    with monkeypatch.context() as patch:
        interrupt(patch, _core, "advance", 250)
        with pytest.raises(KeyboardInterrupt):
            ft.learn(table, checkpoint=path, **options)
    before, expected = path.read_bytes(), ft.learn(table, **options)
    interrupt(monkeypatch, os, "fsync", 1, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.warns(UserWarning, match="keeps its earlier state.*No space left"):
        assert_same(ft.learn(table, checkpoint=path, **options), expected)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
    assert_same(ft.learn(table, checkpoint=path, **options), expected)


def test_a_failure_in_the_core_is_not_saved(table, tiny, path, monkeypatch, short_slices):
    interrupt(monkeypatch, _core, "advance", 50, MemoryError)
    monkeypatch.setattr(checkpoint, "_LEAST_INTERVAL", np.inf)
    with pytest.raises(MemoryError):
        ft.learn(table, checkpoint=path, **tiny)
    assert stored_sweeps(path) == 0


def test_without_a_seed_the_stored_one_is_used(
    table, tiny, path, monkeypatch, short_slices, assert_same
):
    interrupt(monkeypatch, _core, "advance", 2)
    with pytest.raises(KeyboardInterrupt):
        ft.learn(table, checkpoint=path, **tiny | {"seed": None})
    seed = read_arrays(path)[0]["entropy"]
    resumed = ft.learn(table, checkpoint=path, **tiny | {"seed": None})
    assert_same(resumed, ft.learn(table, **tiny | {"seed": seed}))


def test_a_finished_run_is_returned_again_without_a_sweep(
    table, tiny, path, monkeypatch, assert_same
):
    first = ft.learn(table, checkpoint=path, **tiny)
    monkeypatch.delattr(_core, "advance")
    assert_same(ft.learn(table, checkpoint=path, **tiny | {"threads": 2}), first)


@pytest.mark.parametrize("sweeps", [430, 800, 2100])
def test_a_raised_cap_goes_on_along_the_same_chains(table, tiny, path, sweeps):
    options = tiny | {"min_ess": np.inf}
    ft.learn(table, checkpoint=path, **options)
    longer = ft.learn(table, checkpoint=path, **options | {"max_sweeps": sweeps})
    done, thinning = longer.diagnostics.sweeps, longer.diagnostics.thinning
    assert sweeps - 2 * thinning < done <= sweeps
    every = ft.learn(table, **options | {"max_sweeps": done, "n_samples": done})
    weights = every.posterior.components[0, every.posterior.first[:-1]].reshape(2, -1)
    np.testing.assert_array_equal(
        longer.posterior.components[0, longer.posterior.first[:-1]].reshape(2, -1),
        weights[:, thinning - 1 :: thinning][:, -20:],
    )


def test_another_runs_checkpoint_is_refused_and_kept(table, tiny, path):
    metadata = ft.guess_metadata(table)
    options = tiny | {"data": table, "metadata": metadata}
    ft.learn(checkpoint=path, **options)
    before = path.read_bytes()
    for change, complaint in [
        ({"data": table.iloc[::-1]}, "its data"),
        ({"data": table.replace({2007: 2008})}, "its data"),
        ({"aux_data": table}, "aux_data"),
        ({"metadata": metadata | {"sex": ft.Nominal(["female", "male", "x"])}}, "metadata"),
        ({"model": "product"}, "its model"),
        ({"model": ft.FactorModel(components=5)}, "its model"),
        ({"seed": 2}, "its seed"),
        ({"n_chains": 4}, "its n_chains"),
        ({"n_samples": 60}, "its n_samples"),
        ({"max_sweeps": 100}, "needs max_sweeps=400"),
    ]:
        with pytest.raises(ft.InputError, match=complaint):
            ft.learn(checkpoint=path, **options | change)
        assert path.read_bytes() == before


def test_any_other_file_is_refused_and_kept(table, tiny, path):
    knowledge = ft.learn(table, checkpoint=path, **tiny)
    whole = path.read_bytes()
    knowledge.save(path)
    for content in (path.read_bytes(), whole[:-100], whole.replace(b"plan", b"plam"), b"a,b\n"):
        path.write_bytes(content)
        with pytest.raises(ft.InputError, match="damaged, or is not a checkpoint"):
            ft.learn(table, checkpoint=path, **tiny)
        assert path.read_bytes() == content


def test_an_unusable_path_is_refused(table, tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "run", True):
        with pytest.raises(ft.InputError, match=r"path|folder"):
            ft.learn(table, checkpoint=path)
