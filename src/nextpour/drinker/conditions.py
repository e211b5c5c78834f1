"""What a wish may ask of a drink, and how far each drink is from that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Protocol

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.beer.diets import small_print
from nextpour.beer.drink import Drink
from nextpour.beer.styles import Style
from nextpour.beer.traits import distance, traits_of
from nextpour.beer.words import label_words
from nextpour.drinker.features import Described
from nextpour.drinker.terms import TAG_OF, lineages, style_number, styles
from nextpour.flavour.lexicon import lexicon

_MET, _NEARLY, _MISSED = -1.0, 0.5, 1.0
_BY_NEARNESS = np.array([_MISSED, _NEARLY, _MET])
_DEEPEST = -4.0
_ALIKE = 2.0  # a distance in traits
_OTHER_FAMILY = 1.0  # which this adds to
_PENNY, _A_PRICE_RATIO = 0.01, 10.0  # a tenth more to pay is a step
_ALSO_SAYS = {"cherry": "kriek", "raspberry": "framboise", "whisky": "whiskey", "whiskey": "whisky"}


class Condition(Protocol):
    def miss(self, features: Described) -> Floats:
        """For each drink, how far off it is in steps of a trait. It fits at zero or under."""


@dataclass(frozen=True)
class Range:
    """A trait between two bounds."""

    trait: int
    low: float = -np.inf
    high: float = np.inf
    weight: float = 1  # beside the other parts of a wish

    def miss(self, features: Described) -> Floats:
        value = features.profile[:, self.trait]
        outside = np.maximum(self.low - value, value - self.high).round(6)
        return np.where(np.isnan(value), _MISSED, (self.weight * outside).clip(_DEEPEST))


@dataclass(frozen=True)
class OfStyle:
    """This style or one under it."""

    style: Style

    def miss(self, features: Described) -> Floats:
        under = (lineages() == style_number(self.style)).any(axis=1)[features.style]
        apart = distance(features.profile, _typical(self.style)) / _ALIKE
        kin = (lineages()[:, 0] == style_number(self.style.family))[features.style]
        # A family may hold strangers, as the specialities do a radler and a rauchbier.
        return np.asarray(_BY_NEARNESS.take(np.maximum(apart <= 1 + kin, 2 * under)))


@lru_cache(256)
def _typical(style: Style) -> Floats:
    return np.asarray(traits_of([Drink()], [style])[0])


@dataclass(frozen=True)
class StyleWord:
    """A style whose name has this word, wherever the tree files it."""

    word: str

    def miss(self, features: Described) -> Floats:
        stated = features.styled_with({self.word})
        return np.where(_styles_with(self.word)[features.style] | stated, _MET, _MISSED)


@lru_cache(256)
def _styles_with(word: str) -> Flags:
    """For each style, and last for none, whether its name or an ancestor's has the word."""
    return np.array([*(any(word in kin.words for kin in s.lineage) for s in styles()), False])


@dataclass(frozen=True, eq=False)
class Mention:
    """The menu says this word, or any of these others of the drink."""

    word: str
    tags: tuple[int, ...] = ()  # name tags, all of whose words count
    notes: frozenset[str] = frozenset()  # tasting notes, in whatever form its description has them
    reviewed: Flags | None = None  # the catalogue's beers whose reviews fit, and last any other

    def miss(self, features: Described) -> Floats:
        words = {self.word, f"{self.word}s", _ALSO_SAYS.get(self.word, self.word)}
        words.update(word for word, tag in TAG_OF.items() if tag in self.tags)
        found = features.named_with(words) | features.styled_with(words)
        for row, drink in features.with_small_print():
            described = self.notes and drink.description
            noted = described and self.notes.intersection(lexicon().notes_in(described))
            found[row] |= bool(noted or words & small_print(drink))
        if self.reviewed is not None:
            found |= self.reviewed[features.beer]
        return np.where(found, _MET, _MISSED)


@dataclass(frozen=True)
class Phrase:
    """These very words, anywhere in what the menu says of the drink and its brewery."""

    words: frozenset[str]

    def miss(self, features: Described) -> Floats:
        def said(drink: Drink) -> frozenset[str]:
            labels = map(label_words, (drink.name, drink.style, drink.brewery))
            return frozenset(word.removesuffix("s") for word in small_print(drink).union(*labels))

        stems = {word.removesuffix("s") for word in self.words}
        return np.where([stems <= said(drink) for drink in features.drinks], _MET, _MISSED)


@dataclass(frozen=True, eq=False)
class Resembles:
    """Close in its traits to a beer that was named."""

    traits: Floats  # NaN for one that is to differ
    family: Style
    slack: float = 0  # further distance, where it is to differ in some way

    def miss(self, features: Described) -> Floats:
        other = (lineages()[:, 0] != style_number(self.family))[features.style]
        apart = distance(features.profile, self.traits) + _OTHER_FAMILY * other
        beyond: Floats = np.nan_to_num(apart - _ALIKE - self.slack, nan=2 * _ALIKE)
        return np.where(beyond > 0, beyond / 2, beyond / 4)  # only a twin fits beyond doubt


@dataclass(frozen=True)
class Priced:
    """Among the cheapest `share` of the menu, or the dearest."""

    dear: bool
    share: float

    def miss(self, features: Described) -> Floats:
        prices = np.array([drink.price for drink in features.drinks], float)
        if np.isnan(prices).all():
            return np.full(len(features), _MISSED)
        costs = np.log(prices.clip(_PENNY)) * (-_A_PRICE_RATIO if self.dear else _A_PRICE_RATIO)
        beyond: Floats = costs - np.nanquantile(costs, self.share, method="lower")
        beyond[np.isnan(beyond)] = np.nanmax(beyond) + _MISSED
        return beyond


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Condition, ...]

    def miss(self, features: Described) -> Floats:
        return reduce(_both, (part.miss(features) for part in self.parts))


def _both(one: Floats, other: Floats) -> Floats:
    """Misses add up, and a fit is as clear as the least clear part."""
    total: Floats = np.maximum(np.maximum(one, other), one + other)
    return total


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Condition, ...]

    def miss(self, features: Described) -> Floats:
        least: Floats = reduce(np.minimum, (part.miss(features) for part in self.parts))
        return least


def ranges_in(condition: Condition, musts: bool = False) -> list[Range]:
    """With `musts`, not those that are one choice of several."""
    if musts and isinstance(condition, AnyOf) and len(condition.parts) > 1:
        return []
    if isinstance(condition, AllOf | AnyOf):
        return [found for part in condition.parts for found in ranges_in(part, musts)]
    return [condition] if isinstance(condition, Range) else []


def with_ranges(condition: Condition, change: Callable[[Range], Range]) -> Condition:
    if isinstance(condition, AllOf | AnyOf):
        return replace(condition, parts=tuple(with_ranges(p, change) for p in condition.parts))
    return change(condition) if isinstance(condition, Range) else condition
