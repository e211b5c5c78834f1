"""Reasons for a model's own user, read from its terms or its neighbours."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Ints
from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import star_size
from nextpour.models.data import UNKNOWN
from nextpour.picks.shared_reasons import (
    SEASON_TERMS,
    flavour_aside,
    flavour_notes,
    kinship_reason,
    season_reason,
)
from nextpour.picks.wording import NOTICEABLE, Kind, Reason, gap_text, rating_text
from nextpour.text import counted, listed

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

_CITED = 3
# The algorithms' terms that tell one beer from another, by what they speak of.
_TOPICS = {
    "standing": (
        "beer",
        "beer_age",
        "contrast",
        "beer_bin",
        "beer_drift",
        "style_drift",
        "brewery_drift",
    ),
    "season": SEASON_TERMS,
    "kinship": ("factors", "taste"),
    "style": ("user_style",),
    "brewery": ("user_brewery",),
    "strength": ("strength",),
}


def model_reasons(model: "Trained", user: int, shelf: Shelf, day: float) -> list[list[Reason]]:
    """The reasons for each drink of `shelf`."""
    if not len(shelf):
        return []
    terms = model.scorer.terms(shelf.query(user, np.full(len(shelf), day)))
    lists = {name: (values / star_size(model.scale)).tolist() for name, values in terms.items()}
    told = []
    for row, (drink, beer) in enumerate(zip(shelf.drinks, shelf.beer.tolist(), strict=True)):
        topic = {
            topic: sum(lists[name][row] for name in names if name in lists)
            for topic, names in _TOPICS.items()
        }
        found = [*_standing(model, beer, topic["standing"]), *_from_terms(drink, topic, day)]
        if beer != UNKNOWN:
            found += [*_from_beers(model, user, beer), *_from_users(model, user, beer)]
        notes = flavour_aside(flavour_notes(model, shelf, row), shelf, row)
        told.append([*_had(model, user, beer), *found, *notes])
    return told


def _ratings(model: "Trained", user: int, beers: Ints) -> list[float]:
    rows = model.data.rows_of(user)
    return list(model.data.rating[rows][model.data.beer[rows].searchsorted(beers)].tolist())


def _had(model: "Trained", user: int, beer: int) -> Iterator[Reason]:
    rows = model.data.rows_of(user)
    for rating in model.data.rating[rows][model.data.beer[rows] == beer].tolist():
        yield Reason(f"You gave it {rating_text(rating)}", kind=Kind.STATED)


def _standing(model: "Trained", beer: int, effect: float) -> Iterator[Reason]:
    gap = gap_text(effect * star_size(model.scale), model.scale)
    count = 0 if beer == UNKNOWN else int(model.data.ratings_per_beer[beer])
    if abs(effect) < 0.05:
        return
    if count:
        yield Reason(
            f"People rate it {gap} the average ({counted(count, 'rating')})", effect, Kind.GENERAL
        )
    else:
        yield Reason(
            f"Not rated here yet; beers like it are rated {gap} the average", effect, Kind.GENERAL
        )


def _from_terms(drink: Drink, topic: Mapping[str, float], day: float) -> Iterator[Reason]:
    def more(effect: float) -> str:
        return "more" if effect > 0 else "less"

    yield season_reason(topic["season"], day)
    yield kinship_reason(topic["kinship"])
    style = place(drink.style)
    liked = {"style": style.plural if style else "this style", "brewery": drink.brewery}
    for name, what in liked.items():
        text = f"You like {what or 'this brewery'} {more(topic[name])} than most people do"
        yield Reason(text, topic[name])
    text = f"You like beers of this strength {more(topic['strength'])} than most people do"
    yield Reason(text, topic["strength"])


def _from_beers(model: "Trained", user: int, beer: int) -> Iterator[Reason]:
    evidence = model.scorer.beers_behind(user, beer)
    if evidence is None:
        return
    side = 1 if evidence.contributions.sum() >= 0 else -1
    usual = model.data.rating[model.data.rows_of(user)].mean()
    agrees = side * (np.array(_ratings(model, user, evidence.positions)) - usual) >= 0
    pulls = side * evidence.contributions * agrees * (evidence.positions != beer)
    cited = [at for at in np.argsort(-pulls)[:_CITED] if pulls[at] > 0]
    if cited:
        beers = [model.catalogue.matcher[int(evidence.positions[at])] for at in cited]
        names = listed([beer.name or beer.beer or "" for beer in beers])
        verb = "liked" if side > 0 else "did not care for"
        yield _notable(model, evidence.contributions.sum(), f"Because you {verb} {names}")


def _from_users(model: "Trained", user: int, beer: int) -> Iterator[Reason]:
    evidence = model.scorer.users_behind(user, beer)
    if evidence is None or not len(evidence.positions):
        return
    total = evidence.contributions.sum()
    agreeing = int((evidence.contributions * total > 0).sum())
    people = counted(len(evidence.positions), "person", "people")
    verdict = "pull it up" if total > 0 else "pull it down"
    if agreeing:
        yield _notable(model, total, f"Of the {people} closest to your taste, {agreeing} {verdict}")


def _notable(model: "Trained", effect: float, text: str) -> Reason:
    """Neighbours are all that these algorithms have to show, so they are always told."""
    size = max(abs(effect) / star_size(model.scale), NOTICEABLE)
    return Reason(text, float(np.copysign(size, effect)))
