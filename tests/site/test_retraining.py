"""Retraining, reloading, and a deleted user's traces."""

import gc
import sqlite3
import subprocess
import sys
import time
import weakref
from contextlib import closing

import polars as pl
import pytest

import nextpour
from nextpour.errors import NotFoundError, OutputError
from tests.site.conftest import erased, rated

AT = "2025-06-30 19:00"
GONE = "a-user-who-asked-to-be-forgotten"


@pytest.mark.parametrize("road", ["retrain", "parquet", "csv", "json"])
def test_retraining_loses_nothing(open_site, ratings, tmp_path, cli, road):
    path = tmp_path / "shop.model"
    unrated = {"beer": "unrated", "name": "Shelf Warmer", "brewery": "Oak", "style": "Gose"}
    listing = [*ratings.select(*unrated).unique().to_dicts(), unrated]
    nextpour.train(ratings, site="shop", beers=listing, scale=10).save(path)
    site = open_site(path)
    site.add_beers([{"beer": "added", "name": "Newcomer"}, {"beer": "4", "name": "Renamed"}])
    site.add_ratings([{"user": "new", "beer": b, "rating": 3 + b % 2} for b in range(12)])
    site.set_stock(["8"], in_stock=False)
    beers = [*map(str, range(48)), "unrated", "added"]

    def state():
        pairs = [{"user": u, "beer": b, "time": AT} for u in ("u0", "new") for b in beers]
        kept = {name: site.model.summary()[name] for name in ("site", "scale", "options")}
        pages = [site.beer(beer) for beer in beers]
        return site.predict(pairs)["predicted"], (kept, pages, site.ratings("new").rows())

    predicted, facts = state()
    if road == "retrain":
        site.retrain()
    else:
        site.export(export := tmp_path / f"ratings.{road}")
        previous = [] if road == "parquet" else ["--previous", path]
        assert cli("train", export, *previous, "-o", path).returncode == 0
        site.reload()
    assert "new" in nextpour.load(path).users
    kept = {"unrated", "added"} if road in ("retrain", "parquet") else {"unrated"}
    assert kept <= set(nextpour.load(path).catalogue.beers["beer"])
    after, facts_after = state()
    assert facts_after == facts
    assert facts[1][0]["notes"]
    assert ((after - predicted) ** 2).mean() ** 0.5 < 0.1


def test_a_site_with_no_model_can_train_its_first(open_site, ratings):
    site = open_site()
    site.import_ratings(ratings)
    assert site.retrain("offsets").summary()["ratings"] == ratings.height
    assert site.similar(user="u0").height


def test_retraining_never_overwrites_a_model_that_waits_to_be_reloaded(site, ratings, model_file):
    nextpour.train(ratings, "mean").save(model_file)
    with pytest.raises(OutputError, match="Reload it first"):
        site.retrain()
    site.delete_user("u0")
    erased(site)
    waiting = nextpour.load(model_file)
    assert (waiting.algorithm, site.model.algorithm) == ("mean", "bayes")
    assert "u0" not in waiting.users


def test_overwriting_the_file_in_place_leaves_the_loaded_model_whole(site, model_file):
    before = site.recommend("u0", at=AT).rows
    model_file.write_bytes(b"")
    with pytest.raises(nextpour.InputError):
        site.reload()
    assert site.recommend("u0", at=AT).rows == before


