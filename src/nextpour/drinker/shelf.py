"""Drinks as arrays. A shelf does not depend on the drinker, so it can be kept and shared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from weakref import ref

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher, drinks_of
from nextpour.beer.names import brewery_key
from nextpour.drinker.flavours import place_by_flavour
from nextpour.drinker.keeping import per_model
from nextpour.drinker.terms import beer_design, drink_codes, styles
from nextpour.models.data import UNKNOWN, Query, Traits
from nextpour.models.regression import Design
from nextpour.reading.menus.menu import Menu

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

_SHORT_MENU, _MENUS_KEPT = 200, 256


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

    def respelled(self, known: Matcher) -> "Shelf":
        """With each brewery taken as `known` spells it, so that typos and short forms count."""
        spellings = {
            name: spelling
            for name in {drink.brewery for drink in self.drinks}
            if (spelling := known.known_brewery(name))
            and brewery_key(spelling) != brewery_key(name)
        }
        if not spellings:
            return self
        codes = drink_codes(
            [d._replace(brewery=spellings.get(d.brewery, d.brewery)) for d in self.drinks]
        )
        codes[:, 0] = self.style
        return replace(self, design=beer_design(codes, self.abv))

    def query(self, user: int, days: Floats) -> Query:
        assert self.traits is not None
        return Query(np.full(len(self), user, np.int32), self.beer, days, self.traits)


def shelve(
    drinks: Sequence[Drink],
    site: str | None = None,
    model: "Trained | None" = None,
    beer: Ints | None = None,
) -> Shelf:
    """Describe `drinks`, and find them in the model's catalogue unless `beer` says where."""
    numbers = np.array([(d.abv, d.crowd_rating) for d in drinks], np.float64).reshape(-1, 2)
    abv, crowd = numbers.T
    codes, given, traits = drink_codes(drinks), beer is not None, None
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


@per_model
def catalogue_shelf(model: "Trained") -> Shelf:
    return shelve_beers(model, np.arange(len(model.catalogue), dtype=np.int32))


def shelve_beers(model: "Trained", beer: Ints) -> Shelf:
    """The beers at these positions of the catalogue."""
    return shelve(drinks_of(model.catalogue.beers[beer]), model.catalogue.site, model, beer)


def menu_shelf(menu: Menu, model: "Trained | None") -> Shelf:
    """A bar has one menu and many drinkers, so the latest short menus are kept."""
    if model is None or len(menu.records) > _SHORT_MENU:
        return shelve(menu.records, menu.site, model)
    return _recent_menus(model)(tuple(menu.records), menu.site)


@per_model
def _recent_menus(model: "Trained") -> Callable[[tuple[Drink, ...], str | None], Shelf]:
    weakly = ref(model)
    return lru_cache(_MENUS_KEPT)(lambda drinks, site: shelve(drinks, site, weakly()))
