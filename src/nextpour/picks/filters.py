"""Which drinks may be picked, and which of them make the top."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Flags, Ints
from nextpour.beer.diets import DIETS, Suits, suits
from nextpour.beer.styles import styles_in, vocabulary
from nextpour.drinker.features import Described, DrinkFeatures
from nextpour.drinker.preferences import Preferences, lowest
from nextpour.drinker.ratings import identity
from nextpour.drinker.terms import BREWERY_SLOT, NO_STYLE, lineages, style_numbers
from nextpour.drinker.wishes import Phrases, Preference, Reading, read_wishes
from nextpour.errors import InputError, Message, Option
from nextpour.picks.results import money
from nextpour.text import counted, listed

USUAL_TOP = 3
MOODS = ("usual", "adventurous")
ALLERGY = Message("A menu can be wrong or out of date: for an allergy, have a word with the bar.")


class _Check(NamedTuple):
    """One limit, tried on some drinks."""

    passes: Flags
    note: str = ""  # on what it left out, where that needs saying
    refusal: Message | None = None  # for when nothing passes


@dataclass(frozen=True)
class Filters:
    """Which drinks `rank` may pick, and which come first. Each field is an option of `pick`."""

    new_only: bool = False
    style: str | None = None
    max_abv: float | None = None
    beer_only: bool = False
    varied: bool = False
    diet: Phrases = None
    avoid: Phrases = None
    max_price: float | None = None
    want: Phrases = None
    mood: str | None = None

    def __post_init__(self) -> None:
        if self.style and not self._styles:
            cause = f"'{self.style}' is no known style."
            raise InputError(cause, "Try {option}.", Option("style", "IPA, sour"))
        if self.max_abv is not None and not self.max_abv >= 0:
            cause = f"{self.max_abv} is no strength."
            raise InputError(cause, "Give one in percent, as in {option}.", Option("max_abv", 6))
        check_amount(self.max_price, "price", Option("max_price", 7))
        if self.mood is not None and self.mood not in MOODS:
            cause = f"'{self.mood}' is no mood."
            raise InputError(cause, "Give {option} or 'adventurous'.", Option("mood", "usual"))
        if "".join(self.avoid or ()).strip() and not any(
            read_wishes(self.avoid, False, strict=True)
        ):
            cause = f"{self.avoid!r} names nothing to avoid."
            raise InputError(cause, "Try {option}.", Option("avoid", "nuts, coffee"))
        _ = self.diets

    @cached_property
    def _styles(self) -> list[int]:
        return [style_numbers()[style.key] for style in styles_in(self.style or "")]

    @cached_property
    def _avoided(self) -> Reading:
        allergies = [one for one in read_wishes(self.diet).diets if one not in DIETS]  # "nut-free"
        return read_wishes(_together(self.avoid, allergies), False, strict=True)

    @cached_property
    def diets(self) -> list[str]:
        """Those named, and those that are meant by avoiding lactose or gluten."""
        if not (self.diet or self.avoid):
            return []
        named = read_wishes(self.diet)
        unknown = [*named.unread, *(preference.words for preference in named.preferences)]
        if unknown := unknown or [
            text for text in _together(self.diet) if text.strip() and not named.diets
        ]:
            cause = f"'{unknown[0]}' is no diet that a menu marks: those are {listed([*DIETS])}."
            raise InputError(cause, "For an ingredient, give {option}.", Option("avoid", "nuts"))
        return [one for one in dict.fromkeys([*named.diets, *self._avoided.diets]) if one in DIETS]

    def keeping(self, said: Preferences) -> "Filters":
        """With the diets, allergies and price that came up among someone's wishes."""
        if not said.diets and said.max_price is None:
            return self
        diet = _together(self.diet, [one for one in said.diets if one in DIETS])
        avoid = _together(self.avoid, [one for one in said.diets if one not in DIETS])
        return replace(
            self, diet=diet, avoid=avoid, max_price=lowest(self.max_price, said.max_price)
        )

    @property
    def need_features(self) -> bool:
        """Whether they ask what the drinks are, and not only who has had them."""
        return self != Filters(new_only=self.new_only)

    def allows(self, features: Described) -> Flags:
        """Which drinks pass the filters that are the same for every drinker."""
        allowed = np.ones(len(features), bool)
        if self.style:
            allowed &= np.take(np.isin(lineages(), self._styles).any(axis=1), features.style)
        if self.max_abv is not None:
            allowed &= features.strength <= self.max_abv
        if self.beer_only:
            allowed &= _is_beer()[features.style]
        for check in self._checks(features):
            allowed &= check.passes
        return allowed

    def notes(self, features: DrinkFeatures, passed: int) -> list[Message]:
        """What was left out and why or, if nothing `passed`, the one message that says so."""
        checks, offered = list(self._checks(features)), counted(len(features), "drink")
        if len(features) and not passed:
            refusals = (c.refusal for c in checks if c.refusal and not c.passes.any())
            cause = f"The filters leave none of the {offered}."
            remedy = f"{self._cheapest_otherwise(features)}Loosen them."
            return [next(refusals, Message(cause, remedy))]
        left_out = len(features) - passed
        counts = [f"The filters left out {left_out:,} of {offered}."] if left_out else []
        notes = [Message(text) for text in (*counts, *(check.note for check in checks)) if text]
        return [*notes, ALLERGY] if self.diets or self._avoided.preferences else notes

    def _cheapest_otherwise(self, features: DrinkFeatures) -> str:
        left = compress(features.drinks, replace(self, max_price=None).allows(features))
        least = min(((d.price, d.currency or "") for d in left if d.price), default=None)
        if least is None or self.max_price is None or least[0] <= self.max_price:
            return ""
        return f"The cheapest that meets the others is {money(*least)}. "

    def _checks(self, features: Described) -> Iterator[_Check]:
        yield from (_diet_check(diet, features) for diet in self.diets)
        yield from (_avoid_check(preference, features) for preference in self._avoided.preferences)
        if self.max_price is not None:
            yield _price_check(self.max_price, features)

    def select(self, features: DrinkFeatures, order: Ints, top: int | None) -> Ints:
        """The rows to show, of those in `order`. A drink listed twice takes one top place."""
        if top is None and not self.varied:
            return order
        candidates = distinct(features, order)
        if not self.varied:
            return np.fromiter(islice(candidates, top), np.intp)
        leading = np.isin(order, _unlike(features, candidates, top or USUAL_TOP))
        return order[leading] if top else np.concatenate([order[leading], order[~leading]])


