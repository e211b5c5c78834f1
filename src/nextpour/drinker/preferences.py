"""What preferences do: a lasting one is a prior, and one for tonight changes the order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.traits import distance
from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import Described, DrinkFeatures, describe_drinks
from nextpour.drinker.ratings import RatedBeers
from nextpour.drinker.wish_figures import without_price
from nextpour.drinker.wishes import Phrases, Preference, Reading, read_wishes
from nextpour.errors import InputError, Message, Option
from nextpour.text import listed

if TYPE_CHECKING:
    from nextpour.models.model import Model

# What a drink falls short by, in steps of a trait, before its distance is added.
_UNMET, _DISLIKED, _TOO_MUCH = 1.5, 3.0, 0.5
_CLEARLY = 0.5  # how far inside a wish a drink is beyond doubt
_WIDEST_GAP = 0.5  # stars that other people's opinion accounts for; more is the drinker's own
_UNKNOWN_DISTANCE = 5.0  # about that between a stout and a lager
_GRAIN = 0.5  # shortfalls this close are equal, so that the rating decides between them
_PRICE = r"(?i)[$£€]|cheap|dear|\b(?:price|budget|dollar|buck|quid|pound|euro)s?\b"
_EXAMPLES = {"want": "dark, not too strong", "likes": "stout, hazy IPA", "dislikes": "sour, smoky"}


@dataclass(frozen=True)
class Fit:
    """How some drinks answer a drinker's preferences. Arrays have a column for each drink."""

    applies: Flags  # a row for each preference: whether it likes or dislikes the drink
    shortfall: Floats  # from tonight's wishes; 0 if it fits them
    merit: Floats  # among drinks that fit: for each further like, and towards "the strongest"
    disliked: Flags
    clarity: Floats  # from 0 for a drink that only just fits, to 1
    astray: Floats  # from the optional likes, such as "cheap"; 0 if it meets them


@dataclass(frozen=True, eq=False)
class Preferences:
    """One drinker's. A like or a dislike given with a pick is in both `tastes` and `tonight`."""

    tastes: tuple[Preference, ...] = ()  # move the predicted rating, until ratings outweigh them
    tonight: tuple[Preference, ...] = ()  # change the order
    diets: tuple[str, ...] = ()  # with any allergies
    max_price: float | None = None  # for tonight

    def __bool__(self) -> bool:
        return bool(self.tastes or self.tonight or self.diets) or self.max_price is not None

    def __add__(self, other: "Preferences") -> "Preferences":
        diets = tuple(dict.fromkeys(self.diets + other.diets))
        price = lowest(self.max_price, other.max_price)
        return Preferences(self.tastes + other.tastes, self.tonight + other.tonight, diets, price)

    @cached_property
    def stated(self) -> tuple[Preference, ...]:
        return tuple(dict.fromkeys(self.tastes + self.tonight))

    @cached_property
    def _liked(self) -> Flags:
        return np.array([preference.liked for preference in self.stated], bool)

    @cached_property
    def _exceptions(self) -> Flags:
        """For each dislike, the likes that are a case of it, as "citra IPA" is of "IPA"."""
        exceptions = np.zeros((len(self.stated),) * 2, bool)
        dislikes = [not w.liked and (w.of_style or not w.of_traits) for w in self.stated]
        if any(dislikes) and self._liked.any():
            typical = describe_drinks([Drink(name=w.words, style=w.words) for w in self.stated])
            covers = np.array(
                [preference.condition.miss(typical) <= 0 for preference in self.stated]
            )
            likes = [preference.liked and preference.of_style for preference in self.stated]
            dislikes = [one and not w.hedge for one, w in zip(dislikes, self.stated, strict=True)]
            exceptions = covers & ~covers.T & np.outer(dislikes, likes)
        return exceptions

    def fit(self, features: Described) -> Fit:
        misses = np.array([preference.condition.miss(features) for preference in self.stated])
        applies = misses <= 0
        for dislike, like in zip(*self._exceptions.nonzero(), strict=True):
            applies[dislike] &= misses[like] > 0
        shortfall, merit, astray = np.zeros((3, len(features)))
        choices, margins = [], [np.full(len(features), _CLEARLY)]
        for preference, miss, applied in zip(self.stated, misses, applies, strict=True):
            if preference not in self.tonight:
                continue
            if not preference.liked:
                shortfall += applied * ((_TOO_MUCH if preference.hedge else _DISLIKED) - miss)
                margins.append(np.abs(miss))
            elif preference.required:
                shortfall += ~applied * (_DISLIKED + miss)
            elif preference.optional:
                astray += miss.clip(0)
            else:
                choices.append(miss)
                merit += applied - (preference.extreme.miss(features) if preference.extreme else 0)
        if choices:
            closest = reduce(np.minimum, choices)
            shortfall += (closest > 0) * (_UNMET + closest)
            margins.append(-closest)
        disliked = np.asarray(applies[~self._liked].any(axis=0))
        applies[self._liked] &= ~disliked
        clarity = reduce(np.minimum, margins).clip(0) / _CLEARLY
        return Fit(applies, np.ceil(shortfall / _GRAIN) * _GRAIN, merit, disliked, clarity, astray)

    def style_distance(self, features: DrinkFeatures) -> Floats:
        """In traits, from the nearest style that is asked for tonight; 0 if none is."""
        asked = [Drink(style=w.words) for w in self.tonight if w.liked and w.of_style]
        if not asked:
            return np.zeros(len(features))
        apart = np.array(
            [distance(features.profile, one) for one in describe_drinks(asked).profile]
        )
        nearest: Floats = np.nan_to_num(apart.min(axis=0), nan=_UNKNOWN_DISTANCE)
        return nearest

    def weights(self, beers: RatedBeers) -> Floats:
        """For each preference, the share of a prior that the ratings leave it; 0 if no taste."""
        evidence = np.full(len(self.stated), beers.rated.sum() * CONFIG.other_rating_evidence)
        if beers.rated.any():
            evidence += [beers.rated @ (w.condition.miss(beers.features) <= 0) for w in self.stated]
        lasting = np.array([preference in self.tastes for preference in self.stated])
        weights: Floats = lasting * CONFIG.taste_count / (CONFIG.taste_count + evidence)
        return weights

    def pull(self, fit: Fit, weights: Floats) -> Floats:
        """For each drink, from -1 for a dislike that no rating speaks to, up to 1 for a like."""
        pull: Floats = (fit.applies * weights[:, None]).max(axis=0) * np.where(fit.disliked, -1, 1)
        return pull


