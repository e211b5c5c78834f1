"""A strong taste is kept, and the same ratings give the same answer by every way of asking."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nextpour
from benchmarks.newcomers import WAYS, answers, differences, planted_users, smallest_gap
from nextpour.models.data import UNKNOWN

RATINGS = nextpour.synthesize(24_000, users=400, beers=500, seed=5).cast({"user": pl.String})
BEERS = RATINGS.filter(pl.len().over("beer") >= 10).unique("beer", maintain_order=True)
PLANTED = planted_users(RATINGS, BEERS)
ORDINARY = pl.col("user").is_in(RATINGS["user"].unique().sort()[:8].implode())


def rated(beers, user, rating):
    return beers.with_columns(user=pl.lit(user), rating=pl.lit(rating, RATINGS["rating"].dtype))


def predicted(model, user, beers):
    return model.predict(beers.select("beer", user=pl.lit(user)))["predicted"]


def folded(model, beers, ratings):
    """A query of the whole catalogue, and the scorer for a new user who gave these ratings."""
    query = model.query(0, model.catalogue.positions(beers["beer"]), np.nan)
    scorer = model.scorer.fold_in(query, np.asarray(ratings, float))
    return scorer, model.query(0, np.arange(len(model.catalogue)), np.nan)


@pytest.fixture(scope="module")
def model():
    return nextpour.train(RATINGS, sweeps=30)


def test_every_way_of_asking_gives_the_same_answer():
    own = pl.concat([RATINGS.filter(ORDINARY), PLANTED])
    among = BEERS.join(PLANTED, "style", "semi")["beer"].gather_every(2).to_list()
    found = answers(RATINGS.filter(~ORDINARY), own, among)
    worst = differences(found).select("user", most=pl.max_horizontal(WAYS))
    assert worst.height == own["user"].n_unique()
    assert worst.filter(ORDINARY)["most"].pow(2).mean() ** 0.5 < 0.10
    assert worst.filter(~ORDINARY)["most"].max() < 0.15
    assert smallest_gap(found, PLANTED) > 1.5


def test_a_quick_run_keeps_a_taste_for_styles_or_breweries_but_not_noise():
    style, brewery = (
        [BEERS.filter(pl.col(column) == name) for name in names]
        for column in ("style", "brewery")
        for names in [BEERS[column].value_counts().sort("count", column)[column].tail(2)]
    )
    erratic = BEERS.join(pl.concat(style), "beer", "semi").sort("style")
    own = [rated(erratic[::2], "erratic", 5), rated(erratic[1::2], "erratic", 1.5)]
    for user, (loved, hated) in {"style": style, "brewery": brewery}.items():
        own += [rated(loved[:5], user, 5), rated(hated[:5], user, 1.5)]
    model = nextpour.train(pl.concat([RATINGS, *own]), preset="quick")
    for user, (loved, hated) in {"style": style, "brewery": brewery}.items():
        assert (
            predicted(model, user, loved[5:]).min() > predicted(model, user, hated[5:]).max() + 1.5
        )
    assert model.scorer.posterior.taste_scales["user_style"][model.user_position("erratic")] < 2


def test_one_odd_rating_is_not_a_strong_taste(model):
    beers = BEERS.head(20)
    usual = predicted(model, "nobody", beers).to_numpy()
    ordinary, query = folded(model, beers, usual)
    odd, _ = folded(model, beers, usual - 1.5 * (np.arange(20) == 0))
    assert np.abs(odd.predict(query).mean - ordinary.predict(query).mean).max() < 0.5


def test_a_strong_taste_leaves_untried_styles_open(model):
    own = PLANTED.filter(user="planted 0")
    scorer, query = folded(model, own, own["rating"])
    found = scorer.predict(query)
    tried = model.catalogue.beers["style"].is_in(own["style"].implode()).to_numpy()
    assert (found.high - found.low)[tried].max() < (found.high - found.low)[~tried].min()


def test_disliking_acclaimed_beers_is_not_loving_the_worst():
    raters = RATINGS.unique("user", maintain_order=True).head(100)
    by_mean = BEERS.join(RATINGS.group_by("beer").agg(mean=pl.mean("rating")), "beer").sort("mean")
    poor, acclaimed = by_mean.drop("mean").head(25), by_mean.drop("mean").tail(25)
    worst = pl.concat([poor.head(1)] * 100).with_columns(
        raters["user"], raters["time"], beer=pl.lit("worst"), name=pl.lit("Chili Beer")
    )
    worst = worst.with_columns(pl.Series("rating", [1, 1.5, 2, 1.5] * 25, RATINGS["rating"].dtype))
    own = pl.concat([rated(poor, "contrary", 5), rated(acclaimed, "contrary", 1)])
    model = nextpour.train(pl.concat([RATINGS, worst, own]), sweeps=30)
    last = RATINGS["time"].max()  # as of today, the beer's drift would have faded a little more
    asked = {"among": ["worst"], "top": 1, "at": last}
    ways = (
        model.predict(pl.DataFrame({"user": ["contrary"], "beer": ["worst"], "time": [last]})),
        model.recommend("contrary", **asked),
        model.recommend(everyone=True, **asked).filter(user="contrary"),
        model.recommend(history=own.drop("user"), **asked),
    )
    assert max(way["predicted"].item() for way in ways) < 3
    query = model.query(model.user_position("contrary"), np.arange(len(model.catalogue)), np.nan)
    terms = model.scorer.terms(query)
    assert terms["ceiling"].min() < -0.2
    assert sum(terms.values()) == pytest.approx(model.scorer.predict(query).mean, abs=1e-4)


@pytest.mark.parametrize("columns", [(), ("time",), ("style",), ("brewery", "time")])
def test_fold_in_agrees_with_training_whatever_the_columns(columns):
    model = nextpour.train(RATINGS.select("user", "beer", "rating", *columns), sweeps=30)
    data, beers = model.data, np.arange(len(model.catalogue))
    for user in range(5):
        rows = data.rows_of(user)
        query = model.query(
            UNKNOWN, data.beer[rows], data.time[rows] if "time" in columns else np.nan
        )
        again = model.scorer.fold_in(query, data.rating[rows]).predict(
            model.query(0, beers, np.nan)
        )
        trained = model.scorer.predict(model.query(user, beers, np.nan))
        assert np.sqrt(np.mean((again.mean - trained.mean) ** 2)) < 0.08
        assert again.high - again.low == pytest.approx(trained.high - trained.low, rel=0.25)


def test_a_file_of_the_first_release_can_fold_in():
    model = nextpour.load(Path(__file__).parents[1] / "released" / "v1" / "bayes.model")
    beers = model.catalogue.beers.head(10)
    harsh, kind = (folded(model, beers, [rating] * 10) for rating in (2.5, 4.5))
    assert (kind[0].predict(kind[1]).mean - harsh[0].predict(harsh[1]).mean).mean() > 0.8
