"""One model with the site's changes laid over it, and all that is cached for that model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import polars as pl

from nextpour.beer.matching import Matcher
from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.stars import FIVE_STARS
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.file import load_model
from nextpour.models.trained import Trained
from nextpour.picks.ranking import rank
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Hints, History, ReadReport, Upload
from nextpour.recommendations.one import recommend_to
from nextpour.similarity import similar_beers, similar_users
from nextpour.web import ledger
from nextpour.web.cache import Cache
from nextpour.web.cellar import Cellar
from nextpour.web.limits import MEGABYTE
from nextpour.web.store.checkins import history_of
from nextpour.web.store.profiles import Profile, ProfileStore
from nextpour.web.store.site import SiteStore, Standing

_DRINKER_BYTES = 300 * MEGABYTE
_ANSWER_BYTES = 2 * MEGABYTE
_MENU_LINES = 30_000


def pasted(text: str) -> Upload:
    return Upload("The tap list", text.encode(errors="replace"))


class Site:
    def __init__(self, store: SiteStore, model: Trained | None) -> None:
        self.store, self.model = store, model
        self.scale = model.scale if model else FIVE_STARS
        self.name = model.catalogue.site if model else None
        self._drinkers: Cache[Drinker] = Cache(_DRINKER_BYTES, lambda drinker: drinker.nbytes)
        self._menus: Cache[Menu] = Cache(_MENU_LINES, _lines_of)
        self._answers: Cache[bytes] = Cache(_ANSWER_BYTES, len)
        self._cellars: Cache[Cellar] = Cache(1, lambda _: 1)

    @classmethod
    def open(cls, store: SiteStore, path: Path | None) -> Self:
        """Load a model, and answer once in each way, so that no visitor waits for first uses."""
        site = cls(store, load_model(path) if path else None)
        model, menu = site.model, site.menu("Harbour Brewing Night Shift, Stout, 6%")
        users = [learn(model=model, user=model.users[0])] if model else []
        for drinker in (site.stranger(), *users):
            rank(drinker, menu)
            recommend_to(drinker, site.cellar().stock([], None))
        if model:
            similar_beers(model, 0, 1)
            similar_users(model, model.users[0], 1)
        return site

    def cellar(self) -> Cellar:
        revision = self.store.beers_revision()
        return self._cellars.get(
            None, revision, lambda: Cellar(self.model, self.store.beers(), revision)
        )

    def menu(
        self, source: str | list[dict[str, Any]] | Upload, own: Sequence[Matcher] = ()
    ) -> Menu:
        """Read text, rows or a file, helped by the site's beers and a stranger's `own`."""
        cellar = self.cellar()
        known = [*own, *cellar.matchers]
        if isinstance(source, list):
            menu = read_menu([cellar.described(row) for row in source], known=known)
            return replace(menu, site=menu.site or self.name)
        upload = pasted(source) if isinstance(source, str) else source
        read = partial(read_menu, upload, known=known)
        if own:
            return read()
        return self._menus.get(sha256(upload.data).digest(), cellar.revision, read)

    def given_history(self, rows: list[dict[str, Any]], hints: Hints) -> History:
        """Read a stranger's ratings. As on a menu, ids are the site's unless they say otherwise."""
        history = read_history(rows, hints)
        if history.site is None and "name" not in history.report.columns:
            history = replace(history, rows=self.cellar().described_rows(history.rows))
        return replace(history, site=history.site or self.name)

    def stranger(self) -> Drinker:
        return self._drinkers.get(None, None, lambda: learn(model=self.model))

    def visitor(self, profiles: ProfileStore, profile: Profile) -> Drinker:
        """A drinker of the app."""

        def learned() -> Drinker:
            history = history_of(list(profiles.checkins(profile.id).values()))
            return learn(history, model=self.model, likes=profile.likes, dislikes=profile.dislikes)

        return self._drinkers.get(profile.id, profile.revision, learned)

    def user(self, user: str) -> Drinker:
        """A user of the site. The model scores them itself while it has all their ratings."""
        standing = self.standing(user)
        if not standing.revision and self.model and self.model.scorer.reads_traits:
            return learn(model=self.model, user=user)  # which costs nothing, and holds nothing
        return self._drinkers.get(user, standing, lambda: self._learn_user(user))

    def recent_answer(self, user: str, question: bytes, answer: Callable[[], bytes]) -> bytes:
        """A page asks the same again and again. An answer stands a minute at most."""
        version = self.standing(user), time.time() // 60
        return self._answers.get(sha256(question).digest(), version, answer)

    def standing(self, user: str) -> Standing:
        """Refuses a user who was deleted or never seen."""
        standing = self.store.standing(user)
        if standing.deleted:
            raise NotFoundError(f"User '{user}' has been deleted.")
        if not standing.revision and not self.trained_on(user):
            raise NotFoundError(
                f"There is no user '{user}'. Post a rating for them, or ask without a user."
            )
        return standing

    def trained_on(self, user: str) -> bool:
        return self.model is not None and self.model.user_position(user) != UNKNOWN

    def history(self, user: str) -> History:
        rows = ledger.amended(
            self._trained_rows(user), self.store.changes(user), self.cellar(), self.scale
        )
        return History(rows, self.scale, self.name, ReadReport(f"user '{user}'"))

    def _trained_rows(self, user: str) -> pl.DataFrame | None:
        return self.model.history_of(user).rows if self.model and self.trained_on(user) else None

    def _learn_user(self, user: str) -> Drinker:
        history = self.history(user)
        trained = self._trained_rows(user)
        if trained is not None and ledger.same_ratings(history.rows, trained):
            return learn(model=self.model, user=user)
        return learn(history, model=self.model)


def _lines_of(menu: Menu) -> int:
    """A long line counts as several."""
    texts = [f"{drink.line or drink}{drink.description}" for drink in menu.records]
    return sum(1 + len(text) // 200 for text in [*texts, *(line.line for line in menu.skipped)])
