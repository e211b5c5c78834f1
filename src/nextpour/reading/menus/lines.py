"""One line of a menu on its own: its figures, its cells, and the part that it seems to play."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from nextpour.beer.folding import CACHED
from nextpour.beer.names import is_generic
from nextpour.beer.words import BROAD, COLOUR, lexicon
from nextpour.reading.columns import find_header
from nextpour.reading.menus import phrases
from nextpour.reading.menus.cells import Cell, Kind, split
from nextpour.reading.menus.facts import BREAK, Facts, Stripped, strip
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.phrases import phrase
from nextpour.reading.menus.wording import GOODS, covered, is_in, uses

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:y|ch|il|e|st|er)|t)?"
_CONTACT = re.compile(
    r"https?:|www\.|\w\.(?:com|net|org|beer|co\.uk)\b|@\w|©|\d{3}\)?[ .-]\d{3}[ .-]\d{4}|^\+\d"
    r"|\d ?[ap]m\b|\d:\d\d|^\d+ .*\b(?:st|street|ave|avenue|rd|road|blvd|lane|drive)\b"
    rf"|\b\d{{1,4}}[./-]\d\d?[./-]\d{{2,4}}\b|\b\d\d?(?:st|nd|rd|th)? {_MONTH}\b|\b{_MONTH}\.? \d|% off\b",
    re.IGNORECASE,
)
_MORE_INFO = re.compile(r"(?i)\s*(?:more info|tasting notes?:)\W*")
_CONNECTIVES = frozenset(("at", "of", "in", "and", "to", "on", "for"))


class Role(Enum):
    BLANK = "blank"
    NOISE = "noise"
    HEADING = "heading"
    END = "end"  # of a heading that holds for one line only
    FIGURES = "figures"  # or a place: nothing that needs a field
    PROSE = "prose"
    STYLE = "style"
    BREWERY = "brewery"  # perhaps with a style
    NAMED = "named"


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    raw: str
    role: Role
    cells: tuple[Cell, ...]
    facts: Facts
    marked: bool  # set off like a heading
    listed: bool
    text: str  # without figures and decoration

    def has(self, kind: Kind) -> bool:
        return any(cell.kind is kind for cell in self.cells)


def read_line(raw: str, known: Known) -> Line:
    stripped, words, texts = _scan(raw)
    return _line(raw, known.leading(words), tuple(filter(known.is_brewery, texts)))


@lru_cache(CACHED)
def _scan(raw: str) -> tuple[Stripped, tuple[str, ...], tuple[str, ...]]:
    """What does not depend on who is asking: the first words, and the cells to look up."""
    stripped = strip(raw)
    names = [cell.text for cell in split(stripped.text) if cell.kind is Kind.NAME]
    first = phrase(stripped.text.partition(BREAK)[0])
    return stripped, first.words, tuple(name for name in names if name.count(" ") < 5)


@lru_cache(CACHED)
def _line(raw: str, leading: int, breweries: tuple[str, ...]) -> Line:
    text, facts, marked, listed = _scan(raw)[0]
    if more := _MORE_INFO.match(raw):
        cells: tuple[Cell, ...] = (Cell(raw[more.end() :], Kind.PROSE, BREAK),)
        return Line(raw, Role.PROSE, cells, Facts(facts.abv), False, False, text)
    cells = tuple(c._replace(kind=Kind.KNOWN) if c.text in breweries else c for c in split(text))
    cells = _with_brewery_apart(text, cells, leading)
    return Line(raw, _role(raw, text, cells, facts), cells, facts, marked, listed, text)


def _with_brewery_apart(text: str, cells: tuple[Cell, ...], known: int) -> tuple[Cell, ...]:
    """Part 'Sierra Nevada Pale Ale' after its brewery, unless another cell is the brewery."""
    first = phrase(text.partition(BREAK)[0])
    words = first.words
    marked = phrases.marked_brewery(words)
    in_first = len(phrase(cells[0].text).words) if cells else 0
    if marked > in_first or (marked > known + 2 and known):
        marked = 0
    if known and (
        (known < len(words) and words[known] in _CONNECTIVES) or is_generic(" ".join(words[:known]))
    ):
        known = 0
    count = max(known, marked)
    if not count or count == in_first or count >= len(words):
        return cells
    if count < in_first and any(cell.kind in (Kind.BREWERY, Kind.KNOWN) for cell in cells[1:]):
        return cells
    if count == marked and phrases.starts_like_brewery(words) and len(cells) > 1:
        if cells[1].joint != " " and phrases.style_at_end(cells[0].text) is None and in_first < 6:
            return (cells[0]._replace(kind=Kind.BREWERY), *cells[1:])
    end = first.ends[count - 1]
    if text[end] in "-/'’":  # inside a word
        return cells
    end += len(text[end:]) - len(text[end:].lstrip(".)!"))
    rest = split(text[end:].lstrip())
    if not rest:
        return cells
    name = rest[0]._replace(kind=Kind.NAME, joint=" ")
    return (Cell(text[:end], Kind.BREWERY, BREAK), name, *rest[1:])


def _role(raw: str, text: str, cells: tuple[Cell, ...], facts: Facts) -> Role:
    found = phrase(text)
    if not found.words:
        return Role.FIGURES if facts else Role.BLANK
    kinds = {cell.kind for cell in cells}
    fused = any(cell.joint == " " for cell in cells)
    plainly_beer = Kind.STYLE in kinds and (fused or facts.abv is not None)
    if not plainly_beer and (role := _role_by_wording(raw, text, cells, facts)):
        return role
    if cells and cells[0].kind is Kind.PROSE and not plainly_beer:
        return Role.PROSE
    if Kind.NAME in kinds or fused or (cells and cells[0].kind is Kind.PROSE):
        return Role.NAMED
    breweries = sum(cell.kind in (Kind.BREWERY, Kind.KNOWN) for cell in cells)
    if breweries:
        return Role.BREWERY if breweries == 1 else Role.NAMED
    return Role.STYLE if Kind.STYLE in kinds else Role.FIGURES


def _role_by_wording(raw: str, text: str, cells: tuple[Cell, ...], facts: Facts) -> Role | None:
    """The role of a line that is made of a menu's stock words."""
    found = phrase(text)
    words = found.words
    listed = list(uses(words))
    numbers = {at for at, word in enumerate(words) if word.isdigit()}
    if not facts and _is_heading(found, listed, numbers):
        return Role.HEADING
    if len(covered(listed, "badge") | numbers) == len(words) and not (
        len(numbers) == len(words) == 1 and len(words[0]) > 2
    ):
        return Role.FIGURES if facts or numbers else Role.NOISE
    if is_in("place", " ".join(words)) and len(words[0]) > 3 and not facts:
        return Role.FIGURES
    if len(cells) > 1 and not facts and _is_header(text):
        return Role.NOISE
    if cells and cells[0].kind is Kind.PROSE and not covered(listed, "notice"):
        return None
    contact = _CONTACT.search(raw)
    if facts.abv is not None and not (contact and "%" in contact[0]):
        return None
    styled = any(piece.weight >= BROAD for piece in found.pieces)
    noticed = len(covered(listed, "notice"))
    stock = len(covered(listed, "heading", "joining", "badge", "notice") | numbers) == len(words)
    if (
        cells
        and phrases.style_at_end(cells[-1].text) is not None
        and len(cells) < 3
        and noticed < 2
    ):
        return None
    if styled and cells and cells[0].kind is Kind.PROSE:
        return None
    return (
        Role.NOISE
        if contact
        or (stock and not styled and covered(listed, "heading", "notice"))
        or (noticed and not (styled and facts))
        else None
    )


