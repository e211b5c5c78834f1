"""What a drinker will make of some drinks: by their own taste, or by the model that knows them."""

from dataclasses import replace
from itertools import compress
from typing import Protocol

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.drinker.learning import Drinker
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import from_stars, to_stars
from nextpour.drinker.wishes import grant
from nextpour.models.data import UNKNOWN
from nextpour.picks.model_reasons import model_reasons
from nextpour.picks.taste_reasons import taste_reasons
from nextpour.picks.wording import Kind, Reason
from nextpour.text import listed

Interval = tuple[Floats, Floats]


class Verdict(Protocol):
    """Ratings on the drinker's scale, not yet held to its ends."""

    mean: Floats
    had: Flags
    usual: float  # the drinker's average

    def interval(self, rows: Ints) -> Interval | None: ...

    def reasons(self, rows: Ints) -> list[list[Reason]]: ...


def judge(drinker: Drinker, shelf: Shelf, day: float) -> Verdict:
    own = TasteVerdict if drinker.user == UNKNOWN else ModelVerdict
    verdict: Verdict = own(drinker, shelf, day)
    return WishedVerdict(drinker, shelf, verdict) if drinker.wishes else verdict


class TasteVerdict:
    def __init__(self, drinker: Drinker, shelf: Shelf, day: float) -> None:
        self.drinker, self.tasting = drinker, drinker.tastings.find(shelf)
        self.had: Flags = self.tasting != UNKNOWN
        crowd = np.where(np.isnan(shelf.crowd), drinker.tastings.crowd[self.tasting], shelf.crowd)
        self.shelf = replace(shelf, crowd=crowd)
        self.forecast = drinker.palate.forecast(self.shelf, np.full(len(shelf), day), self.tasting)
        self.usual = from_stars(drinker.palate.usual, drinker.scale)
        self.mean = from_stars(self.forecast.mean, drinker.scale)

    def interval(self, rows: Ints) -> Interval:
        low, high = self.drinker.palate.interval(self.forecast, rows)
        return from_stars(low, self.drinker.scale), from_stars(high, self.drinker.scale)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        return taste_reasons(self.drinker, self.shelf, self.forecast, self.tasting, rows)


class ModelVerdict:
    """A model's own user. Drinks that the model cannot tell apart go by the user's taste."""

    def __init__(self, drinker: Drinker, shelf: Shelf, day: float) -> None:
        assert drinker.model is not None
        self.drinker, self.model, self.shelf = drinker, drinker.model, shelf
        data, scorer = self.model.data, self.model.scorer
        self.day = day
        self.prediction = scorer.predict(shelf.query(drinker.user, np.full(len(shelf), day)))
        own = data.rows_of(drinker.user)
        beers = data.beer[own]
        self.had: Flags = beers.take(beers.searchsorted(shelf.beer), mode="clip") == shelf.beer
        self.usual = float(data.rating[own].mean())
        self.mean: Floats = self.prediction.mean.astype(np.float64)
        self.outside = (shelf.beer == UNKNOWN) & (not scorer.reads_traits)
        self.taste = TasteVerdict(drinker, shelf, day) if self.outside.any() else None
        if self.taste:
            self.mean = np.where(self.outside, self.taste.mean, self.mean)

    def interval(self, rows: Ints) -> Interval | None:
        low, high = self.prediction.low, self.prediction.high
        return None if low is None or high is None else (low[rows], high[rows])

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        outside = self.outside[rows]
        own = iter(self.taste.reasons(rows[outside]) if self.taste else [])
        given = iter(
            model_reasons(self.model, self.drinker.user, self.shelf.take(rows[~outside]), self.day)
        )
        return [next(own if flag else given) for flag in outside]


class WishedVerdict:
    """Another verdict, moved by what the drinker says that they like."""

    def __init__(self, drinker: Drinker, shelf: Shelf, base: Verdict) -> None:
        self.wishes, self.base, self.had, self.usual = drinker.wishes, base, base.had, base.usual
        stars, self.granted = grant(drinker.wishes, shelf, to_stars(base.mean, drinker.scale))
        self.mean = from_stars(stars, drinker.scale)
        self.move = self.mean - base.mean

    def interval(self, rows: Ints) -> Interval | None:
        bounds = self.base.interval(rows)
        return bounds and (bounds[0] + self.move[rows], bounds[1] + self.move[rows])

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        pairs = zip(rows.tolist(), self.base.reasons(rows), strict=True)
        return [self._with_wishes(row, reasons) for row, reasons in pairs]

    def _with_wishes(self, row: int, reasons: list[Reason]) -> list[Reason]:
        """What others think is not worth telling where the drinker has said the opposite."""
        granted = list(compress(self.wishes, self.granted[:, row]))
        if not granted:
            return reasons
        verb = "like" if granted[0].liked else "dislike"
        words = listed([wish.words if wish.of_style else f"“{wish.words}”" for wish in granted])
        said = f"You said that you {verb} {words}"
        kept = (r for r in reasons if r.kind != Kind.GENERAL or r.effect * self.move[row] > 0)
        return [Reason(said, kind=Kind.STATED), *kept]
