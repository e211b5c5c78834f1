"""One SQLite file, shared by threads and processes. A write that has returned is on the disk."""

import hashlib
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from nextpour.errors import InputError, Option, OutputError
from nextpour.output import StrPath, check_destination, replacing
from nextpour.site.locks import ProcessLock
from nextpour.site.schema import APPLICATION_ID, MIGRATIONS

# On macOS a sync reaches the disk itself only under fullfsync.
_SETTINGS = """
PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON
"""
_LEAST_ROOM = 1_000_000  # bytes
_PROOF_SECONDS = 1.0  # for how long one write shows that the disk takes writes
_READER_SECONDS = 0.05  # how long writers are held up for a reader that pins the log

on_growth: ContextVar[Callable[[int], None] | None] = ContextVar("on_growth", default=None)
"""Told the bytes that each transaction adds, before it is kept. It may raise to refuse them."""


def digest(secret: str) -> bytes:
    """What is stored in place of a token, or of a deleted user's id."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()


class Database:
    """Readers take a connection each, and never wait for the one writer."""

    def __init__(
        self, path: StrPath, migrations: Sequence[str] = MIGRATIONS, lock_folder: Path | None = None
    ) -> None:
        """Processes that give the same `lock_folder` share their locks."""
        self.path, self._lock_folder = Path(path).absolute(), lock_folder
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own lock is polled for, so a busy process could shut another out of it.
        self._writer, self._closed = self.lock("writer"), False
        self._written_at: float | None = 0.0  # None from a failure until the next check
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with self._connection() as connection:
                self._migrate(connection, migrations)
        except (OSError, sqlite3.Error) as error:
            self.close()
            raise InputError(
                f"Cannot use {path} as the database: {getattr(error, 'strerror', None) or error}.",
                "Name another file with {option}.",
                Option("db"),
            ) from error
        for suffix in ("", "-wal", "-shm"):  # a copy that was put in place has the umask's mode
            with suppress(OSError):
                Path(f"{self.path.resolve()}{suffix}").chmod(0o600)

    def lock(self, name: str) -> AbstractContextManager[object]:
        """A new lock for this process's threads, which other processes know by its name."""
        return ProcessLock(self._lock_folder / name) if self._lock_folder else threading.Lock()

    def read(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of the block's changes are kept, or none."""
        with self._as_writer() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            before = _bytes_used(connection) if (told := on_growth.get()) else 0
            yield connection
            if told and connection.in_transaction:
                told(max(_bytes_used(connection) - before, 0))

    def check_writable(self) -> None:
        """Raise OutputError unless the disk takes a write: after a failure, a large one."""
        if shutil.disk_usage(self.path.parent).free < _LEAST_ROOM:
            raise _refused("the disk is full")
        if self._written_at is None or time.monotonic() - self._written_at > _PROOF_SECONDS:
            size = _LEAST_ROOM if self._written_at is None else 8
            with self.writing() as connection:
                connection.execute("UPDATE state SET probe = randomblob(?)", (size,))
                connection.execute("UPDATE state SET probe = NULL")
            self._written_at = time.monotonic()

    def rewrite(self) -> float:
        """Write every page anew: a row that moved before it was deleted leaves a copy behind.

        Returns the seconds for which that held up other writers.
        """
        with self._as_writer() as connection:
            started = time.monotonic()
            connection.execute("VACUUM")
            return time.monotonic() - started

    def empty_log(self) -> bool:
        """Empty the write-ahead log, which still holds deleted rows. False if it is in use."""
        with self._as_writer(), closing(self._connect(_READER_SECONDS)) as connection:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def require_open(self) -> None:
        if self._closed:
            raise OutputError(f"{self.path} is closed, so nothing was stored.", "Open a new Site.")

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _as_writer(self) -> Iterator[sqlite3.Connection]:
        with self._writer:
            self.require_open()
            try:
                with self._connection() as connection:
                    yield connection
            except sqlite3.OperationalError as error:
                self._written_at = None
                raise _refused(error) from error
            if self._written_at is not None:
                self._written_at = time.monotonic()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def _connect(self, timeout: float = 5.0) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_SETTINGS)
        return connection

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
                f"and this release reads up to {len(migrations)}.",
                "Upgrade nextpour.",
            )
        connection.execute("PRAGMA journal_mode = WAL")
        for number, step in enumerate(migrations[version:], version + 1):
            with connection:
                connection.executescript(
                    f"BEGIN IMMEDIATE; {step}; PRAGMA application_id = {APPLICATION_ID}; "
                    f"PRAGMA user_version = {number}"
                )


def _bytes_used(connection: sqlite3.Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def back_up(database: Path, copy: StrPath) -> None:
    """Copy a database that may be in use, as it is, to a file that only its owner can read."""
    check_destination(copy, sparing=[database])
    if not database.is_file():
        raise InputError(
            f"There is no database at {database}.", "Name it with {option}.", Option("db")
        )
    try:
        _require_replaceable(Path(copy))
        with replacing(copy, private=True) as draft, closing(sqlite3.connect(database)) as source:
            source.execute("VACUUM INTO ?", (str(draft),))  # which copies no deleted row
    except (OSError, sqlite3.Error) as error:
        raise OutputError(f"Cannot copy {database} to {copy}: {error}.") from error


def _require_replaceable(copy: Path) -> None:
    """A backup may replace an earlier one, but not a model, nor a database that has a live log."""
    if Path(f"{copy.resolve()}-wal").exists():
        fault = "it is a database that is in use, or was not closed"
    elif copy.exists() and copy.stat().st_size and _owner(copy) != APPLICATION_ID:
        fault = "it holds something other than a backup"
    else:
        return
    raise OutputError(f"Cannot write {copy}: {fault}. Choose another name.")


def _owner(path: Path) -> int:
    """The application id, from its place in an SQLite file's header."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:])


def _refused(cause: object) -> OutputError:
    return OutputError(
        f"The database cannot be written: {cause}.", "Try again once the disk has been checked."
    )
