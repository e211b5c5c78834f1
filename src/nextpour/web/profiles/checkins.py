"""Check-ins as they are stored, and as a history to learn from."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.reading.history import HISTORY_SCHEMA
from nextpour.reading.tables import DRINK_SCHEMA, History, ReadReport, Scale

ISO_TIME = "%Y-%m-%dT%H:%M:%S%.f"
TIME = pl.col("time").str.to_datetime(ISO_TIME, time_unit="us")
PLACE = "place"  # the `site` of an id that one place gives to a drink called only "Hazy IPA"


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
    tapped: bool = False  # given in the app, and in no uploaded file so far
    removed: bool = False  # and kept only so that no upload brings it back

    @property
    def drink(self) -> Drink:
        return Drink(**{name: getattr(self, name) for name in DRINK_SCHEMA})


_SCHEMA: dict[str, Any] = HISTORY_SCHEMA | {
    "time": pl.String,
    "scale": pl.Float64,
    "site": pl.String,
    "tapped": pl.Boolean,
    "removed": pl.Boolean,
}


def details_of(drink: Drink, site: str | None) -> dict[str, Any]:
    """The fields of a check-in that say which beer it is."""
    return dict(zip(DRINK_SCHEMA, drink, strict=False), site=site)


def checkins_of(history: History) -> list[Checkin]:
    rows = history.rows.select(*HISTORY_SCHEMA).with_columns(pl.col("time").dt.strftime(ISO_TIME))
    rest = history.scale.high, history.site, False, False
    return [Checkin._make((*row, *rest)) for row in rows.iter_rows()]


def usual_scale(checkins: Sequence[Checkin]) -> float:
    return Counter(checkin.scale for checkin in checkins).most_common(1)[0][0] if checkins else 5.0


def history_of(checkins: Sequence[Checkin]) -> History | None:
    """One history, on the scale and with the site's ids that most of the check-ins have."""
    if not checkins:
        return None
    top = usual_scale(checkins)
    sites = Counter(one.site for one in checkins if one.beer and one.site != PLACE)
    site = max(sites, key=sites.__getitem__, default=None)
    ours = pl.col("site").eq_missing(pl.lit(site)) | pl.col("site").eq_missing(PLACE)
    rows = pl.DataFrame(checkins, _SCHEMA, orient="row").with_columns(
        beer=pl.when(ours).then("beer"),
        rating=pl.col("rating") * (top / pl.col("scale")),
        time=TIME,
    )
    rows = rows.select(*HISTORY_SCHEMA).sort("time", maintain_order=True)
    return History(rows, Scale(0.0, top), site, ReadReport("Your history"))
