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
from nextpour.drinker.outlook import CENTRE, SCORE_COLUMN, STANDING_COLUMN, Outlook
from nextpour.drinker.palate import Palate
from nextpour.drinker.recency import as_rated_today, recency_of
from nextpour.drinker.regression import Regression, Solution
from nextpour.drinker.tastings import Tastings

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 8
_MOST_BOOST, _SETTLED = 200, 1.1
_SHIFT_DOUBT = 100
_TINY = 1e-6  # a variance that leaves a term out
_LEFT_TO_A_MEMBER = 0.1  # share of a term's variance that a model's own terms do not cover
# Terms whose spread differs most between people, so that each history has its say in it.
_BOOSTED = (
    ("family", "style", "substyle", "style word", "affinity"),
    ("standing", "strength"),
    ("brewery",),
    ("family drift",),
)


@dataclass(frozen=True)
class Problem:
    """One step's regression, but for the spreads that the prior gives to that step."""

    regression: Regression
    target: Floats
    noise_share: Floats  # of the prior's noise, for each row; infinite to ignore the row
    known_noise: Floats  # which adds to that
    known_variances: Floats  # and to each term's


class Learner:
    def __init__(self, tastings: Tastings, outlook: Outlook) -> None:
        self.tastings, self.outlook = tastings, outlook
        self.prior, self.figures = outlook.prior, outlook.prior.figures
        self.view = outlook.view(tastings.shelf, tastings.day)
        self.regression = Regression(self.view.design)
        self.scored = np.isfinite(tastings.shelf.crowd)

    def crowd_problem(self) -> Problem:
        target = np.nan_to_num(self.tastings.shelf.crowd - CENTRE - self.view.expected)
        none = np.zeros(len(target)), np.zeros(len(self.outlook.terms))
        return Problem(self.regression, target, np.where(self.scored, 1, np.inf), *none)

    @cached_property
    def _crowd(self) -> Solution | None:
        if not self.scored.any():
            return None
        problem, spreads = self.crowd_problem(), self.prior.crowd
        noise = spreads["noise"] ** 2 * problem.noise_share
        return self.regression.solve(problem.target, noise, self._variances(spreads))

    @cached_property
    def _score(self) -> Floats:
        """Each beer's crowd score, as stated or as expected, beside an ordinary one."""
        expected = self.view.expected + (self._crowd.fitted if self._crowd else 0)
        return np.where(self.scored, self.tastings.shelf.crowd - CENTRE, expected)

    @cached_property
    def _line(self) -> Floats:
        """The level and the two slopes to start from. A member starts from the model's mean."""
        figures, ratings = self.figures, self.tastings.rating[self.tastings.rated]
        squares = ((ratings - ratings.mean()) ** 2).sum() if len(ratings) else 0
        doubt = figures["spread doubt"]
        spread = (squares / figures["spread"] ** 2 + doubt) / (max(len(ratings) - 1, 0) + doubt)
        # Whoever spreads their ratings widely also follows the crowd steeply.
        steepness = spread ** (figures["slope power"] / 2)
        stranger = figures["level"], figures["slope"] * steepness, figures["standing"] * steepness
        member, own = (CENTRE, figures["slope"], 1 - figures["slope"]), self.outlook.belonging
        return (1 - own) * np.array(stranger) + own * np.array(member)

    def rating_problem(self) -> Problem:
        """Where crowd scores are missing, the drinker's own terms must stand in for them."""
        tastings, figures, rated = self.tastings, self.figures, self.tastings.rated
        dense = self.view.design.dense.copy()
        dense[:, SCORE_COLUMN] = self._score
        start = dense[:, [0, SCORE_COLUMN, STANDING_COLUMN]] @ self._line
        unscored = 1 - self.scored[rated].sum() / max(rated.sum(), 1)
        unscored *= 1 - self.outlook.belonging
        # Repeats average away the mood of the day, but not what is peculiar to the beer.
        repeats = 1 - figures["mood"] + figures["mood"] / np.maximum(tastings.weight, 1)
        share, known = self.outlook.noise(self.view, self.scored)
        return Problem(
            self.regression.with_dense(dense),
            np.nan_to_num(as_rated_today(tastings) - start),
            np.where(rated, share * repeats, np.inf),
            known * repeats,
            unscored * figures["slope"] ** 2 * self._variances(self.prior.crowd),
        )

    def _variances(self, spreads: Mapping[str, float]) -> Floats:
        return np.array([spreads.get(term, 0) for term in self.outlook.terms]) ** 2 + _TINY

    def _own_variances(self) -> Floats:
        """The prior's for a stranger. For a member, those that the model has learned."""
        outlook, opinion = self.outlook, self.view.opinion
        stranger = self._variances({**self.prior.taste, "flavour": self.figures["flavour"]})
        if opinion is None or not opinion.loadings.shape[1]:
            return stranger
        member = stranger * np.where(outlook.topics["time"], 1, _LEFT_TO_A_MEMBER)
        member[np.isin(outlook.terms, ("generosity", "kinship"))] = 1
        for term, variance in opinion.spreads.items():
            # A site's style is a family, a style or a substyle here, so they share its variance.
            slots = np.isin(outlook.terms, _BOOSTED[0][:3] if term == "style" else term)
            member[slots] += variance / min(slots.sum(), 2.5)
        return stranger + outlook.belonging * (member - stranger)

    def palate(self) -> Palate:
        problem, own, recency = (
            self.rating_problem(),
            self._own_variances(),
            recency_of(self.tastings, self.figures["patience"]),
        )
        solution, pull, scale = self._solve(problem, own + problem.known_variances, recency)
        # Playing down the odd ratings, which are mostly low ones, would leave the level too high.
        shift = recency @ (problem.target - solution.fitted) / (recency.sum() + _SHIFT_DOUBT)
        level, slope, standing_slope = self._line
        learned, crowd = solution.posterior.dense_mean, self._crowd
        weight, mood = np.append(self.tastings.weight, 0), self.figures["mood"]
        rating = np.nan_to_num(self.tastings.rating)
        start = problem.regression.design.dense[:, [0, SCORE_COLUMN, STANDING_COLUMN]] @ self._line
        return Palate(
            self.outlook,
            crowd.posterior if crowd else None,
            solution.posterior,
            level=level + shift,
            slope=slope + learned[SCORE_COLUMN],
            standing_slope=standing_slope + learned[STANDING_COLUMN],
            own_share=own / (own + problem.known_variances),
            scale=scale
            * (1 + self.figures["caution"] / (recency.sum() + self.figures["scale doubt"])),
            fitted=start + shift + solution.fitted,
            pull=pull,
            crowd_pull=(self.crowd_problem().target - crowd.fitted) * self.scored
            if crowd
            else 0 * pull,
            memory=weight * (1 - mood) / (weight * (1 - mood) + mood),
            remembered=np.append(rating, 0),
            usual=(recency @ rating + level) / (recency.sum() + 1),
        )

    def _solve(
        self, problem: Problem, variances: Floats, recency: Floats
    ) -> tuple[Solution, Floats, float]:
        """Solve a few times, learning which ratings are odd and which terms matter to them."""
        figures, target = self.figures, problem.target
        usual = self.prior.taste["noise"] ** 2 * problem.noise_share + problem.known_noise
        groups = [np.array([term in group for term in self.outlook.terms]) for group in _BOOSTED]
        oddness, boosts, scale = np.ones(len(target)), np.ones(len(variances)), 1.0
        for done in range(1, _MOST_ROUNDS + 1):
            noise = usual * oddness / np.maximum(recency, _TINY)
            # A model's variances are half in proportion to the noise, where ours are wholly.
            prior = variances * boosts / scale ** (self.outlook.belonging / 2)
            solution = problem.regression.solve(target, noise, prior)
            pull = (target - solution.fitted) / noise
            errors = np.abs(target - solution.fitted) / np.sqrt(usual)
            # The fit makes errors look smaller than they will be for new beers.
            flattery = (pull @ target + 1) / (pull @ (target - solution.fitted) + 1)
            count, doubt = recency.sum(), figures["scale doubt"]
            seen = flattery * np.pi / 2 * (recency @ errors) ** 2 / max(count, 1)
            scale = float((doubt + seen) / (doubt + count))
            oddness = np.sqrt((figures["tails"] + errors**2 / scale) / (figures["tails"] + 1))
            before = boosts.copy()
            for slots in groups:
                # Once a term is known to matter, less proof is asked of it.
                bar = figures["boost bar"] / np.sqrt(boosts[slots][0])
                boosts[slots] *= solution.boost(slots, scale, bar)
            boosts = boosts.clip(max=_MOST_BOOST)
            if done >= _LEAST_ROUNDS and (boosts < _SETTLED * before).all():
                break
        return solution, pull, scale
