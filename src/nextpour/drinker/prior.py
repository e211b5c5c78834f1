"""What is expected of a beer before a drinker's own taste counts.

The built-in prior is what `scripts/fit_prior` wrote to `prior.json`. A trained model speaks for
its own community. For a drinker whose beers are nearly all in its catalogue its mean replaces the
built-in one; for a stranger it only adds what it knows of each beer and brewery.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.beer.drink import Drink
from nextpour.beer.styles import vocabulary
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import (
    FLAVOUR_AXES,
    DrinkFeatures,
    ModelFeatures,
    describe_drinks,
    style_features,
)
from nextpour.drinker.ratings import RatedBeers
from nextpour.drinker.regression import Design
from nextpour.drinker.stars import to_stars
from nextpour.drinker.terms import BEER_DENSE, KEYED, time_of_year, with_time
from nextpour.models.data import UNKNOWN, Query

if TYPE_CHECKING:
    from nextpour.models.model import Model

PRIOR_FILE = Path(__file__).with_name("prior.json")
LIKING_AXES = 6
AFFINITIES = LIKING_AXES + FLAVOUR_AXES
SCORE_COLUMN, PRIOR_SCORE_COLUMN = len(BEER_DENSE), len(BEER_DENSE) + 1
STYLE_TERMS = ("family", "style", "substyle", "style word", "affinity")
# The terms that tell one drink from another, by what they speak of.
TOPICS = {
    "style": (*STYLE_TERMS, "family by strength", "family by flavouring"),
    "drift": ("family drift",),
    "brewery": ("brewery", "brewery by family", "brewery by style", "series", "brewery by evening"),
    "strength": ("strength", "strength band"),
    "name": ("name word", "name tag"),
    "flavour": ("flavour",),
}


@dataclass(frozen=True, eq=False)
class Prior:
    """Everything is in stars out of 5."""

    levels: Mapping[str, float]  # style -> crowd score, apart from strength and name tags
    affinities: Mapping[str, list[float]]  # close for styles liked together, or alike in flavour
    seasons: Mapping[str, list[float]]  # style -> weights of the year's cosine and sine
    weights: list[float]  # what each dense column adds to the crowd score
    crowd: Mapping[str, float]  # term -> its spread in the crowd scores of one history
    taste: Mapping[str, float]  # term -> its spread in one drinker's ratings, given those scores
    bounds: list[float]  # of an 80% interval, in standard deviations

    @cached_property
    def level_table(self) -> Floats:
        return _by_style(self.levels, CONFIG.unknown_style_score)

    @cached_property
    def weight_row(self) -> Floats:
        return np.array(self.weights)

    @cached_property
    def affinity_table(self) -> Floats:
        return _by_style(self.affinities, [0.0] * AFFINITIES)

    @cached_property
    def season_table(self) -> Floats:
        return _by_style(self.seasons, [0.0, 0.0])

    def score(self, features: DrinkFeatures) -> Floats:
        """The crowd score to expect from style, strength and name tags, beside a typical one."""
        score: Floats = self.level_table[features.style] + features.design.dense @ self.weight_row
        return score - CONFIG.typical_score

    @cached_property
    def style_scores(self) -> Floats:
        return self.score(style_features())

    @cached_property
    def blank_score(self) -> float:
        """That of a drink of which nothing is known."""
        return float(self.score(describe_drinks([Drink()]))[0])

    @cached_property
    def median_score(self) -> float:
        """That of a middling style, which is under that of a typical beer."""
        return float(np.sort(self.style_scores)[len(self.style_scores) // 2])


def _by_style(values: Mapping[str, Any], unknown: object) -> Floats:
    """A row for each style, which inherits where it has no figure, and a last for no style."""
    rows = [
        next((values[kin.key] for kin in reversed(style.lineage) if kin.key in values), unknown)
        for style in vocabulary().values()
    ]
    return np.array([*rows, unknown], dtype=np.float64)


@cache
def built_in() -> Prior:
    return Prior(**json.loads(PRIOR_FILE.read_bytes()))


@dataclass(frozen=True)
class Expectation:
    """Some drinks at some times, in stars beside a typical beer."""

    design: Design  # whose score column is for the caller to fill
    prior_score: Floats  # among people like the drinker
    expected: Floats  # the crowd score, with what a stranger may take from the model
    season: Floats  # the part of it that the built-in prior puts down to the time of year
    particular: Floats  # the part that the model knows of this very beer and its brewery


@dataclass(frozen=True, eq=False)
class PopulationPrior:
    """The built-in prior and any model, for the drinker who has had `beers`."""

    prior: Prior
    beers: RatedBeers
    model: "Model | None" = None

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The term of each dense column and slot."""
        flavours = self.model and self.model.flavours
        axes = min(flavours.vectors.shape[1], FLAVOUR_AXES) if flavours else 0
        extra = ("score", "prior score", *["affinity"] * AFFINITIES, *["flavour"] * axes)
        return (*BEER_DENSE, *extra, *KEYED)

    @cached_property
    def topics(self) -> Floats:
        """A column for each of TOPICS, with 1 in the rows of the terms that speak of it."""
        return np.array(
            [[term in terms for terms in TOPICS.values()] for term in self.terms], float
        )

    @property
    def membership(self) -> float:
        return self.beers.membership if self.model and self.model.has_ratings else 0.0

    def expectation(self, features: DrinkFeatures, days: Floats) -> Expectation:
        season = (self.prior.season_table[features.style] * time_of_year(days)).sum(axis=1)
        score = self.prior.score(features) + season
        none: Floats = np.zeros(len(features))
        hint = particular = none
        extra = [self.prior.affinity_table[features.style]]
        if (model := self.model) and features.traits is not None:
            query, own = model.query(UNKNOWN, features.beer, days, features.traits), self.membership
            mean, particular = _model_scores(model, query)
            # The built-in prior still tells apart the drinks that the model cannot.
            placed = model.scorer.reads_traits & (query.traits.style != UNKNOWN)
            built_in_share = 1 - own * ((query.beer != UNKNOWN) | placed)
            score, season = score * built_in_share + own * mean, season * built_in_share
            hint = particular * (1 - own) * CONFIG.stranger_trust
            particular = particular * own + hint
            extra.append(model.index(ModelFeatures).flavour_axes(query.traits))
        design = with_time(features.design, [none, score, *extra], days, self.beers.latest)
        return Expectation(design, score, score + hint, season, particular)

    def score_variance(self, scored: Flags) -> Floats:
        """What it adds to a rating's variance that the beer's crowd score is unknown."""
        return ~scored * (CONFIG.slope * self.prior.crowd["noise"]) ** 2


def _model_scores(model: "Model", query: Query) -> tuple[Floats, Floats]:
    """What a model expects of a stranger, and how far that is from any beer of the same kind."""
    count = len(query)
    twice = np.tile(np.arange(count), 2)
    beer, traits = query.beer[twice], query.traits.take(twice)
    beer[count:] = traits.brewery[count:] = UNKNOWN
    if traits.flavour is not None:
        traits.flavour[count:] = 0
    both = model.scorer.predict(Query(query.user[twice], beer, query.time[twice], traits)).mean
    mean, plain = to_stars(both.astype(np.float64), model.scale).reshape(2, count)
    return mean - CONFIG.typical_score, mean - plain
