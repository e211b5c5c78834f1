"""How well a drinker's latest ratings are predicted from their earlier ones."""

from dataclasses import dataclass, replace

import numpy as np

from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.stars import from_stars

LEAST_BEERS = 20
_MOST_HELD, _SHARE_HELD = 100, 0.25


@dataclass(frozen=True)
class Backtest:
    """On the drinker's scale. The beers are judged as on a plain menu, without crowd scores."""

    beers: int
    rmse: float
    baseline_rmse: float  # of always guessing the drinker's average
    coverage: float  # share of the ratings inside their 80% intervals
    lift: float  # how much higher the best-predicted quarter was rated than all of them
    predicted: list[float]
    actual: list[float]


def backtest(drinker: Drinker) -> Backtest | None:
    """Hide the latest new beers, and predict them. None if the history is too short."""
    history, tastings = drinker.history, drinker.tastings
    rated = np.flatnonzero(tastings.rated)
    if history is None or len(rated) < LEAST_BEERS:
        return None
    held = rated[-min(_MOST_HELD, int(_SHARE_HELD * len(rated))) :]
    earlier = learn(replace(history, rows=history.rows.head(int(tastings.first_row[held[0]]))))
    shelf = replace(tastings.shelf.take(held), crowd=np.full(len(held), np.nan))
    days = np.full(len(held), earlier.tastings.latest + 1)
    forecast = earlier.palate.forecast(shelf, days)
    stars = [forecast.mean, *earlier.palate.interval(forecast, np.arange(len(held)))]
    scale = history.scale
    mean, low, high = from_stars(np.array(stars), scale).clip(scale.low, scale.high)
    actual = from_stars(tastings.average[held], scale)
    best = np.argsort(-mean)[: len(held) // 4]
    usual = from_stars(earlier.tastings.mean if earlier.personal else earlier.palate.level, scale)
    return Backtest(
        beers=len(held),
        rmse=float(np.sqrt(np.mean((mean - actual) ** 2))),
        baseline_rmse=float(np.sqrt(np.mean((usual - actual) ** 2))),
        coverage=float(np.mean((low <= actual) & (actual <= high))),
        lift=float(actual[best].mean() - actual.mean()),
        predicted=mean.tolist(),
        actual=actual.tolist(),
    )
