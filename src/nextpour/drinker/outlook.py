"""What people in general make of a beer: the built-in prior, sharpened by a trained model."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Floats
from nextpour.drinker.prior import Prior
from nextpour.drinker.regression import Design
from nextpour.drinker.shelf import Shelf, style_shelf
from nextpour.drinker.terms import BEER_DENSE, KEYED, time_of_year, with_time

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

CENTRE = 3.7  # an ordinary crowd score
SCORE_COLUMN = len(BEER_DENSE)
_TOPICS = {
    "style": (
        "family",
        "style",
        "substyle",
        "style word",
        "affinity",
        "family drift",
        "style drift",
    ),
    "brewery": ("brewery", "brewery by family", "brewery by style"),
    "drift": ("family drift", "style drift"),
    "mood": ("weeks", "months", "evening"),
}


@dataclass(frozen=True)
class View:
    """Some drinks at some times, before the drinker's own taste."""

    design: Design
    score: Floats  # the crowd score to expect
    season: Floats  # the part of it that is due to the time of year


@dataclass(frozen=True, eq=False)
class Outlook:
    prior: Prior
    model: "Trained | None"
    latest: float  # the day of the drinker's last rating

    @cached_property
    def dense_terms(self) -> tuple[str, ...]:
        return (*BEER_DENSE, "score", "standing")

    @cached_property
    def _topic_columns(self) -> Floats:
        terms = self.dense_terms + KEYED
        return np.array(
            [[term in members for term in terms] for members in _TOPICS.values()], float
        )

    def columns_of(self, topic: str) -> Floats:
        """1 for each column of a forecast's parts that speaks of `topic`, and 0 for the others."""
        return self._topic_columns[list(_TOPICS).index(topic)]

    def topics(self, parts: Floats) -> dict[str, float]:
        """One row of parts, summed by what they speak of."""
        return dict(zip(_TOPICS, (self._topic_columns @ parts).tolist(), strict=True))

    @property
    def style_standing(self) -> Floats:
        return _standing(self.prior)

    def view(self, shelf: Shelf, days: Floats) -> View:
        prior = self.prior
        season = (prior.season_table[shelf.style] * time_of_year(days)).sum(axis=1)
        score = prior.level_table[shelf.style] + shelf.design.dense @ prior.weights + season
        return View(
            with_time(shelf.design, [0 * score, score - CENTRE], days, self.latest), score, season
        )


@cache
def _standing(prior: Prior) -> Floats:
    """For each style, how far a typical beer's crowd score is above the ordinary."""
    shelf = style_shelf()
    return prior.level_table[shelf.style] + shelf.design.dense @ prior.weights - CENTRE
