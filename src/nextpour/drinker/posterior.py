"""One drinker's taste: learning its posterior from a history, and forecasting from that.

The crowd scores in a history are far steadier than one person's ratings, so a first step learns
from them what the crowd makes of the breweries and styles in this drinker's world. The second
learns the drinker: a rating is their level, plus their slope times the crowd score (as stated, or
else as expected), plus their own terms.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.compute import serial_blas
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.prior import (
    PRIOR_SCORE_COLUMN,
    SCORE_COLUMN,
    STYLE_TERMS,
    Expectation,
    PopulationPrior,
    built_in,
)
from nextpour.drinker.ratings import RatedBeers, as_rated_today, recency_of
from nextpour.drinker.regression import Posterior, Regression, Solution
from nextpour.drinker.terms import NO_STYLE
from nextpour.models.data import UNKNOWN

if TYPE_CHECKING:
    from nextpour.models.model import Model

_TINY = 1e-6  # a variance that leaves a term out
_LEAST_ROUNDS, _MOST_ROUNDS = 2, 8
_MOST_INFLATION, _SETTLED = 200, 1.1
# Terms whose spread differs most between people, so that each history has its say in it.
# Each has the standard errors of evidence that it takes to widen it.
_INFLATED = {
    STYLE_TERMS: 3.0,
    ("prior score", "strength"): 3.0,
    ("brewery",): 3.0,
    ("family drift",): 1.5,
}


def _within_scale(stars: Floats) -> Floats:
    """Bend sums near the ends: a rating can miss the top of the scale, but never pass it."""
    softness = CONFIG.end_softness
    above, below = np.logaddexp(0, [(stars - 5) / softness, -stars / softness])
    bent: Floats = stars + softness * (below - above)
    return bent


def _scale_doubt(count: float) -> float:
    """A short history leaves the scale itself in doubt. With next to none, the prior's stands."""
    return 1 + min(CONFIG.prior_count / (count + CONFIG.prior_count), 0.2 + 0.15 * count)


@dataclass(frozen=True)
class Forecast:
    """The regression's stars for beers not had: the level, `general` and `parts`, bent to fit."""

    mean: Floats
    general: Floats  # from the crowd score, as stated or as expected of any such beer
    parts: Floats  # from this history, a column for each term
    expectation: Expectation
    scored: Flags  # whether the crowd score is stated
    shift: Floats  # the part of `general` that holds a drink of no known style near the average


