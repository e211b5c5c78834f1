"""Data on which other recommenders are known to trip, for every algorithm."""

import logging
from datetime import datetime, timedelta

import polars as pl
import pytest

import nextpour

SMALL = nextpour.synthesize(600, users=30, beers=40, seed=1)


def ratings(rows):
    return pl.DataFrame(rows, ["user", "beer", "rating"], orient="row")


def predicted(model, user, beer):
    return model.predict([{"user": user, "beer": beer}])["predicted"].item()


def test_odd_ids_stay_apart_and_numbers_equal_their_text(algorithm, tmp_path):
    ids = ["7", "007", "NA", "a b/ü"]
    table = ratings([(u, b, 1.0 + i + j / 4) for i, u in enumerate(ids) for j, b in enumerate(ids)])
    table.write_csv(tmp_path / "ratings.csv")
    nextpour.train(tmp_path / "ratings.csv", algorithm).save(tmp_path / "m")
    model = nextpour.load(tmp_path / "m")
    assert model.users.to_list() == sorted(ids)
    assert model.predict(table.drop("rating"))["fallback"].count() == 0
    assert predicted(model, 7, 7) == predicted(model, "7", "7") == predicted(model, 7.0, 7.0)
    if algorithm != "mean":
        assert predicted(model, "7", "NA") < predicted(model, "007", "NA")


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([("a", f"b{n}", 3.5 + n % 2) for n in range(12)], id="one user"),
        pytest.param([(f"u{n}", "x", 3.5 + n % 2) for n in range(12)], id="one beer"),
    ],
)
def test_data_with_little_in_it_predicts_its_mean(algorithm, rows, tmp_path):
    nextpour.train(ratings(rows), algorithm).save(tmp_path / "m")
    model, (user, beer, _) = nextpour.load(tmp_path / "m"), rows[0]
    assert predicted(model, user, beer) == pytest.approx(4, abs=0.51)
    assert predicted(model, "new", "new") == pytest.approx(4, abs=0.25)
    assert beer not in model.similar(beer)["beer"]
    assert model.recommend(everyone=True).filter(user=user, beer=beer).is_empty()


def test_a_beer_rated_46_times_counts_once_by_its_latest_rating(algorithm):
    first = SMALL.head(1)
    earlier = pl.concat(
        first.with_columns(rating=1.0, time=pl.col("time") - timedelta(hours=n))
        for n in range(1, 46)
    )
    repeated = nextpour.train(pl.concat([SMALL, earlier]), algorithm)
    assert repeated.predict(SMALL).equals(nextpour.train(SMALL, algorithm).predict(SMALL))


@pytest.mark.parametrize("stray", [float("inf"), 45.0])
def test_a_stray_rating_is_left_out_and_reported(algorithm, stray, caplog):
    spoiled = pl.concat([SMALL, SMALL.head(1).with_columns(user=pl.lit("odd"), rating=stray)])
    with caplog.at_level(logging.WARNING):
        model = nextpour.train(spoiled, algorithm)
    assert "1 row" in caplog.text
    assert model.scale.high == 5
    assert model.predict(SMALL).equals(nextpour.train(SMALL, algorithm).predict(SMALL))


@pytest.mark.parametrize("year", [1970, 2099])
def test_a_stray_date_is_reported_and_does_not_stretch_time(algorithm, year, caplog):
    first = pl.int_range(pl.len()) == 0
    spoiled = SMALL.with_columns(time=pl.when(first).then(datetime(year, 1, 1)).otherwise("time"))
    with caplog.at_level(logging.WARNING):
        model = nextpour.train(spoiled, algorithm)
    assert "date" in caplog.text
    assert model.ratings()["time"].dt.year().is_between(2010, 2020).all()


def test_missing_times_and_attributes_are_no_obstacle(algorithm):
    gappy = SMALL.with_columns(
        pl.when(pl.int_range(pl.len()) % 3 > 0).then("time"),
        pl.when(pl.col("beer").str.ends_with("1")).then(pl.col("style", "brewery", "abv")),
    )
    model = nextpour.train(gappy, algorithm)
    assert len(model.data) == SMALL.height
    assert model.predict(gappy)["predicted"].is_between(0, 5).all()


def test_ratings_out_of_100_give_the_same_model_scaled(algorithm):
    out_of_100 = nextpour.train(SMALL.with_columns(pl.col("rating") * 20), algorithm)
    gap = (
        out_of_100.predict(SMALL)["predicted"] / 20
        - nextpour.train(SMALL, algorithm).predict(SMALL)["predicted"]
    )
    assert gap.abs().mean() < 0.03


def test_short_lists_are_not_padded(algorithm, caplog):
    beers = SMALL.unique("beer")
    all_but_two = beers.slice(2).with_columns(user=pl.lit("nearly"))
    table = pl.concat([SMALL, beers.with_columns(user=pl.lit("completist")), all_but_two])
    model = nextpour.train(table, algorithm)
    everyone = model.recommend(everyone=True, top=50)
    for result in (model.recommend("nearly", top=50), everyone.filter(user="nearly")):
        assert set(result["beer"]) == set(beers["beer"].head(2))
    assert "completist" not in everyone["user"]
    assert model.recommend("completist").is_empty()
    assert "nothing to recommend" in caplog.text
    assert model.recommend("nearly", max_abv=0.5).is_empty()
    assert model.recommend(everyone=True, max_abv=0.5).is_empty()


@pytest.mark.parametrize("preset", [None, "paper"])
def test_one_five_star_rating_does_not_crown_a_beer(algorithm, preset):
    if (algorithm, preset) == ("bayes", "paper"):
        preset = "quick"
    fluke = SMALL.head(1).with_columns(beer=pl.lit("fluke"), name=pl.lit("Fluke"), rating=5.0)
    model = nextpour.train(pl.concat([SMALL, fluke]), algorithm, preset=preset)
    assert "fluke" not in model.recommend(everyone=True, top=3)["beer"]
    assert "fluke" not in model.recommend(SMALL["user"][-1], top=3)["beer"]
