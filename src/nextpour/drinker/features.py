"""Drinks as arrays. They do not depend on the drinker, so they can be kept and shared."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Protocol
from weakref import proxy

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher, drinks_of
from nextpour.beer.names import brewery_key
from nextpour.beer.styles import Style, place
from nextpour.beer.traits import traits_of
from nextpour.beer.words import label_words
from nextpour.drinker.regression import Design
from nextpour.drinker.terms import (
    NO_STYLE,
    beer_design,
    drink_codes,
    style_number,
    styles,
    usual_strengths,
)
from nextpour.models.data import UNKNOWN, Traits
from nextpour.reading.menus.menu import Menu

if TYPE_CHECKING:
    from nextpour.models.model import Model

FLAVOUR_AXES = 12
SHORT_MENU, _MENUS_KEPT = 200, 256
_LEAST_LIKENESS = 0.3  # to a style's flavour, for a description to count as of that style
_OWN_SHARE = 0.6  # a few words say less about a beer than it seems, so its style has a say too


class Described(Protocol):
    """As much of `DrinkFeatures` as wishes and filters ask about."""

    @property
    def drinks(self) -> Sequence[Drink]: ...
    @property
    def style(self) -> Ints: ...
    @property
    def beer(self) -> Ints: ...
    @property
    def strength(self) -> Floats: ...
    @property
    def profile(self) -> Floats: ...
    def __len__(self) -> int: ...
    def styled_with(self, words: Set[str]) -> Flags: ...
    def named_with(self, words: Set[str]) -> Flags: ...
    def with_small_print(self) -> Iterator[tuple[int, Drink]]: ...


@dataclass(frozen=True, eq=False)
class _Terms:
    """A design that waits until it is needed: a pick for a site's own user needs none."""

    build: Callable[[], Design]

    @cached_property
    def design(self) -> Design:
        return self.build()

    def of_rows(self, rows: Ints) -> Design:
        return self.design.take(rows)


@dataclass(frozen=True, eq=False)
class DrinkFeatures:
    drinks: Sequence[Drink]
    site: str | None
    style: Ints  # number in the vocabulary, or NO_STYLE
    by_flavour: Flags  # whether that was guessed from its description
    abv: Floats  # NaN if not stated
    crowd: Floats  # score in stars, NaN if not stated
    terms: _Terms
    beer: Ints  # position in the model's catalogue, or UNKNOWN
    traits: Traits | None  # as the model sees them
    from_catalogue: bool  # so that `beer` says all about which beers these are
    whole: "tuple[DrinkFeatures, Ints] | None" = None  # the catalogue that these are rows of

    def __len__(self) -> int:
        return len(self.drinks)

    @property
    def design(self) -> Design:
        return self.terms.design

    @cached_property
    def profile(self) -> Floats:
        """What each drink is like, with a column for each of `beer.traits.TRAITS`."""
        if self.whole:  # worked out once, and not for each block of each answer
            return self.whole[0].profile[self.whole[1]]
        known = [*styles(), None]
        return traits_of(self.drinks, [known[number] for number in self.style.tolist()])

    @cached_property
    def strength(self) -> Floats:
        """% ABV as stated, or else as is typical of the style."""
        return np.where(np.isnan(self.abv), usual_strengths()[self.style], self.abv)

    def styled_with(self, words: Set[str]) -> Flags:
        """The drinks whose stated styles have any of these words."""
        return np.array([not words.isdisjoint(label_words(d.style)) for d in self.drinks], bool)

    def named_with(self, words: Set[str]) -> Flags:
        return np.array([not words.isdisjoint(label_words(d.name)) for d in self.drinks], bool)

    def with_small_print(self) -> Iterator[tuple[int, Drink]]:
        """The drinks that have a description or a line, with their rows."""
        return ((row, d) for row, d in enumerate(self.drinks) if d.description or d.line)

    def take(self, rows: Ints) -> "DrinkFeatures":
        taken = DrinkFeatures(
            [self.drinks[row] for row in rows.tolist()],
            self.site,
            self.style[rows],
            self.by_flavour[rows],
            self.abv[rows],
            self.crowd[rows],
            _Terms(partial(self.terms.of_rows, rows)),
            self.beer[rows],
            None if self.traits is None else self.traits.take(rows),
            self.from_catalogue,
        )
        return replace(taken, whole=(self, rows)) if self.from_catalogue else taken

    def respelled(self, known: Matcher, spared: Flags) -> "DrinkFeatures":
        """With each brewery taken as `known` spells it, so that typos and short forms count."""
        spellings = [
            drink.brewery if as_given else known.brewery_of(drink) or drink.brewery
            for drink, as_given in zip(self.drinks, spared.tolist(), strict=True)
        ]
        pairs = list(zip(self.drinks, spellings, strict=True))
        if all(brewery_key(drink.brewery) == brewery_key(maker) for drink, maker in pairs):
            return self
        codes = drink_codes([drink._replace(brewery=maker) for drink, maker in pairs])
        codes[:, 0] = self.style
        return replace(self, terms=_Terms(partial(beer_design, codes, self.abv)))

    def guessed_style(self, row: int) -> Style | None:
        """The drink's style, where that comes from its name or description and is not stated."""
        if self.style[row] == NO_STYLE or place(self.drinks[row].style):
            return None
        return styles()[int(self.style[row])]


