"""A record as a drink: its name to order by, and what headings and known beers add to it."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from nextpour.beer.drink import ALCOHOL_FREE, DIET_MARKS, Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.beer.names import brewery_key, is_generic
from nextpour.beer.styles import guess_style, place
from nextpour.beer.words import CACHED, fold, word_set
from nextpour.reading import limits
from nextpour.reading.menus.figures import diet_marks
from nextpour.reading.menus.names import (
    catalogue_style,
    cut_after,
    is_marked_brewery,
    is_style,
    marked_brewery,
    style_at_end,
    style_within,
)
from nextpour.reading.menus.prices import strength, usual_pour
from nextpour.reading.menus.records import Heading, Record, says_gone
from nextpour.reading.menus.words import phrase
from nextpour.reading.values import tidy

_EDGES = " -–—,;:|/"
_RUN_ON_SHARE = 0.15  # of a menu's names, plainly followed by a style, for all to be read so
_LONGEST_STYLE = 8  # words
_LINK = re.compile(r"(?i)^\s*(?:https?://)?(?:www\.)?untappd\.com/(?:beer|b/[^/]+)/([0-9]+)")
_MARKED_GONE = re.compile(r"(?i)^sold ?out\b|\bsold ?out$|(?-i:(?<=[a-z] )(?:OUT|GONE|KICKED)$)")
_ARTICLES = word_set("a an the our this and ein eine een un une una um uma")
# With no brewery before it, a name of these alone is none to order by.
_VARIANTS = word_set(
    """blue bleue red rouge white blanche gold green yellow black brown blond blonde brune bruin
    dark light lite extra original classic premium special especial export draught dry"""
)


class Known:
    """The beers and breweries that help to read a menu: the caller's, then the well-known ones."""

    def __init__(self, matchers: Sequence[Matcher] = ()) -> None:
        self.own = matchers

    @cached_property
    def _matchers(self) -> tuple[Matcher, ...]:
        return (*self.own, classics())

    def is_brewery(self, text: str) -> bool:
        return any(matcher.breweries.find(text) for matcher in self._matchers)

    def leading(self, words: tuple[str, ...]) -> int:
        """How many of the first words name a known brewery. One everyday word is not enough."""
        count = max([matcher.breweries.leading(words)[0] for matcher in self._matchers])
        if count == 1 and phrase(words[0]).only("everyday"):
            return classics().breweries.leading(words)[0]
        return count

    def style_at_end(self, text: str) -> int | None:
        """Where the longest style starts that ends `text` and is spelled as the caller's are."""
        start = len(text.rsplit(" ", _LONGEST_STYLE)[0]) + 1
        while 0 < start < len(text):
            if any(text[start:] in matcher.styles for matcher in self.own):
                return start
            start = text.find(" ", start) + 1
        return None

    def beer(self, drink: Drink, site: str | None = None) -> Drink | None:
        """The known beer that `drink` is."""
        for matcher in self._matchers:
            if (row := matcher.find(drink, site)) != NO_MATCH:
                return matcher[row]
        return None


def lineage(heading: Heading | None) -> list[Heading]:
    """A heading, and those that it stands under."""
    found: list[Heading] = []
    for _ in range(20):
        if heading is None:
            break
        if not found or 0 < heading.rank < found[-1].rank or heading.line >= found[-1].line - 1:
            found.append(heading)
        heading = heading.above
    return found


def is_on_offer(record: Record) -> bool:
    if record.is_gone or (not record.in_table and _MARKED_GONE.search(record.name)):
        return False
    said = [*record.details, record.style, record.brewery]
    is_blank = [fold(text) for text in said if text] == ["n a"] or record.name.endswith("- N/A")
    if is_blank and not record.figures:
        return "brand" in phrase(record.name).listed  # an empty tap, or else alcohol-free
    headings = lineage(record.heading)
    # Two headings in a row may be an empty section and the next one, so only rank shows nesting.
    over = [h for h in headings if h is headings[0] or 0 < h.rank < headings[0].rank]
    return not any(says_gone(heading.text) for heading in over)


