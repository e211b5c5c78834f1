"""Lines gathered into entries, since a web menu spreads one drink over many lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.facts import NO_FACTS, Facts
from nextpour.reading.menus.lines import Line, Role

_STARTS = (Role.NAMED, Role.STYLE, Role.BREWERY)
_PAIRED = 0.6  # the share of drinks that must have a second plain line for it to be theirs


@dataclass(slots=True)
class Entry:
    """A line and those that belong to it. It may be a drink, a heading or neither."""

    lines: list[Line]
    spaced: bool  # a blank line comes before it
    facts: Facts = NO_FACTS
    passed: list[Line] = field(default_factory=list)  # prices and notices among its lines

    @property
    def title(self) -> Line:
        return self.lines[0]

    @property
    def could_be_drink(self) -> bool:
        return self.title.role in _STARTS

    @property
    def bare(self) -> bool:
        """Only a few words, with nothing to show that they are a drink's name."""
        return not self.facts and len(self.lines) == 1 and len(self.title.cells) == 1

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.facts |= line.facts


def gather(lines: Sequence[Line]) -> list[Entry]:
    if _double_spaced(lines):
        lines = [line for line in lines if line.role is not Role.BLANK]
    follows = {role: _follows(lines, role) for role in (Role.STYLE, Role.BREWERY)}
    entries: list[Entry] = []
    drink: Entry | None = None
    spaced = False
    for line in lines:
        if line.role is Role.BLANK:
            spaced = True
        elif drink and _is_passed(line):
            drink.passed.append(line)
            drink.facts |= line.facts if line.role is Role.FIGURES else NO_FACTS
        elif drink and _belongs(line, drink, follows.get(line.role, False) and not spaced):
            drink.add(line)
        else:
            entries.append(Entry([line], spaced, line.facts))
            drink, spaced = entries[-1] if line.role in _STARTS else None, False
    return _paired(entries)


def _double_spaced(lines: Sequence[Line]) -> bool:
    """Some pages paste with a blank line after every line, which then parts nothing."""
    filled = [line.role is not Role.BLANK for line in lines]
    return 10 * sum(one and other for one, other in pairwise(filled)) < sum(filled) - 1


def _is_passed(line: Line) -> bool:
    only_price = line.facts[:3] == NO_FACTS[:3] and line.facts.served
    return line.role is Role.NOISE or (line.role is Role.FIGURES and only_price)


def _belongs(line: Line, drink: Entry, may_follow: bool) -> bool:
    if line.role is Role.FIGURES:
        return True
    if line.facts.abv is not None and drink.facts.abv not in (None, line.facts.abv):
        return False
    if line.role is Role.PROSE:
        return True
    return (
        may_follow and not line.marked and not any(old.role is line.role for old in drink.lines[1:])
    )


def _follows(lines: Sequence[Line], role: Role) -> bool:
    """Whether this menu puts a style, or a brewery, on a line beneath each name."""
    if not any(line.role is role for line in lines):
        return False
    kind = Kind.STYLE if role is Role.STYLE else Kind.BREWERY
    lacking = filled = count = 0
    vacant, leads = False, None
    for line in lines:
        if line.role is Role.NAMED:
            vacant = not line.has(kind)
            lacking += vacant
            leads = leads or False
        elif line.role is role:
            count += 1
            filled += vacant
            vacant, leads = False, True if leads is None else leads
        elif line.role in (Role.BLANK, Role.HEADING):
            vacant = False
    if leads and vacant:  # one comes before the first name, and none after the last
        return False
    return 2 * filled > count and 2 * filled >= lacking


def _paired(entries: list[Entry]) -> list[Entry]:
    """Join each drink to the plain line beside it, in a menu where most drinks have one."""
    rich = sum(entry.could_be_drink and bool(entry.facts) for entry in entries)
    pairs = [
        (at, one, other)
        for at, (one, other) in enumerate(pairwise(entries))
        if bool(one.facts) != bool(other.facts) and one.could_be_drink and other.could_be_drink
        if not (
            other.spaced or other.title.listed or other.title.marked or one.title.raw.endswith(":")
        )
    ]
    before = [at for at, one, other in pairs if other.facts and one.bare]
    after = [at for at, one, _ in pairs if one.facts]
    chosen = max(before, after, key=len)
    if len(chosen) < max(2 if rich > 1 or len(entries) > 2 else 1, _PAIRED * rich):
        return entries
    if rich == 1 and not (chosen is before and entries[1].title.role is not Role.NAMED):
        return entries
    for at in chosen:
        first, second = entries[at : at + 2]
        for line in second.lines:
            first.add(line)
        first.facts |= second.facts
        first.passed += second.passed
    joined = {at + 1 for at in chosen}
    return [entry for at, entry in enumerate(entries) if at not in joined]
