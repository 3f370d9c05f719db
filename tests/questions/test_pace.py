"""The sizes of a question's parts, by a clock that the tests wind."""

import numpy as np
import pytest

from finetti.questions import asking, pace

N_DRAWS = 3600


@pytest.fixture
def part_seconds(monkeypatch):
    """Goes through a question at the given costs, and checks that it has each answer once."""

    def run(shape, per_answer, fixed=0.0):
        seconds, visits = [], np.zeros(shape, int)
        monkeypatch.setattr(pace, "perf_counter", lambda: sum(seconds))
        for tile in pace.Pace(visits.size, N_DRAWS).tiles(*shape):
            visits[tile] += 1
            assert visits[tile].size * N_DRAWS <= asking.CHUNK_NUMBERS
            seconds.append(fixed + per_answer * visits[tile].size)
        assert (visits == 1).all()
        return seconds

    return run


@pytest.mark.parametrize("shape", [(3, 500), (500, 1), (60, 70)])
@pytest.mark.parametrize("per_answer", [1e-3, 0.02])
def test_parts_take_about_a_fifth_of_a_second(part_seconds, shape, per_answer):
    seconds = part_seconds(shape, per_answer)
    assert max(seconds) < 0.25
    assert len(seconds) < 5 + sum(seconds) / 0.1


def test_cheap_answers_soon_come_in_the_largest_parts(part_seconds):
    largest = asking.CHUNK_NUMBERS // N_DRAWS
    assert len(part_seconds((3, 10 * largest), 1e-6)) <= 35


def test_a_high_fixed_cost_is_not_paid_for_every_answer(part_seconds):
    assert len(part_seconds((500, 1), 1e-3, fixed=1.0)) <= 10  # each twice the one before


@pytest.mark.parametrize(("shape", "parts"), [((3, 4), 1), ((0, 5), 0)])
def test_a_small_question_is_not_divided(part_seconds, shape, parts):
    assert len(part_seconds(shape, 0.02)) == parts
