"""The names of beers and breweries, reduced to what identifies them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from nextpour.beer.words import CACHED, TYPOS_IN_NAMES, fold_each, lexicon, terms
from nextpour.beer.words import fold as fold  # FORWARD
from nextpour.beer.words import word_set as word_set  # FORWARD

BREWERY_WORDS = word_set(
    """brewing brewery breweries brewers brewhouse brewpub brewworks beerworks aleworks brewco
    microbrewery brouwerij brouwers bierbrouwerij stadsbrouwerij brasserie brasseries
    microbrasserie brauerei privatbrauerei brauhaus bierbrauerei klosterbrauerei hausbrauerei
    familienbrauerei bryggeri bryggeriet bryggerier mikrobryggeri handbryggeri bryghus brygghus
    olfabrikk birrificio cerveceria cervecera cervejaria cervesera cervezas browar pivovar panimo
    pruulikoda sorfozde cidery ciderworks meadery cidrerie пивоварня"""
)
"""Words that mark a name as a brewery's."""

COMPANY_WORDS = BREWERY_WORDS | word_set(
    """co company inc llc ltd limited gmbh kg ag bv nv sa srl ab corp corporation the and craft
    beer beers brew ales works artisan artisanal project cider"""
)
"""Words that people add to a brewery's name or leave out."""

UNSAID = word_set("the and n")
# Names that any brewery might use, beside those made of style words.
_COMMON = word_set(
    """house original special seasonal spring autumn fall anniversary reserve grand cru guest
    draft draught cask keg brew homebrew local rotating tap new no batch limited edition natural
    organic real fresh hop hops vintage barrel aged a la le el"""
)


@lru_cache(CACHED)
def brewery_key(text: str | None) -> str:
    """'The Bell's Brewing Co.' and 'BELLS' both give 'bells'."""
    return " ".join(telling_words(fold(text or "")))


def telling_words(folded: str) -> list[str]:
    """The words of a brewery's folded name that are not COMPANY_WORDS, if it has any."""
    words = folded.split()
    return [word for word in words if word not in COMPANY_WORDS] or words


@lru_cache(CACHED)
def name_key(text: str | None) -> str:
    """A beer's name without case, accents, punctuation, 'the' and 'and'."""
    words = fold(text or "").split()
    kept = [word for word in words if word not in UNSAID] or words
    return " ".join(kept) or (text or "").strip()


@lru_cache(CACHED)
def is_generic(name: str | None) -> bool:
    """Whether many breweries could have a beer of this name, as with 'IPA' or 'House Lager'."""
    words = name_key(name).split()
    if len(words) == 1 and len(words[0]) > 2 and words[0].isdigit():  # 805, 1664
        return False
    words = [word for word in words if word not in _COMMON and not word.isdigit()]
    return all(meaning for _, _, meaning in terms(words, TYPOS_IN_NAMES))


_PARTS = re.compile(r"[/()|]| - ")
_LONGEST_NAME = 12  # words
_SHORTEST_GUESS = 6  # letters, for a typo or a short form
_ENDS_A_NAME = BREWERY_WORDS | {"co", "company", "inc", "ltd"}


def akin(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether one brewery's words hold the other's, as a collaboration's or an owner's do."""
    return set(one).issubset(other) or set(other).issubset(one)


class Breweries:
    """Breweries by name. Spellings with one `brewery_key` are one brewery, known by its first."""

    def __init__(self, names: Sequence[str], remembered: int) -> None:
        self._words = dict(zip(names, map(telling_words, fold_each(names)), strict=True))
        self._by_key: dict[str, str] = {}
        self.spelling = {
            name: self._by_key.setdefault("".join(words) or name, name)
            for name, words in self._words.items()
        }
        self.find = lru_cache(remembered)(self._find)
        self.leading = lru_cache(remembered)(self._leading)
        # "Boston Beer Company (Samuel Adams)" goes by either part.
        parts = [(p, name) for name in filter(_PARTS.search, names) for p in _PARTS.split(name)]
        for folded, (_, name) in zip(fold_each([part for part, _ in parts]), parts, strict=True):
            if len(key := "".join(telling_words(folded))) > 3 and key not in lexicon().meanings:
                self._by_key.setdefault(key, self.spelling[name])

    def _find(self, text: str) -> str | None:
        """The known brewery that `text` names, despite a typo or a dropped last word."""
        key = brewery_key(text).replace(" ", "") or text
        if key in self._by_key or len(key) < _SHORTEST_GUESS:
            return self._by_key.get(key)
        alike = (*self._by_ends.get(key[:3], ()), *self._by_ends.get(f"{key[0]} {key[-2:]}", ()))
        near = extract(key, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
        names = {self._by_key[other] for other, *_ in near if _digits(other) == _digits(key)}
        # "Firestone" is short for Firestone Walker, but "Firestone Brewing" is a whole name.
        if not names and BREWERY_WORDS.isdisjoint(fold(text).split()):
            starting = (name for name in self._by_word.get(key, ()) if self._words[name][0] == key)
            names = {self.spelling[name] for name in starting}
        return names.pop() if len(names) == 1 else None

    def kin(self, text: str) -> set[str]:
        """The spellings of breweries that are `akin` to this one."""
        words = brewery_key(text).split()
        sharing = min((self._by_word.get(word, ()) for word in words), key=len, default=())
        longer = {self.spelling[name] for name in sharing if akin(words, self._words[name])}
        spans = combinations(range(min(len(words), _LONGEST_NAME) + 1), 2)
        shorter = (self._by_key.get("".join(words[first:last])) for first, last in spans)
        return longer.union(filter(None, shorter))

    def _leading(self, words: tuple[str, ...]) -> tuple[int, str | None]:
        """How many of these folded words name a known brewery, at most, and which."""
        length, name, key = 0, None, ""
        for count, word in enumerate(words[:_LONGEST_NAME], 1):
            if word not in COMPANY_WORDS:
                key += word
            elif key:
                continue
            if found := self._by_key.get(key or "".join(words[:count])):
                length, name = count, found
        return (length + _company_words(words[length:], name), name) if name else (0, None)

    @cached_property
    def _by_ends(self) -> dict[str, list[str]]:
        """Keys by their start, and by their initial and end: one slip cannot change both."""
        found = defaultdict(list)
        for key in self._by_key:
            found[key[:3]].append(key)
            found[f"{key[0]} {key[-2:]}"].append(key)
        return found

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name, words in self._words.items():
            for word in words:
                found[word].append(name)
        return found


def _digits(text: str) -> list[str]:
    return re.findall(r"\d", text)


def _company_words(following: Sequence[str], name: str) -> int:
    """How many of the following words still belong to the brewery, as 'Brewing Co' would."""
    count = 0
    for position, word in enumerate(following, 1):
        if word not in COMPANY_WORDS:
            break
        if word in _ENDS_A_NAME or fold(name).endswith(f" {word}"):
            count = position
    return count
