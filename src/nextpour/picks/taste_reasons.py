"""Reasons, read from the terms of a forecast.

A sentence about the drinker's ratings quotes their plain figures, and is given only where those
ratings also pull the prediction the same way.
"""

from collections.abc import Iterator

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.habits import Tally
from nextpour.drinker.learning import Drinker
from nextpour.drinker.outlook import CENTRE
from nextpour.drinker.palate import Forecast
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import from_stars, star_size
from nextpour.drinker.terms import (
    BEER_KEYED,
    BREWERY_SLOT,
    NO_STYLE,
    STRENGTH_COLUMN,
    TOUCH_COLUMNS,
    styles,
)
from nextpour.drinker.touches import TOUCHES
from nextpour.models.data import UNKNOWN
from nextpour.picks.shared_reasons import (
    SEASON_TERMS,
    flavour_aside,
    flavour_notes,
    kinship_reason,
    season_reason,
)
from nextpour.picks.wording import NOTICEABLE, Kind, Reason, gap_text, rating_text, sentence
from nextpour.text import counted, listed

_LEAST_GAP = 0.1  # stars
_ENOUGH_BEERS = 3
_LOW_STANDING = -0.25  # most styles are a little under the ordinary beer of a keen drinker
_NOTABLE_STRENGTH = 0.28  # in log ABV: under 4.5% or over 8%
_MEMORY_DAYS = 365  # a beer had this long ago makes half as good an example
# The slots in which a shared key means a shared term, whatever the two beers' values.
_WHOLE_SLOTS = np.array(["strength" not in term for term in BEER_KEYED])


def taste_reasons(
    drinker: Drinker, shelf: Shelf, forecast: Forecast, tasting: Ints, rows: Ints
) -> list[list[Reason]]:
    seasons = _seasons(drinker, shelf, forecast, rows).tolist()
    return [
        _Drink(drinker, shelf, forecast, row, int(tasting[row])).reasons(season)
        for row, season in zip(rows.tolist(), seasons, strict=True)
    ]


def _seasons(drinker: Drinker, shelf: Shelf, forecast: Forecast, rows: Ints) -> Floats:
    """What the time of year adds, by the built-in prior and by the model."""
    model, outlook = drinker.model, drinker.palate.outlook
    season = forecast.view.season[rows]
    if model and model.data.time is not None and outlook.belonging and len(rows):
        terms = model.scorer.terms(shelf.take(rows).query(UNKNOWN, forecast.days[rows]))
        own = sum(terms[name] for name in SEASON_TERMS if name in terms)
        season = season + outlook.belonging * own / star_size(model.scale)
    return season * drinker.palate.general_slope * ~forecast.scored[rows]


