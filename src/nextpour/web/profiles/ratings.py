"""Each drinker's check-ins: given here, uploaded, searched and removed."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from rapidfuzz.fuzz import ratio, token_set_ratio
from rapidfuzz.process import extract

from nextpour.beer.words import fold, fold_each
from nextpour.drinker.stars import FIVE_STARS
from nextpour.site.database import Database
from nextpour.web.profiles.changes import Changes, Journal
from nextpour.web.profiles.checkins import Checkin
from nextpour.web.profiles.merging import ANY_ZONE, Merge, nearest

SAME_GLASS = timedelta(hours=1)  # for how long a second tap corrects the first
_NEAREST = 200
_SELECT = f"SELECT id, {', '.join(Checkin._fields)} FROM checkins WHERE drinker = ?"


class RatingStore:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database, self._changes = database, changes

    def all(self, drinker: int) -> dict[int, Checkin]:
        """By their ids, in the order that they came, and with those that were removed."""
        return self._select("ORDER BY id", drinker)

    def standing(self, drinker: int) -> list[Checkin]:
        return list(self._select("AND NOT removed ORDER BY id", drinker).values())

    def search(self, drinker: int, words: str, removed: bool) -> dict[int, Checkin]:
        """Those with all of `words` in their name, brewery, style or date, the latest first."""
        found = self._select("AND removed = ? ORDER BY time DESC, id DESC", drinker, removed)
        texts = fold_each([" ".join(filter(None, (*c[1:4], c.time))) for c in found.values()])
        asked = fold(words).split()
        rows = zip(found.items(), texts, strict=True)
        return dict(item for item, text in rows if all(word in text for word in asked))

    def count(self, drinker: int) -> int:
        sql = "SELECT count(*) FROM checkins WHERE drinker = ? AND NOT removed"
        return int(self._database.read(sql, drinker)[0][0])

    def has_any(self, drinker: int) -> bool:
        """A removed one counts."""
        return bool(self._select("LIMIT 1", drinker))

    def usual_scale(self, drinker: int) -> float:
        found = self._database.read(
            "SELECT scale FROM checkins WHERE drinker = ? AND NOT removed"
            " GROUP BY scale ORDER BY count(*) DESC, min(id) LIMIT 1",
            drinker,
        )
        return float(found[0][0]) if found else FIVE_STARS.high

    def latest_of(self, drinker: int, beer: str, site: str | None) -> Checkin | None:
        clause = "AND beer = ? AND site IS ? AND NOT removed ORDER BY time DESC LIMIT 1"
        return next(iter(self._select(clause, drinker, beer, site).values()), None)

    def named_like(self, drinker: int, name: str) -> list[Checkin]:
        """The check-ins with the nearest names, among which a typed beer can be sought."""
        sql = "SELECT name, max(id) FROM checkins WHERE drinker = ? AND name NOT NULL"
        rows = self._database.read(f"{sql} AND NOT removed GROUP BY name, brewery", drinker)
        names = fold_each([row[0] for row in rows])
        near = {
            rows[at][1]
            for scorer in (ratio, token_set_ratio)  # the second allows for a brewery or a style
            for *_, at in extract(fold(name), names, scorer=scorer, limit=_NEAREST)
        }
        clause = "AND id IN (SELECT value FROM json_each(?)) ORDER BY id"
        return list(self._select(clause, drinker, json.dumps(list(near))).values())

    def of_lines(self, drinker: int) -> dict[int, Checkin]:
        """The latest check-in that was made from each line of a tap list."""
        rows = self._database.read(
            f"SELECT line, {', '.join(Checkin._fields)} FROM checkins"
            " WHERE drinker = ? AND line NOT NULL AND NOT removed ORDER BY time",
            drinker,
        )
        return {row[0]: _checkin(row) for row in rows}

    def rate(
        self, drinker: int, checkin: Checkin, links: Mapping[str, Any], once: str | None
    ) -> int:
        """Store a check-in, or correct the one for the same glass. Returns the change."""
        with self._changes.making(drinker, "checkin", once) as journal:
            if (same := self._same_glass(drinker, checkin)) is None:
                journal.insert("checkins", drinker=drinker, **checkin._asdict(), **links)
            elif checkin.rating is not None:
                journal.update("checkins", same, rating=checkin.rating, scale=checkin.scale)
            if same and links:
                journal.update("checkins", same, **links)
            journal.said = (
                f"You have had {checkin.name}."
                if checkin.rating is None
                else f"You gave {checkin.name} {checkin.rating:g}."
            )
        return journal.id

    def set_removed(self, drinker: int, number: int, removed: bool) -> int | None:
        for checkin in self._select("AND id = ?", drinker, number).values():
            with self._changes.making(drinker, "checkin") as journal:
                journal.update("checkins", number, removed=removed)
                done = "Removed" if removed else "Put back"
                journal.said = f"{done} your check-in of {checkin.name or checkin.beer}."
            return journal.id
        return None

    @staticmethod
    def apply(journal: Journal, drinker: int, merged: Merge) -> None:
        rows = [(drinker, *checkin) for checkin in merged.new]
        journal.insert_all("checkins", ("drinker", *Checkin._fields), rows)
        journal.claim("checkins", merged.twins)
        for number, checkin in merged.revised.items():
            journal.update("checkins", number, **checkin._asdict())

    def _same_glass(self, drinker: int, checkin: Checkin) -> int | None:
        since = datetime.fromisoformat(checkin.time or "") - 2 * ANY_ZONE
        recent = self._select("AND NOT removed AND time >= ?", drinker, since.isoformat())
        tapped = {number: one for number, one in recent.items() if one.tapped}
        uploaded = {number: one for number, one in recent.items() if not one.tapped}
        return nearest(checkin, tapped, SAME_GLASS) or nearest(checkin, uploaded, ANY_ZONE)

    def _select(self, clause: str, *values: object) -> dict[int, Checkin]:
        return {
            row[0]: _checkin(row) for row in self._database.read(f"{_SELECT} {clause}", *values)
        }


def _checkin(row: tuple[Any, ...]) -> Checkin:
    return Checkin._make((*row[1:-2], bool(row[-2]), bool(row[-1])))
