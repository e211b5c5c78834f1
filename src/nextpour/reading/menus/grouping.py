"""An entry's cells put back together, so that only its strongest joints part it.

A line is cut at every dash, comma and bracket, but names and breweries have those too. In
'Rock - Paper (2019) | Fuller, Smith & Turner | Stout' only the bars are meant to part it.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from nextpour.beer.styles import style_words
from nextpour.reading.menus.brewery_spans import is_marked_brewery
from nextpour.reading.menus.cells import FUSED, Cell, Kind
from nextpour.reading.menus.facts import BREAK
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.wording import phrase

NEW_LINE = "\n"
ACROSS_STYLE = "\v"  # the joint where the style was taken out
BEFORE_BREWERY = ("(", "[", "by", "BY", "brewed by", "from")
BREWERIES = (Kind.BREWERY, Kind.KNOWN)
_COLON, _DASH, _BY, _SURE = 3, 4, 6, 7
_STRENGTHS = {FUSED: 5} | dict.fromkeys((BREAK, NEW_LINE, ACROSS_STYLE), _SURE)
_MARKS = {")": 0, "]": 0, "/": 1, ":": _COLON} | dict.fromkeys("([,;", 2)
_MARKS |= dict.fromkeys(("by", "BY", "brewed by"), _BY)


class Parts(NamedTuple):
    named: list[Cell]  # the name and the brewery are among these
    style: str | None
    description: str


def parts_of(lines: Sequence[Line]) -> Parts:
    cells = list(lines[0].cells)
    for first, *others in (line.cells for line in lines[1:] if line.cells):
        cells += [first._replace(joint=NEW_LINE), *others]
    prose = [cell.text for cell in cells[1:] if cell.kind is Kind.PROSE]
    style = _style_position(cells)
    kept = cells[:1]
    for at, cell in enumerate(cells[1:], 1):
        if at != style and cell.kind not in (Kind.PLACE, Kind.PROSE):
            moved_up = 0 < style == at - 1 and cell.joint != NEW_LINE
            kept.append(cell._replace(joint=ACROSS_STYLE) if moved_up else cell)
    return Parts(_grouped(kept), cells[style].text if style else None, " ".join(prose))


def strength(joint: str) -> int:
    return _STRENGTHS.get(joint) or _MARKS.get(joint.strip(), _DASH)


def _style_position(cells: list[Cell]) -> int:
    """The plainest style, or 0. The first cell is the name, whatever it looks like."""

    def plainness(at: int) -> tuple[bool, int]:
        is_diet = style_words(cells[at].text) <= {"gluten-free"}
        return not is_diet, at if cells[at].joint != NEW_LINE else 2 * len(cells) - at

    styles = (at for at, cell in enumerate(cells) if at and cell.kind is Kind.STYLE)
    return max(styles, key=plainness, default=0)


def _grouped(cells: list[Cell]) -> list[Cell]:
    strengths = [_parting(before, cell) for before, cell in pairwise(cells)]
    cut = max(strengths, default=0)
    groups = [[cells[0]]]
    for cell, parting in zip(cells[1:], strengths, strict=True):
        if parting and parting >= cut:
            groups.append([])
        groups[-1].append(cell)
    return [part for group in groups for part in _merged(group, groups)]


def _parting(before: Cell, cell: Cell) -> int:
    """How surely the joint before `cell` ends one thing and starts another."""
    found, joint, force = phrase(cell.text), cell.joint.strip(), strength(cell.joint)
    if cell.kind in BREWERIES or before.kind is Kind.BREWERY:
        return _SURE if force in (_COLON, _DASH, _BY) else force or 1
    if joint in BEFORE_BREWERY and found.all_style_words:  # "(Nitro)", "Death by Chocolate"
        return 0
    numbered = joint in ("(", "[") and any(map(str.isdigit, found.words))
    return 0 if numbered or (joint == "," and found.words[:1] == ("and",)) else force


def _merged(group: list[Cell], groups: list[list[Cell]]) -> list[Cell]:
    """A group as one cell, unless it is a brewery and then its beer's name."""
    whole = reduce(Cell.joined, group)
    if len(group) == 1:
        return group
    if group[1].joint != FUSED:
        kinds = [cell.kind for cell in group]
        kind = (
            Kind.BREWERY
            if Kind.BREWERY in kinds
            else Kind.KNOWN
            if kinds[0] is Kind.KNOWN
            else Kind.NAME
        )
        return [whole._replace(kind=kind)]
    lead, name = group[0], reduce(Cell.joined, group[1:])
    others = [other[0] for other in groups if other is not group]
    first_word = phrase(lead.text).words[0]
    if (
        any(c.kind in BREWERIES or first_word in phrase(c.text).words for c in others)
        and group is groups[0]
    ):
        return [whole._replace(kind=Kind.NAME)]  # it is only named after its brewery
    runs_on = is_marked_brewery(phrase(lead.text)) and style_at_end(name.text) is None
    return [whole] if runs_on or group is not groups[0] else [lead, name]
