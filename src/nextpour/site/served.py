"""One model as a site serves it: with the site's changes laid over it, and all that is cached."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count
from typing import Any

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.drinker.learning import Drinker, learn, read_added
from nextpour.drinker.ratings import merge_ratings
from nextpour.errors import NotFoundError
from nextpour.models.model import Model
from nextpour.picks.predict import predict_drinks
from nextpour.reading.history import HISTORY_SCHEMA, read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import BEER_SCHEMA, Hints, History, ReadReport, Upload
from nextpour.reading.times import TIME, parse_moment
from nextpour.site.cache import Cache
from nextpour.site.catalogue import BeerStore, LiveCatalogue
from nextpour.site.database import Database
from nextpour.site.ratings import LiveRatings
from nextpour.site.records import Pair
from nextpour.text import listed

_DRINKER_BYTES = 300_000_000
_MENU_LINES = 30_000
_FIGURES = {"predicted": pl.Float64, "low": pl.Float64, "high": pl.Float64, "fallback": pl.String}
_serials = count()


class ServedModel:
    """A call takes one of these and keeps it, so a swap of models never shows half done."""

    def __init__(self, database: Database, model: Model | None) -> None:
        self.model, self.serial = model, next(_serials)
        self.ratings = LiveRatings(database, model)
        self.drinkers: Cache[Drinker] = Cache(_DRINKER_BYTES, lambda drinker: drinker.nbytes)
        self._menus: Cache[Menu] = Cache(_MENU_LINES, _lines_of)
        self.beers = BeerStore(database)
        self._catalogue: LiveCatalogue | None = None

    def catalogue(self, revision: int | None = None) -> LiveCatalogue:
        """As of now, or of a `revision` that was just read."""
        revision = self.beers.revision() if revision is None else revision
        known = self._catalogue
        if known is None or known.revision < revision:
            known = self._catalogue = LiveCatalogue(self.model, self.beers.all(), revision, known)
        return known

    def mark_strays(self) -> None:
        """Training takes every rated id for a beer, even one that the catalogue has since lost."""
        self.beers.mark_unknown(self.catalogue().unknown(self.ratings.beers()))

    def drinker(
        self, history: Any, user: str | None, hints: Hints, public: bool
    ) -> tuple[Drinker, LiveCatalogue]:
        """A user, a stranger with or without a history, or a user with more ratings."""
        if user is not None and (history is None or (_are_rows(history) and not history)):
            return self._user(user, public)
        catalogue = self.catalogue(None if user is None else self.ratings.revision(user).beers)
        model = catalogue.model(public)
        if isinstance(history, Drinker):
            return history, catalogue
        if history is None:
            key, version = ("stranger", public), catalogue.revision
            return self.drinkers.get(key, version, lambda: learn(model=model)), catalogue
        scale = self.ratings.scale
        read = read_history(history, hints) if user is None else read_added(history, hints, scale)
        if _are_rows(history):
            read = catalogue.as_own(read)
        if user is not None:
            held = self.history(self.ratings.of_user(user)[0], catalogue)
            read = merge_ratings(held, read, model.catalogue if model else None)
        return learn(read, model=model), catalogue

    def _user(self, user: str, public: bool = False) -> tuple[Drinker, LiveCatalogue]:
        """The model scores a user itself while it has all their ratings."""
        revision = self.ratings.revision(user)
        catalogue = self.catalogue(revision.beers)
        model = catalogue.model(public)

        def learned() -> Drinker:
            rows, as_trained = self.ratings.of_user(user)
            if as_trained:
                return learn(model=model, user=user)
            return learn(self.history(rows, catalogue), model=model)

        if not revision.ratings and model and model.scorer.reads_traits:
            return learn(model=model, user=user), catalogue  # which costs and holds nothing
        return self.drinkers.get(("user", user, public), revision, learned), catalogue

    def history(self, ratings: pl.DataFrame, catalogue: LiveCatalogue) -> History:
        described = catalogue.with_details(ratings).drop("user")
        rows = pl.concat([pl.DataFrame(schema=HISTORY_SCHEMA), described], how="diagonal")
        return History(rows, self.ratings.scale, catalogue.site, ReadReport("The user's ratings"))

    def menu(
        self, source: Any, drinker: Drinker | None, catalogue: LiveCatalogue, hints: Hints
    ) -> Menu:
        """Read any menu, helped by the site's beers and by those that `drinker` has had."""
        own = drinker.matchers[:1] if drinker and drinker.history else []

        def read() -> Menu:
            rows = _are_rows(source)
            given = list(map(catalogue.described, source)) if rows else source
            menu = read_menu(given, hints, known=[*own, *catalogue.matchers])
            return catalogue.recognised(
                replace(menu, site=menu.site or catalogue.site) if rows else menu
            )

        if own or hints.column or not isinstance(source, Upload):
            return read()
        key = sha256(source.data).digest(), source.name, hints.encoding
        return self._menus.get(key, catalogue.revision, read)

    def predict(self, pairs: Sequence[Pair]) -> pl.DataFrame:
        """The model gives all that it can in one batch. A changed user is learned first."""
        catalogue, now = self.catalogue(), parse_moment(None)
        model = catalogue.model()
        asked = pl.DataFrame(
            {name: [getattr(pair, name) for pair in pairs] for name in ("user", "beer", "time")},
            {"user": pl.String, "beer": pl.String, "time": TIME},
        )
        table = catalogue.with_details(asked.with_columns(pl.col("time").fill_null(now)))
        table = table.with_row_index("row")
        parts, learned, unknown = [], [], []
        users, scores_all = (
            _grouped(pair.user for pair in pairs),
            model and model.scorer.reads_traits,
        )
        for user in self.ratings.as_trained(users) if scores_all else ():
            del users[user]
        for user, rows in users.items():
            try:
                drinker = self._user(user)[0]
            except NotFoundError:
                drinker = self.drinker(None, None, Hints(), public=False)[0]
                unknown.append(user)
            if model is None or drinker.history is not None:
                parts.append(_by_drinker(drinker, table[rows], catalogue, user in unknown[-1:]))
                learned += rows
        rest = table.remove(pl.col("row").is_in(learned))
        if model and rest.height:
            anonymous = pl.when(~pl.col("user").is_in(unknown)).then("user")
            found = model.predict(rest.drop("row").with_columns(user=anonymous))
            parts.append(found.select(rest["row"], *(n for n in _FIGURES if n in found)))
        blank = pl.DataFrame(schema={"row": table.schema["row"], **_FIGURES})
        figures = pl.concat([blank, *parts], how="diagonal").sort("row").drop("row")
        return asked.drop("time").hstack(figures)


