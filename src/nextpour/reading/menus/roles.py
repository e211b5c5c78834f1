"""The part that a line seems to play, before its neighbours are considered."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from nextpour.beer.words import COLOUR, STYLE, lexicon
from nextpour.reading.columns import candidates, find_header
from nextpour.reading.menus.cells import FUSED, Cell, Kind
from nextpour.reading.menus.facts import Facts
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.wording import GOODS, Phrase, phrase

_MONTH = (
    "(?:jan|feb)(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?"
)
_WHEN_OR_WHERE = re.compile(
    r"https?:|www\.|\w\.(?:com|net|org|beer|co\.uk)\b|@\w|©|\d{3}\)?[ .-]\d{3}[ .-]\d{4}|^\+\d"
    r"|^\d+ .*\b(?:st|street|ave|avenue|rd|road|blvd|lane|drive)\b|\d ?[ap]m\b|\d:\d\d"
    rf"|\b\d{{1,4}}([./-])\d\d?\1\d{{2,4}}\b"
    rf"|\b\d\d?(?:[a-z]{{2}})? (?:{_MONTH})\b|\b(?:{_MONTH})\.? \d",
    re.IGNORECASE,
)
_TELLING = ("heading", "coming", *GOODS)


class Role(Enum):
    BLANK = auto()
    NOISE = auto()
    HEADING = auto()
    END = auto()  # of a heading that holds for one line only
    COLUMNS = auto()  # "Brewery - Beer - ABV"
    FIGURES = auto()  # or a place: nothing that needs a field
    PROSE = auto()
    STYLE = auto()
    BREWERY = auto()  # perhaps with a style
    NAMED = auto()


STARTS = (Role.NAMED, Role.STYLE, Role.BREWERY)
"""The roles of lines that a drink can begin with."""


def role_of(raw: str, text: str, cells: Sequence[Cell], facts: Facts) -> Role:
    """`text` and `cells` are `raw` without its figures."""
    found = phrase(text)
    if not cells:
        return Role.FIGURES if facts else Role.BLANK
    kinds = [cell.kind for cell in cells]
    fused = any(cell.joint == FUSED for cell in cells)
    if not (Kind.STYLE in kinds and (fused or facts.abv is not None or Kind.BREWERY in kinds)):
        if role := _stock_role(found, cells, facts):
            return role
        if facts.abv is None and _is_notice(raw, found, cells, facts):
            return Role.NOISE
        if kinds[0] is Kind.PROSE:
            return Role.PROSE
    breweries = kinds.count(Kind.BREWERY) + kinds.count(Kind.KNOWN)
    if fused or breweries > 1 or Kind.NAME in kinds or kinds[0] is Kind.PROSE:
        return Role.NAMED
    return Role.BREWERY if breweries else Role.STYLE if Kind.STYLE in kinds else Role.FIGURES


def _stock_role(found: Phrase, cells: Sequence[Cell], facts: Facts) -> Role | None:
    """The role of a line that is made of a menu's stock words."""
    if not facts and (found.words == ("beer",) or _is_heading(found)):
        return Role.HEADING
    if found.only("badge"):
        is_name = len(found.words) == 1 and len(found.words[0]) > 2 and found.words[0].isdigit()
        return None if is_name else Role.FIGURES if facts else Role.NOISE  # "1664"
    if facts:
        is_offer = found.only("heading", "joining", "badge") and found.among("heading")
        return Role.NOISE if is_offer and facts.abv is None else None  # "Flights $12"
    if found.is_in("place") and len(found.text) > 3:
        return Role.FIGURES
    headings = [cell.text for cell in cells]
    if len(cells) == 1:
        return Role.COLUMNS if candidates("name", headings) else None
    return Role.COLUMNS if find_header([headings], None)[0][0] > 1 else None


def _is_heading(found: Phrase) -> bool:
    """'On Tap', 'Red Wine', 'Stouts & Porters' and 'Dark and Malty', but not 'House Lager'."""
    if not found.only(*_TELLING, "joining", "tasting", styles=True) or found.words[0].isdigit():
        return False
    last, pieces = found.words[-1], found.pieces
    if last.endswith("s") and pieces[-1].meaning and last not in lexicon().meanings:
        return pieces[-1].weight >= COLOUR or pieces[-1].meaning == ("belgian",)
    telling = found.among(*_TELLING)
    if len(found.words) - 1 in telling:
        return len(telling) == len(found.words) or all(p.weight != STYLE for p in pieces)
    if 2 < len(pieces) < 5 and pieces[-2].meaning == ("and",):
        return found.has_noun or bool(found.among("joining", "tasting"))
    return bool(telling) and all(p.weight < 1 for p in pieces) and found.has_noun  # "Cask Ale"


def _is_notice(raw: str, found: Phrase, cells: Sequence[Cell], facts: Facts) -> bool:
    if not facts and found.among("title") and not _ends_in_style(cells):
        return True
    notices = sum("notice" in use.sections for use in found.uses)
    notices += "% discount" in raw.lower()  # the word alone may be in a name
    timed = _WHEN_OR_WHERE.search(raw)
    if not notices:
        return bool(timed) and cells[0].kind is not Kind.PROSE and not _ends_in_style(cells)
    if notices > 1 or timed:
        return True
    priced_beer = facts and (found.has_noun or len(cells) > 1) and not found.among("heading")
    return not (priced_beer or _ends_in_style(cells))


def _ends_in_style(cells: Sequence[Cell]) -> bool:
    return cells[-1].kind is not Kind.PROSE and style_at_end(cells[-1].text) is not None
