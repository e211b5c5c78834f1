"""Headings that the labeller may take for drinks, or for parts of them."""

from collections import Counter
from itertools import pairwise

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
    segments, labelled, bare = layout.segments, roles.tolist(), []
    for number, (start, stop) in enumerate(pairwise(layout.starts.tolist())):
        first, is_heading = segments[start], False
        if not first.text:  # sizes, as "0.3 / 0.5", at the top of a list
            is_first = not start or labelled[start - 1] >= Role.HEADING
            is_heading = is_first and len(heading_sizes(layout.lines[number].text)) > 1
        elif stop == start + 1 and not first.figures and len(first.text) < _LONGEST:
            words = phrase(first.text)
            if is_another_time(words):
                is_heading = _opens_list(layout, roles, number)
            elif "no alcohol" in words.listed and says_alcohol_free(first.text):
                # As a detail, it speaks of the drink above.
                is_loose = labelled[start] in (Role.NAME, Role.OTHER)
                is_heading = is_loose and labelled[stop] == Role.NAME
            elif labelled[start] == Role.NAME:
                bare.append(number)
        if is_heading and not layout.lines[number].aside:
            roles[start:stop] = Role.HEADING
    if bare:
        _follow_looks(layout, roles, bare)


def _opens_list(layout: Layout, roles: Positions, number: int) -> bool:
    """'Next week' heads the drinks below, unless it is one of the lines of the drink above."""
    line, below = layout.lines[number : number + 2]
    if line.pieces[0].link:
        return False
    if not number or line.gap or line.level or line.text.endswith(":"):
        return True
    beside = (roles[layout.line_of == number + step] for step in (-1, 1))
    return line.form == "text" and not below.gap and all(Role.NAME in one for one in beside)


def _follow_looks(layout: Layout, roles: Positions, bare: list[int]) -> None:
    """A bare name over a drink is a heading if it is typed as headings are, and drinks are not."""
    has_name = np.logical_or.reduceat(roles == Role.NAME, layout.starts).tolist()
    lines = layout.lines
    doubtful = [n for n in bare if has_name[n + 1] and lines[n].form != "page"]
    if not doubtful:
        return
    titles = [lines[n] for n in np.flatnonzero(roles[layout.starts] == Role.HEADING).tolist()]
    if not has_name[0] and layout.starts[1] == 1:  # a first line of a few words heads the rest
        titles.append(lines[0])
    if not (titles or any(lines[number].level for number in doubtful)):
        return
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
