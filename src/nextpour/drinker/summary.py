"""What a drinker likes, how that has drifted, and how well they are predicted."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.names import brewery_key
from nextpour.beer.styles import guess_style
from nextpour.beer.words import CACHED
from nextpour.compute import in_parallel, serial_blas
from nextpour.drinker.features import style_features
from nextpour.drinker.learning import Drinker, HistorySource
from nextpour.drinker.posterior import learn_taste
from nextpour.drinker.ratings import RatedBeers
from nextpour.drinker.stars import figure, from_stars, star_size
from nextpour.drinker.terms import NO_STYLE, SEASONS, lineages, season_of, style_number, styles
from nextpour.errors import InputError, Message, Option, as_keyword
from nextpour.reading.history import read_history
from nextpour.reading.tables import DateOrder, Hints, Scale
from nextpour.reading.times import to_days
from nextpour.text import counted, listed

_Z80 = 1.2816
_GROUP_BEERS = 3
_LUCK_BEERS = 4  # at which a group's plain average and the model's figure count alike
_DRIFT_BEERS, _DRIFT_STEPS, _DRIFT_DAYS = 8, 12, 180
_DRIFT_SAMPLE = 30  # beers
_WORTH_TRYING = 5
_BACKTEST_BEERS, _MOST_HELD, _SHARE_HELD = 20, 100, 0.25
_NOTABLE_DRIFT = 0.15  # stars
_YEAR_BEERS = 10  # that make a year's average worth quoting
_ORIGINS = {"american", "english", "british", "german", "belgian", "irish", "czech", "russian"}
_PASSING_TERMS = ("months", "evening", "brewery by evening")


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
        self.drinker, self.beers, self.scale = drinker, drinker.beers, drinker.scale
        self.rows = np.flatnonzero(self.beers.rated)
        self.style = self.beers.features.style
        self.noise = float(np.var((self.beers.rating - drinker.posterior.fitted)[self.rows]))
        self.noise = max(self.noise, drinker.posterior.noise)

    def _groups(self, labels: Ints) -> dict[int, Ints]:
        """The rated beers under each label, of which every beer has one or else a negative."""
        rows = self.rows[labels[self.rows] >= 0]
        rows = rows[np.argsort(labels[rows], kind="stable")]
        ends = [*np.flatnonzero(np.diff(labels[rows], prepend=-1)).tolist(), len(rows)]
        groups = sorted((rows[first:last] for first, last in pairwise(ends)), key=itemgetter(0))
        return {int(labels[own[0]]): own for own in groups}

    def _bounded(self, stars: Floats | float, spread: Floats | float) -> list[Any]:
        """The ratings, and the lower and upper ends of their intervals."""
        ends = from_stars(stars + np.multiply.outer([0, -_Z80, _Z80], spread), self.scale)
        bounded: list[Any] = ends.clip(self.scale.low, self.scale.high).tolist()
        return bounded

    def _ranked(self, groups: dict[str, Ints]) -> list[Liking]:
        """Best first. Groups of one or two count only in a history that has no larger ones."""
        large = {name: rows for name, rows in groups.items() if len(rows) >= _GROUP_BEERS}
        if not (groups := large if len(large) > 1 else groups):
            return []
        sizes, rows = np.array(list(map(len, groups.values()))), np.concatenate([*groups.values()])
        plain, expected = (
            np.add.reduceat(values[rows], sizes.cumsum() - sizes) / sizes
            for values in (self.beers.average, self.drinker.posterior.fitted)
        )
        # The plain average is drawn towards what the model expects of such beers, the less the
        # more they are, but never outwards and never past the drinker's own average.
        stars = plain + (expected - plain) * _LUCK_BEERS / (sizes + _LUCK_BEERS)
        stars = stars.clip(np.minimum(plain, self.beers.mean), np.maximum(plain, self.beers.mean))
        bounded = self._bounded(stars, np.sqrt(self.noise / (sizes + 2)))
        found = map(
            Liking, groups, sizes.tolist(), *bounded, from_stars(plain, self.scale).tolist()
        )
        return sorted(found, key=lambda one: (-round(one.rating, 9), -round(one.average or 0, 9)))

    def _kin(self, depth: int) -> Ints:
        """Each beer's style, no narrower than `depth`."""
        kin = lineages()[self.style, depth - 1]
        return np.where(kin == NO_STYLE, self.style, kin)

    def styles(self) -> list[Liking]:
        """Beers filed under a bare family are named so, where its styles are listed too."""
        groups = {styles()[n]: rows for n, rows in self._groups(self._kin(2)).items()}
        parents = {style.parent for style in groups}
        return self._ranked(
            {f"{s.name} (other)" if s in parents else s.name: rows for s, rows in groups.items()}
        )

    def breweries(self) -> list[Liking]:
        drinks = self.beers.features.drinks
        numbers = {"": -1}
        keys = [numbers.setdefault(brewery_key(drink.brewery), len(numbers)) for drink in drinks]
        groups = self._groups(np.array(keys))
        return self._ranked({drinks[rows[-1]].brewery or "": rows for rows in groups.values()})

    def _periods(
        self, period_of: Callable[[Floats], Ints], name: Callable[[int], str]
    ) -> list[Period]:
        """A beer counts once in each period that it was rated in, by its ratings then."""
        beer, stars, day = self.beers.checkins
        dated = np.isfinite(stars + day)
        beer, stars, day = beer[dated], stars[dated], day[dated]
        families, spread = self._kin(1), float(self.beers.average[self.rows].std())
        period, found = period_of(day), []
        for number in np.unique(period).tolist():
            own = period == number
            rows, first, which = np.unique(beer[own], return_index=True, return_inverse=True)
            mean = (np.bincount(which, stars[own]) / np.bincount(which)).mean()
            rating, low, high = self._bounded(mean, spread / len(rows) ** 0.5)
            had = families[rows[first.argsort()]]
            had = Counter(had[had != NO_STYLE].tolist()).most_common(1)
            most = styles()[had[0][0]].plural if had else None
            found.append(Period(name(number), len(rows), rating, low, high, rating, most))
        return found

    def years(self) -> list[Period]:
        return self._periods(_year_of, str)

    def seasons(self) -> list[Period]:
        return self._periods(season_of, SEASONS.__getitem__)

    def drifts(self) -> list[Drift]:
        """For each family that is had often enough, the largest rise first."""
        first = float(np.fmin.reduce(self.beers.day[self.rows]))
        families = self._groups(self._kin(1))
        groups = {styles()[n]: rows for n, rows in families.items() if len(rows) >= _DRIFT_BEERS}
        if not groups or not self.beers.latest - first >= _DRIFT_DAYS:
            return []
        days = np.linspace(first, self.beers.latest, _DRIFT_STEPS)
        paths = self._paths(list(groups.values()), days)
        changes = (paths[:, -1] - paths[:, 0]) * star_size(self.scale)
        if len(groups) > 2:
            changes -= np.average(changes, weights=[len(rows) for rows in groups.values()])
        ratings = from_stars(paths, self.scale).clip(self.scale.low, self.scale.high)
        dates = list(map(date_of, days))
        found = [
            Drift(style.plural, len(rows), dates, path.tolist(), float(change))
            for (style, rows), path, change in zip(groups.items(), ratings, changes, strict=True)
        ]
        return sorted(found, key=lambda drift: -drift.change)

    def _paths(self, groups: list[Ints], days: Floats) -> Floats:
        """For each group and day, the lasting part of the mean rating of a sample of its beers."""
        samples = [rows[:: len(rows) // _DRIFT_SAMPLE + 1] for rows in groups]
        sizes, posterior = np.array(list(map(len, samples))), self.drinker.posterior
        features = self.beers.features.take(np.concatenate(samples).repeat(len(days)))
        forecast = posterior.forecast(features, np.tile(days, sizes.sum()))
        passing = forecast.parts @ np.isin(posterior.population.terms, _PASSING_TERMS)
        passing += posterior.general_slope * forecast.expectation.season
        lasting = (forecast.mean - passing).reshape(-1, len(days))
        paths: Floats = np.add.reduceat(lasting, sizes.cumsum() - sizes) / sizes[:, None]
        return paths

    def worth_trying(self) -> list[Liking]:
        """The most promising styles that were never had, one of a family."""
        features, posterior = style_features(), self.drinker.posterior
        days = np.full(len(features), self.beers.latest + 1)
        forecast = posterior.forecast(features, days)
        spread = np.sqrt(posterior.variance(forecast))
        had, found = self._styles_had(), {}
        for number in np.argsort(-forecast.mean).tolist():
            style, stars = styles()[number], float(forecast.mean[number])
            new = not had[number] and style.kind == "beer" and style.family not in found
            if new and stars >= self.beers.mean:
                rating, low, high = self._bounded(stars, spread[number])
                found[style.family] = Liking(style.name, 0, rating, low, high, None)
        return list(found.values())[:_WORTH_TRYING]

    def _styles_had(self) -> Flags:
        """Which styles the drinker has had, or may have had under a broader name.

        Whoever has had "Imperial Stout" has probably had an American one. An imperial coffee
        porter is a coffee porter, and "Foo Kölsch" is a Kölsch, whatever it is filed under.
        """
        named = [_style_in(drink.name, drink.abv) for drink in self.beers.features.drinks]
        filed = np.union1d(self.style, named)
        had = np.isin(np.arange(len(styles())), lineages()[filed])
        specific = filed[lineages()[filed, 1] != NO_STYLE]  # a bare family covers too much
        had |= np.isin(lineages()[:-1], specific).any(axis=1)
        had |= _worded_within()[:, had].any(axis=1)
        return had


@cache
def _worded_within() -> Flags:
    """For each two styles, whether the second has all the words of the first, but for origins."""
    sought = [style.words - _ORIGINS or style.words for style in styles()]
    return np.array([[words <= other.words for other in styles()] for words in sought])


@lru_cache(CACHED)
def _style_in(name: str | None, abv: float | None) -> int:
    return style_number(guess_style(name, abv))


def _year_of(days: Floats) -> Ints:
    return np.floor(days).astype("M8[D]").astype("M8[Y]").astype(np.int64) + 1970


def date_of(day: float) -> str:
    return str(np.datetime64(int(day // 1), "D"))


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


def backtest(beers: RatedBeers, scale: Scale) -> Backtest | None:
    """Hide the latest new beers, and predict them. None if the history is too short."""
    rated = np.flatnonzero(beers.rated)
    if len(rated) < _BACKTEST_BEERS:
        return None
    held = rated[-min(_MOST_HELD, int(_SHARE_HELD * len(rated))) :]
    posterior = learn_taste(earlier := beers.before(held[0]))
    features = replace(beers.features.take(held), crowd=np.full(len(held), np.nan))
    forecast = posterior.forecast(features, np.full(len(held), earlier.latest + 1))
    stars = [forecast.mean, *forecast.mean + posterior.margins(forecast)]
    mean, low, high = from_stars(np.array(stars), scale).clip(scale.low, scale.high)
    actual = from_stars(beers.average[held], scale)
    best = np.argsort(-mean)[: len(held) // 4]
    usual = from_stars(earlier.mean if earlier.rated.any() else posterior.level, scale)
    return Backtest(
        beers=len(held),
        rmse=float(np.sqrt(np.mean((mean - actual) ** 2))),
        baseline_rmse=float(np.sqrt(np.mean((usual - actual) ** 2))),
        coverage=float(np.mean((low <= actual) & (actual <= high))),
        lift=float(actual[best].mean() - actual.mean()),
        predicted=mean.tolist(),
        actual=actual.tolist(),
    )


@dataclass(frozen=True)
class Profile:
    """Every rating in it is on the drinker's own scale. A list is empty without its data."""

    checkins: int
    beers: int  # distinct, and rated
    average: float
    scale: Scale
    first: str | None  # dates, as 2021-03-04
    last: str | None
    styles: list[Liking]  # best first
    breweries: list[Liking]
    years: list[Period]
    seasons: list[Period]
    drifts: list[Drift]
    worth_trying: list[Liking]
    backtest: Backtest | None
    notes: Sequence[Message] = ()  # on how the history was read

    @property
    def findings(self) -> dict[str, str]:
        """A sentence for each section, which says what it shows or why it is empty."""
        untried = listed([liking.name for liking in self.worth_trying[:3]])
        return {
            "summary": self._summary(),
            "styles": _favourites(self.styles, "styles"),
            "breweries": _favourites(self.breweries, "breweries"),
            "drift": self._drift(),
            "seasons": self._seasons(),
            "worth_trying": f"Try {untried} next." if untried else "No new style stands out.",
            "backtest": self._backtest(),
        }

    def as_json(self, word: Callable[[Option], str] = as_keyword) -> dict[str, Any]:
        notes = [note.worded(word) for note in self.notes]
        return asdict(self) | {"notes": notes, "findings": self.findings}

    def figure(self, rating: float) -> str:
        """A rating, with as many decimals as the scale calls for."""
        return figure(rating, self.scale)

    def _summary(self) -> str:
        years = dict.fromkeys(date[:4] for date in (self.first, self.last) if date)
        span = f" {'from' if len(years) > 1 else 'in'} {' to '.join(years)}" if years else ""
        average = f"{self.figure(self.average)} out of {self.scale.high:g}"
        return f"You rated {counted(self.beers, 'beer')}{span}, at {average} on average."

    def _drift(self) -> str:
        if not self.drifts:
            return "Drift shows once there are more dated ratings, over half a year or longer."
        notable = _NOTABLE_DRIFT * star_size(self.scale)
        moves = {
            "warmed to": [drift.name for drift in self.drifts[:2] if drift.change >= notable],
            "cooled on": [drift.name for drift in self.drifts[:-3:-1] if drift.change <= -notable],
        }
        told = [f"{verb} {listed(names)}" for verb, names in moves.items() if names]
        styles = f"You have {', and '.join(told)}." if told else "Your order of styles has held."
        years = [year for year in self.years if year.beers >= _YEAR_BEERS]
        if len(years) < 2 or abs(years[-1].rating - years[0].rating) < notable:
            return styles
        then, now = (f"{self.figure(y.rating)} in {y.name}" for y in (years[0], years[-1]))
        verb = "rose" if years[-1].rating > years[0].rating else "fell"
        return f"{styles} Your average {verb} from {then} to {now}."

    def _seasons(self) -> str:
        if len(self.seasons) < 2:
            return "Seasons show once there are dated ratings from two of them."
        worst, *_, best = sorted(self.seasons, key=lambda season: season.rating)
        if best.low <= worst.high:
            return "You rate much the same all year round."
        return f"You rate highest in {best.name} and lowest in {worst.name}."

    def _backtest(self) -> str:
        if not (test := self.backtest):
            return f"A backtest needs {_BACKTEST_BEERS} rated beers."
        ours, plain = self.figure(test.rmse), self.figure(test.baseline_rmse)
        return (
            f"Predicted from your earlier ratings, your latest {test.beers} beers were typically "
            f"off by {ours}; guessing your average is off by {plain}."
        )


def _favourites(ranked: list[Liking], what: str) -> str:
    if len(ranked) < 2:
        return f"The history names too few {what} to compare."
    return f"{ranked[0].name} suits you best, and {ranked[-1].name} least."


@serial_blas
def _together(*jobs: Callable[[], Any]) -> list[Any]:
    """They spend much of their time without the GIL."""
    return in_parallel(lambda job: job(), jobs)


def taste(
    history: HistorySource,
    *,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> Profile:
    """A drinker's favourite styles and breweries, their drift, and a backtest."""
    read = read_history(history, Hints(column, scale, dates, encoding))
    drinker = Drinker(read, None)
    beers = drinker.beers
    if not beers.rated.any():
        raise InputError(f"{read.report.label} has no ratings. Rate a few beers first.")
    likings, tested = _together(partial(Likings, drinker), partial(backtest, beers, read.scale))
    drifts, worth_trying = _together(likings.drifts, likings.worth_trying)
    days = to_days(read.rows["time"].drop_nulls())
    return Profile(
        checkins=read.rows.height,
        beers=int(beers.rated.sum()),
        average=from_stars(beers.mean, read.scale),
        scale=read.scale,
        first=date_of(float(days.min())) if len(days) else None,
        last=date_of(float(days.max())) if len(days) else None,
        styles=likings.styles(),
        breweries=likings.breweries(),
        years=likings.years(),
        seasons=likings.seasons(),
        drifts=drifts,
        worth_trying=worth_trying,
        backtest=tested,
        notes=tuple(read.report.notes),
    )
