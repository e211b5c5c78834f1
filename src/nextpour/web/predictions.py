"""Predictions for pairs, which take in each user's latest ratings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.drinker.learning import Drinker
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.trained import Trained
from nextpour.picks.ranking import rank
from nextpour.reading.menus.menu import MENU_SCHEMA, Menu
from nextpour.reading.tables import ReadReport
from nextpour.text import listed
from nextpour.web.site import Site

Answer = dict[str, Any]
_FIGURES = ("predicted", "low", "high", "fallback")


class Asked(NamedTuple):
    row: int
    user: str | None  # None for one who is unknown or deleted
    drink: Drink
    time: datetime


def predict(site: Site, pairs: Sequence[tuple[str, str, datetime]]) -> list[Answer]:
    """Answers for (user, beer, time). The model gives all that it can in one batch."""
    cellar = site.cellar()
    by_user: dict[str, list[Asked]] = defaultdict(list)
    for row, (user, beer, time) in enumerate(pairs):
        by_user[user].append(Asked(row, user, cellar.find(beer) or Drink(beer), time))
    found: dict[int, Answer] = {}
    for_model: list[Asked] = []
    for user, asked in by_user.items():
        try:
            drinker = site.user(user)
        except NotFoundError:
            drinker, asked = site.stranger(), [one._replace(user=None) for one in asked]
        if site.model and drinker.history is None:
            for_model += asked
        else:
            found.update(_by_taste(site, drinker, asked))
    if site.model and for_model:
        found.update(_by_model(site.model, for_model))
    return [{"user": user, "beer": beer, **found[row]} for row, (user, beer, _) in enumerate(pairs)]


def _by_model(model: Trained, asked: list[Asked]) -> Iterator[tuple[int, Answer]]:
    rows, users, drinks, times = zip(*asked, strict=True)
    table = pl.DataFrame(drinks, MENU_SCHEMA, orient="row")
    table = table.with_columns(pl.Series("user", users, pl.String), pl.Series("time", times))
    for row, figures in zip(rows, model.predict(table).iter_rows(named=True), strict=True):
        yield row, {name: figures.get(name) for name in _FIGURES}


def _by_taste(site: Site, drinker: Drinker, asked: list[Asked]) -> Iterator[tuple[int, Answer]]:
    cellar, time_of = site.cellar(), attrgetter("time")
    for time, together in groupby(sorted(asked, key=time_of), time_of):
        group = list(together)
        menu = Menu([one.drink for one in group], [], site.name, ReadReport("The pairs"))
        for pick in rank(drinker, menu, at=time, top=None, explain=0).rows:
            one = group[pick.position - 1]
            new_beer = cellar.position(one.drink.beer or "") == UNKNOWN and not pick.had
            unknown = ["user"] * (one.user is None) + ["beer"] * new_beer
            fallback = f"unknown {listed(unknown)}" if unknown else None
            figures = (pick.predicted, pick.low, pick.high, fallback)
            yield one.row, dict(zip(_FIGURES, figures, strict=True))
