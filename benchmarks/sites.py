"""Synthetic sites of three sizes. Each is made once in a run, when a benchmark first asks."""

import tempfile
from functools import cache, cached_property
from pathlib import Path

import polars as pl

from benchmarks.harness import NEXTPOUR, real_data, run_process
from nextpour.output import write_table
from nextpour.synthetic import synthesize_parts

SIZES = {"small": 20_000, "full": 1_600_000, "tenfold": 16_000_000}
SEED, SAMPLED = 77, 100_000
_DETAILS = "name", "brewery", "style", "abv"
# The size of a model that the default sweeps give, in a fraction of the time.
_BRIEFLY = ["--set", "sweeps=4", "--set", "factors=13"]


class SyntheticSite:
    def __init__(self, count: int, real_names: bool = False) -> None:
        self._held = tempfile.TemporaryDirectory()
        self.folder = Path(self._held.name)
        self.ratings, self.menu = self.folder / "ratings.parquet", self.folder / "menu.txt"
        write_table(synthesize_parts(count, seed=SEED), self.ratings)
        if real_names:
            write_table(_with_real_names(pl.read_parquet(self.ratings)), self.ratings)
        rows = pl.scan_parquet(self.ratings).gather_every(max(count // SAMPLED, 1))
        self.sample = rows.collect()
        lines = (
            f"{brewery} - {name} - {style} {abv}% - ${5 + len(name) % 5}"
            for name, brewery, style, abv in self.sample.select(_DETAILS)
            .drop_nulls()
            .tail(100)
            .rows()
        )
        self.menu.write_text("\n".join(lines))

    @cached_property
    def model(self) -> Path:
        run_process(
            [*NEXTPOUR, "train", self.ratings, "-o", path := self.folder / "site.model", *_BRIEFLY]
        )
        return path

    def history(self, length: int, skip: int = 0) -> Path:
        path = self.folder / f"history-{length}-{skip}.csv"
        self.sample.select(*_DETAILS, "rating", "time").slice(skip, length).write_csv(path)
        return path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))


@cache
def site_of(size: str, share: float, real_names: bool = False) -> SyntheticSite:
    return SyntheticSite(max(round(SIZES[size] * share), 2_000), real_names)


def _with_real_names(ratings: pl.DataFrame) -> pl.DataFrame:
    """Each beer takes the details of the real one that has the same rank in ratings."""

    def ranked(rows: pl.DataFrame) -> pl.DataFrame:
        beers = rows.group_by("beer").agg(pl.col(_DETAILS).first(), count=pl.len())
        return beers.sort("count", "beer", descending=True).with_row_index("rank")

    real = ranked(pl.read_parquet(real_data() / "reviews" / "snap-no-users.parquet"))
    beers = ranked(ratings).select("beer", "rank").join(real.drop("beer", "count"), on="rank")
    return ratings.drop(_DETAILS).join(beers.drop("rank"), on="beer", maintain_order="left")
