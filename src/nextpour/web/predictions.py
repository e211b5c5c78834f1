"""Predictions for pairs, which take in each user's latest ratings."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.drinker.learning import Drinker
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.picks.ranking import rank
from nextpour.reading.tables import MENU_SCHEMA, Account, Menu
from nextpour.text import listed
from nextpour.web.site import Site

Pair = tuple[str, str, datetime]
_FIGURES = ("predicted", "low", "high", "fallback")


def predict(site: Site, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """The model answers all that it can in one batch. A deleted user is an unknown one."""
    cellar = site.cellar()
    drinkers = {user: _drinker(site, user) for user in {pair[0] for pair in pairs}}
    beers = [cellar.find(beer) or Drink(beer) for _, beer, _ in pairs]
    for_model: list[int] = []
    for_taste: dict[tuple[Drinker, datetime], list[int]] = defaultdict(list)
    for row, (user, _, time) in enumerate(pairs):
        drinker = drinkers[user]
        if site.model and (drinker is None or drinker.user != UNKNOWN):
            for_model.append(row)
        else:
            for_taste[drinker or site.stranger(), time].append(row)

    answers: list[dict[str, Any]] = [{"user": user, "beer": beer} for user, beer, _ in pairs]
    if site.model and for_model:
        table = pl.DataFrame(
            [beers[row] for row in for_model], MENU_SCHEMA, orient="row"
        ).with_columns(
            user=pl.Series(
                [drinkers[pairs[r][0]] and pairs[r][0] for r in for_model], dtype=pl.String
            ),
            time=pl.Series([pairs[row][2] for row in for_model]),
        )
        found = site.model.predict(table).iter_rows(named=True)
        for row, figures in zip(for_model, found, strict=True):
            answers[row] |= {name: figures.get(name) for name in _FIGURES}
    for (drinker, time), rows in for_taste.items():
        menu = Menu([beers[row] for row in rows], [], site.name, Account("The pairs"))
        for pick in rank(drinker, menu, at=time, top=None, explain=0).rows:
            answer = answers[rows[pick.position - 1]]
            new_beer = cellar.position(answer["beer"]) == UNKNOWN and not pick.had
            unknown = ["user"] * (drinkers[answer["user"]] is None) + ["beer"] * new_beer
            fallback = f"unknown {listed(unknown)}" if unknown else None
            answer.update(
                zip(_FIGURES, (pick.predicted, pick.low, pick.high, fallback), strict=True)
            )
    return answers


def _drinker(site: Site, user: str) -> Drinker | None:
    try:
        return site.user(user)
    except NotFoundError:
        return None
