"""What every algorithm must do."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextpour
from nextpour.models.data import UNKNOWN

RATINGS = nextpour.synthesize(6_000, users=150, beers=120, seed=3).sample(
    fraction=1, shuffle=True, seed=0
)
TRAINING, HELD_OUT = RATINGS.head(5_000), RATINGS.tail(1_000)
PAIRS = HELD_OUT.select("user", "beer", "time")
USER, BEER = TRAINING.select("user", "beer").row(0)


@pytest.fixture(scope="module")
def model(algorithm):
    return nextpour.train(TRAINING, algorithm)


def test_it_predicts_held_out_ratings_better_than_their_mean(model):
    error = (model.predict(PAIRS)["predicted"] - HELD_OUT["rating"]).pow(2).mean() ** 0.5
    allowed = 1.01 if model.algorithm == "mean" else 0.93
    assert error < allowed * HELD_OUT["rating"].std()


def test_unknown_users_and_beers_get_a_sensible_answer_marked_as_a_fallback(model):
    pairs = pl.DataFrame({"user": [USER, "nobody", USER, "nobody"], "beer": [BEER, BEER, "?", "?"]})
    result = model.predict(pairs)
    assert result["fallback"].to_list() == [
        None,
        "unknown user",
        "unknown beer",
        "unknown user and beer",
    ]
    assert result["predicted"].is_between(1.5, 5).all()
    assert result["predicted"][3] == pytest.approx(TRAINING["rating"].mean(), abs=0.35)


@pytest.mark.parametrize("time", [None, datetime(1995, 1, 1), datetime(2090, 1, 1)])
def test_predictions_stay_on_the_scale_at_any_time(model, time):
    result = model.predict(PAIRS.with_columns(time=pl.lit(time, pl.Datetime)))
    assert result["predicted"].is_between(0, 5).all()
    assert result["predicted"].mean() == pytest.approx(TRAINING["rating"].mean(), abs=0.3)
    if "low" in result.columns:
        assert result["predicted"].is_between(result["low"], result["high"]).all()
        assert result["high"].max() <= 5


def test_rows_come_back_in_the_callers_order_with_the_callers_columns(model):
    pairs = pl.concat([PAIRS, PAIRS.head(5)]).with_row_index("ticket")
    forward, backward = model.predict(pairs), model.predict(pairs.reverse())
    assert_frame_equal(forward.select(pairs.columns), pairs)
    assert_frame_equal(forward, backward.reverse(), abs_tol=1e-5)


def test_no_pairs_give_no_rows(model):
    assert model.predict(PAIRS.clear())["predicted"].to_list() == []


def test_the_terms_add_up_to_the_prediction(model):
    query = model.query(np.array([0, 1, UNKNOWN, 2]), np.array([3, UNKNOWN, 4, 5]), 17_000.0)
    total = sum(model.scorer.terms(query).values())
    np.testing.assert_allclose(total, model.scorer.predict(query).mean, atol=1e-4)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_one_seed_gives_one_result_on_any_number_of_threads(model, threads, monkeypatch):
    monkeypatch.setenv("NEXTPOUR_THREADS", threads)
    again = nextpour.train(TRAINING, model.algorithm)
    assert_frame_equal(again.predict(PAIRS), model.predict(PAIRS), check_exact=True)


def test_the_order_of_the_ratings_does_not_matter(model):
    again = nextpour.train(TRAINING.reverse(), model.algorithm)
    assert_frame_equal(again.predict(PAIRS), model.predict(PAIRS), check_exact=True)


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.predict, [PAIRS] * 4))
    assert all(result.equals(results[0]) for result in results)


def test_a_scorer_pickles_after_any_call(model):
    query = model.query(np.array([0, 1, UNKNOWN]), np.array([3, UNKNOWN, 4]), 17_000.0)
    model.recommend(USER), model.recommend(everyone=True), model.similar(BEER)
    again = pickle.loads(pickle.dumps(model.scorer))
    assert np.array_equal(again.predict(query).mean, model.scorer.predict(query).mean)


def test_users_can_be_taken_out_and_the_rest_are_predicted_as_before(model, tmp_path):
    by_time = TRAINING.sort("time")["user"]
    gone = [USER, by_time[0], by_time[-1]]
    model.without_users(gone).save(tmp_path / "m")
    left, others = nextpour.load(tmp_path / "m"), PAIRS.filter(~pl.col("user").is_in(gone))
    moved = (left.predict(others)["predicted"] - model.predict(others)["predicted"]).abs()
    if model.algorithm in ("user-knn", "pearson", "item-knn"):  # these read the ratings themselves
        assert moved.mean() < 0.02
    else:
        assert moved.max() < 1e-5
    assert all(len(values) != len(model.users) for values in left.scorer.arrays().values())


def test_factors_multiply_out_to_the_terms_that_they_stand_for(model):
    factors = model.scorer.factors()
    assert (factors is not None) == (model.algorithm in ("bayes", "temporal"))
    if factors:
        terms = model.scorer.terms(model.query(7, np.arange(len(model.catalogue)), np.nan))
        names = {"mean", "user", "beer", "strength", "taste", "factors"} & terms.keys()
        product = factors.offset + factors.beers @ factors.users[7]
        assert product == pytest.approx(sum(terms[name] for name in names), abs=1e-4)


def test_a_saved_model_predicts_the_same_in_a_new_process(model, tmp_path):
    model.save(tmp_path / "m")
    PAIRS.write_parquet(tmp_path / "pairs.parquet")
    command = [
        sys.executable,
        "-m",
        "nextpour",
        "predict",
        "m",
        "pairs.parquet",
        "-o",
        "out.parquet",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert_frame_equal(written, model.predict(PAIRS), check_exact=True)


def test_lists_by_rating_are_the_best_predictions_among_unrated_beers(model):
    at = datetime(2019, 6, 1)
    rated = TRAINING.filter(user=USER)["beer"]
    open_beers = (
        TRAINING.group_by("beer")
        .len()
        .filter(pl.col("len") >= 5, ~pl.col("beer").is_in(rated.implode()))
    )
    scores = model.predict(open_beers.select("beer", user=pl.lit(USER), time=at))
    expected = scores["predicted"].top_k(5).sort(descending=True).to_list()
    alone = model.recommend(USER, at=at, top=5, by="rating")
    with_everyone = model.recommend(everyone=True, at=at, top=5, by="rating").filter(user=USER)
    for result in (alone, with_everyone):
        assert result["predicted"].to_list() == pytest.approx(expected, abs=1e-3)
        assert set(result["beer"]) <= set(open_beers["beer"])


def test_a_pick_for_a_user_is_the_models_own_prediction(model):
    at = datetime(2019, 6, 1)
    menu = TRAINING.select("beer", "name", "brewery").unique(maintain_order=True).head(8)
    picks = nextpour.pick(menu, model=model, user=USER, at=at, top=None).sort("position")
    expected = model.predict(menu.select("beer", user=pl.lit(USER), time=at))
    assert picks["predicted"].to_list() == pytest.approx(expected["predicted"].to_list(), abs=1e-4)
    assert picks["reasons"].list.len().min() >= 1
    assert picks["low"].has_nulls() == ("low" not in expected.columns)


def test_similar_beers_and_users_leave_out_the_one_asked_about(model):
    popular, active = TRAINING["beer"].mode().min(), TRAINING["user"].mode().min()
    for column, own, table in (
        ("beer", popular, model.similar(popular, top=3)),
        ("user", active, model.similar(user=active, top=3)),
    ):
        assert table.height == 3
        assert own not in table[column]
        assert table["similarity"].is_sorted(descending=True)