@dataclass(frozen=True, eq=False)
class TastePosterior:
    population: PopulationPrior
    crowd: Posterior | None  # of the crowd scores, if the history has any
    ratings: Posterior
    level: float  # the rating of a beer with an ordinary crowd score, apart from `ratings`
    slope: float  # stars of rating for a star of crowd score
    prior_slope: float  # and further stars for the part of it that the prior expects
    own_share: Floats  # of each term, the share that a stated crowd score does not replace
    scale: float  # of this drinker's variances, beside the prior's
    fitted: Floats  # what the terms give for each beer had
    influence: Floats  # and how its rating pulls on the beers like it
    crowd_influence: Floats  # likewise its crowd score
    usual: float  # the drinker's recent average

    @property
    def general_slope(self) -> float:
        """Stars of rating for a star of prior score, on a menu without crowd scores."""
        shift = self.crowd.dense_mean[PRIOR_SCORE_COLUMN] if self.crowd else 0
        return float(self.slope * (1 + shift) + self.prior_slope)

    @property
    def noise(self) -> float:
        """The variance of a rating around what all the terms give."""
        return self.population.prior.taste["noise"] ** 2 * self.scale

    @serial_blas
    def forecast(self, features: DrinkFeatures, days: Floats) -> Forecast:
        before, scored = self.population.expectation(features, days), np.isfinite(features.crowd)
        places = self.ratings.find(before.design.keys)  # the crowd's regression has the same keys
        parts = self.ratings.parts(before.design, places)
        parts[scored] *= self.own_share
        if self.crowd:
            parts += self.crowd.parts(before.design, places) * (self.slope * ~scored[:, None])
        score = np.where(scored, features.crowd - CONFIG.typical_score, before.expected)
        unlearned = self.prior_slope - self.ratings.dense_mean[PRIOR_SCORE_COLUMN]
        general = self.slope * score + parts[:, PRIOR_SCORE_COLUMN] + unlearned * before.prior_score
        parts[:, [SCORE_COLUMN, PRIOR_SCORE_COLUMN]] = 0
        shift = np.zeros(len(features))
        if (unknown := (features.style == NO_STYLE) & (features.beer == UNKNOWN) & ~scored).any():
            shift = unknown * self._towards_usual(general, parts, before)
        mean = _within_scale(self.level + general + shift + parts.sum(axis=1))
        return Forecast(mean, general + shift, parts, before, scored, shift)

    def _towards_usual(self, general: Floats, parts: Floats, before: Expectation) -> Floats:
        """What brings a drink of no known style near the drinker's average.

        It may be of any style. The terms alone take it for one that they have never had and that
        is little thought of, which would suit whoever dislikes acclaimed styles.
        """
        population = self.population
        known = self.general_slope * (before.expected - population.prior.blank_score)
        blank = self.level + general - known + parts @ (1 - population.topics.sum(axis=1))
        shift: Floats = blank.clip(self.usual - CONFIG.unknown_drink_gap, self.usual) - blank
        return shift * (1 - population.membership)

    @serial_blas
    def variance(self, forecast: Forecast) -> Floats:
        """The variance of what the terms give."""
        design = forecast.expectation.design
        design = replace(design, dense=design.dense.copy())
        design.dense[:, SCORE_COLUMN] = design.dense[:, PRIOR_SCORE_COLUMN]
        variance = self.ratings.variance(design)
        if self.crowd:
            variance += self.crowd.variance(design) * CONFIG.slope**2 * ~forecast.scored
        return variance * self.scale

    def margins(self, forecast: Forecast) -> Floats:
        """Two rows to add to the mean, for bounds that hold 80% of the ratings."""
        unscored = self.scale * self.population.score_variance(forecast.scored)
        spread = np.sqrt(self.variance(forecast) + self.noise + unscored + forecast.shift**2)
        spread *= np.exp(-CONFIG.interval_widening * (forecast.mean - self.usual).clip(-1, 1))
        return np.outer(self.population.prior.bounds, spread)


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
    def __init__(self, population: PopulationPrior) -> None:
        beers = population.beers
        self.beers, self.population, self.prior = beers, population, population.prior
        self.expectation = population.expectation(beers.features, beers.day)
        self.regression = Regression(self.expectation.design)
        self.scored = np.isfinite(beers.features.crowd)
        # Not cached properties, which in Python 3.11 make all threads take turns.
        self._crowd = crowd = self._crowd_solution()
        # Each beer's crowd score, as stated or as expected, beside an ordinary one.
        expected = self.expectation.expected + (crowd.fitted if crowd else 0)
        self._score = np.where(self.scored, beers.features.crowd - CONFIG.typical_score, expected)

    def crowd_problem(self) -> Problem:
        target = self.beers.features.crowd - CONFIG.typical_score - self.expectation.expected
        none = np.zeros(len(target)), np.zeros(len(self.population.terms))
        return Problem(
            self.regression, np.nan_to_num(target), np.where(self.scored, 1, np.inf), *none
        )

    def rating_problem(self) -> Problem:
        """Where crowd scores are missing, the drinker's own terms must stand in for them."""
        beers, rated = self.beers, self.beers.rated
        dense = self.expectation.design.dense.copy()
        dense[:, SCORE_COLUMN] = self._score
        unscored = 1 - self.scored[rated].sum() / max(rated.sum(), 1)
        # Repeats average away the mood of the day, but not what is peculiar to the beer.
        changing = CONFIG.repeat_noise_share
        repeats = 1 - changing + changing / np.maximum(beers.weight, 1)
        borrowed = unscored * (1 - self.population.membership) * CONFIG.slope**2
        return Problem(
            self.regression.with_dense(dense),
            np.nan_to_num(as_rated_today(beers) - self._along(self._line)),
            np.where(rated, repeats, np.inf),
            self.population.score_variance(self.scored) * repeats,
            borrowed * self._variances(self.prior.crowd),
        )

    def posterior(self) -> TastePosterior:
        problem = self.rating_problem()
        own = self._variances({**self.prior.taste, "flavour": CONFIG.flavour_spread})
        noise, variances = problem.noise(self.prior.taste), own + problem.known_variances
        recency = recency_of(self.beers)
        fit = fit_robustly(
            problem.regression, problem.target, noise, variances, recency, self.population.terms
        )
        ratings, crowd = fit.solution.posterior, self._crowd
        level, slope, prior_slope = self._line
        surprise = self._score - self.expectation.expected - (crowd.fitted if crowd else 0)
        return TastePosterior(
            self.population,
            crowd.posterior if crowd else None,
            ratings,
            level=level,
            slope=slope + ratings.dense_mean[SCORE_COLUMN],
            prior_slope=prior_slope + ratings.dense_mean[PRIOR_SCORE_COLUMN],
            own_share=own / variances,
            scale=fit.scale * _scale_doubt(recency.sum()),
            fitted=self._along(self._line) + fit.solution.fitted,
            influence=fit.influence,
            crowd_influence=surprise * self.scored,
            usual=(recency @ np.nan_to_num(self.beers.rating) + level) / (recency.sum() + 1),
        )

    def _crowd_solution(self) -> Solution | None:
        if not (self.scored.any() and self.prior.crowd):  # a prior has none until it is fitted
            return None
        problem, spreads = self.crowd_problem(), self.prior.crowd
        return self.regression.solve(
            problem.target, problem.noise(spreads), self._variances(spreads)
        )

    @cached_property
    def _line(self) -> Floats:
        """The level and the two slopes to start from. A member starts from the model's mean."""
        rated = self.beers.rated
        ratings, count = self.beers.rating[rated], int(rated.sum())
        squares = count * ratings.var() if count else 0
        squares += CONFIG.prior_count * CONFIG.typical_spread**2
        spread = np.sqrt(squares / (max(count - 1, 0) + CONFIG.prior_count))
        steep = (spread / CONFIG.typical_spread) ** CONFIG.slope_exponent
        line = np.array([CONFIG.typical_rating, CONFIG.slope * steep, CONFIG.prior_slope * steep])
        member = np.array([CONFIG.typical_score, CONFIG.slope, 1 - CONFIG.slope])
        line += self.population.membership * (member - line)
        # A level far from the usual is taken as it is, or it would pass for a taste in styles.
        gap = (ratings - self._along(line)[rated]).sum() / (count + 2)
        line[0] += gap - np.clip(gap, -spread, spread)
        return line

    def _along(self, line: Floats) -> Floats:
        """Each beer's rating by a level and two slopes."""
        ratings: Floats = line[0] + line[1] * self._score + line[2] * self.expectation.prior_score
        return ratings

    def _variances(self, spreads: Mapping[str, float]) -> Floats:
        return np.array([spreads.get(term, 0) ** 2 + _TINY for term in self.population.terms])


