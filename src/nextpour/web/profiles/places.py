"""A place: a named and dated tap list, with the drinker's corrections to how it was read."""

import secrets
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from rapidfuzz.fuzz import partial_ratio

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.names import is_generic
from nextpour.beer.words import fold
from nextpour.drinker.learning import Drinker
from nextpour.drinker.ratings import identity
from nextpour.errors import Message
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.menu import Menu, Skipped
from nextpour.reading.tables import ReadReport
from nextpour.web.profiles.checkins import PLACE

_CORRECTABLE = ("name", "brewery", "style", "abv", "price", "currency")
_ALIKE = 70  # of 100: a corrected name that is this close to the line's text is the same beer


@dataclass(frozen=True)
class Line:
    drink: Drink
    as_read: Drink | None = None  # before it was corrected; blank for one that was added by hand
    removed: bool = False
    id: int = 0  # which lasts through corrections and refreshes

    def corrected(self, drink: Drink) -> "Line":
        return replace(self, drink=drink, as_read=self.as_read or self.drink)

    def read_again(self, drink: Drink) -> "Line":
        """With the new prices and details, but for those that the drinker corrected."""
        if (old := self.as_read) is None:
            return replace(self, drink=drink)
        kept = {
            name: getattr(self.drink, name)
            for name in _CORRECTABLE
            if getattr(self.drink, name) != getattr(old, name) == getattr(drink, name)
        }
        return replace(self, drink=drink._replace(**kept, confidence=1.0), as_read=drink)


@dataclass(frozen=True)
class Place:
    name: str
    lines: Sequence[Line] = ()
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    unsure: bool = False
    site: str | None = None  # whose ids the drinks have
    address: str | None = None  # from which the list was fetched
    day: date | None = None  # on which it was last read
    key: str = field(default_factory=lambda: secrets.token_hex(8))  # the same on every server
    id: int = 0
    example: bool = False

    @property
    def offered(self) -> list[Line]:
        return [line for line in self.lines if not line.removed]

    def identified(self, drink: Drink) -> tuple[Drink, str | None]:
        """With its id's site. "Hazy IPA" names no beer in the world, but here it names one."""
        if drink.brewery or (drink.beer and self.site) or not is_generic(drink.name):
            return drink, self.site
        return drink._replace(beer=f"{self.key}/{identity(drink)[1]}/{drink.abv or ''}"), PLACE

    def sameness(self, drink: Drink) -> Hashable:
        """Equal for one beer in several sizes."""
        own, site = self.identified(drink)
        return own.beer if site == PLACE else identity(drink)

    def menu(self, drinker: Drinker | None = None) -> Menu:
        """To pick from. An id of this place is given where `drinker` has had that drink."""
        drinks, site = [line.drink for line in self.offered], self.site
        if drinker and (history := drinker.history):
            ours = [self.identified(drink)[0] for drink in drinks]
            ids = history.rows["beer"]
            had = set(ids.filter(ids.str.starts_with(self.key)))
            if any(drink.beer in had for drink in ours):
                comparable, site = site == history.site, history.site
                drinks = [
                    own if own.beer in had else drink if comparable else drink._replace(beer=None)
                    for own, drink in zip(ours, drinks, strict=True)
                ]
        notes = list(map(Message, self.notes))
        return Menu(drinks, self.skipped, site, ReadReport("The tap list"), notes, self.unsure)

    def is_reading_of(self, menu: Menu) -> bool:
        read = [line.as_read or line.drink for line in self.lines]
        ours = [(_text(drink), drink.abv, drink.price) for drink in read if drink.name]
        return ours == [(_text(drink), drink.abv, drink.price) for drink in menu.records]

    def refreshed(self, menu: Menu) -> "Place":
        """With a new list. A drink that is still on keeps its corrections, or stays removed."""
        old: dict[Hashable, deque[Line]] = defaultdict(deque)
        for line in self.lines:
            old[_text(line.as_read or line.drink)].append(line)
        lines = [
            same.popleft().read_again(drink) if (same := old[_text(drink)]) else Line(drink)
            for drink in menu.records
        ]
        listed, skipped = {identity(d) for d in menu.records}, {s.line for s in menu.skipped}
        by_hand = [
            line
            for line in old[_text(Drink())]
            if identity(line.drink) not in listed and line.drink.line in (None, *skipped)
        ]
        return replace(
            self,
            lines=[*lines, *by_hand],
            skipped=menu.skipped,
            notes=[note.cause if note.option else str(note) for note in menu.notes],
            unsure=menu.unsure,
            site=menu.site,
            day=date.today(),
        )

    def extended(self, menu: Menu) -> "Place":
        """With another page of the same list. Photos overlap."""
        seen = {_text(line.as_read or line.drink) for line in self.lines}
        return replace(
            self,
            lines=[*self.lines, *(Line(d) for d in menu.records if _text(d) not in seen)],
            skipped=list(dict.fromkeys([*self.skipped, *menu.skipped])),
            unsure=self.unsure or menu.unsure,
        )


def correct(drink: Drink, typed: Drink, drinker: Drinker) -> Drink:
    """`drink` with the details that were typed, and any that are missing looked up."""
    text = fold(" ".join(filter(None, (drink.brewery, drink.name, drink.line))))
    if partial_ratio(fold(typed.name or ""), text) < _ALIKE:  # these were another beer's
        drink = drink._replace(beer=None, ibu=None, crowd_rating=None, description=None, diet=())
    typed = looked_up(typed, drinker.matchers)
    return drink._replace(**{name: getattr(typed, name) for name in _CORRECTABLE}, confidence=1.0)


def looked_up(drink: Drink, matchers: Sequence[Matcher]) -> Drink:
    """Filled in from the drinker's own beers, the model's and the well-known ones."""
    known = Known(matchers).beer(drink._replace(beer=None)) or drink
    return drink._replace(
        brewery=drink.brewery or known.brewery,
        style=drink.style or known.style,
        abv=known.abv if drink.abv is None else drink.abv,
    )


def _text(drink: Drink) -> Hashable:
    return identity(drink)[:2]
