"""The best beers that one drinker has not had."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from nextpour.arrays import Flags
from nextpour.drinker.learning import Drinker
from nextpour.picks.filters import Filters
from nextpour.picks.ranking import NO_FILTERS, NOT_PERSONAL, rank, rank_catalogue
from nextpour.picks.results import Pick, Picks
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from nextpour.recommendations.candidates import Stock, in_tiers

USUAL_TOP = 10
_MATCHES_A_PLACE = 3  # a search in words keeps this many close matches for each place in the list
_NOTHING_LEFT = (
    "There is nothing to recommend: each beer was had before or left out by the filters."
)


def recommend_to(
    drinker: Drinker,
    stock: Stock,
    *,
    at: datetime | None = None,
    top: int = USUAL_TOP,
    filters: Filters = NO_FILTERS,
) -> Picks:
    """The best of `stock`, whose `position` is their place in the list."""
    filters = replace(filters, new_only=True)
    rows: list[Pick] = []
    if stock.others:
        menu = Menu(stock.others, [], None, ReadReport("the stock"))
        rows += rank(drinker, menu, at=at, top=top, filters=filters).rows
    if drinker.model:
        tiers = [
            tier
            for group in _closest_first(drinker, stock.listed, top)
            for tier in in_tiers(drinker.model, group)
        ]
        for number, tier in enumerate(tiers):
            wanted = top - len(rows) if number else top
            if wanted > 0:
                rows += rank_catalogue(drinker, tier, at=at, top=wanted, filters=filters)
            if not number:
                rows.sort(key=lambda row: -row.predicted)
    rows = [row._replace(position=place) for place, row in enumerate(rows[:top], 1)]
    notes = [_NOTHING_LEFT] if not rows else [] if drinker.personal else [NOT_PERSONAL]
    return Picks(rows, [], notes, drinker.scale, int(stock.listed.sum()) + len(stock.others))


def _closest_first(drinker: Drinker, listed: Flags, top: int) -> list[Flags]:
    """Where all that is asked for is flavours: the beers that best fit them, and then the rest."""
    flavours = drinker.model and drinker.model.flavours
    words = [wish.words for wish in drinker.wishes if wish.liked]
    if not flavours or not words or not all(map(flavours.notes_in, words)):
        return [listed]
    fit = flavours.search(", ".join(words))
    if fit is None:
        return [listed]
    closest = np.zeros(len(listed), bool)
    closest[np.argsort(-fit * listed, kind="stable")[: _MATCHES_A_PLACE * top]] = True
    return [listed & closest, listed & ~closest]
