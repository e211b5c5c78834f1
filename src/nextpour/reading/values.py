"""Cells as ids, text, numbers and ratings. Polars takes the plain ones, and Python the odd."""

import html
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.errors import InputError, Message, Option
from nextpour.reading.columns import stated_top
from nextpour.reading.limits import NAME_LENGTH
from nextpour.reading.tables import Hints, exemplified
from nextpour.text import CONTROL_CODES, counted, printable

# How spreadsheets, R, pandas and people write "nothing here".
NOTHING = (
    r"(?i)^\s*(?:n/?a|nan|null|none|unknown|unrated|tb[ad]|<na>|\\N"
    r"|#(?:n/a|div/0!|\w+[!?])|[-–—?:]*)\s*$"
)
_GUARDED = r"^'[=+\-@＝＋－＠]"  # the apostrophe that keeps a spreadsheet from running a cell
# A whole number as a spreadsheet, pandas or R may rewrite it: 1200.0, 1,200 or 1.2e+03.
_WHOLE = (
    r"^-?(?:[0-9]{1,20}\.0+|[1-9][0-9]{0,2}(?:[,\xa0][0-9]{3}){1,6}"
    r"|[1-9](?:\.[0-9]+)?[eE]\+0?[0-9])$"
)
_DOTTED = r"^\s*(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+)?\s*$"
_ID_TYPES = {
    str(dtype): dtype
    for dtype in (
        *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.Float32),
        *(pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64, pl.Float64),
    )
}
_ENTITY = r"&#?[a-zA-Z0-9]{2,8};"
COLOUR_CODE = r"\x1b\[[\d;]*m"  # of a terminal
_TAG = r"</?(?:b|i|u|em|strong|span|sup|p|br|a)(?: [^<>]*)?/?>"
_MARKS = "[\u0300-\u036f\u3099\u309a\u1160-\u11ff]"
_NO_BREAK = "[\xa0\u202f]"
_ODD_ID = rf"^$|[０-９]|^\s|\s$|{_MARKS}|{_GUARDED}|{_WHOLE}"
_ODD_TEXT = "|".join(
    [rf"^$|^ | $|  |[{CONTROL_CODES}\xa0\u2000-\u200b\u202f]", _MARKS, _GUARDED, _ENTITY, _TAG]
)
_NUMBER = re.compile(r"(?<![\d.,])-?(?:\d+(?:[.,]\d+)*|[.,]\d+)")
_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}\b)|,(?=\d{3}[,.]\d)|(?<=,\d{3}),")

USUAL_TOPS = (5.0, 10.0, 20.0, 100.0)
_DECIMAL = r"\d+(?:[.,]\d+)?|[.,]\d+"
_RATING = re.compile(
    rf"(?:~|about)? ?(?P<value>-?(?:{_DECIMAL}))?(?: ?(?P<part>[¼½¾]|(?<= )(?:1/2|[13]/4)))?"
    rf"(?: ?(?:/|out of|of) ?(?P<top>{_DECIMAL}))?"
    r" ?(?:%|stars?|caps?|points?|pts?|[★⭐*+!?.]+)?(?: \(.*\))?"
)
_STARS = re.compile(r"(?P<full>[★⭐🌟🍺*]*)(?P<part>[¼½¾])?(?P<empty>☆*)")
_PARTS = {None: 0.0, "¼": 0.25, "1/4": 0.25, "½": 0.5, "1/2": 0.5, "¾": 0.75, "3/4": 0.75}
_FROM_ZERO = r"(?<!\d)0 ?(?:[-–]|to) ?\d"  # as in "Score (0-5)"
_THUMBS = {
    "0": 0,
    **dict.fromkeys(("1", "+1", "👍", "yes", "y", "true", "up", "thumbsup", "like", "liked"), 1),
    **dict.fromkeys(("-1", "👎", "no", "n", "false", "down", "thumbsdown"), -1),
    **dict.fromkeys(("dislike", "disliked", "(1)", "1-"), -1),
}
_GIVE_THE_SCALE = (
    "Check that the right column is read, and give the best possible rating, as in {option}.",
    Option("scale", 10),
)


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values of any types as one column: as they are if alike, else as text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {str}:
            return pl.Series(name, values, pl.String)
        if kinds in ({int}, {bool}):
            return pl.Series(name, values, pl.Int64 if int in kinds else pl.Boolean)
        if kinds <= {int, float}:
            return pl.Series(name, values, pl.Float64)
    except (TypeError, OverflowError, UnicodeError):  # a huge number, or half a character
        pass
    return pl.Series(name, [_written(value) for value in values], pl.String)


