"""Looking a catalogue up by a few typed words."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from nextpour.arrays import Floats, Ints
from nextpour.beer.names import brewery_key, name_key
from nextpour.beer.words import fold_each

_MOST_WORDS = 12


class Search:
    def __init__(self, names: Sequence[str], breweries: Sequence[str]) -> None:
        self._names, self._breweries = names, breweries
        self._texts = fold_each(list(map(" {} {} ".format, breweries, names)))

    def best(self, words: str, top: int, popularity: Floats | Ints | None) -> list[int]:
        asked = [self._corrected(word) for word in name_key(words).split()[:_MOST_WORDS]]
        texts, phrase = self._texts, " ".join(asked)
        rows: Iterable[int] = range(len(texts)) if asked else ()
        for start in sorted((f" {word}" for word in asked), key=len, reverse=True):
            rows = [row for row in rows if start in texts[row]]

        def rank(row: int) -> tuple[bool, bool, float, int]:
            whole = all(f" {word} " in texts[row] for word in asked)
            exact = whole and self._is_named(row, phrase)
            fame = 0.0 if popularity is None else float(popularity[row])
            return not exact, not whole, -fame, len(self._names[row])

        return sorted(rows, key=rank)[:top]

    def _is_named(self, row: int, phrase: str) -> bool:
        name = name_key(self._names[row])
        return phrase.endswith(name) and phrase in (
            name,
            f"{brewery_key(self._breweries[row])} {name}",
        )

    def _corrected(self, word: str) -> str:
        """`word`, or the nearest one here if no word here starts with it."""
        if len(word) < 4 or f" {word}" in self._all_text:
            return word
        slips = 1 if len(word) < 8 else 2
        near = extractOne(word, self._vocabulary, scorer=OSA.distance, score_cutoff=slips)
        return near[0] if near else word

    @cached_property
    def _all_text(self) -> str:
        return "".join(self._texts)

    @cached_property
    def _vocabulary(self) -> list[str]:
        return sorted(set(self._all_text.split()))
