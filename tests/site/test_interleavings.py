"""Any order of posts, imports, deletions, retrains, restarts and kills, beside a reference."""

import itertools
import math
import shutil
import tempfile
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import nextpour
from nextpour.errors import NotFoundError
from nextpour.site import ratings as live
from tests.site.conftest import rated

USERS, BEERS = ["user-ann", "user-bob", "user-cy"], ["1", "2"]
BYSTANDER = [("other", beer, 3.0, 0) for beer in BEERS]  # so that there is always one to train on
NOW, UNDATED = math.inf, -math.inf
users, beers = st.sampled_from(USERS), st.sampled_from(BEERS)
stars = st.sampled_from([1.0, 2.5, 4.1, 5.0])
days = st.sampled_from([0, 2])  # few, so that ties are common
files = st.lists(st.tuples(users, beers, stars, days | st.just(UNDATED)), min_size=1, max_size=5)


class Reference:
    """Keeps every event. The latest stands; of equals a deletion, and then the last to come."""

    def __init__(self):
        self.events, self.deleted, self.arrivals = {}, set(), itertools.count(1)

    def add(self, user, beer, rating, day, from_elsewhere=False):
        arrival = 0 if from_elsewhere else next(self.arrivals)
        time = 1_000 + arrival if day == NOW else day
        self.events.setdefault((user, beer), []).append((time, rating is None, arrival, rating))

    def standing(self):
        latest = {pair: max(events)[-1] for pair, events in self.events.items()}
        return {p: r for p, r in latest.items() if r is not None and p[0] not in self.deleted}


class KilledError(Exception):
    pass


def moment(day):
    return datetime(2024, 1, 1) + timedelta(day) if math.isfinite(day) else None


def frame(rows):
    schema = {"user": pl.String, "beer": pl.String, "rating": pl.Float64, "time": pl.Datetime("us")}
    return pl.DataFrame([(*row[:3], moment(row[3])) for row in rows], schema, orient="row")


class Interleavings(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.reference, self.site = Path(tempfile.mkdtemp()), Reference(), None
        self.folder, self.file = Path(tempfile.mkdtemp(dir=self.root)), BYSTANDER

    def teardown(self):
        if self.site:
            self.site.close()
        shutil.rmtree(self.root)

    @initialize(rows=files)
    def train(self, rows):
        nextpour.train(frame(rows + BYSTANDER), "mean", scale=5).save(self.folder / "site.model")
        for row in rows + BYSTANDER:
            self.reference.add(*row)
        self.restart()

    @rule()
    def restart(self):
        if self.site:
            self.site.close()
            model = nextpour.load(self.site.model_path)
            stored = self.site.database.path.read_bytes()
            for user in self.reference.deleted:
                assert user not in model.users
                assert user.encode() not in stored
        self.site = nextpour.Site(self.folder / "site.model", self.folder / "site.db")

    @rule(user=users, beer=beers, rating=stars | st.none(), day=days | st.just(NOW))
    def post_or_delete(self, user, beer, rating, day):
        pair = {"user": user, "beer": beer, "time": moment(day)}
        with suppress(live.DeletedUserError):
            if rating is None:
                self.site.delete_ratings(pair)
            else:
                self.site.add_ratings(pair | {"rating": rating})
        self.reference.add(user, beer, rating, day)

    @rule(rows=files)
    def import_a_file(self, rows):
        self.file = rows
        self.send_the_file_again()

    @rule()
    def send_the_file_again(self):
        with suppress(live.DeletedUserError):
            self.site.import_ratings(frame(self.file))
        for row in self.file:
            self.reference.add(*row)

    @rule(rows=files, after=st.integers(0, 3), user=users, beer=beers, rating=stars | st.none())
    def post_during_an_import(self, rows, after, user, beer, rating):
        with self.before_write(after, lambda: self.post_or_delete(user, beer, rating, NOW)):
            self.import_a_file(rows)

    @rule(rows=files, after=st.integers(0, 3))
    def kill_during_an_import(self, rows, after):
        def kill():
            self.kill()
            raise KilledError

        before = self.reference.standing()
        with suppress(KilledError), self.before_write(after, kill):
            self.import_a_file(rows)
        for pair, rating in self.exported().items():
            assert rating == before.get(pair) or (*pair, rating) in [row[:3] for row in rows]
        self.send_the_file_again()

    @rule()
    def kill(self):
        """Go on from the files as they are at this instant, with nothing closed or tidied."""
        left = Path(tempfile.mkdtemp(dir=self.root))
        with self.site.database._writer:  # which stops time for the eraser
            for name in ("site.db", "site.db-wal", "site.model"):
                shutil.copy(self.folder / name, left)
        self.folder = left
        self.restart()

    @rule(user=users)
    def delete_a_user(self, user):
        try:
            self.site.delete_user(user)
            self.reference.deleted.add(user)
        except NotFoundError:
            assert user not in {owner for owner, _ in self.reference.standing()}

    @rule(change=st.none() | st.tuples(users, beers, stars | st.none(), days | st.just(NOW)))
    def retrain(self, change):
        def train(*arguments, **options):
            if change:
                self.post_or_delete(*change)
            return nextpour.train(*arguments, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("nextpour.site.keeper.train", train)
            self.site.retrain()

    @rule(user=users, beer=beers, rating=stars)
    def train_elsewhere_and_reload(self, user, beer, rating):
        """On the export and a rating that the site never saw, with a time of its own."""
        row = user, beer, rating, 1 + next(self.reference.arrivals) % 3 + len(self.file) / 7
        if any(event[0] == row[3] for event in self.reference.events.get((user, beer), [])):
            return
        self.site.export(self.root / "export.parquet")
        known = pl.read_parquet(self.root / "export.parquet", columns=frame([]).columns)
        model = nextpour.train(pl.concat([known, frame([row])]), "mean", scale=5)
        with self.site._keeper._swapping:
            model.save(self.folder / "site.model")
        self.site.reload()
        self.reference.add(*row, from_elsewhere=True)

    @invariant()
    def agrees_with_the_reference(self):
        expected = self.reference.standing()
        assert self.exported() == expected
        for user in USERS:
            own = {}
            with suppress(NotFoundError):
                own = rated(self.site, user)
            assert own == {beer: r for (owner, beer), r in expected.items() if owner == user}
        for beer in BEERS:
            assert self.site.beer(beer)["ratings"] == sum(pair[1] == beer for pair in expected)

    def exported(self):
        self.site.export(self.root / "now.parquet")
        rows = pl.read_parquet(self.root / "now.parquet").select("user", "beer", "rating").rows()
        assert len({row[:2] for row in rows}) == len(rows)
        return {(user, beer): rating for user, beer, rating in rows}

    @contextmanager
    def before_write(self, count, interruption):
        """Store a row at a time, and interrupt once `count` are stored."""
        find, calls = live.LiveRatings._trained_times, itertools.count()

        def interrupted(*arguments):
            found = find(*arguments)
            if next(calls) == count:
                interruption()
            return found

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(live, "_ROWS_A_TRANSACTION", 1)
            patch.setattr(live.LiveRatings, "_trained_times", interrupted)
            yield


TestInterleavings = Interleavings.TestCase
TestInterleavings.settings = settings(max_examples=20, stateful_step_count=20)
