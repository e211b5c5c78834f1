"""Lines that spell out one of the caller's beers and nothing more, so that no guess is needed.

A site's own menus are mostly so. A list of only such lines, or of lines in one pattern, is read
without the networks.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from copy import copy
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher
from nextpour.beer.names import COMPANY_WORDS, Naming, Words, is_generic, name_key
from nextpour.reading.menus.drinks import as_drink, is_on_offer, says_alcohol_free
from nextpour.reading.menus.figures import Figure, diet_marks
from nextpour.reading.menus.gone import has_sign, is_another_time
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.menu import HEADING, Skipped
from nextpour.reading.menus.names import EDGES, marked_brewery
from nextpour.reading.menus.notices import as_notice
from nextpour.reading.menus.patterns import (
    Cut,
    Pattern,
    cut,
    drink_in,
    names_before_breweries,
    pattern_of,
)
from nextpour.reading.menus.prices import with_usual_currency
from nextpour.reading.menus.records import Heading, Record, is_heading
from nextpour.reading.menus.segments import figures_and_tap, plain
from nextpour.reading.menus.words import HEADINGS, Phrase, phrase
from nextpour.reading.values import tidy

_LONGEST = 300  # characters of a line
_LONGEST_TITLE = 6  # words
_NOT_BEER = {*HEADINGS[1:-1], "sold out"}
_MENU_WORDS = (*HEADINGS, "sold out", "serving", "wine", "spirit", "cocktail", "soft", "food")
_OPENING, _CLOSING = "#'‘\"“¡¿", ".!?'’\"”°%+"


class Listing(NamedTuple):
    """As the line writes them. The brewery is empty where the name starts with it."""

    name: str
    brewery: str
    style: str
    figures: tuple[Figure, ...]


_Read = tuple[list[Drink], list[Skipped]]
_LineReader = Callable[[str, str], Drink | None]  # of its text, under a heading


class _Reader(NamedTuple):
    listing: Callable[[str], Listing | None]
    drink: _LineReader


_readers: WeakKeyDictionary[Matcher, _Reader] = WeakKeyDictionary()


def _readers_of(known: Known) -> list[_Reader]:
    """Each matcher remembers its lines, which recur from one menu to the next."""
    for matcher in known.own:
        if matcher not in _readers:
            remember, weak = lru_cache(matcher.remembered), proxy(matcher)
            listing = remember(partial(_listing, weak))
            _readers[matcher] = _Reader(listing, remember(partial(_drink, Known([weak]), listing)))
    return [_readers[matcher] for matcher in known.own]


def listed_drinks(lines: Sequence[Line], known: Known) -> _Read | None:
    """The reading of a typed list in which each line is a listing or a plain heading.

    Where the lines keep to one pattern, their beers need not be known.
    """
    if not all(line.form == "text" and line.pieces and not line.pieces[0].struck for line in lines):
        return None
    texts, readers = [line.text for line in lines], [one.drink for one in _readers_of(known)]
    if max(map(len, texts), default=0) > _LONGEST:
        return None
    if readers and (found := _read(lines, readers, known)):
        return found
    if not (pattern := pattern_of(texts, known)):
        return None

    def by_pattern(text: str, heading: str) -> Drink | None:
        for reader in () if _is_even(cut(text, pattern)) else readers:
            if drink := reader(text, heading):
                return drink
        return drink_in(text, heading, pattern)

    return _read(lines, [by_pattern], known)


def _is_even(found: Cut | None) -> bool:
    """If not, only a known beer can say which dash is part of its name."""
    return found is not None and not found.is_uneven


def _read(lines: Sequence[Line], readers: list[_LineReader], known: Known) -> _Read | None:
    drinks, skipped, heading = list[Drink](), list[Skipped](), ""
    alone: dict[int, Drink] = {}
    for at, line in enumerate(lines):
        text = line.text
        for reader in readers:
            if drink := reader(text, heading):
                if drink.line == drink.name or line.level:
                    alone[at] = drink
                drinks.append(drink)
                break
        else:
            if not _heads_beers(line, is_first=not at):
                return None
            heading = text.strip(EDGES + "=~*[]")
            skipped.append(Skipped(tidy(text) or "", HEADING))
    # Two lines for one beer may be its two sizes.
    if not drinks or any(one.name == other.name for one, other in pairwise(drinks)):
        return None
    if alone and _may_be_headings(alone, lines, known):
        return None
    return with_usual_currency(drinks), skipped


def _may_be_headings(alone: dict[int, Drink], lines: Sequence[Line], known: Known) -> bool:
    """Whether lines that are only a known beer's name are set apart, as headings are."""
    are_few = 2 * len(alone) <= len(lines)
    for at, drink in alone.items():
        line, below = lines[at], lines[min(at + 1, len(lines) - 1)]
        if line.level > below.level or line.listed < below.listed or line.indent < below.indent:
            return True
        if are_few and at + 1 not in alone and (at == 0 or line.gap > below.gap):
            return True
        if line.text.isupper() and not below.text.isupper():
            same = known.beer(drink)
            if not (same and same.name == drink.name):  # it is not just spelled so
                return True
    return False


