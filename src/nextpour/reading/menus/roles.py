"""The labeller: the part that each segment plays in its menu.

A segment is judged by its words, figures and look, by its neighbours, and by its *slots*: the
segments that stand in the same place in other records. That is how the record that a menu repeats
settles what one line leaves in doubt.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Ints
from nextpour.beer.names import COMPANY_WORDS
from nextpour.beer.words import CACHED, STYLE
from nextpour.reading.menus.fields import exact_field
from nextpour.reading.menus.figures import RARELY_BEER, Figure
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.names import is_marked_brewery, is_style, marked_brewery
from nextpour.reading.menus.network import (
    Matrix,
    Positions,
    Weights,
    brewery_likeness,
    classify,
    graph_of,
    numbered,
)
from nextpour.reading.menus.segments import JOINTS, Segment, split_line
from nextpour.reading.menus.words import HEADINGS, phrase


class Role(IntEnum):
    NAME = 0  # of anything on sale; each starts a record
    NAME_MORE = 1
    BREWERY = 2  # these four belong to the name before them
    STYLE = 3
    DETAIL = 4
    DESCRIPTION = 5
    BREWERY_AHEAD = 6  # these three to the name after them
    STYLE_AHEAD = 7
    DETAIL_AHEAD = 8
    HEADING = 9
    BREWERY_HEADING = 10
    OTHER = 11


AHEAD = Role.BREWERY_AHEAD - Role.BREWERY  # from a role to the same one before its name
GOODS = ("wine", "spirit", "cocktail", "soft", "food")
LISTS = (
    *(*HEADINGS, "page heading", "beer", "brand", *GOODS, "page", "time", "serving", "badge"),
    *("sold out", "prose", "tasting", "recipe", "place", "region"),
)
_HINTS = ("name", "brewery", "style", "description", "section", "price", "abv", "other")
_FORMS = ("html", "page")
_FIGURES = ("abv", "price", "size", "ibu", "crowd", "number", "tap", "diet", "serving", "other")
_CONTACT = re.compile(r"(?i)@\w|www\.|https?:|\.(?:com|org|net|co\.uk)\b|©|\d[\d ()-]{6,}\d|\d{5}")
_CLOCK = re.compile(r"(?i)\d ?[ap]\.?m\b|\d[:h]\d\d|\d/\d\d?/\d|\b(?:19|20)\d\d\b")
_GLUED = re.compile(r"[^a-z]?.{0,25}[a-z]{3}[A-Z]")
_GAP = 0.4  # of a line, that sets the next one apart
_READ = 140  # characters of a segment

IsBrewery = Callable[[str], bool]


class TextFeatures(NamedTuple):
    summary: list[float]  # the classifier of kinds sees these too
    detail: list[float]


@lru_cache(CACHED)
def text_features(text: str) -> TextFeatures:
    found = phrase(text[:_READ])
    written, terms = [word[0] for word in found.found], found.terms
    count = max(len(written), 1)
    share = {name: len(positions) / count for name, positions in found.listed.items()}
    styled = sum(bool(term.meaning) for term in terms) / max(len(terms), 1)
    last = found.words[-1] if written else ""
    plural = (
        bool(terms)
        and terms[-1].is_noun
        and last[-1] == "s"
        and not last.endswith(("ls", "ss", "les"))
    )
    summary = [
        not text,
        min(math.log1p(len(text)) / 4, 1.4),
        len(written) > 7,
        text.isupper(),
        sum(word.islower() for word in written) / count,
        text.endswith((".", "!", "。")),
        styled,
        found.has_noun,
        len(text) < 60 and is_style(found),
        is_marked_brewery(found),
        "brand" in share,
        max(share.get(name, 0) for name in (*HEADINGS, "page heading")) == 1
        or (plural and styled == 1),
        max(share.get(name, 0) for name in GOODS),
        max(share.get(name, 0) for name in ("page", "page heading", "time")),
        found.only("place", "region"),
        brewery_likeness(found.words),
        bool(_CONTACT.search(text) or _CLOCK.search(text)),
    ]
    detail = [
        *(share.get(name, 0) for name in LISTS),
        *(name in share for name in ("beer heading", "beer", *GOODS, "page", "sold out", "place")),
        *(len(written) == words for words in (1, 2, 3)),
        len(written) > 14,
        text[:1].islower(),
        text[:1].isdigit(),
        text[-1:].isdigit(),
        text.endswith("?"),
        ". " in text,
        "&" in text,
        text[:1] in ("'", '"', "“", "‘"),
        max(text, default="") > "\u036f",
        len(text) < 4,
        plural,
        bool(terms) and terms[-1].is_noun,
        bool(terms) and bool(terms[0].meaning),
        any(term.weight >= STYLE for term in terms),
        marked_brewery(found.words) > 0,
        0 in found.listed.get("brand", ()),
        count - 1 in found.listed.get("prose", ()),
        bool(_CONTACT.search(text)),
        0 < len(text) < 20 and bool(exact_field(text)),
    ]
    return TextFeatures([float(value) for value in summary], [float(value) for value in detail])


@lru_cache(CACHED)
def figure_features(figures: tuple[Figure, ...]) -> TextFeatures:
    kinds = Counter(figure.kind for figure in figures)
    abv = next((figure.value for figure in figures if figure.kind == "abv"), -1)
    sizes = [figure.value for figure in figures if figure.kind == "size"]
    summary = ["abv" in kinds, "price" in kinds, "number" in kinds, "size" in kinds, "tap" in kinds]
    detail = [
        *(min(kinds[kind], 3) / 2 for kind in _FIGURES),
        *(low <= abv < high for low, high in ((0, 1), (1, 9), (9, 11.5), (11.5, 15.1))),
        abv >= RARELY_BEER,
        any(size < 80 for size in sizes),
        any(100 <= size <= 200 for size in sizes),
        any(280 <= size <= 660 for size in sizes),
        750 in sizes,
    ]
    return TextFeatures([float(value) for value in summary], [float(value) for value in detail])


def _one_hot(value: object, choices: Sequence[object]) -> list[bool]:
    return [value == choice for choice in choices]


class _LineFeatures(NamedTuple):
    segments: list[Segment]
    rows: Matrix  # for each segment
    keys: Ints  # for each, hashes of its place in the line, of that with its look, and of its text
    marked: set[str]  # the breweries that its words mark


@lru_cache(CACHED)
def _line_features(line: Line, glued: bool) -> _LineFeatures:
    segments = split_line(line, glued)
    size = math.log(line.size) * 2 if line.size else 0.0
    worded = any(segment.text for segment in segments)
    set_as = line.level, line.indent, line.listed, round(line.size * 4), line.gap > _GAP, worded
    rows, keys = [], []
    for at, segment in enumerate(segments):
        piece, place = line.pieces[segment.piece], (at, segment.joint)
        look = place, set_as, piece.element, piece.bold, segment.text.isupper()
        keys.append((hash(place), hash(look), hash(segment.text.lower())))
        words, figures = text_features(segment.text), figure_features(segment.figures)
        following = segments[at + 1].joint if at + 1 < len(segments) else "line"
        said = segment.label or piece.field
        rows.append(
            [
                *(0, 0, *words.summary, *figures.summary),  # the first two depend on the menu
                *(at == 0, min(line.gap, 2) / 2, max(min(size, 1.5), -1), line.level > 0),
                *(piece.bold, line.listed, line.indent, line.aside),
                *(segment.joint in ("comma", "slash", "and"), segment.joint in ("cell", "bar")),
                *(*words.detail, *figures.detail),
                *(*_one_hot(segment.joint, JOINTS), *_one_hot(following, JOINTS)),
                *_one_hot(said or piece.hint, _HINTS),
                *(bool(said), piece.link, segment.is_serving, line.is_header),
                *(*_one_hot(line.form, _FORMS), *_one_hot(min(line.level, 4), (1, 2, 3, 4))),
                *(min(at, 6) / 4, min(len(segments), 8) / 4, line.text.endswith(":")),
            ]
        )
    marked = {_marked_start(segment.text) for segment in segments}
    return _LineFeatures(segments, np.array(rows, np.float32), np.array(keys, np.int64), marked)


_REPEATED, _KNOWN_BREWERY, _EMPTY, _LONG, _ABV, _PRICE, _NUMBER = 0, 1, 2, 4, 19, 20, 21  # columns


class Layout:
    """A menu's segments, and what the labeller sees of each."""

    def __init__(self, lines: Sequence[Line], is_brewery: IsBrewery) -> None:
        texts = [line.pieces[0].text for line in lines if line.pieces and line.form == "text"]
        self.glued = 2 * sum(bool(_GLUED.match(text)) for text in texts) > len(texts) > 3
        found = [_line_features(line, self.glued) for line in lines]
        self.lines = [line for line, one in zip(lines, found, strict=True) if one.segments]
        parts = [one for one in found if one.segments]
        self.segments = [segment for part in parts for segment in part.segments]
        if not parts:
            return
        counts = np.array([len(part.segments) for part in parts])
        self.line_of = np.arange(len(parts)).repeat(counts)
        self.starts = counts.cumsum() - counts
        own = np.concatenate([part.rows for part in parts])
        place, look, text = np.concatenate([part.keys for part in parts]).T
        self.is_worded = own[:, _EMPTY] == 0
        own[:, _REPEATED] = _company(numbered(text)) * self.is_worded
        marked = set[str]().union(*(part.marked for part in parts))
        own[:, _KNOWN_BREWERY] = [
            2 < len(s.text) < 50 and (s.text.lower() in marked or is_brewery(s.text))
            for s in self.segments
        ]
        self.has_strength, self.is_brewery = own[:, _ABV] > 0, own[:, _KNOWN_BREWERY] > 0
        # Three notions of 'the same place': by look, by the line's shape, and by the figures.
        by_line = (place + keys[self.line_of] for keys in self._line_keys(own, counts))
        slots = [numbered(keys) for keys in (look, *by_line)]
        self.graph = graph_of(self.line_of, 3, slots)
        sizes = [*map(_company, slots), np.full(len(own), len(parts) / (len(parts) + 15))]
        self.rows = np.concatenate([own, np.array(sizes, np.float32).T], axis=1)

    def _line_keys(self, own: Matrix, counts: Ints) -> tuple[Ints, Ints]:
        """A number for each line's shape with its neighbours', and one for how far a figure is."""
        marks = np.maximum.reduceat(own[:, [_ABV, _PRICE, _NUMBER, _LONG]], self.starts) > 0
        worded = np.logical_or.reduceat(self.is_worded, self.starts)
        gaps = [line.gap > _GAP for line in self.lines]
        shapes = np.concatenate([[63], marks @ [2, 4, 4, 16] + 32 * worded + gaps, [63]])
        around = (shapes[:-2] * 64 + shapes[1:-1]) * 64 + shapes[2:]
        anchored = marks[:, 0] if marks[:, 0].sum() > 1 else marks[:, 1] | marks[:, 2]
        anchors = np.concatenate([[-9], anchored.nonzero()[0], [len(anchored) + 9]])
        numbers = np.arange(len(anchored))
        following = anchors.searchsorted(numbers)
        until = np.minimum(anchors[following] - numbers, 6)
        since = np.minimum(numbers - anchors[following - 1], 6)
        return around * 8 + np.minimum(counts, 5), until * 8 + since * (until > 3)

    def chances(self, weights: Weights) -> Matrix:
        """Each segment's chance of each role."""
        if not self.segments:
            return np.zeros((0, len(Role)), np.float32)
        return classify(weights, "role", self.rows, self.graph)


@lru_cache(CACHED)
def _marked_start(text: str) -> str:
    """'hollow oak', if the text starts with 'Hollow Oak Brewing'."""
    words = phrase(text[:_READ]).words
    return " ".join(word for word in words[: marked_brewery(words)] if word not in COMPANY_WORDS)


def _company(groups: Positions) -> Matrix:
    """From 0 towards 1: how many others are in each row's group."""
    others = np.bincount(groups)[groups].astype(np.float32) - 1
    return others / (others + 2.5)
