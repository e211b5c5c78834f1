"""Typed lists that give each drink the same few lines, of which one holds its strength."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from nextpour.reading.menus.names import is_marked_brewery, is_style
from nextpour.reading.menus.network import Matrix, Positions
from nextpour.reading.menus.roles import Layout, Role
from nextpour.reading.menus.words import HEADINGS, phrase

_MOST_LINES = 6
_TRUST = 0.9  # in the pattern, against the labeller
_MAKERS = [Role.BREWERY, Role.BREWERY_AHEAD, Role.BREWERY_HEADING]


def follow_stanzas(layout: Layout, roles: Positions, chances: Matrix) -> None:
    """Give each line the role that it has in the other stanzas of its list."""
    for stated, period in _lists(layout, roles):
        if period == 2:
            _name_over_brewery(layout, roles, chances, stated)
        elif stated[-1] + 1 < len(layout.lines):
            _brewery_last(layout, roles, chances, stated, period)


def _lists(layout: Layout, roles: Positions) -> Iterator[tuple[Positions, int]]:
    """Runs of three or more lines with a strength that stand evenly apart, and how far."""
    stated = np.unique(layout.line_of[layout.has_strength & (roles < Role.HEADING)]).tolist()
    typed = [line for line in stated if layout.lines[line].form == "text"]
    for period, group in groupby(pairwise(typed), key=lambda pair: pair[1] - pair[0]):
        lines = np.unique(list(group))
        if 1 < period <= _MOST_LINES and len(lines) > 2:
            yield lines, period


def _breweries(layout: Layout, segments: Positions) -> float:
    """The share of the segments that are known or marked as breweries."""
    marked = [is_marked_brewery(phrase(layout.segments[at].text)) for at in segments]
    return float(np.mean(layout.is_brewery[segments] | marked))


def _is_title(layout: Layout, line: int) -> bool:
    words = phrase(layout.lines[line].text[:80])
    return bool(layout.lines[line].level) or words.only(*HEADINGS, "sold out")


def _name_over_brewery(
    layout: Layout, roles: Positions, chances: Matrix, stated: Positions
) -> None:
    """A line over 'Hollow Oak · Gose · 5%' is that drink's name, and no drink or heading itself."""
    stated = stated[int(stated[0] == 0 or _is_title(layout, stated[0] - 1)) :]
    if len(stated) < 3 or np.mean([_is_title(layout, line - 1) for line in stated]) > 0.3:
        return
    above, firsts = layout.starts[stated - 1], layout.starts[stated]
    styled = np.logical_or.reduceat(roles == Role.STYLE, layout.starts)
    if not styled[stated].all() or styled[stated - 1].any() or Role.STYLE in roles[firsts]:
        return
    if np.mean([is_style(phrase(layout.segments[at].text)) for at in above]) > 0.7:
        return  # each drink is headed by its style
    named = chances[above, Role.NAME].mean() - chances[above][:, _MAKERS].sum(axis=1).mean() / 2
    if named + _breweries(layout, firsts) - _breweries(layout, above) < 0.35:
        return
    for name, first in zip(above, firsts, strict=True):
        if roles[name] != Role.NAME:
            roles[name], roles[name + 1 : first] = Role.NAME, Role.NAME_MORE
        line = layout.line_of == layout.line_of[first]
        roles[line & (roles <= Role.NAME_MORE)] = Role.BREWERY
        _settle(roles, chances, np.arange(name, first + 1))


def _brewery_last(
    layout: Layout, roles: Positions, chances: Matrix, stated: Positions, period: int
) -> None:
    """A list that opens with a name has each brewery under its drink, down to the last line."""
    names, lasts = stated + 2 - period, layout.starts[stated + 1]
    if names[0] < 0 or (names[0] > 0 and not _is_title(layout, names[0] - 1)):
        return
    has_name = np.logical_or.reduceat(roles == Role.NAME, layout.starts)
    has_maker = np.logical_or.reduceat(np.isin(roles, _MAKERS), layout.starts)
    if not has_name[names].all() or has_maker[names].any() or has_name[stated + 1].mean() > 0.4:
        return
    if chances[lasts][:, _MAKERS].sum(axis=1).mean() + _breweries(layout, lasts) > 0.25:
        lines = [line for line in stated + 1 if not _is_title(layout, line)]
        firsts = layout.starts[lines]
        rest = np.isin(layout.line_of, lines) & ~np.isin(roles, (Role.DETAIL, Role.DESCRIPTION))
        roles[rest] = roles[firsts] = Role.BREWERY
        _settle(roles, chances, firsts)


def _settle(roles: Positions, chances: Matrix, segments: Positions) -> None:
    """The pattern is evidence too, which later doubts about these segments should count."""
    chances[segments] *= 1 - _TRUST
    chances[segments, roles[segments]] += _TRUST
