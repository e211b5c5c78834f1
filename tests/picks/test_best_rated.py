import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.picks import best_rated

RATINGS = nextpour.synthesize(40_000, users=600, beers=1500, seed=5)
UNRATED_USERS = RATINGS["user"].unique().sort().head(20).implode()
SOME_UNRATED = RATINGS.with_columns(
    pl.when(~pl.col("user").is_in(UNRATED_USERS)).then("rating").alias("rating")
)


@pytest.fixture(scope="module", params=["all rated", "some unrated"])
def model(request):
    return nextpour.train(RATINGS if request.param == "all rated" else SOME_UNRATED, sweeps=6)


@pytest.mark.parametrize("day", [np.nan, 14_000, 30_000])
def test_no_score_is_above_its_bound(model, day):
    users, beers = (np.arange(len(ids), dtype=np.int32) for ids in (model.users, model.catalogue))
    bound = model.scorer.upper_bound(model.data, beers, day)
    level, reach = bound.of_users(users)
    most = level[:, None] + bound.usual + np.outer(reach, bound.spread)
    assert (model.scorer.catalogue_scorer(model.data, beers, day)(users) <= most + 1e-5).all()


@pytest.mark.parametrize("asked", [{}, {"top": 1}, {"max_abv": 9}, {"repeats": True}])
def test_lists_are_those_of_scoring_every_beer(model, asked, monkeypatch):
    monkeypatch.setattr(best_rated, "_HEAD_SIZES", [])
    expected = model.recommend(everyone=True, by="rating", **asked)
    monkeypatch.setattr(best_rated, "_HEAD_SIZES", [12, 48, 192])
    monkeypatch.setattr(best_rated, "_LEAST_HEAD", 1)
    found = model.recommend(everyone=True, by="rating", **asked)
    assert found["user"].equals(expected["user"])
    assert found["predicted"].to_numpy() == pytest.approx(expected["predicted"], abs=1e-5)
    assert (found["beer"] == expected["beer"]).mean() > 0.999  # rounding may swap a near tie


def test_most_users_are_settled_before_every_beer_is_scored(model, monkeypatch):
    scored, among = [], best_rated.BestRated._among

    def counted(self, head, users, top):
        scored.append(len(head.beers) * len(users))
        return among(self, head, users, top)

    monkeypatch.setattr(best_rated.BestRated, "_among", counted)
    model.recommend(everyone=True, by="rating", top=3)
    assert 0 < sum(scored) < len(model.users) * len(model.catalogue) / 2


def test_beers_that_are_all_alike_have_a_bound():
    ratings = RATINGS.select("user", "beer", rating=3 + pl.col("user").rank("dense") % 3)
    found = nextpour.train(ratings, sweeps=4).recommend(everyone=True, by="rating")
    assert found.height == 10 * ratings["user"].n_unique()
