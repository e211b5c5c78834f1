"""Which drinks may be picked, and which of them make the top."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

import numpy as np

from nextpour.arrays import Flags, Ints
from nextpour.beer.styles import styles_in, vocabulary
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.ratings import identity
from nextpour.drinker.terms import BREWERY_SLOT, NO_STYLE, lineages, style_numbers, usual_strengths
from nextpour.errors import InputError, Option

USUAL_TOP = 3


@dataclass(frozen=True)
class Filters:
    """Which drinks `rank` may pick. Each field is the option of `pick` with that name."""

    new_only: bool = False
    style: str | None = None
    max_abv: float | None = None
    beer_only: bool = False
    varied: bool = False

    def __post_init__(self) -> None:
        if self.style and not self._styles:
            cause = f"'{self.style}' is no known style."
            raise InputError(cause, "Try {option}.", Option("style", "IPA, sour"))
        if self.max_abv is not None and not self.max_abv >= 0:
            cause = f"{self.max_abv} is no strength."
            raise InputError(cause, "Give one in percent, as in {option}.", Option("max_abv", 6))

    @cached_property
    def _styles(self) -> list[int]:
        return [style_numbers()[style.key] for style in styles_in(self.style or "")]

    @property
    def need_features(self) -> bool:
        """Whether they ask what the drinks are, and not only who has had them."""
        return self != Filters(new_only=self.new_only)

    def allows(self, features: DrinkFeatures) -> Flags:
        """Which drinks pass the filters that are the same for every drinker."""
        allowed = np.ones(len(features), bool)
        if self.style:
            allowed &= np.isin(lineages()[features.style], self._styles).any(axis=1)
        if self.max_abv is not None:
            strength = np.where(
                np.isnan(features.abv), usual_strengths()[features.style], features.abv
            )
            allowed &= strength <= self.max_abv
        if self.beer_only:
            allowed &= _is_beer()[features.style]
        return allowed

    def select(self, features: DrinkFeatures, order: Ints, top: int | None) -> Ints:
        """The rows to show, of those in `order`. A drink listed twice takes one top place."""
        if top is None and not self.varied:
            return order
        candidates = _distinct(features, order)
        if not self.varied:
            return np.fromiter(islice(candidates, top), np.intp)
        leading = np.isin(order, _unlike(features, candidates, top or USUAL_TOP))
        return order[leading] if top else np.concatenate([order[leading], order[~leading]])


NO_FILTERS = Filters()


def check_top(top: int | None) -> None:
    if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
        raise InputError(f"top is {top}.", "Ask for 1 or more, as in {option}.", Option("top", 3))


@cache
def _is_beer() -> Flags:
    return np.array([*(style.kind == "beer" for style in vocabulary().values()), True])


def _distinct(features: DrinkFeatures, order: Ints) -> Iterator[int]:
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
