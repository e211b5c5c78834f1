"""Lines that spell out one of the caller's beers and nothing more, so that no guess is needed.

A site's own menus are mostly so. A list of only such lines is read without the networks.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.names import COMPANY_WORDS, Naming, Words
from nextpour.reading.menus.drinks import as_drink, is_on_offer
from nextpour.reading.menus.figures import Figure, Match, find_figures
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.menu import HEADING, Skipped
from nextpour.reading.menus.names import EDGES
from nextpour.reading.menus.prices import with_usual_currency
from nextpour.reading.menus.records import Heading, Record, is_lone_heading
from nextpour.reading.menus.segments import TAP, plain
from nextpour.reading.menus.words import HEADINGS, Phrase, phrase

_LONGEST = 300  # characters of a line
_OPENING, _CLOSING = "#'‘\"“¡¿", ".!?'’\"”°%+"


class Listing(NamedTuple):
    """As the line writes them. The brewery is empty where the name starts with it."""

    name: str
    brewery: str
    style: str
    figures: tuple[Figure, ...]


class _Reader(NamedTuple):
    listing: Callable[[str], Listing | None]
    drink: Callable[[str, str], Drink | None]


_readers: WeakKeyDictionary[Matcher, _Reader] = WeakKeyDictionary()


def _readers_of(known: Known) -> list[_Reader]:
    """Each matcher remembers its lines, which recur from one menu to the next."""
    for matcher in known.own:
        if matcher not in _readers:
            remember, weak = lru_cache(matcher.remembered), proxy(matcher)
            listing = remember(partial(_listing, weak))
            _readers[matcher] = _Reader(listing, remember(partial(_drink, Known([weak]), listing)))
    return [_readers[matcher] for matcher in known.own]


def listed_drinks(lines: Sequence[Line], known: Known) -> tuple[list[Drink], list[Skipped]] | None:
    """The reading of a typed list in which each line is a listing or a plain heading."""
    readers, drinks, skipped, heading = _readers_of(known), list[Drink](), list[Skipped](), ""
    for line in lines:
        if line.form != "text" or not line.pieces or line.pieces[0].struck:
            return None
        text = line.text
        for reader in readers:
            if drink := reader.drink(text, heading):
                drinks.append(drink)
                break
        else:
            if not _heads_beers(text):
                return None
            heading = text.strip(EDGES + "=~*[]")
            skipped.append(Skipped(text, HEADING))
    # Two lines for one beer may be its two sizes.
    if not drinks or any(one.name == other.name for one, other in pairwise(drinks)):
        return None
    return with_usual_currency(drinks), skipped


def follow_listings(records: list[Record], lines: Sequence[Line], known: Known) -> list[Record]:
    """Where the labeller has cut a listing in the wrong places, cut it in the right ones."""
    readers, kept = _readers_of(known), list[Record]()
    for record in records:
        texts = [] if record.in_table or len(record.lines) > 1 else [lines[record.lines[0]].text]
        found = next(filter(None, (one.listing(text) for text in texts for one in readers)), None)
        if found and kept and kept[-1].lines == record.lines:  # it was taken for two drinks
            kept[-1].figures += record.figures
            continue
        if found:
            record.name, record.brewery, record.style = found[:3]
            record.run_on, record.description, record.details = "", "", []
            record.name_chance, record.brewery_chance, record.swap_chance = 1.0, 1.0, 0.0
        kept.append(record)
    return kept


def _heads_beers(text: str) -> bool:
    others = {*HEADINGS[1:], "sold out"}
    return is_lone_heading(Piece(text, "name")) and others.isdisjoint(phrase(text[:80]).listed)


def _drink(
    known: Known, listing: Callable[[str], Listing | None], text: str, heading: str
) -> Drink | None:
    if not (found := listing(text)):
        return None
    record = Record(*found[:3], figures=list(found.figures), in_table=True)
    record.heading = Heading(heading, 0, 0) if heading else None
    return as_drink(record, text, known, None) if is_on_offer(record) else None


def _listing(matcher: Matcher, text: str) -> Listing | None:
    if len(text) > _LONGEST:
        return None
    line = Phrase(plain(text))
    figures = list(find_figures(line.text))
    if tap := TAP.match(line.text):
        figures.insert(0, Match(0, tap.end(), Figure("tap", 0)))
    figured = {
        at: match
        for match in figures
        for at, word in enumerate(line.found)
        if match.start <= word.start() < match.stop
    }
    for beer in matcher.named_within(line.words, _starts(line, figured)):
        for name, brewery, style in _partitions(line.words, beer, figured):
            if _is_its_maker(matcher, line.words[brewery.start : brewery.stop], beer):
                in_name = [figured.get(at) for at in name]  # as in "Vintage 12°"
                stated = tuple(match.figure for match in figures if match not in in_name)
                parts = (name, beer.name), (brewery, beer.brewery), (style, beer.style)
                return Listing(*(_written(line, *part) for part in parts), stated)
    return None


def _starts(line: Phrase, figured: Container[int]) -> list[int]:
    """The words at which a brewery may start."""
    return [
        0,
        *(
            at + 1
            for at, (one, other) in enumerate(pairwise(line.found))
            if line.text[one.end() : other.start()] != " " or one[0] == "by" or at in figured
        ),
    ]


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
