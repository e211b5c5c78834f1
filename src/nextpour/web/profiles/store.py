"""The profiles themselves: each drinker's key, styles, diet and wishes for tonight."""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from nextpour.site.database import Database, digest
from nextpour.site.erasure import Eraser
from nextpour.web.profiles.changes import revise

EVENING_SECONDS = 12 * 3600


class Profile(NamedTuple):
    id: int
    likes: str = ""
    dislikes: str = ""
    example: bool = False  # whether it holds the invented drinker
    revision: int = 0  # grows with every change, so it can key a cache
    diet: str = ""
    avoid: str = ""
    site_user: str | None = None  # their id among the site's users, if they share their ratings


class ProfileStore:
    def __init__(self, database: Database, erase: Callable[[], None]) -> None:
        self._database, self._erase = database, erase
        self.server_id: str = database.read("SELECT id FROM app")[0][0]

    def create(self) -> tuple[Profile, str]:
        """A new profile, and its token, which cannot be had again."""
        token = secrets.token_urlsafe()
        with self._database.writing() as connection:
            made = connection.execute(
                "INSERT INTO drinkers (token_hash) VALUES (?)", (digest(token),)
            )
        return Profile(made.lastrowid or 0), token

    def get(self, drinker: int) -> Profile | None:
        return self._select("id", drinker)

    def find(self, token: str) -> Profile | None:
        """The first use of a new token ends those before it."""
        hashed = digest(token)
        sql = "SELECT id, drinker FROM new_tokens WHERE token_hash = ?"
        for number, drinker in self._database.read(sql, hashed):
            with self._database.writing() as connection:
                sql = "DELETE FROM new_tokens WHERE drinker = ? AND id <= ?"
                if connection.execute(sql, (drinker, number)).rowcount:
                    sql = "UPDATE drinkers SET token_hash = ? WHERE id = ?"
                    connection.execute(sql, (hashed, drinker))
        return self._select("token_hash", hashed)

    def new_token(self, drinker: int) -> str:
        """The old one works until this is used, since this may never reach the browser."""
        token = secrets.token_urlsafe()
        with self._database.writing() as connection:
            revise(connection, drinker)
            sql = "INSERT INTO new_tokens (drinker, token_hash) VALUES (?, ?)"
            connection.execute(sql, (drinker, digest(token)))
        return token

    def delete(self, drinker: int) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM drinkers WHERE id = ?", (drinker,))
            Eraser.record(connection)
        self._erase()

    def update(self, drinker: int, **columns: str | None) -> None:
        with self._database.writing() as connection:
            revise(connection, drinker)
            settings = ", ".join(f"{name} = ?" for name in columns)
            sql = f"UPDATE drinkers SET {settings} WHERE id = ?"
            connection.execute(sql, (*columns.values(), drinker))

    def tonight(self, drinker: int) -> dict[str, Any]:
        """The wishes and filters that were set this evening."""
        sql = "SELECT tonight FROM drinkers WHERE id = ? AND tonight_until > ?"
        found = self._database.read(sql, drinker, time.time())
        return dict(json.loads(found[0][0])) if found else {}

    def set_tonight(self, drinker: int, wishes: Mapping[str, Any]) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE drinkers SET tonight = ?, tonight_until = ? WHERE id = ?",
                (json.dumps(wishes), time.time() + EVENING_SECONDS, drinker),
            )

    def mark_as_example(self, drinker: int) -> None:
        """All that the profile holds so far is the invented drinker's."""
        with self._database.writing() as connection:
            connection.execute("UPDATE drinkers SET example = 1 WHERE id = ?", (drinker,))
            connection.execute("DELETE FROM changes WHERE drinker = ?", (drinker,))
            for table in ("checkins", "places"):
                connection.execute(f"UPDATE {table} SET example = 1 WHERE drinker = ?", (drinker,))

    def leave_example(self, profile: Profile) -> Profile:
        """Remove all that is invented, with any rating of it, and keep what else was added."""
        with self._database.writing() as connection:
            revise(connection, profile.id)
            for sql in (
                "UPDATE drinkers SET example = 0 WHERE id = :id",
                "DELETE FROM checkins WHERE drinker = :id AND (example OR (name, brewery) IN ("
                " SELECT name, brewery FROM checkins WHERE drinker = :id AND example"
                " UNION SELECT json_extract(drink, '$.name'), json_extract(drink, '$.brewery')"
                " FROM lines JOIN places ON place = places.id WHERE drinker = :id AND example))",
                "DELETE FROM places WHERE drinker = :id AND example",
                "DELETE FROM changes WHERE drinker = :id",
            ):
                connection.execute(sql, {"id": profile.id})
        return profile._replace(example=False, revision=profile.revision + 1)

    def _select(self, column: str, value: object) -> Profile | None:
        sql = f"SELECT {', '.join(Profile._fields)} FROM drinkers WHERE {column} = ?"
        return next(map(Profile._make, self._database.read(sql, value)), None)
