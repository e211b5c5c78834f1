"""One drink for several people: the one that leaves the least pleased of them best off."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.drinker.learning import Drinker, HistorySource
from nextpour.drinker.preferences import read_preferences
from nextpour.drinker.stars import FIVE_STARS, from_stars, star_size, to_stars
from nextpour.drinker.wishes import Phrases
from nextpour.errors import InputError, Message
from nextpour.picks import explain, notes
from nextpour.picks.filters import NO_FILTERS, USUAL_TOP, Filters, check_top
from nextpour.picks.order import appeal, forgone, in_order, shortfall, wished
from nextpour.picks.predict import Prediction, predict
from nextpour.picks.ranking import day_of, picks_at
from nextpour.picks.results import Pick, Picks
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import Scale
from nextpour.text import listed

Histories = Mapping[str, HistorySource | Drinker] | Sequence[HistorySource | Drinker] | None
Users = str | int | Sequence[str | int] | None

FEWEST, MOST = 2, 8
_TIE = 1e-3  # the say of the others, beside the least pleased
# Stars for a step away from what a person asked for, and in traits from the style of that.
_SHORTFALL, _DISTANCE = 0.5, 0.4
_DISLIKED = 100.0  # stars, for each person who said that they dislike it


class Portion(NamedTuple):
    """What one person will make of a shared drink, on their own scale."""

    name: str
    predicted: float
    low: float | None
    high: float | None
    usual: float  # their average rating
    out_of: float
    had: bool
    reasons: list[str]

    @property
    def gap(self) -> float:
        return self.predicted - self.usual


_PORTION_SCHEMA = pl.Struct(
    {
        "name": pl.String,
        **dict.fromkeys(("predicted", "low", "high", "usual", "out_of"), pl.Float64),
        "had": pl.Boolean,
        "reasons": pl.List(pl.String),
    }
)


@dataclass(frozen=True)
class Shared(Picks):
    """A row's own figures are those of the person who is least pleased with it."""

    people: list[list[Portion]] = field(default_factory=list)  # for each row
    least_pleased: list[str] = field(default_factory=list)

    def extras(self) -> dict[str, tuple[Any, list[Any]]]:
        people = [[portion._asdict() for portion in row] for row in self.people]
        return {
            "least_pleased": (pl.String, self.least_pleased),
            "people": (pl.List(_PORTION_SCHEMA), people),
        }


def check_party(count: int) -> None:
    if not FEWEST <= count <= MOST:
        cause = f"A drink is shared by {FEWEST} to {MOST} people, not {count}."
        raise InputError(cause, "Give a history, a user or wishes for each.")


def gather(
    histories: Histories,
    users: Users,
    people: Mapping[str, Phrases] | None,
    learn: Callable[[HistorySource | None, str | None], Drinker],
) -> dict[str, Drinker]:
    """Each person by name. What is given under one name is one person's."""
    if isinstance(histories, str | os.PathLike) or not isinstance(
        histories, Mapping | Sequence | None
    ):
        histories = [histories]
    named = dict(histories) if isinstance(histories, Mapping) else _named(histories or ())
    named = {str(name): history for name, history in named.items()}
    ids = list(map(str, [users] if isinstance(users, str | int) else users or ()))
    words = {str(name): said for name, said in (people or {}).items()}
    names = dict.fromkeys([*named, *ids, *words])
    check_party(len(names))
    party = {}
    for name in names:
        given = named.get(name)
        drinker = (
            given if isinstance(given, Drinker) else learn(given, name if name in ids else None)
        )
        try:
            party[name] = drinker.preferring(words.get(name), tonight=True)
        except InputError as error:
            remedy = "Try words such as 'stout, not too strong'."
            raise InputError(f"{name}: {error.message.cause}", remedy) from error
    return party


def _named(histories: Sequence[HistorySource | Drinker]) -> dict[str, HistorySource | Drinker]:
    """By their files' names, with a number where those are alike."""
    stems = [PurePath(h).stem if isinstance(h, str | os.PathLike) else "person" for h in histories]
    return {
        f"{stem} {number}" if stems.count(stem) > 1 or stem == "person" else stem: history
        for number, (stem, history) in enumerate(zip(stems, histories, strict=True), 1)
    }


