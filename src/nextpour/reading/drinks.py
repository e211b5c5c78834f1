"""What a table says about each drink, read alike for ratings, histories, menus and pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from nextpour.reading import cells
from nextpour.reading.columns import is_untappd, key
from nextpour.reading.scales import parse_rating, usual_top
from nextpour.reading.sources import Table
from nextpour.reading.tables import DRINK_SCHEMA

UNTAPPD = "untappd"
DRINK_FIELDS = (*DRINK_SCHEMA, "url")
_UNTAPPD_URL = r"(?i)^\s*(?:https?://)?(?:www\.)?untappd\.com/(?:beer|b/[^/]+)/([0-9]+)"
STRONGEST = 70.0  # % ABV


def read_drinks(table: Table, raw: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """DRINK_SCHEMA for each row of `table.read(DRINK_FIELDS)`, and whose ids they are.

    `crowd_rating` is out of 5. A `beer` column of names gives `name`, and no id.
    """
    beer = cells.ids(column(raw, "beer"))
    linked = (
        cells.as_strings(raw["url"]).str.extract(_UNTAPPD_URL) if "url" in raw else beer.clear()
    )
    has_links = linked.null_count() < len(linked)
    site = UNTAPPD if has_links or is_untappd(table.grid.header) else None
    drinks = describe(raw, beer, site)
    if "name" not in raw and are_names(beer):
        beer = beer.clear(len(beer))
    if site and _ids_are_bids(table):
        beer = beer.str.replace_all(r"[. ]|^-+$", "").replace("", None)  # as in "868.359"
    elif site:
        beer = beer.clear(len(beer))  # someone's own numbering, not Untappd's
    if has_links:
        beer = beer.zip_with(beer.is_not_null(), linked)
    ibu = cells.numbers(column(raw, "ibu")).to_numpy()
    more = {
        "ibu": pl.Series(np.where((ibu > 0) & (ibu < np.inf), ibu, np.nan), nan_to_null=True),
        "crowd_rating": _crowd_ratings(column(raw, "crowd_rating")),
    }
    return pl.DataFrame({**drinks, "beer": beer, **more}), site


def _ids_are_bids(table: Table) -> bool:
    return key(table.columns.get("beer", "")) in ("bid", "untappdid")


def has_untappd_ids(table: Table) -> bool:
    return is_untappd(table.grid.header) and _ids_are_bids(table)


def column(raw: pl.DataFrame, name: str) -> pl.Series:
    """A column of `raw`, or nulls if it has none."""
    return (
        raw[name]
        if name in raw
        else pl.Series(name, [None], pl.String).new_from_index(0, raw.height)
    )


def written_ids(raw: pl.DataFrame) -> pl.Series:
    """What tells one beer from another: its id, or else its name."""
    return raw["beer" if "beer" in raw else "name"]


def are_names(ids: pl.Series) -> bool:
    """Whether most ids are not numbers. Among such, "1664" is a name too."""
    return 2 * ids.cast(pl.Float64, strict=False).count() <= ids.count()


def describe(raw: pl.DataFrame, beer: pl.Series, site: str | None) -> Mapping[str, pl.Series]:
    """The columns of BEER_SCHEMA for the rows of `raw`, whose ids are `beer`."""
    name = beer if "name" not in raw and are_names(beer) else column(raw, "name")
    return {
        "beer": beer,
        "name": cells.names(name),
        "brewery": cells.labels(column(raw, "brewery")),
        "style": cells.labels(column(raw, "style")),
        "abv": _strengths(column(raw, "abv"), site),
    }


def _strengths(written: pl.Series, site: str | None) -> pl.Series:
    abv = cells.numbers(written).to_numpy()
    known = abv[(abv > 0) & (abv <= STRONGEST)]
    if len(known) and known.min() < known.max() < 0.25:  # a spreadsheet holds 5.5% as 0.055
        abv = (abv * 100).round(6)
    possible = (abv > 0 if site == UNTAPPD else abv >= 0) & (abv <= STRONGEST)
    return pl.Series("abv", np.where(possible, abv, np.nan), nan_to_null=True)


def _crowd_ratings(written: pl.Series) -> pl.Series:
    def out_of_five(text: str) -> float | None:
        value, top = parse_rating(text)
        return value * 5 / top if value and top else value

    scores = cells.numbers(written, out_of_five).to_numpy()
    scores = scores / ((usual_top(scores) or 5) / 5)
    return pl.Series(np.where((scores > 0) & (scores <= 5), scores, np.nan), nan_to_null=True)