def _written(value: Any) -> str | None:
    if isinstance(value, Mapping):  # as in "brewery": {"name": ...}
        value = value.get("name")
    if value is None or isinstance(value, Mapping | list) or value != value:
        return None
    return str(value).encode(errors="replace").decode()


def as_strings(cells: pl.Series) -> pl.Series:
    """Any column as text, with 7.0 as "7". What has no text, such as a list, is null."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [_written(value) for value in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def distinct_texts(cells: pl.Series) -> tuple[list[str], pl.Series]:
    """Each text once, and each cell's place among them."""
    coded = cells.cast(pl.Categorical(categories := pl.Categories.random()))
    return [text or "" for text in categories], coded.to_physical()


def each_distinct(cells: pl.Series, read: Callable[[str], Any], dtype: Any) -> pl.Series:
    """`read` applied once to each distinct text."""
    texts, places = distinct_texts(cells)
    return pl.Series(cells.name, [read(text) for text in texts], dtype).gather(places)


def _mended(cells: pl.Series, pattern: str, mend: Callable[[str], str | None]) -> pl.Series:
    if not cells.count():
        return cells
    odd = cells.str.contains(pattern)
    if not odd.any():
        return cells
    places = odd.arg_true()
    return cells.clone().scatter(places, each_distinct(cells.gather(places), mend, pl.String))


def _unguarded(text: str) -> str:
    return text[1:] if re.match(_GUARDED, text) else text


def as_id(text: str) -> str | None:
    """An id in its one spelling: " 7" and "7.0" are "7", while "007" and "NA" stay as they are."""
    text = text.strip()
    text = _unguarded(unicodedata.normalize("NFKC" if text.isdecimal() else "NFC", text))
    if re.match(_WHOLE, text):
        number = Decimal(re.sub("[,\xa0]", "", text))
        return str(int(number)) if number == int(number) else text
    return text or None


def ids(cells: pl.Series) -> pl.Series:
    """A column of ids. Where all under 1,000 are plain and all the rest dotted, 1.200 is 1200."""
    text = as_strings(cells)
    if text.str.contains(".", literal=True).any():
        small = text.str.contains(r"^\s*[0-9]{1,3}\s*$")
        if small.any() and (small | text.str.contains(_DOTTED)).all():
            text = text.str.replace_all(".", "", literal=True)
    text = _mended(text, _ODD_ID, as_id)
    return spelled_as(text, text)


def spelled_as(given: pl.Series, known: pl.Series) -> pl.Series:
    """Ids that differ from `known` ones only by no-break spaces take their spelling.

    No other id is changed, since models and databases hold theirs as they were written.
    """
    if not any(one.str.contains(_NO_BREAK).any() for one in (given, known)):
        return given
    spellings = known.drop_nulls().unique().sort()  # of two, the plain one comes first
    plain = spellings.str.replace_all(_NO_BREAK, " ")
    first = plain.is_first_distinct()
    return given.str.replace_all(_NO_BREAK, " ").replace_strict(
        plain.filter(first), spellings.filter(first), default=given
    )


def id_types(rows: pl.DataFrame) -> dict[str, str]:
    """The names of the types of `user` and `beer`, where they were given as numbers."""
    given = {name: rows.schema.get(name) for name in ("user", "beer")}
    return {name: str(dtype) for name, dtype in given.items() if str(dtype) in _ID_TYPES}


def restore_ids(frame: pl.DataFrame, types: Mapping[str, str]) -> pl.DataFrame:
    """Columns of ids in the `id_types` that they came in, unless that would change an id."""
    for name, dtype in types.items():
        if frame.schema.get(name) == pl.String and dtype in _ID_TYPES:
            typed = frame[name].cast(_ID_TYPES[dtype], strict=False)
            if as_strings(typed).eq_missing(frame[name]).all():
                frame = frame.with_columns(typed)
    return frame


