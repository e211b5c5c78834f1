"""The few known beers that are worth comparing with a drink, out of perhaps a hundred thousand."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np
import polars as pl
from rapidfuzz.fuzz import partial_ratio

from nextpour.arrays import Ints
from nextpour.beer.identity import Words, split_name, without_brewery
from nextpour.beer.names import UNSAID, Breweries, brewery_key, name_key
from nextpour.beer.word_index import WordIndex
from nextpour.beer.words import END, fold_together, lexicon, spellings_of

_FEW = 8  # candidates that are quicker to compare than to narrow down
_TOO_COMMON = 60  # beers whose names share all the words: no name like that is telling


class Candidates:
    def __init__(
        self, names: Sequence[str], brewery: pl.Series, breweries: Breweries, remembered: int
    ) -> None:
        self._folded = fold_together(names)
        self._words = WordIndex(self._folded)
        self._breweries = breweries
        spellings = pl.Series(list(breweries.spelling), dtype=pl.String)
        codes = brewery.cast(pl.Enum(spellings), strict=False).to_physical()
        self._codes = codes.cast(pl.Int32).fill_null(-1).to_numpy()
        lacking = fold_together([names[row] for row in np.flatnonzero(self._codes < 0).tolist()])
        words = lacking.replace(END, b" ").decode().split()
        self._words_with_no_brewery = set(words).difference(lexicon().meanings)
        self._range_of = lru_cache(remembered)(self._find_range)

    def rows(self, name: str, brewery: str | None) -> set[int]:
        words = tuple(name_key(name).split())
        if not brewery:
            return self._sharing_words(words)
        makers, beers = self._range_of(brewery)
        found = (
            _resembling(without_brewery(words, makers), makers, beers) if beers and words else set()
        )
        if not self._words_with_no_brewery.isdisjoint(words):
            found |= {row for row in self._sharing_words(words) if self._codes[row] < 0}
        return found

    def _find_range(self, brewery: str) -> tuple[Words, dict[int, str]]:
        """The brewery's words; and the beers of it and its kin, and those named after it."""
        known, words = self._breweries.find(brewery), brewery_key(brewery).split()
        rows: list[int] = []
        order, starts = self._by_code
        for name in self._breweries.kin(brewery) | {known or ""}:
            for code in self._codes_of.get(name, ()):
                rows += order[starts[code] : starts[code + 1]].tolist()
        letters, start = self._letters, "".join(words)
        holding = min(self._words.rows(words), key=len).tolist() if words else []
        rows += [row for row in holding if letters[row].startswith(start)]
        makers = tuple(dict.fromkeys([*words, *brewery_key(known).split()]))
        return makers, {row: letters[row] for row in rows}

    def _sharing_words(self, words: Words) -> set[int]:
        """Beers whose names share the rarest words. A word that none has may be a typo."""
        length = len(split_name(words).head)
        found = self._words.rows(words) if length else []
        telling = sorted(filter(len, found[:length]), key=len)
        rows = set(telling[0].tolist()) if telling else set()
        for others in (*telling[1:], *found[length:]):
            if len(rows) > _FEW:
                rows = rows.intersection(others.tolist()) or rows
        return rows if len(rows) <= _TOO_COMMON else set()

    @cached_property
    def _letters(self) -> list[str]:
        """Each name as `name_key` has it, without spaces."""
        text = b" " + self._folded.replace(END, b" \0 ")
        for word in sorted(UNSAID):
            text = text.replace(f" {word} ".encode(), b" ")
        return text.translate(None, b" ").decode().split("\0")

    @cached_property
    def _codes_of(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for code, first in enumerate(self._breweries.spelling.values()):
            found.setdefault(first, []).append(code)
        return found

    @cached_property
    def _by_code(self) -> tuple[Ints, list[int]]:
        order = np.argsort(self._codes)
        starts = np.searchsorted(self._codes[order], np.arange(len(self._breweries.spelling) + 1))
        return order, starts.tolist()


def _resembling(name: Words, makers: Words, beers: dict[int, str]) -> set[int]:
    """Those of `beers` whose letters hold the name, but for one slip."""
    head, tail = split_name(name)
    letters = "".join(head)
    if not letters:  # a bare style, which may be spelled otherwise and follow the brewery
        starts = (name[0], *(spelling for word in tail for spelling in spellings_of(word)))
        brands = {"", *makers, *accumulate(makers), *map("{}s".format, makers)}
        wanted = tuple(before + start for before in brands for start in starts)
        return {row for row, text in beers.items() if text.startswith(wanted)}
    middle = len(letters) // 2
    start, end = letters[:middle] or letters, letters[middle + 1 :] or letters
    return {
        row
        for row, text in beers.items()
        if (start in text or end in text) and partial_ratio(letters, text, score_cutoff=79)
    }
