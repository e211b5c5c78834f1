"""One SQLite file, shared by threads. A write that has returned is on the disk."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nextpour.errors import InputError, OutputError
from nextpour.web.store.schema import APPLICATION_ID, MIGRATIONS


def digest(secret: str) -> bytes:
    """What is stored in place of a token, or of a deleted user's id."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()


class Database:
    """Readers take a connection each, and never wait for the one writer."""

    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._writer = threading.Lock()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            with self._connection() as connection:
                self._migrate(connection, migrations)
        except (OSError, sqlite3.Error) as error:
            self.close()
            raise InputError(
                f"Cannot use {path} as the database: {getattr(error, 'strerror', None) or error}. "
                "Name another file with --db."
            ) from error

    def read(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of the block's changes are kept, or none."""
        try:
            with self._writer, self._connection() as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except sqlite3.OperationalError as error:
            raise OutputError(
                f"The server could not save this: {error}. Try again once its operator has "
                "checked the disk."
            ) from error

    def purge(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        with self._writer:
            self.read("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
            )
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def _migrate(self, connection: sqlite3.Connection, migrations: Sequence[str]) -> None:
        owner, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise sqlite3.DatabaseError("it belongs to another program")
        if version > len(migrations):
            raise InputError(
                f"{self.path} was written by a newer nextpour: its schema is version {version}, "
                f"and this release reads up to {len(migrations)}. Upgrade nextpour."
            )
        connection.execute("PRAGMA journal_mode = WAL")
        for number, step in enumerate(migrations[version:], version + 1):
            with connection:
                connection.executescript(
                    f"BEGIN IMMEDIATE; {step}; PRAGMA application_id = {APPLICATION_ID}; "
                    f"PRAGMA user_version = {number}"
                )
