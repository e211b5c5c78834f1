"""Changes to a profile, each kept with the way to undo it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from nextpour.errors import InputError, NotFoundError
from nextpour.site.database import Database
from nextpour.web.profiles.quota import within_quota

Row = dict[str, Any]
Step = tuple[str, str, int, Row]  # the arguments for `_write`, or else a claim
Kind = Literal["upload", "checkin", "line"]
_KEPT: dict[Kind, int] = {"upload": 5, "checkin": 100, "line": 30}  # for each profile


class Change(NamedTuple):
    id: int
    said: str
    undone: bool


class Journal:
    """Writes rows, and notes how to put them back. No table or column is named by a request."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.said, self.id = "", 0  # the id is set once the change is saved
        self.place: int | None = None  # with which the change is to be deleted
        self.undo: list[Step] = []

    def insert(self, table: str, **values: Any) -> int:
        number = _write(self.connection, "insert", table, 0, values)
        self.undo.append(("delete", table, number, {}))
        return number

    def insert_all(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Within a transaction, SQLite numbers new rows one after another."""
        self.connection.executemany(_insertion(table, columns), rows)
        [(last,)] = self.connection.execute("SELECT last_insert_rowid()")
        self.undo += [("delete", table, n, {}) for n in range(last - len(rows) + 1, last + 1)]

    def update(self, table: str, number: int, **values: Any) -> None:
        old = self._row(table, number)
        if changed := {name: value for name, value in values.items() if old[name] != value}:
            _write(self.connection, "update", table, number, changed)
            self.undo.append(("update", table, number, {name: old[name] for name in changed}))

    def claim(self, table: str, numbers: Sequence[int]) -> None:
        """These rows were there already, but this change would otherwise have added them."""
        if numbers:
            self.undo.append(("claim", table, 0, {"ids": list(numbers)}))

    def delete(self, table: str, number: int) -> None:
        self.undo.append(("insert", table, number, self._row(table, number)))
        _write(self.connection, "delete", table, number, {})

    def _row(self, table: str, number: int) -> Row:
        found = self.connection.execute(f"SELECT * FROM {table} WHERE id = ?", (number,))
        if (row := found.fetchone()) is None:
            raise NotFoundError("That has just been removed, perhaps on another device.")
        return dict(zip((column[0] for column in found.description), row, strict=True))


class Changes:
    def __init__(self, database: Database, quota: int | None = None) -> None:
        self._database, self._quota = database, quota

    @contextmanager
    def making(self, drinker: int, kind: Kind, once: str | None = None) -> Iterator[Journal]:
        """One transaction. A request that names itself `once` more than once changes nothing."""
        with self._database.writing() as connection:
            revise(connection, drinker)
            with within_quota(connection, drinker, self._quota):
                yield (journal := Journal(connection))
            if earlier := self._select("once = ?", drinker, once):
                journal.id = earlier[0].id
                return connection.rollback()
            saved = connection.execute(
                "INSERT INTO changes (drinker, place, kind, once, said, undo)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (drinker, journal.place, kind, once, journal.said, json.dumps(journal.undo[::-1])),
            )
            journal.id = saved.lastrowid or 0
            connection.execute(
                "DELETE FROM changes WHERE id IN (SELECT id FROM changes"
                " WHERE drinker = ? AND kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (drinker, kind, _KEPT[kind]),
            )

    def find(self, drinker: int, number: int) -> Change | None:
        return next(iter(self._select("id = ?", drinker, number)), None)

    def uploads(self, drinker: int) -> list[Change]:
        return self._select("kind = 'upload' AND undo != '[]' ORDER BY id DESC", drinker)

    def undo(self, drinker: int, number: int) -> None:
        with self._database.writing() as connection:
            revise(connection, drinker)
            sql = "SELECT ifnull(undo, '[]'), kind FROM changes WHERE drinker = ? AND id = ?"
            if (found := connection.execute(sql, (drinker, number)).fetchone()) is None:
                raise InputError("That change is too old to undo.")
            steps = [step for step in json.loads(found[0]) if step[0] != "claim"]
            for step in _handed_on(connection, drinker, number, found[1], steps):
                _write(connection, *step)
            connection.execute("UPDATE changes SET undo = NULL WHERE id = ?", (number,))

    def _select(self, clause: str, *values: object) -> list[Change]:
        sql = f"SELECT id, said, undo IS NULL FROM changes WHERE drinker = ? AND {clause}"
        return list(map(Change._make, self._database.read(sql, *values)))


def _handed_on(
    connection: sqlite3.Connection, drinker: int, number: int, kind: Kind, steps: list[Step]
) -> list[Step]:
    """The steps to take now. One on a row that a later change rests on waits for that one's undo.

    So undoing an upload keeps what a later upload held too, or what has been rated again since.
    """
    later = connection.execute(
        "SELECT id, undo FROM changes WHERE drinker = ? AND id > ? AND undo NOT NULL"
        " AND 'upload' IN (kind, ?) ORDER BY id",
        (drinker, number, kind),
    )
    for change, saved in later.fetchall():
        own, rows = json.loads(saved), set[tuple[str, int]]()
        for verb, table, row, values in own:
            rows.update((table, one) for one in (values["ids"] if verb == "claim" else [row]))
        if kept := [step for step in steps if (step[1], step[2]) in rows]:
            steps = [step for step in steps if (step[1], step[2]) not in rows]
            sql = "UPDATE changes SET undo = ? WHERE id = ?"
            connection.execute(sql, (json.dumps(own + kept), change))
    return steps


def revise(connection: sqlite3.Connection, drinker: int) -> None:
    sql = "UPDATE drinkers SET revision = revision + 1 WHERE id = ?"
    if not connection.execute(sql, (drinker,)).rowcount:
        raise NotFoundError("This profile has been deleted. Start a new one.")


def _insertion(table: str, columns: Sequence[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _write(connection: sqlite3.Connection, verb: str, table: str, number: int, row: Row) -> int:
    columns, blanks = ", ".join(row), ", ".join("?" * len(row))
    sql = {
        "insert": _insertion(table, list(row)),
        "update": f"UPDATE {table} SET ({columns}) = ({blanks}) WHERE id = ?",
        "delete": f"DELETE FROM {table} WHERE id = ?",
    }[verb]
    return connection.execute(sql, [*row.values(), *[number] * (verb != "insert")]).lastrowid or 0
