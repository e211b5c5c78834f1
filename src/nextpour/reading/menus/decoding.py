"""From each segment's chances to roles that fit together as records."""

from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

import numpy as np

from nextpour.arrays import Flags
from nextpour.beer.styles import place
from nextpour.reading.menus.headings import find_headings
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.names import is_marked_brewery, style_within
from nextpour.reading.menus.network import Matrix, Positions
from nextpour.reading.menus.notices import as_notice, is_key
from nextpour.reading.menus.roles import AHEAD, Layout, Role
from nextpour.reading.menus.segments import Segment, has_tap
from nextpour.reading.menus.sizes import is_litres
from nextpour.reading.menus.stanzas import follow_stanzas
from nextpour.reading.menus.words import phrase

_SECOND_NAME = 0.7  # the chance that a line's second name needs
_MISSED_NAME = 0.02  # the chance that a name needs, to be taken between two strengths
_CLOSE_CALL = 0.25  # the chance that a brand needs, to be a name
_LONGEST_PERIOD = 6  # lines
_ROLES = tuple(Role)
_LABELLED = {"name": Role.NAME, "brewery": Role.BREWERY, "style": Role.STYLE}


def best_roles(layout: Layout, chances: Matrix, is_notice: Flags) -> list[Role]:
    """The likeliest roles, such that a line that surely holds a name has one, and rarely two."""
    if not layout.segments:
        return []
    best = chances.argmax(axis=1)
    # Figures alone name nothing, though a bare number may.
    nameless = layout.has_strength & ~layout.is_worded
    names = chances[:, Role.NAME] * ~nameless
    best[nameless & (best == Role.NAME)] = Role.DETAIL
    stops = [*layout.starts[1:], len(best)]
    sums, counts = (np.add.reduceat(x, layout.starts) for x in (names, 1 * (best == Role.NAME)))
    for line in np.flatnonzero((counts > 1) | ((counts == 0) & (sums > 0.5))):
        span = slice(layout.starts[line], stops[line])
        weak = (best[span] == Role.NAME) & (names[span] < _SECOND_NAME)
        best[span][weak] = chances[span, 1:].argmax(axis=1)[weak] + 1
        best[span][names[span].argmax()] = Role.NAME
    _keep_brands(layout, best, names)
    _follow_elements(layout, best)
    _keep_sold_out_marks(layout, best)
    notices = is_notice & (best < Role.HEADING)
    best[notices] = Role.OTHER
    _part_at_strengths(layout, best, names * ~notices)
    _part_lists(layout, best)
    _trust_known_breweries(layout, best)
    _follow_period(layout, best, chances)
    follow_stanzas(layout, best, chances)
    best[notices] = Role.OTHER
    find_headings(layout, best)
    _side_prices(layout, best)
    _side_breweries(layout, best, chances)
    roles = [_ROLES[role] for role in best.tolist()]
    lines = [layout.lines[line] for line in layout.line_of.tolist()]
    for at, segment in enumerate(layout.segments):
        said = segment.label or lines[at].pieces[segment.piece].field
        if not said:
            continue
        if segment.label in ("description", "other") and roles[at] <= Role.STYLE:
            roles[at] = Role.DESCRIPTION if segment.label == "description" else Role.DETAIL
        elif said in _LABELLED and (said != "name" or segment.label) and roles[at] < Role.HEADING:
            ahead = said != "name" and Role.BREWERY_AHEAD <= roles[at] <= Role.DETAIL_AHEAD
            roles[at] = Role(_LABELLED[said] + AHEAD * ahead)
    return roles


def in_notices(layout: Layout) -> Flags:
    """The segments of lines that speak of a whole list."""
    if not layout.segments:
        return np.zeros(0, bool)
    texts = [line.text for line in layout.lines]
    said: Flags = np.array([is_key(text) or as_notice(text) is not None for text in texts])
    return said[layout.line_of]


def is_bare_sold_out(text: str, line: Line) -> bool:
    """Whether it is a 'Sold out' that may as well head a list as follow one drink."""
    return not (line.gap or line.level) and (text.lower() == "kicked" or phrase(text).only("gone"))