def _unescaped(text: str) -> str:
    return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)


def tidy(text: str) -> str | None:
    """A name on one line, without HTML, control codes or spare spaces."""
    plain = printable(
        re.sub(rf"{COLOUR_CODE}|\u200b|{_TAG}", "", _unescaped(text.replace("<br", " <br")))
    )
    return _unguarded(unicodedata.normalize("NFC", " ".join(plain.split()))) or None


def _short(cells: pl.Series) -> pl.Series:
    text = as_strings(cells)
    return text.str.head(NAME_LENGTH) if text.count() else text


def names(cells: pl.Series) -> pl.Series:
    return _mended(_short(cells), _ODD_TEXT, tidy)


def labels(cells: pl.Series) -> pl.Series:
    """As `names`, for a brewery or style, where "NA" or "-" means that it is not known."""
    return _mended(
        _short(cells),
        f"{_ODD_TEXT}|{NOTHING}",
        lambda text: None if re.match(NOTHING, text) else tidy(text),
    )


def prose(cells: pl.Series) -> pl.Series:
    """A review or description, as written but for HTML entities."""
    return _mended(as_strings(cells), f"^$|{_ENTITY}", lambda text: _unescaped(text) or None)


def parse_number(text: str) -> float | None:
    """The one number in a cell such as "5,5 % ABV", or None if it has none or several."""
    plain = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text[:100]).replace("−", "-"))
    found = _NUMBER.findall(plain)
    if len(found) != 1 or re.match(NOTHING, text) or len(re.findall("[.,]", found[0])) > 1:
        return None
    value = float(found[0].replace(",", "."))
    return value if math.isfinite(value) else None


def numbers(cells: pl.Series, read: Callable[[str], float | None] = parse_number) -> pl.Series:
    """A column as Float64, with `read` for whatever is not a plain number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64)
    text = as_strings(cells)
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count():
        return plain
    return plain.zip_with(plain.is_not_null(), each_distinct(unread(text, plain), read, pl.Float64))


def unread(cells: pl.Series, read: pl.Series) -> pl.Series:
    """`cells`, null but for those that `read` has no value for."""
    return cells.zip_with(read.is_null(), cells.clear(1))


def plain_numbers(cells: pl.Series, dtype: Any = pl.Float64) -> pl.Series:
    """A column as `dtype` if every cell is a plain number, and else as text."""
    cells = cells if cells.dtype.is_numeric() else as_strings(cells)
    plain = cells.cast(dtype, strict=False)
    return plain if plain.null_count() == cells.null_count() else cells


def parse_rating(text: str) -> tuple[float | None, float | None]:
    """A cell's value, and what it is out of if it says: "13/20", "4,5", "3½ stars", "★★★☆☆"."""
    letters = (c if c in _PARTS else unicodedata.normalize("NFKC", c) for c in text[:100].lower())
    plain = " ".join("".join(letters).replace("\ufe0f", "").split())
    if plain and (stars := _STARS.fullmatch(plain.replace(" ", ""))):
        slots = len(stars["full"]) + bool(stars["part"]) + len(stars["empty"])
        stated = stars["empty"] and slots in USUAL_TOPS
        return len(stars["full"]) + _PARTS[stars["part"]], float(slots) if stated else None
    found = _RATING.fullmatch(plain)
    if not found or not found["value"]:
        return None, None
    value, top = (float((found[part] or "0").replace(",", ".")) for part in ("value", "top"))
    return (
        (None, None) if found["top"] and not top else (value + _PARTS[found["part"]], top or None)
    )


def usual_top(values: Floats) -> float | None:
    """The smallest usual scale that holds all of `values` but for strays.

    A value that the next scale up would hold is a stray only if few are like it, so 7 beside four
    ratings up to 5 means a scale of 10. One just over, such as 5.5, or far beyond, such as 45, need
    only be outnumbered.
    """
    rated = np.count_nonzero(values > 0)
    slips = max(rated / 20, min(rated / 6, 2))
    for top in USUAL_TOPS:
        above = values[values > top]
        near = above[above <= 2 * top]
        few = len(near) <= slips or (len(near) == 1 and near[0] <= 1.1 * top)
        if not len(above) or (few and len(above) < rated / 2):
            return top
    return None


