"""The top ten for every user, beside LensKit and implicit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import nextpour
from benchmarks.harness import best_of, peer_python, print_table, real_data, run_process
from nextpour.compute import thread_count
from nextpour.picks.stock import ENOUGH_RATINGS

FACTORS = 13  # the default
PEER_SCRIPT = Path(__file__).parent / "peers" / "run_top_ten.py"


def compare(name: str, ratings: pl.DataFrame, libraries: list[str]) -> Iterator[list[object]]:
    # We rank thinly rated beers only if need be, so they are kept from the peers too.
    ratings = ratings.filter(pl.len().over("beer") >= ENOUGH_RATINGS)
    model = nextpour.train(ratings, factors=FACTORS, sweeps=10)
    ours = best_of(3, lambda: model.recommend(everyone=True, by="rating"))

    size = f"{name}: {len(model.users):,} users, {len(model.catalogue):,} beers"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.parquet")
        ratings.select(pl.col("user", "beer").rank("dense").cast(int) - 1, "rating").write_parquet(
            path
        )
        for peer in libraries:
            command = [peer_python(), PEER_SCRIPT, peer, path, FACTORS, thread_count()]
            # implicit asks for one BLAS thread, as it runs threads of its own.
            theirs = min(
                float(run_process(command, OPENBLAS_NUM_THREADS=blas).output.split()[-1])
                for blas in (["1", str(thread_count())] if peer == "implicit" else ["1"])
            )
            yield [size, peer, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}"]


def rows(share: float) -> Iterator[list[object]]:
    snap = pl.read_parquet(real_data() / "reviews" / "snap-1m.parquet")
    yield from compare("`snap-1m`", snap.head(round(share * snap.height)), ["implicit", "lenskit"])
    yield from compare(
        "Synthetic", nextpour.synthesize(round(1_600_000 * share), seed=77), ["implicit"]
    )


def peers(share: float) -> None:
    print_table(
        ["Ratings", "Library", "Seconds for the library", "Seconds for nextpour", "Times faster"],
        rows(share),
    )


PARTS = (peers,)
