"""Text as the words that styles are made of, whatever their spelling: see data/words.txt."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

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


Term = tuple[int, int, tuple[str, ...]]
"""Where a run of words starts and stops, and its meaning: none, if it is no style word."""


class Lexicon(NamedTuple):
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
    meanings = {
        f"{phrase}s": words for phrase, words in meanings.items() if " " in phrase
    } | meanings
    return Lexicon(meanings, weights, datafile.longest_by_first_word(meanings))


def _entries(line: str) -> list[tuple[str, list[str]]]:
    meaning, colon, spellings = line.partition(":")
    if colon:
        return [(meaning, datafile.items(spellings if spellings.isascii() else _folded(spellings)))]
    return [(word, []) for word in datafile.items(line)]


def _folded(spellings: str) -> str:
    return ",".join(map(fold, spellings.split(",")))


def terms(words: Sequence[str], typos_from: int = _SHORTEST_TYPO) -> list[Term]:
    """Cut folded words into terms. Words of `typos_from` letters or more may be misspelled."""
    meanings, _, reach = lexicon()
    found, stop = [], 0
    for start, word in enumerate(words):
        if start < stop:
            continue
        stop, meaning = start + 1, meanings.get(word)
        if word in reach:
            for end in range(min(start + reach[word], len(words)), stop, -1):
                if longer := meanings.get(" ".join(words[start:end])):
                    stop, meaning = end, longer
                    break
        found.append((start, stop, meaning or _guess(word, len(word) >= typos_from)))
    return found


@lru_cache(CACHED)
def _guess(word: str, misspelled: bool) -> tuple[str, ...]:
    """The meaning of a plural, or of a word one slip away from a style word."""
    meanings = lexicon().meanings
    if word.endswith("s"):
        for stem in (word[:-1], word.removesuffix("es"), word.removesuffix("ies") + "y"):
            if len(stem) > 2 and stem in meanings:
                return meanings[stem]
    if not misspelled:
        return ()
    slips = 1 if len(word) < 10 else 2
    near = extractOne(word, _by_initial().get(word[0], ()), scorer=OSA.distance, score_cutoff=slips)
    return meanings[near[0]] if near else ()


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


@lru_cache(1024)
def spellings_of(word: str) -> tuple[str, ...]:
    """`word`, and every spelling that means it or more, without spaces."""
    telling = word in lexicon().weights and (weight((word,)) >= STYLE or word == "imperial")
    found = (
        [spelled for spelled, words in lexicon().meanings.items() if word in words]
        if telling
        else []
    )
    return tuple(spelling.replace(" ", "") for spelling in (word, *found))
