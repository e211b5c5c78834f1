"""The names of beers and breweries, reduced to what identifies them."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import combinations

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from nextpour.beer.lookup import ByText, index, memoized
from nextpour.beer.words import CACHED, TYPOS_IN_NAMES, fold, fold_each, lexicon, terms, word_set
from nextpour.storage import Stored

Words = tuple[str, ...]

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

# Left out as often, but kept in `brewery_key`, by which stored check-ins are told apart.
_TITLES = word_set(
    """brothers bros sons family distilling distillery blendery taproom pub bar kitchen restaurant
    house birra cerveza cerveses bier biere bieres brau braueri privat staatsbrauerei bayerische
    badische brauereien brasserij brouwerijen bryggerierne browary pivovary pivovara artisanale
    artesanal artigianale abbaye abdij trappisten trappistes independent group drinks beverage
    beverages hard seltzer de der van du des la le"""
)
_ENDS_A_NAME = BREWERY_WORDS | {"co", "company", "inc", "ltd"}
_PARTS = re.compile(r"[/()|]| - ")
_NO_DIGIT = re.compile(r"\D+")
LONGEST_BREWERY = 8  # words
_SHORTEST_GUESS = 6  # letters, for a typo or a short form
_TELLING_PART = 8  # letters, for a short form that is hardly an everyday word
_MOST_KIN = 12  # a word that more breweries share names none of them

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


def is_generic(name: str | None) -> bool:
    """Whether many breweries could have a beer of this name, as with 'IPA' or 'House Lager'."""
    return is_common(tuple(name_key(name).split()))


@lru_cache(CACHED)
def is_common(words: Words) -> bool:
    """`is_generic`, for folded words."""
    if len(words) == 1 and len(words[0]) > 2 and words[0].isdigit():  # 805, 1664
        return False
    kept = [word for word in words if word not in _COMMON and not word.isdigit()]
    return all(meaning for _, _, meaning in terms(kept, TYPOS_IN_NAMES))


def stem(word: str) -> str:
    """One form for Fuller and Fuller's, or Weihenstephan and Weihenstephaner."""
    word = word.removesuffix("s") if len(word) > 3 else word
    return word.removesuffix("er") if len(word) > 7 else word


class Naming(IntEnum):
    """How fully some words name a brewery."""

    KIN = 1  # they hold its name and more, or could as well mean another
    HINT = 2  # a short word of its name
    PART = 3  # Firestone, Reissdorf
    WHOLE = 4


