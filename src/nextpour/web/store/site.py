"""A site's changes since its model was trained: ratings, deleted users, beers and stock."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from nextpour.reading.tables import BEER_SCHEMA
from nextpour.web.store.checkins import ISO_TIME
from nextpour.web.store.database import Database, digest

Change = tuple[str, str, float | None, float | None, str | None]
"""user, beer, rating (None deletes it), the top of its scale, time"""

_CHANGE_SCHEMA = {
    "user": pl.String,
    "beer": pl.String,
    "rating": pl.Float64,
    "scale": pl.Float64,
    "time": pl.String,
}
_ROWS_A_TRANSACTION = 2_000  # other writers get their turn in the middle of a long import


@dataclass(frozen=True)
class Standing:
    """Where one user stands. The revisions grow with every change, so they can key a cache."""

    deleted: bool
    revision: int  # 0 if nothing was ever posted for the user
    beers_revision: int


class SiteStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standing(self, user: str) -> Standing:
        [(deleted, revision, beers)] = self._database.read(
            "SELECT EXISTS (SELECT 1 FROM deleted_users WHERE user_hash = ?),"
            " (SELECT revision FROM users WHERE user = ?),"
            " (SELECT revision FROM beers_revision)",
            digest(user),
            user,
        )
        return Standing(bool(deleted), revision or 0, beers)

    def changes(self, user: str | None = None) -> pl.DataFrame:
        """One user's posted and deleted ratings, or everyone's."""
        select = f"SELECT {', '.join(_CHANGE_SCHEMA)} FROM ratings"
        if user is None:
            rows = self._database.read(select)
        else:
            rows = self._database.read(f"{select} WHERE user = ?", user)
        table = pl.DataFrame(rows, _CHANGE_SCHEMA, orient="row")
        return table.with_columns(pl.col("time").str.to_datetime(ISO_TIME, time_unit="us"))

    def apply(self, changes: Iterable[Change]) -> int:
        """Store all but deleted users' changes, and return how many that is."""
        stored, waiting = 0, iter(changes)
        while part := list(islice(waiting, _ROWS_A_TRANSACTION)):
            with self._database.writing() as connection:
                stored += _apply(connection, part)
        return stored

    def delete_user(self, user: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM users WHERE user = ?", (user,))
            connection.execute("INSERT OR IGNORE INTO deleted_users VALUES (?)", (digest(user),))
        self._database.purge()

    def deleted_among(self, users: Iterable[str]) -> list[str]:
        gone = {row[0] for row in self._database.read("SELECT user_hash FROM deleted_users")}
        return [user for user in users if digest(user) in gone] if gone else []

    def beers_revision(self) -> int:
        return int(self._database.read("SELECT revision FROM beers_revision")[0][0])

    def beers(self) -> pl.DataFrame:
        rows = self._database.read(f"SELECT {', '.join(BEER_SCHEMA)} FROM beers")
        return pl.DataFrame(rows, BEER_SCHEMA, orient="row")

    def add_beers(self, beers: Iterable[Sequence[Any]]) -> None:
        """Add or amend beers, given as rows of BEER_SCHEMA. A null keeps what is known."""
        with self._database.writing() as connection:
            connection.executemany(
                "INSERT INTO beers VALUES (?, ?, ?, ?, ?) ON CONFLICT (beer) DO UPDATE SET"
                " name = coalesce(excluded.name, name),"
                " brewery = coalesce(excluded.brewery, brewery),"
                " style = coalesce(excluded.style, style), abv = coalesce(excluded.abv, abv)",
                beers,
            )
            connection.execute("UPDATE beers_revision SET revision = revision + 1")

    def out_of_stock(self) -> list[str]:
        return [row[0] for row in self._database.read("SELECT beer FROM out_of_stock")]

    def set_stock(self, beers: Iterable[str], in_stock: bool) -> None:
        sql = (
            "DELETE FROM out_of_stock WHERE beer = ?"
            if in_stock
            else "INSERT OR IGNORE INTO out_of_stock VALUES (?)"
        )
        with self._database.writing() as connection:
            connection.executemany(sql, ((beer,) for beer in beers))


def _apply(connection: sqlite3.Connection, changes: Sequence[Change]) -> int:
    is_deleted = "SELECT 1 FROM deleted_users WHERE user_hash = ?"
    users = {
        user
        for user in {change[0] for change in changes}
        if not connection.execute(is_deleted, (digest(user),)).fetchone()
    }
    connection.executemany(
        "INSERT INTO users VALUES (?, 1) ON CONFLICT (user) DO UPDATE SET revision = revision + 1",
        ((user,) for user in users),
    )
    kept = [change for change in changes if change[0] in users]
    connection.executemany("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?, ?, ?)", kept)
    return len(kept)
