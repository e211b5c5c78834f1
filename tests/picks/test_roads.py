"""The same ratings give the same answer, however they reach a bayes model."""

import pickle

import numpy as np
import polars as pl
import pytest

import nextpour

AT = "2019-07-01"
RATINGS = nextpour.synthesize(8000, users=150, beers=160)
BEERS = RATINGS.select("beer", "name", "brewery", "style", "abv").unique().sort("beer")
LOVED, HATED = "Imperial Stout", "American IPA"
PLANTED = pl.concat(
    BEERS.filter(style=style).head(6).with_columns(user=pl.lit("keen"), rating=rating)
    for style, rating in ((LOVED, 5.0), (HATED, 1.5))
)
EVERYONE = pl.concat([RATINGS, PLANTED], how="diagonal_relaxed")
BUSY = RATINGS["user"].value_counts().sort("count", "user")["user"][-20]


@pytest.fixture(scope="module")
def model():
    return nextpour.train(EVERYONE, sweeps=60)


def predicted(model, **who):
    return nextpour.pick(BEERS, model=model, at=AT, top=None, **who).sort("position")


def apart(one, other):
    return float(np.sqrt(((one["predicted"] - other["predicted"]) ** 2).mean()))


@pytest.mark.parametrize(("user", "bound"), [(BUSY, 0.10), ("keen", 0.15)])
def test_every_road_agrees(model, user, bound):
    own = EVERYONE.filter(user=user).drop("user")
    trained = predicted(model, user=user)
    pairs = BEERS.select("beer", user=pl.lit(user), time=pl.lit(AT))
    assert apart(trained, model.predict(pairs)) < 1e-5
    listed = model.recommend([user], at=AT, top=None).join(trained, "beer", suffix=" as user")
    assert listed["predicted"].to_list() == pytest.approx(listed["predicted as user"], abs=1e-4)
    for road in ({"history": own}, {"history": own.tail(1), "user": user}):
        found = predicted(model, **road)
        assert apart(trained, found) < bound
        assert set(found["scored_by"]) == {"bayes"}


def test_a_strong_taste_outlasts_training(model):
    new = predicted(model, user="keen").filter(~pl.col("had"))
    loved, hated = (new.filter(style=style)["predicted"].mean() for style in (LOVED, HATED))
    assert loved - hated >= 1.5


def test_a_history_of_ids_alone_is_understood(model):
    own = EVERYONE.filter(user="keen")
    whole, bare = (predicted(model, history=h) for h in (own, own.select("beer", "rating")))
    assert apart(whole, bare) < 1e-6


def test_a_papers_algorithm_says_when_the_taste_model_spoke(caplog):
    model = nextpour.train(RATINGS, "offsets")
    assert set(predicted(model, user=BUSY)["scored_by"]) == {"offsets"}
    assert set(predicted(model, history=PLANTED)["scored_by"]) == {"taste"}
    assert "offsets cannot learn from ratings that it was not trained on" in caplog.text


def test_a_half_member_gets_a_blend(model, invent):
    history = PLANTED.drop("user").to_dicts() + invent({"Gose": 3.5}, 12)
    assert set(predicted(model, history=history)["scored_by"]) == {"bayes and taste"}


@pytest.mark.parametrize("scale", [5, 100])
def test_contributions_add_up_on_every_road(model, invent, scale):
    stranger = invent({"Stout": 4.9, "Gose": 2})
    menu = nextpour.read_menu(
        [
            *BEERS.head(30).to_dicts(),
            {"name": stranger[0]["name"], "brewery": stranger[0]["brewery"]},
            {"name": "Zorbo"},
        ]
    )
    for rows in (stranger, PLANTED.drop("user").to_dicts() + stranger[:12], PLANTED.to_dicts()):
        history = [row | {"rating": row["rating"] * scale / 5} for row in rows]
        for drinker in (nextpour.learn(history, model, likes="sour"), nextpour.learn(history)):
            for pick in nextpour.rank(drinker, menu, top=None).rows:
                assert sum(pick.contributions.values()) == pytest.approx(pick.predicted)
                # The level is what all drinks share, not a place for what is left unexplained.
                assert 0.45 * scale < pick.contributions["level"] < 0.9 * scale


def test_a_new_rating_is_on_the_models_scale_and_replaces_the_old_one():
    model = nextpour.train(RATINGS.with_columns(pl.col("rating") * 2), "offsets")
    beer = RATINGS.filter(user=BUSY).select("beer", "name").row(0, named=True)

    def told(rating, **options):
        history = [beer | {"rating": rating, "time": options.pop("time", None)}]
        return nextpour.pick([beer], history, model, BUSY, **options).row(0, named=True)

    assert told(4)["reasons"][0] == "You gave it 4"
    assert 4 < told(4)["predicted"] < 6
    assert told(4, scale=5)["predicted"] == pytest.approx(told(8)["predicted"] / 2, abs=1e-3)
    old = RATINGS.filter(user=BUSY)["rating"][0] * 2
    assert told(1, time="1999-01-01")["reasons"][0] == f"You gave it {round(old, 2):g}"


def test_a_light_lager_fan_is_not_sent_the_worst_beers(real_data):
    ratings = pl.read_parquet(real_data / "reviews" / "snap-1m.parquet")
    model = nextpour.train(ratings, preset="quick")
    best = model.recommend(history=real_data / "cases" / "light-lager-fan.csv")
    given = ratings.group_by("beer").agg(mean=pl.col("rating").mean(), most=pl.col("rating").max())
    best = best.join(given, "beer")
    assert best["mean"].min() > 2
    assert (best["predicted"] <= best["most"] + 0.25).all()
    assert best["abv"].median() < 5.5


def test_a_model_and_a_drinker_pickle_after_any_call(model):
    drinker = nextpour.learn(PLANTED, model, likes="stout")
    before = drinker.pick(BEERS, at=AT)
    model.recommend(likes="sour", style="gueuze")
    model.similar(BEERS["beer"][0])
    assert pickle.loads(pickle.dumps(model.public())).least_raters == 5
    assert pickle.loads(pickle.dumps(drinker)).pick(BEERS, at=AT).equals(before)


def test_a_strong_dislike_reaches_the_untried_styles_of_its_family():
    others = BEERS.filter(pl.col("style") != HATED)["beer"][-4:]
    kin = pl.col("beer").is_in(others.implode())
    ratings = EVERYONE.with_columns(style=pl.when(kin).then(pl.lit("Black IPA")).otherwise("style"))
    model, menu = nextpour.train(ratings, sweeps=20), others.to_frame()
    listed = model.recommend(["keen"], among=others, at=AT, by="rating").sort("beer")
    for who in ({"user": "keen"}, {"history": PLANTED.drop("user")}):
        picks = nextpour.pick(menu, model=model, at=AT, top=None, **who).sort("beer")
        assert picks["predicted"].mean() < PLANTED["rating"].mean()
        assert apart(picks, listed) < 0.05
        assert (picks["high"] - picks["low"]).min() > 1.5  # they are still untried
        for against in picks["against"].to_list():
            assert "You rate IPAs 1.8 below your average (6 beers)" in against
