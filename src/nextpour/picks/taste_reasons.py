"""Reasons, read from the terms of a forecast: the drinker's own, or else other people's."""

from collections.abc import Iterator

from nextpour.arrays import Floats, Ints
from nextpour.drinker.figures import CENTRE
from nextpour.drinker.learning import Drinker
from nextpour.drinker.palate import Forecast
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import star_size
from nextpour.drinker.terms import STRENGTH_COLUMN, TOUCH_COLUMNS
from nextpour.drinker.touches import TOUCHES
from nextpour.models.data import UNKNOWN
from nextpour.picks import personal_reasons as personal
from nextpour.picks.explained import Explained
from nextpour.picks.shared_reasons import (
    SEASON_TERMS,
    flavour_aside,
    flavour_notes,
    kinship_reason,
    season_reason,
)
from nextpour.picks.wording import NOTABLE, NOTICEABLE, Kind, Reason, sentence
from nextpour.text import counted, listed

_NOTABLE_STRENGTH = 0.28  # in log ABV: under 4.5% or over 8%


def taste_reasons(
    drinker: Drinker, shelf: Shelf, forecast: Forecast, tasting: Ints, rows: Ints
) -> list[list[Reason]]:
    seasons = _seasons(drinker, shelf, forecast, rows).tolist()
    return [
        _reasons(Explained(drinker, shelf, forecast, row, int(tasting[row])), season)
        for row, season in zip(rows.tolist(), seasons, strict=True)
    ]


def _reasons(it: Explained, season: float) -> list[Reason]:
    either = [
        personal.style_habit(it) or _standing(it) or _strength(it),
        *(personal.touch_habit(it, touch) or _touch(it, touch) for touch in it.touches),
        _crowd(it) if it.scored else _community(it),
    ]
    found = [
        *personal.had(it),
        *filter(None, either),
        *personal.similar_beer(it),
        *personal.drift(it),
        *_flavour(it),
        *personal.brewery(it),
        kinship_reason(it.topic["kinship"]),
        season_reason(season * it.slope, it.day),
    ]
    thin = sum(abs(reason.effect) >= NOTICEABLE for reason in found) < 2
    return [*personal.acquaintance(it), *found] if thin else found


def _seasons(drinker: Drinker, shelf: Shelf, forecast: Forecast, rows: Ints) -> Floats:
    """What the time of year adds to the crowd score, by the built-in prior and by the model."""
    model, belonging = drinker.model, drinker.palate.outlook.belonging
    season = forecast.view.season[rows]
    if model and model.data.time is not None and belonging and len(rows):
        terms = model.scorer.terms(shelf.take(rows).query(UNKNOWN, forecast.days[rows]))
        own = sum(terms[name] for name in SEASON_TERMS if name in terms)
        season = season + belonging * own / star_size(model.scale)
    return season


def _standing(it: Explained) -> Reason | None:
    if not it.style or it.slope <= 0:
        return None
    usual = it.outlook.style_standing[it.number] - it.outlook.middling
    effect = it.general - it.particular - it.slope * it.outlook.middling
    if effect * usual <= 0 or abs(usual) < NOTABLE:
        return None
    verdict = "highly" if effect > 0 else "on the low side"
    return Reason(f"Most people rate {it.style.plural} {verdict}", effect, Kind.GENERAL)


def _built_in(it: Explained, weight: float) -> float:
    """What a weight of the built-in prior adds to this drink's rating."""
    return weight * it.slope * (1 - it.outlook.belonging)


def _strength(it: Explained) -> Reason | None:
    if not it.drink.abv or abs(it.dense[STRENGTH_COLUMN]) < _NOTABLE_STRENGTH:
        return None
    columns = it.outlook.topics["strength"][: len(it.dense)]
    effect = it.topic["strength"] + _built_in(it, it.dense * it.outlook.prior.weight_row @ columns)
    side = "in its favour" if effect > 0 else "against it"
    text = f"Its strength, {it.drink.abv:g}%, counts {side}"
    return Reason(text, effect, Kind.GENERAL) if abs(effect) >= NOTABLE else None


def _touch(it: Explained, touch: int) -> Reason | None:
    general = _built_in(it, it.outlook.prior.weights[TOUCH_COLUMNS[touch]])
    effect = general + it.parts[TOUCH_COLUMNS[touch]]
    verdict = "higher" if general > 0 else "lower"
    text = f"{sentence(TOUCHES[touch].plural)} tend to be rated {verdict}"
    return Reason(text, effect, Kind.GENERAL) if general * effect > 0 else None


def _crowd(it: Explained) -> Reason | None:
    score = float(it.shelf.crowd[it.row])
    text = f"The crowd gives it {'only ' if it.general < -NOTABLE else ''}{score:.2f} out of 5"
    return Reason(text, it.general, Kind.GENERAL) if it.general * (score - CENTRE) > 0 else None


def _community(it: Explained) -> Reason | None:
    """What the model's people think of this very beer, or of its brewery and flavour."""
    model, beer = it.drinker.model, it.shelf.beer[it.row]
    if model is None or it.slope <= 0:
        return None
    side = "above" if it.particular > 0 else "below"
    if count := 0 if beer == UNKNOWN else int(model.data.ratings_per_beer[beer]):
        text = f"People rate it {side} others of its kind ({counted(count, 'rating')})"
    else:
        text = f"People rate beers like it {side} others of their style"
    return Reason(text, it.particular, Kind.GENERAL)


def _flavour(it: Explained) -> Iterator[Reason]:
    notes, effect = flavour_notes(it.drinker.model, it.shelf, it.row), it.topic["flavour"]
    if notes and abs(effect) >= NOTICEABLE and not it.shelf.guessed[it.row]:
        verdict = "suits you" if effect > 0 else "is not your kind"
        yield Reason(f"Its flavour ({listed(notes)}) {verdict}", effect)
    else:
        yield from flavour_aside(notes, it.shelf, it.row)
