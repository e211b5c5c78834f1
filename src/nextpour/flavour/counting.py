"""Counting the terms in each beer's reviews, a block of text at a time.

Polars finds the distinct pieces of text, so that Python reads each once, however common it is.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from threading import Lock

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from nextpour.arrays import Ints
from nextpour.compute import Span, balanced_spans, in_parallel
from nextpour.flavour.lexicon import STOPS
from nextpour.progress import task

_BLOCK_BYTES = 4_000_000
_WORD = rf"[^\x00-\x20{STOPS}/'-]+"


@dataclass(frozen=True)
class Counts:
    matrix: csr_array  # beers by terms
    terms: list[str]  # sorted
    reviews: Ints  # how many each beer has that are not blank
    reviews_with_terms: int


class _Meanings(dict[str, tuple[int, ...]]):
    """The terms of each piece, which are numbered in the order in which they are met."""

    def __init__(self, terms_in: Callable[[str], Iterable[str]]) -> None:
        self.terms: dict[str, int] = {}
        self._terms_in, self._lock = terms_in, Lock()

    def __missing__(self, piece: str) -> tuple[int, ...]:
        terms = self.terms
        found = self[piece] = (*[terms.setdefault(t, len(terms)) for t in self._terms_in(piece)],)
        return found

    def matrix(self, pieces: list[str]) -> csr_array:
        """Pieces by terms."""
        with self._lock:
            found = [self[piece] for piece in pieces]
        start = np.r_[0, np.cumsum(np.fromiter(map(len, found), np.int32))]
        return _ones(start, np.fromiter(chain.from_iterable(found), np.int32), len(self.terms))


def count_terms(
    reviews: pl.DataFrame,
    beer_count: int,
    terms_in: Callable[[str], Iterable[str]],
    *,
    leads: Collection[str] = (),
    once_a_review: bool = False,
    names: pl.Series | None = None,
) -> Counts:
    """Count what `terms_in` finds in the `text` of each `beer`.

    A word in `leads` reaches `terms_in` together with the next. Where a review quotes its beer's
    entry in `names`, that is passed over.
    """
    written = reviews.select("beer", "text").filter(pl.col("text").str.contains(r"\S"))
    written = written.sort("beer", maintain_order=True)
    per_beer = np.bincount(written["beer"].to_numpy(), minlength=beer_count)
    first_review = np.r_[0, np.cumsum(per_beer)]
    sizes = written["text"].str.len_bytes().to_numpy()
    first_byte = np.r_[0, np.cumsum(sizes, dtype=np.int64)][first_review]
    piece = f"(?:(?:{'|'.join(leads)})[ -])*{_WORD}" if leads else _WORD
    meanings = _Meanings(terms_in)

    def count(beers: Span) -> tuple[csr_array, int]:
        block = written[first_review[beers[0]] : first_review[beers[1]]]
        texts = block["text"] if names is None else _without(block["text"], names[block["beer"]])
        start, pieces, distinct = _cut(texts, piece)
        terms = meanings.matrix(distinct)
        counts = _ones(start, pieces, terms.shape[0]) @ terms
        if once_a_review:
            counts.data[:] = 1
        advance(block.height)
        with_terms = int(np.count_nonzero(np.diff(counts.indptr)))
        return _summed(counts, per_beer[slice(*beers)]), with_terms

    blocks = balanced_spans(first_byte, int(first_byte[-1]) // _BLOCK_BYTES + 1)
    with task("Reading reviews", written.height) as advance:
        parts, with_terms = zip(*in_parallel(count, blocks), strict=True)
    return Counts(*_in_order(parts, meanings.terms), per_beer, sum(with_terms))


def _in_order(parts: Sequence[csr_array], numbers: dict[str, int]) -> tuple[csr_array, list[str]]:
    """Join the blocks and sort the terms, whose numbers depend on which thread came first."""
    terms = sorted(numbers)
    place = np.argsort([numbers[term] for term in terms]).astype(np.int32)

    def renumbered(part: csr_array) -> csr_array:
        part.indices[:] = place[part.indices]
        wide = csr_array((part.data, part.indices, part.indptr), shape=(part.shape[0], len(terms)))
        wide.sort_indices()
        return wide

    return vstack(in_parallel(renumbered, parts), format="csr"), terms


def _without(texts: pl.Series, names: pl.Series) -> pl.Series:
    name = pl.when(pl.lit(names).str.len_chars() > 3).then(names).otherwise(pl.lit("\n"))
    return pl.select(pl.lit(texts).str.split(name).list.join("\n")).to_series()


def _cut(texts: pl.Series, piece: str) -> tuple[Ints, Ints, list[str]]:
    """Where each text's pieces start, the pieces by number, and the distinct pieces."""
    found = texts.str.to_lowercase().str.extract_all(piece)
    categories = pl.Categories.random()
    pieces = found.explode().drop_nulls().cast(pl.Categorical(categories))
    start = np.r_[0, np.cumsum(found.list.len().to_numpy(), dtype=np.int64)]
    return start, pieces.to_physical().to_numpy().astype(np.int32), categories.to_series().to_list()


def _ones(start: Ints, columns: Ints, width: int) -> csr_array:
    entries = (np.ones(len(columns), np.float32), columns, start.astype(np.int32))
    return csr_array(entries, shape=(len(start) - 1, width))


def _summed(rows: csr_array, sizes: Ints) -> csr_array:
    """The sums of consecutive runs of `rows`."""
    count = rows.shape[0]
    runs = _ones(np.r_[0, np.cumsum(sizes)], np.arange(count, dtype=np.int32), count)
    return csr_array(runs @ rows)
