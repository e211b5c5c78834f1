"""Search, on real beers' names with one letter dropped, added, changed or swapped with the next."""

import random
import time
from string import ascii_lowercase

import numpy as np
import polars as pl

from benchmarks.harness import print_table, real_data
from nextpour.beer.matching import Matcher
from nextpour.beer.names import name_key

CATALOGUES = ("snap-no-users", "beeradvocate-text", "ratebeer-timed")
_QUERIES = 1_000


def slipped(name: str, draw: random.Random) -> str:
    at, letter = draw.randrange(len(name) - 1), draw.choice(ascii_lowercase)
    one, two = name[at : at + 2]
    return (
        name[:at] + draw.choice([two, letter + one + two, letter + two, two + one]) + name[at + 2 :]
    )


def _measured(catalogue: str, queries: int) -> list[object]:
    rows = pl.scan_parquet(real_data() / "reviews" / f"{catalogue}.parquet")
    rows = pl.concat(
        [rows, pl.LazyFrame(schema={"name": str, "abv": float})], how="diagonal_relaxed"
    )
    details = pl.coalesce("name", "beer").first(), pl.col("brewery", "style", "abv").first()
    beers = rows.group_by("beer").agg(*details, ratings=pl.len()).sort("beer").collect()
    names, counts = beers["name"].to_list(), beers["ratings"].to_numpy()
    matcher, draw = Matcher(beers), random.Random(0)
    matcher.search("warm")
    places, seconds = [], []
    for name in draw.sample(
        [name for name in names if len(name) > 3], min(queries, len(names) // 2)
    ):
        typed, started = slipped(name, draw), time.perf_counter()
        found = matcher.search(typed, 10, counts)
        seconds.append(time.perf_counter() - started)
        keys = [name_key(names[row]) for row in found]
        places.append(keys.index(name_key(name)) if name_key(name) in keys else np.inf)
    shares = [f"{np.mean(np.array(places) < top):.1%}" for top in (1, 10)]
    times = [f"{1e3 * part:.1f} ms" for part in np.quantile(seconds, [0.5, 0.99])]
    return [catalogue, f"{len(names):,}", *shares, *times]


def slips(share: float) -> None:
    print_table(
        ["Catalogue", "Beers", "Found first", "In the first ten", "Median", "99th percentile"],
        (_measured(catalogue, int(_QUERIES * share)) for catalogue in CATALOGUES),
    )


PARTS = (slips,)
