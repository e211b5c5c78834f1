"""How much one profile may keep on a server that strangers can reach."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from nextpour.errors import LimitError

QUOTA = 10_000_000  # bytes

# A row's numbers and indexes take about 60 bytes. Photos and undo steps have limits of their own.
_SIZE = """
SELECT (
    SELECT total(60 + length(CAST(printf('%s%s%s%s%s', beer, name, brewery, style, time) AS BLOB)))
    FROM checkins WHERE drinker = :id
) + (
    SELECT total(60 + length(CAST(printf('%s%s%s', name, address, reading) AS BLOB)))
    FROM places WHERE drinker = :id
) + (
    SELECT total(60 + length(drink) + ifnull(length(as_read), 0))
    FROM lines JOIN places ON place = places.id WHERE drinker = :id
)
"""


@contextmanager
def within_quota(connection: sqlite3.Connection, drinker: int, quota: int | None) -> Iterator[None]:
    """Refuse a block that grows a profile past its quota. One that is over it may still shrink."""

    def size() -> float:
        return float(connection.execute(_SIZE, {"id": drinker}).fetchone()[0])

    allowed = quota and max(quota, size())
    yield
    if quota and allowed and size() > allowed:
        raise LimitError(
            f"That would take your profile over this server's limit of {quota / 1e6:g} MB.",
            "Delete an old tap list, or add less.",
        )