def describe_drinks(
    drinks: Sequence[Drink],
    site: str | None = None,
    model: "Model | None" = None,
    beer: Ints | None = None,
) -> DrinkFeatures:
    """Describe `drinks`, and find them in the model's catalogue unless `beer` says where."""
    given, traits = beer is not None, None
    if beer is None and model:
        beer = model.catalogue.matcher.match(drinks, site)
        drinks = completed(drinks, model.catalogue.matcher, beer)
    elif beer is None:
        beer = np.full(len(drinks), UNKNOWN, np.int32)
    abv, crowd = np.array([(d.abv, d.crowd_rating) for d in drinks], np.float64).reshape(-1, 2).T
    codes = drink_codes(drinks)
    style, by_flavour = codes[:, 0], np.zeros(len(drinks), bool)
    if model:
        traits = model.traits_of(beer, drinks)
        by_flavour = model.index(ModelFeatures).guess_styles(traits, style, beer)
    terms = _Terms(partial(beer_design, codes, abv))
    return DrinkFeatures(drinks, site, style, by_flavour, abv, crowd, terms, beer, traits, given)


def completed(drinks: Sequence[Drink], known: Matcher, rows: Ints) -> list[Drink]:
    """Each drink that is a row of `known` takes from there the style and strength that it lacks."""

    def complete(drink: Drink, row: int) -> Drink:
        if row == UNKNOWN or (drink.style and drink.abv is not None):
            return drink
        abv = known[row].abv if drink.abv is None else drink.abv
        return drink._replace(style=drink.style or known[row].style, abv=abv)

    return list(map(complete, drinks, rows.tolist()))


@cache
def style_features() -> DrinkFeatures:
    """A typical beer of each style, by its number."""
    return describe_drinks([Drink(style=style.name) for style in styles()])


class ModelFeatures:
    """What is worked out once for a model. Reach it by `model.index(ModelFeatures)`."""

    def __init__(self, model: "Model") -> None:
        self._model: Model = proxy(model)  # so that a server that swaps its model frees it at once
        self._recent_menus = lru_cache(_MENUS_KEPT)(partial(describe_drinks, model=self._model))

    def menu(self, menu: Menu) -> DrinkFeatures:
        """A bar has one menu and many drinkers, so the latest short menus are kept."""
        if len(menu.records) > SHORT_MENU:
            return describe_drinks(menu.records, menu.site, self._model)
        return self._recent_menus(tuple(menu.records), menu.site)

    def beers(self, positions: Ints) -> DrinkFeatures:
        catalogue = self._model.catalogue
        drinks = drinks_of(catalogue.beers[positions])
        return describe_drinks(drinks, catalogue.site, self._model, positions)

    @cached_property
    def catalogue(self) -> DrinkFeatures:
        return self.beers(np.arange(len(self._model.catalogue), dtype=np.int32))

    @cached_property
    def style_numbers(self) -> Ints:
        """For each style of the catalogue, and last for none, its number in the vocabulary."""
        placed = map(place, self._model.catalogue.styles)
        return np.array([*map(style_number, placed), NO_STYLE])

    def guess_styles(self, traits: Traits, style: Ints, beer: Ints) -> Flags:
        """Give each outside drink with no stated style its name's, or else its flavour's.

        `traits` and `style` change in place. Returns the drinks that went by their flavour.
        """
        unplaced = (traits.style == UNKNOWN) & (beer == UNKNOWN)
        for row in np.flatnonzero(unplaced & (style != NO_STYLE)).tolist():
            traits.style[row] = self._model.catalogue.style_position(styles()[style[row]].name)
        rows, guessed = np.flatnonzero(unplaced & (style == NO_STYLE)), np.zeros(len(style), bool)
        if traits.flavour is not None and len(rows):
            numbers = self.style_numbers
            lengths = np.linalg.norm(self._style_flavours, axis=1) + 1e-9
            likeness = (
                traits.flavour[rows] @ self._style_flavours.T * (numbers != NO_STYLE) / lengths
            )
            sure = likeness.max(axis=1) >= _LEAST_LIKENESS
            rows, nearest = rows[sure], likeness.argmax(axis=1)[sure]
            traits.style[rows], style[rows], guessed[rows] = nearest, numbers[nearest], True
        return guessed

    def flavour_axes(self, traits: Traits) -> Floats:
        """Where each drink lies on the main axes of flavour. No columns without review text."""
        if traits.flavour is None:
            return np.zeros((len(traits), 0))
        typical, centre = self._style_flavours[traits.style], self._style_flavours[UNKNOWN]
        own = _OWN_SHARE * traits.flavour.any(axis=1, keepdims=True)
        axes: Floats = (typical + own * (traits.flavour - typical) - centre)[:, :FLAVOUR_AXES]
        return axes

    @cached_property
    def _style_flavours(self) -> Floats:
        """The mean flavour of each style of the catalogue, and last of all its beers."""
        traits, count = self._model.catalogue.traits, len(self.style_numbers)
        assert traits.flavour is not None
        described = traits.flavour.any(axis=1)
        vectors, style = traits.flavour[described], traits.style[described]
        centre = vectors.sum(axis=0) / max(len(vectors), 1)
        sums, counts = np.tile(centre, (count, 1)), np.ones(count)
        np.add.at(sums, style, vectors)
        np.add.at(counts, style, 1)
        typical: Floats = sums / counts[:, None]
        typical[UNKNOWN] = centre
        return typical
