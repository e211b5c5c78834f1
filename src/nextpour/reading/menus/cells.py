"""A line's text cut into its parts, each with what it looks like."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.folding import CACHED, fold
from nextpour.beer.names import COMPANY_WORDS
from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, FILLER
from nextpour.reading.menus import phrases
from nextpour.reading.menus.facts import BREAK
from nextpour.reading.menus.phrases import phrase
from nextpour.reading.menus.wording import covered, is_in, uses

_JOINT = re.compile(
    r"( [-–—~]+ | ?[–—] ?|(?<=\w\w)- | -(?=[^\W\d])|: |; ?|, |,(?!\d)|(?<!\d),| / | ?[(\[]|[)\]] ?"
    r"| (?:brewed )?by | BY | from )"
)
_LABELLED = re.compile(
    r"(?i)(name|beer|brewery|brewer|brewed by|by|style|type|description|notes)(?:: ?|(?<=by) )"
)
_EDGES = " -–—~/,;:=@"
_NO_WORDS = re.compile(r"[\d\W_]*")


class Kind(Enum):
    NAME = "name"
    STYLE = "style"
    BREWERY = "brewery"  # by its own words
    KNOWN = "known"  # the name of a known brewery, though a beer could have it too
    PLACE = "place"
    PROSE = "prose"
    GONE = "gone"  # "sold out"


_LABELS = dict.fromkeys(("name", "beer"), Kind.NAME) | dict.fromkeys(("style", "type"), Kind.STYLE)
_LABELS |= dict.fromkeys(("description", "notes"), Kind.PROSE)


class Cell(NamedTuple):
    text: str
    kind: Kind
    joint: str  # what came before it


@lru_cache(CACHED)
def split(text: str) -> tuple[Cell, ...]:
    """The cells of a stripped line. Prices, sizes and badges are left out."""
    cells: list[Cell] = []
    for number, part in enumerate(_parts(text)):
        if number and _is_trivial(part):
            continue
        label = _LABELLED.match(part)
        if (
            label
            and label.end() < len(part)
            and (number == 0 or ":" in label[0] or label[0] == "by ")
        ):
            kind = _LABELS.get(label[1].lower(), Kind.BREWERY)
            if ":" in label[0] or part[0] == "b":
                cells.append(Cell(part[label.end() :], kind, BREAK))
                continue
        cells += _cells_of(part)
    return tuple(_with_places(cells))


def _parts(text: str) -> list[str]:
    parts = (_trimmed(part) for part in text.split(BREAK))
    return [part for part in parts if part]


def _trimmed(part: str) -> str:
    """Without the punctuation that a figure's removal left hanging."""
    part = part.strip(_EDGES).lstrip(")]." + _EDGES if part[:1] != "." or part[1:2] == " " else "")
    return part.rstrip("([" + _EDGES)


def _is_trivial(text: str) -> bool:
    if _NO_WORDS.fullmatch(text):
        return True
    words = [word for word in phrase(text).words if not word.isdigit()]
    return len(covered(list(uses(words)), "badge")) == len(words)


def _cells_of(part: str, joint: str = BREAK) -> list[Cell]:
    """The cells of text with no sure break in it."""
    if (start := phrases.catalogue_style(part)) is not None:
        before = _trimmed(part[:start])
        fused = part[:start].rstrip()[-1:] not in tuple(_EDGES + "(")
        style = Cell(
            part[start:].removesuffix("" if "(" in part[start:] else ")"),
            Kind.STYLE,
            " " if fused else " - ",
        )
        return [*_cells_of(before, joint), style] if before else [style._replace(joint=joint)]
    cells: list[Cell] = []
    pieces = [joint, *_JOINT.split(part)]
    for at in range(0, len(pieces), 2):
        joint, text = pieces[at], pieces[at + 1].strip(_EDGES)
        if not text or (cells and _is_trivial(text) and not _is_vintage(text)):
            continue
        if is_prose(text) or (not cells and at + 2 < len(pieces) and _is_sentence(part)):
            return [*cells, Cell("".join(pieces[at + 1 :]), Kind.PROSE, joint)]
        if cells and _continues(cells[-1], joint, text):
            last = cells.pop()
            text, joint = rejoin(last.text, joint, text), last.joint
        cells.append(Cell(text, _kind(text), joint))
    return cells


