"""The one prediction: what a drinker will make of some drinks, and what that is made of.

A model's own algorithm scores its members. The taste model scores everyone else, and the drinks
that the algorithm cannot judge. Whoever is between stranger and member gets a blend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.learning import Drinker, Member
from nextpour.drinker.posterior import Forecast
from nextpour.drinker.preferences import Fit, prior_move
from nextpour.drinker.prior import TOPICS
from nextpour.drinker.stars import from_stars, star_size, to_stars
from nextpour.drinker.terms import NO_STYLE
from nextpour.models.data import UNKNOWN, Query
from nextpour.models.model import OWN_RATING_WEIGHT, Model, interval_share
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from nextpour.reading.times import to_days

TASTE_MODEL = "taste"
# An algorithm's terms, by the contribution that they make. The rest belong to the level.
_ALGORITHM_TERMS = {
    "community": (
        *("beer", "beer_age", "contrast", "beer_bin"),
        *("beer_drift", "style_drift", "brewery_drift"),
    ),
    "season": ("beer_month", "beer_season", "style_season"),
    "similar_tastes": ("factors", "taste"),
    "neighbours": ("neighbours",),
    "style": ("user_style",),
    "brewery": ("user_brewery",),
    "strength": ("strength",),
    "limit": ("ceiling",),
}


@dataclass(frozen=True)
class _Estimate:
    """What one model says, in stars."""

    mean: Floats
    margins: Floats | None  # two rows, which added to the mean bound an 80% interval
    effects: dict[str, Floats]  # all contributions but the level

    def preferring(self, pull: Floats, usual: float) -> "_Estimate":
        """With the prior that the drinker's stated tastes are."""
        if not pull.any():
            return self
        move = prior_move(pull, self.mean - usual)
        return _Estimate(self.mean + move, self.margins, self.effects | {"preferences": move})

    def recalling(self, own: Floats, weight: Floats, usual: float) -> "_Estimate":
        """Drawn towards the drinker's `own` ratings of these very beers."""
        own, rest = np.where(np.isnan(own), 0, own), 1 - weight
        effects = {name: effect * rest for name, effect in self.effects.items()}
        return _Estimate(
            self.mean + weight * (own - self.mean),
            None if self.margins is None else self.margins * interval_share(weight),
            effects | {"own_rating": weight * (own - usual)},
        )

    def blended(self, other: "_Estimate", share: Floats) -> "_Estimate":
        """With `share` of this one in each row, and the rest of the other."""

        def mix(ours: Floats | float, theirs: Floats | float) -> Floats:
            return share * ours + (1 - share) * theirs

        ours, theirs = self.effects, other.effects
        effects = {name: mix(ours.get(name, 0), theirs.get(name, 0)) for name in ours | theirs}
        if self.margins is None or other.margins is None:
            return _Estimate(mix(self.mean, other.mean), None, effects)
        return _Estimate(mix(self.mean, other.mean), mix(self.margins, other.margins), effects)