NO_PREFERENCES = Preferences()


def lowest(*prices: float | None) -> float | None:
    return min((price for price in prices if price is not None), default=None)


def prior_move(pull: Floats, gap: Floats) -> Floats:
    """What stated tastes add to ratings that would be `gap` stars over the drinker's average."""
    liked = CONFIG.liked_move - CONFIG.liked_gap_share * gap.clip(-_WIDEST_GAP, 0)
    move: Floats = pull * np.where(pull > 0, liked, CONFIG.disliked_move)
    return move


def read_preferences(
    likes: Phrases,
    dislikes: Phrases,
    model: "Model | None",
    known: Sequence[Matcher] = (),
    *,
    want: Phrases = None,
    tonight: bool = False,
) -> tuple[Preferences, list[Message]]:
    """The preferences, and notes on how they were taken.

    Likes and dislikes are tastes, and wishes for `tonight` too if that is set.
    """
    found, notes = NO_PREFERENCES, []
    for option, given in {"likes": likes, "dislikes": dislikes, "want": want}.items():
        text, price = given if isinstance(given, str) else ";".join(given or ()), None
        if not text.strip("; \t\n"):
            continue
        if option == "want" or (tonight and option == "likes"):
            text, price = without_price(text)
        reading = read_wishes(text, option != "dislikes", model, known)
        tastes = tuple(one for one in reading.preferences if not one.of_price)
        if option != "want" and not tonight:  # a price is no taste
            unread = [*reading.unread, *(one.words for one in reading.preferences if one.of_price)]
            reading = reading._replace(preferences=list(tastes), unread=unread)
        notes += _unread_notes(reading, option, text, priced=price is not None)
        wished = tuple(reading.preferences) if tonight or option == "want" else ()
        found += Preferences(
            () if option == "want" else tastes, wished, tuple(reading.diets), price
        )
    return found, notes


def _unread_notes(reading: Reading, option: str, given: str, priced: bool) -> list[Message]:
    unread = listed([f"'{words}'" for words in dict.fromkeys(reading.unread)], "or")
    remedy: tuple[str, Option | None] = "", None
    if re.search(_PRICE, unread) and not priced:
        remedy = "For a price, give {option}.", Option("max_price", 7)
    if not (reading.preferences or reading.diets or priced):
        if not unread:
            return [Message(f"{given!r} asks for nothing in particular, so it plays no part.")]
        if not remedy[0]:
            remedy = "Try words as in {option}.", Option(option, _EXAMPLES[option])
        raise InputError(f"{unread} is no known style, flavour or beer.", *remedy)
    cause = f"{unread} plays no part: it was not taken for a style, flavour or beer."
    return [Message(cause, *remedy)] if unread else []
