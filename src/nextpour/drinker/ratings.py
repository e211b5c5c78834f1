"""A history as one row for each beer, so that a beer had 46 times still has one voice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, names_agree
from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import DrinkFeatures, describe_drinks
from nextpour.drinker.stars import from_stars, to_stars
from nextpour.drinker.terms import NO_STYLE
from nextpour.models.data import UNKNOWN
from nextpour.reading.tables import BEER_SCHEMA, DRINK_SCHEMA, History
from nextpour.reading.times import parse_moment, to_days

if TYPE_CHECKING:
    from nextpour.models.catalogue import Catalogue
    from nextpour.models.model import Model


_REACH = 100  # beers on each side that set the level and the spread of a time
_PRIOR_COUNT = 20  # beers' worth of belief that the spread never changed


class CheckIns(NamedTuple):
    """A history's own rows."""

    beer: Ints  # its row among the rated beers
    stars: Floats
    day: Floats


@dataclass(frozen=True, eq=False)
class RatedBeers:
    """The beers that a drinker has had, in the order of their first check-ins."""

    features: DrinkFeatures
    rating: Floats  # stars, leaning to the later ratings; NaN if never rated
    average: Floats  # the plain mean of those ratings
    count: Ints  # how many there are
    weight: Floats  # how many equal ratings they are worth
    day: Floats  # when, with the same leaning; NaN if unknown
    first_row: Ints  # of the history
    checkins: CheckIns

    def __len__(self) -> int:
        return len(self.features)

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
        return np.append(self.features.crowd, np.nan)

    @cached_property
    def own_weight(self) -> Floats:
        """For each beer and last for any other: how far its own ratings decide a prediction."""
        lasting = np.append(self.weight, 0) * (1 - CONFIG.repeat_noise_share)
        weight: Floats = lasting / (lasting + CONFIG.repeat_noise_share)
        return weight

    @cached_property
    def last_ratings(self) -> CheckIns:
        """The latest rating of each rated beer, which is the one that training keeps."""
        rows = np.flatnonzero(np.isfinite(self.checkins.stars))[::-1]
        rows = rows[np.unique(self.checkins.beer[rows], return_index=True)[1]]
        return CheckIns._make(column[rows] for column in self.checkins)

    @cached_property
    def membership(self) -> float:
        """From 0 for a stranger to the model's community, to 1 for one of them."""
        share = (len(self.catalogued) + 1) / (len(self) + 1)
        return float(np.interp(share, (CONFIG.stranger_share, CONFIG.member_share), (0, 1)))

    @cached_property
    def catalogued(self) -> Ints:
        """The rows that the model knows, in the order of its catalogue."""
        rows = np.flatnonzero(self.features.beer != UNKNOWN)
        return rows[np.argsort(self.features.beer[rows], kind="stable")]

    @cached_property
    def _any_by_name(self) -> bool:
        """Whether a beer outside the catalogue could be recognised. A bare 'IPA' never is."""
        outside = compress(self.features.drinks, self.features.beer == UNKNOWN)
        return any(
            d.brewery or d.beer not in (None, d.name) or not is_generic(d.name) for d in outside
        )

    def before(self, row: int) -> "RatedBeers":
        """As things stood before the beer in this row was first had."""
        checkins = CheckIns._make(column[: self.first_row[row]] for column in self.checkins)
        return _totalled(self.features.take(np.arange(row)), checkins)

    def find(self, features: DrinkFeatures) -> Ints:
        """Each drink's row here, or UNKNOWN: by the model's catalogue, or else by its name."""
        found = np.full(len(features), UNKNOWN)
        if len(self.catalogued):
            at = self.features.beer[self.catalogued].searchsorted(features.beer)
            rows = self.catalogued.take(at, mode="clip")
            found = np.where(self.features.beer[rows] == features.beer, rows, UNKNOWN)
        if self._any_by_name and not features.from_catalogue:
            for row in np.flatnonzero(found == UNKNOWN).tolist():
                found[row] = self.matcher.find(features.drinks[row], features.site)
        return found

    @cached_property
    def has_breweries(self) -> bool:
        return any(drink.brewery for drink in self.features.drinks)

    @cached_property
    def has_styles(self) -> bool:
        """Whether most do. In a list of bare names, a few may give their styles away."""
        return 2 * int((self.features.style != NO_STYLE).sum()) > len(self)

    @cached_property
    def matcher(self) -> Matcher:
        rows = [drink[: len(BEER_SCHEMA)] for drink in self.features.drinks]
        return Matcher(pl.DataFrame(rows, BEER_SCHEMA, orient="row"), self.features.site)


def rated_beers(history: History | None, model: "Model | None" = None) -> RatedBeers:
    if history is None:
        return _gather([], np.empty(0), np.empty(0), None, model)
    drinks = _drinks_in(history)
    if model and history.site is None:
        drinks = [_by_id(model.catalogue, drink) for drink in drinks]
    return _gather(drinks, _stars_in(history), to_days(history.rows["time"]), history.site, model)


