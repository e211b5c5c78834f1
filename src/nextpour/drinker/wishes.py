"""What a drinker says that they like and dislike."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.beer.names import fold
from nextpour.beer.styles import place, styles_in
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import DEPTH, TOUCH_COLUMNS, lineages, style_numbers
from nextpour.drinker.touches import TOUCH_OF
from nextpour.errors import InputError
from nextpour.flavour.lexicon import lexicon
from nextpour.progress import log

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

# A wish pulls the rating most of the way to these, so that a lager lover is not given the
# imperial stout that most people prefer.
_LIKED, _DISLIKED, _PULL = 4.6, 2.2, 0.7
_LEAST_MOVE, _FURTHER_WISH = 0.1, 0.08
_FLAVOUR_DEPTH = 1.5  # a flavour is narrower than a family, and broader than a style
_CLOSE = 0.5  # of the best fit in a catalogue's reviews
_BREAK = re.compile(r"[,;]|\s(?:or|and|but)\s(?!tan)", re.IGNORECASE)
_NOT = re.compile(r"(?:but )?(?:not|no|nothing)(?: too)? (?!alc)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Wish:
    words: str
    liked: bool
    styles: list[int]
    touches: list[int]  # as columns of a shelf's design
    notes: frozenset[str]  # tasting notes, to look for in descriptions
    reviewed: Flags | None  # the catalogue's beers whose reviews fit, and last any other

    @property
    def of_style(self) -> bool:
        return not (self.touches or self.notes or self.reviewed is not None)

    def narrowness(self, shelf: Shelf) -> Floats:
        """For each drink, 0 if it is not meant, and more the more narrowly it is."""
        named = np.isin(lineages()[shelf.style], self.styles)
        flavoured = shelf.design.dense[:, self.touches].sum(axis=1) > 0
        if self.notes:
            texts = (drink.description for drink in shelf.drinks)
            notes = (lexicon().notes_in(text) if text else () for text in texts)
            flavoured |= np.array([not self.notes.isdisjoint(said) for said in notes], bool)
        if self.reviewed is not None:
            flavoured |= self.reviewed[shelf.beer]
        depths: Floats = (named * np.arange(1.0, DEPTH + 1)).max(axis=1)
        depths[flavoured] = depths[flavoured].clip(min=_FLAVOUR_DEPTH)
        return depths


def read_wishes(
    likes: str | None, dislikes: str | None, model: "Trained | None"
) -> tuple[Wish, ...]:
    """Dislikes come first, so that they win a tie."""
    wishes = [*_read(dislikes, False, model), *_read(likes, True, model)]
    return tuple(sorted(wishes, key=lambda wish: wish.liked))


def _read(text: str | None, liked: bool, model: "Trained | None") -> list[Wish]:
    phrases = dict.fromkeys(phrase.strip() for phrase in _BREAK.split(text or ""))
    wishes = [_wish(phrase, liked, model) for phrase in phrases if phrase]
    understood = [wish for wish in wishes if wish.styles or not wish.of_style]
    if unknown := ", ".join(f"'{wish.words}'" for wish in wishes if wish not in understood):
        problem = f"{'--likes' if liked else '--dislikes'}: {unknown} is no known style or flavour"
        if not understood:
            raise InputError(f"{problem}. Try words such as 'stout', 'hazy IPA' or 'smoky'.")
        log.warning("%s, and was left out.", problem)
    return understood


def _wish(phrase: str, liked: bool, model: "Trained | None") -> Wish:
    if negated := _NOT.match(phrase):
        phrase, liked = phrase[negated.end() :], not liked
    styles = [style_numbers()[style.key] for style in styles_in(phrase)]
    words = fold(phrase).split()
    touches = [int(TOUCH_COLUMNS[TOUCH_OF[word]]) for word in words if word in TOUCH_OF]
    # "Coffee" is a flavour, but "coffee stout" and "sour" are styles.
    if place(phrase) and not (touches and len(words) == 1):
        return Wish(phrase, liked, styles, [], frozenset(), None)
    fit = model.flavours.search(phrase) if model and model.flavours else None
    reviewed = None if fit is None else np.append(fit > _CLOSE * fit.max(), False)
    return Wish(phrase, liked, styles, touches, frozenset(lexicon().notes_in(phrase)), reviewed)


def grant(wishes: tuple[Wish, ...], shelf: Shelf, stars: Floats) -> tuple[Floats, Flags]:
    """The ratings after the wishes, and for each wish the drinks that it moved.

    Where a like and a dislike both fit, the narrower one decides.
    """
    narrowness = np.array([wish.narrowness(shelf) for wish in wishes])
    liked = np.array([wish.liked for wish in wishes])
    raises = liked[narrowness.argmax(axis=0)]
    granted = (narrowness > 0) & (liked[:, None] == raises)
    side, count = np.where(raises, 1, -1), granted.sum(axis=0)
    move = np.maximum(side * _PULL * (np.where(raises, _LIKED, _DISLIKED) - stars), _LEAST_MOVE)
    return stars + side * (count > 0) * (move + _FURTHER_WISH * (count - 1)), granted
