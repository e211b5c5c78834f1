"""A line's text cut into its parts, each with what it looks like."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.folding import CACHED
from nextpour.beer.names import COMPANY_WORDS
from nextpour.reading.menus.brewery_spans import is_marked_brewery
from nextpour.reading.menus.facts import BREAK
from nextpour.reading.menus.prose import is_prose, opens_prose
from nextpour.reading.menus.style_spans import catalogue_style, is_style
from nextpour.reading.menus.wording import phrase

FUSED = " "
"""The joint between two cells that only a space parts."""

UNPLACED = "Other"  # how a catalogue files what has no style
EDGES = " -–—~/,;:=@"
_JOINT = re.compile(
    r"( [-–—~]+ | ?[–—] ?|(?<=\w\w)- | -(?=[^\W\d])|: |; ?|, |,(?!\d)|(?<!\d),| / | ?[(\[]"
    r"|[)\]](?: (?![-–—/]|by |BY |from ))?| (?:brewed )?by | BY | from )"
)
_MOST_JOINTS = 24
_IN_SENTENCES = (",", "by", "brewed by", "from")
LABEL = re.compile(
    r"(?i:(name|beer|brewery|brewer|style|type|description|notes): ?|brewed by:? )|by "
)
_EDITION = re.compile(r"#\d+|(?:19[89]|20[0-4])\d\b.*|0[.,]0")
_NUMBER_NAME = re.compile(r"\d{3,4}")  # 805 or 1664, unless nothing follows and it is a price


class Kind(Enum):
    NAME = auto()
    STYLE = auto()
    BREWERY = auto()
    KNOWN = auto()  # the name of a known brewery, though a beer could have it too
    PLACE = auto()
    PROSE = auto()
    GONE = auto()  # "sold out"


_LABELLED = {
    **dict.fromkeys(("name", "beer"), Kind.NAME),
    **dict.fromkeys(("style", "type"), Kind.STYLE),
    **dict.fromkeys(("description", "notes"), Kind.PROSE),
}


class Cell(NamedTuple):
    text: str
    kind: Kind
    joint: str = BREAK  # what came before it

    def joined(self, other: "Cell") -> "Cell":
        """This cell with `other` put back on its end."""
        joint = other.joint.strip()
        if joint in ("(", "["):
            return self._replace(text=f"{self.text} ({other.text})")
        gap = " " if joint in ("", ")", "]") else other.joint
        return self._replace(text=f"{self.text}{gap}{other.text}")


@lru_cache(CACHED)
def split(text: str) -> tuple[Cell, ...]:
    """The cells of a line that has been stripped of its figures. Badges are left out."""
    cells: list[Cell] = []
    for part in filter(None, map(_trimmed, text.split(BREAK))):
        label = LABEL.match(part)
        if label and label.end() < len(part):
            kind = _LABELLED.get((label[1] or "").lower(), Kind.BREWERY)
            cells.append(Cell(part[label.end() :], kind))
        elif phrase(part).words if not cells else not _is_badge(part):
            cells += _cells_of(part)
    return tuple(_with_places(cells))


def _trimmed(part: str) -> str:
    """Without the punctuation that a figure's removal left hanging."""
    return part.removeprefix(". ").lstrip(")]" + EDGES).rstrip("([" + EDGES)


def _is_badge(text: str) -> bool:
    return phrase(text).only("badge") and not _EDITION.fullmatch(text)


def _cells_of(part: str) -> list[Cell]:
    """The cells of text with no sure break in it."""
    if (start := catalogue_style(part)) is None:
        return _at_joints(part)
    before, style = part[:start], part[start:]
    joint = FUSED if before and _trimmed(before) == before.strip() else BREAK
    style = style if "(" in style else style.removesuffix(")")
    return [*_at_joints(before.rstrip("([")), Cell(style, Kind.STYLE, joint)]


def _at_joints(part: str) -> list[Cell]:
    cells: list[Cell] = []
    pieces = [BREAK, *_JOINT.split(part, _MOST_JOINTS), ""]
    for at in range(0, len(pieces) - 1, 2):
        joint, text, following = pieces[at], pieces[at + 1].strip(EDGES), pieces[at + 2].strip()
        if not text or (
            cells and _is_badge(text) and not (following and _NUMBER_NAME.fullmatch(text))
        ):
            continue
        if is_prose(text) or (not at and following in _IN_SENTENCES and opens_prose(text, part)):
            return [*cells, Cell("".join(pieces[at + 1 :]), Kind.PROSE, joint)]
        cell = Cell(text, _kind(text), joint)
        if cells and _continues(cells[-1], cell):
            cell = cells.pop().joined(cell)
            cell = cell if cell.kind is Kind.STYLE else cell._replace(kind=_kind(cell.text))
        cells.append(cell)
    return cells


def _continues(last: Cell, cell: Cell) -> bool:
    """Whether a joint is inside one thing: 'Brewing Co., Ltd.', 'Stout, Imperial', 'Foo (2019)'."""
    found, joint = phrase(cell.text), cell.joint.strip()
    if joint == "/" and Kind.STYLE in (last.kind, cell.kind):
        return phrase(last.text).all_style_words and found.all_style_words
    if last.kind is Kind.STYLE and found.all_style_words:
        return joint in (",", "(") and cell.kind is not Kind.STYLE
    if COMPANY_WORDS.issuperset(found.words):
        return cell.kind is not Kind.STYLE and not (cell.text.isupper() and found.is_in("place"))
    return bool(_EDITION.fullmatch(cell.text))


def _kind(text: str) -> Kind:
    found = phrase(text)
    if found.is_in("coming"):
        return Kind.GONE
    if is_marked_brewery(found):
        return Kind.BREWERY
    return Kind.STYLE if is_style(text) or text == UNPLACED else Kind.NAME


def _with_places(cells: list[Cell]) -> list[Cell]:
    """Mark 'Portland, OR' and '(Belgium)'. A drink's only name is never taken for a town."""
    for at, cell in enumerate(cells[1:], 1):
        is_code = len(cell.text) < 4
        if not phrase(cell.text).is_in("place") or (is_code and not cell.text.isupper()):
            continue
        after_comma = cell.joint.startswith(",")
        named = any(other.kind in (Kind.NAME, Kind.BREWERY) for other in cells[: at - 1])
        if after_comma and cells[at - 1].kind is Kind.NAME and (named or len(cells) == 2):
            cells[at - 1] = cells[at - 1]._replace(kind=Kind.PLACE)
        if is_code or after_comma or named or "(" in cell.joint:
            cells[at] = cell._replace(kind=Kind.PLACE)
    return cells
