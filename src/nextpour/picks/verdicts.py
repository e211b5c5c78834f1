"""What a drinker will make of some drinks: by their own taste, or by the model that knows them."""

from typing import Protocol

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.drinker.learning import Drinker
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import from_stars, to_stars
from nextpour.drinker.wishes import grant
from nextpour.models.data import UNKNOWN
from nextpour.picks.model_reasons import model_reasons
from nextpour.picks.reasons import Reasoner, wish_reasons

Interval = tuple[Floats, Floats]


class Verdict(Protocol):
    """Ratings on the drinker's scale, not yet held to its ends."""

    mean: Floats
    had: Flags

    def interval(self, rows: Ints) -> Interval | None: ...

    def reasons(self, rows: Ints) -> list[list[str]]: ...


def judge(drinker: Drinker, shelf: Shelf, day: float) -> Verdict:
    own = TasteVerdict if drinker.user == UNKNOWN else ModelVerdict
    verdict: Verdict = own(drinker, shelf, day)
    return WishedVerdict(drinker, shelf, verdict) if drinker.wishes else verdict


class TasteVerdict:
    def __init__(self, drinker: Drinker, shelf: Shelf, day: float) -> None:
        self.drinker, self.shelf = drinker, shelf
        self.tasting = drinker.find(shelf)
        self.had: Flags = self.tasting != UNKNOWN
        self.forecast = drinker.palate.forecast(shelf, np.full(len(shelf), day), self.tasting)
        self.mean = from_stars(self.forecast.mean, drinker.scale)

    def interval(self, rows: Ints) -> Interval:
        low, high = self.drinker.palate.interval(self.forecast, rows)
        return from_stars(low, self.drinker.scale), from_stars(high, self.drinker.scale)

    def reasons(self, rows: Ints) -> list[list[str]]:
        reasoner = Reasoner(self.drinker, self.shelf, self.forecast, self.tasting)
        return [reasoner.reasons(row) for row in rows.tolist()]


class ModelVerdict:
    """A model's own user. Drinks that the model cannot tell apart go by the user's taste."""

    def __init__(self, drinker: Drinker, shelf: Shelf, day: float) -> None:
        assert drinker.model is not None
        self.drinker, self.model, self.shelf = drinker, drinker.model, shelf
        data, scorer = self.model.data, self.model.scorer
        self.day = day
        self.prediction = scorer.predict(shelf.query(drinker.user, np.full(len(shelf), day)))
        self.had: Flags = np.isin(shelf.beer, data.beer[data.rows_of(drinker.user)])
        self.mean: Floats = self.prediction.mean.astype(np.float64)
        self.outside = (shelf.beer == UNKNOWN) & (not scorer.reads_traits)
        self.taste = TasteVerdict(drinker, shelf, day) if self.outside.any() else None
        if self.taste:
            self.mean = np.where(self.outside, self.taste.mean, self.mean)

    def interval(self, rows: Ints) -> Interval | None:
        low, high = self.prediction.low, self.prediction.high
        return None if low is None or high is None else (low[rows], high[rows])

    def reasons(self, rows: Ints) -> list[list[str]]:
        outside = self.outside[rows]
        own = iter(self.taste.reasons(rows[outside]) if self.taste else [])
        given = iter(
            model_reasons(self.model, self.drinker.user, self.shelf.take(rows[~outside]), self.day)
        )
        return [next(own if flag else given) for flag in outside]


class WishedVerdict:
    """Another verdict, moved by what the drinker says that they like."""

    def __init__(self, drinker: Drinker, shelf: Shelf, base: Verdict) -> None:
        self.wishes, self.base, self.had = drinker.wishes, base, base.had
        stars, self.wish = grant(drinker.wishes, shelf, to_stars(base.mean, drinker.scale))
        self.mean = from_stars(stars, drinker.scale)

    def interval(self, rows: Ints) -> Interval | None:
        bounds, move = self.base.interval(rows), self.mean[rows] - self.base.mean[rows]
        return bounds and (bounds[0] + move, bounds[1] + move)

    def reasons(self, rows: Ints) -> list[list[str]]:
        stated = [wish_reasons(self.wishes, wish) for wish in self.wish[rows].tolist()]
        return [a + b for a, b in zip(stated, self.base.reasons(rows), strict=True)]
