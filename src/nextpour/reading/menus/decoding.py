"""From each segment's chances to roles that fit together as records."""

from itertools import groupby, pairwise, takewhile

import numpy as np

from nextpour.beer.styles import place
from nextpour.reading.menus.names import style_within
from nextpour.reading.menus.network import Matrix, Positions
from nextpour.reading.menus.roles import AHEAD, Layout, Role
from nextpour.reading.menus.segments import Segment

_SECOND_NAME = 0.7  # the chance that a line's second name needs
_MISSED_NAME = 0.02  # the chance that a name needs, to be taken between two strengths
_LABELLED = {"name": Role.NAME, "brewery": Role.BREWERY, "style": Role.STYLE}


def best_roles(layout: Layout, chances: Matrix) -> list[Role]:
    """The likeliest roles, such that a line that surely holds a name has one, and rarely two."""
    if not layout.segments:
        return []
    best = chances.argmax(axis=1)
    names = chances[:, Role.NAME]
    stops = [*layout.starts[1:], len(best)]
    sums, counts = (np.add.reduceat(x, layout.starts) for x in (names, 1 * (best == Role.NAME)))
    for line in np.flatnonzero((counts > 1) | ((counts == 0) & (sums > 0.5))):
        span = slice(layout.starts[line], stops[line])
        weak = (best[span] == Role.NAME) & (names[span] < _SECOND_NAME)
        best[span][weak] = chances[span, 1:].argmax(axis=1)[weak] + 1
        best[span][names[span].argmax()] = Role.NAME
    _part_at_strengths(layout, best, names)
    _part_lists(layout, best)
    _side_prices(layout, best)
    roles = [Role(role) for role in best.tolist()]
    for at, segment in enumerate(layout.segments):
        said = segment.label or layout.lines[layout.line_of[at]].pieces[segment.piece].field
        if segment.label in ("description", "other") and roles[at] <= Role.STYLE:
            roles[at] = Role.DESCRIPTION if segment.label == "description" else Role.DETAIL
        elif said in _LABELLED and (said != "name" or segment.label) and roles[at] < Role.HEADING:
            ahead = said != "name" and Role.BREWERY_AHEAD <= roles[at] <= Role.DETAIL_AHEAD
            roles[at] = Role(_LABELLED[said] + AHEAD * ahead)
    return roles


def _part_lists(layout: Layout, roles: Positions) -> None:
    """In 'Hollow Oak: pale ale, cherry stout' the second style is a second drink."""
    for start in layout.starts[roles[layout.starts] == Role.BREWERY_AHEAD].tolist():
        stop = start + 20
        line = takewhile(lambda segment: segment.joint != "line", layout.segments[start + 1 : stop])
        parts = [(segment.joint, place(style_within(segment.text))) for segment in line]
        for at, ((_, style), (joint, other)) in enumerate(pairwise(parts), start + 1):
            differ = style and other and style.family is not other.family
            if parts[0][0] == "colon" and joint in ("comma", "and") and differ:
                roles[at : at + 2] = Role.NAME


def _part_at_strengths(layout: Layout, roles: Positions, names: Matrix) -> None:
    """A drink has one strength, so between two of them on separate lines a name was missed."""
    stated = np.flatnonzero(layout.has_strength & (roles <= Role.DETAIL))
    for before, at in pairwise([-1, *stated.tolist()]):
        first = before + 1
        if before >= 0 and layout.line_of[before] == layout.line_of[at]:
            continue
        if first > at or (roles[first : at + 1] == Role.NAME).any():
            continue
        likeliest = first + names[first : at + 1].argmax()
        opens_line = layout.line_of[likeliest] == layout.line_of[at] and layout.segments[at].text
        if names[likeliest] > _MISSED_NAME or (before < 0 and opens_line):
            roles[likeliest] = Role.NAME


def _side_prices(layout: Layout, roles: Positions) -> None:
    """A price on its own line stands between two names. The ends of a list show whose it is."""
    alone = np.append(np.diff(layout.starts), len(roles) - layout.starts[-1])[layout.line_of] == 1
    is_price = alone & np.array(list(map(_is_only_a_price, layout.segments)))
    is_heading = np.isin(roles, (Role.HEADING, Role.BREWERY_HEADING)) & ~is_price
    sections = np.cumsum(is_heading)
    marked = np.flatnonzero((is_price & (roles != Role.OTHER)) | (roles == Role.NAME)).tolist()
    for _, group in groupby(marked, key=sections.__getitem__):
        section = np.array(list(group))
        prices = is_price[section] & (roles[section] != Role.NAME)
        runs, names = np.sum(np.diff(1 * prices, prepend=0) == 1), np.sum(~prices)
        if names < 2 or prices[0] == prices[-1]:
            continue
        if prices[-1]:
            roles[section[prices]] = Role.DETAIL
        elif runs == names:
            roles[section[prices]] = Role.DETAIL_AHEAD
        elif 2 * runs <= names:  # each heads the drinks that cost so much
            roles[section[prices]] = Role.HEADING


def _is_only_a_price(segment: Segment) -> bool:
    return (not segment.text or segment.is_serving) and any(
        figure.kind == "price" or (figure.kind == "number" and not figure.text.isdecimal())
        for figure in segment.figures
    )
