"""Pieces of text found on a photo, put in reading order: untilted, by column, then by row."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats
from nextpour.reading.menus.facts import BREAK, strip
from nextpour.reading.menus.style_spans import is_style, style_within

_SPANNING = 0.15  # the share of pieces, such as titles, that may cross the gap between columns
_COMMON = 0.25  # the share of a column's rows that must show a thing for it to be the column's
_LOST_SPACE = re.compile(r"(?<=[A-Za-z])(?=\d\d?[.,]\d+ ?%)")


class Box(NamedTuple):
    left: float
    right: float
    middle: float  # from the top
    height: float
    text: str


def page_text(corners: Floats, texts: Sequence[str]) -> str:
    """`corners` holds each text's four (x, y), clockwise from the top left."""
    level = _levelled(np.asarray(corners, dtype=np.float64))
    x, y = level[..., 0], level[..., 1]
    heights = np.maximum(y[:, 2:].mean(1) - y[:, :2].mean(1), 1)
    boxes = list(map(Box, x.min(1), x.max(1), y.mean(1), heights, texts))
    return "\n\n".join("\n".join(_lines(_rows(column))) for column in _columns(boxes) if column)


def _levelled(corners: Floats) -> Floats:
    """Undo the camera's tilt, and then the fanning of lines in a photo taken from one side."""
    run = corners[:, [1, 2]].mean(1) - corners[:, [0, 3]].mean(1)
    angles = np.arctan2(run[:, 1], run[:, 0])
    # A long line's angle is far surer than a short one's.
    weights = np.hypot(*run.T) ** 2 + 1
    tilt = np.quantile(angles, 0.5, weights=weights, method="inverted_cdf")
    cos, sin = np.cos(tilt), np.sin(tilt)
    level: Floats = (corners - corners.mean((0, 1))) @ np.array([[cos, -sin], [sin, cos]])
    design = np.column_stack([weights, weights * level[..., 1].mean(1)])
    start, growth = np.linalg.lstsq(design, weights * np.clip(angles - tilt, -0.2, 0.2))[0]
    level[..., 1] -= (start + growth * level[..., 1]) * level[..., 0]
    return level


def _columns(boxes: list[Box]) -> Iterator[list[Box]]:
    """The page's lists in order. A heading across two columns comes before what is under it."""
    for gap in _gaps(boxes):
        left = [box for box in boxes if box.right <= gap]
        right = [box for box in boxes if box.left >= gap]
        if not _are_two_lists(left, right):
            continue
        across = sorted((b for b in boxes if b.left < gap < b.right), key=lambda box: box.middle)
        edges = [-np.inf, *(box.middle for box in across), np.inf]
        for at, (top, bottom) in enumerate(pairwise(edges)):
            yield [box for box in left if top <= box.middle < bottom]
            yield from _columns([box for box in right if top <= box.middle < bottom])
            yield across[at : at + 1]
        return
    yield boxes


def _gaps(boxes: list[Box]) -> list[float]:
    """From the left, the places just before a piece starts, where few others pass."""
    found: list[float] = []
    for box in sorted(boxes):
        gap = box.left - 0.25 * box.height
        if found and gap < found[-1] + 2 * box.height:
            continue
        passing = sum(other.left < gap < other.right for other in boxes)
        ended = sum(other.right <= gap for other in boxes)
        if ended > 1 and passing <= max(1, _SPANNING * len(boxes)):
            found.append(gap)
    return found


def _are_two_lists(left: list[Box], right: list[Box]) -> bool:
    """Whether each side has drinks of its own, where a table would have one drink's cells."""
    if len(right) < 2 or not _starts_with_words(right):
        return False
    ours, theirs = _shown(left), _shown(right)
    if (ours | theirs) - {"style"}:
        return bool((ours & theirs) - {"style"}) or not _rows_agree(left, right)
    return (bool(ours & theirs) and not _mostly_styles(right)) or not _rows_agree(left, right)


def _starts_with_words(boxes: list[Box]) -> bool:
    """Prices at the right of one column are not the start of the next."""
    edge = min(box.left for box in boxes)
    first = [box for box in boxes if box.left < edge + 3 * box.height]
    return 2 * sum(map(_is_wordy, first)) > len(first)


def _is_wordy(box: Box) -> bool:
    text, _, _, numbered = strip(box.text)
    return numbered or sum(map(str.isalpha, text)) > 2


def _shown(boxes: list[Box]) -> set[str]:
    """What is common among these rows."""
    rows = [strip(_joined(row)) for row in _rows(boxes)]
    counts = {
        "abv": sum(facts.abv is not None for _, facts, *_ in rows),
        "price": sum(facts.served for _, facts, *_ in rows),
        "style": sum(style_within(text) is not None for text, *_ in rows),
    }
    return {name for name, count in counts.items() if count >= _COMMON * len(rows)}


def _mostly_styles(boxes: list[Box]) -> bool:
    return 2 * sum(is_style(row[-1].text) for row in _rows(boxes)) > len(_rows(boxes))


def _rows_agree(left: list[Box], right: list[Box]) -> bool:
    beside = sum(any(_in_line(one, other) for one in left) for other in right)
    return beside >= 0.7 * len(right)


def _in_line(one: Box, other: Box) -> bool:
    return abs(one.middle - other.middle) < 0.5 * max(one.height, other.height)


def _rows(boxes: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.middle):
        beside = rows and all(
            min(b.right, box.right) - max(b.left, box.left) < box.height for b in rows[-1]
        )
        if beside and _in_line(rows[-1][-1], box):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row) for row in rows]


def _lines(rows: list[list[Box]]) -> Iterator[str]:
    """The rows' text, with a blank line where they stand further apart than usual."""
    steps = [below[0].middle - above[0].middle for above, below in pairwise(rows)]
    usual = median(steps) if steps else 0.0
    for row, step in zip(rows, [0.0, *steps], strict=True):
        if step > 1.5 * usual:
            yield ""
        yield _joined(row)


def _joined(row: list[Box]) -> str:
    text = row[0].text
    for before, box in pairwise(row):
        text += (BREAK if box.left - before.right > 0.5 * box.height else " ") + box.text
    return _LOST_SPACE.sub(" ", text)
