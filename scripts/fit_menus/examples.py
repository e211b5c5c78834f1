"""Menus as training examples: each segment's role, and each name's kind."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from nextpour.arrays import Flags
from nextpour.beer.drink import Drink
from nextpour.beer.names import brewery_key
from nextpour.beer.words import fold
from nextpour.reading.menus.decoding import best_roles, in_notices
from nextpour.reading.menus.kinds import KINDS
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.network import Matrix, Weights
from nextpour.reading.menus.pipeline import Reading
from nextpour.reading.menus.records import Record, gather, is_row
from nextpour.reading.menus.roles import Layout, Role
from nextpour.reading.menus.run_on import part_styles
from nextpour.reading.menus.sources import Opened, open_menu
from nextpour.reading.tables import NO_HINTS
from scripts.fit_menus.generate import Generated

Truth = dict[str, Any]


class Familiar(Known):
    """Stands in for a drinker who has had beers of these breweries."""

    def __init__(self, breweries: set[str]) -> None:
        super().__init__()
        self._breweries = breweries

    def is_brewery(self, text: str) -> bool:
        return text in self._breweries or super().is_brewery(text)


class GeneratedMenu:
    def __init__(self, menu: Generated, knows_breweries: bool) -> None:
        self.lines = menu.lines
        self.known = Familiar(menu.breweries if knows_breweries else set())
        self.layout = Layout(self.lines, self.known.is_brewery)
        numbers = {id(line): number for number, line in enumerate(self.lines)}
        roles, self._kinds, named = [], {}, set()
        for at, segment in enumerate(self.layout.segments):
            number = numbers[id(self.layout.lines[self.layout.line_of[at]])]
            spans = menu.spans[number][segment.piece]
            span = max(spans, key=lambda s: min(s.stop, segment.stop) - max(s.start, segment.start))
            # A name that shares its segment with anything else still starts a record.
            inside = [
                s
                for s in spans
                if s.role == Role.NAME and s.start < segment.stop and segment.start < s.stop
            ]
            span = inside[0] if inside and (number, segment.piece, inside[0]) not in named else span
            role = Role.NAME_MORE if (number, segment.piece, span) in named else span.role
            if role == Role.NAME:
                named.add((number, segment.piece, span))
                self._kinds[at] = KINDS.index(span.kind)
            roles.append(role)
        self._roles = np.array(roles, np.intp)

    def allowed_roles(self) -> Flags:
        return np.eye(len(Role), dtype=bool)[self._roles]

    def records(self, weights: Weights) -> tuple[list[Record], Flags]:
        """The records and their kinds. A few are of other lines, as the labeller's slips are."""
        rng = np.random.default_rng(len(self._roles))
        chances, layout = self.layout.chances(weights), self.layout
        share = rng.choice([0, 0.03, 0.1]) if len(layout.lines) > 8 else 0
        slips = [at for at in layout.starts if layout.segments[at].text and rng.random() < share]
        chances[slips] = (chances[slips] + 9 * np.eye(len(Role))[Role.NAME]) / 10
        roles = best_roles(layout, chances, in_notices(layout))
        found = gather(self.lines, layout, roles, chances).records
        part_styles(found, self.known)
        in_table = not slips and rng.random() < 0.25  # as a table or a feed would give them
        for record in found:
            record.in_table = in_table
            record.name_chance = 1.0 if in_table or rng.random() < 0.5 else record.name_chance
        names = [at for at, role in enumerate(roles) if role == Role.NAME]
        return found, np.eye(len(KINDS), dtype=bool)[[self._kinds.get(at, -1) for at in names]]


def _words(*texts: str | None) -> list[str]:
    return fold(" ".join(filter(None, texts))).split()


def _held(words: list[str], among: list[str]) -> float:
    """The share of `words` that `among` holds, with a slip or a lost space allowed."""
    if "".join(words) in "".join(among):
        return float(bool(words))
    return sum(any(fuzz.ratio(word, other) >= 80 for other in among) for word in words) / len(words)


def _likeness(
    true: Truth, name: str | None, brewery: str | None = None, style: str | None = None
) -> float:
    """How well a name that was read stands for a true drink; 0 if it does not."""
    wanted, read = _words(true["name"]), _words(name)
    found, own = _held(wanted, _words(brewery, name, style)), _held(wanted, read)
    clean = _held(read, _words(true["brewery"], true["name"], true["style"]))
    return (
        found + own + clean if found >= 0.7 and clean >= 0.6 and (own or _held(read, wanted)) else 0
    )


def _pairs(scores: list[list[float]]) -> dict[int, int]:
    """Each row's column, the best pairs first."""
    pairs: dict[int, int] = {}
    ranked = sorted(
        (-s, row, at) for row, line in enumerate(scores) for at, s in enumerate(line) if s
    )
    for _, row, at in ranked:
        if row not in pairs and at not in pairs.values():
            pairs[row] = at
    return pairs


