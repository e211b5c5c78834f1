"""Check-ins as they are stored, and how a second export is merged into them."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from nextpour.beer.names import brewery_key, name_key
from nextpour.reading.beers import UNTAPPD
from nextpour.reading.history import HISTORY_SCHEMA, on_one_clock
from nextpour.reading.tables import History, ReadReport, Scale

ISO_TIME = "%Y-%m-%dT%H:%M:%S%.f"
_TIME = pl.col("time").str.to_datetime(ISO_TIME, time_unit="us")
_TO_THE_MINUTE = len("2025-06-30T19:00")  # a spreadsheet drops the seconds


class Checkin(NamedTuple):
    beer: str | None  # an id on `site`
    name: str | None
    brewery: str | None
    style: str | None
    abv: float | None
    ibu: float | None
    crowd_rating: float | None
    rating: float | None
    time: str | None
    scale: float  # the best possible rating
    site: str | None


_SCHEMA: dict[str, Any] = HISTORY_SCHEMA | {
    "time": pl.String,
    "scale": pl.Float64,
    "site": pl.String,
}


def checkins_of(history: History) -> list[Checkin]:
    rows = history.rows.select(*HISTORY_SCHEMA).with_columns(pl.col("time").dt.strftime(ISO_TIME))
    return [Checkin._make((*row, history.scale.high, history.site)) for row in rows.iter_rows()]


def history_of(checkins: Sequence[Checkin]) -> History | None:
    """One history, on the scale and with the site's ids that most of the check-ins have."""
    if not checkins:
        return None
    [(top, _)] = Counter(checkin.scale for checkin in checkins).most_common(1)
    sites = Counter(checkin.site for checkin in checkins if checkin.beer)
    site = max(sites, key=sites.__getitem__, default=None)
    rows = pl.DataFrame(checkins, _SCHEMA, orient="row").with_columns(
        beer=pl.when(pl.col("site").eq_missing(pl.lit(site))).then("beer"),
        rating=pl.col("rating") * (top / pl.col("scale")),
        time=_TIME,
    )
    rows = rows.select(*HISTORY_SCHEMA).sort("time", maintain_order=True)
    return History(rows, Scale(0.0, top), site, ReadReport("Your history"))


def merge(
    stored: Mapping[int, Checkin], incoming: Sequence[Checkin]
) -> tuple[list[Checkin], dict[int, Checkin]]:
    """The new check-ins, and new versions of stored ones, by their ids.

    A check-in is one beer at one minute. Each stored one answers for one incoming one at most, so
    a beer that a sheet without dates lists twice stays there twice.
    """
    unclaimed = dict(stored)
    by_key: dict[Hashable, deque[int]] = defaultdict(deque)
    for number, checkin in stored.items():
        for key in _keys(checkin):
            by_key[key].append(number)

    def claim(checkin: Checkin) -> int | None:
        for key in _keys(checkin):
            while candidates := by_key.get(key):
                if unclaimed.pop(number := candidates.popleft(), None):
                    return number
        return None

    new, revised = [], {}
    for checkin in _on_stored_clock(list(stored.values()), incoming):
        if (twin := claim(checkin)) is None:
            new.append(checkin)
        elif (latest := _updated(stored[twin], checkin)) != stored[twin]:
            revised[twin] = latest
    return new, revised


def _on_stored_clock(stored: Sequence[Checkin], incoming: Sequence[Checkin]) -> Sequence[Checkin]:
    if not stored:
        return incoming
    held, new = (
        pl.DataFrame(
            {
                "beer": [one.beer if one.site == UNTAPPD else None for one in checkins],
                "time": [one.time for one in checkins],
            },
            dict.fromkeys(("beer", "time"), pl.String),
        ).with_columns(_TIME)
        for checkins in (stored, incoming)
    )
    times = on_one_clock(held, new).dt.strftime(ISO_TIME)
    return [one._replace(time=time) for one, time in zip(incoming, times, strict=True)]


def _keys(checkin: Checkin) -> list[Hashable]:
    """Names drift between exports, and a sheet of one's own has no ids, so either may match."""
    minute = (checkin.time or "")[:_TO_THE_MINUTE]
    by_id = [("id", checkin.site, checkin.beer, minute)] if checkin.beer else []
    name = (brewery_key(checkin.brewery), name_key(checkin.name))
    return [*by_id, ("name", name, minute)] if checkin.name else [*by_id]


def _updated(old: Checkin, new: Checkin) -> Checkin:
    """The newer file decides, but what it lacks is kept."""
    filled = Checkin._make(was if now is None else now for was, now in zip(old, new, strict=True))
    return filled._replace(
        time=old.time,
        scale=old.scale if new.rating is None else new.scale,
        site=new.site if new.beer else old.site,
    )
