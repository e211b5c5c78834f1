"""Looking a catalogue up by a few typed words, which may have slips."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from nextpour.arrays import Floats, Ints
from nextpour.beer.names import COMPANY_WORDS, brewery_key, is_common, name_key
from nextpour.beer.words import fold, fold_each

_MOST_WORDS = 12
_TWO_SLIPS_FROM = 8  # letters
# A beer scores the log of its number of ratings, less these costs.
_ONLY_IN_BREWERY, _UNFINISHED, _LEFT_OUT, _SLIP, _UNTYPED = 0.5, 2.0, 6.0, 7.0, 0.1  # for each word
_WHOLE_NAME = -10.0
_SPELLINGS = {"draft": "draught", "saint": "st", "doctor": "dr", "mister": "mr"}
_SPELLINGS |= {other: word for word, other in _SPELLINGS.items()}


class _Texts:
    """Some texts, to find those within a few slips."""

    def __init__(self, texts: pl.Series) -> None:
        lengths = texts.str.len_chars().to_numpy()
        order = np.argsort(lengths, kind="stable")
        self._places, self._texts = order, texts.gather(order).to_list()
        self._lengths = lengths[order].astype(np.intp)

    def near(self, text: str, most: int) -> Iterator[tuple[int, int]]:
        """The place of each text within `most` slips, and its number of slips."""
        first, last = self._lengths.searchsorted([max(len(text) - most, 1), len(text) + most + 1])
        slips = cdist([text], self._texts[first:last], scorer=OSA.distance, score_cutoff=most)[0]
        found = np.flatnonzero(slips <= most)
        return zip(self._places[first + found].tolist(), slips[found].tolist(), strict=True)


class _Index:
    """The rows that have each of the words of some texts."""

    def __init__(self, texts: pl.Series) -> None:
        pairs = texts.str.split(" ").to_frame("word").with_row_index("row").explode("word")
        words = pairs.remove(word="").drop_nulls().group_by("word").all().sort("word")
        self._words = words["word"]
        self._texts: list[str] = self._words.to_list()
        self._starts = np.append(0, words["row"].list.len().cum_sum().to_numpy())
        self._rows = words["row"].explode().to_numpy()

    @cached_property
    def _by_length(self) -> _Texts:
        return _Texts(self._words)

    def exactly(self, text: str) -> Ints:
        return self._between(text, f"{text}\0")

    def starting_with(self, text: str) -> Ints:
        return self._between(text, f"{text}\U0010ffff")

    def near(self, text: str, most: int) -> Iterator[tuple[Ints, int]]:
        """The rows of each text within `most` slips, and its number of slips."""
        for at, slips in self._by_length.near(text, most):
            yield self._rows[self._starts[at] : self._starts[at + 1]], slips

    def _between(self, low: str, high: str) -> Ints:
        first, last = (self._starts[bisect_left(self._texts, end)] for end in (low, high))
        return self._rows[first:last]


class Search:
    def __init__(self, names: Sequence[str], breweries: Sequence[str]) -> None:
        distinct = list(set(breweries))
        makers, each = list(map(brewery_key, distinct)), pl.Series(breweries, dtype=pl.String)
        self._makers = frozenset(makers)
        name = pl.Series(fold_each(names), dtype=pl.String)
        brewery, maker = (
            each.replace_strict(distinct, texts, return_dtype=pl.String)
            for texts in (fold_each(distinct), makers)
        )
        self._words, self._name_words = _Index(brewery + " " + name), _Index(name)
        # Without spaces, so that one too many or too few is no slip.
        joined = name.str.replace_all(r"\b(?:the|and)\b| ", "")
        self._names = _Texts(pl.concat([joined, maker.str.replace_all(" ", "") + joined]))
        # "Draught" is only how a beer is served, so it makes a name no longer.
        self._lengths = name.str.replace("draught", "").str.count_matches(r"\S+").to_numpy()

    def best(self, words: str, top: int, popularity: Floats | Ints | None) -> list[int]:
        asked = name_key(words).split()[:_MOST_WORDS]
        if not asked or not len(self._lengths):
            return []
        # "Old Rasputin stout" finds Old Rasputin, but "old stout" not every stout.
        spare = [word in COMPANY_WORDS or is_common((word,)) for word in asked]
        cost = np.zeros(len(self._lengths))
        for word, is_spare in zip(asked, spare, strict=True):
            absent = _LEFT_OUT if is_spare and not all(spare) else np.inf
            cost += self._costs(word, absent, alone=len(asked) == 1)
        if " ".join(asked) not in self._makers:  # which asks for its best-known beer
            for typed in {"".join(asked), fold(words).replace(" ", "")}:
                for at, slips in self._names.near(typed, int(len(typed) > 2)):
                    row = at % len(cost)  # each beer is there with and without its maker
                    cost[row] = min(cost[row], _WHOLE_NAME + _SLIP * slips)
        rows = np.flatnonzero(cost < np.inf)
        cost = cost[rows] + _UNTYPED * self._lengths[rows]
        if popularity is not None:
            cost -= np.log1p(popularity[rows])
        if len(rows) > top:
            kept = cost <= np.partition(cost, top)[top]
            rows, cost = rows[kept], cost[kept]
        best: list[int] = rows[np.argsort(cost, kind="stable")[:top]].tolist()
        return best

    def _costs(self, word: str, absent: float, alone: bool) -> Floats:
        """A word that some beer has may still be a slip for another, as "tier" is for "tire"."""
        cost = np.full(len(self._lengths), absent)
        if len(word) > 2 + alone and not word.isdecimal():
            for rows, slips in self._words.near(word, 1 + (len(word) >= _TWO_SLIPS_FROM)):
                cost[rows] = np.minimum(cost[rows], _SLIP * slips)
        cost[self._words.starting_with(word)] = _UNFINISHED
        spellings = word, _SPELLINGS.get(word, word)
        for spelling in spellings:
            cost[self._words.exactly(spelling)] = _ONLY_IN_BREWERY
        for spelling in spellings:
            cost[self._name_words.exactly(spelling)] = 0
        return cost
