"""One drinker's posterior, and the forecasts made from it."""

from dataclasses import dataclass

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.drinker.figures import CENTRE, FAN, MOOD, SLOPE, SOFTNESS
from nextpour.drinker.outlook import SCORE_COLUMN, STANDING_COLUMN, Outlook, View
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.tastings import Tastings
from nextpour.models.data import UNKNOWN
from nextpour.models.regression import Posterior


def _within_scale(stars: Floats) -> Floats:
    """Bend sums near the ends: a rating can miss the top of the scale, but never pass it."""
    above, below = np.logaddexp(0, [(stars - 5) / SOFTNESS, -stars / SOFTNESS])
    bent: Floats = stars + SOFTNESS * (below - above)
    return bent


@dataclass(frozen=True)
class Forecast:
    """Expected ratings in stars. A new beer's is the level plus `general` and `parts`."""

    mean: Floats
    general: Floats  # from the crowd score, as stated or as expected of any such beer
    parts: Floats  # from this history, a column for each of the outlook's terms
    memory: Floats  # the share of `mean` that is the drinker's own ratings of this very beer
    view: View
    days: Floats
    scored: Flags


@dataclass(frozen=True, eq=False)
class Palate:
    outlook: Outlook
    tastings: Tastings
    crowd: Posterior | None  # of the crowd scores, if the history has any
    ratings: Posterior
    level: float  # the rating of a beer with an ordinary crowd score, apart from `ratings`
    slope: float  # stars of rating for a star of crowd score
    standing_slope: float  # and further stars for the part of it that the prior expects
    own_share: Floats  # of each term, the share that a stated crowd score does not replace
    scale: float  # of this drinker's variances, beside the prior's
    fitted: Floats  # what the terms give for each beer had
    pull: Floats  # and how its rating pulls on the beers like it
    crowd_pull: Floats  # likewise its crowd score
    usual: float  # the drinker's recent average

    @property
    def general_slope(self) -> float:
        """Stars of rating for a star of standing, on a menu without crowd scores."""
        shift = self.crowd.dense_mean[STANDING_COLUMN] if self.crowd else 0
        return float(self.slope * (1 + shift) + self.standing_slope)

    @property
    def noise(self) -> float:
        """The variance of a rating around what all the terms give."""
        return self.outlook.prior.taste["noise"] ** 2 * self.scale

    def forecast(self, shelf: Shelf, days: Floats, tasting: Ints | None = None) -> Forecast:
        """`tasting` gives each drink's row in the history, or UNKNOWN; None if all are new."""
        view, scored = self.outlook.view(shelf, days), np.isfinite(shelf.crowd)
        parts = self.ratings.parts(view.design)
        parts[scored] *= self.own_share
        if self.crowd:
            parts += self.crowd.parts(view.design) * (self.slope * ~scored[:, None])
        score = np.where(scored, shelf.crowd - CENTRE, view.expected)
        general = self.slope * score + parts[:, STANDING_COLUMN]
        general += (self.standing_slope - self.ratings.dense_mean[STANDING_COLUMN]) * view.standing
        parts[:, [SCORE_COLUMN, STANDING_COLUMN]] = 0
        mean = _within_scale(self.level + general + parts.sum(axis=1))
        own = np.full(len(shelf), UNKNOWN) if tasting is None else tasting
        memory, remembered = self.tastings.memory[:, own]
        mean += memory * (remembered - mean)
        return Forecast(mean, general, parts, memory, view, days, scored)

    def doubt(self, forecast: Forecast, rows: Ints) -> Floats:
        """The variance of what the terms give for these rows."""
        design = forecast.view.design.take(rows)
        design.dense[:, SCORE_COLUMN] = design.dense[:, STANDING_COLUMN]
        variance = self.ratings.variance(design)
        if self.crowd:
            variance += self.crowd.variance(design) * SLOPE**2 * ~forecast.scored[rows]
        return variance * self.scale

    def interval(self, forecast: Forecast, rows: Ints) -> tuple[Floats, Floats]:
        """Bounds that hold 80% of the ratings that these rows will get."""
        share, known = self.outlook.noise(forecast.view, forecast.scored)
        variance = self.doubt(forecast, rows) + self.noise * share + self.scale * known[rows]
        variance *= 1 - forecast.memory[rows] * (1 - MOOD)
        mean, (low, high) = forecast.mean[rows], self.outlook.prior.bounds
        spread = np.sqrt(variance) * np.exp(-FAN * (mean - self.usual).clip(-1, 1))
        return mean + low * spread, mean + high * spread
