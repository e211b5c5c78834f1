"""Reasons, read from the terms of a forecast.

A sentence about the drinker's ratings quotes their plain figures, and is given only where those
ratings also pull the prediction the same way.
"""

from collections.abc import Iterator

import numpy as np

from nextpour.arrays import Ints
from nextpour.drinker.habits import Tally
from nextpour.drinker.learning import Drinker
from nextpour.drinker.palate import Forecast
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import from_stars, star_size
from nextpour.drinker.terms import (
    BEER_KEYED,
    BREWERY_SLOT,
    NO_STYLE,
    TOUCH_COLUMNS,
    styles,
)
from nextpour.drinker.touches import TOUCHES
from nextpour.drinker.wishes import NO_WISH, Wish
from nextpour.picks.wording import (
    NOTICEABLE,
    Reason,
    gap_text,
    rating_text,
    season_reason,
    sentence,
    strongest,
)
from nextpour.text import counted

_LEAST_GAP = 0.1  # stars
_ENOUGH_BEERS = 3


class Reasoner:
    """Explains the rows of one forecast."""

    def __init__(self, drinker: Drinker, shelf: Shelf, forecast: Forecast, tasting: Ints) -> None:
        self.drinker, self.shelf, self.forecast, self.tasting = drinker, shelf, forecast, tasting
        self.tastings, self.habits, self.palate = drinker.tastings, drinker.habits, drinker.palate

    def reasons(self, row: int) -> list[str]:
        outlook = self.palate.outlook
        self.row, self.drink = row, self.shelf.drinks[row]
        self.parts = self.forecast.parts[row]
        self.keyed = self.parts[len(outlook.dense_terms) :].tolist()
        self.topic = {topic: float(self.parts @ of) for topic, of in outlook.topics.items()}
        self.places = self.palate.ratings.find(self.shelf.design.keys[row])
        usual = self.tastings.mean if self.tastings.rated.any() else self.palate.level
        self.good = bool(self.forecast.mean[row] >= usual)
        found = [
            *self._style(),
            *self._brewery(),
            *self._touches(),
            *self._similar_beer(),
            *self._drift(),
            *self._crowd(),
        ]
        told = [*self._had(), *strongest(found, self.good), *self._novelty()]
        return told or ["Nothing known of it stands out"]

    def _had(self) -> Iterator[str]:
        if (tasting := self.tasting[self.row]) < 0:
            return
        count = self.tastings.count[tasting]
        if not count:
            yield "You have had it, but gave no rating"
        elif count == 1:
            yield f"You gave it {self._rating(tasting)}"
        else:
            yield f"You gave it {self._rating(tasting)} on average ({count} ratings)"

    def _rating(self, tasting: int) -> str:
        return rating_text(from_stars(float(self.tastings.average[tasting]), self.drinker.scale))

    def _habit(self, what: str, tally: Tally, own: float, effect: float) -> Reason | None:
        """`own` is the term for just these beers, and `effect` all that they bear on."""
        if abs(tally.gap) < _LEAST_GAP or own * tally.gap <= 0 or effect * tally.gap <= 0:
            return None
        scale = self.drinker.scale
        gap = gap_text(tally.gap * star_size(scale), scale)
        beers = counted(tally.beers, "beer")
        return Reason(effect, f"You rate {what} {gap} your average ({beers})")

    def _style(self) -> Iterator[Reason]:
        """The narrowest style with enough ratings to go by, or else what most people think."""
        if (number := self.shelf.style[self.row]) == NO_STYLE:
            return
        lineage, found = styles()[number].lineage, []
        for depth, style in reversed(list(enumerate(lineage))):
            tally = self.habits.of_key(self.places[depth])
            effect = self.topic["style"] - sum(self.keyed[:depth])
            if reason := self._habit(style.plural, tally, self.keyed[depth], effect):
                found.append((tally.beers < _ENOUGH_BEERS, -depth, reason))
        general = 0 if self.forecast.scored[self.row] else self.forecast.general[self.row]
        usual = self.palate.outlook.style_standing[number]
        found = [entry for entry in found if abs(entry[-1].effect) >= NOTICEABLE]
        if found:
            reason = min(found)[-1]
            yield reason._replace(effect=reason.effect + general * (general * reason.effect > 0))
        elif general * usual > 0 and abs(usual) >= _LEAST_GAP:
            verdict = "highly" if general > 0 else "lower than other styles"
            yield Reason(general, f"Most people rate {lineage[-1].plural} {verdict}")

    def _brewery(self) -> Iterator[Reason]:
        tally = self.habits.of_key(self.places[BREWERY_SLOT])
        name, own = self.drink.brewery, self.keyed[BREWERY_SLOT]
        if name and (reason := self._habit(name, tally, own, self.topic["brewery"])):
            yield reason

    def _touches(self) -> Iterator[Reason]:
        for number in np.flatnonzero(self.shelf.design.dense[self.row, TOUCH_COLUMNS]):
            column, plural = TOUCH_COLUMNS[number], TOUCHES[number].plural
            own = float(self.parts[column])
            general = self.palate.outlook.prior.weights[column] * self.palate.general_slope
            reason = self._habit(plural, self.habits.of_touch(number), own, own)
            if reason and abs(own) >= NOTICEABLE:
                yield reason
            elif general * (general + own) > 0 and not self.forecast.scored[self.row]:
                verdict = "higher" if general > 0 else "lower"
                yield Reason(general + own, f"{sentence(plural)} tend to be rated {verdict}")

    def _similar_beer(self) -> Iterator[Reason]:
        """The rated beer of this family that shares most terms with it, and pulls its way."""
        tastings, side = self.tastings, 1 if self.good else -1
        pull = self.palate.pull * side
        if not self.forecast.scored[self.row]:
            pull = pull * (self.palate.crowd_pull * side >= 0)
        kin = np.flatnonzero(self.habits.places[:, 0] == self.places[0])
        kin = kin[(pull[kin] > 0) & (side * (tastings.average[kin] - tastings.mean) >= 0)]
        kin = kin[kin != self.tasting[self.row]]
        if self.places[0] < 0 or not len(kin):
            return
        shared = (self.habits.places[kin] == self.places) & (self.places >= 0)
        closeness = shared @ self.palate.ratings.slot_variance[: len(BEER_KEYED)]
        strengths = tastings.shelf.design.dense[kin, 1] - self.shelf.design.dense[self.row, 1]
        closeness *= np.exp(-4 * strengths**2)
        best = kin[np.argmax(closeness**3 * pull[kin])]
        if name := tastings.shelf.drinks[best].name:
            yield Reason(side * NOTICEABLE, f"Like {name}, which you gave {self._rating(best)}")

    def _drift(self) -> Iterator[Reason]:
        effect = self.topic["drift"]
        if abs(effect) >= _LEAST_GAP:
            family = styles()[self.shelf.style[self.row]].family.plural
            verdict = "high" if effect > 0 else "low"
            yield Reason(effect, f"Your liking for {family} is at a {verdict}")

    def _crowd(self) -> Iterator[Reason]:
        forecast, row = self.forecast, self.row
        if forecast.scored[row]:
            effect = float(forecast.general[row])
            score = f"{self.drink.crowd_rating:.2f}".removesuffix(".00")
            yield Reason(effect, f"The crowd gives it {'' if effect > 0 else 'only '}{score}")
        yield season_reason(
            self.palate.general_slope * forecast.view.season[row], float(forecast.days[row])
        )

    def _novelty(self) -> Iterator[str]:
        if self.tasting[self.row] >= 0 or not len(self.tastings):
            return
        named = self.drink.brewery and self.tastings.has_breweries
        if named and self.places[BREWERY_SLOT] < 0:
            yield "Brewery new to you"


def wish_reasons(wishes: tuple[Wish, ...], wish: int) -> list[str]:
    if wish == NO_WISH:
        return []
    return [f"You said that you {'like' if wishes[wish].liked else 'dislike'} {wishes[wish].words}"]
