"""Where names are the only ids, two breweries' "IPA" become "IPA (A)" and "IPA (B)"."""

import polars as pl

from nextpour.beer.names import brewery_key
from nextpour.progress import log
from nextpour.reading import cells
from nextpour.reading.drinks import are_names, written_ids
from nextpour.reading.numbering import Numbering
from nextpour.text import counted


def may_hold_namesakes(raw: pl.DataFrame) -> bool:
    if "brewery" not in raw or ("beer" in raw and "name" in raw):
        return False
    return are_names(cells.as_strings(written_ids(raw).head(1_000)))


def qualified(name: pl.Expr, brewery: pl.Expr) -> pl.Expr:
    """The id of a beer that shares its name; null with no brewery."""
    return name + " (" + brewery + ")"


def told_apart(numbering: Numbering, described: pl.DataFrame, label: str) -> Numbering:
    """New ids for codes that each stand for a name and a brewery, as `described` gives them."""
    breweries = cells.labels(described.unique("beer").sort("beer")["brewery"])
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
        log.info("%s: %s share names, and so have ids such as '%s'.", label, beers, found[0])
    return Numbering(pairs["own"].fill_null(pairs["name"]).alias(numbering.ids.name))
