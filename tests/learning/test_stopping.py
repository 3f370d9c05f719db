"""The stages, the caps, and the clock. Time is simulated, so that no test depends on speed."""

import gc
import math
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import finetti as ft
from finetti import _core
from finetti.learning import checks, learn, monitors, run
from finetti.learning.held import Draw
from finetti.learning.schedule import stages, up_to
from finetti.posterior import Posterior

pytestmark = pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")


@pytest.mark.parametrize("draws", [1, 2, 7, 20, 450])
def test_every_stage_finds_its_draws_among_those_of_the_one_before(draws):
    for cap in np.unique(np.geomspace(draws, 1e6, 150).astype(int)).tolist():
        plan = stages(draws, cap)
        for each, limit in [(plan, cap), (up_to(plan, 7 * cap), 7 * cap)]:
            assert limit - each[-1].thinning < each[-1].until <= limit
            assert all(s.warm_up >= 0 and s.until % s.thinning == 0 for s in each)
            for before, after in pairwise(each):
                assert after.until > before.until
                assert after.thinning % before.thinning == 0
                assert after.warm_up + after.thinning > before.warm_up
        assert up_to(plan, cap) == plan


@pytest.fixture
def clock(monkeypatch):
    """Seconds pass only in preparation, in sweeps and in checks, at the rates set here."""
    clock = SimpleNamespace(now=0.0, preparation=1.0, sweep=0.01, check=0.2, draw=0.002)
    clock.monotonic = lambda: clock.now
    for module in (learn, run, checks):
        monkeypatch.setattr(module, "time", clock)
    prepare, advance = learn.prepare_sample, _core.advance

    def slow_prepare(*arguments):
        clock.now += clock.preparation
        return prepare(*arguments)

    def slow_advance(chains, *, seconds, **options):
        draws = [[] for _ in chains]
        for _ in range(max(1, int(seconds / clock.sweep))):
            if min(chain.sweeps for chain in chains) < options["until"]:
                clock.now += clock.sweep
                for held, new in zip(draws, advance(chains, seconds=0, **options), strict=True):
                    held += new
        return draws

    def slow_monitored(metadata, posterior, threads):
        clock.now += clock.check + clock.draw * posterior.n_draws
        return monitors.monitored(metadata, posterior, threads)

    monkeypatch.setattr(learn, "prepare_sample", slow_prepare)
    monkeypatch.setattr(_core, "advance", slow_advance)
    monkeypatch.setattr(checks, "monitored", slow_monitored)
    monkeypatch.setattr(learn, "default_cap", lambda *shape: 60)
    return clock


@pytest.fixture
def unsettled(table, tiny):
    return tiny | {"data": table, "model": "product", "max_sweeps": None, "min_ess": 1e6}


@pytest.mark.parametrize(
    ("seconds", "sweep", "n_samples"),
    [(3, 0.01, 40), (5, 0.001, 3600), (14, 0.01, 40), (20, 0.01, 400), (20, 3, 40)],
)
def test_max_seconds_covers_preparation_and_the_last_check(
    unsettled, clock, seconds, sweep, n_samples
):
    clock.sweep = sweep
    knowledge = ft.learn(**unsettled | {"n_samples": n_samples}, max_seconds=seconds)
    assert abs(clock.now - seconds) <= max(0.1 * seconds, sweep)
    assert 0 < knowledge.posterior.n_draws <= n_samples
    assert 0 < knowledge.pr({"sex": "male"}).values.item() < 1


def test_a_run_with_no_time_still_answers_and_warns(unsettled, clock):
    with pytest.warns(ft.ConvergenceWarning):
        knowledge = ft.learn(**unsettled, max_seconds=1e-3)
    assert knowledge.diagnostics.sweeps == knowledge.posterior.n_draws == 2


def test_more_seconds_go_on_from_a_checkpoint(unsettled, clock, tmp_path):
    first, second = (
        ft.learn(**unsettled, max_seconds=5, checkpoint=tmp_path / "run").diagnostics.sweeps
        for _ in range(2)
    )
    assert 1.8 * first < second < 2.2 * first


def test_which_cap_holds(unsettled, clock):
    def sweeps(**options):
        return ft.learn(**unsettled | options).diagnostics.sweeps

    assert sweeps(min_ess=math.inf) == 2 * 60
    assert 2 * 60 * 15 < sweeps(min_ess=40) <= 2 * 60 * 16
    assert sweeps(max_seconds=25) > 2 * 60 * 16
    assert sweeps(max_seconds=1e3, max_sweeps=200) == 200
    with pytest.raises(ft.InputError, match="40 draws cannot have an ESS of 41"):
        sweeps(min_ess=41)


def test_time_to_spare_changes_nothing(table, tiny, model, assert_same):
    options = tiny | {"model": model, "n_samples": 14}
    assert_same(ft.learn(table, max_seconds=1e4, **options), ft.learn(table, **options))


def test_a_check_goes_through_the_draws_in_parts_and_misses_none(table, tiny, model):
    knowledge = ft.learn(table, model=model, **tiny | {"n_samples": 150})
    labels, traces = monitors.monitored(knowledge.metadata, knowledge.posterior, 1)
    for label, trace in zip(
        knowledge.diagnostics.labels, knowledge.diagnostics.traces, strict=True
    ):
        assert any(np.allclose(trace, t) for t, a in zip(traces, labels, strict=True) if a == label)


def test_draws_do_not_pile_up(table, tiny, monkeypatch):
    held, check = [], checks.Checker.check

    def alive():
        gc.collect()
        return sum(type(each) in (Draw, Posterior) for each in gc.get_objects())

    def counting(*arguments):
        held.append(alive())
        return check(*arguments)

    before = alive()
    monkeypatch.setattr(checks.Checker, "check", counting)
    ft.learn(table, model="product", **tiny | {"max_sweeps": 13_000, "min_ess": 1e6})
    assert len(held) >= 3
    assert max(held) <= before + 40
