"""All that the app keeps, and what it does across the stores: learn, import and contribute."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.drinker import summary
from nextpour.drinker.learning import Drinker
from nextpour.drinker.stars import from_stars
from nextpour.errors import NotFoundError
from nextpour.reading import limits
from nextpour.reading.tables import BEER_SCHEMA, History
from nextpour.site.cache import Cache
from nextpour.site.ratings import DeletedUserError
from nextpour.site.site import Site
from nextpour.text import counted, listed
from nextpour.web.profiles.changes import Changes
from nextpour.web.profiles.checkins import history_of
from nextpour.web.profiles.examples import Examples
from nextpour.web.profiles.file import Contents
from nextpour.web.profiles.merging import Merge, merge
from nextpour.web.profiles.place_store import PlaceStore
from nextpour.web.profiles.places import Place, looked_up
from nextpour.web.profiles.ratings import RatingStore
from nextpour.web.profiles.store import Profile, ProfileStore
from nextpour.web.profiles.tables import TableStore

_TASTES_KEPT = 64
_CHECKINS_KEPT, _LEAST_CHECKINS = 2 * limits.HISTORY_ROWS, 2_000  # in all, and for one history


class Import(NamedTuple):
    """What a file would change in a profile."""

    checkins: Merge
    tastes: dict[str, str]  # those that differ
    places: list[Place]  # those that are new
    known_places: list[Place]  # as they are stored

    def said(self, file: str) -> str:
        added = [counted(sum(not one.removed for one in self.checkins.new), "check-in")]
        added += [counted(len(self.places), "place")] * bool(self.places)
        added += ["your styles"] * bool(self.tastes.keys() & {"likes", "dislikes"})
        added += ["your diet"] * bool(self.tastes.keys() & {"diet", "avoid"})
        changed = len(self.checkins.rerated)
        return " ".join(
            [
                f"Added {listed(added)} from {file}.",
                *[f"Changed {counted(changed, 'rating')}."] * bool(changed),
                *[f"Already here: {self.checkins.known:,}."] * bool(self.checkins.known),
            ]
        )


class Profiles:
    def __init__(self, site: Site, quota: int | None = None) -> None:
        self._site, database = site, site.database
        self.store, self.changes = ProfileStore(database, site.erase), Changes(database, quota)
        self.ratings = RatingStore(database, self.changes)
        self.places = PlaceStore(database, self.changes)
        self.tables, self.examples = TableStore(database), Examples(database)
        self._tastes: Cache[summary.Profile | None] = Cache(_TASTES_KEPT, lambda _: 1)
        self._histories: Cache[History | None] = Cache(_CHECKINS_KEPT, _size_of)
        self._importing, self._contributing = map(database.lock, ("importing", "contributing"))

    def drinker(self, profile: Profile | None) -> Drinker:
        if profile is None:
            return self._site.learn(public=True)

        def learned() -> Drinker:
            history = self._history(profile)
            likes, dislikes = profile.likes or None, profile.dislikes or None
            return self._site.learn(history, likes=likes, dislikes=dislikes, public=True)

        return self._site.cached_drinker(profile.id, profile.revision, learned)

    def taste(self, profile: Profile) -> summary.Profile | None:
        """None until something is rated. It rests on no model, so the drinker is not learned."""

        def found() -> summary.Profile | None:
            history = self._history(profile)
            return summary.taste(history) if history and history.rows["rating"].count() else None

        return self._tastes.get(profile.id, profile.revision, found)

    def _history(self, profile: Profile) -> History | None:
        return self._histories.get(
            profile.id, profile.revision, lambda: history_of(self.ratings.standing(profile.id))
        )

    def looked_up(self, profile: Profile | None, drink: Drink) -> Drink:
        """A typed beer, filled in. A long history takes a second to learn, so that is not done."""
        near = self.ratings.named_like(profile.id, drink.name or "") if profile else []
        own = pl.DataFrame([one[: len(BEER_SCHEMA)] for one in near], BEER_SCHEMA, orient="row")
        return looked_up(drink, [Matcher(own), *self.drinker(None).matchers])

    def mark(self, profile: Profile | None) -> str:
        """No secret: it keeps a rating that waited on a phone from going to another profile."""
        return f"{self.store.server_id}-{profile.id}" if profile else ""

    def all_places(self, profile: Profile) -> list[Place]:
        return [self.places.get(profile.id, one.id) for one in self.places.listing(profile.id)]

    def preview(self, profile: Profile | None, contents: Contents) -> Import:
        stored = self.ratings.all(profile.id) if profile else {}
        merged = merge(stored, contents.checkins)
        total = len(stored) + len(merged.new)
        limits.check(total, limits.HISTORY_ROWS, "That", "check-ins", "Is it the right file?")
        held = self.all_places(profile) if profile and contents.places else []
        twins = [(place, _twin(place, held)) for place in contents.places]
        places = [place for place, twin in twins if twin is None]
        tastes = {k: v for k, v in contents.tastes.items() if getattr(profile, k, "") != v}
        return Import(merged, tastes, places, [twin for _, twin in twins if twin])

    def add_file(self, profile: Profile, contents: Contents, name: str) -> int:
        """Returns the change. The merge is outside the transaction, so no rating waits for it."""
        with self._importing:
            found = self.preview(profile, contents)
            with self.changes.making(profile.id, "upload") as journal:
                self.ratings.apply(journal, profile.id, found.checkins)
                journal.update("drinkers", profile.id, **found.tastes)
                for place in found.places:
                    self.places.write(journal, profile.id, replace(place, id=0))
                journal.claim("drinkers", [profile.id] if contents.tastes else [])
                for place in found.known_places:
                    journal.claim("places", [place.id])
                    journal.claim("lines", [line.id for line in place.lines])
                journal.said = found.said(name)
        return journal.id

    def delete(self, profile: Profile) -> None:
        self.stop_contributing(profile)
        self.store.delete(profile.id)

    def start_contributing(self, profile: Profile) -> None:
        with self._contributing:
            if (now := self.store.get(profile.id)) and not now.site_user and not now.example:
                self.store.update(profile.id, site_user=f"app-{secrets.token_hex(8)}")
        self.contribute(profile)

    def stop_contributing(self, profile: Profile) -> None:
        if profile.site_user:
            with self._contributing:
                with suppress(NotFoundError):
                    self._site.delete_user(profile.site_user)
                self.store.update(profile.id, site_user=None)

    def contribute(self, profile: Profile) -> None:
        """Bring the site's copy of a drinker's ratings up to date, if they chose to give one."""
        if not ((now := self.store.get(profile.id)) and now.site_user):
            return  # without waiting for those who do
        with self._contributing:
            now = self.store.get(profile.id)
            if not (now and (user := now.site_user) and self._site.model):
                return
            held = {}
            with suppress(NotFoundError):
                held = dict(self._site.ratings(user).select("beer", "rating").iter_rows())
            wanted = dict(_catalogue_ratings(self.drinker(now)))
            changed = [
                {"user": user, "beer": beer, "rating": rating}
                for beer, rating in wanted.items()
                if abs(held.get(beer, -1) - rating) > 1e-3
            ]
            gone: list[Any] = [{"user": user, "beer": beer} for beer in held.keys() - wanted.keys()]
            with suppress(DeletedUserError):  # by the operator
                if changed:
                    self._site.add_ratings(changed)
                if gone:
                    self._site.delete_ratings(gone)


def _size_of(history: History | None) -> int:
    return max(history.rows.height if history else 0, _LEAST_CHECKINS)


def _twin(place: Place, held: list[Place]) -> Place | None:
    drinks = place.menu().records
    return next((one for one in held if one.key == place.key or one.menu().records == drinks), None)


def _catalogue_ratings(drinker: Drinker) -> Iterator[tuple[str, float]]:
    """The latest rating of each beer that the model knows, on the model's scale."""
    if model := drinker.model:
        last, ids, scale = drinker.beers.last_ratings, model.catalogue.beers["beer"], model.scale
        positions = drinker.beers.features.beer[last.beer].tolist()
        ratings = from_stars(last.stars, scale).clip(scale.low, scale.high).round(4).tolist()
        yield from ((ids[at], one) for at, one in zip(positions, ratings, strict=True) if at >= 0)
