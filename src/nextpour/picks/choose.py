"""Candidates by the model of choice, for one drinker or many, and what their scores rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.drinker.catalogue import CatalogueFeatures
from nextpour.drinker.features import Described, DrinkFeatures, ModelFeatures, describe_drinks
from nextpour.drinker.learning import Drinker
from nextpour.drinker.stars import from_stars, star_size
from nextpour.errors import InputError, Option
from nextpour.models.choice import log_like
from nextpour.models.choice.scoring import Had, Market, Shortlist
from nextpour.models.choice.tables import FLOOR, Offer
from nextpour.models.data import PUBLIC_RATERS, UNKNOWN, Interactions, owners
from nextpour.models.model import Model
from nextpour.picks.filters import Filters
from nextpour.reading.tables import BEER_SCHEMA

By = Literal["choice", "rating"]
_MOST_CITED = 2
_CANDIDATES_A_PLACE, _LEAST_CANDIDATES = 4, 40
_DISLIKED = 0.5  # stars under a drinker's average, from which no reason cites a beer
_ALL_LINKS = 15.0  # about what the links to a drinker's new beers add up to
_REORDER_HALF_LIFE = 180  # days
_NOTABLE = 0.15  # of a log of chances


def check_by(by: str, model: Model | None, personal: bool = False) -> None:
    """`personal` says that the drinker brings ratings or tastes of their own."""
    if by == "rating" and model and not (model.has_ratings or personal):
        cause = "The model was trained on no ratings."
        raise InputError(cause, "Give {option}.", Option("by", "choice"))
    if by not in get_args(By):
        cause = f"Cannot recommend by '{by}'."
        raise InputError(cause, "Give {option} or 'rating'.", Option("by", "choice"))


class Drinkers(NamedTuple):
    """What the model of choice asks of some drinkers."""

    had: Had
    closed: Interactions  # the beers that each may not be offered


def users_of(model: Model, users: Ints, repeats: bool, skipped: Interactions | None) -> Drinkers:
    return _drinkers(Had(model.had.of_users(users)), repeats, skipped and skipped.of_users(users))


def one_drinker(drinker: Drinker, repeats: bool) -> Drinkers:
    assert drinker.model
    if drinker.user != UNKNOWN:
        return users_of(drinker.model, np.array([drinker.user]), repeats, None)
    beers, history = drinker.beers, drinker.history
    latest, lines = np.full(len(beers), np.nan), beers.checkins
    np.fmax.at(latest, lines.beer, lines.day)
    counted = history and "quantity" in history.rows
    quantity = history.rows["quantity"].to_numpy() if history and counted else None
    amount = np.bincount(lines.beer, quantity, len(beers)).astype(np.float32)
    rating = from_stars(beers.rating, drinker.model.scale).astype(np.float32)
    rows = Interactions(np.array([0, len(beers)]), beers.features.beer, latest, amount, rating)
    return _drinkers(Had(rows, beers.features.traits), repeats, None)


def _drinkers(had: Had, repeats: bool, skipped: Interactions | None) -> Drinkers:
    rows = had.rows
    if repeats:
        had, rows = had._replace(again=_reorder_pulls(rows)), rows.where(np.zeros(len(rows), bool))
    return Drinkers(had, rows if skipped is None else rows.beside(skipped))


def _reorder_pulls(rows: Interactions) -> Floats:
    """A drinker comes back to beers as often as they have so far, most to those had most lately."""
    user, count = owners(rows.start), len(rows.start) - 1
    amount = np.ones(len(rows)) if rows.amount is None else rows.amount.clip(1)
    total = np.bincount(user, amount, count)
    share = np.minimum((total - np.diff(rows.start) + 0.4) / (total + 2), 0.6)
    if rows.time is not None:
        days = np.nan_to_num(rows.latest()[user] - rows.time).clip(max=10 * _REORDER_HALF_LIFE)
        amount = amount * np.exp2(-days / _REORDER_HALF_LIFE)
    odds = _ALL_LINKS * share / (1 - share)
    return np.asarray(odds[user] * amount / np.bincount(user, amount, count)[user])


def user_means(model: Model) -> Floats:
    """Each user's mean rating, or everyone's for those who gave none."""
    had = model.had
    if had.rating is None:
        return np.full(len(model.users), np.nan, np.float32)
    return np.nan_to_num(had.means(had.rating), nan=model.mean_rating)


def _market(model: Model, least: int) -> Market:
    return Market(model.choice.links, model.counts, model.catalogue.traits, least)


_MARKETS = {least: partial(_market, least=least) for least in (0, PUBLIC_RATERS)}


class Chooser:
    """A model on some day. The positions of `others`, from outside it, follow its catalogue's."""

    def __init__(self, model: Model, day: float, others: Sequence[Drink] = ()) -> None:
        self.model, self.day, self.choice = model, day, model.choice
        self.market: Market = model.index(_MARKETS[model.least_raters])
        self.others = describe_drinks(others, None, model, np.full(len(others), UNKNOWN, np.int32))
        if others and self.others.traits:
            self.market = self.market.with_others(self.others.traits)
        self.freshness = self.choice.freshness(day - self.market.last)
        self.weights = self.choice.weights(self.freshness)

    @cached_property
    def beers(self) -> pl.DataFrame:
        own, others = self.model.catalogue.beers, self.others.drinks
        rows = [drink[: len(BEER_SCHEMA)] for drink in others]
        return pl.concat([own, pl.DataFrame(rows, BEER_SCHEMA, orient="row")]) if rows else own

    def all_features(self) -> list[Described]:
        """The catalogue's and the others'."""
        return [self.model.index(CatalogueFeatures), *[self.others] * bool(len(self.others))]

    def features(self, positions: Ints) -> DrinkFeatures:
        catalogue, drinks = self.model.catalogue, self.others.drinks
        if not (outside := positions >= len(catalogue)).any():
            return self.model.index(ModelFeatures).beers(positions)
        own = iter(drinks_of(catalogue.beers[positions[~outside]]))
        mixed = [
            next(own) if at < 0 else drinks[at] for at in (positions - len(catalogue)).tolist()
        ]
        beer = np.where(outside, np.int32(UNKNOWN), positions)
        return replace(describe_drinks(mixed, None, self.model, beer), from_catalogue=False)

    def allowed(self, listed: Flags, filters: Filters) -> Flags:
        allowed = np.append(listed, np.ones(len(self.others), bool))
        if filters.need_features:
            allowed &= np.concatenate([filters.allows(part) for part in self.all_features()])
        return allowed

    def offer(self, allowed: Flags) -> Offer:
        return self.market.offer(allowed, self.freshness)

    def candidates(self, drinkers: Drinkers, offer: Offer, places: int) -> "Candidates":
        """Enough to fill so many `places`, once their ratings have had a say."""
        size = max(_CANDIDATES_A_PLACE * places, _LEAST_CANDIDATES)
        found = self.market.shortlist(*drinkers, offer, size, self.freshness > 0)
        return Candidates(self, drinkers, found)


