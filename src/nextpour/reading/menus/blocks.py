"""Entries that are one drink, though nothing on their own lines says so.

In 'Sun Dog' above 'Hollow Oak · IPA · 6%', each line could be a drink. Only the menu's
repeating that pattern shows that the two belong together.
"""

from collections.abc import Callable
from itertools import pairwise
from statistics import mode

from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.entries import Entry
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.roles import STARTS, Role
from nextpour.reading.menus.style_spans import style_at_end

_USUAL = 0.6  # the share of drinks that must show a pattern


def joined(entries: list[Entry]) -> list[Entry]:
    if all(entry.facts.abv is not None for entry in entries if entry.could_be_drink):
        return entries
    return _by_runs(entries, _before_blank) or _by_runs(entries, _after_price) or _by_pairs(entries)


def _before_blank(_: Entry, following: Entry) -> bool:
    return following.spaced


def _after_price(entry: Entry, _: Entry) -> bool:
    return entry.facts.served


def _by_runs(entries: list[Entry], ends: Callable[[Entry, Entry], bool]) -> list[Entry] | None:
    """One drink for each run of entries, if most runs have several lines and one strength."""
    runs = [entries[:1]]
    for one, other in pairwise(entries):
        if ends(one, other) or not _may_adjoin(one, other):
            runs.append([])
        runs[-1].append(other)
    drinks = [run for run in runs if run[0].could_be_drink]
    blocks = [run for run in drinks if len(_strengths(run)) == 1 and _wordy_lines(run) > 1]
    crowded = sum(len(_strengths(run)) > 1 for run in drinks)
    if len(blocks) <= max(2, _USUAL * len(drinks), 5 * crowded):
        return None
    lead = mode(map(_lines_before_strength, blocks[1:]))
    if lead and not _strengths(drinks[-1]) and _lines_before_strength(blocks[0]) < lead:
        return None  # the runs end in the middle of each drink
    return [entry for run in runs for entry in _as_one(run, lead)]


def _may_adjoin(one: Entry, other: Entry) -> bool:
    apart = other.title.listed or other.title.marked or one.title.raw.endswith(":")
    return one.could_be_drink and other.could_be_drink and not apart


def _both_styled(one: Line, other: Line) -> bool:
    """Two names with a style each are two drinks, unless the second only spells out the first's."""
    if one.role is not Role.NAMED or other.role is not Role.NAMED:
        return False
    if other.has(Kind.STYLE):
        return one.has(Kind.STYLE)
    return all(style_at_end(line.cells[-1].text) is not None for line in (one, other))


def _strengths(run: list[Entry]) -> set[float | None]:
    return {entry.facts.abv for entry in run} - {None}


def _wordy_lines(run: list[Entry]) -> int:
    return sum(line.role in STARTS for entry in run for line in entry.lines)


def _lines_before_strength(run: list[Entry]) -> int:
    lines = [line for entry in run for line in entry.lines]
    last = max(at for at, line in enumerate(lines) if line.facts.abv is not None)
    return sum(line.role in STARTS for line in lines[:last])


def _as_one(run: list[Entry], lead: int) -> list[Entry]:
    """A drink starts `lead` lines before its strength. Entries before that are headings."""
    strengths = _strengths(run)
    if len(strengths) > 1 or sum(entry.facts.served for entry in run) > 1:
        return run
    spare, first = _lines_before_strength(run) - lead if strengths else 0, 0
    while not run[first].facts and 0 < _wordy_lines(run[: first + 1]) <= spare:
        first += 1
    for entry in run[first + 1 :]:
        run[first].absorb(entry)
    return run[: first + 1]


def _by_pairs(entries: list[Entry]) -> list[Entry]:
    """Join each drink to the plain entry beside it, in a menu where most drinks have one."""
    by_strength = any(entry.facts.abv is not None for entry in entries)
    rich = [
        entry.could_be_drink and (entry.facts.abv is not None if by_strength else bool(entry.facts))
        for entry in entries
    ]
    pairs = [
        at
        for at, (one, other) in enumerate(pairwise(entries))
        if rich[at] != rich[at + 1] and _could_pair(one, other)
    ]
    chosen = max([at for at in pairs if not rich[at]], [at for at in pairs if rich[at]], key=len)
    whole = sum(entry.has_later(Role.BREWERY) for entry in entries)
    if not chosen or len(chosen) < _USUAL * (sum(rich) - whole):
        return entries
    if len(chosen) + whole == 1 and entries[chosen[0] + 1].title.role is Role.NAMED:
        return entries  # once is no pattern
    for at in chosen:
        entries[at].absorb(entries[at + 1])
    absorbed = {at + 1 for at in chosen}
    return [entry for at, entry in enumerate(entries) if at not in absorbed]


def _could_pair(one: Entry, other: Entry) -> bool:
    whole = one.has_later(Role.BREWERY) or other.has_later(Role.BREWERY)
    both_priced = one.facts.served and other.facts.served
    two_drinks = whole or both_priced or _both_styled(one.title, other.title)
    return _may_adjoin(one, other) and not (other.spaced or two_drinks)
