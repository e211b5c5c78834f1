"""What a table says about each beer, and the catalogue that is made from it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from nextpour.beer.names import brewery_key
from nextpour.compute import spans
from nextpour.errors import InputError, Message
from nextpour.reading import values
from nextpour.reading.columns import is_untappd, key
from nextpour.reading.formats import Table, joined, open_table
from nextpour.reading.tables import BEER_SCHEMA, DRINK_SCHEMA, NO_HINTS, Hints, Ratings, Source
from nextpour.reading.values import Numbering, parse_rating, usual_top
from nextpour.text import counted

ATTRIBUTES = ("name", "brewery", "style", "abv")
UNTAPPD = "untappd"
DRINK_FIELDS = (*DRINK_SCHEMA, "url")
_UNTAPPD_URL = r"(?i)^\s*(?:https?://)?(?:www\.)?untappd\.com/(?:beer|b/[^/]+)/([0-9]+)"
STRONGEST = 70.0  # % ABV


def read_drinks(table: Table, raw: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """DRINK_SCHEMA for each row of `table.read(DRINK_FIELDS)`, and whose ids they are.

    `crowd_rating` is out of 5. A `beer` column of names gives `name`, and no id.
    """
    beer = values.ids(column(raw, "beer"))
    linked = (
        values.as_strings(raw["url"]).str.extract(_UNTAPPD_URL) if "url" in raw else beer.clear()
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
    ibu = values.numbers(column(raw, "ibu")).to_numpy()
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
        "name": values.names(name),
        "brewery": values.labels(column(raw, "brewery")),
        "style": values.labels(column(raw, "style")),
        "abv": _strengths(column(raw, "abv"), site),
    }


def _strengths(written: pl.Series, site: str | None) -> pl.Series:
    abv = values.numbers(written).to_numpy()
    known = abv[(abv > 0) & (abv <= STRONGEST)]
    if len(known) and known.min() < known.max() < 0.25:  # a spreadsheet holds 5.5% as 0.055
        abv = (abv * 100).round(6)
    possible = (abv > 0 if site == UNTAPPD else abv >= 0) & (abv <= STRONGEST)
    return pl.Series("abv", np.where(possible, abv, np.nan), nan_to_null=True)


def _crowd_ratings(written: pl.Series) -> pl.Series:
    def out_of_five(text: str) -> float | None:
        value, top = parse_rating(text)
        return value * 5 / top if value and top else value

    scores = values.numbers(written, out_of_five).to_numpy()
    scores = scores / ((usual_top(scores) or 5) / 5)
    return pl.Series(np.where((scores > 0) & (scores <= 5), scores, np.nan), nan_to_null=True)


def read_beers(source: Source, hints: Hints = NO_HINTS) -> pl.DataFrame:
    """A table of beers as BEER_SCHEMA: a row for each, sorted by id."""
    return _listing(open_beers(source, hints), None)


def open_beers(source: Source, hints: Hints) -> Table:
    """Open a table of beers. It takes those hints that name a column which it has."""
    table = open_table(source, replace(hints, shared=True), what="table of beers", large=True)
    headings = {key(heading): heading for heading in table.grid.header}
    given = [name for name, heading in (hints.column or {}).items() if key(heading) in headings]
    columns = dict(table.columns)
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
    ids, positions = Numbering(values.ids(written_ids(raw))).in_order()
    return catalogue_of(ids, raw.with_columns(beer=positions), site)


def with_beers(ratings: Ratings, table: Table) -> Ratings:
    """Add a table of beers. What it says of a beer overrules what the ratings say."""
    listing, rated = _listing(table, ratings.site), ratings.beers
    listing = listing.with_columns(values.spelled_as(listing["beer"], rated["beer"]))
    absent = rated.join(listing, "beer", "anti")["beer"]
    # A table of only unrated beers must leave no doubt about which column has the ids.
    if {"beer", "name"} <= table.columns.keys():
        plainly_ids = (
            table.columns["beer"].lower() == "beer"
            and not rated["beer"].is_in(listing["name"].implode()).any()
        )
    else:
        plainly_ids = all(
            beers["beer"].equals(beers["name"], check_names=False) for beers in (rated, listing)
        )
    if len(absent) == rated.height and not plainly_ids:
        raise InputError(
            f"{table.label} has none of the rated beers, such as '{absent[0]}'. Its column "
            f"'{table.columns.get('beer') or table.columns['name']}' was taken for their ids: "
            "head the right one 'beer', and their names 'name'."
        )
    notes = [*ratings.report.notes, *table.report(()).notes]
    if len(absent):
        lacking = counted(len(absent), "rated beer")
        notes.append(Message(f"{table.label} lacks {lacking}, such as '{absent[0]}'."))
    if "name" not in table.columns:  # an id stands in for a name only where there is none
        listing = listing.with_columns(
            name=pl.when(~pl.col("beer").is_in(rated["beer"].implode())).then("name")
        )
    beers = first_known(pl.concat([listing, rated]))
    positions = beers["beer"].search_sorted(rated["beer"]).cast(pl.Int32)
    rows = ratings.rows.with_columns(beer=positions.gather(ratings.rows["beer"]))
    return replace(ratings, rows=rows, beers=beers, report=replace(ratings.report, notes=notes))


def may_hold_namesakes(raw: pl.DataFrame) -> bool:
    """Where names are the only ids, two breweries' "IPA" must become "IPA (A)" and "IPA (B)"."""
    if "brewery" not in raw or ("beer" in raw and "name" in raw):
        return False
    return are_names(values.as_strings(written_ids(raw).head(1_000)))


def qualified(name: pl.Expr, brewery: pl.Expr) -> pl.Expr:
    """The id of a beer that shares its name; null with no brewery."""
    return name + " (" + brewery + ")"


def told_apart(numbering: Numbering, described: pl.DataFrame, table: Table) -> Numbering:
    """New ids for codes that each stand for a name and a brewery, as `described` gives them."""
    breweries = values.labels(described.unique("beer").sort("beer")["brewery"])
    pairs = pl.DataFrame({"name": numbering.ids, "brewery": breweries})
    shared = pl.col("name").is_duplicated()
    keys = {name: brewery_key(name) for name in pairs.filter(shared)["brewery"].drop_nulls()}
    key = pl.col("brewery").replace_strict(keys, default=None, return_dtype=pl.String)
    pairs = pairs.with_columns(key=key).with_columns(
        own=pl.when(pl.col("key").drop_nulls().n_unique().over("name") > 1).then(
            qualified(pl.col("name"), pl.col("brewery").min().over("name", "key"))
        )
    )
    if len(found := pairs["own"].drop_nulls().unique().sort()):
        beers = counted(len(found), "beer")
        said = f"{table.label}: {beers} share names, and so have ids such as '{found[0]}'."
        table.notes.append(Message(said))
    return Numbering(pairs["own"].fill_null(pairs["name"]).alias(numbering.ids.name))
