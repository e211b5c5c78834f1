"""What a wish asks for besides a style, such as cherries or a barrel, and which drinks have it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nextpour.arrays import Flags, Ints
from nextpour.beer.folding import fold
from nextpour.beer.styles import Style, place, styles_in
from nextpour.beer.words import TYPOS_IN_NAMES, terms, weight
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import TOUCH_COLUMNS, lineages, style_numbers
from nextpour.drinker.touches import TOUCH_OF, TOUCHES
from nextpour.flavour.lexicon import lexicon

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

_CLOSE = 0.5  # of the best fit in a catalogue's reviews
_ALSO_SAYS = {"kriek": "cherry", "framboise": "raspberry", "whisky": "whiskey", "whiskey": "whisky"}


class Part(NamedTuple):
    """A word of a wish, or several that belong together, as in "barrel aged"."""

    text: str
    meaning: tuple[str, ...]  # in the standard words of styles; empty if it is none of them

    @property
    def words(self) -> tuple[str, ...]:
        return self.meaning or (self.text,)

    @property
    def weight(self) -> float:
        return weight(self.meaning)

    @property
    def touches(self) -> list[int]:
        """The touches that it names as a whole: "berry" does, and "cherry" does not."""
        words = {*self.text.split(), *self.meaning}
        return [number for number, touch in enumerate(TOUCHES) if words & touch.general]

    @property
    def is_ingredient(self) -> bool:
        words = (*self.text.split(), *self.meaning)
        touches = (TOUCHES[TOUCH_OF[word]] for word in words if word in TOUCH_OF)
        return "fruit" in self.meaning or any(not touch.billing for touch in touches)


def parts_of(phrase: str) -> list[Part]:
    words = fold(phrase).split()
    return [Part(" ".join(words[start:stop]), meaning) for start, stop, meaning in terms(words)]


def text_of(parts: Sequence[Part]) -> str:
    return " ".join(part.text for part in parts)


@dataclass(frozen=True, eq=False)
class Quality:
    """A drink has it if any of these fits."""

    styles: list[int]
    touches: list[int]
    words: frozenset[str]  # all to be found in its name, style or description
    notes: frozenset[str]  # tasting notes, to look for in its description
    reviewed: Flags | None  # the catalogue's beers whose reviews fit, and last any other

    def __bool__(self) -> bool:
        return any((self.styles, self.touches, self.words, self.notes, self.reviewed is not None))

    def found_in(self, shelf: Shelf, rows: Ints) -> Flags:
        found = np.isin(lineages()[shelf.style[rows]], self.styles).any(axis=1)
        found |= shelf.design.dense[np.ix_(rows, TOUCH_COLUMNS[self.touches])].any(axis=1)
        if self.reviewed is not None:
            found |= self.reviewed[shelf.beer[rows]]
        if self.words or (self.notes and not shelf.from_catalogue):
            drinks = (shelf.drinks[row] for row in rows.tolist())
            found |= np.array([self._said(d.name, d.style, d.description) for d in drinks], bool)
        return np.asarray(found)

    def _said(self, name: str | None, style: str | None, description: str | None) -> bool:
        words = _label_words(name) + _label_words(style)
        if description:
            if self.notes.intersection(lexicon().notes_in(description)):
                return True
            words += _words(description)
        return bool(self.words) and all(word in words for word in self.words)


def _words(text: str | None) -> tuple[str, ...]:
    """As they are spelled, and in the standard words of styles."""
    words = fold(text or "").split()
    words += [word for _, _, meaning in terms(words, TYPOS_IN_NAMES) for word in meaning]
    return (*words, *(_ALSO_SAYS[word] for word in words if word in _ALSO_SAYS))


_label_words = lru_cache(1 << 17)(_words)  # room for the names of a whole catalogue


def numbers_of(styles: Sequence[Style]) -> list[int]:
    return [style_numbers()[style.key] for style in styles]


def flavour(parts: Sequence[Part], model: "Trained | None") -> Quality:
    """For a wish that names no style, such as "smoky"."""
    text, ingredients = text_of(parts), [part for part in parts if part.is_ingredient]
    # "Cherry" is filed under fruit beer, but few fruit beers have cherries.
    named, filed = {word for part in ingredients for word in part.words}, place(text)
    styles = [style for style in styles_in(text) if style is not filed or named <= style.words]
    return _quality(parts, styles, ingredients, model)


def qualifier(part: Part, model: "Trained | None") -> Quality:
    """For a word that narrows a style. An ingredient must be stated, and not merely tasted."""
    if part.is_ingredient:
        return _quality([part], [], [part], None)
    return _quality([part], styles_in(part.text), [part], model)


def _quality(
    parts: Sequence[Part], styles: list[Style], sought: Sequence[Part], model: "Trained | None"
) -> Quality:
    fit = model.flavours.search(text_of(parts)) if model and model.flavours else None
    # A note may stand for several ingredients, as one does for Citra and Mosaic, and
    # "dry hopped" is neither dry nor merely hoppy.
    tasted = [p for p in parts if not p.is_ingredient or (p.touches and " " not in p.text)]
    return Quality(
        styles=numbers_of(styles),
        touches=[touch for part in parts for touch in part.touches],
        words=frozenset(part.words[0] for part in sought),
        notes=frozenset(lexicon().notes_in(text_of(tasted))),
        reviewed=None if fit is None else np.append(fit > _CLOSE * fit.max(), False),
    )