@dataclass(frozen=True)
class Prediction:
    """A row a drink. `mean`, `low`, `high` and `contributions` are on the drinker's scale."""

    drinker: Drinker
    features: DrinkFeatures
    days: Floats
    stars: Floats  # not held to the scale, so that drinks at its end still have an order
    margins: Floats | None
    effects: dict[str, Floats]  # in stars
    usual: float  # the drinker's average, in stars
    had: Flags
    model_share: Floats  # of the algorithm in each row; the rest is the taste model's
    # For reasons to quote:
    own_row: Ints  # among the drinker's rated beers or their member's, or UNKNOWN
    forecast: Forecast | None
    fit: Fit | None  # to what the drinker has said
    pull: Floats  # of their stated tastes, from -1 to 1

    @cached_property
    def mean(self) -> Floats:
        return self._rating(self.stars)

    @cached_property
    def low(self) -> Floats | None:
        return None if self.margins is None else self._rating(self.stars + self.margins[0])

    @cached_property
    def high(self) -> Floats | None:
        return None if self.margins is None else self._rating(self.stars + self.margins[1])

    @cached_property
    def contributions(self) -> dict[str, Floats]:
        """Named parts that add up to `mean`. docs/picking.md says what each is."""
        scale = self.drinker.scale
        parts = {name: effect * star_size(scale) for name, effect in self.effects.items()}
        parts["limit"] = parts.get("limit", 0) + self.mean - from_stars(self.stars, scale)
        return {"level": self.mean - sum(parts.values()), **parts}

    def scored_by(self, row: int) -> str:
        """Which model spoke."""
        model, share = self.drinker.model, self.model_share[row]
        if model is None or not share:
            return TASTE_MODEL
        return model.algorithm if share == 1 else f"{model.algorithm} and {TASTE_MODEL}"

    def _rating(self, stars: Floats) -> Floats:
        scale = self.drinker.scale
        return from_stars(stars, scale).clip(scale.low, scale.high)


def predict(
    drinker: Drinker, features: DrinkFeatures, days: Floats | float, *, brief: bool = False
) -> Prediction:
    """`brief` leaves out the contributions and intervals, for a first pass over a catalogue."""
    days, model, member = np.full(len(features), days, float), drinker.model, drinker.member
    own_row, share = _own_rows(drinker, features), _model_shares(drinker, features)
    had, usual, estimate, forecast = own_row != UNKNOWN, _usual(drinker), None, None
    if model and drinker.user != UNKNOWN and model.interactions:  # rated or not
        had |= np.isin(features.beer, model.had.beer[model.had.rows_of(drinker.user)])
    fit = drinker.preferences.fit(features) if drinker.preferences.stated else None
    pull = pull_of(drinker, fit) if fit else np.zeros(len(features))
    if not (member and (share == 1).all()):
        beers = drinker.beers
        rows = own_row if drinker.user == UNKNOWN else beers.find(features)
        crowd = np.where(np.isnan(features.crowd), beers.crowd[rows], features.crowd)
        features = replace(features, crowd=crowd)
        forecast = drinker.posterior.forecast(features, days)
        estimate = _by_taste(drinker, forecast, brief).preferring(pull, usual)
        if had.any():
            own = np.append(beers.rating, np.nan)[rows]
            estimate = estimate.recalling(own, beers.own_weight[rows], usual)
    if model and member:
        query = model.query(member.user, features.beer, days, features.traits)
        learned = _by_algorithm(model, member, query, brief).preferring(pull, usual)
        if (weight := own_rating_weight(drinker)) and had.any():
            own = own_ratings(drinker, own_row)
            learned = learned.recalling(own, weight * np.isfinite(own), usual)
        estimate = learned.blended(estimate, share) if estimate else learned
    assert estimate is not None
    return Prediction(
        drinker, features, days, estimate.mean, estimate.margins, estimate.effects, usual, had,
        share, own_row, forecast, fit, pull,
    )  # fmt: skip


def pull_of(drinker: Drinker, fit: Fit) -> Floats:
    said = drinker.preferences
    return said.pull(fit, drinker.taste_weights) if said.tastes else np.zeros(len(fit.merit))


def member_stars(drinker: Drinker, beers: Ints, day: float, pull: Floats) -> Floats:
    """What `predict` gives a full member for beers of the catalogue that they have not had."""
    model, member = drinker.model, drinker.member
    assert model
    assert member
    learned = _by_algorithm(model, member, model.query(member.user, beers, day), brief=True)
    return learned.preferring(pull, _usual(drinker)).mean


def predict_drinks(
    drinker: Drinker, drinks: Sequence[Drink], times: Sequence[datetime], site: str | None = None
) -> Prediction:
    """Each drink at a time of its own. `site` says whose ids the drinks have."""
    features = drinker.describe(Menu(drinks, [], site, ReadReport("The pairs")))
    return predict(drinker, features, to_days(pl.Series(times, dtype=pl.Datetime("us"))))


