"""A catalogue of beers: from the rows of a ratings table, from a table of its own, or from both."""

from dataclasses import replace

import polars as pl

from nextpour.errors import InputError
from nextpour.progress import log
from nextpour.reading import cells
from nextpour.reading.columns import key, name_columns
from nextpour.reading.drinks import describe
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import BEER_SCHEMA, NO_HINTS, Hints, Ratings, Source
from nextpour.text import counted

ATTRIBUTES = ("name", "brewery", "style", "abv")


def read_beers(source: Source, hints: Hints = NO_HINTS) -> pl.DataFrame:
    """A table of beers as BEER_SCHEMA: a row for each, sorted by id."""
    return _listing(open_beers(source, hints), None)


def open_beers(source: Source, hints: Hints) -> Table:
    """Open a table of beers. It takes those hints that name a column which it has."""
    table = open_table(source, what="table of beers", large=True)
    headings = {key(heading): heading for heading in table.grid.header}
    given = {
        name: heading for name, heading in (hints.column or {}).items() if key(heading) in headings
    }
    columns = name_columns(table.grid.header, given, table.label)
    if "id" in headings and key(columns.get("beer", "beer")) == "beer" and "beer" not in given:
        named = {"name": columns["beer"]} if "beer" in columns else {}
        columns = named | columns | {"beer": headings["id"]}
    table = replace(table, columns=columns)
    table.require("beer")
    return table


def first_known(beers: pl.DataFrame) -> pl.DataFrame:
    """A row for each beer, with the first value that its rows give for each column."""
    return beers.group_by("beer", maintain_order=True).agg(pl.all().first(ignore_nulls=True))


def catalogue_of(ids: pl.Series, described: pl.DataFrame, site: str | None) -> pl.DataFrame:
    """BEER_SCHEMA for each of `ids`, from any number of untouched rows about each."""
    raw = ids.to_frame("beer").join(first_known(described), "beer", "left", maintain_order="left")
    return pl.DataFrame(describe(raw, raw["beer"], site))


def _listing(table: Table, site: str | None) -> pl.DataFrame:
    raw = table.read(BEER_SCHEMA)
    raw = raw.with_columns(beer=cells.ids(raw["beer" if "beer" in raw else "name"]))
    table.tally.report(table.label)
    return catalogue_of(raw["beer"].drop_nulls().unique().sort(), raw, site)


def with_beers(ratings: Ratings, table: Table) -> Ratings:
    """Add a table of beers. What it says of a beer overrules what the ratings say."""
    listing, rated = _listing(table, ratings.site), ratings.beers
    absent = rated.join(listing, "beer", "anti")["beer"]
    if len(absent) == rated.height:
        raise InputError(
            f"{table.label} has none of the rated beers, such as '{absent[0]}'. Its column "
            f"'{table.columns.get('beer') or table.columns['name']}' was taken for their ids: "
            "head the right one 'beer'."
        )
    if len(absent):
        log.warning(
            "%s lacks %s, such as '%s'.", table.label, counted(len(absent), "rated beer"), absent[0]
        )
    if "name" not in table.columns:  # an id stands in for a name only where there is none
        listing = listing.with_columns(
            name=pl.when(~pl.col("beer").is_in(rated["beer"].implode())).then("name")
        )
    beers = first_known(pl.concat([listing, rated])).sort("beer")
    positions = beers["beer"].search_sorted(rated["beer"]).cast(pl.Int32)
    rows = ratings.rows.with_columns(beer=positions.gather(ratings.rows["beer"]))
    return replace(ratings, rows=rows, beers=beers)
