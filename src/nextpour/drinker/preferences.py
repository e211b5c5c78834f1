"""What a drinker says that they like and dislike, and which drinks that means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.styles import Style, place, styles_in
from nextpour.beer.words import BROAD, COLOUR, FILLER, TYPOS_IN_NAMES, fold, terms, weight
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.terms import DEPTH, NAME_TAGS, TAG_COLUMNS, TAG_OF, lineages, style_numbers
from nextpour.errors import InputError, Message, Option
from nextpour.flavour.lexicon import lexicon

if TYPE_CHECKING:
    from nextpour.models.model import Model

Phrases = str | Sequence[str] | None

_LEAST_MOVE, _FURTHER_MOVE = 0.1, 0.08
_FLAVOUR_DEPTH = 1.5  # a flavour is narrower than a family, and broader than a style
_ORIGIN = 1.0  # the weight of a word such as "Belgian"
_MEANS_ALONE = {"light": "easy"}  # and not just Light Lager
_BREAK = re.compile(r"[,;+]|\s(?:or|and|but|&)\s(?!tan)", re.IGNORECASE)
_NOT = re.compile(r"(?:but )?(?:not|no|nothing)(?: too)? (?!alc)", re.IGNORECASE)
_CLOSE = 0.5  # of the best fit in a catalogue's reviews
_ALSO_SAYS = {"kriek": "cherry", "framboise": "raspberry", "whisky": "whiskey", "whiskey": "whisky"}


class PhrasePart(NamedTuple):
    """A word of a preference, or several that belong together, as in "barrel aged"."""

    text: str
    meaning: tuple[str, ...]  # in the standard words of styles; empty if it is none of them

    @property
    def words(self) -> tuple[str, ...]:
        return self.meaning or (self.text,)

    @property
    def weight(self) -> float:
        return weight(self.meaning)

    @property
    def tags(self) -> list[int]:
        """The name tags that it names as a whole: "berry" does, and "cherry" does not."""
        words = {*self.text.split(), *self.meaning}
        return [number for number, tag in enumerate(NAME_TAGS) if words & tag.general]

    @property
    def is_ingredient(self) -> bool:
        words = (*self.text.split(), *self.meaning)
        tags = (NAME_TAGS[TAG_OF[word]] for word in words if word in TAG_OF)
        return "fruit" in self.meaning or any(not tag.billing for tag in tags)


def parts_of(phrase: str) -> list[PhrasePart]:
    words = fold(phrase).split()
    return [
        PhrasePart(" ".join(words[start:stop]), meaning) for start, stop, meaning in terms(words)
    ]


def text_of(parts: Sequence[PhrasePart]) -> str:
    return " ".join(part.text for part in parts)


@dataclass(frozen=True, eq=False)
class Quality:
    """A drink has it if any of these fits."""

    styles: list[int]
    tags: list[int]
    words: frozenset[str]  # all to be found in its name, style or description
    notes: frozenset[str]  # tasting notes, to look for in its description
    reviewed: Flags | None  # the catalogue's beers whose reviews fit, and last any other

    def __bool__(self) -> bool:
        return any((self.styles, self.tags, self.words, self.notes, self.reviewed is not None))

    def found_in(self, features: DrinkFeatures, rows: Ints) -> Flags:
        found = np.isin(lineages()[features.style[rows]], self.styles).any(axis=1)
        found |= features.design.dense[np.ix_(rows, TAG_COLUMNS[self.tags])].any(axis=1)
        if self.reviewed is not None:
            found |= self.reviewed[features.beer[rows]]
        if self.words or (self.notes and not features.from_catalogue):
            drinks = (features.drinks[row] for row in rows.tolist())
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


def flavour(parts: Sequence[PhrasePart], model: "Model | None") -> Quality:
    """For a preference that names no style, such as "smoky"."""
    text, ingredients = text_of(parts), [part for part in parts if part.is_ingredient]
    # "Cherry" is filed under fruit beer, but few fruit beers have cherries.
    named, filed = {word for part in ingredients for word in part.words}, place(text)
    styles = [style for style in styles_in(text) if style is not filed or named <= style.words]
    return _quality(parts, styles, ingredients, model)


def qualifier(part: PhrasePart, model: "Model | None") -> Quality:
    """For a word that narrows a style. An ingredient must be stated, and not merely tasted."""
    if part.is_ingredient:
        return _quality([part], [], [part], None)
    return _quality([part], styles_in(part.text), [part], model)


def _quality(
    parts: Sequence[PhrasePart],
    styles: list[Style],
    sought: Sequence[PhrasePart],
    model: "Model | None",
) -> Quality:
    fit = model.flavours.search(text_of(parts)) if model and model.flavours else None
    # A note may stand for several ingredients, as one does for Citra and Mosaic, and
    # "dry hopped" is neither dry nor merely hoppy.
    tasted = [p for p in parts if not p.is_ingredient or (p.tags and " " not in p.text)]
    reviewed = None
    if model and fit is not None:
        reviewed = np.append(fit > _CLOSE * fit.max(), False) & (model.rater_counts > 0)
    return Quality(
        styles=numbers_of(styles),
        tags=[tag for part in parts for tag in part.tags],
        words=frozenset(part.words[0] for part in sought),
        notes=frozenset(lexicon().notes_in(text_of(tasted))),
        reviewed=reviewed,
    )


@dataclass(frozen=True, eq=False)
class Preference:
    """For a drink of any of its styles, or for a flavour if it has none, with every quality."""

    words: str
    liked: bool
    styles: list[int]
    qualities: list[Quality]

    @property
    def of_style(self) -> bool:
        return bool(self.styles)

    def narrowness(self, features: DrinkFeatures) -> Floats:
        """For each drink, 0 if it is not meant, and more the more narrowly it is."""
        named = np.isin(lineages()[features.style], self.styles or self.qualities[0].styles)
        depths: Floats = (named * np.arange(1.0, DEPTH + 1)).max(axis=1)
        if self.styles:
            depths[depths > 0] += len(self.qualities)
        else:
            depths[depths == 0] = _FLAVOUR_DEPTH
        for quality in self.qualities:
            rows = np.flatnonzero(depths)
            depths[rows] *= quality.found_in(features, rows)
        return depths


def read_preferences(
    likes: Phrases, dislikes: Phrases, model: "Model | None"
) -> tuple[tuple[Preference, ...], list[Message]]:
    """The preferences, and notes on how they were taken. Dislikes come first, to win a tie."""
    notes: list[Message] = []
    if not likes and not dislikes:
        return (), notes
    found = [*_read(dislikes, False, model, notes), *_read(likes, True, model, notes)]
    return tuple(sorted(found, key=lambda one: one.liked)), notes


def _read(
    given: Phrases, liked: bool, model: "Model | None", notes: list[Message]
) -> list[Preference]:
    text = given if isinstance(given, str) else ",".join(given or ())
    phrases = dict.fromkeys(phrase.strip() for phrase in _BREAK.split(text))
    found = [_preference(phrase, liked, model, notes) for phrase in phrases if phrase]
    understood = [one for one in found if one.styles or any(one.qualities)]
    if unknown := ", ".join(f"'{one.words}'" for one in found if one not in understood):
        problem = f"{unknown} is no known style or flavour"
        if not understood:
            example = Option("likes" if liked else "dislikes", "stout, hazy IPA, smoky")
            raise InputError(f"{problem}.", "Try words as in {option}.", example)
        notes.append(Message(f"{problem}, and was left out."))
    return understood


def _preference(
    phrase: str, liked: bool, model: "Model | None", notes: list[Message]
) -> Preference:
    if negated := _NOT.match(phrase):
        phrase, liked = phrase[negated.end() :], not liked
    parts = parts_of(_MEANS_ALONE.get(fold(phrase), phrase))
    style = place(text_of(parts))
    naming = [part for part in parts if style and _names(part, style)]
    # "Coffee" and "smoked beer" are flavours, but "coffee stout" and "sour" are styles.
    vague = all(part.weight < COLOUR for part in naming)
    if not place(text_of(naming)) or (vague and any(part.is_ingredient for part in parts)):
        return Preference(phrase, liked, [], [flavour(parts, model)])
    narrowing = [part for part in parts if part not in naming and _narrows(part)]
    words = _without(phrase, [part for part in parts if part not in naming + narrowing])
    if words != phrase:
        notes.append(Message(f"'{phrase}' is taken as '{words}'."))
    styles = numbers_of(styles_in(text_of(naming)))
    return Preference(words, liked, styles, [qualifier(part, model) for part in narrowing])


def _names(part: PhrasePart, style: Style) -> bool:
    """A vanilla stout is filed under flavoured stout, but "vanilla" does not name that style."""
    if part.weight >= BROAD or part.weight == FILLER:
        return True
    kin = style.lineage
    names = [s.words for s in kin] if part.is_ingredient else [n for s in kin for n in s.spellings]
    return frozenset().union(*names).issuperset(part.words)


def _narrows(part: PhrasePart) -> bool:
    """A menu seldom says that a saison is Belgian, so an origin cannot be asked of it."""
    if part.meaning:
        return part.weight > _ORIGIN
    return part.is_ingredient or bool(styles_in(part.text) or lexicon().notes_in(part.text))


def _without(phrase: str, unused: list[PhrasePart]) -> str:
    """So that no reason quotes a word that played no part."""
    if not unused:
        return phrase
    dropped = text_of(unused).split()
    return " ".join(w for w in re.split(r"[\s-]+", phrase) if fold(w) not in dropped)


def apply_preferences(
    preferences: tuple[Preference, ...], features: DrinkFeatures, stars: Floats
) -> tuple[Floats, Flags]:
    """The ratings after the preferences, and for each preference the drinks that it moved.

    Where a like and a dislike both fit, the narrower one decides.
    """
    narrowness = np.array([preference.narrowness(features) for preference in preferences])
    liked = np.array([preference.liked for preference in preferences])
    raises = liked[narrowness.argmax(axis=0)]
    applied = (narrowness > 0) & (liked[:, None] == raises)
    side, count = np.where(raises, 1, -1), applied.sum(axis=0)
    goal = np.where(raises, CONFIG.liked_rating, CONFIG.disliked_rating)
    move = np.maximum(side * CONFIG.preference_weight * (goal - stars), _LEAST_MOVE)
    return stars + side * (count > 0) * (move + _FURTHER_MOVE * (count - 1)), applied
