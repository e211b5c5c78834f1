"""Typed lists in which each line gives a name, a brewery and a style in one way.

The styles, and the breweries that can be told, show that pattern. It then cuts each line more
surely than the labeller does.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, permutations
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.beer.words import CACHED
from nextpour.reading.menus.drinks import as_drink, is_on_offer
from nextpour.reading.menus.evidence import is_ranked_style
from nextpour.reading.menus.figures import Figure, diet_marks
from nextpour.reading.menus.gone import has_sign, is_gone_word, only_says_gone
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.names import (
    EDGES,
    catalogue_style,
    ends_as_brewery,
    is_marked_brewery,
    is_style,
)
from nextpour.reading.menus.records import Heading, Record
from nextpour.reading.menus.segments import figures_and_tap, plain
from nextpour.reading.menus.words import Phrase, phrase

_SEPARATORS = {f" {mark} ": re.compile(f" +{re.escape(mark)} +") for mark in "|•·—–-"}
_ANY_SEPARATOR = re.compile(" +[|•·—–-] +")
_WORD = re.compile(r"[^\W\d]{2,}")
_BRACKET = " ("
_BRACKETED = re.compile(r"(.+) \(((?:[^()]|\([^()]*\))+)\),? ([^()].*)")
_CELL_END = re.compile(r" [|•·—–-] |[()]")
_THREE_CELLS = re.compile(r"( [|•·—–-] ).+\1| \(.+\),? \w")
_BETWEEN = f"{EDGES}•·()"  # figures
_REMARKS = "badge", "serving", "served", "time", "beer heading", "linking"  # word lists
_FEWEST, _SAMPLED, _LONGEST_CELL = 4, 3, 90  # lines, lines and characters
# Shares of the lines:
_BREWERIES, _STYLES, _PAIRED, _MOST_UNEVEN = 0.4, 0.7, 0.5, 0.25

Span = tuple[int, int]


class Pattern(NamedTuple):
    separator: str
    order: tuple[str, ...]  # of "name", "brewery" and "style"
    has_strength: bool


class Cut(NamedTuple):
    name: str
    brewery: str
    style: str
    figures: tuple[Figure, ...]
    is_marked: bool  # its brewery, as one
    is_plain_style: bool
    is_uneven: bool  # the separator is also within a name


def pattern_of(texts: Sequence[str], known: Known) -> Pattern | None:
    """The one pattern of the lines that have a strength, or else three cells, if it is plain."""
    in_cells = [text for text in texts if "%" in text or _THREE_CELLS.search(text)]
    with_strength = [text for text in in_cells if "%" in text]
    has_strength = len(with_strength) >= min(_FEWEST, len(in_cells) / 2)
    texts = with_strength if has_strength else in_cells
    if (count := len(texts)) < _FEWEST:
        return None
    found = []
    for pattern in _likely_patterns(texts[:: count // _SAMPLED], has_strength):
        cuts = [one for text in texts if (one := cut(text, pattern))]
        if sum(one.is_plain_style for one in cuts) >= _STYLES * count:
            found.append((sum(one.is_marked for one in cuts), pattern, cuts))
    if not found:
        return None
    (breweries, pattern, cuts), *others = sorted(found, key=lambda one: -one[0])
    if breweries < _BREWERIES * count:
        breweries += sum(not one.is_marked and known.is_brewery(one.brewery) for one in cuts)
    is_clear = breweries >= _BREWERIES * count and all(3 * one[0] < breweries for one in others)
    is_even = sum(one.is_uneven for one in cuts) <= _MOST_UNEVEN * count
    return pattern if is_clear and is_even else None


def names_before_breweries(texts: Sequence[str], known: Known) -> dict[str, Cut]:
    """The cuts of a list such as 'Sun Dog - Hollow Oak - 6%', if most of its breweries are known.

    With no style, such a line may as well be a wine's, so the networks still judge its kind.
    """
    pairs = {text: found for text in texts if "%" in text and (found := _name_and_brewery(text))}
    breweries = sum(one.is_marked or known.is_brewery(one.brewery) for one in pairs.values())
    if breweries < max(2, _PAIRED * sum("%" in text for text in texts)):
        return {}
    # A beer may be named as its brewery is, but not many on one list.
    return (
        pairs if 3 * sum(known.is_brewery(one.name) for one in pairs.values()) < breweries else {}
    )


@lru_cache(CACHED)
def _name_and_brewery(text: str) -> Cut | None:
    start, percent, rest = text.partition("%")
    if len(_WORD.findall(rest)) > 2 or phrase(rest).has_noun:
        return None
    if not (parted := _words_and_figures(start + percent)):
        return None
    if len(cells := _ANY_SEPARATOR.split(parted[0])) != 2:
        return None
    name, brewery = map(phrase, cells)
    is_marked = is_marked_brewery(brewery)
    if is_style(name) or name.only(*_REMARKS, "place") or ends_as_brewery(name.text):
        return None
    if not is_marked and (brewery.has_noun or brewery.only(*_REMARKS, "place")):
        return None
    return Cut(name.text, brewery.text, "", parted[1], is_marked, False, False)


def _likely_patterns(sample: Sequence[str], has_strength: bool) -> list[Pattern]:
    """Those that fit most of these lines."""
    half, orders = len(sample) / 2, list(permutations(("name", "brewery", "style")))
    used = (one for one in (*_SEPARATORS, _BRACKET) if sum(one in text for text in sample) > half)
    patterns = (Pattern(separator, order, has_strength) for separator in used for order in orders)
    return [one for one in patterns if sum(bool(cut(text, one)) for text in sample) >= half]


@lru_cache(CACHED)
def drink_in(text: str, heading: str, pattern: Pattern) -> Drink | None:
    if not (found := cut(text, pattern)):
        return None
    record = Record(*found[:3], figures=list(found.figures))
    if not found.is_marked and ends_as_brewery(found.name):  # this line breaks the order
        record.name, record.brewery = found.brewery, found.name
    record.heading = Heading(heading, 0, 0) if heading else None
    return as_drink(record, text, Known(), None) if is_on_offer(record) else None


@lru_cache(2 * CACHED)
def cut(text: str, pattern: Pattern) -> Cut | None:
    if not (parted := _words_and_figures(text)):
        return None
    words, figures = parted
    strengths = sum(figure.kind == "abv" for figure in figures)
    if strengths > 1 or (pattern.has_strength and not strengths):
        return None
    joints = _joints(words, pattern)
    if not (two := _two_of(joints, words, pattern.order)):
        return None
    left, right = two
    texts = words[: left[0]], words[left[1] : right[0]], words[right[1] :]
    cells = dict(zip(pattern.order, texts, strict=True))
    name, brewery, style = cells["name"], cells["brewery"], cells["style"]
    if max(map(len, texts)) > _LONGEST_CELL or not (placed := place(style)):
        return None
    is_plain = is_style(phrase(style))
    if not (is_ranked_style(style) or (is_plain and placed.kind == "beer")):  # "Rice Lager"
        return None
    is_marked = is_marked_brewery(phrase(brewery))
    return Cut(name, brewery, style, figures, is_marked, is_plain, len(joints) > 2)


def _joints(words: str, pattern: Pattern) -> list[Span]:
    if pattern.separator == _BRACKET:
        found = _BRACKETED.fullmatch(words)
        return [(found.end(cell), found.start(cell + 1)) for cell in (1, 2)] if found else []
    joints = [found.span() for found in _SEPARATORS[pattern.separator].finditer(words)]
    if len(joints) > 2 and pattern.order[-1] == "style" and (start := catalogue_style(words)):
        return [joint for joint in joints if joint[1] <= start]  # "IPA - American"
    return joints


def _two_of(joints: list[Span], words: str, order: tuple[str, ...]) -> tuple[Span, Span] | None:
    """Spare cells go to the name, or to a brewery that is marked on their far side."""
    if len(joints) < 3:
        return (joints[0], joints[1]) if len(joints) == 2 else None
    edges = [0, *chain(*joints), len(words)]
    cells = [phrase(words[start:stop]) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    if any(cell.only(*_REMARKS) for cell in cells):
        return None
    marked = [at for at, cell in enumerate(cells[:-1]) if is_marked_brewery(cell)]
    first, second = {0: (-2, -1), 1: (0, -1), 2: (0, 1)}[order.index("name")]
    if marked and order == ("brewery", "name", "style"):
        first = min(marked[0], len(joints) - 2)
    elif marked and order == ("name", "brewery", "style"):
        first = max(marked[0] - 1, 0)
    return joints[first], joints[second]


@lru_cache(256)  # for the patterns that one menu is tried with
def _words_and_figures(text: str) -> tuple[str, tuple[Figure, ...]] | None:
    """Of a line that ends in its figures, and says nothing of its drink but what it is."""
    matches, stop = figures_and_tap(text := plain(text)), len(text)
    start = matches.pop(0).stop if matches and matches[0].figure.kind == "tap" else 0
    figures: list[Figure] = []
    while matches and not text[matches[-1].stop : stop].strip(_BETWEEN):
        stop = matches[-1].start
        figures.insert(0, matches.pop().figure)
    words = text[start:stop].strip().rstrip(f"{EDGES}•·(")
    if has_sign(text) or _says_more(words):
        return None
    # A percentage before the last is part of a name, as Czech beers' degrees are.
    if any(match.figure.kind not in ("abv", "other") for match in matches):
        return None
    return words, tuple(figures)


def _says_more(words: str) -> bool:
    """Whether they say that a drink is gone, or hold a mark that is no part of its name."""
    listed, cells = Phrase(words).listed, list(map(str.strip, _CELL_END.split(words)))
    if "sold out" in listed or "gone" in listed or any(map(is_gone_word, cells)):
        return True
    if "not now" in listed and (len(listed["not now"]) > 1 or any(map(only_says_gone, cells))):
        return True
    marks = (words[start:stop] for start, stop, _ in diet_marks(words))
    return any(len(mark) < 6 or mark in cells for mark in marks)  # not "Gluten Free Pale"
