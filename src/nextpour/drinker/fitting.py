"""Learning a palate from a history, in two steps.

The crowd scores in a history are far steadier than one person's ratings, so the first step learns
from them what the crowd makes of the breweries and styles in this drinker's world. The second
learns the drinker: a rating is their level, plus their slope times the crowd score (as stated, or
else as expected), plus their own terms.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextpour.arrays import Floats
from nextpour.drinker import figures
from nextpour.drinker.adapting import adapt
from nextpour.drinker.figures import CENTRE, DOUBT, LEVEL, MOOD, SLOPE, STANDING_SLOPE, USUAL_SPREAD
from nextpour.drinker.outlook import SCORE_COLUMN, STANDING_COLUMN, STYLE_TERMS, Outlook
from nextpour.drinker.palate import Palate
from nextpour.drinker.recency import as_rated_today, recency_of
from nextpour.drinker.tastings import Tastings
from nextpour.models.regression import Regression, Solution

_TINY = 1e-6  # a variance that leaves a term out
_LEFT_TO_A_MEMBER = 0.1  # share of a term's variance that a model's own terms do not cover
_USUAL_DEPTH = 2.5  # of a site's style in our tree, whose levels share its variance


@dataclass(frozen=True)
class Problem:
    """One step's regression, but for the spreads that the prior gives to that step."""

    regression: Regression
    target: Floats
    noise_share: Floats  # of the prior's noise, for each row; infinite to ignore the row
    known_noise: Floats  # which adds to that
    known_variances: Floats  # and to each term's

    def noise(self, spreads: Mapping[str, float]) -> Floats:
        return spreads["noise"] ** 2 * self.noise_share + self.known_noise


class Learner:
    def __init__(self, tastings: Tastings, outlook: Outlook) -> None:
        self.tastings, self.outlook, self.prior = tastings, outlook, outlook.prior
        self.view = outlook.view(tastings.shelf, tastings.day)
        self.regression = Regression(self.view.design)
        self.scored = np.isfinite(tastings.shelf.crowd)

    def crowd_problem(self) -> Problem:
        target = np.nan_to_num(self.tastings.shelf.crowd - CENTRE - self.view.expected)
        none = np.zeros(len(target)), np.zeros(len(self.outlook.terms))
        return Problem(self.regression, target, np.where(self.scored, 1, np.inf), *none)

    def rating_problem(self) -> Problem:
        """Where crowd scores are missing, the drinker's own terms must stand in for them."""
        tastings, rated = self.tastings, self.tastings.rated
        dense = self.view.design.dense.copy()
        dense[:, SCORE_COLUMN] = self._score
        unscored = 1 - self.scored[rated].sum() / max(rated.sum(), 1)
        # Repeats average away the mood of the day, but not what is peculiar to the beer.
        repeats = 1 - MOOD + MOOD / np.maximum(tastings.weight, 1)
        share, known = self.outlook.noise(self.view, self.scored)
        return Problem(
            self.regression.with_dense(dense),
            np.nan_to_num(as_rated_today(tastings) - self._along(self._line)),
            np.where(rated, share * repeats, np.inf),
            known * repeats,
            unscored * (1 - self.outlook.belonging) * SLOPE**2 * self._variances(self.prior.crowd),
        )

    def palate(self) -> Palate:
        problem, own = self.rating_problem(), self._own_variances()
        noise, variances = problem.noise(self.prior.taste), own + problem.known_variances
        recency = recency_of(self.tastings)
        fit = adapt(
            problem.regression, problem.target, noise, variances, recency, self.outlook.terms
        )
        ratings, crowd = fit.solution.posterior, self._crowd
        level, slope, standing_slope = self._line
        surprise = self._score - self.view.expected - (crowd.fitted if crowd else 0)
        return Palate(
            self.outlook,
            self.tastings,
            crowd.posterior if crowd else None,
            ratings,
            level=level + fit.shift,
            slope=slope + ratings.dense_mean[SCORE_COLUMN],
            standing_slope=standing_slope + ratings.dense_mean[STANDING_COLUMN],
            own_share=own / variances,
            # A short history leaves the scale itself in doubt.
            scale=fit.scale * (1 + DOUBT / (recency.sum() + DOUBT)),
            fitted=self._along(self._line) + fit.shift + fit.solution.fitted,
            pull=fit.pull,
            crowd_pull=surprise * self.scored,
            usual=(recency @ np.nan_to_num(self.tastings.rating) + level) / (recency.sum() + 1),
        )

    @cached_property
    def _crowd(self) -> Solution | None:
        if not self.scored.any():
            return None
        problem, spreads = self.crowd_problem(), self.prior.crowd
        return self.regression.solve(
            problem.target, problem.noise(spreads), self._variances(spreads)
        )

    @cached_property
    def _score(self) -> Floats:
        """Each beer's crowd score, as stated or as expected, beside an ordinary one."""
        expected = self.view.expected + (self._crowd.fitted if self._crowd else 0)
        return np.where(self.scored, self.tastings.shelf.crowd - CENTRE, expected)

    @cached_property
    def _line(self) -> Floats:
        """The level and the two slopes to start from. A member starts from the model's mean."""
        rated = self.tastings.rated
        ratings, count = self.tastings.rating[rated], int(rated.sum())
        squares = count * ratings.var() if count else 0
        spread = np.sqrt((squares + DOUBT * USUAL_SPREAD**2) / (max(count - 1, 0) + DOUBT))
        steepness = (spread / USUAL_SPREAD) ** figures.STEEPENING
        stranger = np.array([LEVEL, SLOPE * steepness, STANDING_SLOPE * steepness])
        line = self._blend(stranger, np.array([CENTRE, SLOPE, 1 - SLOPE]))
        # A level far from the usual is taken as it is, or it would pass for a taste in styles.
        gap = (ratings - self._along(line)[rated]).sum() / (count + 2)
        line[0] += gap - np.clip(gap, -spread, spread)
        return line

    def _along(self, line: Floats) -> Floats:
        """Each beer's rating by a level and two slopes."""
        ratings: Floats = line[0] + line[1] * self._score + line[2] * self.view.standing
        return ratings

    def _blend(self, stranger: Floats, member: Floats) -> Floats:
        blend: Floats = stranger + self.outlook.belonging * (member - stranger)
        return blend

    def _variances(self, spreads: Mapping[str, float]) -> Floats:
        return np.array([spreads.get(term, 0) ** 2 + _TINY for term in self.outlook.terms])

    def _own_variances(self) -> Floats:
        """The prior's for a stranger. For a member, those that the model has learned."""
        terms, opinion = np.array(self.outlook.terms), self.view.opinion
        stranger = self._variances({**self.prior.taste, "flavour": figures.FLAVOUR_SPREAD})
        if opinion is None or not opinion.loadings.shape[1]:
            return stranger
        member = stranger * np.where(self.outlook.topics["time"], 1, _LEFT_TO_A_MEMBER)
        member[(terms == "generosity") | (terms == "kinship")] = 1
        member[np.isin(terms, STYLE_TERMS)] += opinion.style_variance / _USUAL_DEPTH
        member[terms == "brewery"] += opinion.brewery_variance
        return self._blend(stranger, member)
