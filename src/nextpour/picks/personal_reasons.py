"""Reasons from the drinker's own ratings.

Each quotes their plain figures, and is given only where those ratings also pull the prediction
the same way.
"""

from collections.abc import Iterator

import numpy as np

from nextpour.beer.names import is_generic
from nextpour.drinker.habits import Sought, Tally
from nextpour.drinker.stars import from_stars, star_size
from nextpour.drinker.terms import BREWERY_SLOT, STRENGTH_COLUMN, TOUCH_COLUMNS
from nextpour.drinker.touches import TOUCHES
from nextpour.models.data import UNKNOWN
from nextpour.picks.explained import Explained
from nextpour.picks.wording import NOTABLE, NOTICEABLE, Kind, Reason, gap_text, rating_text
from nextpour.text import counted

_ENOUGH_BEERS = 3


def had(it: Explained) -> Iterator[Reason]:
    if it.tasting == UNKNOWN:
        return
    if count := it.drinker.tastings.count[it.tasting]:
        times = f" on average ({count} ratings)" if count > 1 else ""
        yield Reason(f"You gave it {_rating(it, it.tasting)}{times}", kind=Kind.STATED)
    else:
        yield Reason("You have had it, but gave no rating", kind=Kind.STATED)


def _rating(it: Explained, tasting: int) -> str:
    return rating_text(from_stars(float(it.drinker.tastings.average[tasting]), it.drinker.scale))


def _habit(it: Explained, what: str, tally: Tally, own: float, effect: float) -> Reason | None:
    """`own` is the term for just these beers, and `effect` all that they bear on."""
    # The same beers may also be this brewery's, and pull the other way through it.
    agreed = all(part * tally.gap > 0 for part in (own, effect, effect + it.topic["brewery"]))
    if not agreed or abs(tally.gap) < NOTABLE or abs(effect) < NOTICEABLE:
        return None
    gap = gap_text(tally.gap * star_size(it.drinker.scale), it.drinker.scale)
    text = f"You rate {what} {gap} your average ({counted(tally.beers, 'beer')})"
    return Reason(text, min(effect, tally.gap, key=abs))


def style_habit(it: Explained) -> Reason | None:
    """For the narrowest style with enough ratings to go by."""
    found = []
    for depth, style in enumerate(it.style.lineage if it.style else ()):
        tally = it.drinker.habits.of_key(it.places[depth])
        effect = it.topic["style"] - sum(it.keyed[:depth])
        if reason := _habit(it, style.plural, tally, it.keyed[depth], effect):
            found.append((tally.beers >= _ENOUGH_BEERS, depth, reason))
    return max(found)[-1] if found else None


def touch_habit(it: Explained, touch: int) -> Reason | None:
    tally, own = it.drinker.habits.of_touch(touch), float(it.parts[TOUCH_COLUMNS[touch]])
    return (
        _habit(it, TOUCHES[touch].plural, tally, own, own) if tally.beers >= _ENOUGH_BEERS else None
    )


def brewery(it: Explained) -> Iterator[Reason]:
    name, place = it.drink.brewery, it.places[BREWERY_SLOT]
    if name and place >= 0:
        tally = it.drinker.habits.of_key(place)
        if reason := _habit(it, name, tally, it.keyed[BREWERY_SLOT], it.topic["brewery"]):
            yield reason
    elif name and it.tasting == UNKNOWN and it.drinker.tastings.has_breweries:
        yield Reason("Brewery new to you", kind=Kind.ASIDE)


def similar_beer(it: Explained) -> Iterator[Reason]:
    if it.places[0] < 0 or it.share < 1:
        return
    mean = float(it.forecast.mean[it.row])
    side = 1 if mean >= it.palate.usual else -1
    sought = Sought(it.places, it.dense[STRENGTH_COLUMN], it.day, mean)
    found = it.drinker.habits.example(sought, side, it.scored)
    if found is not None and (like := it.drinker.tastings.shelf.drinks[found]).name:
        vague = like.brewery and len(like.name.split()) < 3 and is_generic(like.name)
        maker = f"{like.brewery} " if vague else ""
        yield Reason(
            f"Like {maker}{like.name}, which you gave {_rating(it, found)}", side * NOTICEABLE
        )


def drift(it: Explained) -> Iterator[Reason]:
    """A term that is high in every year is a liking, not a drift."""
    effect = it.topic["drift"]
    if abs(effect) < NOTABLE or it.places[0] < 0 or not it.style:
        return
    first = np.array([it.drinker.habits.first_day(it.places[0])])
    then = it.palate.forecast(it.shelf.take(np.array([it.row])), first)
    change = effect / it.share - then.parts[0] @ it.outlook.topics["drift"]
    if change * effect > 0 and abs(change) >= 2 * NOTABLE:
        verb = "warmed to" if effect > 0 else "cooled on"
        yield Reason(f"You have {verb} {it.style.family.plural}", effect)


def acquaintance(it: Explained) -> Iterator[Reason]:
    """For a drink of which there is little else to say."""
    if not it.style or it.tasting != UNKNOWN or not it.drinker.tastings.has_styles:
        return
    place = it.places[len(it.style.lineage) - 1]
    tally = it.drinker.habits.of_key(place)
    if place < 0:
        yield Reason("Style new to you", kind=Kind.ASIDE)
    elif tally.beers >= _ENOUGH_BEERS and abs(tally.gap) < NOTABLE:
        text = f"You rate {it.style.plural} near your average ({counted(tally.beers, 'beer')})"
        yield Reason(text, kind=Kind.ASIDE)
