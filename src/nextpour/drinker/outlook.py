"""What people in general make of a beer: the built-in prior, sharpened by a trained model.

A model speaks for its own community. For a drinker whose beers are nearly all in its catalogue
it replaces the built-in prior; for a stranger it only adds what it knows of each beer and brewery.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.drinker.community import Opinion, opinion_of
from nextpour.drinker.figures import CENTRE, SLOPE, TRUST
from nextpour.drinker.prior import AFFINITIES, Prior
from nextpour.drinker.shelf import Shelf, style_shelf
from nextpour.drinker.tastings import Tastings
from nextpour.drinker.terms import BEER_DENSE, KEYED, time_of_year, with_time
from nextpour.models.regression import Design

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

SCORE_COLUMN, STANDING_COLUMN = len(BEER_DENSE), len(BEER_DENSE) + 1
STYLE_TERMS = ("family", "style", "substyle")
TOPICS = {
    "style": (
        *(*STYLE_TERMS, "style word", "affinity"),
        *("family by strength", "family by flavouring", "family drift"),
    ),
    "brewery": ("brewery", "brewery by family", "brewery by style", "series"),
    "strength": ("strength", "strength band"),
    "drift": ("family drift",),
    "time": ("months", "years", "family drift", "evening", "brewery by evening"),
    "mood": ("months", "evening", "brewery by evening"),
    "kinship": ("kinship",),
    "flavour": ("flavour",),
}
_STRANGER, _MEMBER = 0.3, 0.7  # shares of a drinker's beers that are in the model's catalogue


@dataclass(frozen=True)
class View:
    """Some drinks at some times, before the drinker's own taste."""

    design: Design  # whose score column is for the caller to fill
    standing: Floats  # among people like the drinker, beside an ordinary beer
    expected: Floats  # the crowd score, with what a stranger may take from the model
    season: Floats  # the part of it that the built-in prior puts down to the time of year
    particular: Floats  # the part that the model knows of this very beer and its brewery
    opinion: Opinion | None


@dataclass(frozen=True, eq=False)
class Outlook:
    prior: Prior
    model: "Trained | None"
    belonging: float  # from 0 for a stranger to the model's community, to 1 for one of them
    latest: float  # the day of the drinker's last rating
    widths: tuple[int, int]  # how many loadings and flavour axes the model has

    @classmethod
    def of(cls, tastings: Tastings, model: "Trained | None", prior: Prior) -> "Outlook":
        if model is None:
            return cls(prior, None, 0.0, tastings.latest, (0, 0))
        share = (len(tastings.catalogued) + 1) / (len(tastings) + 1)
        belonging = float(np.clip((share - _STRANGER) / (_MEMBER - _STRANGER), 0, 1))
        sample = opinion_of(model, tastings.shelf.take(np.arange(0)), np.zeros(0))
        widths = sample.loadings.shape[1], sample.flavours.shape[1]
        return cls(prior, model, belonging, tastings.latest, widths)

    @cached_property
    def dense_terms(self) -> tuple[str, ...]:
        loadings, flavours = self.widths
        # The model's first loading is a person's general level.
        kinship = ["generosity", *["kinship"] * (loadings - 1)] if loadings else []
        affinities = ["affinity"] * AFFINITIES
        return (*BEER_DENSE, "score", "standing", *affinities, *kinship, *["flavour"] * flavours)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The term of each dense column and slot."""
        return self.dense_terms + KEYED

    @cached_property
    def topics(self) -> dict[str, Floats]:
        """For each topic, 1 under the columns and slots that speak of it, and 0 elsewhere."""
        return _topics(self.terms)

    @property
    def style_standing(self) -> Floats:
        """For each style, the standing of a typical beer."""
        return _style_standing(self.prior)

    @cached_property
    def middling(self) -> float:
        """The standing of a middling style, which is under that of an ordinary beer."""
        return float(np.sort(self.style_standing)[len(self.style_standing) // 2])

    def view(self, shelf: Shelf, days: Floats) -> View:
        season = (self.prior.season_table[shelf.style] * time_of_year(days)).sum(axis=1)
        standing = _standing(self.prior, shelf) + season
        none = np.zeros(len(shelf))
        opinion, hint, particular = None, none, none
        extra = [self.prior.affinity_table[shelf.style]]
        if self.model:
            opinion, own = opinion_of(self.model, shelf, days), self.belonging
            # The built-in prior still tells apart the drinks that the model cannot.
            standing = standing * (1 - own * opinion.known) + own * (opinion.mean - CENTRE)
            season = season * (1 - own * opinion.known)
            hint = opinion.particular * (1 - own) * TRUST
            particular = opinion.particular * own + hint
            extra += [opinion.loadings, opinion.flavours]
        design = with_time(shelf.design, [none, standing, *extra], days, self.latest)
        return View(design, standing, standing + hint, season, particular, opinion)

    def noise(self, view: View, scored: Flags) -> tuple[float, Floats]:
        """A rating's variance around the terms: a share of the prior's, and what adds to that."""
        unscored = ~scored * (SLOPE * self.prior.crowd["noise"]) ** 2
        if view.opinion is None or view.opinion.noise is None:
            return 1.0, unscored
        own = self.belonging
        return 1 - own, (1 - own) * unscored + own * view.opinion.noise


@cache
def _topics(terms: tuple[str, ...]) -> dict[str, Floats]:
    return {topic: np.isin(terms, members).astype(np.float64) for topic, members in TOPICS.items()}


def _standing(prior: Prior, shelf: Shelf) -> Floats:
    standing: Floats = prior.level_table[shelf.style] + shelf.design.dense @ prior.weight_row
    return standing - CENTRE


@cache
def _style_standing(prior: Prior) -> Floats:
    return _standing(prior, style_shelf())
