"""Deleting the example profiles that nobody came back to."""

import time
from contextlib import suppress

from nextpour.errors import OutputError
from nextpour.site.database import Database

IDLE_SECONDS = 7 * 86_400

_UNUSED = """
DELETE FROM drinkers WHERE example AND idle_since < ? AND likes || dislikes || diet || avoid = ''
AND NOT EXISTS (SELECT 1 FROM checkins WHERE drinker = drinkers.id AND NOT checkins.example)
AND NOT EXISTS (SELECT 1 FROM places WHERE drinker = drinkers.id AND NOT places.example)
"""


class Examples:
    """Each sweep marks them as idle and a visit clears the mark, so most visits write nothing."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def note_visit(self, drinker: int) -> None:
        if self._database.read("SELECT 1 FROM drinkers WHERE id = ? AND idle_since", drinker):
            with suppress(OutputError), self._database.writing() as connection:
                connection.execute("UPDATE drinkers SET idle_since = NULL WHERE id = ?", (drinker,))

    def expire(self) -> None:
        """One to which its visitor has added anything is kept."""
        now = time.time()
        with self._database.writing() as connection:
            connection.execute(_UNUSED, (now - IDLE_SECONDS,))
            sql = "UPDATE drinkers SET idle_since = ? WHERE example AND idle_since IS NULL"
            connection.execute(sql, (now,))
