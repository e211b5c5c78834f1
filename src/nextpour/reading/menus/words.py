"""A run of words, with the style terms and the entries of data/words.txt that it holds."""

import re
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from nextpour.beer import datafile
from nextpour.beer.words import BROAD, CACHED, TYPOS_IN_NAMES, fold, terms, weight

DATA = Path(__file__).parent / "data"
HEADINGS = tuple(
    f"{kind} heading" for kind in ("beer", "wine", "spirit", "cocktail", "soft", "food", "other")
)
_WORD = re.compile(r"[^\W_]+(?:['’`´][^\W_]+)*|&")
_UNSPACED = "\u3040"  # scripts from here up put no spaces between words
_SHORTEST_STEM = 3  # letters before the listed end of a compound


class Term(NamedTuple):
    """A style term, or one other word, between two characters of a phrase."""

    start: int
    stop: int
    meaning: tuple[str, ...]
    weight: float

    @property
    def is_noun(self) -> bool:
        """Whether it says that the thing is a drink of ours: stout, lager, cider, ale."""
        return self.weight >= BROAD or self.meaning in (("ale",), ("beer",))


class Phrase:
    def __init__(self, text: str) -> None:
        self.text = text
        self.found = list(_WORD.finditer(text))
        self.words = tuple([fold(word[0]) or "_" for word in self.found])

    @cached_property
    def terms(self) -> list[Term]:
        found = self.found
        return [
            Term(found[start].start(), found[stop - 1].end(), meaning, weight(meaning))
            for start, stop, meaning in terms(self.words, TYPOS_IN_NAMES)
        ]

    @cached_property
    def has_noun(self) -> bool:
        return any(term.is_noun for term in self.terms)

    @cached_property
    def listed(self) -> dict[str, set[int]]:
        """For each word list that has entries here, the positions of their words."""
        words, (entries, reach, _, _) = self.words, _index()
        found: dict[str, set[int]] = {}
        for start, word in enumerate(words):
            for name in _lists_of(word):
                found.setdefault(name, set()).add(start)
            for stop in range(start + 2, min(start + reach.get(word, 0), len(words)) + 1):
                entry = " ".join(words[start:stop])
                for name in entries.get(entry) or entries.get(entry.removesuffix("s"), ()):
                    found.setdefault(name, set()).update(range(start, stop))
        return found

    def only(self, *lists: str) -> bool:
        """Whether every word is in one of the lists."""
        covered = set().union(*(self.listed.get(name, ()) for name in lists))
        return len(covered) == len(self.words) > 0


phrase = lru_cache(CACHED)(Phrase)


@cache
def word_lists() -> dict[str, list[str]]:
    sections = datafile.sections(DATA / "words.txt")
    return {name: datafile.items(",".join(lines)) for name, lines in sections.items()}


class _Index(NamedTuple):
    entries: dict[str, tuple[str, ...]]  # the lists that each entry is in
    reach: dict[str, int]  # the most words in an entry, by its first word
    endings: tuple[str, ...]
    unspaced: list[str]


@cache
def _index() -> _Index:
    entries: dict[str, tuple[str, ...]] = {}
    for name, listed in word_lists().items():
        for written in listed:
            entry = written if written.isascii() else fold(written)
            entries[entry] = (*entries.get(entry, ()), name)
    endings = tuple(entry[1:] for entry in entries if entry[0] == "-")
    unspaced = [entry for entry in entries if entry[0] >= _UNSPACED]
    return _Index(entries, datafile.longest_by_first_word(entries), endings, unspaced)


@lru_cache(CACHED)
def _lists_of(word: str) -> tuple[str, ...]:
    entries, _, endings, unspaced = _index()
    found = entries.get(word, ())
    if len(word) > 3 and word[-1] == "s":
        found += entries.get(word[:-1]) or entries.get(word[:-3] + "y", ()) * word.endswith("ies")
    if found:
        return found
    if word.endswith(endings):
        inside = [f"-{end}" for end in endings if word[_SHORTEST_STEM:].endswith(end)]
    else:
        inside = [entry for entry in unspaced if entry in word] if max(word) >= _UNSPACED else []
    return tuple(name for entry in inside for name in entries[entry])
