"""Replaying histories: cut each in time, and predict the next hundred new beers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from nextpour.arrays import Floats
from nextpour.drinker.posterior import Learner
from nextpour.drinker.prior import PopulationPrior, Prior
from nextpour.drinker.ratings import RatedBeers, rated_beers
from nextpour.reading.tables import History

WHOLE, SHORT = "whole history", "20 ratings"
CUTS = {WHOLE: (0.5, 0.7, 0.9), SHORT: (0.3, 0.6)}
_MENU, _SHORT, _WINDOW = 100, 20, 12


@dataclass(frozen=True)
class Cut:
    length: str
    before: RatedBeers
    menu: RatedBeers
    scored: bool  # whether the history has crowd scores throughout


class Outcome(NamedTuple):
    case: str
    actual: Floats
    mean: Floats
    low: Floats
    high: Floats


class Score(NamedTuple):
    rmse: float
    lift: float  # of the top 3 over all, among 12 beers in a row
    coverage: float


def cuts_of(history: History) -> Iterator[Cut]:
    def beers(rows: pl.DataFrame) -> RatedBeers:
        return rated_beers(replace(history, rows=rows))

    rated = history.rows.with_row_index().drop_nulls("rating")
    firsts = rated.unique(["beer"], keep="first", maintain_order=True)
    scored = history.rows["crowd_rating"].count() > 0.9 * history.rows.height
    for length, shares in CUTS.items():
        for at in (int(share * firsts.height) for share in shares):
            whole = history.rows.head(firsts["index"][at])
            before = whole if length == WHOLE else firsts[at - _SHORT : at]
            yield Cut(length, beers(before), beers(firsts[at : at + _MENU]), scored)


def replay(cuts: Iterable[Cut], prior: Prior) -> Iterator[Outcome]:
    for cut in cuts:
        posterior = Learner(PopulationPrior(prior, cut.before)).posterior()
        features, rows = cut.menu.features, np.arange(len(cut.menu))
        menus = {"plain menu": replace(features, crowd=np.full(len(features), np.nan))}
        if cut.scored:
            menus["crowd scores"] = features
        for form, menu in menus.items():
            forecast = posterior.forecast(menu, np.full(len(rows), cut.menu.day[0]))
            bounds = forecast.mean + posterior.margins(forecast)
            yield Outcome(f"{cut.length}, {form}", cut.menu.rating, forecast.mean, *bounds)


def scores(outcomes: Iterable[Outcome]) -> dict[str, Score]:
    """The mean over cuts, for each case."""
    found: dict[str, list[Score]] = {}
    for outcome in outcomes:
        found.setdefault(outcome.case, []).append(_score(outcome))
    return {case: Score(*np.mean(found[case], axis=0)) for case in sorted(found, reverse=True)}


def _score(outcome: Outcome) -> Score:
    _, actual, mean, low, high = outcome
    given, guessed = sliding_window_view(actual, _WINDOW), sliding_window_view(mean, _WINDOW)
    picked = np.take_along_axis(given, np.argsort(-guessed, axis=1)[:, :3], axis=1)
    return Score(
        np.sqrt(np.mean((mean.clip(0, 5) - actual) ** 2)),
        picked.mean() - given.mean(),
        np.mean((low <= actual) & (actual <= high)),
    )


def calibrated(prior: Prior, cuts: Iterable[Cut]) -> Prior:
    """`prior` with the bounds that leave a tenth of the ratings outside on each side."""
    errors = [
        (outcome.actual - outcome.mean) / (outcome.high - outcome.mean)
        for outcome in replay(cuts, replace(prior, bounds=[-1, 1]))
    ]
    return replace(prior, bounds=np.quantile(np.concatenate(errors), [0.1, 0.9]).tolist())