def untappd_id(record: Record) -> str | None:
    return found[1] if (found := _LINK.match(record.url)) else None


def part_styles(records: Sequence[Record], known: Known) -> None:
    """Part name from style where a site has put one straight after the other.

    In 'Rock - Paper IPA IPA - American' punctuation parts nothing, so the style is taken from the
    end. Only where a menu plainly does this, since 'Sun Dog IPA' is elsewhere a whole name.
    """
    free = [record for record in records if not record.in_table]
    plain = sum(_is_plainly_run_on(r.run_on or r.name) for r in free if r.run_on or not r.style)
    everywhere = plain >= _RUN_ON_SHARE * len(free)
    for record in free:
        text = record.run_on or record.name
        if record.style and not record.run_on:
            continue
        start, guessed = catalogue_style(text), style_at_end(text)
        start = start or (known.style_at_end(text) if everywhere else None)
        if not start or (guessed and ("/" in text[guessed:start] or " " not in text[start:])):
            start = guessed if everywhere or "/" in text[guessed or len(text) :] else start
        if everywhere and text.endswith(" Other") and not start:
            start = len(text) - len("Other")
        if start and text[start - 1] == " " and start <= len(record.name) + 1:
            record.name, record.style = text[:start].rstrip(_EDGES), text[start:]


def swap_makers(records: Sequence[Record]) -> None:
    """Where a brewery was taken for the name, what was taken for the style is the name."""
    for at, record in enumerate(records):
        if record.brewery or not phrase(record.style).has_noun or is_style(phrase(record.style)):
            continue
        others = (*records[max(at - 1, 0) : at], *records[at + 1 : at + 2])
        repeated = any(
            record.name in (r.name, r.brewery) and r.style != record.style for r in others
        )
        if not record.in_table and (repeated or is_marked_brewery(phrase(record.name))):
            record.brewery, record.name, record.style = record.name, record.style, ""


@lru_cache(CACHED)
def _is_plainly_run_on(text: str) -> bool:
    """Whether the text ends in a catalogue's style, or says its style twice."""
    if start := catalogue_style(text):
        return text[start - 2] not in _EDGES
    start = style_at_end(text)
    before = text[: start or 0].rstrip()
    return bool(before) and before[-1] not in _EDGES and style_at_end(before) is not None


def as_drink(record: Record, line: str, known: Known, site: str | None) -> Drink:
    headings = lineage(record.heading)
    name, brewery = _name_and_brewery(record, headings, known)
    stated = strength(record.figures) or strength([f for h in headings[:1] for f in h.figures])
    style, abv = _tidy(record.style), stated and stated.value
    if stated and stated.text == "bare" and not abv and (not (own := place(style)) or own.abv > 3):
        abv = None  # a bare 0 is how Untappd and spreadsheets say "unknown"
    above = next((heading.figures for heading in headings if heading.figures), ())
    drink = Drink(
        _id(record, site),
        name,
        brewery,
        style,
        abv,
        next((f.value for f in record.figures if f.kind == "ibu" and f.value), None),
        next((f.value for f in record.figures if f.kind == "crowd" and f.value), None),
        tidy(record.description),
        tidy(line),
        *usual_pour(record.figures, above),
        _diet(record, headings),
        _tidy(headings[0].text) if headings else None,
    )
    if not (name and brewery and style and abv is not None):
        drink = _filled(drink, known.beer(drink._replace(style=style or _named_style(drink)), site))
    if not drink.style:
        drink = drink._replace(style=_likeliest_style(drink, headings))
    return drink._replace(name=_to_order_by(drink))


def _tidy(text: str) -> str | None:
    return tidy(text[: limits.NAME_LENGTH]) if text else None


def _id(record: Record, site: str | None) -> str | None:
    given = record.beer.removesuffix(".0")
    if site:  # a spreadsheet may write 868359 as "868.359"
        return untappd_id(record) or re.sub(r"[. ]|^-+$", "", given) or None
    return _tidy(given)