def follow_listings(
    records: list[Record], lines: Sequence[Line], known: Known
) -> dict[int, Record]:
    """The records by their positions, with each listing cut in the right places, as a copy."""
    typed = [line.text for line in lines if line.form == "text" and len(line.text) <= _LONGEST]
    readers, pattern = _readers_of(known), pattern_of(typed, known)
    pairs = {} if pattern else names_before_breweries(typed, known)
    if not (readers or pattern or pairs):
        return dict(enumerate(records))
    kept: dict[int, Record] = {}
    last = Record()
    for at, record in enumerate(records):
        text, found = lines[record.lines[0]].text, None
        if not record.in_table and len(record.lines) == 1 and len(text) <= _LONGEST:
            found = _listed(text, readers, pattern) or pairs.get(text)
        if found and last.lines == record.lines:  # it was taken for two drinks
            last.figures = _with_strength_of(found, last.figures + record.figures)
            last.is_gone |= record.is_gone
            continue
        kept[at] = last = copy(record) if found else record
        if found:
            last.name, last.brewery, last.style = found[:3]
            last.figures = _with_strength_of(found, last.figures)
            last.run_on, last.description, last.details = "", "", []
            last.name_chance, last.brewery_chance, last.swap_chance = 1.0, 1.0, 0.0
    return kept


def _with_strength_of(found: Listing | Cut, figures: list[Figure]) -> list[Figure]:
    """Any other percentage is part of the name."""
    others = [figure for figure in figures if figure.kind != "abv"]
    return others + [figure for figure in found.figures if figure.kind == "abv"]


def _listed(text: str, readers: list[_Reader], pattern: Pattern | None) -> Listing | Cut | None:
    listing = next(filter(None, (reader.listing(text) for reader in readers)), None)
    return listing or (cut(text, pattern) if pattern else None)


def _heads_beers(line: Line, is_first: bool) -> bool:
    """Whether it heads a list and says nothing of it, as 'IPAs' or a title about taps does."""
    words = phrase(line.text)
    if words.listed.keys() & _NOT_BEER or any(map(str.isdigit, words.text)):
        return False
    if is_another_time(words) or has_sign(words.text) or says_alcohol_free(words.text):
        return False
    is_title = (
        line.level or words.text.endswith(":") or len(words.listed.get("beer heading", ())) > 1
    )
    if is_first and is_title and len(words.words) <= _LONGEST_TITLE and "brand" not in words.listed:
        return not (diet_marks(words.text) or as_notice(words.text) or marked_brewery(words.words))
    return is_heading(words)


def _drink(
    known: Known, listing: Callable[[str], Listing | None], text: str, heading: str
) -> Drink | None:
    if has_sign(text) or not (found := listing(text) or _bare_name(known, text)):
        return None
    record = Record(*found[:3], figures=list(found.figures), in_table=True)
    record.heading = Heading(heading, 0, 0) if heading else None
    return as_drink(record, text, known, None) if is_on_offer(record) else None