class Grounds(NamedTuple):
    """What counted for some beers, a row each. A figure that played no real part is 0."""

    beer: Ints
    first_cited: Ints  # the drinker's beers that lead to it the most, or UNKNOWN
    second_cited: Ints
    beers_had: Ints
    of_style: Ints  # how many of those
    of_brewery: Ints
    times_had: Floats
    people: Ints  # who have had it, where nothing more personal counted
    trending: Flags
    new: Flags


@dataclass(frozen=True)
class Candidates:
    """A row for each drinker and a column for each of their candidates."""

    chooser: Chooser
    drinkers: Drinkers
    shortlist: Shortlist

    @property
    def beer(self) -> Ints:
        return self.shortlist.beer

    def scores(self, lead: Floats | None) -> Floats:
        """The log of the chance of trying and liking each, but for a constant.

        `lead` is how far each prediction is above the drinker's mean, on the model's scale.
        """
        scores = sum(self.shortlist.parts(self.chooser.weights).values())
        if lead is not None:
            like = log_like(self.chooser.choice.like, lead / self.shortlist.spreads)
            scores += self.chooser.weights["like"] * like
        return np.where(self.beer == UNKNOWN, -np.inf, scores)

    def take(self, columns: Ints) -> "Candidates":
        return replace(self, shortlist=self.shortlist.take(columns))

    def grounds(self) -> Grounds:
        """For each drinker's candidates, one after another."""
        found, rows = self.shortlist, self.drinkers.had.rows
        market, signals, parts = found.market, found.signals, found.parts(self.chooser.weights)
        times = np.zeros(found.beer.shape, np.float32)
        if self.drinkers.had.again is not None:
            at = rows.find(np.arange(len(times))[:, None], found.beer)
            amount = np.ones(len(rows)) if rows.amount is None else rows.amount
            times = np.append(amount, 0)[at]
        linked = (signals.link > FLOOR * market.columns["share"][signals.beer]) & (times == 0)
        citable = ~(rows.lead < -_DISLIKED * star_size(self.chooser.model.scale))
        cited = np.where(linked[..., None], found.cited(citable, _MOST_CITED), UNKNOWN)
        usual = found.sizes * market.popularity.group_share[market.groups[0, signals.beer]]
        styles, breweries = signals.counts.astype(np.int32)
        styles *= (parts["style"] > _NOTABLE / 2) & (styles > np.maximum(1.5 * usual, 1))
        breweries *= (parts["brewery"] > _NOTABLE) & (breweries > (times > 0))
        trend = market.columns["trend_half_year"][signals.beer]
        impersonal = (cited[..., 0] == UNKNOWN) & (styles + breweries + times == 0)
        people = market.people[signals.beer]
        new = (market.credit[signals.beer] > people) & (people < PUBLIC_RATERS)
        columns_of_grounds = (
            *(found.beer, cited[..., 0], cited[..., 1]),
            np.broadcast_to(found.sizes.astype(np.int32), found.beer.shape),
            *(styles, breweries, times, people * (impersonal & ~new)),
            (parts.get("trend", 0) > 2 * _NOTABLE) & (trend > 2 * _NOTABLE) & ~new,
            new & (times == 0),
        )
        return Grounds._make(column.ravel() for column in columns_of_grounds)
