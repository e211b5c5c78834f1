"""Lines that speak of a whole list, as 'All pints $6' does, and keys to its marks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from nextpour.beer.words import word_set
from nextpour.reading.menus.figures import OPPOSED_MARKS, Figure, diet_marks
from nextpour.reading.menus.records import Heading, Record
from nextpour.reading.menus.segments import split_piece
from nextpour.reading.menus.words import phrase

_ALL = re.compile(r"(?i)\W*(?:all|every|alle|toutes|tous|tod[oa]s|tutte)\s")
_LINKING = word_set("our the of are is at cost nos les las los as os le unsere onze")
_DRAFT = word_set("draft drafts draught draughts tap taps pint pints pour pours")
_ANY_BEER = word_set("beer brew bier cerveza cerveja birr on")  # as stems
# It holds only at times or for some, or is not the price itself.
_CONDITION = re.compile(
    r"(?i)\b(?:off|from|under|over|extra|add|less|happy|until|till|members?|with|for|[ap]m"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?)\b|\d[ap]m\b"
)
_EXCEPTION = re.compile(r"(?i)\b(?:except|unless|but|apart|marked|ask|may)\b")
_KEY = re.compile(r"\W*\w{1,3}\)? ?[=:–-] ?")  # "GF = "
_SHARED = ("abv", "price", "number", "size")


class Notice(NamedTuple):
    line: int
    figures: list[Figure]
    subject: set[str]  # its words for which drinks it means, such as "cask"


def is_key(text: str) -> bool:
    """Whether it explains marks, as 'V = vegan, GF = gluten free' does."""
    found = _KEY.match(text)
    if not found or any(map(str.isdigit, text)):
        return False
    return any(mark.start == found.end() for mark in diet_marks(text[:80]))


def as_notice(text: str, line: int = 0) -> Notice | None:
    """What the line says of every drink in its list. 'All Day IPA 4.7%' is no such line."""
    opening = _ALL.match(text)
    if not opening:
        return None
    segments, marks = split_piece(text), diet_marks(text)
    figured = [s.start for s in segments if not s.text] + [mark.start for mark in marks]
    subject = phrase(text[opening.end() : min([segments[0].stop, *figured])])
    listed = subject.listed.get("beer heading", set()) | subject.listed.get("serving", set())
    if not listed or any(
        at not in listed and word not in _LINKING for at, word in enumerate(subject.words)
    ):
        return None
    if _CONDITION.search(text):
        return Notice(line, [], set())
    figures = [f for s in segments for f in s.figures if f.kind in _SHARED]
    figures += [] if _EXCEPTION.search(text) else [mark.figure for mark in marks]
    return Notice(line, figures, _stems(subject.words) - _stems(_LINKING) - _ANY_BEER)


def _stems(words: Iterable[str]) -> set[str]:
    return {"draft" if word in _DRAFT else word.rstrip("ds").removesuffix("e") for word in words}


def apply_notices(
    notices: Sequence[Notice], drinks: Sequence[Record], headings: Sequence[Heading]
) -> None:
    """Give each notice's figures to those of its drinks that do not state their own."""
    for notice in notices:
        for record in _covered(notice, drinks, headings):
            title = phrase(record.heading.text[:80] if record.heading else "")
            unmet = notice.subject - _stems(title.words)
            if unmet <= {"draft"}:  # a list is of draft beer unless it says otherwise
                figures = [f for f in notice.figures if not (unmet and f.kind == "diet")]
                record.figures += list(_lacking(record, figures))


def _covered(notice: Notice, drinks: Sequence[Record], headings: Sequence[Heading]) -> list[Record]:
    """The rest of its section; or, from the foot of a menu that is one list, all of that."""
    after = [record for record in drinks if record.lines[0] > notice.line]
    end = next((heading.line for heading in headings if heading.line > notice.line), None)
    if below := list(takewhile(lambda record: end is None or record.lines[0] < end, after)):
        return below
    return list(drinks) if len({id(record.heading) for record in drinks}) == 1 else []


def _lacking(record: Record, figures: Sequence[Figure]) -> Iterator[Figure]:
    kinds = {figure.kind for figure in record.figures}
    if not kinds.isdisjoint({"price", "bare price", "size"}):  # it is sold on terms of its own
        kinds |= {"price", "number", "size"}
    said = " ".join([record.name, record.style, *record.details, record.description[:500]])
    own = {mark.figure.text for mark in diet_marks(said)} | {f.text for f in record.figures}
    for figure in figures:
        if figure.kind == "diet":
            if own.isdisjoint(OPPOSED_MARKS.get(figure.text, ())):
                yield figure
        elif figure.kind not in kinds:
            yield figure