class Breweries:
    """Breweries by name. Spellings with one `brewery_key` are one brewery, known by its first."""

    row_count = 0  # its indexes hold only texts

    def __init__(
        self, names: Callable[[], list[str]], remembered: int, stored: Stored | None = None
    ) -> None:
        self._names, self.stored = names, stored
        self.named_by = memoized(self, Breweries._named_by, remembered)
        self.find = memoized(self, Breweries._find, remembered)

    @index(ByText(str, list))
    def words(self) -> Mapping[str, list[str]]:
        """The telling words of each name."""
        names = self._names()
        return dict(zip(names, map(telling_words, fold_each(names)), strict=True))

    @index(ByText(str))
    def spelling(self) -> Mapping[str, str]:
        """For each name, that by which its brewery is known."""
        first: dict[str, str] = {}
        return {name: first.setdefault("".join(w) or name, name) for name, w in self.words.items()}

    @index(ByText(str))
    def _by_key(self) -> Mapping[str, str]:
        words, spelling = self.words, self.spelling
        found = {"".join(own) or name: spelling[name] for name, own in words.items()}
        # "Boston Beer Company (Samuel Adams)" goes by either part.
        parts = [(p, name) for name in filter(_PARTS.search, words) for p in _PARTS.split(name)]
        folded = map(telling_words, fold_each([part for part, _ in parts]))
        aliases = list(zip(folded, (name for _, name in parts), strict=True))
        aliases += [(own, name) for name, own in words.items() if not _TITLES.isdisjoint(own)]
        for own, name in aliases:
            for key in ("".join(own), _untitled(own)):
                if len(key) > 3 and key not in lexicon().meanings:
                    found.setdefault(key, spelling[name])
        return found

    def _find(self, text: str) -> str | None:
        """The known brewery that `text` names, despite a typo or a dropped last word."""
        words = tuple(fold(text).split())
        for name, naming in self.named_by(words).items():
            first = "".join(self.words[name][:1])
            is_start = naming > Naming.KIN and stem(first) == stem(words[0])
            if naming is Naming.WHOLE or (is_start and len("".join(words)) >= _SHORTEST_GUESS):
                return name
        return self._by_key.get(text)

    def leading(self, words: Words) -> tuple[int, str | None]:
        """How many of these folded words name a known brewery, at most, and which."""
        length, name, key = 0, None, ""
        for count, word in enumerate(words[:LONGEST_BREWERY], 1):
            if word not in COMPANY_WORDS:
                key += word
            elif key:
                continue
            if found := self._by_key.get(key or "".join(words[:count])):
                length, name = count, found
        return (length + company_words(words[length:], name), name) if name else (0, None)

    def _named_by(self, said: Words) -> dict[str, Naming]:
        """Every brewery that these folded words could mean."""
        words = telling_words(" ".join(said))
        if not words:
            return {}
        key = "".join(words)
        whole = self._by_key.get(key) or self._by_key.get(_untitled(words)) or self._misspelled(key)
        words = [word for word in words if word not in _TITLES] or [key]
        longer = set.intersection(*(self._by_word.get(stem(word), set()) for word in words))
        found = dict.fromkeys(longer if len(longer) <= _MOST_KIN else (), Naming.KIN)
        if whole:
            return found | {whole: Naming.WHOLE}
        # "Firestone" is short for Firestone Walker, but "Firestone Brewing" is a whole name.
        is_short_form = BREWERY_WORDS.isdisjoint(said) and key not in _TITLES
        is_short_form = is_short_form and not is_common(tuple(words))
        if len(longer) == 1 and is_short_form:
            return {longer.pop(): Naming.PART if len(key) >= _TELLING_PART else Naming.HINT}
        return found

    def held_in(self, said: Words) -> set[str]:
        """The breweries whose whole names are among these words, as in 'Hollow Oak, Leeds'."""
        words = telling_words(" ".join(said))[:LONGEST_BREWERY]
        spans = combinations(range(len(words) + 1), 2)
        return {name for a, b in spans if (name := self._by_key.get("".join(words[a:b])))}

    def _misspelled(self, key: str) -> str | None:
        if len(key) < _SHORTEST_GUESS:
            return self._by_key.get(key + "s") or self._by_key.get(stem(key))
        alike = [other for end in _ends(key) for other in self._by_ends.get(end, ())]
        near = extract(key, alike, scorer=OSA.distance, score_cutoff=1, limit=None) if alike else ()
        names = {self._by_key[other] for other, *_ in near}
        return names.pop() if len(names) == 1 else None

    @index(ByText(str, list))
    def _by_ends(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for key in self._by_key:
            for end in _ends(key):
                found[end].append(key)
        return found

    @index(ByText(str, set))
    def _by_word(self) -> Mapping[str, set[str]]:
        found = defaultdict(set)
        for name, words in self.words.items():
            for word in words:
                found[stem(word)].add(self.spelling[name])
        return found


def _untitled(words: Sequence[str]) -> str:
    return "".join(word for word in words if word not in _TITLES)


def _ends(key: str) -> tuple[str, str]:
    """Its start, and its initial and end: one slip cannot change both. A digit is never a slip."""
    digits = _NO_DIGIT.sub("", key)
    return f"{key[:3]}/{digits}", f"{key[0]} {key[-2:]}/{digits}"


def company_words(following: Sequence[str], name: str) -> int:
    """How many of the following words still belong to the brewery, as 'Brewing Co' would."""
    count = 0
    for position, word in enumerate(following, 1):
        if word not in COMPANY_WORDS:
            break
        if word in _ENDS_A_NAME or fold(name).endswith(f" {word}"):
            count = position
    return count
