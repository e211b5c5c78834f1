"""A profile as a file, which this server or another takes back without loss."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date, datetime
from typing import Annotated, Any, Literal, NamedTuple

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from nextpour.beer.drink import Drink
from nextpour.drinker.preferences import read_preferences
from nextpour.errors import InputError, Message
from nextpour.output import spreadsheet_safe
from nextpour.picks.filters import Filters
from nextpour.reading import limits
from nextpour.reading.beers import UNTAPPD
from nextpour.reading.columns import key
from nextpour.reading.formats import open_table
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.tables import Hints, Upload
from nextpour.reading.times import parse_moment
from nextpour.reading.values import as_strings
from nextpour.site.records import Words
from nextpour.web.profiles.checkins import PLACE, Checkin, checkins_of, history_of
from nextpour.web.profiles.places import Line, Place
from nextpour.web.profiles.store import Profile

TASTES = ("likes", "dislikes", "diet", "avoid")
_MARK, _VERSION = "nextpour_profile", 2
_WITH_SCALE = "my_rating"  # as "8/10": read as a history, this heading comes before "rating"
_CSV_HEADER = re.compile(
    r"name,brewery,style,abv,ibu,crowd_rating,rating out of ([\d.]+),time,(untappd_id|beer)\b"
)
_ESCAPED = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")


class Contents(NamedTuple):
    """What a file can give to a profile."""

    checkins: Sequence[Checkin]
    tastes: Mapping[str, str] = {}  # those of TASTES that it states
    places: Sequence[Place] = ()
    notes: Sequence[Message] = ()  # of how it was read
    scale: float | None = None  # where its ratings might be on another


def _possible(checkin: Checkin) -> Checkin:
    """The file may have been edited, and one bad row would fail every later pick."""
    if not (checkin.scale > 0 and 0 <= (checkin.rating or 0) <= checkin.scale):
        raise ValueError(f"the rating of {checkin.name} is off its scale")
    _possible_drink(checkin.drink)
    time = parse_moment(datetime.fromisoformat(checkin.time)).isoformat() if checkin.time else None
    return checkin._replace(time=time)


def _possible_drink(drink: Drink) -> Drink:
    if not 0 <= (drink.abv or 0) <= 100:
        raise ValueError(f"the strength of {drink.name} is no percentage")
    if min(drink.price or 0, drink.size_ml or 0) < 0:
        raise ValueError(f"the price or size of {drink.name} is below zero")
    return drink


def _as_stored(row: object) -> object:
    return {k: v for k, v in row.items() if k != _WITH_SCALE} if isinstance(row, dict) else row


_Checkin = Annotated[Checkin, BeforeValidator(_as_stored), AfterValidator(_possible)]
_Drink = Annotated[Drink, AfterValidator(_possible_drink)]


class _SavedPlace(BaseModel, allow_inf_nan=False):
    """Version 1 has only `site`, `drinks` and `skipped`."""

    name: Words = "Tap list"
    key: Words | None = None
    day: date | None = None
    address: str | None = None
    site: str | None = None
    drinks: Annotated[list[_Drink], Field(max_length=limits.MENU_LINES)]
    as_read: dict[int, _Drink] = {}  # by their places in `drinks`, like the next
    removed: set[int] = set()
    skipped: list[Skipped] = []
    notes: list[str] = []
    unsure: bool = False

    def place(self) -> Place:
        lines = [Line(d, self.as_read.get(n), n in self.removed) for n, d in enumerate(self.drinks)]
        rest = self.skipped, self.notes, self.unsure, self.site, self.address, self.day
        place = Place(self.name, lines, *rest)
        return replace(place, key=self.key or place.key)


class _Backup(BaseModel, allow_inf_nan=False):
    nextpour_profile: Literal[1, 2] = 2
    likes: Words = ""
    dislikes: Words = ""
    diet: Words = ""
    avoid: Words = ""
    checkins: list[_Checkin]
    removed: list[_Checkin] = []
    places: list[_SavedPlace] = []
    tap_list: _SavedPlace | None = None  # of version 1

    def contents(self) -> Contents:
        read_preferences(self.likes, self.dislikes, None)
        Filters(diet=self.diet or None, avoid=self.avoid or None)
        tastes = {name: said for name in TASTES if (said := getattr(self, name).strip())}
        places = [saved.place() for saved in (*self.places, self.tap_list) if saved]
        return Contents([*self.checkins, *self.removed], tastes, places)


def as_json(profile: Profile, checkins: Sequence[Checkin], places: Sequence[Place]) -> str:
    whole = {
        _MARK: _VERSION,
        **{name: getattr(profile, name) for name in TASTES},
        "checkins": [_written(checkin) for checkin in checkins if not checkin.removed],
        # As bare lists, so that a reader of histories never takes these for the check-ins.
        "removed": [checkin for checkin in checkins if checkin.removed],
        "places": list(map(_written_place, places)),
    }
    return json.dumps(whole, ensure_ascii=False, indent=1)


def _written(checkin: Checkin) -> dict[str, object]:
    stated = None if checkin.rating is None else f"{checkin.rating:g}/{checkin.scale:g}"
    return checkin._asdict() | {_WITH_SCALE: stated}


def _written_place(place: Place) -> dict[str, object]:
    lines = list(enumerate(place.lines))
    return {
        **{name: getattr(place, name) for name in ("name", "key", "address", "site", "unsure")},
        "day": place.day and place.day.isoformat(),
        "drinks": [line.drink._asdict() for line in place.lines],
        "as_read": {at: line.as_read._asdict() for at, line in lines if line.as_read},
        "removed": [at for at, line in lines if line.removed],
        "skipped": list(map(asdict, place.skipped)),
        "notes": place.notes,
    }


def as_csv(profile: Profile, checkins: Sequence[Checkin]) -> str:
    """The headings say the scale and whose ids these are. The first row also has the styles."""
    shared = [one._replace(beer=None) if one.site == PLACE else one for one in checkins]
    history = history_of(shared) or read_history([])
    headings = {
        "rating": f"rating out of {history.scale.high:g}",
        "beer": "untappd_id" if history.site == UNTAPPD else "beer",
    }
    table = history.rows.select(pl.exclude("beer"), "beer").rename(headings)
    if tastes := {f"profile_{n}": [getattr(profile, n)] for n in TASTES if getattr(profile, n)}:
        first = pl.concat([table.head(1), table.clear(1)]).head(1).hstack(pl.DataFrame(tastes))
        table = pl.concat([first, table.slice(1)], how="diagonal")
    return spreadsheet_safe(table).write_csv(include_bom=True, datetime_format="%F %T%.f")


def read_file(upload: Upload, hints: Hints, usual_scale: float) -> Contents:
    """What `as_json` or `as_csv` wrote, or any history."""
    start = upload.data[:200].decode("utf-8-sig", "replace")
    if f'"{_MARK}"' in start:
        return _from_json(upload)
    if header := _CSV_HEADER.match(start):
        with suppress(ValidationError, csv.Error):  # a spreadsheet has rewritten it since
            return _from_csv(upload, header)
    history = read_history(upload, hints)
    if history.scale.high < usual_scale:  # a few low ratings look like those of a shorter scale
        history = read_history(upload, replace(hints, default_scale=usual_scale))
    scale = None if history.site == UNTAPPD else history.scale.high
    tastes = _tastes_in(upload, hints, history.report.unused)
    return Contents(checkins_of(history), tastes, notes=history.report.notes, scale=scale)


def _tastes_in(upload: Upload, hints: Hints, headings: Sequence[str]) -> Mapping[str, str]:
    """Those of `as_csv`, from a file that a spreadsheet has saved again."""
    ours = {name: one for name in TASTES for one in headings if key(one) == key(f"profile_{name}")}
    if not ours:
        return {}
    cells = open_table(upload, hints).read([], list(ours.values()))
    said = {name: as_strings(column).max() or "" for name, column in zip(ours, cells, strict=True)}
    try:
        return _Backup.model_validate(said | {"checkins": []}).contents().tastes
    except ValidationError as error:
        raise InputError(f"The styles in {upload.name} are too long.") from error


def _from_json(upload: Upload) -> Contents:
    try:
        return _Backup.model_validate_json(upload.data.decode("utf-8-sig", "replace")).contents()
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == (_MARK,):
            cause = f"{upload.name} comes from a newer nextpour."
            raise InputError(cause, "This server must be upgraded to read it.") from error
        why = f": {fault['msg'].partition(', ')[2]}" if fault["type"] == "value_error" else ""
        raise InputError(f"{upload.name} is a damaged profile{why}.", "Export it again.") from error


def _from_csv(upload: Upload, header: re.Match[str]) -> Contents:
    """Here a 0 is a rating, and a file may hold no rating at all."""
    text = upload.data.decode("utf-8-sig", "replace")
    limits.check(
        text.count("\n"), 2 * limits.HISTORY_ROWS, upload.name, "rows", "Is it the right file?"
    )
    whole: dict[str, Any] = {"checkins": []}
    for cells in csv.DictReader(io.StringIO(text, newline=""), restval=""):
        row = {k: _ESCAPED.sub("", v) or None for k, v in cells.items() if k}
        whole |= {name: said for name in TASTES if (said := row.get(f"profile_{name}"))}
        beer, site = row[header[2]], UNTAPPD if header[2] == "untappd_id" else None
        row |= {"beer": beer, "rating": row[f"rating out of {header[1]}"], "scale": header[1]}
        if row["name"] or beer:
            checkin = {name: row[name] for name in Checkin._fields if name in row}
            whole["checkins"].append(checkin | {"site": site})
    return _Backup.model_validate(whole).contents()
