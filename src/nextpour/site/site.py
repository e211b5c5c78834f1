"""`nextpour.Site`: all that the HTTP API does, as a library."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import polars as pl

from nextpour.api import Moment
from nextpour.drinker.learning import Drinker, HistorySource
from nextpour.drinker.wishes import Phrases
from nextpour.errors import InputError, Message
from nextpour.models.data import PUBLIC_RATERS, UNKNOWN
from nextpour.models.export import export_metadata
from nextpour.models.model import Model
from nextpour.output import StrPath, TableFormat, write_parts, write_table
from nextpour.picks.choose import By
from nextpour.picks.filters import USUAL_TOP, Filters, check_top
from nextpour.picks.plan import USUAL_DRINKS, Limits, Plan, plan
from nextpour.picks.ranking import day_of, rank, recommend
from nextpour.picks.restock import what_to_stock
from nextpour.picks.results import Picks
from nextpour.picks.share import Histories, Shared, Users, gather, share
from nextpour.picks.similar import (
    SimilarBy,
    all_similar_beers,
    check_subject,
    similar_beers,
    similar_users,
)
from nextpour.picks.stock import Among
from nextpour.reading.columns import require_headings
from nextpour.reading.menus.menu import Menu
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import (
    BEER_SCHEMA,
    NO_HINTS,
    DateOrder,
    Hints,
    Source,
    Upload,
)
from nextpour.reading.times import parse_moment
from nextpour.site.catalogue import BeerStore, LiveCatalogue, listing
from nextpour.site.changes import changes_of, import_of, notes_on
from nextpour.site.database import Database, back_up
from nextpour.site.erasure import pending_erasures
from nextpour.site.keeper import Keeper, Keeping
from nextpour.site.lists import lists_for
from nextpour.site.records import Beer, OneOrMany, Pair, Rating, Stored, checked, one_id
from nextpour.site.retraining import Retrained
from nextpour.site.served import ServedModel
from nextpour.text import counted

Id = str | int


class Site:
    """A model, with the ratings, beers and stock that have changed since it was trained.

    `model` is a model's file, a Model, or None for the built-in prior. `db` is the SQLite file that
    keeps the changes, and is made if need be. Threads may share a Site.

    `public=True`, wherever it is taken, gives an answer that is fit for a stranger: nothing in it
    rests on the ratings of fewer than five people.
    """

    def __init__(self, model: Model | StrPath | None, db: StrPath) -> None:
        self._keeper: Keeping = Keeper(model, db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Site of {self.model or 'no model'}, in {self.database.path}>"

    def close(self) -> None:
        """Finish clearing any deletion from the disk, and close the database to changes."""
        self._keeper.close()

    @property
    def database(self) -> Database:
        return self._keeper.database

    @property
    def _served(self) -> ServedModel:
        return self._keeper.served

    @property
    def _beers(self) -> BeerStore:
        return self._served.beers

    @property
    def model(self) -> Model | None:
        """The model in use, as it was trained."""
        return self._served.model

    @property
    def model_path(self) -> Path | None:
        return self._keeper.path

    # Answers

    def pick(
        self,
        menu: Source | Menu,
        history: HistorySource | Drinker | None = None,
        user: Id | None = None,
        at: Moment = None,
        top: int | None = USUAL_TOP,
        *,
        likes: Phrases = None,
        dislikes: Phrases = None,
        explain: int | None = None,
        public: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
        **filters: Any,
    ) -> Picks:
        """The best drinks on `menu`, with the options and filters of `nextpour.pick`.

        A `history` adds to a `user`'s ratings for this answer alone. Only the first `explain`
        picks get reasons, if that is given. No address is fetched, and under `public` a string
        is always the menu's own text, never a path.
        """
        hints = Hints(column, scale, dates, encoding, shared=True)
        chosen, moment = Filters(**filters), parse_moment(at, dates)
        drinker, read = self._drinker_and_menu(menu, history, user, hints, public)
        drinker = drinker.preferring(likes, dislikes, tonight=True)
        return rank(drinker, read, at=moment, top=top, filters=chosen, explain=explain)

    def share(
        self,
        menu: Source | Menu,
        histories: Histories = None,
        user: Users = None,
        at: Moment = None,
        top: int | None = USUAL_TOP,
        *,
        people: Mapping[str, Phrases] | None = None,
        likes: Phrases = None,
        dislikes: Phrases = None,
        public: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
        **filters: Any,
    ) -> Shared:
        """The best drinks for several people to share, with the options of `nextpour.share`."""
        served, hints = self._served, Hints(column, scale, dates, encoding, shared=True)
        chosen, moment = Filters(**filters), parse_moment(at, dates)
        party = gather(
            histories, user, people, lambda own, id_: served.drinker(own, id_, hints, public)[0]
        )
        read = self._menu(menu, None, served.catalogue(), list(party.values()), hints, public)
        return share(
            party, read, at=moment, top=top, filters=chosen, likes=likes, dislikes=dislikes
        )

    def plan(
        self,
        menu: Source | Menu,
        history: HistorySource | Drinker | None = None,
        user: Id | None = None,
        at: Moment = None,
        *,
        drinks: int = USUAL_DRINKS,
        budget: float | None = None,
        max_units: float | None = None,
        unit: str = "uk",
        pour: float | str | None = None,
        likes: Phrases = None,
        dislikes: Phrases = None,
        public: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
        **filters: Any,
    ) -> Plan:
        """Several drinks in the order to drink them, with the options of `nextpour.plan`."""
        hints = Hints(column, scale, dates, encoding, shared=True)
        chosen, limits = Filters(**filters), Limits(drinks, budget, max_units, unit, pour)
        drinker, read = self._drinker_and_menu(menu, history, user, hints, public)
        drinker = drinker.preferring(likes, dislikes, tonight=True)
        return plan(drinker, read, limits, at=parse_moment(at, dates), filters=chosen)

    def _drinker_and_menu(
        self, menu: Source | Menu, history: Any, user: Id | None, hints: Hints, public: bool
    ) -> tuple[Drinker, Menu]:
        drinker, catalogue = self._served.drinker(history, _optional_id(user), hints, public)
        # A site's users have had only its own beers, so their menus can be read once for all.
        helping = drinker if user is None else None
        return drinker, self._menu(menu, helping, catalogue, [drinker], hints, public)

    def _menu(
        self,
        menu: Source | Menu,
        helping: Drinker | None,
        catalogue: LiveCatalogue,
        drinkers: list[Drinker],
        hints: Hints,
        public: bool,
    ) -> Menu:
        if public and isinstance(menu, str):
            menu = Upload.of_text("The menu", menu)
        read = self._served.menu(menu, helping, catalogue, hints)
        if hints.column:
            require_headings(
                hints, [read.report, *(d.history.report for d in drinkers if d.history)]
            )
        return read

    def recommend(
        self,
        user: Id | Collection[Id] | None = None,
        *,
        history: HistorySource | Drinker | None = None,
        likes: Phrases = None,
        dislikes: Phrases = None,
        everyone: bool = False,
        by: By = "choice",
        repeats: bool = False,
        skip: Among | None = None,
        reasons: bool = True,
        among: Among | None = None,
        at: Moment = None,
        top: int | None = 10,
        public: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
        **filters: Any,
    ) -> Any:
        """The beers in stock that the drinker will try and like, as `Model.recommend` ranks them.

        That gives `Picks`. A list of users, or `everyone`, gives a frame of their lists as they
        stand now, with `reasons` unless that is false.
        """
        served, hints = self._served, Hints(column, scale, dates, encoding, unrated=True)
        chosen, moment = Filters(**filters), parse_moment(at, dates)
        described = any(one is not None for one in (history, likes, dislikes))
        if everyone and (public or described or user is not None):
            raise InputError("Lists for everyone are private, and take no user, history or likes.")
        users = None
        if isinstance(user, Collection) and not isinstance(user, str):
            if public or described:
                raise InputError("Lists for several are private, and take no history or likes.")
            users, user = list(dict.fromkeys(map(one_id, user))), None
        drinker, catalogue = served.drinker(history, user := _optional_id(user), hints, public)
        stock = catalogue.stock(drinker.model, among, self._beers.out_of_stock())
        stock = stock.skipping(drinker.model, skip, hints)
        if everyone or users is not None:
            check_top(top)
            top = top or max(catalogue.beers.height, 1)
            return lists_for(served, users, stock, moment, top, chosen, by, repeats, reasons)
        drinker = drinker.preferring(likes, dislikes, tonight=True)
        stock = stock.for_user(drinker.model, user)
        return recommend(drinker, stock, at=moment, top=top, filters=chosen, by=by, repeats=repeats)

    def stock(
        self,
        among: Among | None = None,
        *,
        offered: Among | None = None,
        at: Moment = None,
        top: int = 10,
        **filters: Any,
    ) -> pl.DataFrame:
        """What to stock next, as `Model.stock` gives it, for the users as of training.

        What is in stock is `among`, or else all that `set_stock` has not marked as out.
        """
        check_top(top)
        served, chosen = self._served, Filters(**filters)
        if (model := (catalogue := served.catalogue()).model()) is None:
            raise InputError(
                "The site has no model, so it cannot tell what to stock.", "Train one."
            )
        held = catalogue.stock(model, among, self._beers.out_of_stock() if among is None else ())
        gone = model.users.is_in(served.ratings.deleted_in_model()).to_numpy()
        users, day = np.flatnonzero(~gone).astype(np.int32), day_of(parse_moment(at))
        return what_to_stock(
            model, users, held, catalogue.stock(model, offered, ()), day, top, chosen
        )

    def predict(self, pairs: OneOrMany[Pair]) -> pl.DataFrame:
        """`predicted`, `low`, `high` and `fallback` for each `user`, `beer` and perhaps `time`."""
        return self._served.predict(checked(Pair, pairs))

    def learn(
        self,
        history: HistorySource | None = None,
        user: Id | None = None,
        *,
        likes: Phrases = None,
        dislikes: Phrases = None,
        public: bool = False,
    ) -> Drinker:
        """A drinker as they are now, to give to `pick` or `recommend` in place of a history."""
        drinker, _ = self._served.drinker(history, _optional_id(user), NO_HINTS, public)
        return drinker.preferring(likes, dislikes)

    def cached_drinker(self, key: Hashable, version: int, make: Callable[[], Drinker]) -> Drinker:
        """What `make` learns, kept until `version`, the beers or the model changes."""
        return self._served.drinkers.get(("given", key), (version, self._beers.revision()), make)

    def read_menu(
        self,
        menu: Source | Sequence[Upload],
        drinker: Drinker | None = None,
        *,
        column: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> Menu:
        """Read a menu as `pick` does: helped by the site's beers, and those of `drinker`."""
        served = self._served
        return served.menu(menu, drinker, served.catalogue(), Hints(column, encoding=encoding))

    def revision(self, user: Id) -> Hashable:
        """A value that changes whenever this user's picks from a menu could, to key a cache."""
        served = self._served
        return served.serial, served.ratings.revision(one_id(user))

    def similar(
        self,
        beer: Id | None = None,
        *,
        user: Id | None = None,
        all: bool = False,
        by: SimilarBy = "likeness",
        top: int = 10,
        public: bool = False,
    ) -> pl.DataFrame:
        """The beers in stock most like `beer`, or the users most like `user`, as of training.

        `by="together"` gives the beers that the same people had, and `all` a list for each beer.
        """
        check_subject(beer, user, all, by)
        check_top(top)
        served = self._served
        if user is not None:
            return _similar_users(served, one_id(user), top)
        catalogue = served.catalogue()
        model, gone = catalogue.model(public), {*self._beers.out_of_stock(), *catalogue.hidden}
        if model and all:
            table = pl.concat(all_similar_beers(model, top, gone, by))
            return table.remove(pl.col("to").is_in(list(catalogue.hidden)))
        if not all:
            catalogue.required(beer := one_id(str(beer)))
            if model and (position := catalogue.position(beer)) != UNKNOWN:
                return similar_beers(model, position, top, gone, by)
        return pl.DataFrame(schema=BEER_SCHEMA | {"similarity": pl.Float64})

    # Ratings and users

    def add_ratings(self, ratings: OneOrMany[Rating]) -> Stored:
        """Add one `{user, beer, rating}`, perhaps with `time`, `scale` and `quantity`, or several.

        One with no rating, such as an order line, counts as had.
        """
        served = self._served
        changes = changes_of(checked(Rating, ratings), served.ratings.scale)
        unknown = served.catalogue().unknown(set(changes["beer"]))
        self._beers.mark_unknown(unknown)
        written = served.ratings.write(changes)
        return Stored(written.stored, notes_on(written, unknown))

    def import_ratings(
        self,
        source: Source,
        *,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
    ) -> Stored:
        """Add the ratings in a file or frame, as `train` reads it, and the beers it describes."""
        served = self._served
        # A small file need not use the whole of the site's scale, so the scale is never guessed.
        hints = Hints(column, scale, dates, encoding, default_scale=served.ratings.scale.high)
        read, catalogue = read_ratings(source, hints, unrated=True), served.catalogue()
        found = import_of(read, catalogue, served.ratings.scale, scale_given=scale is not None)
        if found.new_beers.height:
            self._beers.add(found.new_beers.rows())
        self._beers.mark_unknown(found.unknown_beers)
        written = served.ratings.write(found.changes)
        notes = notes_on(written, found.unknown_beers, undated=found.has_undated)
        return Stored(written.stored, [*found.notes, *notes])

    def delete_ratings(self, pairs: OneOrMany[Pair]) -> Stored:
        """Delete one `{user, beer}` or several, rated or only had, and added or trained on."""
        ratings = self._served.ratings
        written = ratings.write(changes_of(checked(Pair, pairs), ratings.scale))
        return Stored(written.stored, notes_on(written, [], "deletion"))

    def ratings(self, user: Id) -> pl.DataFrame:
        """One user's ratings as they stand, oldest first, with null for what they only had."""
        served, user = self._served, one_id(user)
        catalogue = served.catalogue(served.ratings.revision(user).beers)
        rows = catalogue.with_details(served.ratings.of_user(user)[0])
        return rows.select(*BEER_SCHEMA, "rating", "time", "quantity")

    def export(
        self, path: StrPath | IO[bytes], *, format: TableFormat = "csv", only_posted: bool = False
    ) -> None:
        """Write all ratings as they stand, for `train`, to a file that only its owner can read.

        The end of its name gives the format. A file that is open for bytes gets `format` instead.
        Parquet also carries the scale, the site, the unrated beers and the flavour profiles.
        """
        served = self._served
        suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else f".{format}"
        catalogue = served.catalogue()
        served.mark_strays()
        parts = map(catalogue.with_details, served.ratings.everyone(only_posted))
        carried = None
        if suffix == ".parquet" and not only_posted:
            carried = export_metadata(served.model, catalogue.beers, served.ratings.scale)
        if isinstance(path, str | os.PathLike):
            write_table(parts, path, private=True, metadata=carried)
        else:
            write_parts(parts, path, suffix, carried)

    def delete_user(self, user: Id) -> None:
        """Delete a user for good. No answer shows them from now on, and their id is barred.

        The database and the model's file are then cleared of them in the background: see `erasing`.
        """
        self._served.ratings.delete_user(one_id(user))
        self.erase()

    def erase(self) -> None:
        """Start to clear any deletion that is still on the disk. `delete_user` does this itself."""
        self._keeper.erase()

    @property
    def erasing(self) -> bool:
        """Whether a deletion is still being cleared from the disk. `close` waits for that."""
        return bool(pending_erasures(self.database))

    # Beers

    def beer(self, beer: Id, *, public: bool = False) -> dict[str, Any]:
        """One beer's details, `ratings`, `in_stock`, flavour `family` and tasting `notes`."""
        served, beer = self._served, one_id(beer)
        catalogue = served.catalogue()
        drink, count = catalogue.required(beer), served.ratings.count(beer)
        model, position = catalogue.model(public), catalogue.position(beer)
        flavours = model.flavours if model and model.rater_counts[position] else None
        hidden = public and served.ratings.count(beer, vouched=True) < PUBLIC_RATERS
        return listing(drink) | {
            "ratings": None if hidden else count,
            "in_stock": self._beers.in_stock(beer),
            "family": flavours.family_name(position) if flavours else None,
            "notes": flavours.notes(position) if flavours else [],
        }

    def search(self, words: str = "", *, top: int = 10, public: bool = False) -> pl.DataFrame:
        """Beers by the words of their name and brewery. With no words, the most rated."""
        check_top(top)
        found = self._served.catalogue().search(words, top, public)
        return pl.DataFrame([one[: len(BEER_SCHEMA)] for one in found], BEER_SCHEMA, orient="row")

    def add_beers(self, beers: OneOrMany[Beer]) -> Stored:
        """Add or correct one `{beer, name, brewery, style, abv}`, or several."""
        given = checked(Beer, beers)
        unnamed = {one.beer for one in given} - {one.beer for one in given if one.name}
        new = self._served.catalogue().unknown(unnamed) if unnamed else []
        self._beers.add([(one.beer, one.name, one.brewery, one.style, one.abv) for one in given])
        if not new:
            return Stored(len(given))
        cause = f"Added {counted(len(new), 'beer')} with no name, such as '{new[0]}'."
        return Stored(len(given), [Message(cause, "If an id was mistyped, remove that beer.")])

    def remove_beer(self, beer: Id) -> None:
        """Take a beer out of the catalogue. Its ratings stay, and adding it brings it back."""
        self._served.catalogue().required(beer := one_id(beer))
        self._beers.remove(beer)

    def set_stock(self, beers: Id | Iterable[Id], *, in_stock: bool) -> Stored:
        """Mark beers as out of stock, or as back in. Those out of stock are never recommended."""
        ids = list(map(one_id, [beers] if isinstance(beers, Id) else beers))
        self._beers.set_stock(ids, in_stock)
        catalogue = self._served.catalogue()
        unknown = [beer for beer in ids if not catalogue.has(beer)]
        return Stored(len(ids), [Message(f"There is no beer '{beer}' yet.") for beer in unknown])

    # The model and the database

    def retrain(self, algorithm: str | None = None, seed: int = 0, **options: Any) -> Model:
        """Train on the ratings as they stand, save to the model's file if it has one, and swap.

        The algorithm, options, scale, site, beers and flavour profiles are kept. The old model
        answers meanwhile, and a change that is made meanwhile stands.
        """
        return self._keeper.retrain(algorithm, seed, options)

    def retrain_unless_worse(self, *, force: bool = False) -> Retrained:
        """Retrain in another process, but keep the old model if it does better on recent ratings.

        That gives `swapped`, and the `trial` with both errors. `force` skips the trial.
        """
        return self._keeper.retrain_unless_worse(force)

    def reload(self) -> None:
        """Swap in what the model's file now holds. If that is refused, the old model stays."""
        self._keeper.reload()

    def warm_up(self) -> None:
        """Answer once in each way, now and before each swap, so that no caller waits for that."""
        self._keeper.warm_up()

    def backup(self, path: StrPath) -> None:
        """Copy the database, while it is in use, to a file that only its owner can read."""
        back_up(self.database.path, path)

    def check_writable(self) -> None:
        """Raise an error unless the disk takes writes."""
        self.database.check_writable()


class KeptSite(Site):
    """A Site whose keeper was made elsewhere, as for a server of several processes."""

    def __init__(self, keeper: Keeping) -> None:
        self._keeper = keeper


def _optional_id(given: Id | None) -> str | None:
    return None if given is None else one_id(given)


def _similar_users(served: ServedModel, user: str, top: int) -> pl.DataFrame:
    served.ratings.revision(user)
    if served.model is None or not served.ratings.in_model(user):
        return pl.DataFrame(schema={"user": pl.String, "similarity": pl.Float64})
    return similar_users(served.model, user, top, served.ratings.deleted_in_model())
