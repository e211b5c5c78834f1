"""From reviews to families: beside scikit-learn and igraph, and on synthetic reviews at size."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.harness import NEXTPOUR, peer_python, print_table, real_data, run_process
from nextpour.flavour.families import read_reviews
from nextpour.flavour.space import learn_space, nearest
from nextpour.output import write_table
from nextpour.synthetic import synthesize_parts

FULL_SIZE = (1_600_000, 33_000, 66_000)  # reviews, users, beers


def agreement(style: np.ndarray, family: np.ndarray, neighbours: np.ndarray) -> list[object]:
    return [
        len(np.unique(family[family >= 0])),
        f"{adjusted_mutual_info_score(style, family):.3f}",
        f"{(style[neighbours] == style[:, None]).mean():.1%}",
    ]


def beside_peer(name: str, folder: Path, share: float) -> Iterator[list[object]]:
    """Both sides are whole processes, and neither is given the styles."""
    rows = pl.read_parquet(real_data() / "reviews" / f"{name}.parquet")
    rows = rows.head(round(share * rows.height))
    style = rows.unique("beer").sort("beer")["style"].rank("dense").to_numpy()
    reviews, found, peer_found = (folder / file for file in ("in.parquet", "out.csv", "peer.npz"))
    rows.select("beer", "name", "brewery", "text").write_parquet(reviews)

    peer = run_process([peer_python(), "-m", "benchmarks.peers.run_flavours", reviews, peer_found])
    with np.load(peer_found) as result:
        scores = agreement(style, result["family"], result["nearest"])
    yield [
        f"`{name}`",
        "scikit-learn, igraph",
        *scores,
        f"{peer.seconds:.1f}",
        f"{peer.megabytes:.0f}",
        "",
    ]

    ours = run_process(
        [*NEXTPOUR, "flavours", reviews, "-o", found], repeats=2
    )  # the first may compile
    vectors = learn_space(read_reviews(reviews)).vectors
    family = pl.read_csv(found)["family"].fill_null(-1).to_numpy()
    scores = agreement(style, family, nearest(vectors, 10)[0])
    cost = [f"{ours.seconds:.1f}", f"{ours.megabytes:.0f}", f"{peer.seconds / ours.seconds:.1f}"]
    yield [f"`{name}`", "nextpour", *scores, *cost]


def at_size(share: float, folder: Path) -> Iterator[list[object]]:
    count, users, beers = (round(share * full) for full in FULL_SIZE)
    reviews = folder / "synthetic.parquet"
    write_table(synthesize_parts(count, users=users, beers=beers, text=True), reviews)
    for graph in ("neighbours", "threshold"):
        run = run_process([*NEXTPOUR, "flavours", reviews, "--graph", graph])
        headline = run.output.splitlines()[0]
        yield [f"{count:,}", graph, headline, f"{run.seconds:.1f}", f"{run.megabytes:.0f}"]


def peers(share: float) -> None:
    header = ["Reviews", "Pipeline", "Families", "Agreement with styles"]
    header += ["Nearest beers that have the same style", "Seconds", "Peak memory, MB"]
    with tempfile.TemporaryDirectory() as folder:
        sets = ("beeradvocate-text", "ratebeer-text")
        rows = (row for name in sets for row in beside_peer(name, Path(folder), share))
        print_table([*header, "Times faster"], rows)


def growth(share: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for size in (0.1, 1) for row in at_size(size * share, Path(folder)))
        print_table(["Reviews", "Graph", "What it found", "Seconds", "Peak memory, MB"], rows)


PARTS = peers, growth