def own_ratings(drinker: Drinker, own_row: Ints) -> Floats:
    """A member's latest rating of each of these beers, in stars, or NaN."""
    assert drinker.model
    assert drinker.member
    stars = to_stars(drinker.member.rating.astype(np.float64), drinker.model.scale)
    if drinker.user == UNKNOWN:
        by_beer = np.full(len(drinker.beers), np.nan)
        by_beer[drinker.beers.last_ratings.beer] = stars
        stars = by_beer
    own: Floats = np.append(stars, np.nan)[own_row]
    return own


def own_rating_weight(drinker: Drinker) -> float:
    """How far a member's rating of a beer decides the prediction for it."""
    trained = drinker.model if drinker.user != UNKNOWN else None
    return trained.own_rating_weight if trained else OWN_RATING_WEIGHT


def _usual(drinker: Drinker) -> float:
    """The drinker's average in stars or, for a member who has rated nothing, the community's."""
    model, member = drinker.model, drinker.member
    if not (model and member and member.weight == 1):
        return drinker.posterior.usual
    ratings = member.rating
    return to_stars(float(ratings.mean()) if len(ratings) else model.mean_rating, model.scale)


def _own_rows(drinker: Drinker, features: DrinkFeatures) -> Ints:
    if drinker.user == UNKNOWN or drinker.member is None:
        return drinker.beers.find(features)
    rated = drinker.member.beer
    at = rated.searchsorted(features.beer)
    return np.where(np.append(rated, UNKNOWN - 1)[at] == features.beer, at, UNKNOWN)


def _model_shares(drinker: Drinker, features: DrinkFeatures) -> Floats:
    """An outside drink goes by taste where more is known of it than the algorithm can read."""
    if drinker.member is None or features.traits is None:
        return np.zeros(len(features))
    judged = features.beer != UNKNOWN
    if drinker.member.scorer.reads_traits:
        foreign_style = (features.style != NO_STYLE) & (features.traits.style == UNKNOWN)
        judged |= ~foreign_style & np.isnan(features.crowd)
    return np.where(judged, drinker.member.weight, 0.0)


def _by_algorithm(model: Model, member: Member, query: Query, brief: bool) -> _Estimate:
    scorer, size = member.scorer, star_size(model.scale)
    found, terms = (scorer.predict(query), {}) if brief else scorer.predict_with_terms(query)
    mean, margins = to_stars(found.mean.astype(np.float64), model.scale), None
    if brief:
        return _Estimate(mean, None, {})
    if found.low is not None and found.high is not None:
        margins = (np.array([found.low, found.high], np.float64) - found.mean) / size
    effects = {}
    for name, members in _ALGORITHM_TERMS.items():
        if parts := [terms[term] for term in members if term in terms]:
            effects[name] = sum(parts[1:], parts[0].astype(np.float64)) / size
    return _Estimate(mean, margins, effects)


def _by_taste(drinker: Drinker, forecast: Forecast, brief: bool) -> _Estimate:
    if brief:
        return _Estimate(forecast.mean, None, {})
    posterior, before = drinker.posterior, forecast.expectation
    population = posterior.population
    # What a star of expected crowd score is worth. A stated score takes its place.
    slope = posterior.general_slope * ~forecast.scored
    community, season = slope * before.particular, slope * before.season
    reputation = forecast.general - community - season - slope * population.prior.median_score
    unbent = posterior.level + forecast.general + forecast.parts.sum(axis=1)
    effects = {
        "crowd_score": forecast.general * forecast.scored,
        "reputation": reputation * ~forecast.scored,
        "community": community,
        "season": season,
        **dict(zip(TOPICS, (forecast.parts @ population.topics).T, strict=True)),
        "limit": forecast.mean - unbent,
    }
    return _Estimate(forecast.mean, posterior.margins(forecast), effects)
