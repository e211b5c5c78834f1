"""The users and beers to predict for."""

import polars as pl

from nextpour.errors import InputError
from nextpour.reading import values
from nextpour.reading.beers import column, describe, written_ids
from nextpour.reading.formats import open_table
from nextpour.reading.tables import BEER_SCHEMA, NO_HINTS, Hints, Pairs, Source
from nextpour.reading.times import read_times

_FIELDS = ("user", *BEER_SCHEMA, "time")


def read_pairs(source: Source | Pairs, hints: Hints = NO_HINTS) -> Pairs:
    """Read pairs in their order. One with no user or beer stays, with null for it."""
    if isinstance(source, Pairs):
        return source
    table = open_table(source, hints, what="table of pairs", large=True)
    table.require("user", "beer")
    raw = table.read(_FIELDS, keep=table.grid.header)
    if faults := +table.omissions.left_out:
        raise InputError(
            f"{table.label} has rows that cannot be read ({'; '.join(faults)}), and every pair "
            "must get an answer. Mend or remove them."
        )
    if not table.grid.typed:
        blank = pl.all_horizontal(pl.all().cast(pl.String).str.strip_chars().fill_null("") == "")
        raw = raw.filter(~blank)
    beer = values.ids(written_ids(raw))
    times, unreadable = read_times(column(raw, "time"), hints.dates, table.label)
    table.omissions.ignored.update(unreadable)
    rows = {"user": values.ids(raw["user"]), **describe(raw, beer, None), "time": times}
    given = {heading: raw[f"kept {heading}"] for heading in table.grid.header}
    for heading in {table.columns.get("rating"), table.columns.get("abv")} & given.keys():
        if heading and not table.grid.typed:
            given[heading] = values.plain_numbers(given[heading])
    report = table.report(_FIELDS)
    return Pairs(pl.DataFrame(rows), pl.DataFrame(given), report, values.id_types(raw))