def _name_and_brewery(
    record: Record, headings: list[Heading], known: Known
) -> tuple[str | None, str | None]:
    name, brewery = record.name, record.brewery
    found = phrase(name[: limits.NAME_LENGTH])
    served = found.listed.get("served", set())
    while len(found.words) > 1 and len(found.words) - 1 in served and not record.brewery:
        found = phrase(name := name[: found.found[-1].start()].rstrip(_EDGES + "("))
    if not brewery:
        brewery = next((heading.text for heading in headings if heading.is_brewery), "")
    if not brewery and found.words:
        count = max(known.leading(found.words), marked_brewery(found.words))
        if (end := cut_after(found, count)) and (rest := name[end:].strip(_EDGES)):
            is_marked = count == marked_brewery(found.words)
            name, brewery = rest if is_marked or not is_generic(rest) else name, name[:end]
    return _tidy(name), _tidy(brewery)


def _to_order_by(drink: Drink) -> str | None:
    words = fold(drink.name or "").split()
    if (
        drink.brewery
        and words
        and all(w in _VARIANTS or (w.isdecimal() and len(w) < 3) for w in words)
    ):
        telling = brewery_key(drink.brewery).split()
        short = [word for word in drink.brewery.split() if set(fold(word).split()) & set(telling)]
        return " ".join([*short[:3], drink.name or ""])
    return drink.name or drink.beer


def _diet(record: Record, headings: list[Heading]) -> tuple[str, ...]:
    texts = [record.name, record.style, *record.details, record.description[:500]]
    # A heading that is only a mark says it of all; "Vegan and gluten-free options" does not.
    texts += [
        h.text for h in headings[:1] if len(diet_marks(h.text)) == 1 and len(h.text.split()) < 4
    ]
    marks = {figure.text for figure in record.figures if figure.kind == "diet"}
    marks.update(mark.figure.text for text in texts for mark in diet_marks(text))
    return tuple(mark for mark in DIET_MARKS if mark in marks)


def _filled(drink: Drink, same: Drink | None) -> Drink:
    if same is None:
        return drink
    return drink._replace(
        name=drink.name or same.name,
        brewery=drink.brewery or same.brewery,
        style=drink.style or same.style,
        abv=same.abv if drink.abv is None else drink.abv,
    )


def _named_style(drink: Drink) -> str | None:
    """The style in the name, if that is more than a colour."""
    style = style_within(drink.name)
    return style if style and phrase(style).has_noun and guess_style(drink.name) else None


def _likeliest_style(drink: Drink, headings: list[Heading]) -> str | None:
    """From the name, the heading, the description or a cider maker's name, in that order."""
    named, lent = (
        _named_style(drink),
        next(filter(None, (_style_of(h.text) for h in headings)), None),
    )
    own, under = place(named), place(lent)
    if own and under and under.family.key == "alcohol-free-beer" and own.family is not under.family:
        named = f"Alcohol-Free {named}"
    cider = "Cider" if "cider" in (drink.brewery or "").lower() else None
    style = named or lent or _described_style(drink.description or "") or cider
    placed = place(style)
    if drink.abv is not None and drink.abv <= ALCOHOL_FREE and (not placed or placed.abv > 3):
        return f"Alcohol-Free {style or 'Beer'}"
    return style


def _described_style(description: str) -> str | None:
    """The style that a description opens with: 'A tart gose', but not 'If you like a porter'."""
    opening = phrase(re.split(r"[.!] ", description[:100])[0])
    style = style_within(opening.text)
    if not style or not phrase(style).has_noun:
        return None
    before = phrase(opening.text.partition(style)[0])
    others = [before.words[at] for at in before.listed.get("prose", ())]
    return style if _ARTICLES.issuperset(others) and len(before.words) < 7 else None


@lru_cache(1024)
def _style_of(heading: str) -> str | None:
    """The one style that a heading such as 'IPAs' names. 'Sours & Ciders' names two."""
    found = phrase(heading[:60])
    nouns = [term for term in found.terms if term.is_noun and term.weight > 1]
    rest = " ".join(heading[term.start : term.stop] for term in found.terms if term.meaning)
    if len(nouns) != 1 or {"and", "or"} & set(found.words) or not is_style(phrase(rest)):
        return None
    return style.name if (style := place(rest)) else None
