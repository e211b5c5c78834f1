"""What kind of thing each record is: a drink to rank, or wine, food or no thing at all."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from nextpour.beer.styles import place
from nextpour.beer.words import CACHED, STYLE
from nextpour.reading.menus.names import is_marked_brewery, is_style, marked_brewery
from nextpour.reading.menus.network import Graph, Matrix, Weights, classify, graph_of
from nextpour.reading.menus.records import Heading, Record
from nextpour.reading.menus.roles import GOODS, figure_features, text_features
from nextpour.reading.menus.words import HEADINGS, phrase

KINDS = ("drink", *GOODS, "none")
_EVIDENCE = ("beer", "brand", *GOODS, "page")
_HEADS = (*HEADINGS, "page heading", "time")
_OTHER_DRINKS = ("wine", "cocktail", "soft")
_LOOKED_BACK = 4  # headings


@lru_cache(CACHED)
def _evidence(text: str) -> Matrix:
    """What the words suggest: by each list, how many of them are in it, and whether the last is."""
    found = phrase(text[:200])
    count, listed, terms = max(len(found.words), 1), found.listed, found.terms
    style = place(text) if found.has_noun and len(text) < 80 else None
    return np.array(
        [
            *(name in listed for name in _EVIDENCE),
            found.has_noun,
            any(term.weight >= STYLE for term in terms),
            marked_brewery(found.words) > 0 or is_marked_brewery(found),
            *(len(listed.get(name, ())) / count for name in _EVIDENCE),
            *(count - 1 in listed.get(name, ()) for name in _EVIDENCE),
            bool(terms) and terms[-1].is_noun,
            len(text) < 60 and is_style(found),
            *(style is not None and style.kind == kind for kind in _OTHER_DRINKS),
            "tasting" in listed or "recipe" in listed,
            "place" in listed,
            bool(text),
        ],
        np.float32,
    )


_CHIEF = len(_EVIDENCE) + 3  # the columns of evidence that matter in any text


@lru_cache(CACHED)
def _heading_features(text: str) -> Matrix:
    found = phrase(text[:100])
    shares = [len(found.listed.get(name, ())) / max(len(found.words), 1) for name in _HEADS]
    return np.concatenate([_evidence(text)[:_CHIEF], shares, [bool(text)]], dtype=np.float32)


def _headings(heading: Heading | None) -> Matrix:
    """The nearest heading, the one before it, and the nearest that says what is under it."""
    texts = []
    for _ in range(_LOOKED_BACK):
        texts.append(heading.text if heading else "")
        heading = heading and heading.above
    rows = [_heading_features(text) for text in texts]
    telling = next((row for row in rows if row[: _CHIEF + len(HEADINGS) - 1].any()), rows[0])
    return np.concatenate([rows[0], rows[1], telling])


def record_rows(records: Sequence[Record]) -> tuple[Matrix, Graph]:
    """What the classifier sees of each record, and which others it sees."""
    headings = {id(record.heading): record.heading for record in records}
    under = {key: _headings(heading) for key, heading in headings.items()}
    sections = [r.heading and (r.heading.text, r.in_table or r.heading.line) for r in records]
    opens = np.array([True, *(one != other for one, other in pairwise(sections))])
    parts = [
        [_evidence(record.name) for record in records],
        [_evidence(record.style) for record in records],
        [_evidence(record.brewery)[:_CHIEF] for record in records],
        [_evidence(" ".join([*record.details, record.description])[:200]) for record in records],
        [_figures(record) + _shape(record) for record in records],
        [under[id(record.heading)] for record in records],
        np.column_stack([opens, np.roll(opens, -1)]),
    ]
    rows = np.hstack([np.array(part, np.float32) for part in parts])
    return rows, graph_of(np.cumsum(opens) - 1, 1, [])


def kind_chances(records: Sequence[Record], weights: Weights) -> Matrix:
    """Each record's chance of each of KINDS."""
    if not records:
        return np.zeros((0, len(KINDS)), np.float32)
    return classify(weights, "kind", *record_rows(records))


def _figures(record: Record) -> list[float]:
    features = figure_features(tuple(record.figures[:12]))
    return features.summary + features.detail


def _shape(record: Record) -> list[float]:
    return [
        *(record.name_chance, bool(record.brewery), bool(record.style), record.in_table),
        bool(record.heading and record.heading.is_brewery),
        *text_features(record.name).summary,
    ]
