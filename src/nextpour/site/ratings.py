"""A site's ratings as they stand: the model's own, and the ratings and deletions stored since.

One rule decides between two of them for one user and beer: the later time stands. A change that is
made with no time happens now, and a row of a file that has none is earlier than any that has. At
equal times a deletion stands, and otherwise what came last, which the model's own never did.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Ints
from nextpour.compute import spans
from nextpour.drinker.stars import FIVE_STARS
from nextpour.errors import InputError, NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.reading.times import TIME
from nextpour.site.database import Database, digest
from nextpour.site.erasure import Eraser
from nextpour.site.schema import UNDATED

COLUMNS = ("user", "beer", "rating", "time")
CHANGE_SCHEMA = {
    "user": pl.String,
    "beer": pl.String,
    "rating": pl.Float64,  # null deletes it
    "scale": pl.Float64,  # the best possible rating
    "time": pl.Int64,  # milliseconds, or UNDATED; null is now
}
# The rule, for a change (?1 to ?5), the time of the model's own rating (?6) and the clock (?7).
# "Now" comes after whatever stands, whichever clock dated that.
_WRITE = """
INSERT INTO ratings SELECT ?1, ?2, ?3, ?4, ifnull(?5, max(?7, ?6 + 1)) WHERE ?5 IS NULL OR ?5 >= ?6
ON CONFLICT (user, beer) DO UPDATE
SET rating = ?3, scale = ?4, time = ifnull(?5, max(excluded.time, time + 1))
WHERE ?5 IS NULL OR ?5 > time OR (?5 = time AND rating NOT NULL)
"""
_EPOCH, _MILLISECOND, _DAY = datetime(1970, 1, 1), timedelta(milliseconds=1), 86_400_000
_ROWS_A_TRANSACTION = 2_000  # other writers get their turn in the middle of a long import
_USERS_A_PART = 5_000


class DeletedUserError(InputError):
    """Ratings that are all of users who were deleted."""


class Written(NamedTuple):
    stored: int
    outdated: int  # changes that were earlier than what stands
    of_deleted_users: int


class Revision(NamedTuple):
    """These grow with every change, so they can key a cache."""

    ratings: int  # 0 if nothing was ever stored for the user
    beers: int


def milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - _EPOCH) // _MILLISECOND


def latest_possible() -> int:
    """A time with no zone may be a local one, up to 14 hours ahead of UTC."""
    return _now() + _DAY


def _now() -> int:
    return time.time_ns() // 1_000_000


class LiveRatings:
    def __init__(self, database: Database, model: Model | None) -> None:
        self._database, self._model = database, model
        self.scale = model.scale if model else FIVE_STARS
        self._deleted: tuple[int, list[str]] = 0, []  # as of this many deletions

    def in_model(self, user: str) -> bool:
        return self._model is not None and user in self._index[0]

    def revision(self, user: str) -> Revision:
        """Refuses a user who was deleted or never seen."""
        [(deleted, revision, has_rated, beers)] = self._database.read(
            "SELECT EXISTS (SELECT 1 FROM deleted_users WHERE user_hash = ?),"
            " revision, has_rated, beers_revision FROM state LEFT JOIN users ON user = ?",
            digest(user),
            user,
        )
        if deleted:
            raise NotFoundError(f"User '{user}' has been deleted.")
        if not has_rated and not self.in_model(user):
            raise NotFoundError(
                f"There is no user '{user}'.", "Add a rating for them, or ask without a user."
            )
        return Revision(revision or 0, beers)

    def write(self, changes: pl.DataFrame) -> Written:
        """Store those rows of CHANGE_SCHEMA that are later than what stands."""
        stored = refused = 0
        for part in changes.iter_slices(_ROWS_A_TRANSACTION):
            users, beers, ratings, scales, times = (column.to_list() for column in part)
            trained, distinct = self._trained_times(users, beers).tolist(), set(users)
            raters = set(compress(users, part["rating"].is_not_null().to_list()))
            with self._database.writing() as connection:
                rows = list(zip(users, beers, ratings, scales, times, trained, repeat(_now())))
                if gone := _deleted_among(connection, distinct):
                    rows = [row for row in rows if row[0] not in gone]
                connection.executemany(
                    "INSERT INTO users VALUES (?, 1, ?) ON CONFLICT (user) DO UPDATE"
                    " SET revision = revision + 1, has_rated = has_rated OR excluded.has_rated",
                    (
                        (user, int(user in raters or self.in_model(user)))
                        for user in distinct - gone
                    ),
                )
                stored += connection.executemany(_WRITE, rows).rowcount
            refused += part.height - len(rows)
        return Written(stored, changes.height - stored - refused, refused)

    def delete_user(self, user: str) -> None:
        """Refuses an id that was never seen, so that a slip bars nobody from it."""
        with self._database.writing() as connection:
            if not _deleted_among(connection, [user]):
                self.revision(user)
            connection.execute("DELETE FROM users WHERE user = ?", (user,))
            connection.execute("INSERT OR IGNORE INTO deleted_users VALUES (?)", (digest(user),))
            Eraser.record(connection)

    def deleted_among(self, users: Iterable[str]) -> list[str]:
        gone = {row[0] for row in self._database.read("SELECT user_hash FROM deleted_users")}
        return [user for user in users if digest(user) in gone] if gone else []

    def deleted_in_model(self) -> list[str]:
        """The deleted users of whom the model has not been cleared yet."""
        [(count,)] = self._database.read("SELECT count(*) FROM deleted_users")
        if self._model and self._deleted[0] != count:
            self._deleted = count, self.deleted_among(self._model.users)
        return self._deleted[1]

    def of_user(self, user: str) -> tuple[pl.DataFrame, bool]:
        """The user's COLUMNS, oldest first, and whether they are just what the model learned."""
        changes = self._changes("WHERE user = ?", user)
        trained = changes.clear()
        if self._model and (at := self._model.user_position(user)) != UNKNOWN:
            trained = self._model.ratings(at, at + 1).select(COLUMNS)
        rows = pl.concat([_without(trained, changes), changes.drop_nulls("rating")])
        now, then = (dict(part.select("beer", "rating").iter_rows()) for part in (rows, trained))
        same = now.keys() == then.keys() and all(abs(now[b] - then[b]) < 1e-4 for b in now)
        return rows.sort("time", maintain_order=True), same and bool(then)

    def count(self, beer: str) -> int:
        """How many users have a rating of this beer."""
        # This looks the beer up for each user. An index by beer would treble an import's time.
        rows = self._database.read(
            "SELECT user, rating NOT NULL, time FROM users CROSS JOIN ratings USING (user)"
            " WHERE beer = ?",
            beer,
        )
        users, rated, times = zip(*rows, strict=True) if rows else ((), (), ())
        if self._model is None or (at := self._model.catalogue.position(beer)) == UNKNOWN:
            return sum(rated)
        beers, deleted = [beer] * len(users), self.deleted_in_model()
        gone = (self._trained_rows(deleted, [beer] * len(deleted)) != UNKNOWN).sum()
        stands = np.array(times, np.int64) >= self._trained_times(users, beers)
        change = np.array(rated, int) - (self._trained_rows(users, beers) != UNKNOWN)
        return int(self._model.data.ratings_per_beer[at] + change[stands].sum() - gone)

    def beers(self) -> list[str]:
        """The ids that a stored rating has."""
        sql = "SELECT DISTINCT beer FROM ratings WHERE rating NOT NULL"
        return [row[0] for row in self._database.read(sql)]

    def everyone(self, only_posted: bool = False) -> Iterator[pl.DataFrame]:
        """All COLUMNS in parts, so that memory does not grow with the model."""
        changes, model = self._changes(), self._model
        if model and not only_posted:
            deleted = self.deleted_in_model()
            for span in spans(len(model.users), _USERS_A_PART):
                part = model.ratings(*span).select(COLUMNS)
                yield _without(part.remove(pl.col("user").is_in(deleted)), changes)
        yield changes.drop_nulls("rating")

    def date_migrated(self) -> None:
        """Under schema 1 an undated row replaced the model's. It takes that one's time, to stay."""
        if self._model and self._database.read("SELECT 1 FROM state WHERE undated_stand"):
            pairs = self._database.read("SELECT user, beer FROM ratings WHERE time = ?", UNDATED)
            times = self._trained_times([u for u, _ in pairs], [b for _, b in pairs]).tolist()
            with self._database.writing() as connection:
                connection.executemany(
                    "UPDATE ratings SET time = ? WHERE user = ? AND beer = ?",
                    ((when, *pair) for when, pair in zip(times, pairs, strict=True)),
                )
                connection.execute("UPDATE state SET undated_stand = 0")

    def _changes(self, where: str = "", *values: str) -> pl.DataFrame:
        """The stored changes that stand, on the site's scale. A model may have later ratings."""
        rows = self._database.read(
            f"SELECT {', '.join(CHANGE_SCHEMA)} FROM ratings {where}", *values
        )
        table = pl.DataFrame(rows, CHANGE_SCHEMA, orient="row")
        trained = self._trained_times([row[0] for row in rows], [row[1] for row in rows])
        return table.filter(table["time"].to_numpy() >= trained).select(
            "user",
            "beer",
            pl.col("rating") * (self.scale.high / pl.col("scale")),
            (pl.when(pl.col("time") != UNDATED).then("time") * 1000).cast(TIME),
        )

    def _trained_times(self, users: Sequence[str], beers: Sequence[str]) -> Ints:
        """When the model's rating of each pair was given: UNDATED if it has none, or no time."""
        if self._model is None or self._model.data.time is None:
            return np.full(len(users), UNDATED)
        rows = self._trained_rows(users, beers)
        times = (self._model.data.time[rows] * _DAY).round()
        return np.where((rows == UNKNOWN) | np.isnan(times), UNDATED, times).astype(np.int64)

    def _trained_rows(self, users: Sequence[str], beers: Sequence[str]) -> Ints:
        """Where each pair is among the model's ratings, or UNKNOWN."""
        user_keys, beer_keys, keys = self._index
        wanted = np.fromiter(map(user_keys.get, users, repeat(UNKNOWN)), np.int64)
        wanted |= np.fromiter(map(beer_keys.get, beers, repeat(UNKNOWN)), np.int64)
        rows = keys.searchsorted(wanted)
        return np.where(keys.take(rows, mode="clip") == wanted, rows, UNKNOWN)

    @cached_property
    def _index(self) -> tuple[dict[str, int], dict[str, int], Ints]:
        """Each id's half of a key, and the keys of the model's ratings, which are in order."""
        assert self._model is not None
        data, beers = self._model.data, self._model.catalogue.beers["beer"]
        users = np.arange(data.user_count, dtype=np.int64) << 32
        keys = np.repeat(users, np.diff(data.start))
        keys |= data.beer
        return (
            dict(zip(self._model.users.to_list(), users.tolist(), strict=True)),
            dict(zip(beers.to_list(), range(len(beers)), strict=True)),
            keys,
        )


def _without(trained: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    if changes.is_empty():
        return trained
    return trained.join(changes, on=["user", "beer"], how="anti", maintain_order="left")


def _deleted_among(connection: sqlite3.Connection, users: Iterable[str]) -> set[str]:
    if not connection.execute("SELECT 1 FROM deleted_users LIMIT 1").fetchone():
        return set()
    sql = "SELECT 1 FROM deleted_users WHERE user_hash = ?"
    return {user for user in users if connection.execute(sql, (digest(user),)).fetchone()}
