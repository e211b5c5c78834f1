"""Text as words: folded so that spellings compare equal, and looked up in data/words.txt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from nextpour.beer import datafile

END = b"\0"
CACHED = 1 << 14
"""How many texts each cache in this package remembers."""

# Letters that Unicode does not decompose, apostrophes, and the mark of a byte lost in decoding.
_SPELLED = dict(zip("øłđðıħ", "olddih", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_SPELLED |= dict.fromkeys("’‘´ʼ\ufffd\u00ad\u200b", "")
_NON_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*")  # searched three times faster than with +
_PLAIN = bytes(
    byte if byte > 127 or byte == 0 else ord(chr(byte).lower()) if chr(byte).isalnum() else 32
    for byte in range(256)
)


@lru_cache(CACHED)
def fold(text: str) -> str:
    """`text` without case, accents or punctuation. Words of other scripts are kept."""
    if text.isalnum() and text.isascii():
        return text.lower()
    return " ".join(_plain(text).replace(END, b" ").decode().split())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def fold_together(texts: Sequence[str]) -> bytes:
    """Many texts folded at once, as UTF-8 with END after each. Spare spaces are left in."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") != len(texts):
        return fold_together([text.replace("\0", " ") for text in texts])
    return _plain(joined)


def fold_each(texts: Sequence[str]) -> list[str]:
    """`fold_together`, as a list."""
    return fold_together(texts).decode().split("\0")[:-1]


def _plain(text: str) -> bytes:
    # Bytes translate many times faster than text, which counts on a whole catalogue.
    data = text.encode(errors="ignore")
    if not text.isascii():
        data = _NON_ASCII.sub(lambda run: _plain_run(run[0]), data)
    return data.replace(b"&", b" and ").translate(_PLAIN, b"'`")


def _plain_run(run: bytes) -> bytes:
    kept = (
        sign if sign in _SPELLED or unicodedata.category(sign)[0] in "LMN" else " "
        for sign in run.decode()
    )
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", "".join(kept)).casefold())
    return "".join(map(_plain_sign, parts)).encode()


def _plain_sign(sign: str) -> str:
    if sign in _SPELLED:
        return _SPELLED[sign]
    if "\u0300" <= sign <= "\u036f" or "\ufe00" <= sign <= "\ufe0f":
        return ""
    return sign if unicodedata.category(sign)[0] in "LMN" else " "


# How much a word of each section counts towards a style. Styles name a beer from BROAD up.
DRINK, STYLE, BROAD, COLOUR, FLAVOUR, ORIGIN, FILLER = 50.0, 20.0, 10.0, 5.0, 2.0, 1.0, 0.25
_WEIGHTS = {
    "overriding": 200.0,
    "drink": DRINK,
    "style": STYLE,
    "broad": BROAD,
    "colour": COLOUR,
    "qualifier": 3.0,
    "fruit": FLAVOUR,
    "flavour": FLAVOUR,
    "origin": ORIGIN,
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


_DENIALS = word_set("no not non without isnt never zero")
_DEGREES = word_set("too overly much very really added any of")  # "not too sweet"
HEDGES = word_set("low little light lightly gentle subtle mild slight slightly soft hint touch")


@lru_cache(1 << 17)  # room for the names of a whole catalogue
def label_words(text: str | None) -> frozenset[str]:
    """The words of a name or a style, as they are spelled and in the standard words of styles."""
    return _with_meanings(fold(text or "").split())


@lru_cache(CACHED)
def affirmed_words(text: str | None, hedges: frozenset[str] = frozenset()) -> frozenset[str]:
    """The same for prose, less what it denies ("no nuts", "nut-free") or puts after `hedges`."""
    kept = []
    for clause in re.split(r"[.,;:()]", text or ""):
        words, denied = fold(clause).split(), False
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if not denied and following != "free":
                kept.append(word)
            denied = word in _DENIALS or word in hedges or (denied and word in _DEGREES)
    return _with_meanings(kept)


def meanings_of(words: Sequence[str]) -> list[str]:
    """The standard words of styles that these folded words of a name stand for."""
    return [word for _, _, meaning in terms(words, TYPOS_IN_NAMES) for word in meaning]


def _with_meanings(words: list[str]) -> frozenset[str]:
    return frozenset((*words, *meanings_of(words)))