@serial_blas
def learn_taste(beers: RatedBeers, model: "Model | None" = None) -> TastePosterior:
    return Learner(PopulationPrior(built_in(), beers, model)).posterior()


@dataclass(frozen=True)
class RobustFit:
    solution: Solution
    influence: Floats  # each residual over its noise
    scale: float  # of this drinker's variances, beside the prior's


def fit_robustly(
    regression: Regression,
    target: Floats,
    noise: Floats,
    variances: Floats,
    recency: Floats,
    terms: tuple[str, ...],
) -> RobustFit:
    """Solve a few times, playing down odd ratings and widening the terms that clearly matter."""
    groups = [np.array([term in group for term in terms]) for group in _INFLATED]
    outlier_factor, inflation = np.ones(len(target)), np.ones(len(variances))
    most = min(1 + recency.sum() ** 2 / 2, _MOST_INFLATION)  # a rating or two prove little
    solution = None
    for done in range(1, _MOST_ROUNDS + 1):
        discounted = noise * outlier_factor / np.where(recency > 0, recency, 1)
        solution = regression.solve(target, discounted, variances * inflation, solution)
        residual = target - solution.fitted
        influence, errors = residual / discounted, np.abs(residual) / np.sqrt(noise)
        # The fit makes its errors look smaller than they will be for new beers.
        optimism = (influence @ target + 1) / (influence @ residual + 1)
        seen = optimism * np.pi / 2 * (recency @ errors) ** 2 / max(recency.sum(), 1)
        scale = float((CONFIG.prior_count + seen) / (CONFIG.prior_count + recency.sum()))
        # These weights cap a rating's influence, yet a lower rating never counts for less.
        outlier_factor = np.sqrt(
            (CONFIG.outlier_degrees + errors**2 / scale) / (CONFIG.outlier_degrees + 1)
        )
        before = inflation.copy()
        for slots, usual in zip(groups, _INFLATED.values(), strict=True):
            proof = usual / np.sqrt(inflation[slots][0])  # less, once the term is known to matter
            inflation[slots] = np.minimum(
                inflation[slots] * solution.inflation(slots, scale, proof), most
            )
        if done >= _LEAST_ROUNDS and (inflation < _SETTLED * before).all():
            break
    assert solution
    return RobustFit(solution, influence, scale)
