"""A whole catalogue as wishes and filters see it, without reading each beer's name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats
from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.beer.styles import guess_style, place
from nextpour.beer.traits import read_words, telling_words, with_figures
from nextpour.beer.words import label_words
from nextpour.drinker.terms import NO_STYLE, style_number, styles, usual_strengths
from nextpour.models.catalogue import positions_in

if TYPE_CHECKING:
    from nextpour.models.model import Model


class CatalogueFeatures:
    """A `Described`. Styles are read once each, and names are looked up in the matcher's index."""

    def __init__(self, model: "Model") -> None:
        self._catalogue, beers = model.catalogue, model.catalogue.beers
        labels = beers["style"].drop_nulls().unique().sort()
        self._label = positions_in(labels, beers["style"]).astype(np.intp)  # last for none
        self._label_words = [*map(label_words, labels), frozenset[str]()]
        self.beer = np.arange(beers.height)
        self._abv = beers["abv"].cast(pl.Float64).to_numpy()
        self.style = np.array([*map(style_number, map(place, labels)), NO_STYLE])[self._label]
        unplaced = np.flatnonzero(self.style == NO_STYLE)
        named = zip(beers["name"].gather(unplaced), beers["abv"].gather(unplaced), strict=True)
        self.style[unplaced] = [style_number(guess_style(*one)) for one in named]
        self.strength = np.where(np.isnan(self._abv), usual_strengths()[self.style], self._abv)

    def __len__(self) -> int:
        return len(self.beer)

    @cached_property
    def drinks(self) -> Sequence[Drink]:
        return drinks_of(self._catalogue.beers)

    @cached_property
    def profile(self) -> Floats:
        """Beers that are worded alike are read together."""
        named: dict[int, list[str]] = defaultdict(list)
        for word in telling_words():
            for row in self._catalogue.matcher.rows_saying(word):
                named[row].append(word)
        wordings = {frozenset[str](): 0}
        wording = np.zeros(len(self), np.int64)
        wording[list(named)] = [
            wordings.setdefault(frozenset(words), len(wordings)) for words in named.values()
        ]
        keys = wording << 40 | (self._label + 1) << 12 | self.style + 1
        _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
        words, known = list(wordings), [*styles(), None]
        said = [(self._label_words[self._label[at]], words[wording[at]], None) for at in first]
        read = read_words(said, [known[number] for number in self.style[first]])
        return with_figures(read, rows, self._abv, np.full(len(self), np.nan))

    def styled_with(self, words: Set[str]) -> Flags:
        return np.array([not words.isdisjoint(own) for own in self._label_words])[self._label]

    def named_with(self, words: Set[str]) -> Flags:
        found = np.zeros(len(self), bool)
        for word in words:
            found[self._catalogue.matcher.rows_saying(word)] = True
        return found

    def with_small_print(self) -> Iterator[tuple[int, Drink]]:
        return iter(())
