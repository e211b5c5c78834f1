"""Ratings as people write them, and the scale that they are on."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.errors import InputError
from nextpour.reading.cells import NOTHING, as_strings, distinct_texts, unread
from nextpour.reading.grid import exemplified

USUAL_TOPS = (5.0, 10.0, 20.0, 100.0)
_NUMBER = r"\d+(?:[.,]\d+)?|[.,]\d+"
_WRITTEN = re.compile(
    rf"(?:~|about)? ?(?P<value>-?(?:{_NUMBER}))?(?: ?(?P<part>[¼½¾]|(?<= )(?:1/2|[13]/4)))?"
    rf"(?: ?(?:/|out of|of) ?(?P<top>{_NUMBER}))?"
    r" ?(?:%|stars?|caps?|points?|pts?|[★⭐*+!?.]+)?(?: \(.*\))?"
)
_STARS = re.compile(r"(?P<full>[★⭐🌟🍺*]*)(?P<part>[¼½¾])?(?P<empty>☆*)")
_PARTS = {None: 0.0, "¼": 0.25, "1/4": 0.25, "½": 0.5, "1/2": 0.5, "¾": 0.75, "3/4": 0.75}


def parse_rating(text: str) -> tuple[float | None, float | None]:
    """A cell's value, and what it is out of if it says: "13/20", "4,5", "3½ stars", "★★★☆☆"."""
    letters = (c if c in _PARTS else unicodedata.normalize("NFKC", c) for c in text[:100].lower())
    plain = " ".join("".join(letters).replace("\ufe0f", "").split())
    if plain and (stars := _STARS.fullmatch(plain.replace(" ", ""))):
        slots = len(stars["full"]) + bool(stars["part"]) + len(stars["empty"])
        stated = stars["empty"] and slots in USUAL_TOPS
        return len(stars["full"]) + _PARTS[stars["part"]], float(slots) if stated else None
    found = _WRITTEN.fullmatch(plain)
    if not found or not found["value"]:
        return None, None
    value, top = (float((found[part] or "0").replace(",", ".")) for part in ("value", "top"))
    return (
        (None, None) if found["top"] and not top else (value + _PARTS[found["part"]], top or None)
    )


def usual_top(values: Floats) -> float | None:
    """The smallest usual scale that holds all of `values` but for strays.

    A value that the next scale up would hold is a stray only if very few are like it, so 7 beside
    four ratings up to 5 means a scale of 10. One far beyond, such as 45, need only be outnumbered.
    """
    rated = np.count_nonzero(values > 0)
    for top in USUAL_TOPS:
        above = values[values > top]
        near = np.count_nonzero(above <= 2 * top)
        if not len(above) or (near <= rated / 20 and len(above) < rated / 2):
            return top
    return None


@dataclass(frozen=True)
class Scored:
    """A column of ratings on one scale."""

    values: pl.Series  # null where there is no usable rating
    top: float
    faults: Counter[str]  # why cells that held something gave no rating


def read_scores(
    cells: pl.Series, top: float | None, label: str, fractions_of: float | None = None
) -> Scored:
    """Read `cells` on the scale up to `top`, or else on the one that they state or fit.

    Where every cell states its scale, as "13/20" does, `fractions_of` is the scale to put them on.
    """
    if top is not None and not (isinstance(top, int | float) and 0 < top < math.inf):
        raise InputError(f"--scale {top}: give the best possible rating, such as 10.")
    values, out_of, faults = _parsed(cells)
    if out_of is None:
        top = top or usual_top(values)
    else:
        stated = ~np.isnan(out_of)
        tops, counts = np.unique(out_of[stated], return_counts=True)
        commonest, bare = float(tops[counts.argmax()]), values[~stated & ~np.isnan(values)]
        own = commonest if len(bare) < stated.sum() else usual_top(bare)
        top = top or (own if len(bare) else fractions_of or own)
        values = np.where(stated, values * (top or 1) / out_of, values)
    if top is None:
        raise InputError(
            f"{label} has ratings up to {np.nanmax(values):g}, which fit no usual scale. Give the "
            "best possible rating with --scale, or the right column with --column rating=HEADING."
        )
    outside = (values < 0) | (values > top)
    if outside.any() and 2 * outside.sum() > np.count_nonzero(~np.isnan(values)):
        raise InputError(
            f"{label} has most ratings outside 0 to {top:g}, such as {values[outside][0]:g}. "
            "Give the best possible rating with --scale, or name the right column with --column."
        )
    if outside.any():
        faults += exemplified(f"rating outside 0 to {top:g}", pl.Series(values[outside]))
        values = np.where(outside, np.nan, values)
    return Scored(pl.Series("rating", values, nan_to_null=True), float(top), faults)


def _parsed(cells: pl.Series) -> tuple[Floats, Floats | None, Counter[str]]:
    """Values, NaN where there is none; what each is out of, if any says; and the faults."""
    text = cells if cells.dtype.is_numeric() else as_strings(cells)
    plain = text if text.dtype.is_float() else text.cast(pl.Float64, strict=False)
    values, out_of, faults = plain.to_numpy(), None, Counter[str]()
    if plain.null_count() > text.null_count():
        odd = unread(text, plain)
        texts, places = distinct_texts(odd)
        read = np.array([*map(parse_rating, texts), (None, None)], dtype=np.float64)
        pairs = read[places.fill_null(len(texts)).to_numpy()]
        values = np.where(np.isnan(values), pairs[:, 0], values)
        out_of = None if np.isnan(pairs[:, 1]).all() else pairs[:, 1]
        failed = odd.filter(pl.Series(np.isnan(values))).drop_nulls()
        faults += exemplified(
            "rating is not a number", failed.filter(~failed.str.contains(NOTHING))
        )
    if (endless := np.isinf(values)).any():
        faults["rating is infinite"] = int(endless.sum())
        values = np.where(endless, np.nan, values)
    return values, out_of, faults
