"""Lines gathered into entries, since a web menu spreads one drink over many lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.facts import Facts
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.roles import STARTS, Role

_FIELDS = {Role.STYLE: Kind.STYLE, Role.BREWERY: Kind.BREWERY}
_ONLY_PRICE = Facts(served=True)


@dataclass(slots=True)
class Entry:
    """A line and those that belong to it. It may be a drink, a heading or neither."""

    lines: list[Line]
    facts: Facts
    spaced: bool  # a blank line comes before it
    could_be_drink: bool
    passed: list[Line] = field(default_factory=list)  # prices and notices among its lines

    @property
    def title(self) -> Line:
        return self.lines[0]

    @property
    def bare(self) -> bool:
        """Only a few words, with nothing to show that they are a drink's name."""
        return not self.facts and len(self.lines) == 1 and len(self.title.cells) == 1

    def has_later(self, *roles: Role) -> bool:
        return any(line.role in roles for line in self.lines[1:])

    def absorb(self, other: "Entry") -> None:
        self.lines += other.lines
        self.passed += other.passed
        self.facts = self.facts.filled(other.facts)


def gather(lines: Sequence[Line]) -> list[Entry]:
    if _double_spaced(lines):
        lines = [line for line in lines if line.role is not Role.BLANK]
    roles = [line.role for line in lines]
    following = [role for role in _FIELDS if role in roles and _follows(lines, role)]
    entries: list[Entry] = []
    drink: Entry | None = None
    spaced = False
    for line, role in zip(lines, roles, strict=True):
        if role is Role.BLANK:
            spaced = True
        elif drink and role is Role.NOISE:
            drink.passed.append(line)
        elif drink and _belongs(line, drink, role in following and not spaced):
            (drink.passed if _is_price(line) else drink.lines).append(line)
            drink.facts = drink.facts.filled(line.facts)
        else:
            entries.append(Entry([line], line.facts, spaced, role in STARTS))
            drink, spaced = entries[-1] if role in STARTS else None, False
    return entries


def _double_spaced(lines: Sequence[Line]) -> bool:
    """Some pages paste with a blank line after every line, which then parts nothing."""
    filled = [line.role is not Role.BLANK for line in lines]
    return 5 * sum(one and other for one, other in pairwise(filled)) < sum(filled) - 1


def _is_price(line: Line) -> bool:
    return line.role is Role.FIGURES and line.facts == _ONLY_PRICE


def _belongs(line: Line, drink: Entry, may_follow: bool) -> bool:
    if line.role is Role.FIGURES:
        return True
    if line.role is not Role.PROSE and not may_follow:
        return False
    if line.facts.abv is not None and drink.facts.abv not in (None, line.facts.abv):
        return False
    if line.role is Role.PROSE:
        return True
    ended = any(map(_is_price, drink.passed)) or (drink.facts.served and line.facts.served)
    return not (line.marked or line.listed or ended or drink.has_later(line.role))


def _follows(lines: Sequence[Line], role: Role) -> bool:
    """Whether this menu puts a style, or a brewery, on a line beneath each name."""
    lacking = filled = count = detailed = 0
    vacant = leads = False
    for line, after in zip(lines, [*lines[1:], lines[-1]], strict=True):
        if line.role is role:
            leads = leads or not (count or lacking)
            detailed += vacant and after.role is Role.FIGURES and after.facts.abv is not None
            count, filled, vacant = count + 1, filled + vacant, False
        elif line.role is Role.NAMED:
            vacant = not line.has(_FIELDS[role])
            lacking += vacant
        elif line.role in (Role.BLANK, Role.HEADING):
            vacant = False
    if leads and vacant:  # one comes before the first name, and none after the last
        return False
    return 2 * filled > count and 2 * (filled + detailed) >= lacking
