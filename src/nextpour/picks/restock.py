"""What to stock next: the beers that would please the most customers whom the stock does not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Ints
from nextpour.beer.drink import Drink
from nextpour.compute import spans
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.picks.everyone import ByChoice
from nextpour.picks.filters import USUAL_TOP, Filters
from nextpour.picks.stock import Stock
from nextpour.progress import task

_USERS_A_BATCH = 20_000


def what_to_stock(
    model: Model,
    users: Ints,
    stocked: Stock,
    offered: Stock,
    day: float,
    top: int,
    filters: Filters,
) -> pl.DataFrame:
    """`position`, the beer's columns, `customers` and `appeals_to`.

    A beer appeals to a user if it would be in their top three, among all that is stocked or
    offered. `customers` leaves out those to whom a beer higher in the table appeals.
    """
    new = _without(offered.others, stocked.others)
    ranker = ByChoice(model, replace(stocked, others=[*stocked.others, *new]), day)
    chooser = ranker.chooser
    held = np.concatenate([stocked.listed, np.arange(len(chooser.others)) < len(stocked.others)])
    wanted = chooser.allowed(offered.listed, filters) & ~held
    ranker.offer = chooser.offer(held | wanted)
    pairs = [np.zeros((2, 0), np.int64)]
    with task("Asking for each customer", len(users)) as advance:
        for first, last in spans(len(users), _USERS_A_BATCH):
            beers = ranker.best(users[first:last], USUAL_TOP).beer
            row, column = np.nonzero((beers != UNKNOWN) & wanted[beers])
            pairs.append(np.array([first + row, beers[row, column]]))
            advance(last - first)
    user, beer = np.hstack(pairs)
    chosen, customers = _greedy_cover(user, beer, top)
    return pl.DataFrame(
        [
            pl.int_range(1, len(chosen) + 1, eager=True).alias("position"),
            *ranker.beers[chosen],
            pl.Series("customers", customers, pl.Int64),
            pl.Series("appeals_to", np.bincount(beer)[chosen], pl.Int64),
        ]
    )


def _without(drinks: Sequence[Drink], stocked: Sequence[Drink]) -> list[Drink]:
    held = {drink.beer or (drink.name, drink.brewery) for drink in stocked}
    return [drink for drink in drinks if (drink.beer or (drink.name, drink.brewery)) not in held]


def _greedy_cover(user: Ints, beer: Ints, top: int) -> tuple[Ints, list[int]]:
    """In turn, the beer with the most users who are still left, and how many those are."""
    chosen, customers = list[int](), list[int]()
    pleased: Flags = np.zeros(user.max(initial=0) + 1, bool)
    while len(beer) and len(chosen) < top:
        counts = np.bincount(beer)
        chosen.append(int(counts.argmax()))
        customers.append(int(counts.max()))
        pleased[user[beer == chosen[-1]]] = True
        user, beer = user[~pleased[user]], beer[~pleased[user]]
    return np.array(chosen, np.intp), customers
