"""Headings that the labeller may take for drinks, or for parts of them."""

from collections import Counter

import numpy as np

from nextpour.reading.menus.drinks import says_alcohol_free
from nextpour.reading.menus.gone import is_another_time
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.names import is_style
from nextpour.reading.menus.network import Positions
from nextpour.reading.menus.roles import Layout, Role
from nextpour.reading.menus.sizes import heading_sizes
from nextpour.reading.menus.words import phrase

_LONGEST = 60  # characters
_INITIALS = 4  # letters, at most, that are in capitals anyway: IPA, DIPA, ESB


def find_headings(layout: Layout, roles: Positions) -> None:
    """Give them their role. Each has a line of the menu below it."""
    starts, segments = layout.starts.tolist(), layout.segments
    bare = []
    for number, line in enumerate(layout.lines[:-1]):
        first, stop = segments[starts[number]], starts[number + 1]
        if not first.text:
            if _heads_columns(layout, roles, number):
                roles[starts[number] : stop] = Role.HEADING
        elif stop == starts[number] + 1 and not first.figures and len(first.text) < _LONGEST:
            if is_another_time(phrase(first.text)):
                is_heading = _opens_list(layout, roles, number)
            else:  # as a detail, "Alcohol free" speaks of the drink above
                is_loose = roles[starts[number]] in (Role.NAME, Role.OTHER) and not line.aside
                is_heading = is_loose and says_alcohol_free(first.text) and roles[stop] == Role.NAME
                bare += [number] * (line.form != "page")
            if is_heading:
                roles[starts[number]] = Role.HEADING
    if bare:
        _follow_looks(layout, roles, bare)


def _heads_columns(layout: Layout, roles: Positions, number: int) -> bool:
    """Whether it is sizes, as '0.3 / 0.5', at the top of a list."""
    is_first = not number or roles[layout.starts[number] - 1] in (Role.HEADING, Role.OTHER)
    return is_first and len(heading_sizes(layout.lines[number].text)) > 1


def _opens_list(layout: Layout, roles: Positions, number: int) -> bool:
    """'Next week' heads the drinks below, unless it is one of the lines of the drink above."""
    line, below = layout.lines[number : number + 2]
    if line.aside or line.pieces[0].link:
        return False
    if not number or line.gap or line.level or line.text.endswith(":"):
        return True
    beside = (roles[layout.line_of == number + step] for step in (-1, 1))
    return line.form == "text" and not below.gap and all(Role.NAME in one for one in beside)


def _follow_looks(layout: Layout, roles: Positions, bare: list[int]) -> None:
    """A bare name over a drink is a heading if it is typed as headings are, and drinks are not."""
    has_name = np.logical_or.reduceat(roles == Role.NAME, layout.starts).tolist()
    doubtful = [number for number in bare if has_name[number] and has_name[number + 1]]
    if not doubtful:
        return
    lines = layout.lines
    titles = [lines[n] for n in np.flatnonzero(roles[layout.starts] == Role.HEADING).tolist()]
    titles += [lines[0]] * (bare[0] == 0 and not has_name[0])
    looks = Counter(_look(line) for line, named in zip(lines, has_name, strict=True) if named)
    usual, titled = looks.most_common(1)[0][0], set(map(_look, titles))
    are_styles = any(map(_is_a_style, titles))
    for number in doubtful:
        line, below = lines[number : number + 2]
        look = _look(line)
        if line.form == "html":  # where a drink's name is often a heading too
            is_heading = look in titled and line.level > below.level == usual[0] == 0
        elif look != usual and _look(below) == usual:
            is_heading = line.level > below.level or look in titled or _is_a_style(line)
        else:  # "Stout", in a list that began with "Lager"
            is_heading = (
                are_styles and look in titled and _is_a_style(line) and not _is_a_style(below)
            )
        if is_heading:
            roles[layout.starts[number]] = Role.HEADING


def _look(line: Line) -> tuple[int, bool, bool, bool]:
    capitals = len(line.text) > _INITIALS and line.text.isupper()
    return line.level, capitals, line.listed, line.indent


def _is_a_style(line: Line) -> bool:
    """One word, since 'Oatmeal Stout' is as likely the name of a brewery's own."""
    words = phrase(line.text[:_LONGEST])
    return len(words.words) == 1 and is_style(words)
