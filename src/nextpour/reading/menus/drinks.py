"""A record as a drink: its name to order by, and what headings and known beers add to it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from nextpour.beer.drink import ALCOHOL_FREE, DIET_MARKS, Drink
from nextpour.beer.names import brewery_key, is_generic
from nextpour.beer.styles import guess_style, place
from nextpour.beer.words import CACHED, fold, word_set
from nextpour.reading import limits
from nextpour.reading.menus.figures import OPPOSED_MARKS, diet_marks, hints_at_diet
from nextpour.reading.menus.gone import says_gone
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.names import (
    EDGES,
    cut_after,
    is_style,
    marked_brewery,
    style_at_end,
    style_within,
)
from nextpour.reading.menus.prices import strength, usual_pour
from nextpour.reading.menus.records import Heading, Record
from nextpour.reading.menus.words import phrase
from nextpour.reading.values import tidy

_LINK = re.compile(r"(?i)^\s*(?:https?://)?(?:www\.)?untappd\.com/(?:beer|b/[^/]+)/([0-9]+)")
_MARKED_GONE = re.compile(r"(?i)^sold ?out\b|\bsold ?out$|(?-i:(?<=[a-z] )(?:OUT|GONE|KICKED)$)")
_CIDER_SWEETNESS = re.compile(r"(?i)\b(?:med(?:ium|\.)?|semi|off)[ /-]*(?:dry|sweet)\b")
_ON_REQUEST = re.compile(r"(?i)\b(?:vegan|free|GF|VG) (?:option|version|alternative|on request)")
_JOINT_MAKERS = (("x",), ("and",))  # after a brewery: its partner is no part of the name
_TWO_KINDS = re.compile(r"(?i)\b(?:beers?|ciders?|bottles|cans) ?[/,+]")
_REMARK = re.compile(r"(?<=\w{3}) ?(?:[-–,] |\()")
_VINTAGE = re.compile(r"\(?(?:19[89]\d|20\d\d|['’]\d\d)\)?")  # not "1664" or "1906"
_LOW_ALCOHOL = 3.5  # % ABV, at most, of what menus list as "low and no"
_ARTICLES = word_set("a an the our this and ein eine een un une una um uma")
_ALSO_TASTES = word_set("tart sour bitter mild wild")
_MORE_TASTES = re.compile(r",| (?:and|but|yet|&) ")  # "Tart and bright"
# With no brewery before it, a name of these alone is none to order by.
_VARIANTS = word_set(
    """blue bleue red rouge white blanche gold green yellow black brown blond blonde brune bruin
    dark light lite extra original classic premium special especial export draught dry
    cerny cerne tmavy tmave svetly svetle ciemne jasne negra rubia roja rossa bionda"""
)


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
    return not (record.heading and any(says_gone(h.text) for h in _over(record.heading)))


def _over(heading: Heading | None) -> list[Heading]:
    """Two headings in a row may be an empty section and the next, so only rank shows nesting."""
    headings = lineage(heading)
    return [h for h in headings if h is headings[0] or 0 < h.rank < headings[0].rank]


def says_alcohol_free(text: str) -> bool:
    """Whether it says so of all, as 'Alcohol-free beers' does and 'Cider & alcohol-free' not."""
    words = phrase(text[:60])
    if "no alcohol" not in words.listed or not words.only("no alcohol", "beer heading", "linking"):
        return False
    joints = {at for at, word in enumerate(words.words) if word in ("and", "or")}
    return joints <= words.listed["no alcohol"] and not _TWO_KINDS.search(words.text)


def mark_alcohol_free(records: Sequence[Record]) -> None:
    """Under such a heading, down to a drink that is stronger and so shows that the list is over."""
    for _, group in groupby(records, key=lambda record: record.heading and record.heading.text):
        section = list(group)
        if any(says_alcohol_free(heading.text) for heading in _over(section[0].heading)):
            for record in section:
                if (stated := strength(tuple(record.figures))) and stated.value > _LOW_ALCOHOL:
                    break
                record.is_alcohol_free = True


def untappd_id(record: Record) -> str | None:
    return found[1] if (found := _LINK.match(record.url)) else None


def as_drink(record: Record, line: str, known: Known, site: str | None) -> Drink:
    headings = lineage(record.heading)
    _part_remark(record)
    name, brewery = _name_and_brewery(record, headings, known)
    figures = tuple(record.figures)
    stated = strength(figures) or strength(headings[0].figures if headings else ())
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
        tidy(record.description) if record.description else None,
        _tidy_line(line),
        *usual_pour(figures, above),
        _diet(record, headings, line),
        _tidy(headings[0].text) if headings else None,
    )
    if not (name and brewery and style and abv is not None):
        same = known.beer(drink._replace(style=style or _named_style(drink)), site)
        is_version = same and _is_listed_without_alcohol(record, drink, same)
        drink = _without_alcohol(drink, same) if same and is_version else _filled(drink, same)
    if not drink.style:
        drink = drink._replace(style=_likeliest_style(drink, headings))
    elif _CIDER_SWEETNESS.search(drink.style) and not place(drink.style):
        drink = drink._replace(style=f"{drink.style} Cider")
    return drink._replace(name=_to_order_by(drink))


def _part_remark(record: Record) -> None:
    """'Sun Dog (brewed with oats)' is a name and a remark, where 'Sun Dog (2019)' is a name."""
    if record.in_table or not (found := _REMARK.search(record.name)):
        return
    words = record.name[found.end() :].split()
    if len(words) > 2 and (sum(map(str.islower, words)) > 1 or {"w", "w/", "with"} & set(words)):
        remark = " ".join(words).removesuffix(")" * ("(" in found[0]))
        record.name = record.name[: found.start()]
        record.description = f"{remark} {record.description}".strip()


_tidy_line = lru_cache(CACHED)(tidy)


@lru_cache(CACHED)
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
        found = phrase(name := name[: found.found[-1].start()].rstrip(EDGES + "("))
    if not brewery and not known.leading(found.words):
        brewery = next((heading.text for heading in headings if heading.is_brewery), "")
    if not brewery and found.words:
        count = max(known.leading(found.words), marked_brewery(found.words))
        end = None if found.words[count : count + 1] in _JOINT_MAKERS else cut_after(found, count)
        rest = name[end:].strip(EDGES) if end else ""
        if rest and not (count == 1 and phrase(rest).only("serving", "page")):  # "Mystery Tap"
            is_marked = count > 2 or count == marked_brewery(found.words)
            is_whole = (is_marked or not is_generic(rest)) and not _VINTAGE.fullmatch(rest)
            name, brewery = rest if is_whole else name, name[:end]
    return _tidy(name), _tidy(brewery)


def _to_order_by(drink: Drink) -> str | None:
    words = fold(drink.name or "").split()
    if (
        drink.brewery
        and words
        and all(
            w in _VARIANTS or (w.isdecimal() and len(w) < 3) or _VINTAGE.fullmatch(w) for w in words
        )
    ):
        telling = brewery_key(drink.brewery).split()
        short = [word for word in drink.brewery.split() if set(fold(word).split()) & set(telling)]
        return " ".join([*short[:3], drink.name or ""])
    return drink.name or drink.beer


def _diet(record: Record, headings: list[Heading], line: str) -> tuple[str, ...]:
    texts = [record.name, record.style, *record.details, record.description[:500]]
    # A heading that is only a mark says it of all; "Vegan and gluten-free options" does not.
    texts += [
        h.text for h in headings[:1] if len(diet_marks(h.text)) == 1 and len(h.text.split()) < 4
    ]
    marks = {figure.text for figure in record.figures if figure.kind == "diet"}
    if not marks and not hints_at_diet(" ".join([*texts, line])):
        return ()
    stated = [text for text in texts if not _ON_REQUEST.search(text)]
    marks.update(mark.figure.text for text in stated for mark in diet_marks(text))
    # Cutting the line into segments parts "Vegan: no".
    marks |= {mark.figure.text for mark in diet_marks(line)} & {"not-vegan", "contains-gluten"}
    return tuple(m for m in DIET_MARKS if m in marks and marks.isdisjoint(OPPOSED_MARKS.get(m, ())))


def _filled(drink: Drink, same: Drink | None) -> Drink:
    if same is None:
        return drink
    return drink._replace(
        name=drink.name or same.name,
        brewery=drink.brewery or same.brewery,
        style=drink.style or same.style,
        abv=same.abv if drink.abv is None else drink.abv,
    )


def _is_listed_without_alcohol(record: Record, drink: Drink, same: Drink) -> bool:
    """Whether the menu means the alcohol-free version of a known beer that is not."""
    if drink.abv is not None or (same.abv or 0) <= _LOW_ALCOHOL:
        return False
    return record.is_alcohol_free or any(map(says_alcohol_free, (record.style, *record.details)))


def _without_alcohol(drink: Drink, same: Drink) -> Drink:
    style = same.style if says_alcohol_free(drink.style or "") else drink.style or same.style
    return _filled(drink, same)._replace(style=f"Alcohol-Free {style or 'Beer'}", abv=None)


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
    if under and under.abv <= ALCOHOL_FREE and (drink.abv or 0) > _LOW_ALCOHOL:
        lent, under = None, None  # the list under that heading is over
    if own and under and under.family.key == "alcohol-free-beer" and own.family is not under.family:
        named = f"Alcohol-Free {named}"
    cider = "Cider" if "cider" in (drink.brewery or "").lower() else None
    if own and style_at_end(drink.name or "") is None and not lent:
        return None  # "Saison du Moulin" only hints at one, and a pick will show it as a guess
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
    if fold(style) in _ALSO_TASTES and _MORE_TASTES.match(opening.text.partition(style)[2]):
        return None
    return style if _ARTICLES.issuperset(others) and len(before.words) < 7 else None


@lru_cache(1024)
def _style_of(heading: str) -> str | None:
    """The one style that a heading such as 'IPAs' names. 'Sours & Ciders' names two."""
    found = phrase(heading[:60])
    if found.words[:1] == ("na",) and found.only("beer heading"):  # "Na čepu" is "on tap"
        return None
    nouns = [term for term in found.terms if term.is_noun and term.weight > 1]
    rest = " ".join(heading[term.start : term.stop] for term in found.terms if term.meaning)
    if len(nouns) != 1 or {"and", "or"} & set(found.words) or not is_style(phrase(rest)):
        return None
    return style.name if (style := place(rest)) else None