def _by_drinker(
    drinker: Drinker, table: pl.DataFrame, catalogue: LiveCatalogue, unknown_user: bool
) -> pl.DataFrame:
    drinks = [Drink(*row) for row in table.select(*BEER_SCHEMA).iter_rows()]
    found = predict_drinks(drinker, drinks, table["time"].to_list(), catalogue.site)
    fallbacks = []
    for beer, had in zip(table["beer"], found.had, strict=True):
        unknown = ["user"] * unknown_user + ["beer"] * (not had and not catalogue.is_rated(beer))
        fallbacks.append(f"unknown {listed(unknown)}" if unknown else None)
    figures = {"predicted": found.mean, "low": found.low, "high": found.high, "fallback": fallbacks}
    if (model := drinker.model) and not (model.has_ratings or drinker.has_ratings):
        figures = {"fallback": fallbacks}
    given = {name: values for name, values in figures.items() if values is not None}
    return table.select("row", *(pl.Series(n, v, _FIGURES[n]) for n, v in given.items()))


def _grouped(keys: Iterator[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return dict(rows)


def _are_rows(source: object) -> bool:
    """In rows that a program gives, `beer` is one of the site's ids."""
    return isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source)


def _lines_of(menu: Menu) -> int:
    """A long line counts as several."""
    texts = [f"{drink.line or drink}{drink.description}" for drink in menu.records]
    return sum(1 + len(text) // 200 for text in [*texts, *(line.line for line in menu.skipped)])