def test_a_copy_over_the_file_in_the_middle_of_a_reload_is_refused_and_kills_nothing(model_file):
    code = """
import os, nextpour
from nextpour.models.array_file import ArrayFile

def cut_short_once_open(file, read=ArrayFile.whole):
    os.truncate("site.model", 0)  # as cp starts by doing
    return read(file)

site = nextpour.Site("site.model", "nextpour.db")
ArrayFile.whole = cut_short_once_open
try:
    site.reload()
except nextpour.InputError:
    print(len(site.recommend("u0").rows))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=model_file.parent) == b"10\n"


def on_disk(site):
    files = site.database.path.parent.glob("nextpour.db*")
    return b"".join(path.read_bytes() for path in files if not path.name.endswith("shm"))


@pytest.mark.parametrize("algorithm", ["bayes", "temporal", "user-knn"])
def test_a_deleted_user_leaves_the_model_file(open_site, ratings, model_file, algorithm):
    nextpour.train(ratings, algorithm).save(model_file)
    site, pairs = open_site(model_file), [{"user": "u1", "beer": b, "time": AT} for b in range(48)]
    before, count = site.predict(pairs)["predicted"], site.beer("0")["ratings"]
    user = ratings.filter(pl.col("user") != "u1", beer="0")["user"][0]
    site.delete_user(user)
    erased(site)
    assert site.beer("0")["ratings"] == count - 1
    for model in (nextpour.load(model_file), site.model):
        assert user not in model.users
        assert model.ratings().height == ratings.height - 24
    assert (site.predict(pairs)["predicted"] - before).abs().mean() < 0.05
    site.retrain()


def test_a_model_that_brings_a_deleted_user_back_is_cleared_too(site, model, model_file):
    site.delete_user("u0")
    erased(site)
    model.save(model_file)
    site.reload()
    with pytest.raises(NotFoundError):
        site.recommend("u0")
    erased(site)
    assert "u0" not in nextpour.load(model_file).users


def test_a_model_left_half_saved_by_a_kill_goes_with_the_next_deletion(open_site, model_file):
    code = """
import os, nextpour
os.fsync = lambda _: os._exit(9)
nextpour.Site("site.model", "nextpour.db").retrain("mean")
"""
    folder = model_file.parent
    assert subprocess.run([sys.executable, "-c", code], cwd=folder).returncode == 9
    assert len(list(folder.glob("**/*.model"))) > 1
    site = open_site(model_file)
    site.delete_user("u0")
    erased(site)
    assert list(folder.glob("**/*.model")) == [model_file]


def test_deleting_a_models_last_user_leaves_its_beers(open_site, ratings, model_file):
    nextpour.train(ratings.filter(user="u0"), "mean").save(model_file)
    site = open_site(model_file)
    site.delete_user("u0")
    erased(site)
    assert (site.model, model_file.exists()) == (None, False)
    assert site.search("Brand", top=99).height == 24


def test_deleted_users_leave_the_pages_that_their_rows_moved_through(open_site):
    site = open_site()
    users = [f"{n * 7919 % 1000:03}-{GONE if n % 3 else 'stays'}" for n in range(150)]
    for beer in range(40):
        site.add_ratings([{"user": user, "beer": beer, "rating": 4} for user in users])
    for user in users:
        if GONE in user:
            site.delete_user(user)
    erased(site)
    assert GONE.encode() not in on_disk(site)
    assert len(rated(site, users[0])) == 40


@pytest.mark.parametrize("restarted", [False, True])
def test_a_reader_only_delays_the_erasure(open_site, restarted):
    site = open_site()
    site.add_ratings({"user": GONE, "beer": 1, "rating": 4})
    with closing(sqlite3.connect(site.database.path, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM ratings")
        site.delete_user(GONE)
        time.sleep(0.3)
        assert site.erasing
        assert site.add_ratings({"user": "other", "beer": 1, "rating": 4}).stored
        if restarted:
            site.close()
        reader.execute("COMMIT")
        site = open_site() if restarted else site
        erased(site)
        assert GONE.encode() not in on_disk(site)


def test_deletions_wait_together_after_a_slow_rewrite_but_not_past_closing(open_site, monkeypatch):
    site, rewrites = open_site(), []
    monkeypatch.setattr(site.database, "rewrite", lambda: rewrites.append(1) or 10.0)
    site.add_ratings([{"user": user, "beer": 1, "rating": 4} for user in "abc"])
    site.delete_user("a")
    erased(site)
    for user in "bc":
        site.delete_user(user)
        time.sleep(0.1)
    assert (site.erasing, len(rewrites)) == (True, 1)
    site.close()
    assert len(rewrites) == 2


def test_a_deleted_user_who_was_never_trained_on_leaves_the_caches(site):
    site.add_ratings({"user": GONE, "beer": 1, "rating": 4})
    learned = weakref.ref(site.learn(user=GONE))
    site.delete_user(GONE)
    erased(site)
    gc.collect()
    assert learned() is None
