"""The built-in prior, the script that fits it, and its accuracy on the real histories."""

import numpy as np
import pytest

from nextpour.drinker.posterior import Problem
from nextpour.drinker.prior import PopulationPrior, built_in
from nextpour.drinker.ratings import rated_beers
from nextpour.drinker.regression import Design, Regression
from nextpour.drinker.terms import BEER_DENSE, style_numbers
from scripts.fit_prior.__main__ import read_people
from scripts.fit_prior.replay import replay, scores
from scripts.fit_prior.spreads import fit_spreads


def test_the_prior_is_fitted_for_todays_terms():
    prior = built_in()
    terms = {*PopulationPrior(prior, rated_beers(None)).terms, "noise"}
    assert set(prior.taste) == set(prior.crowd) == terms
    assert len(prior.weights) == len(BEER_DENSE)


def test_styles_that_the_same_people_like_lie_close():
    def apart(one, other):
        rows = built_in().affinity_table[[style_numbers()[one], style_numbers()[other]]]
        return np.linalg.norm(rows[0] - rows[1])

    assert apart("tripel", "saison") < apart("tripel", "american-ipa")
    assert apart("stout", "porter") < apart("stout", "hefeweizen")


def test_planted_spreads_are_recovered():
    chance, rows = np.random.default_rng(0), 300

    def problem():
        keys = chance.integers(40, size=(rows, 2)) + np.array([0, 40])
        effects = chance.normal(size=80) * np.repeat([0.5, 0.2], 40)
        target = chance.normal() + effects[keys].sum(axis=1) + 0.3 * chance.normal(size=rows)
        design = Design(np.ones((rows, 1)), keys, np.ones((rows, 2)))
        return Problem(Regression(design), target, np.ones(rows), np.zeros(rows), np.zeros(3))

    terms = ["level", "wide", "narrow"]
    start = dict.fromkeys([*terms, "noise"], 0.25)
    found = fit_spreads([problem() for _ in range(6)], terms, start, steps=6)
    assert [found[t] for t in ("wide", "narrow", "noise")] == pytest.approx(
        [0.5, 0.2, 0.3], rel=0.15
    )


def test_real_histories_are_predicted_well(real_data):
    cuts = [cut for person in read_people(real_data / "drinkers") for cut in person.cuts]
    found = scores(replay(cuts, built_in()))
    limits = {
        "whole history, plain menu": (0.495, 0.34),
        "whole history, crowd scores": (0.415, 0.29),
        "20 ratings, plain menu": (0.62, 0.27),
        "20 ratings, crowd scores": (0.535, 0.29),
    }
    for case, (rmse, lift) in limits.items():
        assert found[case].rmse <= rmse, case
        assert found[case].lift >= lift, case
        assert 0.76 <= found[case].coverage <= 0.85, case
