"""A profile as a file, which this server or another takes back without loss."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import polars as pl
from pydantic import BaseModel, ValidationError, field_validator

from nextpour.drinker.preferences import read_preferences
from nextpour.errors import InputError, Message
from nextpour.output import spreadsheet_safe
from nextpour.reading.beers import UNTAPPD
from nextpour.reading.history import read_history
from nextpour.reading.tables import Hints, History, Upload
from nextpour.reading.times import parse_moment
from nextpour.site.records import Words
from nextpour.web.checkins import Checkin, checkins_of
from nextpour.web.profiles import Profile, ProfileStore, menu_as_json

_MARK = "nextpour_profile"
_WITH_SCALE = "my_rating"  # as "8/10": read as a history, this heading comes before "rating"


class Tastes(NamedTuple):
    checkins: Sequence[Checkin]
    likes: str = ""
    dislikes: str = ""
    notes: Sequence[Message] = ()  # of how the file was read


class _Backup(BaseModel, allow_inf_nan=False):
    nextpour_profile: Literal[1]
    likes: Words
    dislikes: Words
    checkins: list[Checkin]

    @field_validator("checkins", mode="before")
    @classmethod
    def _as_stored(cls, rows: object) -> object:
        for row in rows if isinstance(rows, list) else ():
            if isinstance(row, dict):
                row.pop(_WITH_SCALE, None)
        return rows

    @field_validator("checkins")
    @classmethod
    def _possible(cls, checkins: list[Checkin]) -> list[Checkin]:
        """The file may have been edited, and one bad row would fail every later pick."""
        return [_checked(checkin) for checkin in checkins]


def _checked(checkin: Checkin) -> Checkin:
    if not (checkin.scale > 0 and 0 <= (checkin.rating or 0) <= checkin.scale):
        raise ValueError(f"the rating of {checkin.name} is off its scale")
    if not 0 <= (checkin.abv or 0) <= 100:
        raise ValueError(f"the strength of {checkin.name} is no percentage")
    time = parse_moment(datetime.fromisoformat(checkin.time)).isoformat() if checkin.time else None
    return checkin._replace(time=time)


def as_json(profiles: ProfileStore, profile: Profile) -> str:
    menu = profiles.menu(profile.id)
    whole = {
        _MARK: 1,
        "likes": profile.likes,
        "dislikes": profile.dislikes,
        "checkins": list(map(_written, profiles.checkins(profile.id).values())),
        "tap_list": menu and menu_as_json(menu),
    }
    return json.dumps(whole, ensure_ascii=False, indent=1)


def _written(checkin: Checkin) -> dict[str, object]:
    stated = None if checkin.rating is None else f"{checkin.rating:g}/{checkin.scale:g}"
    return checkin._asdict() | {_WITH_SCALE: stated}


def as_csv(history: History) -> str:
    """The headings say the scale and whose ids these are, so that both survive."""
    headings = {
        "rating": f"rating out of {history.scale.high:g}",
        "beer": "untappd_id" if history.site == UNTAPPD else "beer",
    }
    table = history.rows.select(pl.exclude("beer"), "beer").rename(headings)
    return spreadsheet_safe(table).write_csv(include_bom=True, datetime_format="%F %T%.f")


def read_tastes(upload: Upload, hints: Hints) -> Tastes:
    """What `as_json` wrote, or any history."""
    if f'"{_MARK}"'.encode() not in upload.data[:100]:
        history = read_history(upload, hints)
        return Tastes(checkins_of(history), notes=history.report.notes)
    try:
        backup = _Backup.model_validate_json(upload.data.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{upload.name} is a damaged profile ({'.'.join(map(str, fault['loc'])) or 'file'}: "
            f"{fault['msg']}). Export it again."
        ) from error
    read_preferences(backup.likes, backup.dislikes, None)
    return Tastes(backup.checkins, backup.likes, backup.dislikes)
