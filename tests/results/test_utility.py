import numpy as np
import pandas as pd
import pytest

from finetti.errors import InputError
from made_results import probability

Y = {"state": ["ill", "well"]}
U = pd.DataFrame({"ill": [1.0, 0.0], "well": [0.0, 0.5]}, index=["treat", "wait"])


@pytest.fixture
def p():
    """For the first patient Pr(ill) is 0.1 in a quarter of the draws and 0.5 in the rest."""
    ill = np.array([np.tile([0.1, 0.5, 0.5, 0.5], 100), np.full(400, 0.2)])
    return probability(Y, {"patient": ["first", "second"]}, np.array([ill, 1 - ill]))


def test_a_decision_worked_by_hand(p):
    decision = p.expected_utility(U)
    assert decision.values == pytest.approx(np.array([[0.4, 0.2], [0.3, 0.4]]))
    assert decision.best.tolist() == ["treat", "wait"]
    assert decision.probability_best == pytest.approx(np.array([[0.75, 0], [0.25, 1]]))
    assert decision.value_of_information == pytest.approx([0.25 * (0.45 - 0.1), 0])
    assert decision.values_accuracy[0] == pytest.approx(p.values_accuracy[0])


@pytest.mark.parametrize(
    "u",
    [
        U[["well", "ill"]],
        {"treat": {"well": 0, "ill": 1}, "wait": {"ill": 0, "well": 0.5}},
        {"treat": [1, 0], "wait": [0, 0.5]},
    ],
)
def test_utilities_in_another_order_or_form_give_the_same_decision(p, u):
    assert p.expected_utility(u).to_frame().equals(p.expected_utility(U).to_frame())


def test_unlabelled_utilities_go_by_position(p):
    for u in (U.to_numpy(), U.to_numpy().tolist(), pd.DataFrame(U.to_numpy())):
        assert p.expected_utility(u).best.tolist() == [0, 1]


def test_numbered_outcomes_are_matched_by_label():
    p = probability({"ill": [1, 0]}, answers=np.array([0.9, 0.1])[:, None, None])
    assert p.expected_utility(pd.DataFrame({0: [0], 1: [1]})).values == pytest.approx(0.9)


def test_equal_actions_share_the_probability_of_being_best(p):
    assert p.expected_utility([[1, 0], [1, 0]]).probability_best == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("u", "why"),
    [
        (np.eye(3), "3 columns of utilities but 2 rows"),
        (U.rename(columns={"ill": "sick"}), "sick"),
        (U.T, "treat"),
        (U.replace(0.5, np.nan), "wait for state=well"),
        ([[1, 0], [1]], "table of numbers"),
        ("high", "table of numbers"),
        (U.iloc[:0], "no rows"),
    ],
)
def test_utilities_that_do_not_match_are_refused(p, u, why):
    with pytest.raises(InputError, match=why):
        p.expected_utility(u)


def test_outcomes_must_be_probabilities_that_cover_everything(p):
    with pytest.raises(InputError, match=r"sum to 0\.4"):
        p.sel(state="ill").expected_utility([[1], [0]])
    with pytest.raises(InputError, match="densities"):
        probability(Y, densities=1).expected_utility(U)
