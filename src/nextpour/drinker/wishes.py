"""What a drinker says that they like and dislike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.beer.names import fold
from nextpour.beer.styles import Style, place, styles_in
from nextpour.beer.words import BROAD, COLOUR, FILLER
from nextpour.drinker.qualities import (
    Part,
    Quality,
    flavour,
    numbers_of,
    parts_of,
    qualifier,
    text_of,
)
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import DEPTH, lineages
from nextpour.errors import InputError
from nextpour.flavour.lexicon import lexicon
from nextpour.progress import log

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

Phrases = str | Sequence[str] | None

# A wish pulls the rating most of the way to these, so that a lager lover is not given the
# imperial stout that most people prefer.
_LIKED, _DISLIKED, _PULL = 4.6, 2.2, 0.7
_LEAST_MOVE, _FURTHER_WISH = 0.1, 0.08
_FLAVOUR_DEPTH = 1.5  # a flavour is narrower than a family, and broader than a style
_ORIGIN = 1.0  # the weight of a word such as "Belgian"
_MEANS_ALONE = {"light": "easy"}  # and not just Light Lager
_BREAK = re.compile(r"[,;+]|\s(?:or|and|but|&)\s(?!tan)", re.IGNORECASE)
_NOT = re.compile(r"(?:but )?(?:not|no|nothing)(?: too)? (?!alc)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Wish:
    """For a drink of any of its styles, or for a flavour if it has none, with every quality."""

    words: str
    liked: bool
    styles: list[int]
    qualities: list[Quality]

    @property
    def of_style(self) -> bool:
        return bool(self.styles)

    def narrowness(self, shelf: Shelf) -> Floats:
        """For each drink, 0 if it is not meant, and more the more narrowly it is."""
        named = np.isin(lineages()[shelf.style], self.styles or self.qualities[0].styles)
        depths: Floats = (named * np.arange(1.0, DEPTH + 1)).max(axis=1)
        if self.styles:
            depths[depths > 0] += len(self.qualities)
        else:
            depths[depths == 0] = _FLAVOUR_DEPTH
        for quality in self.qualities:
            rows = np.flatnonzero(depths)
            depths[rows] *= quality.found_in(shelf, rows)
        return depths


def read_wishes(likes: Phrases, dislikes: Phrases, model: "Trained | None") -> tuple[Wish, ...]:
    """Dislikes come first, so that they win a tie."""
    wishes = [*_read(dislikes, False, model), *_read(likes, True, model)]
    return tuple(sorted(wishes, key=lambda wish: wish.liked))


def _read(given: Phrases, liked: bool, model: "Trained | None") -> list[Wish]:
    text = given if isinstance(given, str) else ",".join(given or ())
    phrases = dict.fromkeys(phrase.strip() for phrase in _BREAK.split(text))
    wishes = [_wish(phrase, liked, model) for phrase in phrases if phrase]
    understood = [wish for wish in wishes if wish.styles or any(wish.qualities)]
    if unknown := ", ".join(f"'{wish.words}'" for wish in wishes if wish not in understood):
        problem = f"{'--likes' if liked else '--dislikes'}: {unknown} is no known style or flavour"
        if not understood:
            raise InputError(f"{problem}. Try words such as 'stout', 'hazy IPA' or 'smoky'.")
        log.warning("%s, and was left out.", problem)
    return understood


def _wish(phrase: str, liked: bool, model: "Trained | None") -> Wish:
    if negated := _NOT.match(phrase):
        phrase, liked = phrase[negated.end() :], not liked
    parts = parts_of(_MEANS_ALONE.get(fold(phrase), phrase))
    style = place(text_of(parts))
    naming = [part for part in parts if style and _names(part, style)]
    # "Coffee" and "smoked beer" are flavours, but "coffee stout" and "sour" are styles.
    vague = all(part.weight < COLOUR for part in naming)
    if not place(text_of(naming)) or (vague and any(part.is_ingredient for part in parts)):
        return Wish(phrase, liked, [], [flavour(parts, model)])
    narrowing = [part for part in parts if part not in naming and _narrows(part)]
    words = _without(phrase, [part for part in parts if part not in naming + narrowing])
    styles = numbers_of(styles_in(text_of(naming)))
    return Wish(words, liked, styles, [qualifier(part, model) for part in narrowing])


def _names(part: Part, style: Style) -> bool:
    """A vanilla stout is filed under flavoured stout, but "vanilla" does not name that style."""
    if part.weight >= BROAD or part.weight == FILLER:
        return True
    kin = style.lineage
    names = [s.words for s in kin] if part.is_ingredient else [n for s in kin for n in s.spellings]
    return frozenset().union(*names).issuperset(part.words)


def _narrows(part: Part) -> bool:
    """A menu seldom says that a saison is Belgian, so an origin cannot be asked of it."""
    if part.meaning:
        return part.weight > _ORIGIN
    return part.is_ingredient or bool(styles_in(part.text) or lexicon().notes_in(part.text))


def _without(phrase: str, unused: list[Part]) -> str:
    """So that no reason quotes a word that played no part."""
    if not unused:
        return phrase
    dropped = text_of(unused).split()
    words = " ".join(w for w in re.split(r"[\s-]+", phrase) if fold(w) not in dropped)
    log.warning("'%s' is taken as '%s'.", phrase, words)
    return words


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
