"""A drinker, learned once from all that is known of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, drinks_of, names_agree
from nextpour.drinker.fitting import Learner
from nextpour.drinker.habits import Habits
from nextpour.drinker.outlook import Outlook
from nextpour.drinker.palate import Palate
from nextpour.drinker.prior import built_in
from nextpour.drinker.shelf import Shelf, menu_shelf
from nextpour.drinker.stars import FIVE_STARS, from_stars, to_stars
from nextpour.drinker.tastings import Tastings, tastings_of
from nextpour.drinker.wishes import Phrases, Wish, read_wishes
from nextpour.errors import InputError
from nextpour.models.data import UNKNOWN
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import History, Scale

if TYPE_CHECKING:
    from nextpour.models.catalogue import Catalogue
    from nextpour.models.trained import Trained

_BYTES_AT_LEAST, _BYTES_A_BEER = 300_000, 2_500


@dataclass(frozen=True, eq=False)
class Drinker:
    """Immutable, so it can be cached, and threads may share it."""

    history: History | None
    model: "Trained | None"
    user: int  # position in the model, if the model itself is to score them; else UNKNOWN
    wishes: tuple[Wish, ...]

    @property
    def scale(self) -> Scale:
        source = self.history or self.model
        return source.scale if source else FIVE_STARS

    @property
    def personal(self) -> bool:
        """Whether anything is known of this drinker's taste."""
        return self.user != UNKNOWN or bool(self.wishes) or bool(self.tastings.rated.any())

    @property
    def matchers(self) -> list[Matcher]:
        """The beers that help to read a menu."""
        own = [self.tastings.matcher] if self.history else []
        return own + ([self.model.catalogue.matcher] if self.model else [])

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return _BYTES_AT_LEAST + _BYTES_A_BEER * (self.history.rows.height if self.history else 0)

    @cached_property
    def tastings(self) -> Tastings:
        if self.model and self.user != UNKNOWN:
            return tastings_of(self.model.history_of(self.model.users[self.user]), self.model)
        return tastings_of(self.history, self.model)

    @cached_property
    def palate(self) -> Palate:
        return Learner(self.tastings, Outlook.of(self.tastings, self.model, built_in())).palate()

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.palate)

    def shelve(self, menu: Menu) -> Shelf:
        shelf = menu_shelf(menu, self.model)
        return shelf.respelled(self.tastings.matcher) if self.history else shelf


def learn(
    history: History | None = None,
    *,
    model: "Trained | None" = None,
    user: str | int | None = None,
    likes: Phrases = None,
    dislikes: Phrases = None,
) -> Drinker:
    """Learn a drinker. A model's own `user`, with no `history` to add, is left to that model."""
    wishes = read_wishes(likes, dislikes, model)
    if user is not None:
        if model is None:
            raise InputError(f"--user {user} names a user of a trained model. Give --model too.")
        if history is None:
            return Drinker(None, model, model.known_user(user), wishes)
        if model.user_position(user) != UNKNOWN:
            history = _joined(model.history_of(user), history, model.catalogue)
    drinker = Drinker(history, model, UNKNOWN, wishes)
    _ = drinker.palate
    return drinker


def _joined(trained: History, new: History, catalogue: "Catalogue") -> History:
    """Both histories, on the scale of the new one and with the ids of the model's site."""
    rating = from_stars(to_stars(trained.rows["rating"].to_numpy(), trained.scale), new.scale)
    ids = [_id_in(catalogue, drink, new.site) for drink in drinks_of(new.rows)]
    later = new.rows.with_columns(beer=pl.Series(ids, dtype=pl.String))
    rows = pl.concat([trained.rows.with_columns(rating=rating), later], how="diagonal_relaxed")
    return replace(new, rows=rows, site=trained.site)


def _id_in(catalogue: "Catalogue", drink: Drink, site: str | None) -> str | None:
    """The catalogue's id for this drink, or else its own, unless that means another beer there."""
    if (row := catalogue.matcher.find(drink, site)) != NO_MATCH:
        return catalogue.matcher[row].beer
    if drink.beer is None or site not in (None, catalogue.site):
        return None
    row = catalogue.position(drink.beer)
    taken = row != UNKNOWN and names_agree(drink, catalogue.matcher[row]) is False
    return None if taken else drink.beer
