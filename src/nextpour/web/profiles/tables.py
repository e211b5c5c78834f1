"""A table: friends who have joined one drinker's tap list for the evening, to share a drink."""

import secrets
import time
from typing import NamedTuple

from nextpour.errors import InputError, NotFoundError
from nextpour.picks.share import MOST
from nextpour.site.database import Database
from nextpour.web.profiles.store import EVENING_SECONDS


class Table(NamedTuple):
    code: str  # whoever has it may join
    place: int
    host: int
    seats: dict[int, str]  # each drinker's name, in the order that they came


class TableStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, drinker: int, place: int, name: str) -> None:
        code = secrets.token_urlsafe(16)
        with self._database.writing() as connection:
            sql = "DELETE FROM tables WHERE until < ? OR host = ?"
            connection.execute(sql, (time.time(), drinker))
            sql = "INSERT INTO tables (code, place, host, until) VALUES (?, ?, ?, ?)"
            connection.execute(sql, (code, place, drinker, time.time() + EVENING_SECONDS))
        self.join(drinker, code, name)

    def find(self, code: str) -> Table:
        sql = "SELECT place, host FROM tables WHERE code = ? AND until > ?"
        for place, host in self._database.read(sql, code, time.time()):
            sql = "SELECT drinker, name FROM seats WHERE code = ? ORDER BY rowid"
            return Table(code, place, host, dict(self._database.read(sql, code)))
        raise NotFoundError("That table has closed.", "Ask your friend to start another.")

    def of(self, drinker: int) -> Table | None:
        sql = "SELECT code FROM seats JOIN tables USING (code) WHERE drinker = ? AND until > ?"
        found = self._database.read(sql, drinker, time.time())
        return self.find(found[0][0]) if found else None

    def join(self, drinker: int, code: str, name: str) -> None:
        """A drinker sits at one table at a time."""
        with self._database.writing() as connection:
            if len(self.find(code).seats.keys() - {drinker}) >= MOST:
                raise InputError(f"That table is full: a drink is shared by {MOST} at most.")
            connection.execute("DELETE FROM tables WHERE host = ? AND code != ?", (drinker, code))
            sql = "INSERT OR REPLACE INTO seats (drinker, code, name) VALUES (?, ?, ?)"
            connection.execute(sql, (drinker, code, name))

    def leave(self, drinker: int) -> None:
        """The table closes when its host leaves."""
        with self._database.writing() as connection:
            connection.execute("DELETE FROM tables WHERE host = ?", (drinker,))
            connection.execute("DELETE FROM seats WHERE drinker = ?", (drinker,))
