"""A set of known breweries, and the one that a text means or starts with."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from nextpour.beer.folding import fold
from nextpour.beer.names import BREWERY_WORDS, COMPANY_WORDS, brewery_key, is_generic

_PARTS = re.compile(r"[/()|]| - ")
_LONGEST_NAME = 12  # words
_SHORTEST_GUESS = 6  # letters, for a typo or a short form


def _compact(name: str) -> str:
    return brewery_key(name).replace(" ", "")


class Breweries:
    """Breweries by name. Spellings with one `brewery_key` are one brewery, known by its first."""

    def __init__(self, names: Iterable[str], remembered: int) -> None:
        self._by_key: dict[str, str] = {}
        self.spelling = {name: self._by_key.setdefault(_compact(name), name) for name in names}
        self._by_key.pop("", None)
        for name in filter(_PARTS.search, self.spelling):  # "Boston Beer Co. (Samuel Adams)"
            for part in _PARTS.split(name):
                if len(key := _compact(part)) > 3 and not is_generic(key):
                    self._by_key.setdefault(key, self.spelling[name])
        self.find = lru_cache(remembered)(self._find)
        self.leading = lru_cache(remembered)(self._leading)

    def _find(self, text: str) -> str | None:
        """The known brewery that `text` names, despite a typo or a dropped last word."""
        key = _compact(text)
        if key in self._by_key or len(key) < _SHORTEST_GUESS:
            return self._by_key.get(key)
        keys = self._keys_by_initial.get(key[0], [])
        near = [found[0] for found in extract(key, keys, scorer=OSA.distance, score_cutoff=1)]
        names = {self._by_key[other] for other in near if _digits(other) == _digits(key)}
        if len(names) == 1:
            return names.pop()
        # "Firestone" is short for Firestone Walker, but "Firestone Brewing" is a whole name.
        return (
            self._by_first_word.get(key) if BREWERY_WORDS.isdisjoint(fold(text).split()) else None
        )

    def _leading(self, words: tuple[str, ...]) -> tuple[int, str | None]:
        """How many of these folded words name a known brewery, at most, and which."""
        best, key = None, ""
        for count, word in enumerate(words[:_LONGEST_NAME], 1):
            if word not in COMPANY_WORDS:
                key += word
                if key in self._by_key:
                    best = count, self._by_key[key]
            elif not key and (whole := "".join(words[:count])) in self._by_key:
                best = count, self._by_key[whole]
        if best is None:
            return 0, None
        count, name = best
        return count + _company_words(words[count:], fold(name).split()), name

    @cached_property
    def _keys_by_initial(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in self._by_key:
            found.setdefault(key[0], []).append(key)
        return found

    @cached_property
    def _by_first_word(self) -> dict[str, str | None]:
        """None where two breweries start alike."""
        found: dict[str, str | None] = {}
        for name in set(self._by_key.values()):
            first = brewery_key(name).partition(" ")[0]
            found[first] = None if first in found else name
        return found


def _digits(text: str) -> list[str]:
    return re.findall(r"\d", text)


def _company_words(following: Sequence[str], spelled: Sequence[str]) -> int:
    """How many of the following words still belong to the brewery, as "Brewing Co" would."""
    count = 0
    for position, word in enumerate(following, 1):
        if word not in COMPANY_WORDS:
            break
        if word in BREWERY_WORDS or word in ("co", "company", "inc", "ltd") or word == spelled[-1]:
            count = position
    return count
