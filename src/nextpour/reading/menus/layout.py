"""Boxes of text on a photo or a PDF's page, as lines in reading order.

The page is cut again and again along its gutters (an XY-cut). A gutter between a table's columns
looks like one between two lists, so what stands on either side decides whether to cut.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats
from nextpour.reading.menus.fields import exact_field
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.names import is_marked_brewery, is_style
from nextpour.reading.menus.segments import Segment, split_piece
from nextpour.reading.menus.words import HEADINGS, phrase

MOST_BOXES = 3_000  # on one page
_WORD_GAP = 0.7  # of the type's height: nearer boxes are one run of text
_TAP_NUMBER = re.compile(r"[ #]*(\d{1,3})[ .)]*")
_FANNED = 0.12  # radians, at most, between lines that are level on the page
_GUTTERS_TRIED = 12


class Box(NamedTuple):
    left: float
    right: float
    middle: float  # from the top
    height: float
    pieces: tuple[Piece, ...]
    legibility: float = 1.0

    @property
    def segments(self) -> list[Segment]:
        return [segment for piece in self.pieces for segment in split_piece(piece.text)]


def levelled_boxes(corners: Floats, texts: Sequence[str], scores: Sequence[float]) -> list[Box]:
    """`corners` holds each text's four (x, y), clockwise from the top left."""
    level = _levelled(np.asarray(corners, dtype=np.float64))
    x, y = level[..., 0], level[..., 1]
    heights = np.maximum(y[:, 2:].mean(1) - y[:, :2].mean(1), 1)
    pieces = [(Piece(text),) for text in texts]
    return list(map(Box, x.min(1), x.max(1), y.mean(1), heights, pieces, scores))


def _levelled(corners: Floats) -> Floats:
    """Undo the camera's tilt, and then the fanning of lines in a photo taken from one side."""
    run = corners[:, [1, 2]].mean(1) - corners[:, [0, 3]].mean(1)
    angles = np.arctan2(run[:, 1], run[:, 0])
    # A long line's angle is far surer than a short one's.
    weights = np.hypot(*run.T) ** 2 + 1
    tilt = np.quantile(angles, 0.5, weights=weights, method="inverted_cdf")
    cos, sin = np.cos(tilt), np.sin(tilt)
    level: Floats = (corners - corners.mean((0, 1))) @ np.array([[cos, -sin], [sin, cos]])
    weights *= np.abs(angles - tilt) < _FANNED  # a slanted title or logo says nothing of the page
    design = np.column_stack([weights, weights * level[..., 1].mean(1)])
    start, growth = np.linalg.lstsq(design, weights * (angles - tilt))[0]
    level[..., 1] -= (start + growth * level[..., 1]) * level[..., 0]
    return level


def page_lines(boxes: list[Box]) -> list[Line]:
    if not boxes:
        return []
    usual = median(box.height for box in boxes)
    columns = [_rows(column) for column in _columns(_with_figures(_runs(boxes)), usual) if column]
    steps = [b[0].middle - a[0].middle for rows in columns for a, b in pairwise(rows)]
    step = max(float(np.quantile(steps, 0.25)), usual / 2) if steps else usual
    lines = []
    for rows in columns:
        edge, above = min(row[0].left for row in rows), -np.inf
        for row in rows:
            first, whole = row[0], _joined(row)
            gap = min(max((first.middle - above) / step - 1, 0), 2)
            indent = first.left - edge > usual
            size = first.height / usual
            lines.append(
                Line(whole.pieces, "page", gap, size, 0, indent, legibility=whole.legibility)
            )
            above = first.middle
    return lines


def _in_line(one: Box, other: Box) -> bool:
    return abs(one.middle - other.middle) < 0.5 * max(one.height, other.height)


def _rows(boxes: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.middle):
        beside = rows and all(
            min(b.right, box.right) - max(b.left, box.left) < box.height for b in rows[-1]
        )
        if beside and _in_line(rows[-1][0], box):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row) for row in rows]


def _joined(row: list[Box]) -> Box:
    pieces = list(row[0].pieces)
    for before, box in pairwise(row):
        pieces += [box.pieces[0]._replace(inline=_are_near(before, box)), *box.pieces[1:]]
    legibility = min(box.legibility for box in row)
    return row[0]._replace(right=row[-1].right, pieces=tuple(pieces), legibility=legibility)


