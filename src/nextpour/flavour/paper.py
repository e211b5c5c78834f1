"""Crawford and Cho's network, which links beers by shared rare words, and their tables of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.words import lexicon as style_lexicon
from nextpour.errors import LimitError, Option
from nextpour.flavour.counting import Counts, count_terms
from nextpour.flavour.lexicon import lexicon, words_in
from nextpour.flavour.network import METHODS, NO_FAMILY, Grouping, Network, by_size
from nextpour.progress import task
from nextpour.reading.tables import Ratings

MOST_LINKS = 5_000_000  # igraph then needs about 1.5 GB
UNNAMED = "other rare words"
_NAME_WORDS = 3
TOP_STYLES = 10
SWEEP = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
_COMMUNITIES = {"grouping": str, "modularity": float, "communities": int, "mean_size": float}
_WORDS = {"style": str, "word": str, "probability": float}
_SWEEP = {"threshold": float, "beers": int, "links": int, "all_styles": float, "top_styles": float}


@dataclass(frozen=True)
class Words:
    """Every word of the reviews, counted and weighted for each beer."""

    counts: Counts
    weights: csr_array
    is_shown: Flags  # of each word

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        counts = count_terms(ratings.rows, ratings.beers.height, words_in)
        weights = tf_idf(counts.matrix, int(np.count_nonzero(counts.reviews)))
        return cls(counts, weights, _may_be_shown(counts.terms, ratings.beers))

    @cached_property
    def totals(self) -> Floats:
        """How often each word is used in all."""
        return np.asarray(self.counts.matrix.sum(axis=0, dtype=np.float64))

    def kept(self, threshold: float) -> csr_array:
        """The beer-word graph, without the weights under `threshold`."""
        weights = self.weights
        at = np.flatnonzero(weights.data >= threshold)
        entries = (weights.data[at], weights.indices[at], np.searchsorted(at, weights.indptr))
        return csr_array(entries, shape=weights.shape)

    def network(self, threshold: float) -> Network:
        """That graph times its transpose, which is refused beforehand if it would be too large."""
        kept = self.kept(threshold)
        sharers, beers = np.bincount(kept.indices), int(np.count_nonzero(np.diff(kept.indptr)))
        links = min(int((sharers * (sharers - 1) // 2).sum()), beers * (beers - 1) // 2)
        if links > MOST_LINKS:
            raise LimitError(
                f"A threshold of {threshold:g} would make up to {links:,} links, and the limit is "
                f"{MOST_LINKS:,}.",
                "Raise {option}, or use the graph of neighbours.",
                Option("threshold"),
            )
        return Network.of(kept @ kept.T)

    def grouping(self, threshold: float, method: str, seed: int) -> Grouping:
        """The communities among linked beers, named by their heaviest words."""
        network = self.network(threshold)
        family = np.full(network.size, NO_FAMILY, np.int32)
        family[network.linked] = by_size(network.communities(method, seed)[network.linked])
        return Grouping(network, family, self._names(family, threshold))

    def _names(self, family: Ints, threshold: float) -> list[str]:
        kept = self.kept(threshold).tocoo()
        words = pl.Series(self.counts.terms, dtype=pl.String).gather(kept.col)
        names = dict(
            pl.DataFrame({"family": family[kept.row], "word": words, "weight": kept.data})
            .filter(self.is_shown[kept.col])
            .filter(pl.col("family") != NO_FAMILY, pl.len().over("family", "word") > 1)
            .group_by("family", "word")
            .agg(pl.col("weight").cast(pl.Float64).sum())
            .sort("family", -pl.col("weight"), "word")
            .group_by("family", maintain_order=True)
            .agg(pl.col("word").head(_NAME_WORDS).str.join(", "))
            .iter_rows()
        )
        return [names.get(number, UNNAMED) for number in range(family.max(initial=NO_FAMILY) + 1)]


def _may_be_shown(words: list[str], beers: pl.DataFrame) -> Flags:
    """Reviews name people, so a word is printed only if it is known to be about beer.

    That is a tasting note, a style's word, or a word of a beer's or a brewery's name.
    """
    names = pl.concat([beers[column] for column in ("name", "brewery", "style")]).drop_nulls()
    known = {*words_in("\n".join(names.unique())), *lexicon().forms, *style_lexicon().meanings}
    known |= {form.removesuffix("*") for form in lexicon().forms}
    return np.array([word in known or word.removesuffix("s") in known for word in words], bool)


def tf_idf(counts: csr_array, documents: int) -> csr_array:
    """(1 + log tf) · log(N / df), with each row scaled to length 1."""
    spread = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = np.log(counts.data, dtype=np.float32) + 1
    weights *= np.log(max(documents, 1) / np.maximum(spread, 1)).astype(np.float32)[counts.indices]
    squares = csr_array((weights**2, counts.indices, counts.indptr), shape=counts.shape)
    weights /= np.repeat(np.maximum(np.sqrt(squares.sum(axis=1)), 1e-12), np.diff(counts.indptr))
    return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)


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
    """The printable word with the greatest count in these beers, over one plus its count in all."""
    inside = words.counts.matrix[beers].sum(axis=0, dtype=np.float64) * words.is_shown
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
