"""A drinker, learned once from all that is known of them."""

import os
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.beer.matching import Matcher
from nextpour.drinker.averages import OwnAverages
from nextpour.drinker.features import (
    SHORT_MENU,
    DrinkFeatures,
    ModelFeatures,
    completed,
    describe_drinks,
)
from nextpour.drinker.habits import Habits
from nextpour.drinker.posterior import TastePosterior, learn_taste
from nextpour.drinker.preferences import NO_PREFERENCES, Preferences, read_preferences
from nextpour.drinker.ratings import RatedBeers, merge_ratings, rated_beers
from nextpour.drinker.stars import FIVE_STARS, from_stars
from nextpour.drinker.wishes import Phrases
from nextpour.errors import InputError, Message, Option
from nextpour.models.data import UNKNOWN, Traits
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import NO_HINTS, Hints, History, Scale, Source

if TYPE_CHECKING:
    from nextpour.models.contract import Scorer
    from nextpour.models.model import Model

HistorySource = Source | History | Sequence[str | os.PathLike[str]]
_BYTES_AT_LEAST, _BYTES_A_BEER = 300_000, 2_500


@dataclass(frozen=True)
class Member:
    """A drinker as one of a model's community, whom its own algorithm scores."""

    scorer: "Scorer"
    user: int  # their position for `scorer`; UNKNOWN if they have rated nothing
    weight: float  # of its prediction, beside the taste model's
    # Their rated beers:
    beer: Ints
    rating: Floats  # on the model's scale
    traits: Traits


@dataclass(frozen=True, eq=False, repr=False)
class Drinker:
    """One person's taste, to pick with many times. It never changes, so threads may share it."""

    history: History | None
    model: "Model | None"
    user: int = UNKNOWN  # position in the model, if it was trained on all that they have rated
    preferences: Preferences = NO_PREFERENCES
    notes: tuple[Message, ...] = ()  # on how their ratings and preferences were taken

    def __repr__(self) -> str:
        return f"<Drinker of {len(self.beers):,} beers, who rates out of {self.scale.high:g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Drinker, tuple(getattr(self, field.name) for field in fields(self))

    def pick(self, menu: Any, **options: Any) -> pl.DataFrame:
        """`nextpour.pick` for this drinker."""
        from nextpour.api import pick

        return pick(menu, self, **options)

    def preferring(
        self,
        likes: Phrases = None,
        dislikes: Phrases = None,
        *,
        want: Phrases = None,
        tonight: bool = False,
    ) -> "Drinker":
        """The same drinker with further tastes and wishes. Nothing is learned again.

        Likes and dislikes are lasting. For `tonight` they also lead the order, like `want`.
        """
        if not (likes or dislikes or want):
            return self
        added, notes = read_preferences(
            likes, dislikes, self.model, self.matchers, want=want, tonight=tonight
        )
        other = copy(self)
        vars(other).update(
            vars(self), preferences=self.preferences + added, notes=(*self.notes, *notes)
        )
        vars(other).pop("taste_weights", None)
        return other

    @property
    def scale(self) -> Scale:
        source = self.history or self.model
        return source.scale if source else FIVE_STARS

    @property
    def has_ratings(self) -> bool:
        if self.model and self.user != UNKNOWN:
            return bool(self.model.rating_counts[self.user])
        return bool(self.beers.rated.any())

    @property
    def personal(self) -> bool:
        """Whether anything is known of this drinker's taste."""
        return bool(self.preferences.stated) or self.has_ratings

    @property
    def matchers(self) -> list[Matcher]:
        """The beers that help to read a menu."""
        own = [self.beers.matcher] if self.history else []
        return own + ([self.model.catalogue.matcher] if self.model else [])

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return _BYTES_AT_LEAST + _BYTES_A_BEER * (self.history.rows.height if self.history else 0)

    @cached_property
    def beers(self) -> RatedBeers:
        if self.model and self.user != UNKNOWN:
            return rated_beers(self.model.history_of(self.model.users[self.user]), self.model)
        return rated_beers(self.history, self.model)

    @cached_property
    def posterior(self) -> TastePosterior:
        return learn_taste(self.beers, self.model)

    @cached_property
    def averages(self) -> OwnAverages:
        return OwnAverages(self.posterior)

    @cached_property
    def habits(self) -> Habits:
        if self.model and self.user != UNKNOWN:
            return Habits.of_user(self.model, self.user)
        return Habits.of(self.beers)

    @cached_property
    def taste_weights(self) -> Floats:
        """For each preference, how far it still speaks beside the ratings."""
        return self.preferences.weights(self.beers)

    @cached_property
    def member(self) -> Member | None:
        """None for a stranger, or where the algorithm has no ratings or cannot learn a new user.

        A newcomer is solved by the algorithm's own model, so that the same ratings give the same
        answer whether they were trained on, given as a history, or posted since.
        """
        if (model := self.model) is None or not model.has_ratings:
            return None
        if self.user != UNKNOWN:
            rows = model.data.rows_of(self.user)
            beer, rating = model.data.beer[rows], model.data.rating[rows]
            traits = replace(model.catalogue.traits, flavour=None).take(beer)
            return Member(
                model.scorer, self.user if len(beer) else UNKNOWN, 1.0, beer, rating, traits
            )
        last, had = self.beers.last_ratings, self.beers.features
        if not (self.beers.membership and model.scorer.reads_traits and had.traits is not None):
            return None
        beer, traits = had.beer[last.beer], had.traits.take(last.beer)
        rating, weight = from_stars(last.stars, model.scale), self.beers.membership
        if not len(beer):
            return Member(model.scorer, UNKNOWN, weight, beer, rating, traits)
        scorer = model.scorer.fold_in(model.query(0, beer, last.day, traits), rating)
        return None if scorer is None else Member(scorer, 0, weight, beer, rating, traits)

    def describe(self, menu: Menu) -> DrinkFeatures:
        """With what the history knows of each drink. The latest menu is kept, to rank again."""
        if self.history is None:
            return self._described(menu)
        # As for a user who was trained on, the model alone speaks of its own beers.
        whole = bool(self.member and self.member.weight == 1)
        if whole and ((shared := self._described(menu)).beer != UNKNOWN).all():
            return shared
        latest: tuple[Menu, DrinkFeatures] | None = vars(self).get("_latest")
        if latest is None or latest[0] is not menu:
            had, known = self.beers.matcher, menu
            if not all(drink.style for drink in menu.records):
                rows = had.match(menu.records, menu.site)
                known = replace(menu, records=completed(menu.records, had, rows))
            features = self._described(known)
            latest = menu, features.respelled(had, spared=(features.beer != UNKNOWN) & whole)
            if len(menu.records) <= SHORT_MENU:
                vars(self)["_latest"] = latest
        return latest[1]

    def _described(self, menu: Menu) -> DrinkFeatures:
        if self.model:
            return self.model.index(ModelFeatures).menu(menu)
        return describe_drinks(menu.records, menu.site)


