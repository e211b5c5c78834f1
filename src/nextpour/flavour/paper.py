"""The tables and the chart that Crawford and Cho give of their network."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Ints
from nextpour.errors import LimitError
from nextpour.flavour.network import METHODS, Network
from nextpour.flavour.threshold import Words
from nextpour.progress import task

TOP_STYLES = 10
SWEEP = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)

_COMMUNITIES = {"grouping": str, "modularity": float, "communities": int, "mean_size": float}
_WORDS = {"style": str, "word": str, "probability": float}
_SWEEP = {"threshold": float, "beers": int, "links": int, "all_styles": float, "top_styles": float}


@dataclass(frozen=True)
class PaperTables:
    communities: pl.DataFrame  # its Table 1
    style_words: pl.DataFrame  # its Table 2
    sweep: pl.DataFrame  # its Chart 1, without the thresholds that are too low to build

    def as_json(self) -> dict[str, Any]:
        return {name: table.to_dicts() for name, table in vars(self).items()}


def paper_tables(words: Words, network: Network, styles: pl.Series, seed: int) -> PaperTables:
    """`styles` holds each beer's style, or null. The top styles are those with most beers."""
    sizes = (
        styles.drop_nulls().rename("style").value_counts().sort(-pl.col("count").cast(int), "style")
    )
    ranks = range(sizes.height)
    style = styles.replace_strict(sizes["style"], ranks, default=len(ranks), return_dtype=pl.Int32)
    rank, count = style.fill_null(len(ranks)).to_numpy(), len(ranks)
    top = min(TOP_STYLES, count)
    by_style = [
        (label, _style_modularity(network, rank, first), first, sizes["count"][:first].mean())
        for label, first in (("Styles, all", count), (f"Styles, top {top}", top))
        if first
    ]
    by_method = [_communities(network, method, seed) for method in ("louvain", "cnm")]
    telling = [
        (name, *found)
        for place, name in enumerate(sizes["style"][:top])
        if (found := _telling_word(words, np.flatnonzero(rank == place)))
    ]
    return PaperTables(
        pl.DataFrame(by_style + by_method, _COMMUNITIES, orient="row"),
        pl.DataFrame(telling, _WORDS, orient="row"),
        pl.DataFrame(_sweep(words, rank, count, top), _SWEEP, orient="row"),
    )


def _style_modularity(network: Network, rank: Ints, first: int) -> float | None:
    """Q of the style matrix of the `first` styles, which counts links and not their weights."""
    return network.among(rank < first).modularity(rank, weighted=False)


def _communities(network: Network, method: str, seed: int) -> tuple[Any, ...]:
    found = network.communities(method, seed)
    count = len(np.unique(found[network.linked]))
    mean_size = network.linked.sum() / count if count else None
    return METHODS[method], network.modularity(found), count, mean_size


def _telling_word(words: Words, beers: Ints) -> tuple[str, float] | None:
    """The word with the greatest count in these beers, over one more than its count in all."""
    inside = words.counts.matrix[beers].sum(axis=0, dtype=np.float64)
    if not inside.any():
        return None
    shares = inside / (words.totals + 1)
    return words.counts.terms[shares.argmax()], float(shares.max())


def _sweep(words: Words, rank: Ints, count: int, top: int) -> list[tuple[Any, ...]]:
    rows = []
    with task("Trying thresholds", len(SWEEP)) as advance:
        for threshold in reversed(SWEEP):
            try:
                network = words.network(threshold)
            except LimitError:
                break
            scores = [_style_modularity(network, rank, first) for first in (count, top)]
            rows.append((threshold, int(network.linked.sum()), len(network.links), *scores))
            advance(1)
    return rows[::-1]