def _bare_name(known: Known, text: str) -> Listing | None:
    """A line with just the name of a known beer, and figures."""
    text = plain(text)
    figures = figures_and_tap(text)
    for start, stop, _ in reversed(figures):
        text = text[:start] + text[stop:]
    name = text.replace("()", "").strip(EDGES)
    if name.count(" - ") > 1:  # hardly a name, and slow to look for
        return None
    # A large catalogue has beers called Winter, Growler and Lunch. Only the context can tell.
    words = phrase(name)
    if is_generic(name) or words.only(*_MENU_WORDS) or (text.endswith(":") and not figures):
        return None
    if (
        not words.words
        or is_another_time(words)
        or (row := known.own[0].find(Drink(None, name))) == NO_MATCH
    ):
        return None
    if name_key(spelling := known.own[0][row].name) != name_key(name):
        return None
    name = _written(words, range(len(words.words)), spelling)
    return Listing(name, "", "", tuple(match.figure for match in figures))


def _listing(matcher: Matcher, text: str) -> Listing | None:
    line = Phrase(plain(text))
    if not (beers := matcher.named_within(line.words)):
        return None
    figures = figures_and_tap(line.text)
    figured = {
        at: match
        for match in figures
        for at, word in enumerate(line.found)
        if match.start <= word.start() < match.stop
    }
    for beer in beers:
        for name, brewery, style in _partitions(line.words, beer, figured):
            if _is_its_maker(matcher, line.words[brewery.start : brewery.stop], beer):
                in_name = [figured.get(at) for at in name]  # as in "Vintage 12°"
                stated = tuple(match.figure for match in figures if match not in in_name)
                parts = (name, beer.name), (brewery, beer.brewery), (style, beer.style)
                named, maker, kind = (_written(line, *part) for part in parts)
                return Listing(named, maker, kind, stated)
    return None


def _partitions(
    words: Words, beer: Drink, figured: Container[int]
) -> Iterator[tuple[range, range, range]]:
    """The words, less any figures, as the beer's name, one run of others, and perhaps its style."""
    for name in _places(words, beer.name):
        for style in (*_places(words, beer.style), range(0)):
            if not set(name).isdisjoint(style):
                continue
            rest = [i for i in range(len(words)) if not (i in name or i in style or i in figured)]
            rest = rest[len(rest) > 1 and words[rest[0]] == "by" :]
            if not rest:
                yield name, range(0), style
            elif rest[-1] - rest[0] < len(rest):
                yield name, range(rest[0], rest[-1] + 1), style


def _places(words: Words, text: str | None) -> list[range]:
    wanted = phrase(text or "").words
    starts = (at for at, word in enumerate(words) if wanted and word == wanted[0])
    return [range(at, at + len(wanted)) for at in starts if words[at : at + len(wanted)] == wanted]


def _is_its_maker(matcher: Matcher, said: Words, beer: Drink) -> bool:
    breweries = matcher.breweries
    maker = breweries.spelling[beer.brewery or ""]
    if said:  # not "Brewing Co. - Oak", in "Oak Brewing Co. - Oak"
        is_cut = said[0] in COMPANY_WORDS and said[:1] != phrase(beer.brewery or "").words[:1]
        return not is_cut and breweries.named_by(said).get(maker) is Naming.WHOLE
    name = phrase(beer.name or "").words
    count, leading = breweries.leading(name)
    return leading == maker and count < len(name)  # or else the line may head that brewery's beers


def _written(line: Phrase, part: range, known: str | None) -> str:
    """Those words, with the marks that cling to them, as in 'Co.' and '#9'."""
    if not part:
        return ""
    if known and known in line.text:
        return known
    start, stop = line.found[part[0]].start(), line.found[part[-1]].end()
    start = len(line.text[:start].rstrip(_OPENING))
    stop = len(line.text) - len(line.text[stop:].lstrip(_CLOSING))
    text = line.text[start:stop]
    unclosed = text.count("(") - text.count(")")
    return "(" * -unclosed + text + ")" * unclosed
