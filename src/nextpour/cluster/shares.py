"""Cutting Parquet files into shares of users, and reading one."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from nextpour.compute import balanced_spans
from nextpour.errors import InputError
from nextpour.reading import cells
from nextpour.reading.frames import explained, parquet_files
from nextpour.reading.grid import Tally
from nextpour.reading.ratings import read_ratings
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import Hints, Ratings, Source

_NEEDED = ("user", "beer", "rating")


@dataclass(frozen=True)
class Share:
    """How a worker is to read its users' rows. It holds none of them."""

    rows: pl.LazyFrame
    label: str
    hints: Hints
    beers: Source | None
    site: str | None

    def read(self) -> Ratings:
        return read_ratings(
            self.rows, self.hints, beers=self.beers, site=self.site, label=self.label
        )


def open_parquet_ratings(source: Source, hints: Hints) -> tuple[Table, pl.LazyFrame]:
    """The table, checked, and a scan of it that any node can run."""
    if not isinstance(source, str | os.PathLike):
        raise InputError("A cluster reads its ratings from Parquet files. Give their folder.")
    given = {name: heading for name, heading in (hints.column or {}).items() if name in _NEEDED}
    table = open_table(source, replace(hints, column=given), large=True)
    if "Parquet" not in table.grid.form or table.packing:
        raise InputError(f"{table.label} is not Parquet, which a cluster needs. Save it as that.")
    table.require(*_NEEDED)
    path = Path(source).resolve()  # workers start in other folders
    return table, pl.scan_parquet(parquet_files(path) if path.is_dir() else path, glob=False)


def cut_shares(
    source: Source, count: int, hints: Hints, beers: Source | None, site: str | None
) -> list[Share]:
    """Up to `count` shares with like numbers of rows, from one streaming pass over the user ids.

    Each is a range of the sorted ids, so the shares' results need only be put end to end.
    """
    table, scan = open_parquet_ratings(source, hints)
    beers = Path(beers).resolve() if isinstance(beers, str | os.PathLike) else beers
    user = pl.nth(table.grid.header.index(table.columns["user"]))
    with explained(table.label):
        counts = scan.group_by(user.alias("written")).len().collect(engine="streaming")
    counts = counts.with_columns(id=cells.ids(counts["written"]))
    tally = Tally()
    tally.left_out["no user"] = int(counts.filter(pl.col("id").is_null())["len"].sum())
    tally.report(table.label)
    users = counts.drop_nulls("id").group_by("id").agg("written", pl.col("len").sum()).sort("id")
    if users.is_empty():
        raise InputError(f"{table.label} has no row with a user. Check that it is the right one.")
    start = np.append(0, np.cumsum(users["len"].to_numpy(), dtype=np.int64))
    ranges = (users["written"][a:b].explode() for a, b in balanced_spans(start, count))
    return [
        Share(scan.filter(user.is_in(ids.implode())), table.label, hints, beers, site)
        for ids in ranges
    ]