def check_top(top: int | None) -> None:
    if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
        raise InputError(f"top is {top!r}.", "Ask for 1 or more, as in {option}.", Option("top", 3))


def check_amount(amount: float | None, what: str, example: Option) -> None:
    number = isinstance(amount, int | float | np.number)
    if amount is not None and not (number and 0 <= amount < np.inf):
        raise InputError(f"{amount!r} is no {what}.", "Give a number, as in {option}.", example)


def _together(*given: Phrases) -> tuple[str, ...]:
    return tuple(text for one in given if one for text in ([one] if isinstance(one, str) else one))


def _diet_check(diet: str, features: Described) -> _Check:
    verdicts = [suits(drink, diet) for drink in features.drinks]
    against, unknown = verdicts.count(Suits.NO), verdicts.count(Suits.UNKNOWN)
    why = (
        "with lactose or of a kind that usually has it"
        if diet == "lactose-free"
        else "known not to be"
    )
    parts = [f"{against:,} {why}"] * bool(against)
    parts += [f"{unknown:,} as unknown, since the menu does not say"] * bool(unknown)
    left_out = f"left out {', and '.join(parts) or 'none'}."
    refusal = Message(f"Nothing here is known to be {diet}: {left_out}", "Ask at the bar.")
    passes = np.array([verdict is Suits.YES for verdict in verdicts], bool)
    return _Check(passes, f"{diet.capitalize()}: {left_out}", refusal)


def _avoid_check(preference: Preference, features: Described) -> _Check:
    passes = preference.condition.miss(features) > 0
    found = int((~passes).sum())
    note = f"left out {counted(found, 'drink')}" if found else "the menu shows it in no drink"
    refusal = Message(f"Avoiding “{preference.words}” leaves nothing here.")
    return _Check(passes, f"Avoiding “{preference.words}”: {note}.", refusal)


def _price_check(most: float, features: Described) -> _Check:
    priced = [(d.price, d.currency or "") for d in features.drinks if d.price is not None]
    if priced:
        least, currency = min(priced)
        cause = f"Nothing here costs {money(most, currency)} or less"
        refusal = Message(f"{cause}: the cheapest is {money(least, currency)}.")
    else:
        refusal = Message("No prices are stated here.", "Leave out {option}.", Option("max_price"))
    unpriced = len(features) - len(priced)
    note = f"Left out {counted(unpriced, 'drink')} with no stated price." if unpriced else ""
    passes = np.array([d.price is not None and d.price <= most for d in features.drinks], bool)
    return _Check(passes, note, refusal)


@cache
def _is_beer() -> Flags:
    return np.array([*(style.kind == "beer" for style in vocabulary().values()), True])


def distinct(features: DrinkFeatures, order: Ints) -> Iterator[int]:
    seen = set()
    for row in order:
        drink = features.drinks[row]
        key = identity(drink) if drink.name else drink.beer
        if key not in seen:
            seen.add(key)
            yield int(row)


def _unlike(features: DrinkFeatures, candidates: Iterable[int], places: int) -> list[int]:
    """The best drinks that are not near-twins, and then twins if places are left."""
    chosen: list[int] = []
    twins: list[int] = []
    for row in candidates:
        (twins if any(_twins(features, row, other) for other in chosen) else chosen).append(row)
        if len(chosen) == places:
            break
    return (chosen + twins)[:places]


def _twins(features: DrinkFeatures, one: int, other: int) -> bool:
    """Whether two drinks are of one style, or of one family from one brewery."""
    ours, theirs = lineages()[features.style[[one, other]]]
    if ours[0] != theirs[0] or ours[0] == NO_STYLE:
        return False
    same_style = ours[1] == theirs[1] or NO_STYLE in (ours[1], theirs[1])
    keys, named = features.design.keys[:, BREWERY_SLOT], features.design.values[:, BREWERY_SLOT]
    return bool(same_style or (named[one] and keys[one] == keys[other]))


NO_FILTERS = Filters()