def merge_ratings(held: History, new: History, catalogue: "Catalogue | None" = None) -> History:
    """A user's ratings with new ones added, on the scale of those and with the site's ids.

    Each beer keeps one rating, the latest. A new one with no time counts as given now, after all
    the others. Having a beer again without rating it changes nothing.
    """
    added = _drinks_in(new)
    if catalogue:
        added = [_in_catalogue(catalogue, drink, new.site) for drink in added]
    beer, distinct = _identify([*_drinks_in(held), *added])
    stars = np.concatenate([_stars_in(held), _stars_in(new)])
    times = pl.concat([held.rows["time"], new.rows["time"]])
    now = max([parse_moment(None), *times.drop_nulls()])  # a site's clock may be ahead of ours
    checkins = {
        "row": beer,
        "rating": pl.Series(from_stars(stars, new.scale).round(5), nan_to_null=True),
        "time": pl.concat([held.rows["time"], new.rows["time"].fill_null(now)]),
    }
    drinks = pl.DataFrame([d[: len(DRINK_SCHEMA)] for d in distinct], DRINK_SCHEMA, orient="row")
    rows = (
        drinks[beer]
        .hstack(pl.DataFrame(checkins))
        .sort(pl.col("rating").is_not_null(), "time", maintain_order=True)
        .unique("row", keep="last", maintain_order=True)
    )
    return replace(new, rows=rows.drop("row").sort("time", maintain_order=True), site=held.site)


def _drinks_in(history: History) -> list[Drink]:
    return list(map(Drink, *(history.rows[name].to_list() for name in DRINK_SCHEMA)))


def _stars_in(history: History) -> Floats:
    return to_stars(history.rows["rating"].cast(pl.Float64).to_numpy(), history.scale)


def _filled(drink: Drink, known: Drink) -> Drink:
    return Drink._make([old if new is None else new for new, old in zip(drink, known, strict=True)])


def _by_id(catalogue: "Catalogue", drink: Drink) -> Drink:
    """Fill in a drink of which only the id is given. An id made of words was read as a name."""
    if drink.beer and drink.name:
        return drink
    row = catalogue.position(drink.beer or drink.name or "")
    if row == UNKNOWN or (known := catalogue.matcher[row]).name == drink.name:
        return drink
    return _filled(drink._replace(name=None), known)


def _in_catalogue(catalogue: "Catalogue", drink: Drink, site: str | None) -> Drink:
    """With the catalogue's id, or else with its own, unless that means another beer there."""
    if site not in (None, catalogue.site):
        drink = drink._replace(beer=None)
    drink = _by_id(catalogue, drink)
    row = catalogue.position(drink.beer or "")
    if row != UNKNOWN and not site and names_agree(drink, catalogue.matcher[row]) is False:
        drink, row = drink._replace(beer=None), UNKNOWN
    if row == UNKNOWN and (row := catalogue.matcher.find(drink, site)) == NO_MATCH:
        return drink
    return _filled(catalogue.matcher[row], drink)


def _gather(
    drinks: list[Drink], stars: Floats, days: Floats, site: str | None, model: "Model | None"
) -> RatedBeers:
    beer, distinct = _identify(drinks)
    return _totalled(describe_drinks(distinct, site, model), CheckIns(beer, stars, days))


def _totalled(features: DrinkFeatures, checkins: CheckIns) -> RatedBeers:
    beer, stars, days = checkins
    rated = np.isfinite(stars)

    def total(values: Floats | Flags) -> Floats:
        return np.bincount(beer, values, len(features)).astype(np.float64)

    def mean(values: Floats, weights: Floats | Flags) -> Floats:
        weights = weights * np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return total(np.nan_to_num(values) * weights) / total(weights)

    weights = rated * CONFIG.repeat_decay ** _later_ratings(beer, rated)
    count = total(rated).astype(np.int64)
    return RatedBeers(
        features=features,
        rating=mean(stars, weights),
        average=mean(stars, rated),
        count=count,
        weight=total(weights),
        day=mean(days, weights + (count == 0)[beer]),
        first_row=np.unique(beer, return_index=True)[1],
        checkins=checkins,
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
        elif drink != distinct[number]:
            distinct[number] = _filled(drink, distinct[number])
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


def _dated(beers: RatedBeers) -> Ints:
    """The rated beers that have a day, oldest first."""
    rows = np.flatnonzero(beers.rated & np.isfinite(beers.day))
    return rows[np.argsort(beers.day[rows], kind="stable")]


def recency_of(beers: RatedBeers) -> Floats:
    """What each rating is worth beside the latest: half, once many beers have come since."""
    days = beers.day[_dated(beers)]
    since = len(days) - days.searchsorted(np.nan_to_num(beers.day, nan=-np.inf), "right")
    return beers.rated / (1 + since / CONFIG.half_weight_beers)


def as_rated_today(beers: RatedBeers) -> Floats:
    """The ratings, with their spread around the level of their time made that of the latest."""
    rows, ratings = _dated(beers), beers.rating.copy()
    if len(rows) < _REACH or np.ptp(ratings[rows]) < 0.01:
        return ratings
    weights = _nearby(np.ones(len(rows)))
    level = _nearby(ratings[rows]) / weights
    gaps = ratings[rows] - level
    spread = (_nearby(np.abs(gaps)) + _PRIOR_COUNT * np.abs(gaps).mean()) / (weights + _PRIOR_COUNT)
    ratings[rows] = level + gaps * (spread[-1] / spread).clip(0.4, 2)
    return ratings


def _nearby(values: Floats) -> Floats:
    edge = 4 * _REACH
    return np.convolve(values, np.exp(-np.abs(np.arange(-edge, edge + 1)) / _REACH))[edge:-edge]