class _Drink:
    """One row of a forecast."""

    def __init__(
        self, drinker: Drinker, shelf: Shelf, forecast: Forecast, row: int, tasting: int
    ) -> None:
        self.drinker, self.shelf, self.forecast = drinker, shelf, forecast
        self.row, self.tasting, self.drink = row, tasting, shelf.drinks[row]
        self.tastings, self.habits, self.palate = drinker.tastings, drinker.habits, drinker.palate
        outlook = self.palate.outlook
        self.share = 1 - float(forecast.memory[row])  # of the rating that the terms decide
        self.parts = forecast.parts[row] * self.share
        self.keyed = self.parts[len(outlook.dense_terms) :].tolist()
        self.topic = {topic: float(self.parts @ of) for topic, of in outlook.topics.items()}
        self.places = self.palate.ratings.find(shelf.design.keys[row])
        self.scored = bool(forecast.scored[row])
        self.general = float(forecast.general[row]) * self.share
        # What a star of expected crowd score is worth. A stated score takes its place.
        self.slope = 0 if self.scored else self.palate.general_slope * self.share
        self.particular = self.slope * float(forecast.view.particular[row])

    def reasons(self, season: float) -> list[Reason]:
        found = [
            *self._had(),
            *self._style(),
            *self._brewery(),
            *self._touches(),
            *self._similar_beer(),
            *self._drift(),
            *self._others(),
            *self._flavour(),
            kinship_reason(self.topic["kinship"]),
            season_reason(season * self.share, float(self.forecast.days[self.row])),
        ]
        thin = self.tasting == UNKNOWN and sum(abs(r.effect) >= NOTICEABLE for r in found) < 2
        return [*self._acquaintance(), *found] if thin else found

    def _had(self) -> Iterator[Reason]:
        if self.tasting == UNKNOWN:
            return
        if not (count := self.tastings.count[self.tasting]):
            yield Reason("You have had it, but gave no rating", kind=Kind.STATED)
            return
        times = f" on average ({count} ratings)" if count > 1 else ""
        yield Reason(f"You gave it {self._rating(self.tasting)}{times}", kind=Kind.STATED)

    def _rating(self, tasting: int) -> str:
        return rating_text(from_stars(float(self.tastings.average[tasting]), self.drinker.scale))

    def _habit(self, what: str, tally: Tally, own: float, effect: float) -> Reason | None:
        """`own` is the term for just these beers, and `effect` all that they bear on."""
        agreed = own * tally.gap > 0 and effect * tally.gap > 0
        if not agreed or abs(tally.gap) < _LEAST_GAP or abs(effect) < NOTICEABLE:
            return None
        scale, effect = self.drinker.scale, min(effect, tally.gap, key=abs)
        gap = gap_text(tally.gap * star_size(scale), scale)
        return Reason(
            f"You rate {what} {gap} your average ({counted(tally.beers, 'beer')})", effect
        )

    def _style(self) -> Iterator[Reason]:
        """The narrowest style with enough ratings to go by, or else what most people think."""
        if (number := self.shelf.style[self.row]) == NO_STYLE:
            return
        lineage, found = styles()[number].lineage, []
        for depth, style in enumerate(lineage):
            tally = self.habits.of_key(self.places[depth])
            effect = self.topic["style"] - sum(self.keyed[:depth])
            if reason := self._habit(style.plural, tally, self.keyed[depth], effect):
                found.append((tally.beers >= _ENOUGH_BEERS, depth, reason))
        usual = self.palate.outlook.style_standing[number]
        general = 0 if self.scored else self.general - self.particular
        if found:
            yield max(found)[-1]
        elif general * usual > 0 and not _LOW_STANDING < usual < _LEAST_GAP and self.slope > 0:
            verdict = "highly" if general > 0 else "on the low side"
            yield Reason(f"Most people rate {lineage[-1].plural} {verdict}", general, Kind.GENERAL)
        else:
            yield from self._strength()

    def _strength(self) -> Iterator[Reason]:
        outlook, dense = self.palate.outlook, self.shelf.design.dense[self.row]
        if self.drink.abv is None or abs(dense[STRENGTH_COLUMN]) < _NOTABLE_STRENGTH:
            return
        general = (dense * outlook.prior.weight_row) @ outlook.topics["strength"][: len(dense)]
        effect = self.topic["strength"] + general * self.slope * (1 - outlook.belonging)
        if abs(effect) >= _LEAST_GAP:
            side = "in its favour" if effect > 0 else "against it"
            yield Reason(f"Its strength, {self.drink.abv:g}%, counts {side}", effect, Kind.GENERAL)

    def _acquaintance(self) -> Iterator[Reason]:
        """For a drink of which there is little else to say."""
        if (number := self.shelf.style[self.row]) != NO_STYLE and len(self.tastings):
            style = styles()[number]
            place = self.places[len(style.lineage) - 1]
            if place < 0:
                yield Reason("Style new to you", kind=Kind.ASIDE)
            elif (tally := self.habits.of_key(place)).beers and abs(tally.gap) < _LEAST_GAP:
                text = f"You rate {style.plural} near your average ({counted(tally.beers, 'beer')})"
                yield Reason(text, kind=Kind.ASIDE)

    def _brewery(self) -> Iterator[Reason]:
        name, place = self.drink.brewery, self.places[BREWERY_SLOT]
        if name and place >= 0:
            tally, own = self.habits.of_key(place), self.keyed[BREWERY_SLOT]
            if reason := self._habit(name, tally, own, self.topic["brewery"]):
                yield reason
        elif name and self.tasting == UNKNOWN and self.tastings.has_breweries:
            yield Reason("Brewery new to you", kind=Kind.ASIDE)

    def _touches(self) -> Iterator[Reason]:
        for number in self.shelf.design.dense[self.row, TOUCH_COLUMNS].nonzero()[0]:
            outlook, column = self.palate.outlook, TOUCH_COLUMNS[number]
            plural, own = TOUCHES[number].plural, float(self.parts[column])
            general = outlook.prior.weights[column] * self.slope * (1 - outlook.belonging)
            tally = self.habits.of_touch(number)
            if tally.beers >= _ENOUGH_BEERS and (reason := self._habit(plural, tally, own, own)):
                yield reason
            elif general * (general + own) > 0:
                verdict = f"tend to be rated {'higher' if general > 0 else 'lower'}"
                yield Reason(f"{sentence(plural)} {verdict}", general + own, Kind.GENERAL)

    def _similar_beer(self) -> Iterator[Reason]:
        """The rated beer of this family that shares most terms with it, and pulls its way."""
        tastings, palate = self.tastings, self.palate
        if self.places[0] < 0 or self.share < 1:
            return
        side = 1 if self.forecast.mean[self.row] >= palate.usual else -1
        kin = (self.habits.places[:, 0] == self.places[0]).nonzero()[0]
        agrees = (side * palate.pull[kin] > 0) & (
            side * (tastings.average[kin] - tastings.mean) >= 0
        )
        kin = kin[agrees & (self.scored | (side * palate.crowd_pull[kin] >= 0))]
        if not len(kin):
            return
        shared = (self.habits.places[kin] == self.places) & (self.places >= 0)
        closeness = shared @ (palate.ratings.slot_variance[: len(BEER_KEYED)] * _WHOLE_SLOTS)
        strength = self.shelf.design.dense[self.row, STRENGTH_COLUMN]
        closeness *= np.exp(
            -4 * (tastings.shelf.design.dense[kin, STRENGTH_COLUMN] - strength) ** 2
        )
        apart = np.nan_to_num(np.abs(tastings.day[kin] - self.forecast.days[self.row]))
        best = kin[np.argmax(closeness**3 * side * palate.pull[kin] / (1 + apart / _MEMORY_DAYS))]
        if name := tastings.shelf.drinks[best].name:
            yield Reason(f"Like {name}, which you gave {self._rating(best)}", side * NOTICEABLE)

    def _drift(self) -> Iterator[Reason]:
        """A term that is high in every year is a liking, not a drift."""
        effect = self.topic["drift"]
        if abs(effect) < _LEAST_GAP or self.places[0] < 0:
            return
        change = effect / self.share - self._first_drift()
        if change * effect > 0 and abs(change) >= 2 * _LEAST_GAP:
            family = styles()[self.shelf.style[self.row]].family.plural
            yield Reason(f"You have {'warmed to' if effect > 0 else 'cooled on'} {family}", effect)

    def _first_drift(self) -> float:
        """The drift term on the day of the drinker's first beer of this family."""
        first = np.fmin.reduce(self.tastings.day[self.habits.places[:, 0] == self.places[0]])
        shelf, new = self.shelf.take(np.array([self.row])), np.array([UNKNOWN])
        parts = self.palate.forecast(shelf, np.array([first]), new).parts[0]
        return float(parts @ self.palate.outlook.topics["drift"])

    def _others(self) -> Iterator[Reason]:
        """The crowd's score, or else what the model's community thinks of this very beer."""
        model, beer = self.drinker.model, self.shelf.beer[self.row]
        if self.scored:
            crowd = float(self.shelf.crowd[self.row])
            if self.general * (crowd - CENTRE) > 0:
                text = (
                    f"The crowd gives it {'' if self.general > 0 else 'only '}{crowd:.2f} out of 5"
                )
                yield Reason(text, self.general, Kind.GENERAL)
        elif model and self.slope > 0:
            side = "above" if self.particular > 0 else "below"
            if count := 0 if beer == UNKNOWN else int(model.data.ratings_per_beer[beer]):
                text = f"People rate it {side} others of its kind ({counted(count, 'rating')})"
            else:
                text = f"People rate beers like it {side} others of their style"
            yield Reason(text, self.particular, Kind.GENERAL)

    def _flavour(self) -> Iterator[Reason]:
        notes, effect = (
            flavour_notes(self.drinker.model, self.shelf, self.row),
            self.topic["flavour"],
        )
        if notes and abs(effect) >= NOTICEABLE and not self.shelf.guessed[self.row]:
            verdict = "suits you" if effect > 0 else "is not your kind"
            yield Reason(f"Its flavour ({listed(notes)}) {verdict}", effect)
        else:
            yield from flavour_aside(notes, self.shelf, self.row)
