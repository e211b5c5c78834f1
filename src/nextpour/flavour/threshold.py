"""Crawford and Cho's network: beers are linked by the heavily weighted words that they share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from nextpour.arrays import Floats, Ints
from nextpour.errors import LimitError
from nextpour.flavour.counting import Counts, count_terms
from nextpour.flavour.lexicon import words_in
from nextpour.flavour.network import NO_FAMILY, Grouping, Network, by_size
from nextpour.reading.tables import Ratings

MOST_LINKS = 5_000_000  # igraph then needs about 1.5 GB
_NAME_WORDS = 3


@dataclass(frozen=True)
class Words:
    """Every word of the reviews, counted and weighted for each beer."""

    counts: Counts
    weights: csr_array

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        counts = count_terms(ratings.rows, ratings.beers.height, words_in)
        return cls(counts, tf_idf(counts.matrix, int(np.count_nonzero(counts.reviews))))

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
                f"{MOST_LINKS:,}. Raise --threshold, or use --graph neighbours."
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
        return (
            pl.DataFrame({"family": family[kept.row], "word": words, "weight": kept.data})
            .filter(pl.col("family") != NO_FAMILY, pl.len().over("family", "word") > 1)
            .group_by("family", "word")
            .agg(pl.col("weight").cast(pl.Float64).sum())
            .sort("family", -pl.col("weight"), "word")
            .group_by("family", maintain_order=True)
            .agg(pl.col("word").head(_NAME_WORDS).str.join(", "))["word"]
            .to_list()
        )


def tf_idf(counts: csr_array, documents: int) -> csr_array:
    """(1 + log tf) · log(N / df), with each row scaled to length 1."""
    spread = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = np.log(counts.data, dtype=np.float32) + 1
    weights *= np.log(max(documents, 1) / np.maximum(spread, 1)).astype(np.float32)[counts.indices]
    squares = csr_array((weights**2, counts.indices, counts.indptr), shape=counts.shape)
    weights /= np.repeat(np.maximum(np.sqrt(squares.sum(axis=1)), 1e-12), np.diff(counts.indptr))
    return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)
