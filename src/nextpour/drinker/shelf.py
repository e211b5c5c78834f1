"""Drinks as arrays. A shelf does not depend on the drinker, so it can be kept and shared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher, drinks_of
from nextpour.drinker.flavours import place_by_flavour
from nextpour.drinker.regression import Design
from nextpour.drinker.terms import beer_design, drink_codes, styles
from nextpour.models.data import UNKNOWN, Query, Traits

if TYPE_CHECKING:
    from nextpour.models.trained import Trained


@dataclass(frozen=True, eq=False)
class Shelf:
    drinks: Sequence[Drink]
    site: str | None
    style: Ints  # number in the vocabulary, or NO_STYLE
    guessed: Flags  # whether that comes from its flavour
    abv: Floats  # NaN if not stated
    crowd: Floats  # score in stars, NaN if not stated
    design: Design
    beer: Ints  # position in the model's catalogue, or UNKNOWN
    traits: Traits | None  # as the model sees them
    from_catalogue: bool  # so that `beer` says all about which beers these are

    def __len__(self) -> int:
        return len(self.drinks)

    def take(self, rows: Ints) -> "Shelf":
        return Shelf(
            [self.drinks[row] for row in rows.tolist()],
            self.site,
            self.style[rows],
            self.guessed[rows],
            self.abv[rows],
            self.crowd[rows],
            self.design.take(rows),
            self.beer[rows],
            None if self.traits is None else self.traits.take(rows),
            self.from_catalogue,
        )

    def query(self, user: int, days: Floats) -> Query:
        assert self.traits is not None
        return Query(np.full(len(self), user, np.int32), self.beer, days, self.traits)


def shelve(
    drinks: Sequence[Drink],
    site: str | None = None,
    model: "Trained | None" = None,
    *,
    beer: Ints | None = None,
    known: Matcher | None = None,
) -> Shelf:
    """Describe `drinks`, and find them in the model's catalogue unless `beer` says where."""
    numbers = np.array([(d.abv, d.crowd_rating) for d in drinks], np.float64).reshape(-1, 2)
    abv, crowd = numbers.T
    codes, given, traits = drink_codes(drinks, known), beer is not None, None
    if beer is None:
        found = model.catalogue.matcher.match(drinks, site) if model else [UNKNOWN] * len(drinks)
        beer = np.asarray(found, np.int32)
    guessed = np.zeros(len(drinks), bool)
    if model:
        traits = model.traits_of(beer, drinks)
        guessed = place_by_flavour(model, traits, codes[:, 0], beer)
    design = beer_design(codes, abv)
    return Shelf(drinks, site, codes[:, 0], guessed, abv, crowd, design, beer, traits, given)


@cache
def style_shelf() -> Shelf:
    """A typical beer of each style, by its number."""
    return shelve([Drink(style=style.name) for style in styles()])


_catalogues: "WeakKeyDictionary[Trained, Shelf]" = WeakKeyDictionary()


def catalogue_shelf(model: "Trained") -> Shelf:
    """All the beers of a model, kept for as long as the model is."""
    if model not in _catalogues:
        catalogue = model.catalogue
        drinks = drinks_of(catalogue.beers)
        beer = np.arange(len(catalogue), dtype=np.int32)
        _catalogues[model] = shelve(drinks, catalogue.site, model, beer=beer)
    return _catalogues[model]
