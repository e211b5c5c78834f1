"""A site's ratings as they stand: the model's own, and the ratings and deletions stored since.

One rule decides between two of them for one user and beer: the later time stands. A change that is
made with no time happens now, and a row of a file that has none is earlier than any that has. At
equal times a deletion stands, and otherwise what came last, which the model's own never did.

Rows with no rating add up instead. One counts unless its pair was deleted at or after its time, or
the model has that pair from then or later, which is how it is not counted twice after training.
"""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Ints
from nextpour.compute import spans
from nextpour.drinker.stars import FIVE_STARS
from nextpour.errors import InputError, NotFoundError
from nextpour.models.data import UNKNOWN, VISITOR, owners, pair_keys
from nextpour.models.model import Model
from nextpour.reading.times import TIME
from nextpour.site.database import Database, digest
from nextpour.site.erasure import Eraser
from nextpour.site.schema import UNDATED

Rows = list[tuple[Any, ...]]
COLUMNS = ("user", "beer", "rating", "time")
CHANGE_SCHEMA = {
    "user": pl.String,
    "beer": pl.String,
    "rating": pl.Float64,  # null deletes the pair, unless there is a quantity
    "scale": pl.Float64,  # the best possible rating
    "time": pl.Int64,  # milliseconds, or UNDATED; null is now
    "quantity": pl.Float64,
}
_STORED = dict(list(CHANGE_SCHEMA.items())[:-1])
_LINES = {"user": pl.String, "beer": pl.String, "time": pl.Int64, "quantity": pl.Float64}
_PAIR = ["user", "beer"]
_MOMENT = (pl.when(pl.col("time") != UNDATED).then("time") * 1000).cast(TIME).alias("time")
# The rule, for a change (?1 to ?5), the time of the model's own rating (?6) and the clock (?7).
# "Now" comes after whatever stands, whichever clock dated that.
_WRITE = """
INSERT INTO ratings SELECT ?1, ?2, ?3, ?4, ifnull(?5, max(?7, ?6 + 1)) WHERE ?5 IS NULL OR ?5 >= ?6
ON CONFLICT (user, beer) DO UPDATE
SET rating = ?3, scale = ?4, time = ifnull(?5, max(excluded.time, time + 1))
WHERE ?5 IS NULL OR ?5 > time OR (?5 = time AND rating NOT NULL)
"""
# For a user, a beer, a time and a quantity (?1 to ?4), and the time that "now" is at least (?5).
_ADD_UNRATED = """
INSERT OR REPLACE INTO unrated VALUES (?1, ?2, ifnull(?3, max(
    ?5,
    ifnull((SELECT max(time) + 1 FROM unrated WHERE user = ?1 AND beer = ?2), 0),
    ifnull((SELECT time + 1 FROM ratings WHERE user = ?1 AND beer = ?2), 0)
)), ?4)
"""
_DELETE_UNRATED = "DELETE FROM unrated WHERE user = ? AND beer = ? AND time <= ifnull(?, time)"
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
        return self._model is not None and self._model.user_position(user) != UNKNOWN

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

    def as_trained(self, users: Collection[str]) -> set[str]:
        """Those of the model's users for whom nothing has been posted or deleted since."""
        sql = "SELECT user FROM users WHERE revision AND user IN (SELECT value FROM json_each(?))"
        changed = [user for (user,) in self._database.read(sql, json.dumps(list(users)))]
        return set(filter(self.in_model, users)).difference(changed, self.deleted_in_model())

    def write(self, changes: pl.DataFrame) -> Written:
        """Store those rows of CHANGE_SCHEMA that are later than what stands."""
        stored = refused = 0
        for part in changes.iter_slices(_ROWS_A_TRANSACTION):
            distinct = set(part["user"].to_list())
            present = set(part.drop_nulls("quantity")["user"].to_list())
            rows = part.rows()
            ruled, lines = self._statements(rows)
            with self._database.writing() as connection:
                gone = _deleted_among(connection, distinct)
                connection.executemany(
                    "INSERT INTO users VALUES (?, 1, ?) ON CONFLICT (user) DO UPDATE"
                    " SET revision = revision + 1, has_rated = has_rated OR excluded.has_rated",
                    (
                        (user, int(user in present or self.in_model(user)))
                        for user in distinct - gone
                    ),
                )
                if gone:
                    rows, ruled, lines = (
                        [r for r in one if r[0] not in gone] for one in (rows, ruled, lines)
                    )
                deletions = (row for row in rows if row[5] is None)
                connection.executemany(_ADD_UNRATED, lines)
                connection.executemany(_DELETE_UNRATED, ((*row[:2], row[4]) for row in deletions))
                stored += len(rows) - len(ruled) + connection.executemany(_WRITE, ruled).rowcount
            refused += part.height - len(rows)
        return Written(stored, changes.height - stored - refused, refused)

    def _statements(self, rows: Rows) -> tuple[Rows, Rows]:
        """The values for `_WRITE` and for `_ADD_UNRATED`. A rating is one of its quantity."""
        ruled = [row[:5] for row in rows if row[2] is not None or row[5] is None]
        trained, now = self._trained_times(*_pairs(ruled)).tolist(), _now()
        lines = [(u, b, when, n - (r is not None)) for u, b, r, _, when, n in rows if n]
        if lines := [line for line in lines if line[3] > 0]:
            after = np.maximum(self._trained_times(*_pairs(lines), had=True) + 1, now).tolist()
            lines = [(*line, when) for line, when in zip(lines, after, strict=True)]
        return [(*row, when, now) for row, when in zip(ruled, trained, strict=True)], lines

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
        """The user's rows, oldest first, and whether they are just what the model learned."""
        changes, lines = self._changes("WHERE user = ?", user), self._lines("WHERE user = ?", user)
        at = self._model.user_position(user) if self._model else UNKNOWN
        rated, unrated = self._trained(max(at, 0), at + 1)
        same = at != UNKNOWN and self._news(changes, lines).is_empty()
        return _merged(rated, unrated, changes, lines).sort("time", maintain_order=True), same

    def changed_users(self) -> list[str]:
        """Those who have had or rated anything other than what the model learned."""
        return self._news(self._changes(), self._lines()).unique().sort().to_list()

    def _news(self, changes: pl.DataFrame, lines: pl.DataFrame) -> pl.Series:
        """The user of each change that makes a difference to the model."""
        given = changes["rating"].to_numpy()
        rows = self._trained_rows(changes["user"].to_list(), changes["beer"].to_list(), had=True)
        learned = np.full(len(rows), np.nan)
        if self._model and self._model.had.rating is not None:
            learned = np.where(rows == UNKNOWN, np.nan, self._model.had.rating[rows])
        differs = np.where(np.isnan(given), rows != UNKNOWN, ~(np.abs(given - learned) < 1e-4))
        return pl.concat([changes["user"].filter(differs), lines["user"]])

    def _trained(self, first: int, last: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The model's ratings for a range of its users, and their rows with none."""
        if (model := self._model) is None:
            nothing = pl.DataFrame(schema=CHANGE_SCHEMA).cast({"time": TIME})
            return nothing.select(COLUMNS), nothing.select(*_LINES)
        return model.ratings(first, last).select(COLUMNS), model.unrated(first, last).select(
            *_LINES
        )

    def count(self, beer: str, vouched: bool = False) -> int:
        """How many users have a rating of this beer. `vouched` leaves out the app's visitors."""

        def counts(user: str) -> bool:
            return not (vouched and re.match(VISITOR, user))

        # This looks the beer up for each user. An index by beer would treble an import's time.
        rows = self._database.read(
            "SELECT user, rating NOT NULL, time FROM users CROSS JOIN ratings USING (user)"
            " WHERE beer = ?",
            beer,
        )
        rows = [row for row in rows if counts(row[0])]
        users, rated, times = zip(*rows, strict=True) if rows else ((), (), ())
        if self._model is None or (at := self._model.catalogue.position(beer)) == UNKNOWN:
            return sum(rated)
        beers, deleted = [beer] * len(users), list(filter(counts, self.deleted_in_model()))
        gone = (self._trained_rows(deleted, [beer] * len(deleted)) != UNKNOWN).sum()
        stands = np.array(times, np.int64) >= self._trained_times(users, beers)
        change = np.array(rated, int) - (self._trained_rows(users, beers) != UNKNOWN)
        trained = self._model.vouched_raters if vouched else self._model.data.ratings_per_beer
        return int(trained[at] + change[stands].sum() - gone)

    def beers(self) -> list[str]:
        """The ids that a stored row has, rated or not."""
        sql = "SELECT beer FROM ratings WHERE rating NOT NULL UNION SELECT beer FROM unrated"
        return [row[0] for row in self._database.read(sql)]

    def everyone(self, only_posted: bool = False) -> Iterator[pl.DataFrame]:
        """All rows, in parts so that memory does not grow with the model.

        They have COLUMNS, and `quantity` if anything was had without a rating or more than once.
        """
        changes, lines = self._changes(), self._lines(learned_too=only_posted)
        model = None if only_posted else self._model
        counted = lines.height or (model and model.had.amount is not None)
        columns = (*COLUMNS, "quantity") if counted else COLUMNS
        own = [self._trained(0, 0)]  # the model's rows of the pairs that have changes
        if model:
            changed, deleted = pl.concat([changes[_PAIR], lines[_PAIR]]), self.deleted_in_model()
            for span in spans(len(model.users), _USERS_A_PART):
                parts = [one.remove(pl.col("user").is_in(deleted)) for one in self._trained(*span)]
                rated, unrated = (one.join(changed, _PAIR, "semi") for one in parts)
                own.append((rated, unrated))
                rated, unrated = (_without(one, changed) for one in parts)
                yield _merged(rated, unrated, changes.clear(), lines.clear()).select(columns)
        rated, unrated = map(pl.concat, zip(*own, strict=True))
        yield _merged(rated, unrated, changes, lines).select(columns)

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
        rows = self._database.read(f"SELECT {', '.join(_STORED)} FROM ratings {where}", *values)
        table = pl.DataFrame(rows, _STORED, orient="row")
        trained = self._trained_times(*_pairs(rows))
        return table.filter(table["time"].to_numpy() >= trained).select(
            "user",
            "beer",
            pl.col("rating") * (self.scale.high / pl.col("scale")),
            _MOMENT,
        )

    def _lines(self, where: str = "", *values: str, learned_too: bool = False) -> pl.DataFrame:
        """The stored rows with no rating that stand, and that the model does not have yet."""
        rows = self._database.read(
            f"SELECT user, beer, time, quantity FROM (SELECT * FROM unrated {where}) AS line"
            " WHERE NOT EXISTS (SELECT 1 FROM ratings WHERE user = line.user AND beer = line.beer"
            " AND rating IS NULL AND time >= line.time)",
            *values,
        )
        table = pl.DataFrame(rows, _LINES, orient="row")
        if rows and not learned_too:
            later = table["time"].to_numpy() > self._trained_times(*_pairs(rows), had=True)
            table = table.filter(later | (self._trained_rows(*_pairs(rows), had=True) == UNKNOWN))
        return table.with_columns(_MOMENT)

    def _trained_times(self, users: Sequence[str], beers: Sequence[str], had: bool = False) -> Ints:
        """When the model's rating of each pair was given, or it was last `had`, or UNDATED."""
        time = (self._model.had if had else self._model.data).time if self._model else None
        if time is None or not len(time):
            return np.full(len(users), UNDATED)
        rows = self._trained_rows(users, beers, had)
        times = (time[rows] * _DAY).round()
        return np.where((rows == UNKNOWN) | np.isnan(times), UNDATED, times).astype(np.int64)

    def _trained_rows(self, users: Sequence[str], beers: Sequence[str], had: bool = False) -> Ints:
        """Where each pair is among the model's ratings, or among all that was `had`, or UNKNOWN."""
        if self._model is None or not len(keys := self._model.index(keys_of)[had]):
            return np.full(len(users), UNKNOWN)
        wanted = _looked_up(self._model.user_position, users)
        wanted = np.where(wanted == UNKNOWN, UNKNOWN, wanted << 32)
        wanted |= _looked_up(self._model.index(_beer_positions), beers)
        rows = keys.searchsorted(wanted)
        return np.where(keys.take(rows, mode="clip") == wanted, rows, UNKNOWN)


def keys_of(model: Model) -> tuple[Ints, Ints]:
    """Those of the model's ratings and of all that was had, which are in order."""
    data, had = model.data, model.had
    rated = pair_keys(owners(data.start), data.beer)
    return rated, rated if len(had) == len(data) else pair_keys(owners(had.start), had.beer)


def _beer_positions(model: Model) -> Callable[[str], int]:
    """Each part of an import names the same beers again."""
    return lru_cache(len(model.catalogue))(model.catalogue.position)


def _looked_up(position: Callable[[str], int], ids: Sequence[str]) -> Ints:
    positions = {one: position(one) for one in set(ids)}
    return np.fromiter(map(positions.__getitem__, ids), np.int64)


def _pairs(rows: Rows) -> tuple[list[str], list[str]]:
    return [row[0] for row in rows], [row[1] for row in rows]


def _without(trained: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    if changes.is_empty():
        return trained
    return trained.join(changes, on=_PAIR, how="anti", maintain_order="left")


def _merged(
    rated: pl.DataFrame, unrated: pl.DataFrame, changes: pl.DataFrame, lines: pl.DataFrame
) -> pl.DataFrame:
    """A row for each rating that stands, with all that was had up to it, and one for the rest."""
    rated = pl.concat([_without(rated, changes), changes.drop_nulls("rating")])
    rated = rated.with_columns(quantity=1.0)
    if unrated.is_empty() and lines.is_empty():
        return rated
    later = (pl.col("time") > pl.col("then")).fill_null(pl.col("time").is_not_null())
    deleted = changes.filter(pl.col("rating").is_null()).select(*_PAIR, then="time")
    unrated = _without(unrated, unrated.join(deleted, _PAIR).remove(later))
    rest = (
        pl.concat([unrated, lines])
        .group_by(_PAIR, maintain_order=True)
        .agg(pl.col("time").max(), pl.col("quantity").sum())
    )
    before = rest.join(rated.select(*_PAIR, then="time"), _PAIR).remove(later)
    more = rated.join(before.select(*_PAIR, more="quantity"), _PAIR, "left", maintain_order="left")
    rated = rated.with_columns(quantity=1 + more["more"].fill_null(0))
    return pl.concat([rated, _without(rest, before)], how="diagonal")


def _deleted_among(connection: sqlite3.Connection, users: Iterable[str]) -> set[str]:
    if not connection.execute("SELECT 1 FROM deleted_users LIMIT 1").fetchone():
        return set()
    sql = "SELECT 1 FROM deleted_users WHERE user_hash = ?"
    return {user for user in users if connection.execute(sql, (digest(user),)).fetchone()}