def _is_header(text: str) -> bool:
    return find_header([re.split(r"\t|[,;/] ?| - ", text)], None)[0][0] >= 2


def _is_heading(found: phrases.Phrase, listed: list, numbers: set[int]) -> bool:  # type: ignore[type-arg]
    """'On Tap', 'Red Wine', 'Stouts & Porters' and 'Dark and Malty', but not 'Milk Stout'."""
    words = found.words
    telling = covered(listed, "heading", "coming", *GOODS)
    styled = {
        at
        for at, end in enumerate(found.ends)
        for piece in found.pieces
        if piece.meaning and piece.start < end <= piece.stop
    }
    if len(telling | styled | covered(listed, "joining", "tasting")) < len(words):
        return False
    last = found.pieces[-1]
    plural = (
        words[-1].endswith("s") and last.weight >= COLOUR and words[-1] not in lexicon().meanings
    )
    if plural or (
        telling and (last.weight < COLOUR or len(words) - 1 in telling) and last.meaning != ("ale",)
    ):
        return True
    return (
        "and" in words
        and "tan" not in words
        and len(styled) < 5
        and words.index("and") in (len(words) - 2, len(words) - 3)
        and len(words) < 5
        and words[-2] == "and"
    ) or words in (("hoppy",), ("malty",), ("beer",), ("craft", "beer"), ("bier",))
