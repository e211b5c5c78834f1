"""What a drinker says that they like and dislike."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.beer.names import fold
from nextpour.beer.styles import styles_in
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.terms import DEPTH, TOUCH_COLUMNS, lineages, style_numbers
from nextpour.drinker.touches import TOUCH_OF
from nextpour.errors import InputError
from nextpour.progress import log

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

NO_WISH = -1
# A wish pulls the rating most of the way to these, so that a lager lover is not given the
# imperial stout that most people prefer.
_LIKED, _DISLIKED, _PULL, _LEAST_MOVE = 4.6, 2.2, 0.7, 0.15
_BREAK = re.compile(r"[,;]|\s(?:or|and)\s(?!tan)", re.IGNORECASE)


@dataclass(frozen=True)
class Wish:
    words: str
    liked: bool
    styles: tuple[int, ...]
    flavour: frozenset[str]  # words to look for in names and descriptions

    def fit(self, shelf: Shelf) -> Ints:
        """How closely each drink answers: 0 if not at all, and more for a narrower style."""
        named = np.isin(lineages()[shelf.style], self.styles)
        closeness: Ints = (named * np.arange(1, DEPTH + 1)).max(axis=1)
        if self.flavour:
            touches = [TOUCH_COLUMNS[TOUCH_OF[word]] for word in self.flavour if word in TOUCH_OF]
            texts = (fold(f"{d.name} {d.description or ''}").split() for d in shelf.drinks)
            worded = [not self.flavour.isdisjoint(text) for text in texts]
            closeness[shelf.design.dense[:, touches].any(axis=1) | worded] = DEPTH
        return closeness


def read_wishes(
    likes: str | None, dislikes: str | None, model: "Trained | None"
) -> tuple[Wish, ...]:
    return (*_read(dislikes, "--dislikes"), *_read(likes, "--likes"))


def _read(text: str | None, option: str) -> list[Wish]:
    phrases = [phrase.strip() for phrase in _BREAK.split(text or "") if phrase.strip()]
    wishes = [_wish(phrase, option == "--likes") for phrase in phrases]
    understood = [wish for wish in wishes if wish.styles or wish.flavour]
    if unknown := ", ".join(f"'{wish.words}'" for wish in wishes if wish not in understood):
        problem = f"{option}: {unknown} is no style or flavour that I know"
        if not understood:
            raise InputError(f"{problem}. Try words such as 'stout', 'hazy IPA' or 'smoky'.")
        log.warning("%s, and was left out.", problem)
    return understood


def _wish(phrase: str, liked: bool) -> Wish:
    styles = tuple(style_numbers()[style.key] for style in styles_in(phrase))
    words = fold(phrase).split()
    flavour = [word for word in words if word in TOUCH_OF] if not styles or len(words) == 1 else []
    return Wish(phrase, liked, styles, frozenset(flavour))


def grant(wishes: tuple[Wish, ...], shelf: Shelf, stars: Floats) -> tuple[Floats, Ints]:
    """The ratings after the wishes, and which wish moved each. The narrowest one decides."""
    if not wishes:
        return stars, np.full(len(shelf), NO_WISH)
    fits = np.array([wish.fit(shelf) for wish in wishes])
    chosen = np.where(fits.any(axis=0), fits.argmax(axis=0), NO_WISH)
    raised = stars + np.maximum(_PULL * (_LIKED - stars), _LEAST_MOVE)
    lowered = stars + np.minimum(_PULL * (_DISLIKED - stars), -_LEAST_MOVE)
    moved = np.where(np.array([wish.liked for wish in wishes])[chosen], raised, lowered)
    return np.where(chosen == NO_WISH, stars, moved), chosen
