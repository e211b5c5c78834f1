"""Evidence that a record is a drink, from the caller's beers, its table and its section."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from nextpour.beer.drink import ALCOHOL_FREE, Drink
from nextpour.beer.styles import place
from nextpour.reading.menus.figures import RARELY_BEER
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.names import is_style
from nextpour.reading.menus.network import Matrix
from nextpour.reading.menus.records import Record
from nextpour.reading.menus.roles import GOODS
from nextpour.reading.menus.words import HEADINGS, phrase

_STRONG, _WEAK = 50, 5  # odds
_WEAKEST_WINE = 9.0  # % ABV
_MERCHANDISE = re.compile(
    r"(?i)\b(?:(?:t-?|sweat)?shirt|tee|hoodie|beanie|sticker|koozie|tote|gift card|opener)s?$"
)
_OTHER_STYLES = dict.fromkeys(("soft drink", "soda", "coffee"), "soft") | dict.fromkeys(
    ("red wine", "white wine", "rose wine", "rosé wine", "orange wine", "sparkling wine"), "wine"
)
_DRINK, _NONE = 0, -1  # columns


def with_evidence(
    chances: Matrix, records: Sequence[Record], lines: Sequence[Line], known: Known
) -> Matrix:
    """Each record's chance of each kind, moved by that evidence."""
    odds, around = chances.copy(), np.pad(chances[:, _DRINK], 1)
    for at in np.flatnonzero(chances[:, _DRINK] < 0.9).tolist():
        record = records[at]
        is_stated = _is_a_line_of_beer(record) or is_a_row_of_beer(record, lines[record.lines[0]])
        if is_stated or is_known(record, known):
            odds[at, _DRINK] = max(odds[at, _DRINK], 0.1) * _STRONG
        elif _is_a_clear_name(records, at, min(around[at], around[at + 2])):
            odds[at, _DRINK] *= _WEAK
    for at, record in enumerate(records):
        if record.style and (kind := _kind_by_style(record)) is not None:
            odds[at, kind] += _WEAK * odds[at].sum()
    for _, group in groupby(range(len(records)), key=lambda at: id(records[at].heading)):
        section = [at for at in group if chances[at, _DRINK] > 0.3]
        is_picture = any(lines[records[at].lines[0]].form == "page" for at in section)
        strays = list(_strays([records[at] for at in section], is_picture))
        odds[[section[at] for at in strays], _NONE] += _WEAK
    odds[list(map(_is_merchandise, records)), _NONE] += _WEAK
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def is_known(record: Record, known: Known) -> bool:
    asked = Drink(None, record.name, record.brewery or None)
    return any(matcher.find(asked) >= 0 for matcher in known.own)


def is_a_row_of_beer(record: Record, line: Line) -> bool:
    """Whether a table gives it an id or a beer's style, or is of beers and says no more of it."""
    if not record.in_table:
        return False
    if record.beer or is_ranked_style(record.style):
        return True
    headings = " ".join(piece.heading for piece in line.pieces).lower()
    said = [record.name, record.style, record.heading.text if record.heading else ""]
    others = {*GOODS, *HEADINGS[1:-1], "page"}
    return (
        any(word in headings for word in ("beer", "brew", "style", "abv"))
        and all(others.isdisjoint(phrase(text[:80]).listed) for text in said)
        and all(f.value < RARELY_BEER for f in record.figures if f.kind == "abv")
    )


def is_ranked_style(text: str) -> bool:
    style = place(text)
    if style is None or style.kind in ("wine", "cocktail") or style.key == "soft-drink":
        return False
    return {"wine", "spirit", "cocktail", "food"}.isdisjoint(phrase(text[:80]).listed)


def _is_a_line_of_beer(record: Record) -> bool:
    """Whether one line gives a brewery, a beer's style and its strength, whatever the name is."""
    if not record.brewery or record.description or len(record.lines) > 1:
        return False
    is_beers = any(f.kind == "abv" and f.value < _WEAKEST_WINE for f in record.figures)
    style = place(record.style) if is_beers else None
    return bool(style and style.kind == "beer" and is_style(phrase(record.style)))


def _kind_by_style(record: Record) -> int | None:
    """The column for a style that says in so many words that it is not one to rank."""
    kind = _OTHER_STYLES.get(record.style.lower())
    if kind == "soft" and any(f.kind == "abv" and f.value > ALCOHOL_FREE for f in record.figures):
        return None
    return None if kind is None or phrase(record.name[:80]).has_noun else 1 + GOODS.index(kind)


def _is_a_clear_name(records: Sequence[Record], at: int, neighbours: float) -> bool:
    """Whether it stands between two drinks, or has a style at its end."""
    name = phrase(records[at].name[:80])
    if records[at].name_chance < 0.75 or not name.terms:
        return False
    if neighbours > 0.9:
        return records[at - 1].heading is records[at + 1].heading
    other_words = name.listed.keys() & {*GOODS, *HEADINGS, "page"}
    return name.terms[-1].is_noun and not is_style(name) and not other_words


def _strays(section: Sequence[Record], is_picture: bool) -> Iterator[int]:
    """Those of a section's would-be drinks that are the rest of the page."""
    heading = section[0].heading if section else None
    if heading and phrase(heading.text[:80]).only("page heading"):  # such as "Events"
        if 4 * sum(map(_has_evidence, section)) < len(section):
            yield from range(len(section))
    elif is_picture:  # logos and labels stand among a printed list, and have no figures
        figured = [any(f.kind in ("abv", "price", "number") for f in r.figures) for r in section]
        if sum(figured) > max(4, 0.55 * len(section)):
            named = [r.brewery or (r.style and "brand" in phrase(r.name).listed) for r in section]
            yield from (at for at in range(len(section)) if not (figured[at] or named[at]))


def _has_evidence(record: Record) -> bool:
    name = phrase(f"{record.name} {record.style}"[:100])
    figured = any(figure.kind in ("abv", "ibu", "size") for figure in record.figures)
    return figured or record.in_table or name.has_noun or "brand" in name.listed


def _is_merchandise(record: Record) -> bool:
    """Whether it is a brewery's 'IPA T-Shirt', where 'Old Hoodie, Stout, 6%' is a beer."""
    if record.style or any(figure.kind in ("abv", "ibu") for figure in record.figures):
        return False
    return bool(_MERCHANDISE.search(record.name[-30:]))
