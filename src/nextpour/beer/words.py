"""Text as the words that styles are made of, whatever their spelling: see data/words.txt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from nextpour.beer import datafile
from nextpour.beer.folding import CACHED, fold

# How much a word of each section counts towards a style. Styles name a beer from BROAD up.
DRINK, STYLE, BROAD, COLOUR, FILLER = 50.0, 20.0, 10.0, 5.0, 0.25
_WEIGHTS = {
    "overriding": 200.0,
    "drink": DRINK,
    "style": STYLE,
    "broad": BROAD,
    "colour": COLOUR,
    "qualifier": 3.0,
    "fruit": 2.0,
    "flavour": 2.0,
    "origin": 1.0,
    "filler": FILLER,
}
_SHORTEST_TYPO = 5
TYPOS_IN_NAMES = 7
"""In a name, a shorter word one letter off a style is another word: Scout, Potter."""


class Term(NamedTuple):
    """A run of words, `start` to `stop`, with its meaning: none, if it is no style word."""

    start: int
    stop: int
    meaning: tuple[str, ...]


@dataclass(frozen=True)
class Lexicon:
    meanings: dict[str, tuple[str, ...]]  # by folded spelling
    weights: dict[str, float]  # by meaning
    reach: dict[str, int]  # the most words in a spelling, by its first word


@cache
def lexicon() -> Lexicon:
    meanings: dict[str, tuple[str, ...]] = {}
    weights: dict[str, float] = {}
    for section, lines in datafile.sections(datafile.DATA / "words.txt").items():
        for meaning, spellings in (entry for line in lines for entry in _entries(line)):
            words = (*meaning.split(), "fruit") if section == "fruit" else tuple(meaning.split())
            if section in _WEIGHTS:
                weights[meaning] = _WEIGHTS[section]
                spellings.append(meaning.replace("-", " "))
            meanings |= dict.fromkeys(spellings, words)
    return Lexicon(meanings, weights, datafile.longest_by_first_word(meanings))


def _entries(line: str) -> list[tuple[str, list[str]]]:
    meaning, colon, spellings = line.partition(":")
    if colon:
        return [(meaning, datafile.items(spellings if spellings.isascii() else _folded(spellings)))]
    return [(word, []) for word in datafile.items(line)]


def _folded(spellings: str) -> str:
    return ",".join(map(fold, spellings.split(",")))


def terms(words: Sequence[str], typos_from: int = _SHORTEST_TYPO) -> Iterator[Term]:
    """Cut folded words into terms. Words of `typos_from` letters or more may be misspelled."""
    known = lexicon()
    start = 0
    while start < len(words):
        word = words[start]
        stop = min(start + known.reach.get(word, 1), len(words))
        while stop > start + 1 and " ".join(words[start:stop]) not in known.meanings:
            stop -= 1
        meaning = known.meanings.get(word if stop == start + 1 else " ".join(words[start:stop]))
        yield Term(start, stop, meaning or _guess(word, len(word) >= typos_from))
        start = stop


@lru_cache(CACHED)
def _guess(word: str, misspelled: bool) -> tuple[str, ...]:
    """The meaning of a plural, or of a word one slip away from a style word."""
    meanings = lexicon().meanings
    for ending, singular in (("s", ""), ("es", ""), ("ies", "y")):
        stem = word.removesuffix(ending) + singular
        if word.endswith(ending) and len(stem) > 2 and stem in meanings:
            return meanings[stem]
    if not misspelled:
        return ()
    from rapidfuzz.distance.OSA import distance

    slips = 1 if len(word) < 10 else 2
    near = (s for s in _by_initial().get(word[0], ()) if distance(word, s) <= slips)
    return next((meanings[spelling] for spelling in near), ())


@cache
def _by_initial() -> dict[str, list[str]]:
    """The spellings that are long enough to be recognised through a slip."""
    found: dict[str, list[str]] = {}
    for spelling in lexicon().meanings:
        if len(spelling) >= _SHORTEST_TYPO and " " not in spelling:
            found.setdefault(spelling[0], []).append(spelling)
    return found


@lru_cache(1024)
def weight(meaning: tuple[str, ...]) -> float:
    """How much the most telling of these words counts."""
    return max(map(lexicon().weights.__getitem__, meaning), default=0.0)
