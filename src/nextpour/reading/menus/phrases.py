"""Where in a run of words the style or the brewery is, when nothing separates them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.folding import CACHED, fold
from nextpour.beer.names import BREWERY_WORDS, COMPANY_WORDS
from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, COLOUR, FILLER, STYLE, terms, weight

_WORD = re.compile(r"[^\W_]+(?:['’`´][^\W_]+)*|&")
_TYPOS_FROM = 7  # in a name, a shorter word one letter off a style is another word: Scout, Potter
_LONGEST_BREWERY = 7  # words
_STARTS_A_NAME = re.compile(
    "brouwerij|brasserie|brauerei|birrificio|cerve[cjs]er|cervejaria|browar|pivovar"
)
_ENDS_A_NAME = re.compile(r"(?:brauerei|brouwerij|bryggeri|bryggeriet|brygghus|bryghus|brau)$")
_PARTICLES = frozenset(
    [
        "de",
        "du",
        "des",
        "d",
        "la",
        "le",
        "les",
        "het",
        "t",
        "van",
        "den",
        "der",
        "di",
        "del",
        "st",
        "sint",
        "saint",
        "zum",
    ]
)
_FIRM = frozenset(["co", "company", "inc", "ltd", "llc", "works", "project", "gmbh"])
_TRADE = frozenset(["beer", "brew", "cider", "ale", "ales", "mead"])


class Piece(NamedTuple):
    """A term of a phrase, between two of its characters."""

    start: int
    stop: int
    meaning: tuple[str, ...]
    weight: float


class Phrase(NamedTuple):
    text: str
    words: tuple[str, ...]  # folded
    ends: tuple[int, ...]  # of each word in `text`
    pieces: tuple[Piece, ...]


@lru_cache(CACHED)
def phrase(text: str) -> Phrase:
    found = list(_WORD.finditer(text))
    words = tuple([fold(word[0]) or "_" for word in found])
    pieces = [
        Piece(
            found[term.start].start(),
            found[term.stop - 1].end(),
            term.meaning,
            weight(term.meaning),
        )
        for term in terms(words, _TYPOS_FROM)
    ]
    return Phrase(text, words, tuple([word.end() for word in found]), tuple(pieces))


def style_at_end(text: str) -> int | None:
    """Where the style starts that `text` ends in, as in 'Old Rasputin Imperial Stout'."""
    pieces = phrase(text).pieces
    return _style_before(text, pieces, len(pieces))


def style_within(text: str) -> str | None:
    """The style that a name or a sentence mentions: at its end, or else its first plain one."""
    pieces = phrase(text).pieces
    start = _style_before(text, pieces, len(pieces))
    if start is not None and place(text[start:]):
        return _balanced(text[start:])
    for position, piece in enumerate(pieces):
        if piece.weight >= BROAD or piece.meaning == ("ale",):
            stop = position + 1
            while (
                stop < len(pieces) and pieces[stop].weight >= BROAD and _adjoin(text, pieces, stop)
            ):
                stop += 1
            stop += stop < len(pieces) and pieces[stop].meaning == ("ale",)
            if (start := _style_before(text, pieces, stop)) is not None:
                return _balanced(text[start : pieces[stop - 1].stop])
    return None


def _style_before(text: str, pieces: Sequence[Piece], stop: int) -> int | None:
    """Gather terms leftwards, until one is no style word or belongs to the beer's own name."""
    first, taken, heaviest = stop, set[str](), 0.0
    while first and (piece := pieces[first - 1]).meaning:
        if first < stop:
            gap = text[piece.stop : pieces[first].start]
            named = heaviest >= BROAD or (heaviest > FILLER and pieces[stop - 1].weight == FILLER)
            ends_name = piece.weight >= STYLE or piece.meaning in (("ale",), ("beer",))
            repeats = piece.meaning[0] in taken
            if "/" not in gap and "(" not in gap and ((named and ends_name) or repeats):
                if piece.meaning != ("alcohol-free",):
                    break
            if not _adjoin(text, pieces, first):
                break
        first -= 1
        taken.add(piece.meaning[0])
        heaviest = max(heaviest, piece.weight)
    while first < stop and pieces[first].meaning in (("and",), ("de",)):
        first += 1
    if first == stop or (heaviest < COLOUR and pieces[stop - 1].weight != FILLER):
        return None
    return pieces[first].start if place(text[pieces[first].start : pieces[stop - 1].stop]) else None


