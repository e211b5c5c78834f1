"""Which field a heading stands for, whether it is a column's, a JSON key, a label or a class."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from nextpour.beer import datafile
from nextpour.beer.words import fold, word_set
from nextpour.reading.menus.figures import pour_size
from nextpour.reading.menus.sizes import heading_sizes
from nextpour.reading.menus.words import DATA

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BRACKETED = re.compile(r"(?<=\S)\s*[(\[].*?[)\]]")
# A word of these decides a longer heading, in this order: "brewery location" is no brewery.
_BY_WORD = ("abv", "ibu", "price", "other", "url", "description", "brewery", "style", "name")
_NOT_A_FIELD = re.compile(
    r"\b(?:id|ids|key|loc|pctl|min|max|sort|order|previous|old|user|file|display|company|show)\b"
)
_TOO_COMMON = word_set("percent vol type kind")  # to decide a longer heading
_LARGEST_GLASS = 900  # ml
_INEXACT = 100  # ranks after every listed spelling
# Several columns may hold these. Of any other field, only the surest column counts.
_REPEATABLE = ("price", "section", "status", "available", "sold out", "marks", "other")


@cache
def _spellings() -> dict[str, tuple[str, int]]:
    found: dict[str, tuple[str, int]] = {}
    for field, lines in datafile.sections(DATA / "fields.txt").items():
        for rank, spelling in enumerate(datafile.items(",".join(lines))):
            found.setdefault(fold(spelling).replace(" ", ""), (field, rank))
    return found


def heading_words(heading: str) -> str:
    return fold(_CAMEL.sub(" ", _BRACKETED.sub("", heading[:80])))


@lru_cache(4096)
def exact_field(heading: str) -> str:
    """The field that is spelled so, or ""."""
    return _spellings().get(heading_words(heading).replace(" ", ""), ("", 0))[0]


@lru_cache(4096)
def field_of(heading: str) -> tuple[str, int]:
    """The field, or "", and a rank that is lower the surer it is."""
    words = heading_words(heading)
    if exact := _spellings().get(words.replace(" ", "")):
        return exact
    if not words:
        return {"%": "abv", "#": "other", "$": "price", "£": "price", "€": "price"}.get(
            heading.strip(), "price" if pour_size(heading) else ""
        ), _INEXACT
    if _NOT_A_FIELD.search(words):
        return "other", _INEXACT
    parts = words.split()
    fields = ["" if word in _TOO_COMMON else exact_field(word) for word in parts if len(parts) <= 4]
    rank = _INEXACT + len(parts) - ("sale" in parts) * 2
    if "name" in fields and fields[-1] != "name":  # "beer_style", "product sale price"
        fields = fields[fields.index("name") + 1 :]
    for field in _BY_WORD:
        if field in fields and (field != "name" or all(fields)):
            return field, rank
    return ("price" if len(parts) <= 3 and pour_size(heading) else ""), rank


def _is_pour(heading: str) -> bool:
    return bool(pour_size(heading) or heading_sizes(heading))


def _is_for_several(heading: str) -> bool:
    size = pour_size(heading)
    return size is not None and size.value > _LARGEST_GLASS


def column_fields(header: Sequence[str], named: dict[str, str] | None = None) -> list[str]:
    """A field or "" for each heading. `named` gives the user's own choices, by heading."""
    named = named or {}
    claims = [(named[h], -1) if h in named else field_of(h) for h in header]
    best: dict[str, int] = {}
    for at, (field, rank) in enumerate(claims):
        if field not in best or rank < claims[best[field]][1]:
            best[field] = at
    fields = [
        f if best[f] == at or f in _REPEATABLE else "other" for at, (f, _) in enumerate(claims)
    ]
    if "price" in best:  # a pour's price stands beside another pour's, but not beside a cask's
        fields = [
            "other" if f == "price" and at != best[f] and not _is_pour(header[at]) else f
            for at, f in enumerate(fields)
        ]
        if not _is_pour(header[best["price"]]):  # nor a growler's beside the plain price
            fields = [
                "other" if f == "price" and _is_for_several(heading) else f
                for f, heading in zip(fields, header, strict=True)
            ]
    for at, (field, _) in enumerate(claims):
        if not field:
            fields[at] = ""
        elif fields[at] == "other" and field == "name" and "id" not in fields:
            fields[at] = "id" if exact_field(header[at]) == "name" else "other"  # "beer,name"
    return fields