def _is_vintage(text: str) -> bool:
    return bool(re.fullmatch(r"#\d+|(?:19|20)\d\d(?:.*)|0[.,]0", text))


def _continues(last: Cell, joint: str, text: str) -> bool:
    """Whether a joint is inside one thing: 'Brewing Co., Ltd.', 'Saison / Farmhouse Ale'."""
    if COMPANY_WORDS.issuperset(phrase(text).words) and last.kind is not Kind.STYLE:
        return not (text.isupper() and is_in("place", fold(text))) and _kind(text) is not Kind.STYLE
    return _is_vintage(text) or (
        joint == " / " and last.kind is Kind.STYLE and _kind(text) is Kind.STYLE
    )


def rejoin(left: str, joint: str, right: str) -> str:
    if "(" in joint or "[" in joint:
        return f"{left} ({right})"
    return f"{left}{' ' if joint.strip() in ('', ')', ']') else joint}{right}"


def _kind(text: str) -> Kind:
    words = phrase(text).words
    if is_in("coming", " ".join(words)):
        return Kind.GONE
    if phrases.ends_like_brewery(words) or phrases.marked_brewery(words) == len(words) > 0:
        return Kind.BREWERY
    return Kind.STYLE if is_style(text) else Kind.NAME


def is_style(text: str) -> bool:
    """Whether `text` is a style and nothing more."""
    pieces = phrase(text).pieces
    if not pieces or not all(piece.meaning for piece in pieces):
        return False
    start = phrases.style_at_end(text)
    if start is None or (
        pieces[-1].weight < BROAD and pieces[-1].weight != FILLER and len(pieces) > 1
    ):
        return place(text) is not None and (
            start is not None or max(p.weight for p in pieces) >= BROAD
        )
    return start == pieces[0].start


def _is_sentence(text: str) -> bool:
    """Whether text with commas in it is prose as a whole: 'Bright, juicy and soft.'"""
    opening = _JOINT.search(text)
    if opening is None or opening[0] not in (", ", " from ", " by ", " brewed by "):
        return False
    words = phrase(text[: opening.start()]).words
    return (
        len(words) > 2
        or _all_tasting(text[: opening.start()])
        or is_in("prose", words[0] if words else "")
    ) and is_prose(text)


def _all_tasting(text: str) -> bool:
    found = phrase(text)
    styled = sum(piece.weight > 0 for piece in found.pieces if piece.weight < BROAD)
    tasting = sum(is_in("tasting", word) for word in found.words)
    return styled + tasting >= len(found.pieces)


def is_prose(text: str) -> bool:
    """Whether `text` describes a drink, and does not name one."""
    tokens = text.split()
    if len(tokens) < 3:
        return False
    words = phrase(text).words
    joining = sum(is_in("prose", word) for word in words)
    tasting = sum(is_in("tasting", word) for word in words)
    if (
        tasting
        and ("," in text or joining)
        and _all_tasting(re.sub(r"(?i)\b(?:with|notes|of)\b", "", text))
    ):
        return True
    lower = sum(token[0].islower() for token in tokens[1:])
    stop = text.endswith(".")
    if text[0].isupper() and not text.isupper() and 2 * lower >= len(tokens):
        return len(tokens) + joining + tasting + 2 * stop >= 7 and joining + tasting + stop > 0
    if text.isupper() or text[0].islower():
        return len(tokens) >= 5 and joining + tasting + stop >= 3
    return len(tokens) >= 10 and joining + tasting + stop >= 5


def _with_places(cells: list[Cell]) -> list[Cell]:
    """Mark 'Portland, OR' and 'Belgium'. A line's only name is never taken for a town."""
    for at, cell in enumerate(cells):
        folded = fold(cell.text)
        if cell.kind is not Kind.NAME or not is_in("place", folded) or not at:
            continue
        if len(folded) < 4 and not cell.text.isupper():
            continue
        others = sum(other.kind in (Kind.NAME, Kind.BREWERY) for other in cells[: at - 1])
        town = cells[at - 1]
        if cell.joint.startswith(",") and town.kind is Kind.NAME and (others or len(cells) == 2):
            cells[at - 1] = town._replace(kind=Kind.PLACE)
        if len(folded) < 4 or cell.joint.startswith(",") or at > 1 or "(" in cell.joint:
            cells[at] = cell._replace(kind=Kind.PLACE)
    return cells