def _linked(boxes: list[Box], is_linked: Callable[[int, int], bool]) -> list[Box]:
    """Join each box to the nearest at its left on the same row, where `is_linked` says so."""
    left, right, middle, height = np.array([box[:4] for box in boxes]).T
    owners = list(range(len(boxes)))
    groups: dict[int, list[Box]] = {}
    for at in np.argsort(left).tolist():
        apart = np.abs(middle - middle[at]) / np.maximum(height, height[at])
        before = np.flatnonzero(
            (apart < 0.55) & (right < left[at] + height[at]) & (left < left[at])
        )
        if len(before):
            nearest = int(before[np.argmin(4 * height[at] * apart[before] - right[before])])
            owners[at] = owners[nearest] if is_linked(nearest, at) else at
        groups.setdefault(owners[at], []).append(boxes[at])
    return [_joined(group) for group in groups.values()]


def _runs(boxes: list[Box]) -> list[Box]:
    return _linked(boxes, lambda one, other: _are_near(boxes[one], boxes[other]))


def _are_near(one: Box, other: Box) -> bool:
    return other.left - one.right < _WORD_GAP * min(one.height, other.height)


def _with_figures(boxes: list[Box]) -> list[Box]:
    """Join a text to its tap number and its figures, so that no gutter parts them."""
    left, _, middle, _ = np.array([box[:4] for box in boxes]).T
    wordy, taps = np.array(list(map(_has_words, boxes))), _tap_numbers(boxes)

    def is_its_figure(owner: int, at: int) -> bool:
        if wordy[at] or at in taps:
            return owner in taps and bool(wordy[at])
        # Text that starts in between, a little above or below, is another column's.
        between = wordy & (left > boxes[owner].right) & (left < left[at] - boxes[at].height)
        apart = np.abs(middle[between] - middle[at]) / boxes[at].height
        return bool((apart < 4).sum() < 2 and not (apart < 2).any())

    return _linked(boxes, is_its_figure)


def _tap_numbers(boxes: list[Box]) -> set[int]:
    """The boxes that count down a column by one."""
    numbers: dict[int, list[int]] = {}
    for at, box in enumerate(boxes):
        if found := _TAP_NUMBER.fullmatch(box.pieces[0].text):
            numbers.setdefault(int(found[1]), []).append(at)

    def follows(at: int, number: int) -> list[int]:
        box = boxes[at]
        return [
            other
            for other in numbers.get(number, [])[:20]
            if abs(boxes[other].right - box.right) < box.height
            and 0 < boxes[other].middle - box.middle < 6 * box.height
        ]

    runs = (
        (first, second, third)
        for number, starts in numbers.items()
        for first in starts[:20]
        for second in follows(first, number + 1)
        for third in follows(second, number + 2)
    )
    return {at for run in runs for at in run}


def _columns(boxes: list[Box], usual: float) -> Iterator[list[Box]]:
    pending = [boxes]
    while pending:
        block = pending.pop()
        parts = _cut(block, usual)
        if parts is None:
            yield block
        else:
            pending += reversed([part for part in parts if part])


def _cut(boxes: list[Box], usual: float) -> list[list[Box]] | None:
    """What is above, left of, right of and below the longest gutter between two lists."""
    headers = [row for row in _rows(boxes) if _heads_one_table(row)]
    for x, top, bottom in _gutters(boxes, usual)[:_GUTTERS_TRIED]:
        inside = [box for box in boxes if top < box.middle < bottom]
        left, right = [b for b in inside if b.left < x], [b for b in inside if b.left >= x]
        under = any(r[0].right < x < r[-1].left and r[0].middle < bottom for r in headers)
        if not (under and _are_level(left, right)) and _are_two_lists(left, right, usual):
            edges = [top, *_shared_headings(left, right, usual), bottom]
            return [
                [box for box in boxes if box.middle <= top],
                *(
                    [box for box in side if upper <= box.middle < lower]
                    for upper, lower in pairwise(edges)
                    for side in (left, right)
                ),
                [box for box in boxes if box.middle >= bottom],
            ]
    return None


def _heads_one_table(row: list[Box]) -> bool:
    """Whether it names several columns, each once. Two tables side by side repeat theirs."""
    if len(row) < 3:
        return False
    fields = [exact_field(piece.text) for box in row for piece in box.pieces]
    named = [field for field in fields if field not in ("", "other", "price", "size")]
    return "name" in named and 2 < len(named) == len(set(named))


def _are_level(left: list[Box], right: list[Box]) -> bool:
    """Whether nearly every row of one side goes on in the other."""
    ours, theirs = _rows(left), _rows(right)
    return len(_rows(left + right)) < 1.2 * max(len(ours), len(theirs))


