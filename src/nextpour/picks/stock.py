"""Which of a model's beers are in the running."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import names_agree
from nextpour.errors import InputError, Message
from nextpour.models.catalogue import positions_in
from nextpour.models.data import UNKNOWN, Interactions
from nextpour.models.model import Model
from nextpour.reading import values
from nextpour.reading.beers import written_ids
from nextpour.reading.columns import name_columns
from nextpour.reading.files import open_file
from nextpour.reading.formats import open_table
from nextpour.reading.tables import NO_HINTS, Hints, Source
from nextpour.reading.values import as_id
from nextpour.text import counted

Among = Source | Collection[str | int]
ENOUGH_RATINGS = 5
_KEY = pl.coalesce("beer", "name")  # a beer from a menu may have no id


@dataclass(frozen=True)
class Stock:
    """What may be recommended."""

    listed: Flags  # for each beer of the catalogue
    others: Sequence[Drink] = ()  # beers outside it
    notes: Sequence[Message] = ()
    skipped: pl.DataFrame | None = None  # the ids of a `user` and of a `beer` to keep from them

    @classmethod
    def of(
        cls,
        model: Model | None,
        among: Among | None = None,
        hints: Hints = NO_HINTS,
        *,
        added: Sequence[Drink] = (),
        without: Collection[str] = (),
    ) -> Self:
        """The model's beers and those `added` since, but for the ids in `without`.

        `among` is a menu, a table or a list of ids, which limits the stock to its beers.
        """
        catalogue, gone = model.catalogue if model else None, set(without)
        listed, notes = np.ones(len(catalogue or ()), bool), []
        if among is not None and (ids := _bare_ids(model, among, hints)) is not None:
            wanted = dict.fromkeys(ids)
            added = [drink for drink in added if drink.beer in wanted]
            strays = wanted.keys() - {drink.beer for drink in added}
            if catalogue:
                listed = np.isin(np.arange(len(catalogue)), catalogue.known_positions(ids))
                strays = {beer for beer in strays if catalogue.position(beer) == UNKNOWN}
            if strays:
                count = counted(len(strays), "id")
                notes.append(Message(f"The model lacks {count}, such as '{min(strays)}'."))
        elif among is not None:
            from nextpour.reading.menus.read import read_menu

            known = [catalogue.matcher] if catalogue else []
            menu = read_menu(cast(Source, among), hints, known=known)
            found = [_find(model, drink, menu.site) if model else UNKNOWN for drink in menu.records]
            listed, notes = (
                np.isin(np.arange(len(listed)), found),
                [*menu.report.notes, *menu.notes],
            )
            added = [drink for drink, at in zip(menu.records, found, strict=True) if at == UNKNOWN]
        if catalogue:
            listed[catalogue.known_positions(gone)] = False
        return cls(listed, [drink for drink in added if drink.beer not in gone], notes)

    def skipping(self, model: Model | None, skip: Among | None, hints: Hints = NO_HINTS) -> "Stock":
        """Without what `skip` lists: for each user where it has a user column, or else for all."""
        if skip is None:
            return self
        pairs = _earlier_list(skip, hints)
        if pairs is not None and "user" in pairs:
            return replace(self, skipped=pairs)
        if pairs is not None:
            return self._without(model, pairs["beer"].to_list())
        gone = Stock.of(model, skip, hints, added=self.others)
        names = {(drink.name, drink.brewery) for drink in gone.others}
        others = [drink for drink in self.others if (drink.name, drink.brewery) not in names]
        return Stock(self.listed & ~gone.listed, others, [*self.notes, *gone.notes])

    def for_user(self, model: Model | None, user: str | int | None) -> "Stock":
        """Without what is skipped for this user or, for a stranger, for anyone."""
        if (pairs := self.skipped) is None:
            return self
        own = pairs if user is None else pairs.filter(user=as_id(str(user)))
        return self._without(model, own["beer"].to_list())

    def skipped_by_user(self, model: Model, beers: pl.DataFrame) -> Interactions | None:
        """As positions among the model's users and among `beers`."""
        if self.skipped is None:
            return None
        places = beers.select(_KEY).with_row_index("at")
        pairs = self.skipped.join(places, on="beer")
        user = positions_in(model.users, pairs["user"])
        order = np.argsort(user)[np.count_nonzero(user == UNKNOWN) :]
        start = user[order].searchsorted(np.arange(len(model.users) + 1))
        return Interactions(start, pairs["at"].to_numpy()[order].astype(np.int32), None, None)

    def _without(self, model: Model | None, ids: Collection[str]) -> "Stock":
        listed, gone = self.listed.copy(), set(ids)
        if model:
            listed[model.catalogue.known_positions(gone)] = False
        others = [drink for drink in self.others if (drink.beer or drink.name) not in gone]
        return Stock(listed, others, self.notes)


def _earlier_list(source: Among, hints: Hints) -> pl.DataFrame | None:
    """The `beer` and any `user` of a table such as `recommend` writes. None for any other list."""
    if isinstance(source, pl.DataFrame) and source.is_empty():
        return pl.DataFrame(schema={"beer": pl.String})
    try:
        table = open_table(cast(Source, source), replace(hints, shared=True), large=True)
    except InputError:  # a list of ids or a menu, whose own reader will say what is wrong
        return None
    columns = table.columns
    if "beer" not in columns and not {"user", "name"} <= columns.keys():
        return None
    if "user" not in columns and "position" not in table.grid.header:
        return None
    raw = table.read(("user", "beer", "name"))
    beer = values.ids(written_ids(raw))
    ids = {"beer": beer.fill_null(values.ids(raw["name"])) if "name" in raw else beer}
    return pl.DataFrame(
        ids | ({"user": values.ids(raw["user"])} if "user" in raw else {})
    ).drop_nulls()


def _bare_ids(model: Model | None, among: Among, hints: Hints) -> list[str] | None:
    """The ids in a list, or in a file of one a line, which as a menu would read as prices."""
    if model and isinstance(among, str | os.PathLike):
        file = open_file(among, encoding=hints.encoding)
        lines = file.text().splitlines() if file.kind == "text" else []
        ids = list(filter(None, map(as_id, lines)))
        if ids and name_columns(ids[:1], None, file.label):
            ids = ids[1:]  # a heading
        return ids if 2 * len(model.catalogue.known_positions(ids)) > len(ids) else None
    if isinstance(among, pl.Series) or getattr(among, "ndim", None) == 1:  # or NumPy's or pandas'
        among = list(cast(Collection[str], among))
    if isinstance(among, list | tuple | set) and not any(isinstance(i, Mapping) for i in among):
        return list(filter(None, map(as_id, map(str, among))))
    return None


def _find(model: Model, drink: Drink, site: str | None) -> int:
    """A stock list's ids are the site's own, unless its links or its names show otherwise."""
    catalogue = model.catalogue
    by_id = catalogue.position(drink.beer) if drink.beer and not site else UNKNOWN
    if by_id == UNKNOWN or names_agree(drink, catalogue.matcher[by_id]) is False:
        return catalogue.matcher.find(drink, site)
    return by_id


def in_tiers(model: Model, allowed: Flags) -> list[Ints]:
    """The allowed beers, and apart from them those that a rating or two could have crowned."""
    counts = model.data.ratings_per_beer
    thin = (counts > 0) & (counts < ENOUGH_RATINGS)
    tiers = (np.flatnonzero(allowed & ~thin), np.flatnonzero(allowed & thin))
    return [tier.astype(np.int32) for tier in tiers if len(tier)]
