"""Each drinker's places in the database, with the photos that are still to be checked."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from typing import Any, NamedTuple

from nextpour.beer.drink import Drink
from nextpour.errors import NotFoundError, OutputError
from nextpour.reading import limits
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.menus.read import MOST_PARTS
from nextpour.site.database import Database
from nextpour.web.profiles.changes import Changes, Journal
from nextpour.web.profiles.checkins import details_of
from nextpour.web.profiles.places import Line, Place

MOST_PLACES = 200
_LATEST = "(SELECT ifnull(max(opened), 0) + 1 FROM places WHERE drinker = :drinker)"


class Listing(NamedTuple):
    id: int
    name: str
    day: date | None
    address: str | None
    drinks: int
    example: bool


class PlaceStore:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database, self._changes = database, changes

    def listing(self, drinker: int) -> list[Listing]:
        """The one that is open comes first."""
        rows = self._database.read(
            "SELECT id, name, day, address,"
            " (SELECT count(*) FROM lines WHERE place = places.id AND NOT removed), example"
            " FROM places WHERE drinker = ? ORDER BY opened DESC, id",
            drinker,
        )
        return [Listing(row[0], row[1], _day(row[2]), *row[3:]) for row in rows]

    def current(self, drinker: int) -> Place | None:
        return self._select("ORDER BY opened DESC, id LIMIT 1", drinker)

    def get(self, drinker: int, number: int) -> Place:
        if place := self._select("AND id = ?", drinker, number):
            return place
        raise NotFoundError("That list has been deleted.", "Open another under Tap list.")

    def with_line(self, drinker: int, line: int) -> tuple[Place, Line] | None:
        place = self._select("AND id = (SELECT place FROM lines WHERE id = ?)", drinker, line)
        return (place, next(one for one in place.lines if one.id == line)) if place else None

    def open(self, drinker: int, number: int) -> None:
        with self._database.writing() as connection:
            sql = f"UPDATE places SET opened = {_LATEST} WHERE drinker = :drinker AND id = :id"
            connection.execute(sql, {"drinker": drinker, "id": number})

    def rename(self, drinker: int, number: int, name: str) -> None:
        with self._database.writing() as connection:
            sql = "UPDATE places SET name = ifnull(?, name) WHERE drinker = ? AND id = ?"
            connection.execute(sql, (name or None, drinker, number))

    def save(self, drinker: int, place: Place, said: str = "") -> tuple[int, int]:
        """Add a place or replace it whole, and open it. Returns its id and the change."""
        with self._changes.making(drinker, "line") as journal:
            journal.place = number = self.write(journal, drinker, place)
            journal.said = said
        self.open(drinker, number)
        return number, journal.id

    def write(self, journal: Journal, drinker: int, place: Place) -> int:
        limits.check(len(place.lines), limits.MENU_LINES, "The list", "drinks", "Start another.")
        reading = {"skipped": list(map(asdict, place.skipped)), "notes": place.notes}
        columns = {
            "name": place.name,
            "address": place.address,
            "day": place.day and place.day.isoformat(),
            "reading": json.dumps(reading | {"site": place.site, "unsure": place.unsure}),
        }
        if number := place.id:
            journal.update("places", number, **columns)
        else:
            sql = "SELECT count(*) + 1 FROM places WHERE drinker = ?"
            count = journal.connection.execute(sql, (drinker,)).fetchone()[0]
            limits.check(count, MOST_PLACES, "Your profile", "places", "Delete an old one.")
            fixed = {"drinker": drinker, "key": place.key, "example": place.example}
            number = journal.insert("places", **fixed, **columns)
        held = journal.connection.execute("SELECT id FROM lines WHERE place = ?", (number,))
        for gone in {row[0] for row in held} - {line.id for line in place.lines}:
            journal.delete("lines", gone)
        for position, line in enumerate(place.lines):
            if line.id:
                journal.update("lines", line.id, position=position, **_columns(line))
            else:
                journal.insert("lines", place=number, position=position, **_columns(line))
        return number

    def save_line(
        self, drinker: int, place: Place, line: Line, said: str, once: str | None = None
    ) -> int:
        """Add or replace one line. A rating that was given under a misread name follows it."""
        with self._changes.making(drinker, "line", once) as journal:
            journal.place, journal.said = place.id, said
            if not line.id:
                count = len(place.lines)
                limits.check(count + 1, limits.MENU_LINES, "The list", "drinks", "Start another.")
                journal.insert("lines", place=place.id, position=count, **_columns(line))
            else:
                journal.update("lines", line.id, **_columns(line))
                sql = "SELECT id FROM checkins WHERE drinker = ? AND line = ? AND tapped"
                for (number,) in journal.connection.execute(sql, (drinker, line.id)).fetchall():
                    journal.update("checkins", number, **details_of(*place.identified(line.drink)))
        return journal.id

    def delete(self, drinker: int, number: int) -> None:
        """Its rows are overwritten, but a list is not worth writing the whole database anew."""
        with self._database.writing() as connection:
            connection.execute("DELETE FROM places WHERE drinker = ? AND id = ?", (drinker, number))
        with suppress(OutputError):
            self._database.empty_log()

    def set_photos(self, place: Place, photos: Sequence[bytes], *, add: bool = False) -> None:
        """A drinker has photos of one place at most, so that they do not pile up."""
        with self._database.writing() as connection:
            connection.execute(
                "DELETE FROM photos WHERE NOT (place = :id AND :add) AND place IN (SELECT id"
                " FROM places WHERE drinker = (SELECT drinker FROM places WHERE id = :id))",
                {"id": place.id, "add": add},
            )
            room = MOST_PARTS - add * len(self.photos(place))
            sql = "INSERT INTO photos (place, jpeg) SELECT id, ? FROM places WHERE id = ?"
            connection.executemany(sql, [(photo, place.id) for photo in photos[:room]])

    def photos(self, place: Place) -> list[int]:
        sql = "SELECT id FROM photos WHERE place = ? ORDER BY id"
        return [row[0] for row in self._database.read(sql, place.id)]

    def photo(self, drinker: int, number: int) -> bytes:
        sql = "SELECT jpeg FROM photos JOIN places ON place = places.id"
        for (jpeg,) in self._database.read(
            f"{sql} WHERE drinker = ? AND photos.id = ?", drinker, number
        ):
            return bytes(jpeg)
        raise NotFoundError("That photo is no longer kept.")

    def _select(self, clause: str, *values: int) -> Place | None:
        sql = "SELECT id, key, name, address, day, reading, example FROM places WHERE drinker = ?"
        if not (found := self._database.read(f"{sql} {clause}", *values)):
            return None
        number, key, name, address, day, text, example = found[0]
        sql = "SELECT drink, as_read, removed, id FROM lines WHERE place = ? ORDER BY position, id"
        lines = [
            Line(_drink(drink), as_read and _drink(as_read), bool(removed), line)
            for drink, as_read, removed, line in self._database.read(sql, number)
        ]
        reading = json.loads(text)  # schema 1 stored no notes or doubts
        reading["skipped"] = [Skipped(**line) for line in reading["skipped"]]
        rest = {"address": address, "day": _day(day), "key": key, "example": bool(example)}
        return Place(name, lines, **reading, **rest, id=number)


def _columns(line: Line) -> dict[str, Any]:
    drink, as_read = (one and json.dumps(one._asdict()) for one in (line.drink, line.as_read))
    return {"drink": drink, "as_read": as_read, "removed": line.removed}


def _drink(text: str) -> Drink:
    saved = json.loads(text)
    return Drink(**saved | {"diet": tuple(saved.get("diet", ()))})


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
