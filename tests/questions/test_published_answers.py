"""The product model gives the quantiles, information and decisions that Prova publishes."""

import numpy as np
import pytest

import published

QUARTERS = [0.25, 0.5, 0.75]
TWO_STEPS = 0.2 + 1e-9


def test_quartiles():
    knowledge = published.fit("two_variates")
    q = knowledge.quantile("bill_len", QUARTERS, {"species": [None, "Adelie"]})
    found = {"values": q.values[:, 0], "low": q.quantiles[:, 0, 0], "high": q.quantiles[:, 0, -1]}
    for part, figures in published.QUARTILES.items():
        assert found[part] == pytest.approx(figures, abs=TWO_STEPS)
    assert q.values[:, 1] == pytest.approx(published.ADELIE_QUARTILES, abs=TWO_STEPS)


@pytest.mark.parametrize(("name", "y1", "y2"), published.INFORMATION)
def test_information(name, y1, y2):
    information = published.fit(name).mutual_information(y1, y2, quantiles=[0.055, 0.945])
    figures = published.INFORMATION[name, y1, y2]
    tolerance = max(0.015, 3 * figures.get("accuracy", 0))
    found = {
        "value": pytest.approx(information.values[0], abs=tolerance),
        "quantiles": pytest.approx(information.quantiles[0], abs=tolerance),
        "r_gauss": pytest.approx(information.r_gauss[0], abs=0.02),
    }
    for part in figures.keys() - {"accuracy"}:
        assert figures[part] == found[part]


def test_contrasts():
    figures, tolerance = published.CONTRAST, published.tolerance("first60").quantile
    p = published.fit("first60").pr("species", {"island": "Biscoe"}, quantiles=figures["levels"])
    gentoo, chinstrap = p.sel(species="Gentoo"), p.sel(species="Chinstrap")
    difference, ratio = gentoo - chinstrap, gentoo / chinstrap
    assert difference.quantiles.ravel() == pytest.approx(
        figures["difference"], abs=tolerance * difference.samples.std()
    )
    assert np.log(ratio.quantiles.ravel()) == pytest.approx(
        np.log(figures["ratio"]), abs=tolerance * np.log(ratio.samples).std()
    )


def test_decision():
    figures = published.DECISION
    decision = published.fit("two_variates").pr("species").expected_utility(figures["utility"])
    allowed = published.tolerance("two_variates").value * decision.samples[:, 0].std(axis=-1)
    assert (np.abs(decision.values[:, 0] - figures["values"]) < allowed).all()
    assert decision.probability_best[:, 0] == pytest.approx(figures["probability_best"], abs=0.08)
