"""A line cut into segments: runs of words between punctuation, each with the figures after it.

Cutting errs towards too many segments, since the labeller can join them and cannot part them.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from nextpour.beer.words import CACHED
from nextpour.reading.menus.fields import exact_field
from nextpour.reading.menus.figures import (
    Figure,
    Match,
    amount,
    diet_marks,
    find_figures,
    named_pours,
)
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.words import phrase

JOINTS = (
    *("line", "cell", "inline", "bar", "dash", "comma", "colon", "slash"),
    *("open", "close", "by", "and", "figure", "glued"),
)
"""What may stand before a segment."""

MOST_SEGMENTS = 14  # in a piece; the rest of it is one more
_WIDE = str.maketrans(
    "０１２３４５６７８９．％（）：￥／，、\u3000\xa0｜", "0123456789.%():¥/,,  |"
)
_PICTURES = "\u2190-\u21ff\u2300-\u27bf\u2b00-\u2bff\ue000-\uf8ff\U0001f000-\U0001faff\ufe0f\u20e3"
_BREAK = re.compile(
    rf"""
      (?P<cell> \t | \ \ +(?![-–—|•·(]) )
    | (?P<bar> [|•·∙…*~{_PICTURES}]+ | __+ | ==+ | --+ | \.{{4,}} | \.{{3}}(?!\w)
        | (?:\ \.){{3,}} | (?<=\ )\.\.(?!\S) | // )
    | (?P<dash> (?<!\S)[-–—]+ | [-–](?!\S) | — )
    | (?P<comma> ,(?!\d) | (?<!\d), | ; )
    | (?P<colon> :(?![\d/]) | (?<!\d):(?!/) )
    | (?P<slash> (?<!\b[wWnN])/ )
    | (?P<open> [(\[] ) | (?P<close> [)\]] )
    | (?P<by> \ by\ ) | (?P<and> \ and\ )
    """,
    re.VERBOSE,
)
_MARKS = (
    {":": "colon", ",": "comma", "(": "open"}
    | dict.fromkeys("|•·", "bar")
    | dict.fromkeys("-–—", "dash")
)
_GLUE = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")
_EDGES = " \t-–—_,;:+=<>\\"
_NUMBER = r"\d{1,4}(?:[.,·]\d\d?)?"
_NUMBERS = re.compile(rf"#?(?:{_NUMBER}|\d{{1,3}}[.,]\d{{3}})\.?(?: {_NUMBER})*")
_LAST_DECIMALS = re.compile(r"(?: (?!0\d)\d{1,3}[.,·]\d\d| (?![0-3][.,]0)\d\d?[.,]\d(?: \d\d?)?)+$")
TAP = re.compile(
    r"(?i)\s*(?:(?:tap|line|hahn|kran)\ ?\#?\d{1,3}\b[.):]?|\#\d{1,3}\b[.):]? "
    r"|\d{1,3}[.)] (?=\D)|\d\d? ?x (?=[^\W\d]))"
)
_FIRST_NUMBER = re.compile(r"\s*(\d{1,3}) (?=[^\W\d])")
_LABELS = ("name", "brewery", "style", "description", "price", "size", "abv", "ibu", "other")


class Segment(NamedTuple):
    text: str  # empty if there are only figures
    joint: str
    start: int  # in its piece's text
    stop: int
    figures: tuple[Figure, ...] = ()
    label: str = ""  # the field that a label such as "Style:" before it names
    is_serving: bool = False  # its words only say how a drink is served or marked
    piece: int = 0


def plain(text: str) -> str:
    """A piece's text as segments count its characters."""
    text = html.unescape(text) if "&" in text and ";" in text else text
    return text if text.isascii() else normalize("NFC", text).translate(_WIDE)


@lru_cache(CACHED)
def split_line(line: Line, glued: bool = False) -> list[Segment]:
    """`glued` also cuts where a paste has lost its spaces, as in 'BathamBitter'."""
    parts: list[Segment] = []
    before = ""
    for at, piece in enumerate(line.pieces):
        joint = _joint_between(before, piece)
        parts += [
            s._replace(piece=at, joint=s.joint or joint) for s in split_piece(piece.text, glued)
        ]
        before = piece.text
    parts = list(_labelled(parts))
    worded = [part for part in parts if part.text and not part.is_serving]
    segments: list[Segment] = []
    waiting: tuple[Figure, ...] = ()
    for part in parts:
        if part.text and (not part.is_serving or not (worded or segments)):
            segments.append(part._replace(figures=waiting + part.figures) if waiting else part)
            waiting = ()
        elif segments:
            segments[-1] = segments[-1]._replace(figures=segments[-1].figures + part.figures)
        else:
            waiting += tuple(_as_tap(figure) if worded else figure for figure in part.figures)
    if not segments:
        return [parts[0]._replace(joint="line", figures=waiting)] if parts else []
    return [segments[0]._replace(joint="line"), *segments[1:]]


def _joint_between(before: str, piece: Piece) -> str:
    marks = before.rstrip()[-1:] + piece.text.lstrip()[:1]
    return next(
        (_MARKS[mark] for mark in marks if mark in _MARKS), "inline" if piece.inline else "cell"
    )


def with_labels_joined(lines: Sequence[Line]) -> list[Line]:
    """Put a label that has a line to itself, as 'ABV' or 'Hops' may, before its value."""
    texts = [line.text.rstrip(": ") if len(line.pieces) == 1 else "" for line in lines]
    counts = Counter(text for text in texts if 0 < len(text) < 20)
    labels = {
        text for text, count in counts.items() if count > 1 and exact_field(text) in _LABELS[1:]
    }
    joined: list[Line] = []
    for at, line in enumerate(lines):
        if at and texts[at - 1] in labels and texts[at] not in labels and line.form != "table":
            label = joined[-1].pieces[0]._replace(text=f"{texts[at - 1]}:")
            joined[-1] = joined[-1]._replace(pieces=(label, *line.pieces))
        else:
            joined.append(line)
    return joined


def with_taps_marked(lines: Sequence[Line]) -> list[Line]:
    """Put a point after the numbers that count the lines, so that they are no part of a name."""
    found = [_FIRST_NUMBER.match(line.pieces[0].text) if line.pieces else None for line in lines]
    numbered = [(at, int(match[1])) for at, match in enumerate(found) if match]
    steps = [following[1] - one[1] for one, following in pairwise(numbered)]
    marked = list(lines)
    for at, _ in numbered if steps.count(1) > max(1, len(steps) / 2) else ():
        first, *others = lines[at].pieces
        first = first._replace(text=_FIRST_NUMBER.sub(r"\1. ", first.text, count=1))
        marked[at] = lines[at]._replace(pieces=(first, *others))
    return marked


def figures_and_tap(text: str) -> list[Match]:
    tap = TAP.match(text)
    return [*([Match(0, tap.end(), Figure("tap", 0))] if tap else ()), *find_figures(text)]


def has_tap(segment: Segment) -> bool:
    return any(figure.kind == "tap" for figure in segment.figures)


def _as_tap(figure: Figure) -> Figure:
    is_count = figure.kind == "number" and figure.value.is_integer() and len(figure.text) < 4
    return figure._replace(kind="tap") if is_count else figure


def _labelled(parts: list[Segment]) -> Iterator[Segment]:
    """Turn 'Style: Gose' into one segment that knows its field, and 'IBU: 40' into a figure."""
    label = ""
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        field = exact_field(part.text) if following and 0 < len(part.text) < 20 else ""
        is_figure = field in ("abv", "ibu") and following and not following.text
        if (
            not label
            and field in _LABELS
            and following
            and (following.joint == "colon" or is_figure)
        ):
            label = field
            continue
        if label in ("abv", "ibu", "price", "other"):
            named = [
                f._replace(kind=label, text="") if f.kind == "number" else f for f in part.figures
            ]
            part = part._replace(figures=tuple(named))
        yield part._replace(label=label, joint="bar") if label else part
        label = label if label == "other" and following and following.joint == "comma" else ""


@lru_cache(CACHED)
def split_piece(text: str, glued: bool = False) -> list[Segment]:
    text = plain(text)
    found: list[Segment] = []
    start, joint = 0, ""
    if tap := TAP.match(text):
        start = tap.end()
        found.append(Segment("", "", 0, start, (Figure("tap", 0),)))
    for first, last, figure in find_figures(text):
        if first >= start:
            found += _split_words(text, start, first, joint, glued)
            after_colon = text[:first].rstrip(" *_").endswith(":")
            found.append(Segment("", "colon" if after_colon else joint, first, last, (figure,)))
            start, joint = last, "figure"
    found += _split_words(text, start, len(text), joint, glued)
    if len(found) > 3 * MOST_SEGMENTS:
        found = found[: 2 * MOST_SEGMENTS] + found[-MOST_SEGMENTS:]
    return found


def _split_words(text: str, start: int, stop: int, joint: str, glued: bool) -> Iterator[Segment]:
    breaks = [(b.start(), b.end(), b.lastgroup or "") for b in _BREAK.finditer(text, start, stop)]
    if glued and (glue := _GLUE.search(text, start, min(stop, 40))):
        breaks = sorted([*breaks, (glue.start(), glue.end(), "glued")])
    count = 0
    for first, last, kind in [*breaks, (stop, stop, "end")]:
        words = text[start:first]
        if kind != "end" and (count >= MOST_SEGMENTS or not _parts(words, kind, text[last:stop])):
            continue
        if segment := _segment(words, start, joint):
            yield segment
            joint, count = kind, count + 1
        elif joint in ("close", "figure", "cell") or (joint and kind in ("bar", "open")):
            joint = kind if joint != "colon" else joint
        start = last


def _parts(before: str, kind: str, after: str) -> bool:
    """Whether a mark of this kind ends a segment here. Within a sentence few do."""
    if kind in ("cell", "bar"):
        return True
    if kind == "by":  # not in "Death by Chocolate"
        maker = phrase(after[:60]).terms
        return bool(maker) and not all(term.meaning for term in maker) and not _is_prose(before)
    if kind == "and":  # "amber ale and field day lager"
        sides = phrase(before).terms[-1:] + phrase(after[:60]).terms[-1:]
        return len(sides) == 2 and all(term.is_noun for term in sides) and not _is_prose(before)
    return not _is_prose(before)


def _is_prose(text: str) -> bool:
    words = text.split(maxsplit=12)
    return len(words) > 11 or (len(words) > 5 and sum(word.islower() for word in words) > 4)


def _segment(words: str, start: int, joint: str) -> Segment | None:
    text = words.strip(_EDGES).lstrip("%. ")
    if not any(map(str.isalnum, text)):
        return None
    start += words.index(text)
    stop = start + len(text)
    if _NUMBERS.fullmatch(text) and "brand" not in phrase(text).listed:
        return Segment("", joint, start, stop, _numbers(text))
    figures: tuple[Figure, ...] = ()
    if last := _LAST_DECIMALS.search(text[-40:]):
        text, figures = text[: -len(last[0])].rstrip(_EDGES), _numbers(last[0])
    if len(text) < 60 and (marks := _serving(text)) is not None:
        return Segment(text, joint, start, start + len(text), marks + figures, is_serving=True)
    return Segment(text, joint, start, start + len(text), figures)


def _numbers(text: str) -> tuple[Figure, ...]:
    written = [number.strip("#.") for number in text.split()]
    return tuple(Figure("number", amount(number), number) for number in written)


def _serving(text: str) -> tuple[Figure, ...] | None:
    """The pours, prices and marks in words that say nothing else, as 'Pint 6' and 'VG GF' do."""
    marks = diet_marks(text)
    rest = text
    for mark in reversed(marks):
        rest = rest[: mark.start] + rest[mark.stop :]
    words = phrase(rest)
    listed = words.listed.get("serving", ())
    if not (marks or listed) or any(
        at not in listed and not word.isdecimal() and word not in ("and", "or")
        for at, word in enumerate(words.words)
    ):
        return None
    if words.words[:1] == words.words[2:] != ():  # "Half & Half"
        return None
    figures = [mark.figure for mark in marks]
    for part in re.split(rf"({_NUMBER})", rest):
        figures += _numbers(part) if part[:1].isdecimal() else named_pours(part)
    return (*figures, Figure("serving", 0))