def _adjoin(text: str, pieces: Sequence[Piece], position: int) -> bool:
    return not text[pieces[position - 1].stop : pieces[position].start].strip(" -/()")


def _balanced(text: str) -> str:
    return text.strip(" !.\"'”" + ("" if "(" in text else ")"))


def catalogue_style(text: str) -> int | None:
    """Where a style starts that ends `text` and is written family first: 'Stout - Milk / Sweet'."""
    left, dash, right = text.rpartition(" - ")
    if not dash:
        return None
    if not (start := _family_at_end(left)) and start != 0:
        return None
    family, kind = phrase(left[start:]), phrase(right)
    unknown = sum(not piece.meaning for piece in kind.pieces)
    if not kind.pieces or unknown > (2 if "/" in right else 0) or unknown == len(kind.pieces):
        return None
    whole, own, head = place(text[start:]), place(right), place(family.text)
    nouns = {piece.meaning[-1] for piece in family.pieces if piece.weight >= STYLE}
    last = kind.pieces[-1].meaning[-1:]
    if kind.words[-1] == family.words[-1] or (nouns.intersection(last) and "/" not in right):
        return (
            None  # the name says its style, and then the style follows: "Punk IPA - American IPA"
        )
    stands_alone = any(piece.weight >= BROAD for piece in kind.pieces)
    is_noun = max(piece.weight for piece in family.pieces) >= COLOUR
    if stands_alone and is_noun and whole is own and own and head and own.family is not head.family:
        return None
    return start if whole else None


def _family_at_end(text: str) -> int | None:
    pieces = phrase(text).pieces
    first = len(pieces) - 1
    if first < 0 or not pieces[first].meaning or pieces[first].stop < len(text):
        return None
    if pieces[first].weight < BROAD and pieces[first].meaning not in (("pale",), ("wheat",)):
        if not first or not pieces[first - 1].meaning or pieces[first].weight > FILLER:
            return None
        first -= 1
    elif pieces[first].weight < BROAD:
        return None
    while first and pieces[first - 1].meaning and text[: pieces[first].start].endswith(" / "):
        first -= 1
    return pieces[first].start


def marked_brewery(words: Sequence[str]) -> int:
    """How many of the first words are a brewery's name by their own showing: 'Foo Brewing Co'."""
    if len(words) > 1 and starts_like_brewery(words):
        count = 1
        while count < len(words) - 1 and words[count] in _PARTICLES:
            count += 1
        return count + 1
    for count, word in enumerate(words[:_LONGEST_BREWERY], 1):
        firm = word in _FIRM and count > 2 and words[count - 2] in _TRADE
        if firm or (count > 1 and word in BREWERY_WORDS) or _is_compound(word):
            rest = words[count:]
            while rest and rest[0] in COMPANY_WORDS and not _FIRM.isdisjoint(rest[:2]):
                count, rest = count + 1, rest[1:]
            return count
    return 0


def _is_compound(word: str) -> bool:
    return len(word) > 7 and word not in BREWERY_WORDS and bool(_ENDS_A_NAME.search(word))


def starts_like_brewery(words: Sequence[str]) -> bool:
    return bool(words and _STARTS_A_NAME.match(words[0]))


def ends_like_brewery(words: Sequence[str]) -> bool:
    return len(words) > 1 and (words[-1] in _FIRM or words[-1] in BREWERY_WORDS)