def share(
    drinkers: Mapping[str, Drinker],
    menu: Menu,
    *,
    at: datetime | None = None,
    top: int | None = USUAL_TOP,
    filters: Filters = NO_FILTERS,
    likes: Phrases = None,
    dislikes: Phrases = None,
) -> Shared:
    """`likes`, `dislikes` and the filters are the whole table's. So is any one person's diet."""
    check_top(top)
    check_party(len(drinkers))
    party, day = list(drinkers.values()), day_of(at)
    known = [matcher for drinker in party for matcher in drinker.matchers]
    table, said = read_preferences(
        likes, dislikes, party[0].model, known, want=filters.want, tonight=True
    )
    table = replace(table, tastes=())
    filters = filters.keeping(sum((drinker.preferences for drinker in party), table))
    predictions = [predict(drinker, drinker.describe(menu), day) for drinker in party]
    features = predictions[0].features
    allowed = np.flatnonzero(
        np.all([filters.allows(p.features) & ~(p.had & filters.new_only) for p in predictions], 0)
    )
    scale = party[0].scale if len({one.scale for one in party}) == 1 else FIVE_STARS
    answer = Shared(
        [], menu.skipped, filters.notes(features, len(allowed)), scale, len(features), menu.unsure
    )
    if not len(allowed):
        return answer

    fit = table.fit(features) if table.stated else None
    given_up = np.array([_compromise(p) for p in predictions])
    gaps = np.array([appeal(p, filters.mood) - p.usual for p in predictions]) - given_up
    objections = sum(p.fit.disliked for p in predictions if p.fit)
    score = gaps.min(axis=0) + _TIE * gaps.mean(axis=0) - _DISLIKED * objections + wished(fit)
    score -= given_up.mean(axis=0)  # so that what one person asked for beats what nobody did
    rows = filters.select(features, in_order(features, allowed, score, top), top)
    own = [picks_at(p.drinker, p.features, rows, day) for p in predictions]
    people = [list(map(_portion, drinkers, predictions, picks)) for picks in zip(*own, strict=True)]
    least = np.array([p.stars[rows] - p.usual for p in predictions]).argmin(axis=0).tolist()
    shared = []
    for place, (row, who) in enumerate(zip(rows.tolist(), least, strict=True)):
        gap = predictions[who].stars[row] - predictions[who].usual
        reasons = [
            *(explain.wishes(table, fit, row) if fit else ()),
            explain.least_pleased(people[place][who].name, gap, party[who].scale),
            *_unmet(drinkers, predictions, row),
        ]
        shared.append(
            _rescaled(own[who][place], party[who].scale, scale)._replace(
                had=any(portion.had for portion in people[place]),
                reasons=[reason.text for reason in reasons],
                against=[reason.text for reason in reasons if reason.effect < 0],
            )
        )
    told = [
        *(
            note
            for name, p in zip(drinkers, predictions, strict=True)
            for note in _of_person(name, p, allowed, filters.mood)
        ),
        *said,
        *notes.of_menu(menu),
        *notes.of_wishes(table, features, allowed, len(rows)),
        *answer.notes,
    ]
    names = [people[place][who].name for place, who in enumerate(least)]
    return replace(answer, rows=shared, notes=told, people=people, least_pleased=names)


def _compromise(prediction: Prediction) -> Floats:
    """What a person gives up, so that a lager drinker gets a dry stout before an imperial one."""
    short = shortfall(prediction)
    apart = prediction.drinker.preferences.style_distance(prediction.features)
    stars: Floats = _SHORTFALL * forgone(prediction) + _DISTANCE * apart * (short > 0)
    return stars


def _unmet(names: Iterable[str], predictions: list[Prediction], row: int) -> list[explain.Reason]:
    missed = listed([name for name, p in zip(names, predictions, strict=True) if shortfall(p)[row]])
    return [explain.Reason(f"Not what {missed} asked for", -explain.NOTICEABLE)] if missed else []


def _portion(name: str, prediction: Prediction, pick: Pick) -> Portion:
    scale = prediction.drinker.scale
    usual = float(from_stars(prediction.usual, scale))
    assert pick.predicted is not None
    return Portion(
        name, pick.predicted, pick.low, pick.high, usual, scale.high, pick.had, pick.reasons
    )


def _rescaled(pick: Pick, old: Scale, new: Scale) -> Pick:
    if old == new:
        return pick
    mean, low, high = (
        None if rating is None else from_stars(to_stars(rating, old), new)
        for rating in (pick.predicted, pick.low, pick.high)
    )
    assert mean is not None
    parts = {name: p * star_size(new) / star_size(old) for name, p in pick.contributions.items()}
    parts["level"] = parts.get("level", 0) + mean - sum(parts.values())
    return pick._replace(predicted=mean, low=low, high=high, contributions=parts)


def _of_person(name: str, prediction: Prediction, allowed: Ints, mood: str | None) -> list[Message]:
    drinker = prediction.drinker
    said, found = notes.priced_only(drinker.preferences, prediction.features)
    if said.stated or said.diets:
        found.append(Message(f"{notes.said_back(said.stated, said.diets)}."))
    if absent := notes.unmet(said.stated, prediction.features, allowed):
        found.append(Message(f"Nothing here fits {listed(absent, 'or')}."))
    found += [*drinker.notes, *notes.of_drinker(drinker, None if drinker.habits else mood)]
    unknown = Message("Nothing is known of their taste, so most people's stands in.")
    return [
        replace(note, cause=f"{name}: {note.cause}")
        for note in (unknown if note == notes.NOT_PERSONAL else note for note in found)
    ]
