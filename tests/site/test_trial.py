"""Retraining that keeps the old model if the new one is worse."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import psutil
import pytest

import nextpour
from nextpour.site import retraining
from tests.site.conftest import rated


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(
        retraining.Trainer, "run", lambda _, *job: retraining.train_unless_worse(*job)
    )


@pytest.fixture
def recent(ratings):
    """Newcomers, with the tastes of the model's own users."""
    return ratings.with_columns(user="new-" + pl.col("user"), time=pl.lit("2025-01-01"))


def test_a_model_that_is_no_worse_takes_over_with_every_rating(site, ratings, recent, in_process):
    site.import_ratings(recent)
    swapped, trial = site.retrain_unless_worse()
    assert swapped
    assert (trial.ratings, trial.new_rmse < trial.old_rmse) == (recent.height // 2, True)
    assert nextpour.load(site.model_path).summary()["ratings"] == 2 * ratings.height


def test_a_bad_import_leaves_the_old_model_until_it_is_forced(site, ratings, in_process):
    site.retrain("offsets")
    pairs = ratings.select("user").unique().join(ratings.select("beer").unique(), how="cross")
    untried = pairs.join(ratings, ["user", "beer"], "anti").sort("user", "beer")
    site.import_ratings(untried.gather_every(2).with_columns(rating=1.0), scale=5)
    site.import_ratings(
        untried.gather_every(2, 1).with_columns(rating=3.5, time=pl.lit("2025-01-01"))
    )
    old, saved = site.model, site.model_path.read_bytes()
    swapped, trial = site.retrain_unless_worse()
    assert (swapped, trial.new_rmse > trial.old_rmse) == (False, True)
    assert (site.model is old, site.model_path.read_bytes()) == (True, saved)
    assert site.retrain_unless_worse(force=True) == (True, None)
    assert site.model.summary()["ratings"] == pairs.height


def training_process():
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        for child in psutil.Process(os.getpid()).children():
            if child.status() != psutil.STATUS_ZOMBIE and retraining.__name__ in child.cmdline():
                return child
        time.sleep(0.005)
    pytest.fail("No process is training.")


def test_changes_made_while_another_process_trains_stand(site, recent):
    site.retrain("mean")
    site.import_ratings(recent)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(site.retrain_unless_worse)
        training_process()
        site.add_ratings({"user": "meanwhile", "beer": "1", "rating": 4})
        site.delete_user("u0")
    assert job.result().swapped
    assert job.result().trial.ratings == recent.height // 2
    assert "new-u1" in site.model.users
    assert rated(site, "meanwhile") == {"1": 4}
    site.close()
    assert "u0" not in nextpour.load(site.model_path).users


def test_closing_stops_the_training_and_the_old_model_stays(site):
    saved = site.model_path.read_bytes()
    with ThreadPoolExecutor() as pool:
        job = pool.submit(site.retrain_unless_worse)
        child = training_process()
        site.close()
    with pytest.raises(nextpour.NextpourError, match="the old model stays"):
        job.result()
    assert (child.is_running(), site.model_path.read_bytes()) == (False, saved)
