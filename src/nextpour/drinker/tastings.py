"""A history as one row for each beer, so that a beer had 46 times still has one voice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.drinker.figures import FADING, MOOD
from nextpour.drinker.shelf import Shelf, shelve
from nextpour.drinker.stars import to_stars
from nextpour.drinker.terms import NO_STYLE
from nextpour.models.data import UNKNOWN
from nextpour.reading.tables import BEER_SCHEMA, DRINK_SCHEMA, History
from nextpour.reading.times import to_days

if TYPE_CHECKING:
    from nextpour.models.trained import Trained


class Checkins(NamedTuple):
    """A history's own rows."""

    tasting: Ints
    stars: Floats
    day: Floats


@dataclass(frozen=True, eq=False)
class Tastings:
    """The beers that a drinker has had, in the order of their first check-ins."""

    shelf: Shelf
    rating: Floats  # stars, leaning to the later ratings; NaN if never rated
    average: Floats  # the plain mean of those ratings
    count: Ints  # how many there are
    weight: Floats  # how many equal ratings they are worth
    day: Floats  # when, with the same leaning; NaN if unknown
    first_row: Ints  # of the history
    checkins: Checkins

    def __len__(self) -> int:
        return len(self.shelf)

    @cached_property
    def rated(self) -> Flags:
        return self.count > 0

    @cached_property
    def mean(self) -> float:
        """The average rating of a beer; NaN if there is none."""
        return float(self.average[self.rated].mean()) if self.rated.any() else np.nan

    @cached_property
    def latest(self) -> float:
        """The day of the last rating; NaN if none has a day."""
        return float(np.fmax.reduce(self.day[self.rated], initial=np.nan))

    @cached_property
    def crowd(self) -> Floats:
        """Each beer's crowd score, and last NaN for any other."""
        return np.append(self.shelf.crowd, np.nan)

    @cached_property
    def memory(self) -> Floats:
        """For each beer and last for any other: how far its own ratings decide, and those."""
        lasting = np.append(self.weight, 0) * (1 - MOOD)
        return np.array([lasting / (lasting + MOOD), np.append(np.nan_to_num(self.rating), 0)])

    @cached_property
    def catalogued(self) -> Ints:
        """The rows that the model knows, in the order of its catalogue."""
        rows = np.flatnonzero(self.shelf.beer != UNKNOWN)
        return rows[np.argsort(self.shelf.beer[rows], kind="stable")]

    @cached_property
    def _any_by_name(self) -> bool:
        """Whether a beer outside the catalogue could be recognised. A bare 'IPA' never is."""
        outside = compress(self.shelf.drinks, self.shelf.beer == UNKNOWN)
        return any(
            d.brewery or d.beer not in (None, d.name) or not is_generic(d.name) for d in outside
        )

    def find(self, shelf: Shelf) -> Ints:
        """Each drink's row here, or UNKNOWN: by the model's catalogue, or else by its name."""
        found = np.full(len(shelf), UNKNOWN)
        if len(self.catalogued):
            at = self.shelf.beer[self.catalogued].searchsorted(shelf.beer)
            rows = self.catalogued.take(at, mode="clip")
            found = np.where(self.shelf.beer[rows] == shelf.beer, rows, UNKNOWN)
        if self._any_by_name and not shelf.from_catalogue:
            for row in np.flatnonzero(found == UNKNOWN).tolist():
                found[row] = self.matcher.find(shelf.drinks[row], shelf.site)
        return found

    @cached_property
    def has_breweries(self) -> bool:
        return any(drink.brewery for drink in self.shelf.drinks)

    @cached_property
    def has_styles(self) -> bool:
        """Whether most do. In a list of bare names, a few may give their styles away."""
        return 2 * int((self.shelf.style != NO_STYLE).sum()) > len(self)

    @cached_property
    def matcher(self) -> Matcher:
        rows = [drink[: len(BEER_SCHEMA)] for drink in self.shelf.drinks]
        return Matcher(pl.DataFrame(rows, BEER_SCHEMA, orient="row"), self.shelf.site)


def tastings_of(history: History | None, model: "Trained | None" = None) -> Tastings:
    if history is None:
        return _gather([], np.empty(0), np.empty(0), None, model)
    rows = history.rows
    drinks = [Drink(*row) for row in rows.select(list(DRINK_SCHEMA)).iter_rows()]
    stars = to_stars(rows["rating"].cast(pl.Float64).to_numpy(), history.scale)
    return _gather(drinks, stars, to_days(rows["time"]), history.site, model)


def _gather(
    drinks: list[Drink], stars: Floats, days: Floats, site: str | None, model: "Trained | None"
) -> Tastings:
    beer, distinct = _identify(drinks)
    rated = np.isfinite(stars)

    def total(values: Floats | Flags) -> Floats:
        return np.bincount(beer, values, len(distinct)).astype(np.float64)

    def mean(values: Floats, weights: Floats | Flags) -> Floats:
        weights = weights * np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return total(np.nan_to_num(values) * weights) / total(weights)

    weights = rated * FADING ** _later_ratings(beer, rated)
    count = total(rated).astype(np.int64)
    return Tastings(
        shelf=shelve(distinct, site, model),
        rating=mean(stars, weights),
        average=mean(stars, rated),
        count=count,
        weight=total(weights),
        day=mean(days, weights + (count == 0)[beer]),
        first_row=np.unique(beer, return_index=True)[1],
        checkins=Checkins(beer, stars, days),
    )


def identity(drink: Drink) -> tuple[str, ...]:
    """What tells drinks apart without an id. For a generic name and no brewery, the style."""
    maker = brewery_key(drink.brewery)
    vague = not maker and is_generic(drink.name)
    return maker, name_key(drink.name), (drink.style or "") if vague else ""


def _identify(drinks: Sequence[Drink]) -> tuple[Ints, list[Drink]]:
    """Which beer each check-in is, and each beer as last described.

    A beer is known by its id, or without one by its brewery and name.
    """
    by_id: dict[str, int] = {}
    by_name: dict[tuple[str, ...], int] = {}
    distinct: list[Drink] = []
    found = []
    for drink in drinks:
        name = identity(drink)
        number = by_id.get(drink.beer or "")
        if number is None and drink.name and name in by_name:
            number = None if drink.beer and distinct[by_name[name]].beer else by_name[name]
        if number is None:
            number = len(distinct)
            distinct.append(drink)
        else:
            merged = zip(distinct[number], drink, strict=True)
            distinct[number] = Drink._make(old if new is None else new for old, new in merged)
        if drink.beer:
            by_id[drink.beer] = number
        by_name[name] = number
        found.append(number)
    return np.array(found, np.intp), distinct


def _later_ratings(beer: Ints, rated: Flags) -> Ints:
    """For each check-in, how many ratings of the same beer came after it."""
    order = np.argsort(beer, kind="stable")
    so_far = np.cumsum(rated[order])
    last = np.cumsum(np.bincount(beer)) - 1
    later = np.empty(len(beer), np.int64)
    later[order] = so_far[last[beer[order]]] - so_far
    return later
