"""Names that run straight on into their styles, as in 'Rock - Paper IPA IPA - American'.

Punctuation parts nothing there, so the style is taken from the end. That is done only where a menu
plainly writes so, since 'Sun Dog IPA' is elsewhere a whole name.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from nextpour.beer.words import CACHED
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.names import EDGES, catalogue_style, style_at_end
from nextpour.reading.menus.records import Record
from nextpour.reading.menus.words import phrase

_PLAIN_SHARE = 0.15  # of a menu's names, plainly followed by a style, for all to be read so
_LIST_SHARE = 0.7  # of a text's lines, ending in a style, for it to be a list of such lines
_STRENGTH = re.compile(r" \d\d?(?:[.,]\d+)? ?%$")
_SEPARATOR = re.compile(r" [-–—|•·/] |[,:] |  |\d[.)] ")


def with_run_on_rows(lines: Sequence[Line], known: Known) -> Sequence[Line]:
    """Where each line is a name, a style and perhaps a strength, the lines as a table's rows."""
    typed = {
        at: line.pieces[0].text.strip()
        for at, line in enumerate(lines)
        if line.form == "text" and len(line.pieces) == 1 and not line.level
    }
    texts = {at: _STRENGTH.sub("", text) for at, text in typed.items()}
    worded = sum(not text[-1:].isdigit() for text in texts.values())
    if worded < _LIST_SHARE * len(lines) or not _run_on(list(texts.values())):
        return lines
    starts = {at: start for at, text in texts.items() if (start := _style_start(text, known))}
    parted = sum(bool(_SEPARATOR.search(texts[at][:start])) for at, start in starts.items())
    if len(starts) < _LIST_SHARE * len(lines) or 2 * parted > len(starts):
        return lines
    rows = list(lines)
    for at, text in texts.items():
        if at in starts or text != typed[at]:
            start, struck = starts.get(at, len(text)), lines[at].pieces[0].struck
            cells = {"brewery": "", "style": text[start:], "abv": typed[at][len(text) :]}
            name = Piece(text[:start].rstrip(EDGES), "name", struck=struck)
            pieces = (name, *(Piece(cell.strip(), field) for field, cell in cells.items()))
            rows[at] = lines[at]._replace(pieces=pieces)
    return rows


def part_styles(records: Sequence[Record], known: Known) -> None:
    """Part name from style in records that the labeller found."""
    free = [record for record in records if not record.in_table]
    texts = list(map(_name_and_style, free))
    everywhere = _run_on(texts)
    for record, text in zip(free, texts, strict=True):
        start = _style_start(text, known) if everywhere else _marked_style_start(text)
        if start and start <= len(record.name) + 1:
            record.name, record.style = text[:start].rstrip(EDGES), text[start:]


def _name_and_style(record: Record) -> str:
    """The two as they stand, if the name may hold some of the style."""
    if not record.style:
        return record.name
    return record.run_on if any(term.meaning for term in phrase(record.name).terms[-1:]) else ""


def _run_on(texts: Sequence[str]) -> bool:
    return sum(map(_is_plainly_run_on, texts)) >= _PLAIN_SHARE * len(texts)


@lru_cache(CACHED)
def _is_plainly_run_on(text: str) -> bool:
    """Whether the text ends in a catalogue's style, or says its style twice."""
    if start := catalogue_style(text):
        return text[start - 2] not in EDGES
    start = style_at_end(text)
    before = text[: start or 0].rstrip()
    return bool(before) and before[-1] not in EDGES and style_at_end(before) is not None


def _marked_style_start(text: str) -> int | None:
    """Where a style starts that its own dash or stroke shows to be no part of the name."""
    start, guessed = catalogue_style(text), style_at_end(text)
    if guessed and "/" in text[guessed : start or None]:
        start = guessed
    return start if start and text[start - 1] == " " else None


def _style_start(text: str, known: Known) -> int | None:
    start, guessed = catalogue_style(text) or known.style_at_end(text), style_at_end(text)
    if not start or (guessed and ("/" in text[guessed:start] or " " not in text[start:])):
        start = guessed
    if not start and text.endswith(" Other"):
        start = len(text) - len("Other")
    return start if start and text[start - 1] == " " else None
