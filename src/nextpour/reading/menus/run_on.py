"""Menus copied from a site that puts its own style straight after each name.

In 'Foo Brewing Rock - Paper IPA IPA - American 6%' punctuation parts nothing, so the style is
taken from the end, the brewery from the start, and the name is whatever lies between.
"""

from dataclasses import replace
from functools import lru_cache

from nextpour.beer.folding import CACHED
from nextpour.reading.menus.brewery_spans import cut_after
from nextpour.reading.menus.cells import EDGES, FUSED, UNPLACED, Cell, Kind
from nextpour.reading.menus.facts import BREAK
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, brewery_length
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.style_spans import catalogue_style, style_at_end
from nextpour.reading.menus.wording import Phrase, phrase

_PLAIN_SHARE = 0.15  # of a menu's names, plainly followed by a style, for all to be read so
_LISTING_SHARE = 0.8  # of its lines that are names, for the others to be given the same chance


def reread(lines: list[Line], known: Known) -> list[Line]:
    """`lines`, read again as run-on lines if this is such a menu."""
    named = [line for line in lines if line.role is Role.NAMED]
    if not named or sum(map(_is_plainly_run_on, named)) < _PLAIN_SHARE * len(named):
        return lines
    every = len(named) >= _LISTING_SHARE * len(lines)
    return [
        _read(line, known, every) if every or line.role is Role.NAMED else line for line in lines
    ]


@lru_cache(CACHED)
def _is_plainly_run_on(line: Line) -> bool:
    """Whether the line ends in a catalogue's style, or says its style twice."""
    if not line.cells:
        return False
    last = line.cells[-1]
    if last.kind is Kind.STYLE:
        return last.joint == FUSED
    start = style_at_end(last.text)
    return bool(start) and style_at_end(last.text[:start].rstrip()) is not None


def _read(line: Line, known: Known, has_brewery: bool) -> Line:
    if any(cell.kind is Kind.STYLE and cell.joint == BREAK for cell in line.cells[2:]):
        return line  # "Name | Brewery | Style" was read rightly
    whole = _whole(line)
    leading = known.leading(whole.words) if has_brewery or line.has(Kind.BREWERY) else 0
    return _parted(line, leading, catalogue_style(whole.text) or known.style_at_end(whole.text))


@lru_cache(CACHED)
def _whole(line: Line) -> Phrase:
    parts = (part.strip() for part in line.text.split(BREAK))
    return phrase(" ".join(filter(None, parts)).rstrip(EDGES))


@lru_cache(CACHED)
def _parted(line: Line, leading: int, start: int | None) -> Line:
    text = _whole(line).text
    guessed = style_at_end(text)
    if text.endswith(UNPLACED) and not start:
        start = len(text) - len(UNPLACED)
    elif not start or (guessed and ("/" in text[guessed:start] or FUSED not in text[start:])):
        start = guessed
    if not start or not text[:start].endswith(FUSED) or text[start - 2] in EDGES:
        return line
    before = phrase(text[:start].rstrip())
    end = cut_after(before, brewery_length(before, min(leading, len(before.words)))) or 0
    name = before.text[end:].strip(EDGES) or before.text
    cells = [Cell(name, Kind.NAME, FUSED), Cell(text[start:], Kind.STYLE, FUSED)]
    brewery = [Cell(before.text[:end], Kind.BREWERY)] if end else []
    return replace(line, cells=(*brewery, *cells), role=Role.NAMED)
