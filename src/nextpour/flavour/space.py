"""Flavour space: each beer's notes, weighted, along the few axes on which beers differ most."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import xlogy

from nextpour.arrays import Flags, Floats, Ints, top_k
from nextpour.compute import Span, in_parallel, serial_blas, spans
from nextpour.flavour.counting import Counts, count_terms
from nextpour.flavour.lexicon import digest, lexicon
from nextpour.flavour.profiles import unit_rows
from nextpour.progress import task
from nextpour.reading.tables import Ratings

_AXES = 64
_LEAST_WEIGHT = 0.05  # so that a note which every beer has still counts for something
_KIND_WEIGHT = 0.8  # "a stout" says much of the taste, but is partly an echo of the label
_CHANCE = 0.7  # the share of a note's own variance that is put down to who happened to review
_FOREIGN_BELOW = 0.1  # share of reviews with a listed note
_LEARNED_NOTES = 600
_BLOCK_ROWS = 96  # whose scores against every beer are held at once


@dataclass(frozen=True)
class Space:
    notes: list[str]  # listed ones as they are, and any other words by their `digest`
    mentions: Floats  # beers by notes: the reviews that have the note
    reviews: Ints  # of each beer
    weights: Floats  # of each note
    labels: pl.Series  # each beer's name

    @cached_property
    def described(self) -> Flags:
        return np.asarray(self.mentions.any(axis=1))

    @cached_property
    def is_listed(self) -> Flags:
        return np.array([note in lexicon().section for note in self.notes], dtype=bool)

    @cached_property
    def is_taste(self) -> Flags:
        return np.array([lexicon().is_taste(note) for note in self.notes], dtype=bool)

    @cached_property
    def strengths(self) -> Floats:
        """Beers by notes, in rows of length 1."""
        return unit_rows(self.mentions * self.weights)

    @cached_property
    def axes(self) -> Floats:
        """Notes by axes, the most telling axis first."""
        with serial_blas:  # the same sums on any machine
            together = self.strengths.T @ self.strengths
            # Discounting the diagonal favours notes that go together over one note's noise.
            together -= _CHANCE * np.diag(together.diagonal())
            return np.ascontiguousarray(np.linalg.eigh(together)[1][:, ::-1][:, :_AXES])

    @cached_property
    def vectors(self) -> Floats:
        with serial_blas:
            return unit_rows(self.strengths @ self.axes)


def has_text(ratings: Ratings) -> bool:
    return "text" in ratings.rows.columns and ratings.rows["text"].str.contains(r"\w").any()


def learn_space(ratings: Ratings) -> Space:
    """The space of the notes in `ratings.rows`. It never looks at a style or a rating."""
    words, beers = lexicon(), ratings.beers

    options: dict[str, Any] = {"leads": words.leads, "once_a_review": True, "names": beers["name"]}
    counts = count_terms(ratings.rows, beers.height, words.notes_in, **options)
    columns: Ints = np.arange(len(counts.terms))
    if counts.reviews_with_terms < _FOREIGN_BELOW * counts.reviews.sum():
        counts = count_terms(ratings.rows, beers.height, words.terms_in, **options)
        columns = _recurring(counts, beers)
    notes = [counts.terms[column] for column in columns]
    mentions = counts.matrix[:, columns].toarray()
    _forget_brewery_words(mentions, notes, beers["brewery"])
    weights = _weights(mentions, counts.reviews)
    weights[[words.section.get(note) == "kind" for note in notes]] *= _KIND_WEIGHT
    notes = [note if note in words.section else digest(note) for note in notes]
    return Space(notes, mentions, counts.reviews, weights, beers["name"].fill_null(beers["beer"]))


def nearest(vectors: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` others with the largest dot products, and those, best first."""
    count, columns = max(min(count, len(vectors) - 1), 0), np.ascontiguousarray(vectors.T)

    def best(rows: Span) -> tuple[Ints, Floats]:
        scores = vectors[slice(*rows)] @ columns
        np.fill_diagonal(scores[:, rows[0] :], -np.inf)
        advance(len(scores))
        return top_k(scores, count)

    with serial_blas, task("Linking beers", len(vectors)) as advance:
        blocks = in_parallel(best, spans(len(vectors), _BLOCK_ROWS) or [(0, 0)])
    found, likeness = zip(*blocks, strict=True)
    return np.concatenate(found), np.concatenate(likeness)


def _recurring(counts: Counts, beers: pl.DataFrame) -> Ints:
    """The columns of the commonest words that several beers share and no name holds."""
    names = " ".join(pl.concat([beers["name"], beers["brewery"]]).drop_nulls().unique())
    barred = set(lexicon().terms_in(names)) - lexicon().section.keys()
    allowed = [term not in barred and not term.isdecimal() for term in counts.terms]
    spread = np.bincount(counts.matrix.indices, minlength=len(allowed)) * np.array(allowed, bool)
    commonest = np.argsort(-spread, kind="stable")[:_LEARNED_NOTES]
    return np.asarray(commonest[spread[commonest] > 1])


def _forget_brewery_words(mentions: Floats, notes: list[str], breweries: pl.Series) -> None:
    """The beers of a Cherry Hill Brewery get no cherry from its name."""
    column = {note: place for place, note in enumerate(notes)}
    groups = breweries.to_frame("brewery").with_row_index().drop_nulls().group_by("brewery").all()
    for brewery, rows in groups.iter_rows():
        for note in column.keys() & lexicon().notes_in(brewery):
            mentions[rows, column[note]] = 0


def _weights(mentions: Floats, reviews: Ints) -> Floats:
    """log(beers / beers with the note), where the latter is an effective count, by entropy.

    A plain count fails for much-reviewed beers: given enough reviews, every beer has every note.
    """
    rates = mentions / np.maximum(reviews, 1).astype(np.float32)[:, None]
    rates /= np.maximum(rates.sum(axis=0), np.float32(1e-9))
    entropy = -xlogy(rates, rates).sum(axis=0, dtype=np.float64)
    weights = np.log(np.count_nonzero(reviews) or 1) - entropy
    return np.asarray(np.maximum(weights, _LEAST_WEIGHT), np.float32)
