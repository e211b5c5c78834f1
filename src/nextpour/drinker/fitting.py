"""Learning a palate from a history, in two steps.

The crowd scores in a history are far steadier than one person's ratings, so the first step learns
from them what the crowd makes of the breweries and styles in this drinker's world. The second
learns the drinker: a rating is their level, plus their slope times the crowd score (as stated, or
else as expected), plus their own terms.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextpour.arrays import Floats
from nextpour.drinker.outlook import CENTRE, SCORE_COLUMN, Outlook
from nextpour.drinker.palate import Fit, Palate
from nextpour.drinker.regression import Design, Regression
from nextpour.drinker.tastings import Tastings
from nextpour.drinker.terms import KEYED


@dataclass(frozen=True)
class Problem:
    """One step's regression, but for the spreads that the prior gives to that step."""

    design: Design
    target: Floats
    noise_share: Floats  # of the prior's noise, for each row; infinite to ignore the row
    known_noise: Floats  # which adds to that
    known_variances: Floats  # and to each term's


class Learner:
    def __init__(self, tastings: Tastings, outlook: Outlook) -> None:
        self.tastings, self.outlook = tastings, outlook
        self.prior, self.figures = outlook.prior, outlook.prior.figures
        self.terms = outlook.dense_terms + KEYED
        self.view = outlook.view(tastings.shelf, tastings.day)
        self.regression = Regression(self.view.design)
        self.scored = np.isfinite(tastings.shelf.crowd)

    def crowd_problem(self) -> Problem:
        target = np.nan_to_num(self.tastings.shelf.crowd - self.view.score)
        share = np.where(self.scored, 1, np.inf)
        none = np.zeros(len(target)), np.zeros(len(self.terms))
        return Problem(self.view.design, target, share, *none)

    @cached_property
    def crowd(self) -> Fit | None:
        return self._solve(self.crowd_problem(), self.prior.crowd) if self.scored.any() else None

    @cached_property
    def score(self) -> Floats:
        """Each beer's crowd score, as stated or as expected, beside an ordinary one."""
        expected = self.view.score + (self.crowd.fitted if self.crowd else 0)
        return np.where(self.scored, self.tastings.shelf.crowd, expected) - CENTRE

    @cached_property
    def slope(self) -> float:
        """Whoever spreads their ratings widely also follows the crowd steeply."""
        figures, ratings = self.figures, self.tastings.rating[self.tastings.rated]
        squares = ((ratings - ratings.mean()) ** 2).sum() if len(ratings) else 0
        doubt = figures["spread doubt"]
        spread = (squares / figures["spread"] ** 2 + doubt) / (max(len(ratings) - 1, 0) + doubt)
        return float(figures["slope"] * spread ** (figures["slope power"] / 2))

    def rating_problem(self) -> Problem:
        """Where crowd scores are missing, the drinker's own terms must stand in for them."""
        tastings, figures, rated = self.tastings, self.figures, self.tastings.rated
        dense = self.view.design.dense.copy()
        dense[:, SCORE_COLUMN] = self.score
        unscored = 1 - self.scored[rated].sum() / max(rated.sum(), 1)
        # Repeats average away the mood of the day, but not what is peculiar to the beer.
        share = 1 - figures["mood"] + figures["mood"] / np.maximum(tastings.weight, 1)
        return Problem(
            replace(self.view.design, dense=dense),
            np.nan_to_num(tastings.rating - figures["level"] - self.slope * self.score),
            np.where(rated, share, np.inf),
            ~self.scored * (figures["slope"] * self.prior.crowd["noise"]) ** 2,
            unscored * figures["slope"] ** 2 * self._variances(self.prior.crowd),
        )

    def _variances(self, spreads: Mapping[str, float]) -> Floats:
        return np.array([spreads[term] for term in self.terms]) ** 2

    def _solve(self, problem: Problem, spreads: Mapping[str, float]) -> Fit:
        noise = spreads["noise"] ** 2 * problem.noise_share + problem.known_noise
        variances = self._variances(spreads) + problem.known_variances
        self.regression.design = problem.design
        posterior, fitted = self.regression.solve(problem.target, noise, variances)
        pull = (problem.target - fitted) / noise
        doubt = self.figures["scale doubt"]
        scale = (doubt + pull @ problem.target) / (doubt + np.isfinite(noise).sum())
        return Fit(posterior, fitted, pull, float(scale))

    def palate(self) -> Palate:
        problem, level = self.rating_problem(), self.figures["level"]
        ratings = self._solve(problem, self.prior.taste)
        own = self._variances(self.prior.taste)
        weight, mood = np.append(self.tastings.weight, 0), self.figures["mood"]
        return Palate(
            self.outlook,
            self.crowd,
            ratings,
            level,
            self.slope,
            own_share=own / (own + problem.known_variances),
            memory=weight * (1 - mood) / (weight * (1 - mood) + mood),
            remembered=np.append(np.nan_to_num(self.tastings.rating), 0),
            fitted=level + self.slope * self.score + ratings.fitted,
        )


def learn_palate(tastings: Tastings, outlook: Outlook) -> Palate:
    return Learner(tastings, outlook).palate()
