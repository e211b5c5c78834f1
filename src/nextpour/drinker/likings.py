"""A drinker's liking for groups of beers: styles, breweries, years and seasons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.beer.names import brewery_key
from nextpour.beer.styles import Style
from nextpour.drinker.learning import Drinker
from nextpour.drinker.shelf import style_shelf
from nextpour.drinker.stars import from_stars, star_size
from nextpour.drinker.terms import NO_STYLE, SEASONS, lineages, season_of, styles

Label = TypeVar("Label", bound=Hashable)
Z80 = 1.2816
LEAST_BEERS = 3
_DRIFT_BEERS, _DRIFT_STEPS, _DRIFT_DAYS = 8, 12, 180
_WORTH_TRYING = 5


@dataclass(frozen=True)
class Liking:
    """On the drinker's scale. `low` and `high` bound an 80% interval for `rating`."""

    name: str
    beers: int
    rating: float  # what such beers are worth to them, with the luck of small numbers taken out
    low: float
    high: float
    average: float | None  # the plain mean of their ratings


@dataclass(frozen=True)
class Period(Liking):
    """A year or a season. Its `rating` is the plain mean."""

    most_had: str | None  # family of styles


@dataclass(frozen=True)
class Drift:
    """The rating to expect for a typical beer of one family, through the history."""

    name: str
    beers: int
    dates: list[str]
    ratings: list[float]
    change: float  # from first to last, apart from the change in the drinker's general level


class Likings:
    def __init__(self, drinker: Drinker) -> None:
        self.drinker, self.tastings, self.scale = drinker, drinker.tastings, drinker.scale
        self.rows = np.flatnonzero(self.tastings.rated)
        self.style = self.tastings.shelf.style
        self.noise = float(np.var((self.tastings.rating - drinker.palate.fitted)[self.rows]))
        self.noise = max(self.noise, drinker.palate.noise)

    def _groups(self, labels: Iterable[Label | None]) -> dict[Label, Ints]:
        """The rated beers under each label. `labels` has one for every beer."""
        groups = defaultdict(list)
        for row, (label, rated) in enumerate(zip(labels, self.tastings.rated, strict=True)):
            if rated and label is not None:
                groups[label].append(row)
        return {label: np.array(rows) for label, rows in groups.items()}

    def _bounded(self, stars: float, spread: float) -> list[float]:
        ratings = from_stars(stars + np.array([0, -Z80, Z80]) * spread, self.scale)
        return list(ratings.clip(self.scale.low, self.scale.high).tolist())

    def _average(self, rows: Ints) -> float:
        return from_stars(float(self.tastings.average[rows].mean()), self.scale)

    def _ranked(self, groups: dict[str, Ints]) -> list[Liking]:
        """Best first. Groups of one or two count only in a history that has no larger ones."""
        large = {name: rows for name, rows in groups.items() if len(rows) >= LEAST_BEERS}
        found = []
        for name, rows in (large if len(large) > 1 else groups).items():
            stars = float(self.drinker.palate.fitted[rows].mean())
            rating, low, high = self._bounded(stars, (self.noise / (len(rows) + 2)) ** 0.5)
            found.append(Liking(name, len(rows), rating, low, high, self._average(rows)))
        return sorted(found, key=lambda liking: -liking.rating)

    def _kin(self, depth: int) -> list[Style | None]:
        """Each beer's style, no narrower than `depth`."""
        return [None if n == NO_STYLE else styles()[n].lineage[:depth][-1] for n in self.style]

    def styles(self) -> list[Liking]:
        return self._ranked(self._groups(style.name if style else None for style in self._kin(2)))

    def breweries(self) -> list[Liking]:
        drinks = self.tastings.shelf.drinks
        groups = self._groups(brewery_key(drink.brewery) or None for drink in drinks)
        return self._ranked({drinks[rows[-1]].brewery or "": rows for rows in groups.values()})

    def _periods(self, period_of: Callable[[float], str]) -> dict[str, Period]:
        """A beer counts once in each period that it was rated in, by its ratings then."""
        rated: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row, stars, day in zip(*self.tastings.checkins, strict=True):
            if np.isfinite(stars + day):
                rated[period_of(day)][row].append(stars)
        families, spread = self._kin(1), float(self.tastings.average[self.rows].std())
        found = {}
        for name, beers in rated.items():
            stars = fmean(map(fmean, beers.values()))
            rating, low, high = self._bounded(stars, spread / len(beers) ** 0.5)
            had = Counter(style.plural for row in beers if (style := families[row]))
            most = had.most_common(1)[0][0] if had else None
            found[name] = Period(name, len(beers), rating, low, high, rating, most)
        return found

    def years(self) -> list[Period]:
        periods = self._periods(lambda day: date_of(day)[:4])
        return [periods[year] for year in sorted(periods)]

    def seasons(self) -> list[Period]:
        periods = self._periods(lambda day: SEASONS[season_of(day)])
        return [periods[season] for season in SEASONS if season in periods]

    def drifts(self) -> list[Drift]:
        """For each family that is had often enough, the largest rise first."""
        first = float(np.fmin.reduce(self.tastings.day[self.rows]))
        groups = self._groups(self._kin(1))
        groups = {style: rows for style, rows in groups.items() if len(rows) >= _DRIFT_BEERS}
        if not groups or not self.tastings.latest - first >= _DRIFT_DAYS:
            return []
        days = np.linspace(first, self.tastings.latest, _DRIFT_STEPS)
        paths = np.array([self._path(rows, days) for rows in groups.values()])
        changes = (paths[:, -1] - paths[:, 0]) * star_size(self.scale)
        if len(groups) > 2:
            changes -= np.average(changes, weights=[len(rows) for rows in groups.values()])
        ratings = from_stars(paths, self.scale).clip(self.scale.low, self.scale.high)
        found = [
            Drift(style.plural, len(rows), [*map(date_of, days)], path.tolist(), float(change))
            for (style, rows), path, change in zip(groups.items(), ratings, changes, strict=True)
        ]
        return sorted(found, key=lambda drift: -drift.change)

    def _path(self, rows: Ints, days: Floats) -> Floats:
        """The lasting part of the mean rating of a sample of these beers, on each day."""
        sample, palate = rows[:: len(rows) // 30 + 1], self.drinker.palate
        shelf = self.tastings.shelf.take(np.tile(sample, len(days)))
        forecast = palate.forecast(shelf, days.repeat(len(sample)))
        passing = forecast.parts @ palate.outlook.topics["mood"]
        passing += palate.general_slope * forecast.view.season
        path: Floats = (forecast.mean - passing).reshape(len(days), -1).mean(axis=1)
        return path

    def worth_trying(self) -> list[Liking]:
        """The most promising styles that were never had, one of a family."""
        shelf, palate = style_shelf(), self.drinker.palate
        days = np.full(len(shelf), self.tastings.latest + 1)
        forecast = palate.forecast(shelf, days)
        spread = np.sqrt(palate.doubt(forecast, np.arange(len(shelf))))
        had, found = set(lineages()[self.style].ravel().tolist()), {}
        for number in np.argsort(-forecast.mean).tolist():
            style, stars = styles()[number], float(forecast.mean[number])
            new = number not in had and style.kind == "beer" and style.family not in found
            if new and stars >= self.tastings.mean:
                rating, low, high = self._bounded(stars, spread[number])
                found[style.family] = Liking(style.name, 0, rating, low, high, None)
        return list(found.values())[:_WORTH_TRYING]


def date_of(day: float) -> str:
    return str(np.datetime64(int(day // 1), "D"))