def learn(
    history: History | None = None,
    *,
    model: "Model | None" = None,
    user: str | int | None = None,
    likes: Phrases = None,
    dislikes: Phrases = None,
) -> Drinker:
    """Learn a drinker from a history, as a `user` of `model`, from preferences, or from any mix."""
    notes = list(history.report.notes if history else ())
    if user is not None:
        if model is None:
            cause = f"'{user}' names a user of a trained model."
            raise InputError(cause, "Give {option} too.", Option("model"))
        if history is None:
            return Drinker(None, model, model.known_user(user)).preferring(likes, dislikes)
        if model.user_position(user) == UNKNOWN:
            notes.append(Message(f"The model has no user '{user}', so only the history counts."))
        else:
            history = merge_ratings(model.history_of(user), history, model.catalogue)
    drinker = Drinker(history, model, notes=tuple(notes))
    if not drinker.member or drinker.member.weight < 1:
        _ = drinker.posterior  # now, and not in whichever thread picks first
    return drinker.preferring(likes, dislikes)


def read_added(source: HistorySource, hints: Hints, scale: Scale) -> History:
    """Read a user's new ratings, which are on their site's `scale` unless they say otherwise."""
    return read_history(source, replace(hints, default_scale=scale.high))


def load_drinker(
    history: HistorySource | None,
    model: "Model | str | os.PathLike[str] | None",
    user: str | int | None,
    likes: Phrases,
    dislikes: Phrases,
    hints: Hints = NO_HINTS,
) -> Drinker:
    """Read what is known of a drinker, and learn them."""
    if isinstance(model, str | os.PathLike):
        from nextpour.models.file import load_model

        model = load_model(model)
    elif model is not None and not hasattr(model, "scorer"):
        kind = type(model).__name__
        raise InputError(f"The model must be a path or what train() gives, not this {kind}.")
    if history is None:
        read = None
    elif model and user is not None:
        read = read_added(history, hints, model.scale)
    else:
        read = read_history(history, hints)
    return learn(read, model=model, user=user, likes=likes, dislikes=dislikes)
