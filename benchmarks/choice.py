"""Lists by choice, beside implicit and irspack: python -m benchmarks choice"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import nextpour
from benchmarks.harness import best_of, peer_python, print_table, run_process
from benchmarks.peers.handoff import real_split
from nextpour.compute import thread_count
from nextpour.models.choice.fitting import fit_choice

CASES = [("snap-1m", "random")]
CASES += [
    (name, split) for name in ("ratebeer-timed", "snap-timed") for split in ("random", "future")
]
ALS = {"factors": 64, "regularization": 30, "iterations": 15}
GRIDS: dict[str, list[dict[str, Any]]] = {
    "implicit": [ALS, ALS | {"factors": 16}, ALS | {"regularization": 80}],
    "irspack": [{"reg": 500, "dropout_p": 0}, {"reg": 100, "dropout_p": 0.4}],
}
PEER_SCRIPT = Path(__file__).parent / "peers" / "run_lists.py"
_GAIN = 1 / (pl.col("position") + 1).log(2)


class Case:
    """Users with five training beers are judged, on test beers that training knows."""

    def __init__(self, name: str, split: str, share: float) -> None:
        train, test = real_split(name, split)
        self.train = train.filter(pl.col("user").hash() % 1000 < 1000 * share)
        self.at = self.train["time"].max() if split == "future" else None
        own = pl.col("rating").mean().over("user")
        self.pairs = self.train.unique(["user", "beer"], keep="last").with_columns(mean=own)
        regular = (
            self.pairs.filter(pl.len().over("user") >= 5).select("user", "mean").unique("user")
        )
        self.tried = (
            test.join(regular, "user")
            .join(self.pairs, "beer", "semi")
            .join(self.pairs, ["user", "beer"], "anti")
        )
        self.liked = self.tried.filter(pl.col("rating") >= pl.col("mean"))

    def ours(self, rows: pl.DataFrame, by: Any = "choice") -> pl.DataFrame:
        at: Any = self.at
        return nextpour.train(rows).recommend(everyone=True, at=at, by=by)

    def popular(self) -> pl.DataFrame:
        best = self.pairs["beer"].value_counts(sort=True).head(500).drop("count")
        lists = (
            self.tried.select("user").unique().join(best, how="cross", maintain_order="left_right")
        )
        lists = lists.join(self.pairs, ["user", "beer"], "anti", maintain_order="left")
        lists = lists.with_columns(position=pl.int_range(1, pl.len() + 1).over("user"))
        return lists.filter(pl.col("position") <= 10)


class PeerRun(NamedTuple):
    lists: pl.DataFrame
    fit_seconds: float
    list_seconds: float


def run_peer(peer: str, settings: dict[str, Any], pairs: pl.DataFrame, used: pl.Expr) -> PeerRun:
    users, beers = (pairs[name].unique().sort() for name in ("user", "beer"))
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "rows.parquet"), Path(folder, "lists.npy")
        positions = pl.col("user", "beer").rank("dense").cast(int) - 1
        pairs.select(positions, used=used).write_parquet(source)
        given = [peer, json.dumps(settings), source, thread_count(), target]
        seconds = run_process([peer_python(), PEER_SCRIPT, *given]).output.split()[-2:]
        best = np.load(target)
    user, place = np.indices(best.shape).reshape(2, -1)
    lists = {"user": users.gather(user), "position": place + 1, "beer": beers.gather(best.ravel())}
    return PeerRun(pl.DataFrame(lists), *map(float, seconds))


def ndcg(lists: pl.DataFrame, hits: pl.DataFrame) -> float:
    hits = hits.select("user", "beer").unique()
    found = lists.join(hits, ["user", "beer"]).group_by("user").agg(found=_GAIN.sum())
    ideal = hits.with_columns(position=pl.int_range(1, pl.len() + 1).over("user"))
    ideal = ideal.filter(pl.col("position") <= 10).group_by("user").agg(ideal=_GAIN.sum())
    shares = ideal.join(found, "user", "left").select(
        pl.col("found").fill_null(0) / pl.col("ideal")
    )
    return float(shares.mean().item())


def accuracy(share: float) -> None:
    def rows() -> Iterator[list[object]]:
        for name, split in CASES:
            case, uses = (
                Case(name, split, share),
                (pl.lit(True), pl.col("rating") >= pl.col("mean")),
            )
            peers = [
                [run_peer(peer, one, case.pairs, used).lists for one in grid for used in uses]
                for peer, grid in GRIDS.items()
            ]
            for goal, rows in (("liked", case.train), ("tried", case.train.drop("rating"))):
                hits, ours = getattr(case, goal), case.ours(rows)
                theirs = [max(ndcg(lists, hits) for lists in runs) for runs in peers]
                figures = [ndcg(case.popular(), hits), *theirs, ndcg(ours, hits)]
                beers = ours.join(case.tried, "user", "semi")["beer"].n_unique()
                yield [f"`{name}`, {split}", goal, *(f"{one:.4f}" for one in figures), f"{beers:,}"]

    headings = ["Most popular", "implicit", "irspack", "nextpour", "Different beers in its lists"]
    print_table(["Ratings", "A hit is a beer", *headings], rows())


def speed(share: float) -> None:
    case = Case("snap-1m", "random", share)
    orders, model = case.train.drop("rating"), nextpour.train(case.train, preset="quick")
    everyone = partial(model.recommend, everyone=True)

    def row(name: str, lists: pl.DataFrame, fit: float, listing: float) -> list[object]:
        return [name, f"{ndcg(lists, case.liked):.3f}", f"{fit:.2f}", f"{listing:.2f}"]

    def peer_row(name: str, peer: str, settings: dict[str, Any], used: pl.Expr) -> list[object]:
        lists, fits, listings = zip(
            *(run_peer(peer, settings, case.pairs, used) for _ in range(2)), strict=True
        )
        return row(name, lists[0], min(fits), min(listings))

    shop = partial(nextpour.train(orders).recommend, everyone=True)
    alone = best_of(3, lambda: fit_choice(model.had, model.data, 0))
    rows = [
        peer_row("implicit, all rows", "implicit", ALS, pl.lit(True)),
        peer_row("implicit, liked rows", "implicit", ALS, pl.col("rating") >= pl.col("mean")),
        peer_row("irspack, all rows", "irspack", GRIDS["irspack"][1], pl.lit(True)),
        row(
            "nextpour, no ratings, all of `train`",
            shop(),
            best_of(3, lambda: nextpour.train(orders)),
            best_of(3, shop),
        ),
        row(
            "nextpour, the model of choice beside `bayes`", everyone(), alone, best_of(3, everyone)
        ),
        row(
            "The same, with reasons", everyone(), alone, best_of(3, partial(everyone, reasons=True))
        ),
    ]
    print_table(["Model", "nDCG@10, liked", "Seconds to fit", "Seconds for every list"], rows)


def size(share: float) -> None:
    def rows() -> Iterator[list[object]]:
        for count, beers in ((1_600_000, 66_000), (6_400_000, 660_000)):
            table = nextpour.synthesize(int(count * share), beers=int(beers * share), seed=77)
            with tempfile.TemporaryDirectory() as folder:
                table.write_parquet(source := Path(folder, "ratings.parquet"))
                train = [
                    sys.executable,
                    "-m",
                    "nextpour",
                    "train",
                    source,
                    "--algorithm",
                    "offsets",
                ]
                bare = run_process([*train, "-o", Path(folder, "bare"), "--no-choice"])
                whole = run_process([*train, "-o", Path(folder, "whole")])
                added = Path(folder, "whole").stat().st_size - Path(folder, "bare").stat().st_size
                model = nextpour.load(Path(folder, "whole"))
            pairs = table.unique(["user", "beer"])
            peer = beers < 100_000 and run_peer(
                "implicit", ALS | {"iterations": 1}, pairs, pl.lit(True)
            )
            yield [
                f"{len(table):,} ratings of {len(model.catalogue):,} beers",
                f"{whole.seconds - bare.seconds:.1f}",
                f"{whole.megabytes - bare.megabytes:,.0f}",
                f"{added / 1e6:.0f}",
                f"{best_of(2, partial(model.recommend, everyone=True)):.1f}",
                f"{peer.list_seconds:.1f}" if peer else "",
            ]

    headings = ["Added seconds", "Added peak MB", "Added MB in the file", "Seconds for every list"]
    print_table(["Synthetic", *headings, "The same for implicit"], rows())


PARTS = accuracy, speed, size
