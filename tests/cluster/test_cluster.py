import itertools
import logging
import os
import signal
import socket
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

ray = pytest.importorskip("ray", reason="needs the ray extra")

import nextpour  # noqa: E402
from benchmarks.cluster import loopback_cluster  # noqa: E402
from nextpour.cluster.connection import ClusterError, connected  # noqa: E402
from nextpour.cluster.workers import Workers, cut_shares  # noqa: E402
from nextpour.errors import InputError  # noqa: E402
from nextpour.progress import watching  # noqa: E402
from nextpour.reading.tables import NO_HINTS  # noqa: E402

SWEEPS = 24


@pytest.fixture(scope="module")
def ratings():
    return nextpour.synthesize(12_000).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def folder(ratings, tmp_path_factory):
    """Each user's rows are spread over both files."""
    folder = tmp_path_factory.mktemp("ratings")
    ratings[:5000].write_parquet(folder / "a.parquet")
    ratings[5000:10_000].write_parquet(folder / "b.parquet")
    return folder


def predictions(model, ratings):
    return model.predict(ratings[10_000:].drop("rating"))["predicted"].to_numpy()


def test_shares_are_even_ranges_of_the_sorted_users(folder):
    parts = [share.read() for share in cut_shares(folder, 3, NO_HINTS, None, None)]
    users = pl.concat([part.users for part in parts])
    assert users.is_sorted()
    assert users.n_unique() == len(users)
    assert sum(part.rows.height for part in parts) == 10_000
    assert all(3000 < part.rows.height < 3700 for part in parts)


def test_spellings_of_one_user_go_to_one_share_and_rows_with_none_are_reported(tmp_path, caplog):
    users = ["7", "8", "7.0", None, " 7", "8"]
    rows = pl.DataFrame({"user": users, "beer": list("abcdef"), "rating": [4.0] * 6})
    rows.write_parquet(path := tmp_path / "ratings.parquet")
    parts = [share.read() for share in cut_shares(path, 2, NO_HINTS, None, None)]
    assert [(part.users.to_list(), part.rows.height) for part in parts] == [(["7"], 3), (["8"], 2)]
    assert "left out 1 row: no user" in caplog.text


def test_what_a_cluster_cannot_train_on_is_refused_before_it_is_called(ratings, folder, tmp_path):
    ratings.write_csv(csv := tmp_path / "ratings.csv")
    ratings.drop("user").write_parquet(no_users := tmp_path / "ratings.parquet")
    for source, message in (csv, "not Parquet"), (ratings, "their folder"), (no_users, "no user"):
        with pytest.raises(InputError, match=message):
            nextpour.train(source, cluster="local")
    with pytest.raises(InputError, match="Only bayes"):
        nextpour.train(folder, "offsets", cluster="local")


def test_an_unreachable_cluster_is_named_at_once(folder, cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = cli("train", folder, "-o", tmp_path / "model", "--cluster", address)
    assert done.returncode
    assert f"Cannot reach a Ray cluster at {address}" in " ".join(done.stderr.split())


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:beer", ""])
def test_an_address_needs_a_host_and_a_port(address):
    with pytest.raises(ClusterError, match="HOST:PORT"), connected(address):
        pass


def test_a_local_cluster_runs_jobs_on_loopback_and_leaves_nothing_behind(ratings):
    before = dict(os.environ), set(psutil.Process().children(recursive=True))
    with connected("local"):
        started = set(psutil.Process().children(recursive=True)) - before[1]
        hosts = {c.laddr.ip for process in started for c in process.net_connections()}
        assert {host.removeprefix("::ffff:") for host in hosts} <= {"127.0.0.1", "::1"}
        assert not any("dashboard.py" in " ".join(process.cmdline()) for process in started)
        assert os.environ["RAY_AUTH_MODE"] == "token"
        folder = Path(os.environ["RAY_TMPDIR"])
        assert list(folder.glob("ray/session_*/logs"))
        assert folder.stat().st_mode & 0o077 == 0
        there = nextpour.evaluate(ratings, algorithm="mean,offsets", cluster="local")
    here = nextpour.evaluate(ratings, algorithm="mean,offsets")
    assert there["rmse"].equals(here["rmse"])
    assert not ray.is_initialized()
    assert not folder.exists()
    assert os.environ == before[0]


@contextmanager
def once_at_sweep(sweep, action):
    """Call `action(workers)` the first time that a run gets to this sweep."""
    ordinary, sweeps = Workers.sweep, itertools.count()

    def interrupted(workers):
        if next(sweeps) == sweep:
            action(workers)
        return ordinary(workers)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workers, "sweep", interrupted)
        yield


class TestOnTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def cluster():
        with loopback_cluster(2) as cluster, connected(cluster.address):
            yield cluster

    @pytest.fixture(scope="class")
    @staticmethod
    def model(cluster, folder):
        return nextpour.train(folder, cluster=cluster.address, sweeps=SWEEPS)

    def test_the_file_holds_the_same_ratings_and_as_good_a_model(
        self, model, folder, ratings, tmp_path
    ):
        model.save(tmp_path / "model")
        loaded, alone = nextpour.load(tmp_path / "model"), nextpour.train(folder, sweeps=SWEEPS)
        assert loaded.ratings().equals(alone.ratings())
        assert loaded.catalogue.beers.equals(alone.catalogue.beers)
        assert loaded.scorer.arrays().keys() == alone.scorer.arrays().keys()
        truth = ratings["rating"][10_000:].to_numpy()
        errors = [np.std(predictions(found, ratings) - truth) for found in (loaded, alone)]
        assert errors[0] == pytest.approx(errors[1], abs=0.005)

    @pytest.mark.parametrize("rated", ["none", "some rows", "one share"])
    def test_rows_with_no_rating_give_what_they_give_on_one_machine(
        self, cluster, ratings, tmp_path, rated
    ):
        some, early = pl.int_range(pl.len()) % 3 == 0, pl.col("user").rank() < 2000
        kept = {"none": False, "some rows": some, "one share": early}[rated]
        rows = ratings.with_columns(pl.when(kept).then("rating"), quantity=1 + some.cast(int))
        rows.write_parquet(path := tmp_path / "orders.parquet")
        there = nextpour.train(path, cluster=cluster.address, sweeps=6)
        here = nextpour.train(path, sweeps=6)
        assert there.ratings().equals(here.ratings())
        assert there.unrated().equals(here.unrated())
        assert np.array_equal(there.choice.any_time, here.choice.any_time)
        assert there.recommend(everyone=True).height == 10 * len(here.users)

    def test_a_lean_run_says_so_and_stops_once_it_settles(
        self, cluster, folder, monkeypatch, caplog
    ):
        def lower_limits(_):
            sys.modules["nextpour.models.bayes.plan"].MANY_RATINGS = 1000
            vars(sys.modules["nextpour.models.bayes.sampler"]).update(_SETTLED=1, _LEAST_SWEEPS=32)

        def introduce(workers, ordinary=Workers.introduce):
            ray.get([actor.__ray_call__.remote(lower_limits) for actor in workers.actors])
            ordinary(workers)

        monkeypatch.setattr(Workers, "introduce", introduce)
        monkeypatch.setattr("nextpour.models.bayes.plan.MANY_RATINGS", 1000)
        steps = []
        with watching(lambda *_: nullcontext(steps.append)), caplog.at_level(logging.INFO):
            there = nextpour.train(folder, cluster=cluster.address, choice=False).scorer.arrays()
        assert caplog.text.count("bayes leaves out user_day") == 1
        assert len(steps) == 32
        here = nextpour.train(folder, sweeps=60, choice=False).scorer.arrays()
        for name in "user_noise", "beer_noise":  # the sweeps' shares add up to one
            assert there[name].mean() == pytest.approx(here[name].mean(), rel=0.15)

    def test_a_killed_worker_changes_nothing(self, model, cluster, folder, ratings, caplog):
        def die_in_mid_sweep(worker):
            """The other worker is then waiting for its message."""
            worker.sampler.beers.draw = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)

        def kill(workers):
            ray.get(workers.actors[1].__ray_call__.remote(die_in_mid_sweep))

        with once_at_sweep(13, kill), caplog.at_level(logging.WARNING):
            again = nextpour.train(folder, cluster=cluster.address, sweeps=SWEEPS)
        assert "Going on from sweep 10" in caplog.text
        assert np.array_equal(predictions(again, ratings), predictions(model, ratings))

    def test_nor_does_a_lost_node(self, model, cluster, folder, ratings, caplog):
        def unplug(_):
            cluster.remove_node(next(iter(cluster.worker_nodes)))

        with once_at_sweep(13, unplug), caplog.at_level(logging.WARNING):
            again = nextpour.train(folder, cluster=cluster.address, sweeps=SWEEPS)
        assert "Going on from sweep 0" not in caplog.text
        assert "Going on from sweep 10" in caplog.text
        assert np.array_equal(predictions(again, ratings), predictions(model, ratings))
