"""Picks with a trained model: for its own users, and as a stranger's prior."""

import gc
import weakref

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.models.registry import ALGORITHMS

AT = "2019-07-01"


@pytest.fixture(scope="module")
def ratings():
    return nextpour.synthesize(8000, users=150, beers=160, text=True)


@pytest.fixture(scope="module")
def model(ratings):
    return nextpour.train(ratings, sweeps=20)


@pytest.fixture(scope="module")
def taps(ratings):
    beers = ratings.select("beer", "name", "brewery", "style", "abv").unique().sort("beer")
    return beers.head(40)


@pytest.fixture(scope="module")
def user(ratings):
    return ratings["user"].value_counts().sort("count", "user")["user"][-20]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_users_picks_are_the_models_own_predictions(ratings, taps, user, algorithm):
    model = nextpour.train(
        ratings, algorithm, text=False, **{"bayes": {"sweeps": 20}}.get(algorithm, {})
    )
    stranger = pl.DataFrame({"name": ["Never Seen"], "style": ["Gueuze"]})
    menu = pl.concat([taps.drop("beer"), stranger], how="diagonal")
    table = nextpour.pick(menu, model=model, user=user, at=AT, top=None)
    known = table.sort("position").head(taps.height)
    expected = model.predict(taps.select("beer", user=pl.lit(user), time=pl.lit(AT)))

    assert table["predicted"].is_sorted(descending=True)
    assert known["predicted"].to_list() == pytest.approx(expected["predicted"], abs=1e-5)
    assert known["had"].equals(taps["beer"].is_in(ratings.filter(user=user)["beer"].implode()))
    assert table["reasons"].list.len().min() >= 1
    if "low" in expected.columns:
        assert known["low"].to_list() == pytest.approx(expected["low"], abs=1e-5)
    else:
        assert table["low"].null_count() == table["high"].null_count() == table.height


def test_item_neighbours_cite_beers_that_the_user_liked(ratings, taps, user):
    model, own = nextpour.train(ratings, "item-knn", text=False), ratings.filter(user=user)
    reasons = nextpour.pick(taps, model=model, user=user, top=None)["reasons"].explode()
    cited = reasons.filter(reasons.str.starts_with("Because you liked "))
    names = cited.str.strip_prefix("Because you liked ").str.replace(" and ", ", ").str.split(", ")
    liked = own.filter(pl.col("rating") >= pl.col("rating").mean())["name"]
    assert len(cited)
    assert set(names.explode()) <= set(liked)


def test_a_season_is_cited_only_when_it_raises_the_score(model, taps, user):
    def picks(month):
        at = f"2019-{month:02}-15"
        return nextpour.pick(taps, model=model, user=user, at=at, top=None).sort("position")

    winter = picks(1)
    year = np.mean([picks(month)["predicted"] for month in (1, 4, 7, 10)], axis=0)
    best = winter["reasons"].list.contains("Best in winter").to_numpy()
    assert best.any()
    assert (winter["predicted"].to_numpy() > year)[best].mean() >= 0.8


def test_a_history_is_predicted_much_as_its_trained_user(model, ratings, taps, user):
    history = ratings.filter(user=user).drop("user", "text")
    trained, given = (
        nextpour.pick(taps, model=model, at=AT, top=None, new_only=True, **who).sort("position")
        for who in ({"user": user}, {"history": history})
    )
    assert trained["position"].equals(given["position"])
    assert (trained["predicted"] - given["predicted"]).abs().mean() < 0.12


def test_new_ratings_add_to_a_users_own(model, taps, user):
    before = nextpour.pick(taps, model=model, user=user, new_only=True).row(0, named=True)
    news = [{"beer": before["beer"], "name": before["name"], "rating": 1.0}]
    after = nextpour.pick(taps, news, model, user, top=None).filter(position=before["position"])
    assert after["had"].item()
    assert after["predicted"].item() < before["predicted"] - 1


def test_a_stranger_gains_what_the_community_knows(model, ratings, taps, invent):
    means = ratings.join(taps, "beer", "semi").filter(style="American IPA").group_by("name")
    means = means.agg(pl.col("rating").mean(), pl.len()).filter(pl.col("len") > 15).sort("rating")
    menu = taps.join(means[[0, -1]], "name", "semi").drop("beer")
    table = nextpour.pick(menu, invent({"Stout": 4, "Gose": 3}), model)
    assert table["name"][0] == means["name"][-1]
    assert "others of its kind" in " ".join(table["reasons"].explode())


def test_a_generic_name_without_a_brewery_matches_nothing():
    rows = [{"user": u, "beer": b, "rating": r} for u in "abc" for b, r in (("IPA", 5), ("X", 2))]
    model = nextpour.train(rows, "offsets")
    assert not nextpour.pick([{"name": "IPA"}], model=model, user="a")["had"].item()


def test_a_description_places_an_unknown_beer(model, invent):
    menu = [
        {"name": "First", "description": "Tart and funky, with lemon and barnyard."},
        {"name": "Second", "description": "Roasted coffee, cocoa and molasses."},
    ]
    for liked, other, name in (
        ("Imperial Stout", "Gueuze", "Second"),
        ("Gueuze", "Imperial Stout", "First"),
    ):
        table = nextpour.pick(menu, invent({liked: 4.6, other: 2.5}), model)
        assert table["name"][0] == name
        assert table["predicted"][0] - table["predicted"][1] > 1
        assert any(reason.startswith("Described as") for reason in table["reasons"][0])


def test_a_flavour_finds_beers_by_their_reviews(model, taps):
    assert set(nextpour.pick(taps, model=model, likes="bacon", top=2)["style"]) == {"Rauchbier"}


def test_an_unknown_user_is_named(model, taps, invent, caplog):
    nextpour.pick(taps, invent({"Stout": 4}), model, "nobody")
    assert "no user 'nobody'" in caplog.text
    with pytest.raises(nextpour.InputError, match="nobody"):
        nextpour.pick(taps, model=model, user="nobody")


def test_picking_does_not_keep_a_model_alive(ratings, taps, user):
    model = nextpour.train(ratings, "offsets")
    nextpour.pick(taps, model=model, user=user)
    model.recommend(likes="stout")
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("site", [None, "taproom"])
@pytest.mark.parametrize(
    ("new", "given"),
    [
        ({"beer": "1", "name": "My Homebrew"}, {"Zorbo Night": "2", "My Homebrew": "5"}),
        ({"beer": "2", "name": "Zorbo Night"}, {"Zorbo Night": "5"}),
        ({"name": "Zorbo Night"}, {"Zorbo Night": "5"}),
        ({"beer": "1"}, {"Zorbo Night": "5"}),
    ],
)
def test_a_history_joins_a_users_ratings_of_the_same_beer_alone(site, new, given):
    rows = [
        {"user": user, "beer": beer, "name": name, "brewery": "Alpha", "rating": rating}
        for user in "abc"
        for beer, name, rating in (("1", "Zorbo Night", 2), ("2", "Flimflam", 5))
    ]
    model = nextpour.train(rows, "offsets", site=site)
    menu = [{"name": name} for name in given]
    table = nextpour.pick(menu, [new | {"rating": 5}], model, "a")
    told = {row["name"]: row["reasons"][0] for row in table.iter_rows(named=True)}
    assert told == {name: f"You gave it {rating}" for name, rating in given.items()}