def _gutters(boxes: list[Box], usual: float) -> list[tuple[float, float, float]]:
    """Where a line runs down between boxes, from and to which height; the longest first."""
    if len(boxes) < 4:
        return []
    left, right, middle = np.array([box[:3] for box in boxes]).T
    found: dict[tuple[int, int, int], tuple[float, float, float]] = {}
    for x in np.unique(np.floor(left / usual * 3) * usual / 3)[1:] - 1e-6:
        crossing = (left < x) & (right > x + 0.3 * usual)
        edges = np.concatenate([[-np.inf], np.sort(middle[crossing]), [np.inf]])
        before, after = (
            np.bincount(np.searchsorted(edges, middle[side]), minlength=len(edges))
            for side in (~crossing & (left < x), left >= x)
        )
        for at in np.flatnonzero((before > 1) & (after > 1)):
            margin = 0.4 * usual  # what stands beside a crossing box stays with it
            gutter = (x, edges[at - 1] + margin, edges[at] - margin)
            found.setdefault(
                (before[at] + after[at], min(before[at], after[at]), before[at]), gutter
            )
    return [found[key] for key in sorted(found, reverse=True)]


def _is_heading(box: Box, usual: float) -> bool:
    text = " ".join(piece.text for piece in box.pieces)
    return box.height > 1.45 * usual or phrase(text).only(*HEADINGS)


def _shared_headings(left: list[Box], right: list[Box], usual: float) -> list[float]:
    """The heights of headings at the left that stand over both columns."""
    if any(_is_heading(box, usual) for box in right):
        return []
    lowest = max(box.middle for box in right)
    headings = [box for box in left if _is_heading(box, usual) and box.middle < lowest]
    alone = [box for box in headings if not any(_in_line(box, other) for other in right)]
    return sorted(box.middle for box in alone) if len(alone) == len(headings) else []


def _are_two_lists(left: list[Box], right: list[Box], usual: float) -> bool:
    """Whether each side has drinks of its own, where a table would have one drink's cells."""
    if len(left) < 2 or len(right) < 2:
        return False
    left_rows, right_rows = _rows(left), _rows(right)
    ends, starts = [row[-1] for row in left_rows], [row[0] for row in right_rows]
    if starts[0].middle > ends[-1].middle or ends[0].middle > starts[-1].middle:
        return False  # one is wholly below the other
    if _share(ends, _has_words) < 0.3 or _share(starts, _has_words) < 0.5:
        return False
    pairs = [(end, start) for start in starts for end in ends if _in_line(end, start)]
    if any(_are_headings(*pair) for pair in pairs[:3]):
        return False
    ours, theirs = _figures(left_rows), _figures(right_rows)
    level = len(pairs) / min(len(ends), len(starts))
    if ours & theirs or level < 0.7 or _share(starts, _is_numbered) > 0.7:
        return True
    if abs(_share(starts, _is_detail) - _share(ends, _is_detail)) > 0.35:
        return False
    if len(pairs) < 0.75 * max(len(ends), len(starts)) or "price" in ours:
        return True
    sides = [[row[0] for row in left_rows], starts]
    if all(any(_is_heading(box, usual) for box in side) for side in sides):
        return True
    return not theirs and any(
        all(_share(side, test) > 0.3 for side in sides) for test in (_names_a_style, _names_a_brand)
    )


def _share(boxes: list[Box], test: Callable[[Box], bool]) -> float:
    return fmean(map(test, boxes))


def _are_headings(one: Box, other: Box) -> bool:
    fields = {exact_field(one.pieces[-1].text), exact_field(other.pieces[0].text)}
    return len(fields - {""}) == 2


def _figures(rows: list[list[Box]]) -> set[str]:
    """Which of prices and strengths are common among these rows."""
    kinds = [
        {
            "price" if f.kind == "number" else f.kind
            for b in row
            for s in b.segments
            for f in s.figures
        }
        for row in rows
    ]
    return {kind for kind in ("price", "abv") if fmean(kind in row for row in kinds) >= 0.2}


def _has_words(box: Box) -> bool:
    return any(len(segment.text) > 1 and not segment.is_serving for segment in box.segments)


def _is_numbered(box: Box) -> bool:
    return bool(_TAP_NUMBER.fullmatch(box.pieces[0].text)) and len(box.pieces) > 1


def _is_detail(box: Box) -> bool:
    """Whether it says something of a drink, and is hardly its name."""
    first, *others = [phrase(segment.text) for segment in box.segments] or [phrase("")]
    placed = any(words.only("place", "region") for words in (first, *others))
    wordy = len(first.words) > 7 or first.text[:1].islower()
    return is_style(first) or is_marked_brewery(first) or placed or wordy


def _names_a_style(box: Box) -> bool:
    return phrase(box.pieces[0].text).has_noun


def _names_a_brand(box: Box) -> bool:
    return "brand" in phrase(box.pieces[0].text).listed