@dataclass(frozen=True)
class Scores:
    """A column of ratings on one scale."""

    values: pl.Series  # null where there is no usable rating
    top: float
    faults: Counter[str]  # why cells that held something gave no rating
    notes: list[Message] = field(default_factory=list)


def read_rating_column(
    cells: pl.Series, heading: str, hints: Hints, label: str, *, untappd: bool, many_people: bool
) -> Scores:
    """Stars, fractions or thumbs, with null for the zeros that mean "not rated"."""
    top = stated_top(heading) if hints.scale is None else hints.scale
    _check_top(top)
    default = None if untappd else hints.default_scale
    known = top or default
    if not untappd and (thumbs := _read_thumbs(cells, known, many_people, label)):
        return thumbs
    scores = read_scores(cells, top, label, default, (default or 5.0) if many_people else None)
    if untappd:
        return replace(scores, values=scores.values.set(scores.values == 0, None))
    if hints.scale or (many_people and default) or re.search(_FROM_ZERO, heading):
        return scores
    return _without_placeholder_zeros(scores, label, 20 if many_people else 3)


def _check_top(top: float | None) -> None:
    if top is not None and not (isinstance(top, int | float) and 0 < top < math.inf):
        raise InputError(f"{top} cannot be the top of a scale.", *_GIVE_THE_SCALE)


def _read_thumbs(
    cells: pl.Series, top: float | None, many_people: bool, label: str
) -> Scores | None:
    """Likes and dislikes as ratings, if that is what the column holds, but for a few slips."""
    first = as_strings(cells.head(100)).cast(pl.Float64, strict=False).to_numpy()
    if 4 * np.count_nonzero(first > 1) > len(first):  # stars, as most are
        return None
    text = as_strings(cells).alias("rating")
    found = text.drop_nulls().value_counts()
    counts = {cell: n for cell, n in found.head(100).iter_rows() if not re.match(NOTHING, cell)}
    signs = {cell: sign for cell in counts if (sign := _thumb(cell)) is not None}
    others = counts.keys() - signs.keys()
    slips = sum(counts[cell] for cell in others)
    if not signs or len(found) > 100 or 4 * slips > sum(counts.values()):
        return None
    worded = any(parse_number(cell) is None for cell in signs)
    if not worded and -1 not in signs.values():  # ones and zeros may be stars
        stars = any(parse_rating(cell)[0] is not None for cell in others)
        if top or stars or len(set(signs.values())) < 2:
            return None
    top = top or (1.0 if many_people else 5.0)
    # On a scale of stars, a like is a good beer rather than the best one.
    dislike, like = (0.0, 1.0) if top == 1 else (0.4 * top, 0.9 * top)
    worth = {1: like, -1 if -1 in signs.values() else 0: dislike}  # else 0 is no opinion
    ratings = {cell: worth.get(sign) for cell, sign in signs.items()}
    faults = exemplified("neither a like nor a dislike", text.filter(text.is_in([*others])))
    note = Message(
        f"{label} holds likes and dislikes, which count as {like:g} and {dislike:g} out of {top:g}."
    )
    values = text.replace_strict(ratings, default=None, return_dtype=pl.Float64)
    return Scores(values, float(top), faults, [note])


def _thumb(text: str) -> int | None:
    """1 for a like, -1 for a dislike, and 0 for a zero."""
    plain = unicodedata.normalize("NFKC", text[:100]).casefold().replace("−", "-")
    plain = re.sub(r"(?<=\d)(?:[.,]0+)?(?:e\+?0+)?", "", plain)  # 1.0 and 1e+00
    return _THUMBS.get(re.sub(r"[\ufe0f\U0001f3fb-\U0001f3ff\s]", "", plain))


def _without_placeholder_zeros(scores: Scores, label: str, at_least: int) -> Scores:
    """Take zeros for "not rated" where they stand far apart from `at_least` other ratings."""
    values = scores.values.to_numpy()
    zeros = np.count_nonzero(values == 0)
    if not zeros or len(rest := values[values > 0]) < at_least:
        return scores
    # Someone who gives 0 as a rating gives the ratings just above it about as often.
    alone = rest.min() >= scores.top / 2
    if not (alone or zeros >= 3 * max(int(np.count_nonzero(rest <= scores.top / 5)), 1)):
        return scores
    note = Message(
        f"{label}: took {counted(int(zeros), 'zero')} for 'not rated', "
        "since they stand apart from the other ratings.",
        "If 0 is a rating, give the scale with {option}.",
        Option("scale", int(scores.top)),
    )
    rated = scores.values.set(scores.values == 0, None)
    return replace(scores, values=rated, notes=[*scores.notes, note])