def _keep_sold_out_marks(layout: Layout, roles: Positions) -> None:
    """'Sold out' by a price, in a list's item, amid the taps or before a gap marks one drink."""
    for at in np.flatnonzero(roles == Role.HEADING).tolist():
        segment, line = layout.segments[at], layout.lines[layout.line_of[at]]
        in_item = line.form == "html" and line.listed and not line.level
        priced = any(figure.kind == "price" for figure in segment.figures)
        is_bare = is_bare_sold_out(segment.text, line)
        amid = (
            is_bare
            and any(map(has_tap, layout.segments[max(at - 8, 0) : at]))
            and any(map(has_tap, layout.segments[at + 1 : at + 2]))
        )
        below = layout.lines[min(layout.line_of[at] + 1, len(layout.lines) - 1)]
        ends_stanza = is_bare and at > 0 and below.form == "text" and below.gap
        if (priced or in_item or amid or ends_stanza) and phrase(segment.text).only("sold out"):
            roles[at] = Role.DETAIL


def _keep_brands(layout: Layout, roles: Positions, names: Matrix) -> None:
    """A typed line that opens with a brand, as 'Guinness Draught' does, wins a close call."""
    firsts = layout.starts[names[layout.starts] > _CLOSE_CALL]
    for at in firsts[roles[firsts] == Role.OTHER].tolist():
        line = layout.line_of[at]
        is_brand = 0 in phrase(layout.segments[at].text).listed.get("brand", ())
        is_nameless = Role.NAME not in roles[layout.line_of == line]
        if is_brand and is_nameless and layout.lines[line].form == "text":
            roles[at] = Role.NAME


def _follow_elements(layout: Layout, roles: Positions) -> None:
    """An element of a web page that nearly always holds just a name does so every time."""
    if all(line.form != "html" for line in layout.lines):
        return
    places = [(line, s.piece) for line, s in zip(layout.line_of, layout.segments, strict=True)]
    spans: dict[str, list[list[int]]] = {}
    for (line, piece), group in groupby(range(len(roles)), key=places.__getitem__):
        if layout.lines[line].form == "html":
            spans.setdefault(layout.lines[line].pieces[piece].element, []).append(list(group))
    for alike in spans.values():
        whole = [roles[s[0]] == Role.NAME and roles[s].max() <= Role.NAME_MORE for s in alike]
        for span in alike if len(alike) > 4 and np.mean(whole) > 0.8 else ():
            if layout.segments[span[0]].text and roles[span[0]] < Role.HEADING:
                if Role.NAME not in roles[span]:
                    beside = layout.line_of == layout.line_of[span[0]]
                    roles[beside & (roles == Role.NAME)] = Role.STYLE
                roles[span] = [Role.NAME, *[Role.NAME_MORE] * (len(span) - 1)]


def _part_lists(layout: Layout, roles: Positions) -> None:
    """In 'Hollow Oak: pale ale, cherry stout' the second style is a second drink."""
    for start in layout.starts[roles[layout.starts] == Role.BREWERY_AHEAD].tolist():
        stop = start + 20
        if all(s.joint not in ("colon", "comma") for s in layout.segments[start + 1 : start + 2]):
            continue
        line = takewhile(lambda segment: segment.joint != "line", layout.segments[start + 1 : stop])
        parts = [(segment.joint, place(style_within(segment.text))) for segment in line]
        names = np.sum(roles[start + 1 : start + 1 + len(parts)] == Role.NAME)
        if names > 1 and parts[0][0] == "comma":  # one more of a list, and not its brewery
            roles[start] = Role.NAME
        for at, ((_, style), (joint, other)) in enumerate(pairwise(parts), start + 1):
            differ = style and other and style.family is not other.family
            if parts[0][0] == "colon" and joint in ("comma", "and") and differ:
                roles[at : at + 2] = Role.NAME


def _part_at_strengths(layout: Layout, roles: Positions, names: Matrix) -> None:
    """A drink has one strength, so between two of them on separate lines a name was missed."""
    stated = np.flatnonzero(layout.has_strength & (roles <= Role.DETAIL))
    is_name = (roles == Role.NAME).tolist()
    for before, at in pairwise([-1, *stated.tolist()]):
        first = before + 1
        if True in is_name[first : at + 1]:
            continue
        if before >= 0 and layout.line_of[before] == layout.line_of[at]:
            continue
        likeliest = first + names[first : at + 1].argmax()
        opens_line = layout.line_of[likeliest] == layout.line_of[at] and layout.segments[at].text
        if names[likeliest] > _MISSED_NAME or (before < 0 and opens_line):
            roles[likeliest] = Role.NAME


