"""A catalogue of beers: from the rows of a ratings table, from a table of its own, or from both."""

from dataclasses import replace

import numpy as np
import polars as pl

from nextpour.compute import spans
from nextpour.errors import InputError
from nextpour.progress import log
from nextpour.reading import cells
from nextpour.reading.columns import key, name_columns
from nextpour.reading.drinks import describe, written_ids
from nextpour.reading.numbering import Numbering
from nextpour.reading.sources import Table, joined, open_table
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
    # Here alone is a bare "id" the beer's, and a "beer" or "title" beside an id its name.
    worded = [headings[word] for word in ("beer", "title") if word in headings]
    if "id" in headings and "beer" not in given and columns.get("beer") in (None, *worded):
        columns["beer"] = headings["id"]
    for heading in worded:
        if heading != columns.get("beer"):
            columns.setdefault("name", heading)
    table = replace(table, columns=columns)
    table.require("beer")
    return table


class Descriptions:
    """Collects the few rows of a ratings table that say something new about their beer."""

    def __init__(self) -> None:
        self._seen = np.zeros(0, dtype=np.bool_)  # for each beer and set of missing attributes
        self._parts: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame, beer_count: int) -> None:
        """Take a batch of `beer` codes with their attributes."""
        rows = rows.drop_nulls("beer") if rows["beer"].has_nulls() else rows
        keys = rows["beer"].to_numpy().astype(np.intp) << len(ATTRIBUTES)
        for bit, name in enumerate(ATTRIBUTES):
            if name in rows and rows[name].has_nulls():
                keys |= rows[name].is_null().to_numpy().view(np.uint8) << bit
        self._seen = np.pad(self._seen, (0, (beer_count << len(ATTRIBUTES)) - len(self._seen)))
        new = []
        for first, last in spans(len(keys), 2**16):  # short runs leave few repeats to sift
            unseen = first + np.flatnonzero(~self._seen[keys[first:last]])
            new.append(unseen[pl.Series(keys[unseen]).is_first_distinct().to_numpy()])
            self._seen[keys[new[-1]]] = True
        chosen = rows[np.concatenate(new)] if new else rows
        # Adding nothing copies the text, which would else keep the whole batch's text in memory.
        self._parts.append(chosen.with_columns(pl.col(pl.String) + ""))

    def rows(self) -> pl.DataFrame:
        return joined(self._parts)


def first_known(beers: pl.DataFrame) -> pl.DataFrame:
    """A row for each beer, in order, with the first value that its rows give for each column."""
    return beers.group_by("beer").agg(pl.all().first(ignore_nulls=True)).sort("beer")


def catalogue_of(ids: pl.Series, described: pl.DataFrame, site: str | None) -> pl.DataFrame:
    """BEER_SCHEMA for `ids`, from untouched rows whose `beer` is a position among them."""
    raw = first_known(described.drop_nulls("beer"))
    return pl.DataFrame(describe(raw, ids, site))


def _listing(table: Table, site: str | None) -> pl.DataFrame:
    raw = table.read(BEER_SCHEMA)
    ids, positions = Numbering(cells.ids(written_ids(raw))).in_order()
    table.tally.report(table.label)
    return catalogue_of(ids, raw.with_columns(beer=positions), site)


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
    beers = first_known(pl.concat([listing, rated]))
    positions = beers["beer"].search_sorted(rated["beer"]).cast(pl.Int32)
    rows = ratings.rows.with_columns(beer=positions.gather(ratings.rows["beer"]))
    return replace(ratings, rows=rows, beers=beers)
