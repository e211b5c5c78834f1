"""The app's profiles: each drinker's token, styles, check-ins and current tap list."""

import json
import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from nextpour.beer.drink import Drink
from nextpour.errors import Message, NotFoundError
from nextpour.reading import limits
from nextpour.reading.menus.menu import Menu, Skipped
from nextpour.reading.tables import ReadReport
from nextpour.site.database import Database, digest
from nextpour.site.erasure import Eraser
from nextpour.web.checkins import Checkin, merge

_COLUMNS = ", ".join(Checkin._fields)
_BLANKS = ", ".join("?" * len(Checkin._fields))
_INSERT = f"INSERT INTO checkins (drinker, {_COLUMNS}) VALUES (?, {_BLANKS})"
_SELECT = f"SELECT id, {_COLUMNS} FROM checkins WHERE drinker = ?"


class Profile(NamedTuple):
    id: int
    likes: str
    dislikes: str
    example: bool  # whether it holds the invented drinker
    revision: int  # grows with every change of taste, so it can key a cache


class ProfileStore:
    def __init__(self, database: Database, eraser: Eraser) -> None:
        self._database, self._eraser = database, eraser

    def create(self) -> tuple[Profile, str]:
        """A new profile, and its token, which cannot be had again."""
        token = secrets.token_urlsafe()
        with self._database.writing() as connection:
            made = connection.execute(
                "INSERT INTO drinkers (token_hash) VALUES (?)", (digest(token),)
            )
        return Profile(made.lastrowid or 0, "", "", False, 0), token

    def mark_as_example(self, drinker: int) -> None:
        """All that the profile holds so far is the invented drinker's."""
        with self._database.writing() as connection:
            connection.execute("UPDATE drinkers SET example = 1 WHERE id = ?", (drinker,))
            for table in ("checkins", "menus"):
                connection.execute(f"UPDATE {table} SET example = 1 WHERE drinker = ?", (drinker,))

    def leave_example(self, profile: Profile) -> Profile:
        """Remove what is the invented drinker's, and keep what the visitor added."""
        with self._database.writing() as connection:
            _revise(connection, profile.id)
            connection.execute("UPDATE drinkers SET example = 0 WHERE id = ?", (profile.id,))
            for table in ("checkins", "menus"):
                sql = f"DELETE FROM {table} WHERE drinker = ? AND example"
                connection.execute(sql, (profile.id,))
        return profile._replace(example=False, revision=profile.revision + 1)

    def find(self, token: str) -> Profile | None:
        sql = f"SELECT {', '.join(Profile._fields)} FROM drinkers WHERE token_hash = ?"
        return next(map(Profile._make, self._database.read(sql, digest(token))), None)

    def renew_token(self, drinker: int) -> str:
        token = secrets.token_urlsafe()
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE drinkers SET token_hash = ? WHERE id = ?", (digest(token), drinker)
            )
        return token

    def delete(self, drinker: int) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM drinkers WHERE id = ?", (drinker,))
            self._eraser.record(connection)
        self._eraser.start()

    def set_styles(self, drinker: int, likes: str, dislikes: str) -> None:
        with self._database.writing() as connection:
            _revise(connection, drinker)
            connection.execute(
                "UPDATE drinkers SET likes = ?, dislikes = ? WHERE id = ?",
                (likes, dislikes, drinker),
            )

    def checkins(self, drinker: int) -> dict[int, Checkin]:
        """By their ids, in the order that they came."""
        return self._select("ORDER BY id", drinker)

    def latest(self, drinker: int, count: int, skip: int) -> dict[int, Checkin]:
        return self._select("ORDER BY time DESC, id DESC LIMIT ? OFFSET ?", drinker, count, skip)

    def checkin(self, drinker: int, number: int) -> Checkin | None:
        return self._select("AND id = ?", drinker, number).get(number)

    def count(self, drinker: int) -> int:
        sql = "SELECT count(*) FROM checkins WHERE drinker = ?"
        return int(self._database.read(sql, drinker)[0][0])

    def import_checkins(self, drinker: int, incoming: Sequence[Checkin]) -> int:
        """Merge a file's check-ins into the profile, and return how many were new."""
        revision = "SELECT revision FROM drinkers WHERE id = ?"
        while True:  # merging outside the transaction keeps other writers from waiting for it
            seen = self._database.read(revision, drinker)
            stored = self.checkins(drinker)
            new, revised = merge(stored, incoming)
            remedy = "Check that it is the right file."
            limits.check(len(stored) + len(new), limits.HISTORY_ROWS, "That", "check-ins", remedy)
            with self._database.writing() as connection:
                if connection.execute(revision, (drinker,)).fetchall() != seen:
                    continue
                _revise(connection, drinker)
                connection.executemany(_INSERT, [(drinker, *checkin) for checkin in new])
                connection.executemany(
                    f"UPDATE checkins SET ({_COLUMNS}) = ({_BLANKS}) WHERE id = ?",
                    [(*checkin, number) for number, checkin in revised.items()],
                )
                return len(new)

    def rate(self, drinker: int, checkin: Checkin) -> int:
        """Store a rating and return its id. One of the same drink within the hour is corrected."""
        with self._database.writing() as connection:
            _revise(connection, drinker)
            connection.execute(
                "DELETE FROM checkins WHERE drinker = :drinker AND name IS :name"
                " AND brewery IS :brewery AND style IS :style AND beer IS :beer"
                " AND 24 * (julianday(:time) - julianday(time)) BETWEEN 0 AND 1",
                checkin._asdict() | {"drinker": drinker},
            )
            return connection.execute(_INSERT, (drinker, *checkin)).lastrowid or 0

    def remove_checkin(self, drinker: int, number: int) -> None:
        with self._database.writing() as connection:
            _revise(connection, drinker)
            connection.execute(
                "DELETE FROM checkins WHERE drinker = ? AND id = ?", (drinker, number)
            )

    def menu(self, drinker: int) -> Menu | None:
        for (text,) in self._database.read("SELECT menu FROM menus WHERE drinker = ?", drinker):
            return _menu_from_json(json.loads(text))
        return None

    def set_menu(self, drinker: int, menu: Menu) -> None:
        text = json.dumps(menu_as_json(menu))
        with self._database.writing() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO menus (drinker, menu)"
                " SELECT id, ? FROM drinkers WHERE id = ?",
                (text, drinker),
            )

    def _select(self, clause: str, *values: int) -> dict[int, Checkin]:
        rows = self._database.read(f"{_SELECT} {clause}", *values)
        return {row[0]: Checkin._make(row[1:]) for row in rows}


def menu_as_json(menu: Menu) -> dict[str, object]:
    return {
        "site": menu.site,
        "drinks": [drink._asdict() for drink in menu.records],
        "skipped": [asdict(line) for line in menu.skipped],
        "unsure": menu.unsure,
        "notes": [note.cause if note.option else str(note) for note in menu.notes],
    }


def _menu_from_json(saved: dict[str, Any]) -> Menu:
    """A list that schema 1 stored has no prices, marks, notes or doubts."""
    return Menu(
        [Drink(**drink | {"diet": tuple(drink.get("diet", ()))}) for drink in saved["drinks"]],
        [Skipped(**line) for line in saved["skipped"]],
        saved["site"],
        ReadReport("The tap list"),
        notes=list(map(Message, saved.get("notes", ()))),
        unsure=saved.get("unsure", False),
    )


def _revise(connection: sqlite3.Connection, drinker: int) -> None:
    sql = "UPDATE drinkers SET revision = revision + 1 WHERE id = ?"
    if not connection.execute(sql, (drinker,)).rowcount:
        raise NotFoundError("This profile has been deleted. Start a new one.")
