"""One drinker's posterior, and the forecasts made from it."""

from dataclasses import dataclass

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.drinker.outlook import CENTRE, SCORE_COLUMN, Outlook
from nextpour.drinker.regression import Design, Posterior
from nextpour.drinker.shelf import Shelf


@dataclass(frozen=True)
class Fit:
    """One step's regression."""

    posterior: Posterior
    fitted: Floats
    pull: Floats  # each beer's residual over its noise: how it pulls on the beers like it
    scale: float  # of this history's variances, beside the prior's


@dataclass(frozen=True)
class Forecast:
    """Expected ratings in stars, and the parts that they are the sum of."""

    mean: Floats
    general: Floats  # from the crowd score, as stated or as the prior expects it
    season: Floats  # the share of `general` that is due to the time of year
    parts: Floats  # from this history, a column for each of the outlook's terms
    days: Floats
    design: Design
    scored: Flags
    memory: Floats  # the share of `mean` that is the drinker's own ratings of this very beer


@dataclass(frozen=True, eq=False)
class Palate:
    outlook: Outlook
    crowd: Fit | None
    ratings: Fit
    level: float
    slope: float  # before the ratings' own correction
    own_share: Floats  # of each term, the share that a stated crowd score does not replace
    memory: Floats  # for each beer had, and last for any other: how far its own ratings decide
    remembered: Floats  # those ratings
    fitted: Floats  # what the terms give for each beer had

    @property
    def full_slope(self) -> float:
        return self.slope + float(self.ratings.posterior.dense_mean[SCORE_COLUMN])

    def pull(self, scored: bool) -> Floats:
        """How each beer of the history pulls on a similar drink, with or without a crowd score."""
        if scored or not self.crowd:
            return self.ratings.pull
        return np.where(self.ratings.pull * self.crowd.pull >= 0, self.ratings.pull, 0)

    def forecast(self, shelf: Shelf, days: Floats, tasting: Ints) -> Forecast:
        """`tasting` gives each drink's row in the history, or UNKNOWN."""
        view = self.outlook.view(shelf, days)
        scored = np.isfinite(shelf.crowd)
        score = np.where(scored, shelf.crowd, view.score)
        parts = self.ratings.posterior.parts(view.design)
        parts[:, SCORE_COLUMN] = 0
        parts[scored] *= self.own_share
        if self.crowd:
            parts += self.crowd.posterior.parts(view.design) * (self.full_slope * ~scored[:, None])
        general = self.full_slope * (score - CENTRE)
        season = self.full_slope * view.season * ~scored
        mean = self.level + general + parts.sum(axis=1)
        memory = self.memory[tasting]
        mean += memory * (self.remembered[tasting] - mean)
        return Forecast(mean, general, season, parts, days, view.design, scored, memory)

    @property
    def noise(self) -> float:
        """The variance of a rating around what all the terms give."""
        return self.outlook.prior.taste["noise"] ** 2 * self.ratings.scale

    def doubt(self, forecast: Forecast, rows: Ints) -> Floats:
        """The variance of what the terms give for these rows."""
        design = forecast.design.take(rows)
        variance = self.ratings.posterior.variance(design)
        if self.crowd:
            unscored = self.outlook.prior.figures["slope"] ** 2 * ~forecast.scored[rows]
            variance += self.crowd.posterior.variance(design) * unscored
        return variance * self.ratings.scale

    def interval(self, forecast: Forecast, rows: Ints) -> tuple[Floats, Floats]:
        """Bounds that hold 80% of the ratings that these rows will get."""
        prior = self.outlook.prior
        figures = prior.figures
        unscored = (figures["slope"] * prior.crowd["noise"]) ** 2 * ~forecast.scored[rows]
        variance = self.doubt(forecast, rows) + self.noise + unscored * self.ratings.scale
        variance *= 1 - forecast.memory[rows] * (1 - figures["mood"])
        spread, mean = np.sqrt(variance), forecast.mean[rows]
        return mean + figures["low"] * spread, mean + figures["high"] * spread