@dataclass
class RealMenu:
    """A real menu. Its truth lists only the drinks, so its labels are sets of possible ones."""

    venue: str
    file: str
    opened: Opened
    truth: Truth

    def __post_init__(self) -> None:
        self.lines, self.known = self.opened.lines, Known()
        self.layout = Layout(
            [line for line in self.lines if not is_row(line)], self.known.is_brewery
        )
        self._likeness = [
            [_likeness(true, segment.text[:100]) for segment in self.layout.segments]
            for true in (self.truth["drinks"] if not any(map(is_row, self.lines)) else [])
        ]

    def allowed_roles(self, guessed: Matrix) -> Flags:
        """The truth's names, and what it rules out around them. Elsewhere any role may be right."""
        segments, drinks = self.layout.segments, self.truth["drinks"]
        allowed = np.ones((len(segments), len(Role)), bool)
        lean = guessed[:, Role.NAME].tolist()
        scores = [[s and s + 2 * lean[at] for at, s in enumerate(row)] for row in self._likeness]
        names = {at: drinks[row] for row, at in _pairs(scores).items()}
        ordered = sorted(names)
        for at, segment in enumerate(segments):
            place = bisect(ordered, at)
            near = [k for k in ordered[max(place - 1, 0) : place + 1] if abs(k - at) < 12]
            stated = [role for k in near for role in _stated_roles(segment.text, names[k], k > at)]
            if at in names:
                allowed[at] = np.arange(len(Role)) == Role.NAME
            elif stated and guessed[at, stated].sum() > 0.01:
                allowed[at] = np.isin(np.arange(len(Role)), stated)
            elif len(near) == 2 and near[1] - near[0] <= 6 and len(names) > 0.9 * len(drinks):
                allowed[at, Role.NAME] = self._is_optional(segment.text) or any(
                    row[at] for row in self._likeness
                )
        return allowed

    def _is_optional(self, *texts: str | None) -> bool:
        return any(_held(_words(either), _words(*texts)) >= 0.7 for either in self.truth["either"])

    def records(self, weights: Weights) -> tuple[list[Record], Flags]:
        records = Reading(self.lines, self.known, weights).records
        allowed = np.ones((len(records), len(KINDS)), bool)
        for row, record in zip(allowed, records, strict=True):
            read = record.name, record.brewery, record.style
            if any(_likeness(true, *read) for true in self.truth["drinks"]):
                row[1:] = False
            # One with a strength may be a beer that is not on offer, or a name cut wrongly.
            elif not self._is_optional(*read) and all(f.kind != "abv" for f in record.figures):
                row[0] = False
        return records, allowed

    def is_right(self, drinks: list[Drink]) -> bool:
        """Whether nine tenths of the drinks, strengths and breweries are right."""
        truth = self.truth["drinks"]
        scores = [
            [
                (s := _likeness(t, *d[1:4]))
                and s
                + (t["abv"] == d.abv) / 4
                + _held(_words(t["brewery"]), _words(d.brewery, d.name)) / 2
                for d in drinks
            ]
            for t in truth
        ]
        pairs = [(truth[row], drinks[at]) for row, at in _pairs(scores).items()]
        paired = {id(drink) for _, drink in pairs}
        extra = sum(
            id(d) not in paired and not self._is_optional(d.brewery, d.name, d.style)
            for d in drinks
        )
        strengths = [
            abs(true["abv"] - (drink.abv or 0)) < 0.06
            for true, drink in pairs
            if true["abv"] is not None
        ]
        breweries = [
            [brewery_key(b).split() for b in (t["brewery"], d.brewery)]
            for t, d in pairs
            if t["brewery"] and d.brewery
        ]
        wrong = sum(max(_held(one, other), _held(other, one)) <= 0.5 for one, other in breweries)
        found = 2 * len(pairs) >= 0.9 * (len(truth) + len(pairs) + extra)
        return found and sum(strengths) >= 0.9 * len(strengths) and wrong <= len(pairs) / 10


def _stated_roles(text: str, true: Truth, ahead: bool) -> list[int]:
    words = _words(text)
    if _held(words, _words(true["brewery"])) > 0.7:
        return [Role.BREWERY_AHEAD, Role.BREWERY_HEADING] if ahead else [Role.BREWERY]
    if _held(words, _words(true["style"])) > 0.7:
        return [Role.STYLE_AHEAD, Role.HEADING] if ahead else [Role.STYLE, Role.NAME_MORE]
    return []


def real_menus(folder: Path) -> Iterator[RealMenu]:
    for labels in sorted(folder.glob("*.truth.json")):
        name = labels.name.removesuffix(".truth.json")
        truth = json.loads(labels.read_text(encoding="utf-8"))
        for path in sorted(set(folder.glob(f"{name}.*")) - {labels}):
            yield RealMenu(
                re.sub(r"-\d$", "", name), path.name, open_menu(path, NO_HINTS, False), truth
            )
