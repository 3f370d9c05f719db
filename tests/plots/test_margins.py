import matplotlib.pyplot as plt
import numpy as np
import pytest

import finetti as ft
from handmade import one_component

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def knowledge():
    metadata = {"sex": ft.Nominal(["f", "m"]), 0: ft.Continuous(), "town": ft.Nominal(range(50))}
    towns = np.arange(1, 51) / np.arange(1, 51).sum()
    return one_component(metadata, {"sex": [0.3, 0.7], 0: (0.0, 1.0), "town": list(towns)})


def test_each_variate_gets_a_panel(knowledge):
    sex, number, town = knowledge.plot()
    sex.figure.draw_without_rendering()
    assert sex.get_title() == "sex"
    assert sex.lines[0].get_xdata() == pytest.approx([0.3, 0.7])
    assert np.trapezoid(*number.lines[0].get_data()[::-1]) == pytest.approx(1, abs=0.01)
    assert "commonest 30" in town.get_title()
    assert [label.get_text() for label in town.get_yticklabels()] == list(map(str, range(20, 50)))


def test_named_variates_go_on_the_axes_given(knowledge):
    _, axes = plt.subplots(2)
    assert list(knowledge.plot([0, "sex"], ax=axes)) == list(axes)
    assert [ax.get_title() for ax in axes] == ["0", "sex"]
    with pytest.raises(ft.InputError, match="2 axes for 3 variates"):
        knowledge.plot(ax=axes)
