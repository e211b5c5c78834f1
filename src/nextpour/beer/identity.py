"""Whether two descriptions are of one beer. A wrong match is worse than none."""

import re
from enum import IntEnum
from functools import lru_cache
from math import nan
from typing import NamedTuple

from rapidfuzz.distance import OSA

from nextpour.beer.drink import ALCOHOL_FREE, Drink
from nextpour.beer.names import COMPANY_WORDS, akin, brewery_key, is_generic, name_key
from nextpour.beer.styles import place, style_words
from nextpour.beer.words import (
    BROAD,
    CACHED,
    COLOUR,
    FILLER,
    STYLE,
    TYPOS_IN_NAMES,
    fold,
    lexicon,
    terms,
    weight,
)

Words = tuple[str, ...]

_NUMBERING = re.compile(r"\d|^[ivxl]+$")
_SAME_STRENGTH = 0.45  # % ABV between two listings of one beer
_OTHER_STRENGTH = 1.0
_DISTINCTIVE = 9  # letters that a name needs to be trusted with neither brewery nor exact spelling


class Likeness(IntEnum):
    NONE = 0
    INSIDE = 1  # one name follows what may be the brewery in the other
    TYPO = 2
    STYLED = 3  # one name also says the style
    EXACT = 4


class Name(NamedTuple):
    """'Old Rasputin Imperial Stout' has the head (old, rasputin) and the tail {imperial, stout}."""

    head: Words
    tail: frozenset[str]


@lru_cache(CACHED)
def split_name(words: Words) -> Name:
    head, tail = 0, set[str]()
    for start, stop, meaning in terms(words, TYPOS_IN_NAMES):
        if not meaning:
            head, tail = stop, set()
        elif weight(meaning) >= STYLE or meaning == ("imperial",):
            tail.update(meaning)
        elif weight(meaning) > FILLER:  # as spelled: "mocha" and "espresso" are two beers
            tail.add(" ".join(words[start:stop]))
    return Name(words[:head], frozenset(tail))


def likeness(asked: Drink, known: Drink, same_brewery: bool) -> tuple[bool, Likeness]:
    """Whether the breweries are sure to agree, and how closely the names do."""
    ours, theirs = _words(name_key(asked.name)), _words(name_key(known.name))
    our_brewery = _words(brewery_key(asked.brewery))
    their_brewery = _words(brewery_key(known.brewery))
    sure = same_brewery or _starts(theirs, our_brewery)
    if not sure and our_brewery and their_brewery and not akin(our_brewery, their_brewery):
        return False, Likeness.NONE
    sure = sure or (not our_brewery and _starts(ours, their_brewery))
    brewery = our_brewery + their_brewery
    best = max(
        _compare(one, other, asked, known, sure)
        for one in {ours, without_brewery(ours, brewery)}
        for other in {theirs, without_brewery(theirs, brewery)}
    )
    if best == Likeness.NONE or _only_one_has_alcohol(asked, known):
        return sure, Likeness.NONE
    if sure and best == Likeness.EXACT:  # recipes drift, and sites file one beer differently
        return sure, best
    return sure, Likeness.NONE if _contradict(asked, known, sure) else best


def _words(key: str) -> Words:
    return tuple(key.split())


def _starts(name: Words, brewery: Words) -> bool:
    return bool(brewery) and name[: len(brewery)] == brewery


def without_brewery(name: Words, brewery: Words) -> Words:
    """`name` without the brewery that it starts with."""
    count = 0
    while count < len(name) and (
        name[count] in brewery
        or name[count].removesuffix("s") in brewery
        or (count and name[count] in COMPANY_WORDS and count + 1 < len(name))
    ):
        count += 1
    return name[count:] or name


