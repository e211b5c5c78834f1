"""Which drinks may be picked, and which of them make the top."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

import numpy as np

from nextpour.arrays import Flags, Ints
from nextpour.beer.styles import styles_in, vocabulary
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.tastings import identity
from nextpour.drinker.terms import BREWERY_SLOT, NO_STYLE, lineages, style_numbers, usual_strengths
from nextpour.errors import InputError

USUAL_TOP = 3


@dataclass(frozen=True)
class Filters:
    new_only: bool = False
    style: str | None = None
    max_abv: float | None = None
    beer_only: bool = False
    varied: bool = False

    def __post_init__(self) -> None:
        if self.style and not self._styles:
            raise InputError(
                f"--style: '{self.style}' is no style that I know. Try 'stout' or 'IPA, sour'."
            )
        if self.max_abv is not None and not self.max_abv >= 0:
            raise InputError(f"--max-abv is {self.max_abv}. Give a strength in percent, such as 6.")

    @cached_property
    def _styles(self) -> list[int]:
        return [style_numbers()[style.key] for style in styles_in(self.style or "")]

    @property
    def need_shelf(self) -> bool:
        """Whether they ask what the drinks are, and not only who has had them."""
        return self != Filters(new_only=self.new_only)

    def allows(self, shelf: Shelf) -> Flags:
        """Which drinks pass the filters that are the same for every drinker."""
        allowed = np.ones(len(shelf), bool)
        if self.style:
            allowed &= np.isin(lineages()[shelf.style], self._styles).any(axis=1)
        if self.max_abv is not None:
            strength = np.where(np.isnan(shelf.abv), usual_strengths()[shelf.style], shelf.abv)
            allowed &= strength <= self.max_abv
        if self.beer_only:
            allowed &= _is_beer()[shelf.style]
        return allowed

    def select(self, shelf: Shelf, order: Ints, top: int | None) -> Ints:
        """The rows to show, of those in `order`. A drink listed twice takes one top place."""
        if top is None and not self.varied:
            return order
        candidates = _distinct(shelf, order)
        if not self.varied:
            return np.fromiter(islice(candidates, top), np.intp)
        leading = np.isin(order, _unlike(shelf, candidates, top or USUAL_TOP))
        return order[leading] if top else np.concatenate([order[leading], order[~leading]])


@cache
def _is_beer() -> Flags:
    return np.array([*(style.kind == "beer" for style in vocabulary().values()), True])


def _distinct(shelf: Shelf, order: Ints) -> Iterator[int]:
    seen = set()
    for row in order:
        drink = shelf.drinks[row]
        key = identity(drink) if drink.name else drink.beer
        if key not in seen:
            seen.add(key)
            yield int(row)


def _unlike(shelf: Shelf, candidates: Iterable[int], places: int) -> list[int]:
    """The best drinks that are not near-twins, and then twins if places are left."""
    chosen: list[int] = []
    twins: list[int] = []
    for row in candidates:
        (twins if any(_twins(shelf, row, other) for other in chosen) else chosen).append(row)
        if len(chosen) == places:
            break
    return (chosen + twins)[:places]


def _twins(shelf: Shelf, one: int, other: int) -> bool:
    """Whether two drinks are of one style, or of one family from one brewery."""
    ours, theirs = lineages()[shelf.style[[one, other]]]
    if ours[0] != theirs[0] or ours[0] == NO_STYLE:
        return False
    same_style = ours[1] == theirs[1] or NO_STYLE in (ours[1], theirs[1])
    keys, named = shelf.design.keys[:, BREWERY_SLOT], shelf.design.values[:, BREWERY_SLOT]
    return bool(same_style or (named[one] and keys[one] == keys[other]))