def read_scores(
    cells: pl.Series,
    top: float | None,
    label: str,
    default: float | None = None,
    fractions_of: float | None = None,
) -> Scores:
    """Read `cells` on the scale up to `top`, or that they state, or the `default`, or that fits.

    Where every cell states its scale, as "13/20" does, `fractions_of` is the scale to put them on.
    """
    _check_top(top)
    values, out_of, faults = _parsed(cells)
    guessed = top is None and default is None and out_of is None
    if out_of is None:
        top = top or default or (1.0 if _are_shares(values) else usual_top(values))
    else:
        stated = ~np.isnan(out_of)
        tops, counts = np.unique(out_of[stated], return_counts=True)
        commonest, bare = float(tops[counts.argmax()]), values[~stated & ~np.isnan(values)]
        own = commonest if len(bare) < stated.sum() else default or usual_top(bare)
        top = top or (own if len(bare) else fractions_of or own)
        values = np.where(stated, values * (top or 1) / out_of, values)
    if top is None:
        cause = f"{label} has ratings up to {np.nanmax(values):g}, which fit no usual scale."
        raise InputError(cause, *_GIVE_THE_SCALE)
    outside = (values < 0) | (values > top)
    if outside.any() and 2 * outside.sum() > np.count_nonzero(~np.isnan(values)):
        cause = f"{label} has most ratings outside 0 to {top:g}, such as {values[outside][0]:g}."
        raise InputError(cause, *_GIVE_THE_SCALE)
    notes = _scale_in_doubt(values, top, label) if guessed else []
    if outside.any():
        faults += exemplified(f"rating outside 0 to {top:g}", pl.Series(values[outside]))
        values = np.where(outside, np.nan, values)
    return Scores(pl.Series("rating", values, nan_to_null=True), float(top), faults, notes)


def _are_shares(values: Floats) -> bool:
    """A spreadsheet holds 85% as 0.85. Half a star and one star are no proof of that."""
    return not (values > 1).any() and len(np.unique(values[(values > 0) & (values < 1)])) >= 2


def _scale_in_doubt(values: Floats, top: float, label: str) -> list[Message]:
    """A note if a few ratings decided between this scale and the next one, up or down."""
    if top == 1:
        other = USUAL_TOPS[0]
    elif 2 * top in USUAL_TOPS and ((values > top) & (values <= 2 * top)).any():
        other = 2 * top
    elif top / 2 in USUAL_TOPS and (values > top / 2).sum() < (values > 0).sum() / 3:
        other = top / 2
    else:
        return []
    cause = f"{label}: took the ratings to be out of {top:g}."
    remedy = f"If they are out of {other:g}, say so with {{option}}."
    return [Message(cause, remedy, Option("scale", int(other)))]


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


@dataclass(frozen=True)
class Numbering:
    ids: pl.Series  # for each code; null if blank, and perhaps the same for several

    def blanks(self, codes: pl.Series) -> pl.Series:
        """Which rows have no id."""
        if not self.ids.has_nulls():
            return codes.is_null()
        return self.ids.is_null().gather(codes).fill_null(True)

    def among(self, codes: pl.Series) -> "Numbering":
        """Without the ids that none of `codes` has."""
        used = np.zeros(len(self.ids), dtype=np.bool_)
        used[codes.drop_nulls().to_numpy()] = True
        return Numbering(self.ids.zip_with(pl.Series(used), self.ids.clear(1)))

    def in_order(self) -> tuple[pl.Series, pl.Series]:
        """The ids sorted, and each code's position among them."""
        positions = (self.ids.rank("dense") - 1).cast(pl.Int32)
        known = positions.is_not_null()
        code_at = np.zeros(positions.drop_nulls().n_unique(), dtype=np.uint32)
        code_at[positions.filter(known).to_numpy()] = known.arg_true().to_numpy()
        return self.ids.gather(code_at), positions
