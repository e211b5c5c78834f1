"""Someone who joins after the last training rating."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.models.data import UNKNOWN

RATINGS = nextpour.synthesize(20_000, users=200, beers=200, seed=2).select(
    "user", "beer", "rating", "time"
)
LAST, (CULT, *OTHERS) = RATINGS["time"].max(), RATINGS["beer"].value_counts(sort=True)["beer"][:21]


@pytest.fixture(scope="module")
def model():
    """Lately, 800 people have joined to rate one beer. Half give CULT a star more than usual."""
    random, means = (
        np.random.default_rng(0),
        dict(RATINGS.group_by("beer").agg(pl.mean("rating")).rows()),
    )
    beers = [CULT] * 400 + OTHERS * 20
    visits = pl.DataFrame(
        {
            "user": [f"visitor {n}" for n in range(800)],
            "beer": beers,
            "rating": [min(means[b] + (b == CULT) + random.normal(0, 0.3), 5) for b in beers],
            "time": [LAST - timedelta(days) for days in random.uniform(0, 300, 800)],
        }
    )
    return nextpour.train(pl.concat([RATINGS, visits]), sweeps=12, choice=False)


def asked(model, days):
    beers = model.catalogue.positions(pl.Series([CULT, *OTHERS]))
    return model.query(UNKNOWN, beers, model.scorer.posterior.last + days)


def test_a_beer_that_draws_fans_is_expected_to_please_a_newcomer_more(model):
    cult, *others = model.scorer.posterior.newcomer_effect(asked(model, 30))
    assert cult > max(*others, 0)
    assert not model.scorer.posterior.newcomer_effect(asked(model, -30)).any()


def test_newcomers_are_like_the_latest_visitors_at_first_and_like_members_later(model):
    fitted = model.scorer.posterior
    soon, later = fitted.user_vectors(np.full(2, UNKNOWN), fitted.last + np.array([2, 5000]))
    assert (soon - later) @ fitted.typical_beer > 0.03


@pytest.mark.parametrize("days", [1e-3, 30, 1e5])
def test_the_parts_add_up_to_the_prediction(model, days):
    query = asked(model, days)
    parts = model.scorer.terms(query).values()
    assert sum(parts) == pytest.approx(model.scorer.predict(query).mean, abs=1e-4)