def _trust_known_breweries(layout: Layout, roles: Positions) -> None:
    """Of a name and a brewery side by side, the one that is a known brewery is the brewery."""
    for at in np.flatnonzero(layout.is_brewery & (roles == Role.NAME)).tolist():
        for other, role, swapped in (
            (at + 1, Role.BREWERY, Role.BREWERY_AHEAD),
            (at - 1, Role.BREWERY_AHEAD, Role.BREWERY),
        ):
            if not 0 <= other < len(roles) or roles[other] != role or layout.is_brewery[other]:
                continue
            name, maker = phrase(layout.segments[at].text), phrase(layout.segments[other].text)
            if "brand" not in name.listed and not is_marked_brewery(maker):
                roles[at], roles[other] = swapped, Role.NAME
                break


def _follow_period(layout: Layout, roles: Positions, chances: Matrix) -> None:
    """Where a strength comes every few lines, the name is on the same one of them each time."""
    stated = np.unique(layout.line_of[layout.has_strength & (roles < Role.HEADING)])
    steps = np.diff(stated)
    period = int(np.median(steps)) if len(steps) > 1 else 0
    if not 1 < period <= _LONGEST_PERIOD or np.mean(steps == period) < 0.7:
        return
    regular = np.append(stated[0] >= period - 1, steps == period)
    records = stated[regular, None] - np.arange(period)  # the lines up to each strength
    usual = np.add.reduceat(chances[:, Role.NAME], layout.starts)[records].mean(axis=0)
    named = records[:, usual.argmax()]
    has_name = np.logical_or.reduceat(roles == Role.NAME, layout.starts)
    firsts = layout.starts[named[~has_name[named]]]
    firsts = firsts[(chances[firsts, Role.NAME] > 0.05) & (usual.max() > 0.6)]
    roles[firsts], has_name[layout.line_of[firsts]] = Role.NAME, True
    others = records[has_name[named]][:, (usual < 0.6) & (usual < usual.max())]
    spare = np.isin(layout.line_of, others) & (roles == Role.NAME)
    roles[spare] = chances[spare, Role.BREWERY :].argmax(axis=1) + Role.BREWERY


def _sections(roles: Positions, between: Flags) -> Iterator[tuple[Positions, Flags]]:
    """Under each heading, the names and what stands `between` them, and which are the latter."""
    if not between.any():
        return
    sections = np.cumsum(np.isin(roles, (Role.HEADING, Role.BREWERY_HEADING)) & ~between)
    between = between & (roles != Role.OTHER) & (roles != Role.NAME)
    marked = np.flatnonzero(between | (roles == Role.NAME)).tolist()
    for _, group in groupby(marked, key=sections.__getitem__):
        section = np.array(list(group))
        if np.sum(~between[section]) > 1 and between[section[0]] != between[section[-1]]:
            yield section, between[section]


def _side_prices(layout: Layout, roles: Positions) -> None:
    """A price on its own line stands between two names. The ends of a list show whose it is."""
    alone = np.bincount(layout.line_of)[layout.line_of] == 1
    is_price = alone.copy()
    is_price[alone] = [_is_only_a_price(layout.segments[at]) for at in np.flatnonzero(alone)]
    for section, prices in _sections(roles, is_price):
        runs, names = np.sum(np.diff(1 * prices, prepend=0) == 1), np.sum(~prices)
        if prices[-1]:
            roles[section[prices]] = Role.DETAIL
        elif runs == names:
            roles[section[prices]] = Role.DETAIL_AHEAD
        elif 2 * runs <= names:  # each heads the drinks that cost so much
            roles[section[prices]] = Role.HEADING


def _side_breweries(layout: Layout, roles: Positions, chances: Matrix) -> None:
    """So too for a brewery on a line with no name."""
    nameless = ~np.logical_or.reduceat(roles == Role.NAME, layout.starts)[layout.line_of]
    either = [Role.BREWERY, Role.BREWERY_AHEAD]
    # The last one has no name after it, so it may have been taken for a remark.
    is_last = np.arange(len(roles)) == layout.starts[-1]
    likely = chances[:, either].sum(axis=1) > np.where(is_last, 0.02, 0.25)
    is_brewery = nameless & (np.isin(roles, either) | likely) & (roles < Role.HEADING)
    for section, breweries in _sections(roles, is_brewery):
        if np.mean(breweries[1:] != breweries[:-1]) > 0.8:
            roles[section[breweries]] = Role.BREWERY if breweries[-1] else Role.BREWERY_AHEAD


def _is_only_a_price(segment: Segment) -> bool:
    return (not segment.text or segment.is_serving) and any(
        figure.kind == "price"
        or (figure.kind == "number" and not (figure.text.isdecimal() or is_litres(figure.value)))
        for figure in segment.figures
    )