def _compare(ours: Words, theirs: Words, asked: Drink, known: Drink, sure: bool) -> Likeness:
    if not sure and (is_generic(" ".join(ours)) or is_generic(" ".join(theirs))):
        return Likeness.NONE
    if _same_letters(ours, theirs):
        return Likeness.EXACT
    one, other = split_name(ours), split_name(theirs)
    trusted = sure or len("".join(other.head)) >= _DISTINCTIVE
    if _same_letters(one.head, other.head):
        found = Likeness.STYLED
    elif trusted and len(one.head) == len(other.head) and _one_slip(one.head, other.head):
        found = Likeness.TYPO
    elif trusted and not (asked.brewery or known.brewery) and _follows(one.head, other.head):
        found = Likeness.INSIDE
    else:
        return Likeness.NONE
    return found if _tails_agree(one, other, asked, known) else Likeness.NONE


def _same_letters(one: Words, other: Words) -> bool:
    """'Hop Slam' is 'Hopslam', but 'Batch 2.0' is not 'Batch 20'."""
    if "".join(one) != "".join(other):
        return False
    return re.findall(r"\d+", " ".join(one)) == re.findall(r"\d+", " ".join(other))


def _one_slip(one: Words, other: Words) -> bool:
    differing = [pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    meanings = lexicon().meanings
    if _NUMBERING.search(short) or _NUMBERING.search(long) or OSA.distance(short, long) > 1:
        return False
    if short in meanings and long in meanings:
        return False
    # Short words that differ in a letter are other words: Hazy Jane, Lazy Jane.
    if len(short) < 6 and len(short) == len(long):
        return len(short) > 2 and sorted(short) == sorted(long)
    return short[0] == long[0] and (len(long) > 4 or (long == short + "s" and len(short) > 2))


def _follows(line: Words, name: Words) -> bool:
    before = line[: -len(name)]
    if len(name) < 2 or line[-len(name) :] != name or not 0 < len(before) <= 3:
        return False
    marks_variant = any(meaning for _, _, meaning in terms(before)) or before[-1] == "of"
    return not marks_variant and not any(map(_NUMBERING.search, before))


def _tails_agree(ours: Name, theirs: Name, asked: Drink, known: Drink) -> bool:
    """Whether the style words that only one name has describe the beer, and mark no variant."""
    if ours.tail == theirs.tail:
        return bool(ours.head or ours.tail)
    shorter, longer = sorted((ours.tail, theirs.tail), key=len)
    if not ours.head or not shorter < longer or not _describes(longer - shorter, known.style):
        return False
    meanings = lexicon().meanings
    omitted = [meanings.get(word, (word,)) for word in longer - shorter]
    if ("radler",) in omitted or ("alcohol-free",) in omitted:  # a brand's offshoot
        return place(asked.style) is place(known.style) is not None
    # A whole style may go unsaid, but its qualifier may be all that marks a variant: Punk DIPA.
    if max(map(weight, omitted)) >= (BROAD if shorter else COLOUR):
        return True
    return _strength_gap(asked, known) < 0.05 and not any("fruit" in words for words in omitted)


def _describes(words: frozenset[str], style: str | None) -> bool:
    placed = place(style)
    if placed is None:
        return all(weight(lexicon().meanings.get(word, ())) >= COLOUR for word in words)
    said = style_words(style).union(fold(style or "").split(), *(s.words for s in placed.lineage))
    return all(word in said or said >= style_words(word) for word in words)


def _strength_gap(asked: Drink, known: Drink) -> float:
    """NaN if either is unknown, so that no comparison holds."""
    return nan if asked.abv is None or known.abv is None else abs(asked.abv - known.abv)


def _only_one_has_alcohol(asked: Drink, known: Drink) -> bool:
    weaker = min(asked.abv or 0, known.abv or 0)
    return weaker <= ALCOHOL_FREE and _strength_gap(asked, known) > 2


def _contradict(asked: Drink, known: Drink, sure: bool) -> bool:
    gap = _strength_gap(asked, known)
    if gap > (_OTHER_STRENGTH if sure else _SAME_STRENGTH):
        return True
    ours, theirs = place(asked.style), place(known.style)
    if not ours or not theirs or ours in theirs.lineage or theirs in ours.lineage:
        return False
    if ours.family is not theirs.family:
        return True
    return not gap <= _SAME_STRENGTH and abs(ours.abv - theirs.abv) > _OTHER_STRENGTH
