"""`nextpour.taste`: what a drinker likes, how that has drifted, and how well they are predicted."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from nextpour.drinker.backtest import LEAST_BEERS, Backtest, backtest
from nextpour.drinker.learning import learn
from nextpour.drinker.likings import Drift, Liking, Likings, Period, date_of
from nextpour.drinker.stars import figure, from_stars, star_size
from nextpour.errors import InputError
from nextpour.reading.history import read_history
from nextpour.reading.tables import DateOrder, Hints, History, Scale, Source
from nextpour.reading.times import to_days
from nextpour.text import counted, listed

_NOTABLE_DRIFT = 0.15  # stars
_YEAR_BEERS = 10  # that make a year's average worth quoting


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

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"findings": self.findings}

    def _summary(self) -> str:
        years = dict.fromkeys(date[:4] for date in (self.first, self.last) if date)
        span = f" {'from' if len(years) > 1 else 'in'} {' to '.join(years)}" if years else ""
        average = f"{figure(self.average, self.scale)} out of {self.scale.high:g}"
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
        then, now = (f"{figure(y.rating, self.scale)} in {y.name}" for y in (years[0], years[-1]))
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
            return f"A backtest needs {LEAST_BEERS} rated beers."
        ours, plain = figure(test.rmse, self.scale), figure(test.baseline_rmse, self.scale)
        return (
            f"Predicted from your earlier ratings, your latest {test.beers} beers were typically "
            f"off by {ours}; guessing your average is off by {plain}."
        )


def _favourites(ranked: list[Liking], what: str) -> str:
    if len(ranked) < 2:
        return f"The history names too few {what} to compare."
    return f"{ranked[0].name} suits you best, and {ranked[-1].name} least."


def taste(
    history: Source | History,
    *,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
) -> Profile:
    """A drinker's favourite styles and breweries, their drift, and a backtest."""
    read = read_history(history, Hints(column, scale, dates))
    drinker = learn(read)
    tastings = drinker.tastings
    if not tastings.rated.any():
        raise InputError(f"{read.report.label} has no ratings. Rate a few beers first.")
    likings = Likings(drinker)
    days = to_days(read.rows["time"].drop_nulls())
    return Profile(
        checkins=read.rows.height,
        beers=int(tastings.rated.sum()),
        average=from_stars(tastings.mean, read.scale),
        scale=read.scale,
        first=date_of(float(days.min())) if len(days) else None,
        last=date_of(float(days.max())) if len(days) else None,
        styles=likings.styles(),
        breweries=likings.breweries(),
        years=likings.years(),
        seasons=likings.seasons(),
        drifts=likings.drifts(),
        worth_trying=likings.worth_trying(),
        backtest=backtest(drinker),
    )
