"""Counting the terms in each beer's reviews, a block of text at a time.

A kernel finds the distinct pieces of text, so that Python reads each once, however common it is.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from nextpour.arrays import Array, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans, thread_count
from nextpour.flavour import kernels
from nextpour.flavour.lexicon import STOPS
from nextpour.progress import task

_BLOCK_BYTES = 8_000_000
_LETTER = np.frombuffer(bytes(range(256)).lower(), np.uint8).copy()
_LETTER[[*range(33), *(STOPS + "-/'").encode()]] = 0


@dataclass(frozen=True)
class Counts:
    matrix: csr_array  # beers by terms
    terms: list[str]
    reviews: Ints  # how many each beer has that are not blank
    reviews_with_terms: int


@dataclass
class _Vocabulary:
    """Numbers terms in the order in which they are met."""

    terms_in: Callable[[str], Iterable[str]]
    terms: dict[str, int] = field(default_factory=dict)
    pieces: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def translate(self, lines: Array) -> csr_array:
        """Pieces by terms, for the pieces in `lines`."""
        pieces, terms = self.pieces, self.terms
        distinct = lines.tobytes().decode().split("\n")[:-1]
        for piece in distinct:
            if piece not in pieces:
                pieces[piece] = (*[terms.setdefault(t, len(terms)) for t in self.terms_in(piece)],)
        meanings = [pieces[piece] for piece in distinct]
        start = np.r_[0, np.cumsum(np.fromiter(map(len, meanings), np.int32))]
        return _ones(start, np.fromiter(chain.from_iterable(meanings), np.int32), len(terms))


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
    first_byte = np.r_[0, _ends(written["text"])][first_review]
    lead_table = kernels.word_table(_as_bytes(pl.Series([*leads], dtype=pl.String)), _LETTER)

    def cut(beers: Span) -> tuple[Ints, Ints, Array]:
        block = written[first_review[beers[0]] : first_review[beers[1]]]
        texts = block["text"] if names is None else _without(block["text"], names[block["beer"]])
        return kernels.cut(_as_bytes(texts), _ends(texts), _LETTER, lead_table)

    vocabulary, parts, with_terms = _Vocabulary(terms_in), [], 0
    blocks = balanced_spans(first_byte, int(first_byte[-1]) // _BLOCK_BYTES + 1)
    with task("Reading reviews", written.height) as advance:
        for wave in (blocks[a:b] for a, b in spans(len(blocks), thread_count())):
            for beers, (start, pieces, lines) in zip(wave, in_parallel(cut, wave), strict=True):
                meanings = vocabulary.translate(lines)
                counts = _ones(start, pieces, meanings.shape[0]) @ meanings
                if once_a_review:
                    counts.data[:] = 1
                with_terms += np.count_nonzero(np.diff(counts.indptr))
                parts.append(_summed(counts, per_beer[slice(*beers)]))
                advance(counts.shape[0])
    for part in parts:
        part.resize((part.shape[0], len(vocabulary.terms)))
    return Counts(vstack(parts, format="csr"), [*vocabulary.terms], per_beer, int(with_terms))


def _without(texts: pl.Series, names: pl.Series) -> pl.Series:
    name = pl.when(pl.lit(names).str.len_chars() > 3).then(names).otherwise(pl.lit("\n"))
    return pl.select(pl.lit(texts).str.split(name).list.join("\n")).to_series()


def _as_bytes(texts: pl.Series) -> Array:
    """`texts` end to end, each followed by a line end."""
    joined = texts.str.join("\n").cast(pl.Binary).item()
    return np.frombuffer(joined + b"\n" if len(texts) else b"", np.uint8)


def _ends(texts: pl.Series) -> Ints:
    return np.cumsum(texts.str.len_bytes().to_numpy().astype(np.int64) + 1)


def _ones(start: Ints, columns: Ints, width: int) -> csr_array:
    entries = (np.ones(len(columns), np.float32), columns, start.astype(np.int32))
    return csr_array(entries, shape=(len(start) - 1, width))


def _summed(rows: csr_array, sizes: Ints) -> csr_array:
    """The sums of consecutive runs of `rows`."""
    count = rows.shape[0]
    return _ones(np.r_[0, np.cumsum(sizes)], np.arange(count, dtype=np.int32), count) @ rows
